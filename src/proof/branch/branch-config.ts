import { existsSync, mkdirSync } from 'node:fs';
import { join, posix, sep } from 'node:path';
import { refuseIfCannotFail } from '../../checks/cannot-fail.ts';
import { configChecks, type Where } from '../../checks/config-checks.ts';
import { findChecks } from '../../checks/find-checks.ts';
import type { ProjectFiles } from '../../checks/toolchains/folder.ts';
import { CONFIG_PLACES, loadConfig, RC } from '../../config/config-file.ts';
import type { LoopFlags, PROOF_FLAGS } from '../../config/loop-flags.ts';
import type { Config } from '../../config/merge-configs.ts';
import { type Base, filesAt } from '../../git/base.ts';
import { Git } from '../../git/git.ts';
import { union, withChecks } from '../../loop/amend.ts';
import type { ProofRecord } from '../../loop/proof-record.ts';
import type { Place } from '../../loop/tree.ts';
import { replaceFile } from '../../support/files.ts';
import { memoize } from '../../support/memoize.ts';
import { isInside, portableRelative } from '../../support/paths.ts';
import { Refusal, UsageError } from '../../support/refusal.ts';
import { plainText } from '../../support/tree-reader.ts';

export type BranchFlags = Pick<LoopFlags, 'verify' | 'protect' | keyof typeof PROOF_FLAGS>;

interface Branch {
  place: Place;
  base: Base;
  /** Where the checks run. */
  cwd: string;
  flags: BranchFlags;
}

/** What a branch is held to: the flags, and the base's config, which is copied into `scratch` to be read. */
export function branchTerms(
  scratch: string,
  { place, base, cwd, flags }: Branch,
): Pick<ProofRecord, 'contract'> & { ignore: string[]; warnings: string[] } {
  const here = portableRelative(place.worktree, cwd) || '.';
  const copy = { worktree: join(scratch, 'base'), folder: join(scratch, 'base', here) };
  const config = baseConfig(place.worktree, base, copy);
  const named = withChecks(configChecks(config, copy), flags, 'user', here);
  for (const { command } of named) refuseIfCannotFail(command);
  const checks = named.length > 0 ? named : findChecks(copy, filesOfCommit(place.worktree, base.tip));
  if (checks.length === 0) {
    throw new Refusal(
      `No check was found on ${base.ref}, and the branch and its receipt may not choose one. Add: --verify "<command>"`,
    );
  }
  const contract = {
    checks,
    protect: union(config.protect ?? [], flags.protect ?? []),
    testSide: config.testSide,
    shareServices: config.shareServices,
    sharePaths: config.sharePaths,
    allowUnconfined: config.allowUnconfined,
    repeat: flags.repeat,
    allowKnownFailures: flags.allowKnownFailures || config.allowKnownFailures,
    requireProof: flags.requireProof ?? config.requireProof,
    strict: flags.strict ?? config.strict,
    mutateSeconds: flags.mutateSeconds ?? config.mutateSeconds,
  };
  return { contract, ignore: config.ignore ?? [], warnings: config.warnings };
}

function filesOfCommit(worktree: string, commit: string): ProjectFiles {
  const paths = Git.in(worktree).run(['ls-tree', '-r', '-t', '-z', '--name-only', commit]).toString().split('\0');
  const names = new Map<string, string[]>();
  for (const path of paths.filter(Boolean)) {
    const folder = posix.dirname(path);
    if (!names.get(folder)?.push(posix.basename(path))) names.set(folder, [posix.basename(path)]);
  }
  const read = (path: string): string => plainText(filesAt(worktree, commit, [path]).get(path) ?? Buffer.alloc(0));
  return {
    namesIn: (folder) => names.get(folder) ?? [],
    read: memoize((path) => (paths.includes(path) ? read(path) : '')),
  };
}

/** The config as the base's tip has it: the branch can choose its merge base, but not that. */
function baseConfig(worktree: string, { ref, tip }: Base, copy: Where): Config {
  const copyOut = (wanted: string): void => {
    if (!isInside(copy.worktree, wanted)) return;
    const path = portableRelative(copy.worktree, wanted);
    const listing = Git.in(worktree)
      .attempt(['ls-tree', '-z', '--name-only', `${tip}:${path}`])
      .stdout.toString();
    // A name in another case is copied too, to be refused as it is in a loop.
    const listed = listing.split('\0').filter((name) => name.toLowerCase().startsWith(RC));
    const files = filesAt(worktree, tip, [path, ...union(CONFIG_PLACES, listed).map((it) => posix.join(path, it))]);
    const broken = listed.find((name) => CONFIG_PLACES.includes(name) && !files.has(posix.join(path, name)));
    if (broken) throw new UsageError(`${join(wanted, broken)} leads to no file of that commit. Fix its link.`);
    for (const [name, content] of files)
      if (!existsSync(join(copy.worktree, name))) replaceFile(join(copy.worktree, name), content);
  };
  mkdirSync(copy.folder, { recursive: true });
  try {
    return loadConfig(copy.folder, copy.worktree, copyOut);
  } catch (error) {
    if (error instanceof Refusal) error.message = error.message.replaceAll(copy.worktree + sep, `${ref}:`);
    throw error;
  }
}
