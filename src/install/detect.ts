import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { Host } from '../hosts/host.ts';
import { HOSTS, hostById } from '../hosts/table.ts';
import { UsageError } from '../loop/refusal.ts';
import { userTarget } from './targets.ts';

export const HOST_IDS = HOSTS.map(({ id }) => id).join(', ');

export function isPresent(host: Host): boolean {
  return existsSync(join(userTarget(host).folder, host.setup.sign ?? '')) || host.setup.programs.some(isOnPath);
}

export function isOnPath(program: string): boolean {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  return folders.some((folder) => ['', '.exe', '.cmd'].some((ending) => existsSync(join(folder, program + ending))));
}

/** Reads the value of `--host`. */
export function namedHosts(list: string): Host[] {
  const hosts = list.split(',').map((word) => {
    const host = hostById(word.trim());
    if (!host)
      throw new UsageError(`--host: there is no host "${word}". Choose from ${HOST_IDS}. Example: --host claude,codex`);
    return host;
  });
  return [...new Set(hosts)];
}
