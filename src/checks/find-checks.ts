import { commandIn } from '../loop/amend.ts';
import type { Check } from '../loop/contract.ts';
import { memoize } from '../support/memoize.ts';
import { portableRelative } from '../support/paths.ts';
import { whyCannotFail } from './cannot-fail.ts';
import type { Where } from './config-checks.ts';
import { Folder, filesOnDisk, type ProjectFiles } from './toolchains/folder.ts';
import { membersOf } from './toolchains/package-scripts.ts';
import { TASK_RUNNERS, TOOLCHAINS } from './toolchains/table.ts';
import type { Toolchain } from './toolchains/toolchain.ts';
import { trailOf } from './walker.ts';

/** More than this are a collection of projects, not the parts of one. */
const MAX_PARTS = 4;
/** A command that rewrites what it should judge, never ends, or drives a browser against a server. */
const UNFIT_AS_CHECK =
  /\s--(?:write|fix|apply(?:-unsafe)?|update-?snapshots?|watch(?:All)?|ui)(?:=true)?(?![\w=-])|\b(?:prettier|gofmt|jest|vitest)\b[^&|;]* -[wu]\b|\b(?:vitest (?:watch|dev)|cypress (?:open|run)|playwright test|nodemon)\b/i;

/**
 * The project's own test, type and lint commands, found by reading its files. They are those of the nearest folder
 * that has any, from the loop's own upward, or else those of its parts, such as `api/` and `web/`.
 */
export function findChecks({ folder, worktree }: Where, files: ProjectFiles = filesOnDisk(worktree)): Check[] {
  const here = new Folder(files, portableRelative(worktree, folder) || '.');
  const commandsAt = memoize((path: string) => checkCommandsIn(new Folder(files, path)));
  const hasChecks = ({ path }: Folder): boolean => commandsAt(path).length > 0;
  const nearest = here.upward.find(hasChecks);
  const parts = nearest ? [nearest] : here.children.filter(hasChecks);
  const found = new Map<string, Check>();
  for (const part of parts.length > MAX_PARTS ? [] : parts) {
    for (const words of commandsAt(part.path)) {
      const command = commandIn(part.path, words, found, here.path);
      found.set(command, { command, by: 'found', folder: part === here ? undefined : part.path });
    }
  }
  return [...found.values()];
}

/** A Make target can do anything, so it is taken only where no language's own commands are known. */
function checkCommandsIn(folder: Folder): string[] {
  const own = chosen(
    folder,
    TOOLCHAINS.filter((it) => it !== TASK_RUNNERS),
  );
  return own.length > 0 ? own : chosen(folder, [TASK_RUNNERS]);
}

/** The first usable command of each kind, but for one that another runs anyway. */
function chosen(folder: Folder, toolchains: Toolchain[]): string[] {
  const manifests = membersOf(folder).map((member) => member.at('package.json').path);
  const scriptsOf = (command: string): string[] =>
    [...trailOf(folder.files, manifests, [command], folder.path).texts].slice(1).filter((text) => text.trim());
  const isUsable = (command: string): boolean => {
    const scripts = scriptsOf(command);
    return !scripts.some((it) => UNFIT_AS_CHECK.test(it)) && (scripts.length === 0 || !scripts.every(whyCannotFail));
  };
  const kinds = toolchains.flatMap(({ findChecks: find }) => find?.(folder) ?? []);
  const all = kinds.flatMap((choices) => choices.find(isUsable) ?? []).map((it) => ({ it, scripts: scriptsOf(it) }));
  const isWithin = (part: string[], whole: string[]): boolean =>
    part.length > 0 && part.length < whole.length && part.every((script) => whole.includes(script));
  return all.filter(({ scripts }) => !all.some((other) => isWithin(scripts, other.scripts))).map(({ it }) => it);
}
