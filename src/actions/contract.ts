import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { refuseIfCannotFail } from '../checks/cannot-fail.ts';
import { suggestChecks } from '../checks/toolchains/table.ts';
import type { Config } from '../config/config-file.ts';
import type { LoopFlags } from '../config/loop-flags.ts';
import { type Amendment, amend, looserFlags, union, usersToType, withChecks } from '../loop/amend.ts';
import { type Actor, type Contract, DEFAULTS, type Owner, type VisualTarget } from '../loop/contract.ts';
import type { LoopEvent } from '../loop/events.ts';
import type { Mode } from '../loop/mode.ts';
import { forbidsChanges } from '../loop/read-only-wording.ts';
import { UsageError } from '../loop/refusal.ts';
import type { Loop } from '../loop/state.ts';
import { LIMITS, megabytes } from '../support/limits.ts';
import { portableRelative } from '../support/paths.ts';

export interface Terms {
  flags: LoopFlags;
  mode: Mode;
  by: Actor;
  cwd: string;
  root: string;
  owner?: Owner;
}

/** Flags outrank the config. A successor takes the terms of the loop before it in the config's place. */
export function newContract(task: string, terms: Terms, config: Config, inherited?: Contract): Contract {
  const { flags, by } = terms;
  const goal = terms.mode === 'verifier';
  if (Buffer.byteLength(task) > LIMITS.taskBytes) {
    throw new UsageError(
      `The task is over the limit of ${megabytes(LIMITS.taskBytes)}. Put it in a file, and name the file.`,
    );
  }
  // A verifier loop is judged by its own verifier alone.
  const standing =
    inherited?.checks ?? withChecks([], goal ? [] : config.checks.map(({ command }) => command), 'config');
  const limits = inherited ?? config;
  const contract: Contract = {
    task,
    checks: withChecks(standing, flags.verify ?? [], by),
    maxIterations:
      flags.maxIterations ?? (goal ? DEFAULTS.maxRounds : (limits.maxIterations ?? DEFAULTS.maxIterations)),
    maxMinutes: flags.maxMinutes ?? limits.maxMinutes ?? DEFAULTS.maxMinutes,
    stallWindow: flags.stallWindow ?? limits.stallWindow ?? DEFAULTS.stallWindow,
    light: goal || (flags.light ?? inherited?.light ?? config.light ?? false),
    deslop: !flags.noDeslop && (inherited?.deslop ?? config.deslop ?? true),
    selfReview: flags.selfReview ?? inherited?.selfReview ?? false,
    protect: union(inherited?.protect ?? config.protect ?? [], flags.protect ?? []),
    goal,
    keepPolicy: flags.keepPolicy ?? 'pass_only',
    plateauWindow: flags.plateauWindow ?? DEFAULTS.plateauWindow,
    readOnly: inherited ? inherited.readOnly : readOnlyFor(task, flags),
    visual: visualTarget(terms) ?? inherited?.visual,
  };
  for (const { command } of contract.checks)
    if (!inherited?.checks.some((it) => it.command === command)) refuseIfCannotFail(command);
  if (contract.light && !goal && contract.checks.length === 0) {
    const [suggestion = 'npm test'] = suggestChecks(terms.root);
    throw new UsageError(`A light loop needs at least one check. Example: --light --verify "${suggestion}"`);
  }
  // An agent that arms a loop passes the user's flags on. Those outrank the config's defaults, never its protection.
  const looser = looserFlags(inherited ?? { ...contract, protect: config.protect ?? [] }, contract);
  if (by === 'agent' && looser.length > 0)
    throw usersToType(`${terms.owner?.invocation ?? '/ralph'} ${looser.join(' ')} <task>`);
  return contract;
}

export function readOnlyFor(task: string, flags: LoopFlags): Contract['readOnly'] {
  if (flags.readOnly) return 'flag';
  return forbidsChanges(task) ? 'wording' : undefined;
}

/** `amend`, for checks that have yet to show that they can fail. */
export function amendContract(loop: Loop, by: Actor, asked: Amendment): LoopEvent[] {
  for (const command of asked.verify ?? []) refuseIfCannotFail(command.trim());
  return amend(loop, by, asked);
}

export function visualTarget({ flags, cwd, root }: Terms): VisualTarget | undefined {
  const { image = [], imagesDir, url } = flags;
  if (image.length === 0 && !imagesDir && !url) return undefined;
  const existing = (path: string, kind: 'file' | 'folder'): string => {
    const stats = statSync(resolve(cwd, path), { throwIfNoEntry: false });
    if (kind === 'file' ? stats?.isFile() : stats?.isDirectory()) return portableRelative(root, resolve(cwd, path));
    throw new UsageError(`The visual reference ${path} is not a ${kind}. Give its path from ${cwd}.`);
  };
  return {
    images: image.map((path) => existing(path, 'file')),
    imagesDir: imagesDir && existing(imagesDir, 'folder'),
    url,
  };
}
