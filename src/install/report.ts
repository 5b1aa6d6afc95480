import { homedir } from 'node:os';
import { join } from 'node:path';
import { counted, present } from '../loop/text.ts';
import { dataFolder, findOnPath, INSTALLED_COMMAND, isInside, portableRelative } from '../support/paths.ts';
import { diffOf, FILE_MARK, type FileChange, verbOf } from './file-change.ts';
import { allowsVerify, verifyRuleFiles } from './host-changes.ts';
import { type HostPlan, type InstallPlan, runtimeUsers } from './plan.ts';
import type { Target } from './targets.ts';

export function homeRelative(path: string): string {
  return isInside(homedir(), path) ? `~/${portableRelative(homedir(), path)}` : path;
}

/** Each file that would change, with its diff when `withDiffs`. */
export function planText({ hosts, runtime }: InstallPlan, withDiffs: boolean): string {
  const sections = [
    ...(runtime.length > 0 ? [['The runtime', ...changeLines(runtime, withDiffs)]] : []),
    ...withoutProblem(hosts).map(({ target, changes }) => [
      heading(target),
      ...changeLines(changes, withDiffs, join(target.folder, 'skills')),
    ]),
  ];
  return sections.map((section) => section.join('\n')).join('\n\n') || 'Nothing to change.';
}

export function installedText({ hosts, runtime }: InstallPlan): string {
  const done = withoutProblem(hosts);
  if (done.length === 0) return '';
  const asksToVerify = done.some(({ target }) => verifyRuleFiles(target).length > 0 && !allowsVerify(target));
  const advice = [
    asksToVerify &&
      'Your agent will ask before each `verify`. For loops that run alone, repeat this command with --allow-verify.',
    done.some(({ target }) => target.scope === 'project') &&
      'These files are fit to commit. Most hosts read them only when started in the top folder, once it is trusted.',
    `The command is ${INSTALLED_COMMAND}.${findOnPath('ralph-hooks') ? '' : ' Its folder is not on your PATH.'}`,
  ];
  const lines = done.flatMap(({ target, changes }) => {
    const { invocation, setup } = target.host;
    return [
      `${heading(target)}: ${changes.length + runtime.length > 0 ? 'installed' : 'already installed'}, and its hooks run.`,
      ...(setup.userStep ? [`  Left to you: ${setup.userStep}`] : []),
      `  Type: ${invocation} <task>`,
    ];
  });
  return [...lines, '', ...advice.filter(Boolean)].join('\n');
}

export function uninstalledText({ hosts, runtime, manifest }: InstallPlan, cwd: string): string {
  const users = runtimeUsers(cwd, manifest).map((path) => `  ${homeRelative(path)}`);
  const removed = withoutProblem(hosts).map(({ target }) => `${heading(target)}: removed.`);
  if (runtime.length > 0) removed.push('The runtime and the command are removed.');
  return [
    ...(removed.length > 0 ? [...removed, 'Loops and plans stay.'] : ['Nothing was removed.']),
    ...(users.length > 0
      ? ["The runtime stays for these hooks. For a project's, run `uninstall --project` there.", ...users]
      : []),
  ].join('\n');
}

export function problemsText({ hosts }: InstallPlan): string | undefined {
  return (
    hosts.flatMap(({ target, problem }) => (problem ? `${target.host.name}: ${problem}` : [])).join('\n') || undefined
  );
}

export function planJson({ hosts, runtime }: InstallPlan, dryRun: boolean): object {
  const changeJson = (change: FileChange) => ({
    path: change.path,
    action: verbOf(change),
    diff: dryRun && !change.isCopy ? diffOf(change) : undefined,
  });
  return {
    ok: hosts.every(({ problem }) => !problem),
    dry_run: dryRun,
    runtime: runtime.map(changeJson),
    hosts: hosts.map(({ target: { host, scope }, changes, problem }) => ({
      id: host.id,
      scope,
      changes: changes.map(changeJson),
      problem: problem ?? null,
      user_step: host.setup.userStep ?? null,
    })),
  };
}

/** The runtime's copies take one line. So do a host's skills, unless the diffs are wanted. */
function changeLines(changes: FileChange[], withDiffs: boolean, skills?: string): string[] {
  const isSummarised = (change: FileChange): boolean =>
    Boolean(change.isCopy || (!withDiffs && skills && isInside(skills, change.path) && isOurMarkdown(change)));
  const copies = changes.filter(isSummarised);
  const verb = copies.every(({ after }) => after === undefined) ? 'remove' : 'write';
  const summary = `  ${verb} ${counted(copies.length, 'file')} in ${homeRelative(skills ?? dataFolder())}`;
  const each = changes.flatMap((change) => {
    if (isSummarised(change)) return [];
    const line = `  ${verbOf(change)} ${homeRelative(change.path)}`;
    return withDiffs && !isOurMarkdown(change) ? [line, diffOf(change).replaceAll('\r', '').trimEnd()] : [line];
  });
  return changes.length > 0 ? present(copies.length > 0 && summary, ...each) : ['  nothing to change'];
}

/** Whole pages of our own text would bury the lines that matter. */
function isOurMarkdown({ path, before, after }: FileChange): boolean {
  return path.endsWith('.md') && [before, after].every((text) => text === undefined || text.includes(FILE_MARK));
}

const withoutProblem = (hosts: HostPlan[]): HostPlan[] => hosts.filter(({ problem }) => !problem);
const heading = ({ host, folder }: Target): string => `${host.name} (${homeRelative(folder)})`;
