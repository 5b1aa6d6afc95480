import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { suggestChecks } from '../checks/toolchains/table.ts';
import { loadConfig, RC } from '../config/config-file.ts';
import { Refusal } from '../loop/refusal.ts';
import { replaceFile } from '../support/files.ts';

export interface FirstConfig {
  path: string;
  text: string;
}

/** A config with the checks that the project has and this PATH can run. Undefined when it has a config, or no check. */
export function firstConfig(folder: string): FirstConfig | undefined {
  const commands = hasConfig(folder) ? [] : suggestChecks(folder, { onPath: true });
  if (commands.length === 0) return undefined;
  // With `cwd`, a loop that begins in a package still runs these at the top.
  const checks = commands.map((run) => ({ run, cwd: '.' }));
  return { path: join(folder, `${RC}.json`), text: `${JSON.stringify({ checks }, null, 2)}\n` };
}

/**
 * Writes the first config if the user agrees, and returns what to tell them. With nobody to ask it only advises,
 * because a config's checks bind every loop of the team.
 */
export async function offerFirstConfig(folder: string, ask?: (question: string) => Promise<boolean>): Promise<string> {
  const config = firstConfig(folder);
  if (!config) return '';
  if (!ask)
    return 'This project has no config. Run `install --project` in a terminal, without --yes, to be offered one.';
  if (!(await ask(`\nEvery loop here could be held to these checks:\n${config.text}Write ${config.path}? [y/N] `)))
    return '';
  replaceFile(config.path, config.text, { durable: true });
  return `Wrote ${config.path}. Commit it to share it.`;
}

function hasConfig(folder: string): boolean {
  try {
    return existsSync(join(folder, `${RC}.json`)) || loadConfig(folder, folder).files.length > 0;
  } catch (error) {
    // A broken config is still the user's, and `doctor` names its fault.
    if (error instanceof Refusal) return true;
    throw error;
  }
}
