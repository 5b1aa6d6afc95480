import { homedir } from 'node:os';
import { join } from 'node:path';
import { counted } from '../loop/plural.ts';
import { dataFolder, INSTALLED_COMMAND, isInside, portableRelative } from '../support/paths.ts';
import { present } from '../views/text.ts';
import { isOnPath } from './detect.ts';
import { type Change, diffOf, verbOf } from './file-change.ts';
import { allowsVerify, verifyRuleFiles } from './host-changes.ts';
import { FILE_MARK } from './own-files.ts';
import { type Part, type Plan, runtimeUsers } from './plan.ts';
import type { Target } from './targets.ts';

export function short(path: string): string {
  return isInside(homedir(), path) ? `~/${portableRelative(homedir(), path)}` : path;
}

/** Each file that would change, with its diff when `withDiffs`. */
export function planText({ parts, runtime }: Plan, withDiffs: boolean): string {
  const sections = [
    ...(runtime.length > 0 ? [['The runtime', ...changeLines(runtime, withDiffs)]] : []),
    ...workable(parts).map(({ target, changes }) => [
      heading(target),
      ...changeLines(changes, withDiffs, join(target.folder, 'skills')),
    ]),
  ];
  return sections.map((section) => section.join('\n')).join('\n\n') || 'Nothing to change.';
}

export function installedText({ parts, runtime }: Plan): string {
  const done = workable(parts);
  if (done.length === 0) return '';
  const asksToVerify = done.some(({ target }) => verifyRuleFiles(target).length > 0 && !allowsVerify(target));
  const advice = [
    asksToVerify &&
      'Your agent will ask before each `verify`. For loops that run alone, repeat this command with --allow-verify.',
    done.some(({ target }) => target.scope === 'project') &&
      'These files are fit to commit. Most hosts read them only when started in the top folder, once it is trusted.',
    `The command is ${INSTALLED_COMMAND}.${isOnPath('ralph-hooks') ? '' : ' Its folder is not on your PATH.'}`,
  ];
  const hosts = done.flatMap(({ target, changes }) => {
    const { invocation, setup } = target.host;
    return [
      `${heading(target)}: ${changes.length + runtime.length > 0 ? 'installed' : 'already installed'}, and its hooks run.`,
      ...(setup.userStep ? [`  Left to you: ${setup.userStep}`] : []),
      `  Type: ${invocation} <task>`,
    ];
  });
  return [...hosts, '', ...advice.filter(Boolean)].join('\n');
}

export function uninstalledText({ parts, runtime, memory }: Plan, cwd: string): string {
  const users = runtimeUsers(cwd, memory).map((path) => `  ${short(path)}`);
  const removed = workable(parts).map(({ target }) => `${heading(target)}: removed.`);
  if (runtime.length > 0) removed.push('The runtime and the command are removed.');
  return [
    ...(removed.length > 0 ? [...removed, 'Loops and plans stay.'] : ['Nothing was removed.']),
    ...(users.length > 0
      ? ["The runtime stays for these hooks. For a project's, run `uninstall --project` there.", ...users]
      : []),
  ].join('\n');
}

export function problemsText({ parts }: Plan): string | undefined {
  return (
    parts.flatMap(({ target, problem }) => (problem ? `${target.host.name}: ${problem}` : [])).join('\n') || undefined
  );
}

export function planJson({ parts, runtime }: Plan, dryRun: boolean): object {
  const changeJson = (change: Change) => ({
    path: change.path,
    action: verbOf(change),
    diff: dryRun && !change.shipped ? diffOf(change) : undefined,
  });
  return {
    ok: parts.every(({ problem }) => !problem),
    dry_run: dryRun,
    runtime: runtime.map(changeJson),
    hosts: parts.map(({ target: { host, scope }, changes, problem }) => ({
      id: host.id,
      scope,
      changes: changes.map(changeJson),
      problem: problem ?? null,
      user_step: host.setup.userStep ?? null,
    })),
  };
}

/** The runtime's copies take one line. So do a host's skills, unless the diffs are wanted. */
function changeLines(changes: Change[], withDiffs: boolean, skills?: string): string[] {
  const isCopy = (change: Change): boolean =>
    Boolean(change.shipped || (!withDiffs && skills && isInside(skills, change.path) && isOurProse(change)));
  const copies = changes.filter(isCopy);
  const verb = copies.every(({ after }) => after === undefined) ? 'remove' : 'write';
  const summary = `  ${verb} ${counted(copies.length, 'file')} in ${short(skills ?? dataFolder())}`;
  const each = changes.flatMap((change) => {
    if (isCopy(change)) return [];
    const line = `  ${verbOf(change)} ${short(change.path)}`;
    return withDiffs && !isOurProse(change) ? [line, diffOf(change).replaceAll('\r', '').trimEnd()] : [line];
  });
  return changes.length > 0 ? present(copies.length > 0 && summary, ...each) : ['  nothing to change'];
}

/** Whole pages of our own text would bury the lines that matter. */
function isOurProse({ path, before, after }: Change): boolean {
  return path.endsWith('.md') && [before, after].every((text) => text === undefined || text.includes(FILE_MARK));
}

const workable = (parts: Part[]): Part[] => parts.filter(({ problem }) => !problem);
const heading = ({ host, folder }: Target): string => `${host.name} (${short(folder)})`;
