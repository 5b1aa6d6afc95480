// Where the servers of this machine listen. None of them is contacted.
import { spawnSync } from 'node:child_process';
import { readIfPresent } from './files.ts';

/** A TCP port, or the path of a Unix socket. */
export type Address = number | string;

export function listeningAddresses(): Address[] {
  const [ports, sockets] = process.platform === 'linux' ? fromProc() : fromNetstat();
  return [...new Set([...ports, ...sockets])];
}

function fromProc(): [number[], string[]] {
  const table = ['tcp', 'tcp6', 'unix'].map((name) => readIfPresent(`/proc/net/${name}`) ?? '').join('\n');
  return [
    Array.from(table.matchAll(/:(\w{4}) 0+:0000 0A /g), ([, port = '']) => Number.parseInt(port, 16)),
    Array.from(table.matchAll(/^\w+: (?:\w+ +){6}(\/.*)/gm), ([, path = '']) => path),
  ];
}

function fromNetstat(): [number[], string[]] {
  const table = spawnSync('netstat', ['-an'], { encoding: 'utf8', windowsHide: true }).stdout ?? '';
  return [
    Array.from(table.matchAll(/^ *tcp.*?[.:](\d+) +\S+[.:][0*] /gim), ([, port]) => Number(port)),
    Array.from(table.matchAll(/^ *\w+ stream .*? (\/.*)/gm), ([, path = '']) => path),
  ];
}
