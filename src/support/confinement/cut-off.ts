// Offline, only the system stands between old code and the user's servers. So we first see it refuse a connection.
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import type { Confiner } from './confinement.ts';
import { NO_HOST } from './no-host.ts';

/** Unconfined, the first try connects, and the second fails with another error. */
const TRIES = `for (const host of ['127.0.0.1', '${NO_HOST}'])
  require('node:net').connect(+process.argv[1], host, () => process.exit(1))
    .on('error', ({ code }) => ['EPERM', 'ECONNREFUSED'].includes(code) || process.exit(1))`;

export async function refusesConnections({ prefixFor }: Pick<Confiner, 'prefixFor'>): Promise<boolean> {
  const server = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  const prefix = prefixFor({ writable: ['/dev'], blocked: [], blockedLocally: [port], offline: { folders: [] } });
  const [program = '', ...args] = [...prefix, process.execPath, '-e', TRIES, `${port}`];
  const { status } = spawnSync(program, args, { stdio: 'ignore', env: { PATH: process.env.PATH } });
  server.close();
  return status === 0;
}
