// `npm run test:hosts`: fetches the hosts, then runs the tests where only loopback can be reached.
import { spawnSync } from 'node:child_process';
import { installMissing } from './rig/programs.mjs';

const LOOPBACK_ONLY = [
  'unshare',
  '--net',
  'sh',
  '-c',
  'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"',
  'sh',
];
const run = ([program, ...args], stdio) => spawnSync(program, args, { stdio }).status ?? 1;

installMissing();

const canSeal = run([...LOOPBACK_ONLY, 'true'], 'ignore') === 0;
if (!canSeal) console.log('No private network here (it needs root, unshare and ip), so the hosts are not cut off.');

const vitest = [process.execPath, 'node_modules/vitest/vitest.mjs', 'run', '--project', 'hosts'];
process.exitCode = run([...(canSeal ? LOOPBACK_ONLY : []), ...vitest, ...process.argv.slice(2)], 'inherit');
