import { configChecks } from '../checks/config-checks.ts';
import { findChecks } from '../checks/find-checks.ts';
import { loadConfig } from '../config/config-file.ts';
import { placeOf } from '../git/place.ts';
import { inFolder } from '../loop/gates/checks.ts';
import { alwaysFile, alwaysProjects } from '../store/always.ts';
import { forgetTurn, readTurnStart, turnIds } from '../store/turn-starts.ts';
import { readIfPresent } from '../support/files.ts';
import { isInside } from '../support/paths.ts';
import { Refusal } from '../support/refusal.ts';
import { differs, type FileChange } from './file-change.ts';

/** The projects that are judged, once the one that holds `cwd` is switched. Undefined switches nothing. */
export function projectsAfter(cwd: string, on: boolean | undefined): string[] {
  if (on === undefined) return alwaysProjects();
  const { worktree, repository } = placeOf(cwd);
  if (on && (!repository || worktree.includes('\n')))
    throw new Refusal(`${cwd} is not in a git repository. Run \`install --always\` in the project.`);
  const others = alwaysProjects().filter((it) => it !== worktree);
  return on ? [...others, worktree] : others;
}

export function alwaysChanges(projects: string[]): FileChange[] {
  const after = projects.length > 0 ? `${projects.toSorted().join('\n')}\n` : undefined;
  return [{ path: alwaysFile(), before: readIfPresent(alwaysFile()), after }].filter(differs);
}

/** Removes what is kept of the turns in projects that are no longer judged. */
export function forgetUnjudgedTurns(): void {
  const isJudged = (root = ''): boolean => root !== '' && alwaysProjects().some((project) => isInside(project, root));
  for (const id of turnIds()) if (!isJudged(readTurnStart(id)?.ref.root)) forgetTurn(id);
}

/** Undefined when it is off for the project that holds `cwd`. */
export function alwaysText(cwd: string): string | undefined {
  const { worktree } = placeOf(cwd);
  if (!alwaysProjects().includes(worktree)) return undefined;
  const where = { folder: worktree, worktree };
  const named = configChecks(loadConfig(worktree, worktree), where);
  const checks = (named.length > 0 ? named : findChecks(where)).map((it) => `\`${it.command}\`${inFolder(it.folder)}`);
  return checks.length > 0
    ? `On this machine, every turn that changes code here is judged by ${checks.join(', ')}.`
    : 'Every turn that changes code here is judged, but no check was found. Name one under `checks` in .ralph-hooksrc.json.';
}
