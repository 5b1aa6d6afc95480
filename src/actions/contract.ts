import { statSync } from 'node:fs';
import { refuseIfCannotFail } from '../checks/cannot-fail.ts';
import { configChecks, type Where } from '../checks/config-checks.ts';
import { findChecks } from '../checks/find-checks.ts';
import { textsBehind } from '../checks/walker.ts';
import type { LoopFlags } from '../config/loop-flags.ts';
import type { Config } from '../config/merge-configs.ts';
import { ignoredClonesIn } from '../git/ignored-clones.ts';
import { type Amendment, amend, looserFlags, union, userOnlyRefusal, withChecks } from '../loop/amend.ts';
import { type Actor, type Contract, DEFAULTS, type Owner, type VisualTarget } from '../loop/contract.ts';
import type { LoopEvent } from '../loop/events.ts';
import { type Mode, TURN_TERMS } from '../loop/mode.ts';
import { forbidsChanges } from '../loop/read-only-wording.ts';
import type { Loop } from '../loop/state.ts';
import { shellWord } from '../loop/text.ts';
import { LIMITS, megabytes } from '../support/limits.ts';
import { portableRelative } from '../support/paths.ts';
import { Refusal, UsageError } from '../support/refusal.ts';
import { resolveTyped } from '../support/typed-path.ts';

export interface Terms {
  flags: LoopFlags;
  mode: Mode;
  by: Actor;
  cwd: string;
  root: string;
  owner?: Owner;
}

/** Flags outrank the config. A successor takes the terms of the loop before it in the config's place. */
export function newContract(task: string, terms: Terms, config: Config, where: Where, inherited?: Contract): Contract {
  const { flags, by } = terms;
  const goal = terms.mode === 'verifier';
  if (Buffer.byteLength(task) > LIMITS.taskBytes) {
    throw new UsageError(
      `The task is over the limit of ${megabytes(LIMITS.taskBytes)}. Put it in a file, and name the file.`,
    );
  }
  // A verifier loop is judged by its own verifier alone.
  const standing = inherited?.checks ?? (goal ? [] : configChecks(config, where));
  const limits = inherited ?? config;
  const named = withChecks(standing, flags, by, portableRelative(where.worktree, where.folder) || '.');
  const readOnly = inherited || terms.mode === 'always' ? inherited?.readOnly : readOnlyFor(task, flags);
  const contract: Contract = {
    task,
    checks: named.length > 0 || goal || readOnly || inherited ? named : findChecks(where),
    // From the agent this flag is a waiver, which `amend` makes.
    allowKnownFailures: (by === 'user' && flags.allowKnownFailures) || limits.allowKnownFailures,
    requireProof: flags.requireProof ?? limits.requireProof,
    strict: flags.strict ?? limits.strict,
    mutateSeconds: flags.mutateSeconds ?? limits.mutateSeconds,
    repeat: flags.repeat ?? inherited?.repeat,
    maxIterations:
      flags.maxIterations ?? (goal ? DEFAULTS.maxRounds : (limits.maxIterations ?? DEFAULTS.maxIterations)),
    maxMinutes: flags.maxMinutes ?? limits.maxMinutes ?? DEFAULTS.maxMinutes,
    stallWindow: flags.stallWindow ?? limits.stallWindow ?? DEFAULTS.stallWindow,
    light: goal || (flags.light ?? inherited?.light ?? config.light ?? false),
    deslop: !flags.noDeslop && (inherited?.deslop ?? config.deslop ?? true),
    selfReview: flags.selfReview ?? inherited?.selfReview ?? false,
    protect: union(inherited?.protect ?? config.protect ?? [], flags.protect ?? []),
    shareServices: limits.shareServices,
    sharePaths: limits.sharePaths?.length ? limits.sharePaths : undefined,
    allowUnconfined: limits.allowUnconfined,
    testSide: limits.testSide?.length ? limits.testSide : undefined,
    goal,
    keepPolicy: flags.keepPolicy ?? 'pass_only',
    plateauWindow: flags.plateauWindow ?? DEFAULTS.plateauWindow,
    readOnly,
    visual: visualTarget(terms) ?? inherited?.visual,
  };
  for (const { command } of contract.checks)
    if (!inherited?.checks.some((it) => it.command === command)) refuseIfCannotFail(command);
  if (contract.light && !goal && contract.checks.length === 0)
    throw new UsageError('A light loop needs at least one check, and none was found. Add: --verify "<command>"');
  // An agent that arms a loop passes the user's flags on. Those outrank the config's defaults, never its protection.
  const looser = looserFlags(inherited ?? { ...contract, protect: config.protect ?? [] }, contract);
  const hasOwnCheck = contract.checks.some((check) => check.by === 'agent');
  if (flags.allowKnownFailures && !contract.allowKnownFailures && !hasOwnCheck) looser.push('--allow-known-failures');
  if (by === 'agent' && looser.length > 0)
    throw userOnlyRefusal(`${terms.owner?.invocation ?? '/ralph'} ${looser.join(' ')} <task>`);
  return contract;
}

/** The terms of one turn's loop. With no check, the turn is not judged. */
export function turnContract(config: Config, where: Where): Contract {
  const terms = { flags: {}, mode: 'always', by: 'user', cwd: where.folder, root: where.folder } as const;
  const contract = newContract('the changes of this turn', terms, { ...config, light: false }, where);
  return { ...contract, ...TURN_TERMS, mutateSeconds: config.mutateSeconds ?? TURN_TERMS.mutateSeconds };
}

export function readOnlyFor(task: string, flags: LoopFlags): Contract['readOnly'] {
  if (flags.readOnly) return 'flag';
  return forbidsChanges(task) ? 'wording' : undefined;
}

/** `amend`, after refusing any new check that cannot fail or that points into an ignored clone. */
export function amendContract(loop: Loop, by: Actor, asked: Amendment): LoopEvent[] {
  const commands = [...(asked.verify ?? []), ...(asked.verifyFinal ?? [])];
  for (const command of commands) refuseIfCannotFail(command.trim());
  refuseUnseenClone(loop, commands);
  return amend(loop, by, asked);
}

/** The fingerprint covers only the ignored clones chosen at the start. A check in another would reuse a stale pass. */
export function refuseUnseenClone({ baseline, folder, place, owner }: Loop, commands: string[]): void {
  for (const command of commands) {
    const clones = ignoredClonesIn(textsBehind([command], folder, place.worktree), folder, place.worktree);
    const clone = clones.find((it) => !baseline.include?.includes(it));
    if (!clone) continue;
    throw new Refusal(
      `\`${command}\` points into ${clone}, a clone that this repository ignores, so this loop cannot see edits there. ` +
        `The user begins a loop that can, with: ${owner?.invocation ?? 'ralph-hooks start'} <task> --verify ${shellWord(command)}`,
    );
  }
}

export function visualTarget({ flags, cwd, root }: Terms): VisualTarget | undefined {
  const { image = [], imagesDir, url } = flags;
  if (image.length === 0 && !imagesDir && !url) return undefined;
  const existing = (path: string, kind: 'file' | 'folder'): string => {
    const absolute = resolveTyped(cwd, path);
    const stats = statSync(absolute, { throwIfNoEntry: false });
    if (kind === 'file' ? stats?.isFile() : stats?.isDirectory()) return portableRelative(root, absolute);
    throw new UsageError(`The visual reference ${path} is not a ${kind}. Give its path from ${cwd}.`);
  };
  return {
    images: image.map((path) => existing(path, 'file')),
    imagesDir: imagesDir && existing(imagesDir, 'folder'),
    url,
  };
}
