import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { refuseIfCannotFail } from '../checks/cannot-fail.ts';
import { suggestChecks } from '../checks/toolchains/table.ts';
import type { Config } from '../config/config-file.ts';
import type { LoopFlags } from '../config/loop-flags.ts';
import { type Actor, type Check, type Contract, DEFAULTS, type VisualTarget } from '../loop/contract.ts';
import type { LoopEvent } from '../loop/events.ts';
import { forbidsChanges } from '../loop/read-only-wording.ts';
import { Refusal, UsageError } from '../loop/refusal.ts';
import { LIMITS, megabytes } from '../support/limits.ts';
import { portableRelative } from '../support/paths.ts';

export interface Terms {
  flags: LoopFlags;
  goal: boolean;
  by: Actor;
  cwd: string;
  root: string;
}

/** Flags outrank the config. A successor takes the terms of the loop before it in the config's place. */
export function newContract(task: string, terms: Terms, config: Config, inherited?: Contract): Contract {
  const { flags, goal, by } = terms;
  if (Buffer.byteLength(task) > LIMITS.taskBytes) {
    throw new UsageError(
      `The task is over the limit of ${megabytes(LIMITS.taskBytes)}. Put it in a file, and name the file.`,
    );
  }
  // A verifier loop is judged by its own verifier alone.
  const standing = inherited?.checks ?? withChecks([], goal ? [] : (config.checks ?? []), 'config');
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
    // The user may since have asked for changes, so an inherited ban can be waived.
    readOnly: flags.readOnly ? 'flag' : inherited?.readOnly || forbidsChanges(task) ? 'wording' : undefined,
    visual: visualTarget(terms) ?? inherited?.visual,
  };
  if (contract.light && !goal && contract.checks.length === 0) {
    const [suggestion = 'npm test'] = suggestChecks(terms.root);
    throw new UsageError(`A light loop needs at least one check. Example: --light --verify "${suggestion}"`);
  }
  if (inherited && ((contract.light && !inherited.light) || (inherited.deslop && !contract.deslop))) {
    throw new Refusal(
      'A loop that follows an unfinished one keeps its gates. Start it without --light, --goal or --no-deslop.',
    );
  }
  return contract;
}

/** One event for the terms that differ, or none. */
export function amended(contract: Contract, by: Actor, terms: Partial<Contract>): LoopEvent[] {
  const entries = Object.entries(terms).filter(([key, value]) => {
    return value !== undefined && !isDeepStrictEqual(value, contract[key as keyof Contract]);
  });
  const changes: Partial<Contract> = Object.fromEntries(entries);
  if (changes.checks?.length === 0 && contract.light && !contract.goal) {
    throw new Refusal('A light loop needs at least one check. Give the new one in the same command, with --verify.');
  }
  return entries.length > 0 ? [{ type: 'amended', by, changes }] : [];
}

export function union(kept: string[], added: string[]): string[] {
  return [...new Set([...kept, ...added])];
}

/** A check that the user names becomes the user's, whoever chose it first. */
export function withChecks(checks: Check[], commands: string[], by: Check['by']): Check[] {
  const merged = new Map(checks.map((check) => [check.command, check]));
  for (const command of commands.map((it) => it.trim())) {
    refuseIfCannotFail(command);
    if (by === 'user' || !merged.has(command)) merged.set(command, { command, by });
  }
  return [...merged.values()];
}

export function withoutChecks(checks: Check[], commands: string[], by: Actor): Check[] {
  for (const command of commands) {
    const check = checks.find((it) => it.command === command);
    if (!check)
      throw new UsageError(
        `\`${command}\` is not a check of this loop. Give it exactly as \`status --json\` lists it.`,
      );
    if (by === 'agent' && check.by !== 'agent') {
      throw new Refusal(
        `\`${command}\` was chosen by the ${check.by}, so only the user can drop it. If it cannot pass, \`block\` and say why.`,
      );
    }
  }
  return checks.filter((check) => !commands.includes(check.command));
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
