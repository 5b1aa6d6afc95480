import type { LoopEvent } from './events.ts';
import { correctCleanClaim } from './gates/read-only.ts';
import { advance, ended } from './judge.ts';
import { DORMANT_MS, remainingMs } from './limits.ts';
import { storedMode } from './mode.ts';
import type { Loop } from './state.ts';
import type { Observation } from './tree.ts';

/** What still runs at a stop, and will wake the agent when it ends. */
export interface Background {
  subagents: number;
  workflows?: number;
  commands: string[];
  /** Tasks of every kind, these among them. */
  tasks?: number;
  /** Prompts that the agent has scheduled for itself. */
  wakeUps?: { prompt: string; at?: number }[];
}

/** What the host tells us about a stop. */
export interface Stop {
  finalMessage?: string;
  /** Only from a host that wakes the agent when this work ends. */
  background?: Background;
  /** A detached `verify` runs. Nothing will wake the agent, so it is sent back to wait, which is not idling. */
  isVerifying?: boolean;
  /** Blocks in a row that the host honours. */
  blockCap?: number;
}

export interface StopDecision {
  /** `continue` and `correct` block the stop. The others allow it. */
  kind: 'continue' | 'correct' | 'excuse' | 'announce' | 'ignore';
  events: LoopEvent[];
}

const VERIFY_COMMAND = /\bralph-hooks\S*\s+verify\b/;

export function decideStop(loop: Loop, seen: Observation, stop: Stop): StopDecision {
  const running = loop.status === 'running';
  if (storedMode(loop.mode).driver !== 'hook' || (!running && loop.announced)) return { kind: 'ignore', events: [] };

  const excuse = running && excuseFor(loop, seen.now, stop);
  if (excuse) {
    const wakeUps = stop.background?.wakeUps?.map(({ prompt }) => openingOf(prompt));
    return { kind: 'excuse', events: [{ type: 'stop-excused', reason: excuse, ...(wakeUps?.length && { wakeUps }) }] };
  }

  const atCap = loop.blocksInTurn >= (stop.blockCap ?? Number.POSITIVE_INFINITY);
  const mayCorrect = !atCap && loop.ending?.by !== 'user' && loop.wordingCorrectedOn !== seen.tree;
  if (mayCorrect && correctCleanClaim(loop, seen, stop.finalMessage ?? '')) {
    return { kind: 'correct', events: [{ type: 'wording-corrected', tree: seen.tree }] };
  }
  if (!running) return announce();

  const pause = (reason: string): StopDecision => announce(ended(loop, seen, { status: 'paused', reason }));
  const move = advance(loop, seen, stop.isVerifying);
  if (move.type === 'ended' && move.ending.status === 'passed') return announce(move);
  if (loop.interruption?.tree === seen.tree) return pause('you took over');
  if (move.type === 'ended') return announce(move);
  if (atCap) return pause(`this host honours only ${stop.blockCap} continuations in a row`);
  return { kind: 'continue', events: [move] };
}

function announce(...events: LoopEvent[]): StopDecision {
  return { kind: 'announce', events: [...events, { type: 'announced' }] };
}

/** A dev server never ends and so never wakes the agent: a command excuses a stop only when it is known to end. */
function excuseFor(loop: Loop, now: number, { background }: Stop): string | undefined {
  if (!background) return undefined;
  const { subagents, workflows, commands, tasks, wakeUps = [] } = background;
  if (subagents) return 'a subagent';
  if (workflows) return 'a workflow';
  if (commands.some((command) => VERIFY_COMMAND.test(command))) return '`verify`';
  const wakesInTime = wakeUps.some(({ at = now }) => at - now < Math.min(remainingMs(loop, now), DORMANT_MS));
  return tasks || wakesInTime ? loop.pendingWait : undefined;
}

/** The host sends a scheduled prompt as if a person had typed it. */
export function isWakeUp(loop: Loop, prompt: string): boolean {
  return Boolean(loop.wakeUps?.includes(openingOf(prompt)));
}

function openingOf(prompt: string): string {
  return prompt.trim().slice(0, 200);
}

/** Whether the session's hooks still have something to do: block a stop, show the ending, or await a prompt. */
export function needsHooks(loop: Loop): boolean {
  // Under `install --always` the hooks run for the whole project anyway.
  if (loop.mode === 'always') return false;
  if (loop.status === 'running' || loop.status === 'waiting') return true;
  const toAnnounce = loop.mode === 'hook' && !loop.announced;
  return toAnnounce || (loop.status !== 'passed' && !loop.userSpoke && Boolean(loop.owner?.hearsUser));
}
