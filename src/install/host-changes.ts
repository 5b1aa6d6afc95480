import { join } from 'node:path';
import type { Addition } from '../hosts/setup.ts';
import { alwaysProjects } from '../store/always.ts';
import { readIfPresent } from '../support/files.ts';
import { INSTALLED_COMMAND } from '../support/paths.ts';
import { differs, type FileChange, filesBelow, removeOwnFile, withFileMark, writeOwnFile } from './file-change.ts';
import { hookCommand } from './hook-command.ts';
import type { Manifest } from './manifest.ts';
import { agentText, ralphSkill, reviewer, skillFiles, skillFolders } from './package-files.ts';
import { type JsonAddition, reconcile, recordUserOwned } from './reconcile.ts';
import { SettingsFile } from './settings-file.ts';
import { hasOwnCopy, isRegistered, type Target } from './targets.ts';

export interface InstallOptions {
  /** The subcommands that the agent may run unasked. */
  allowed: readonly string[];
  /** Undefined keeps the earlier choice. */
  allowVerify?: boolean;
  force?: boolean;
  /** Left out: as it is now. */
  judgesTurns?: boolean;
}

export function installChanges(target: Target, options: InstallOptions, manifest: Manifest): FileChange[] {
  const { allowed, allowVerify, force = false, judgesTurns = alwaysProjects().length > 0 } = options;
  const wanted = additionsFor(
    target,
    (allowVerify ?? allowsVerify(target)) ? [...allowed, 'verify'] : allowed,
    judgesTurns,
  );
  const isFirst = !isRegistered(target);
  const settings = settingsFiles(target, allowed).map(({ name, file, known }) => {
    recordUserOwned(file, known, isFirst, manifest);
    reconcile(file, jsonAdditionsIn(wanted, name), known, manifest);
    return file.change();
  });
  const own = wholeFiles(target, wanted);
  const written = own.flatMap(({ path, text }) => writeOwnFile(path, withFileMark(path, text), force));
  const leftOver = skillPaths(target).filter((path) => !own.some((each) => each.path === path));
  // Settings come last, so that no hook is registered before its files exist.
  return [...written, ...leftOver.flatMap(removeOwnFile), ...settings].filter(differs);
}

export function uninstallChanges(target: Target, { allowed }: InstallOptions, manifest: Manifest): FileChange[] {
  const mentionsUs = (name: string) => readIfPresent(join(target.folder, name))?.includes('ralph-hooks');
  const settings = settingsFiles(target, allowed, mentionsUs).map(({ file, known }) => {
    reconcile(file, [], known, manifest);
    if (manifest.isUserOwned(file.path)) return file.change('blank');
    return file.change(manifest.isUserOwned(file.path, []) ? 'keep' : 'delete');
  });
  const own = wholeFiles(target, additionsFor(target, allowed)).map(({ path }) => path);
  const removed = [...new Set([...own, ...skillPaths(target)])].flatMap(removeOwnFile);
  return [...settings, ...removed].filter(differs);
}

/** The host takes allow rules from us, and has none for `verify`. */
export function asksBeforeVerify(target: Target): boolean {
  return verifyRuleFiles(target).length > 0 && !allowsVerify(target);
}

/** The files that hold the rule for `verify`. */
function verifyRuleFiles(target: Target): string[] {
  const without = additionsFor(target, []).map((addition) => JSON.stringify(addition));
  const extra = additionsFor(target, ['verify']).filter((addition) => !without.includes(JSON.stringify(addition)));
  return extra.map(({ file }) => join(target.folder, file));
}

function allowsVerify(target: Target): boolean {
  return verifyRuleFiles(target).some((path) => readIfPresent(path)?.includes(`${INSTALLED_COMMAND} verify`));
}

function additionsFor(target: Target, subcommands: readonly string[], judgesTurns = true): Addition[] {
  const { host, scope } = target;
  const allowed = subcommands.map((word) => `${INSTALLED_COMMAND} ${word}`);
  const command = hookCommand.bind(null, target);
  const context = {
    scope,
    hasOwnCopy: hasOwnCopy(target),
    // A project's files are shared, so they do not follow one user's choice.
    judgesTurns: judgesTurns && scope === 'user',
    platform: process.platform,
    command,
    allowed,
    skill: ralphSkill(),
    reviewer: reviewer(),
  };
  return [...skillFiles().map((file) => ({ file, text: agentText(file) })), ...host.setup.additions(context)];
}

function settingsFiles(target: Target, allowed: readonly string[], isWanted: (name: string) => unknown = () => true) {
  const all = additionsFor(target, [...allowed, 'verify']);
  const names = new Set(all.flatMap((addition) => ('at' in addition ? addition.file : [])));
  return [...names].filter(isWanted).map((name) => {
    const file = new SettingsFile(join(target.folder, name), target.host.setup.allowsComments);
    return { name, file, known: jsonAdditionsIn(all, name) };
  });
}

function wholeFiles({ folder }: Target, additions: Addition[]): { path: string; text: string }[] {
  return additions.flatMap((it) => ('text' in it ? { path: join(folder, it.file), text: it.text } : []));
}

function jsonAdditionsIn(additions: Addition[], name: string): JsonAddition[] {
  return additions.filter((addition): addition is JsonAddition => 'at' in addition && addition.file === name);
}

function skillPaths({ folder }: Target): string[] {
  return skillFolders().flatMap((skill) => filesBelow(folder, skill).map((name) => join(folder, name)));
}
