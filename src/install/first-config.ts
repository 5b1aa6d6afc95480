import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { findChecks } from '../checks/find-checks.ts';
import { loadConfig, RC } from '../config/config-file.ts';
import type { Check } from '../loop/contract.ts';
import { replaceFile } from '../support/files.ts';
import { findOnPath } from '../support/paths.ts';
import { Refusal } from '../support/refusal.ts';

/**
 * Offers a config with the checks that the project has and this PATH can run, and returns what to tell the user.
 * Without `ask` it writes nothing, because a config's checks apply to every loop of the team.
 */
export async function offerFirstConfig(folder: string, ask?: (question: string) => Promise<boolean>): Promise<string> {
  if (hasConfig(folder)) return '';
  const found = findChecks({ folder, worktree: folder });
  const programOf = ({ command }: Check): string => command.replace(/ .*/, '');
  const usable = found.filter((check) => programOf(check).includes('/') || findOnPath(programOf(check)));
  if (usable.length === 0)
    return found[0] ? `A first config would be offered if \`${programOf(found[0])}\` were on your PATH.` : '';
  if (!ask)
    return 'This project has no config. Run `install --project` in a terminal, without --yes, to be offered one.';
  const path = join(folder, `${RC}.json`);
  // With `cwd`, a loop that begins in a package still runs these at the top.
  const checks = usable.map((check) => ({ run: check.command.replace(/ #\d+$/, ''), cwd: check.folder ?? '.' }));
  const text = `${JSON.stringify({ checks }, null, 2)}\n`;
  if (!(await ask(`\nEvery loop here could be held to these checks:\n${text}Write ${path}? [y/N] `))) return '';
  replaceFile(path, text, { durable: true });
  return `Wrote ${path}. Commit it to share it.`;
}

function hasConfig(folder: string): boolean {
  try {
    return existsSync(join(folder, `${RC}.json`)) || loadConfig(folder, folder).files.length > 0;
  } catch (error) {
    // A broken config is still the user's, and `doctor` reports the error.
    if (error instanceof Refusal) return true;
    throw error;
  }
}
