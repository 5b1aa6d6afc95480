import { join } from 'node:path';
import type { Addition } from '../hosts/host.ts';
import { readIfPresent } from '../support/files.ts';
import { INSTALLED_COMMAND } from '../support/paths.ts';
import { type Entry, noteTheirs, reconcile } from './entries.ts';
import { type Change, differs } from './file-change.ts';
import { hookCommand } from './hook-command.ts';
import type { Memory } from './manifest.ts';
import { filesBelow, marked, removeOwn, writeOwn } from './own-files.ts';
import { agentText, ralphSkill, reviewer, skillFiles, skillFolders } from './package-files.ts';
import { SettingsFile } from './settings-file.ts';
import { isRegistered, type Target } from './targets.ts';

/** These start no program of the agent's choosing and change no host's settings. */
export const BOOKKEEPING = [
  ...['start', 'next', 'story', 'record', 'complete', 'ask', 'block', 'brief', 'waive', 'wait', 'fail'],
  ...['status', 'list', 'progress', 'audit', 'pause', 'resume', 'cancel', 'rebind-worktree'],
  ...['tick', 'check', 'record-visual', 'plan', 'artifact', 'state'],
];

export interface Choices {
  /** Undefined keeps the earlier choice. */
  allowVerify?: boolean;
  force?: boolean;
}

export function installChanges(target: Target, { allowVerify, force = false }: Choices, memory: Memory): Change[] {
  const wanted = additionsFor(target, allowVerify ?? allowsVerify(target));
  const isFirst = !isRegistered(target);
  const settings = settingsOf(target).map(({ name, file, known }) => {
    noteTheirs(file, known, isFirst, memory);
    reconcile(file, entriesIn(wanted, name), known, memory);
    return file.change();
  });
  const own = wanted.flatMap((addition) =>
    'text' in addition ? [{ ...addition, path: join(target.folder, addition.file) }] : [],
  );
  const written = own.flatMap(({ path, text }) => writeOwn(path, marked(path, text), force));
  const leftOver = skillPaths(target).filter((path) => !own.some((each) => each.path === path));
  // The hooks come last, when all that they point to is in place.
  return [...written, ...leftOver.flatMap(removeOwn), ...settings].filter(differs);
}

export function uninstallChanges(target: Target, memory: Memory): Change[] {
  const mentionsUs = (name: string) => readIfPresent(join(target.folder, name))?.includes('ralph-hooks');
  const settings = settingsOf(target, mentionsUs).map(({ file, known }) => {
    reconcile(file, [], known, memory);
    if (memory.isTheirs(file.path)) return file.change('blank');
    return file.change(memory.isTheirs(file.path, []) ? 'keep' : 'delete');
  });
  const own = additionsFor(target, true).flatMap((addition) =>
    'text' in addition ? join(target.folder, addition.file) : [],
  );
  const removed = [...new Set([...own, ...skillPaths(target)])].flatMap(removeOwn);
  return [...settings, ...removed].filter(differs);
}

/** The files that hold the rule for `verify`. None on a host that takes no rules from us. */
export function verifyRuleFiles(target: Target): string[] {
  const without = additionsFor(target, false).map((addition) => JSON.stringify(addition));
  const extra = additionsFor(target, true).filter((addition) => !without.includes(JSON.stringify(addition)));
  return extra.map(({ file }) => join(target.folder, file));
}

export function allowsVerify(target: Target): boolean {
  return verifyRuleFiles(target).some((path) => readIfPresent(path)?.includes(`${INSTALLED_COMMAND} verify`));
}

function additionsFor(target: Target, allowVerify: boolean): Addition[] {
  const { host, scope } = target;
  const allowed = [...BOOKKEEPING, ...(allowVerify ? ['verify'] : [])].map((word) => `${INSTALLED_COMMAND} ${word}`);
  const command = hookCommand.bind(null, target);
  return [
    ...skillFiles().map((file) => ({ file, text: agentText(file) })),
    ...host.setup.additions({ scope, command, allowed, skill: ralphSkill(), reviewer: reviewer() }),
  ];
}

function settingsOf(target: Target, isWanted: (name: string) => unknown = () => true) {
  const all = additionsFor(target, true);
  const names = new Set(all.flatMap((addition) => ('at' in addition ? addition.file : [])));
  return [...names].filter(isWanted).map((name) => {
    const file = new SettingsFile(join(target.folder, name), target.host.setup.allowsComments);
    return { name, file, known: entriesIn(all, name) };
  });
}

function entriesIn(additions: Addition[], name: string): Entry[] {
  return additions.filter((addition): addition is Entry => 'at' in addition && addition.file === name);
}

function skillPaths({ folder }: Target): string[] {
  return skillFolders().flatMap((skill) => filesBelow(join(folder, skill)).map((name) => join(folder, skill, name)));
}
