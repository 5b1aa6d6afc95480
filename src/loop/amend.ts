import { Refusal, UsageError } from '../support/refusal.ts';
import { type Actor, agentMayDrop, type Check, type Contract, type VisualTarget } from './contract.ts';
import type { LoopEvent } from './events.ts';
import { resumeCommand } from './mode.ts';
import { mutateSecondsOf } from './mutation.ts';
import type { Loop } from './state.ts';
import { present, shellWord } from './text.ts';

/** A change of contract, as it was asked for. */
export interface Amendment {
  verify?: string[];
  verifyFinal?: string[];
  dropCheck?: string[];
  allowKnownFailures?: boolean;
  requireProof?: boolean;
  strict?: boolean;
  mutateSeconds?: number;
  repeat?: number;
  protect?: string[];
  readOnly?: Contract['readOnly'];
  visual?: VisualTarget;
  selfReview?: boolean;
  add?: number;
  addMinutes?: number;
}

/** The only source of `amended` events. The user may change any term. The agent may tighten them, never loosen them. */
export function amend(loop: Loop, by: Actor, asked: Amendment): LoopEvent[] {
  const before = loop.contract;
  const here = loop.folder.slice(loop.place.worktree.length).replaceAll('\\', '/').replace(/^\//, '') || '.';
  const checks = withChecks(withoutChecks(before.checks, asked.dropCheck ?? []), asked, by, here);
  const waivers =
    asked.allowKnownFailures && by === 'agent' ? knownFailureWaivers(checks, 'they failed before the work began') : [];
  const after: Contract = {
    ...before,
    checks,
    allowKnownFailures: before.allowKnownFailures || (waivers.length === 0 ? asked.allowKnownFailures : undefined),
    requireProof: before.requireProof || asked.requireProof,
    strict: before.strict || asked.strict,
    mutateSeconds: asked.mutateSeconds ?? before.mutateSeconds,
    repeat: asked.repeat ?? before.repeat,
    protect: union(before.protect, asked.protect ?? []),
    readOnly: before.readOnly === 'flag' ? 'flag' : (asked.readOnly ?? before.readOnly),
    visual: withReferences(before.visual, asked.visual),
    selfReview: before.selfReview || Boolean(asked.selfReview),
    maxIterations: before.maxIterations + (asked.add ?? 0),
    maxMinutes: asked.addMinutes
      ? Math.max(before.maxMinutes, loop.runningMs / 60_000) + asked.addMinutes
      : before.maxMinutes,
  };
  // The agent gets here after an ending only when the user has told it to go on, and that takes a budget.
  const moreBudget = present(
    asked.add && `--add ${asked.add}`,
    asked.addMinutes && `--add-minutes ${asked.addMinutes}`,
  );
  const flags = [...looserFlags(before, after), ...(loop.ending ? [] : moreBudget)];
  if (by === 'agent' && flags.length > 0) throw userOnlyRefusal(`${resumeCommand(loop)} ${flags.join(' ')}`);
  if (after.checks.length === 0 && after.light && !after.goal) {
    throw new Refusal('A light loop needs at least one check. Give the new one in the same command, with --verify.');
  }
  const changed = Object.entries(after).filter(([term, value]) => {
    return JSON.stringify(value) !== JSON.stringify(before[term as keyof Contract]);
  });
  return changed.length > 0 ? [{ type: 'amended', by, changes: Object.fromEntries(changed) }, ...waivers] : waivers;
}

/** The agent may allow known failures only for the checks that it chose. With none of those, there is no event. */
export function knownFailureWaivers(checks: Check[], reason: string): LoopEvent[] {
  const items = checks
    .filter(({ by }) => by === 'agent')
    .map(({ command }) => ({ key: command, label: `\`${command}\`` }));
  if (items.length === 0) return [];
  return [{ type: 'waived', waiver: { finding: 'known-failures', items, reason, by: 'agent' } }];
}

/** The flags by which `after` asks less of the work than `before`. Budgets are checked separately. */
export function looserFlags(before: Contract, after: Contract): string[] {
  const isKept = ({ command }: Check): boolean => after.checks.some((check) => check.command === command);
  // The agent may take back a check of its own or one that was found, which the integrity gate then shows.
  const dropped = before.checks.filter((check) => !agentMayDrop(check) && !isKept(check));
  // A pattern that begins with ! takes paths out of the ones before it.
  const lifting = after.protect.filter((glob) => /^\s*!/m.test(glob) && !before.protect.includes(glob));
  return present(
    ...dropped.map(({ command }) => `--drop-check ${shellWord(command)}`),
    ...(before.protect.length > 0 ? lifting : []).map((glob) => `--protect ${shellWord(glob)}`),
    after.selfReview && !before.selfReview && '--self-review',
    after.allowKnownFailures && !before.allowKnownFailures && '--allow-known-failures',
    (after.repeat ?? 1) < (before.repeat ?? 1) && `--repeat ${after.repeat}`,
    mutateSecondsOf(after) < mutateSecondsOf(before) && `--mutate-seconds ${after.mutateSeconds}`,
    after.light && !before.light && '--light',
    before.deslop && !after.deslop && '--no-deslop',
  );
}

export function userOnlyRefusal(line: string): Refusal {
  return new Refusal(
    `That loosens the contract, which only the user can do. They type: ${line}\nNext: work on within it, or \`ask\`.`,
  );
}

export function union(kept: string[], added: string[]): string[] {
  return [...new Set([...kept, ...added])];
}

/** They run `here`, in the loop's folder. A check that the user names becomes the user's, whoever chose it first. */
export function withChecks(
  checks: Check[],
  { verify = [], verifyFinal = [] }: Pick<Amendment, 'verify' | 'verifyFinal'>,
  by: Actor,
  here: string,
): Check[] {
  const merged = new Map(checks.map((check) => [check.command, check]));
  for (const given of [...verify, ...verifyFinal]) {
    const command = commandIn(here, given.trim(), merged, here);
    const final = verifyFinal.includes(given) || undefined;
    if (by === 'user' || !merged.has(command)) merged.set(command, { ...merged.get(command), command, by, final });
  }
  return [...merged.values()];
}

/**
 * A check is known by its command. When the same words already run in another folder, a shell comment tells the two
 * apart: `npm test #2`. Folders are given from the top, and `here` is the loop's own.
 */
export function commandIn(folder: string, words: string, checks: Map<string, Check>, here: string): string {
  for (let count = 1; ; count++) {
    // The last line of a script may end a here-document.
    const command = count === 1 ? words : `${words}${words.includes('\n') ? '\n' : ' '}#${count}`;
    const taken = checks.get(command);
    if (!taken || (taken.folder ?? here) === folder) return command;
  }
}

function withoutChecks(checks: Check[], commands: string[]): Check[] {
  const unknown = commands.find((command) => !checks.some((check) => check.command === command));
  if (unknown === undefined) return checks.filter((check) => !commands.includes(check.command));
  throw new UsageError(`\`${unknown}\` is not a check of this loop. Give it exactly as \`status --json\` lists it.`);
}

function withReferences(kept: VisualTarget | undefined, added: VisualTarget | undefined): VisualTarget | undefined {
  if (!kept || !added) return kept ?? added;
  const images = union(kept.images, added.images);
  return { images, imagesDir: kept.imagesDir ?? added.imagesDir, url: kept.url ?? added.url };
}
