import Mustache from 'mustache';
import type { RunKind } from '../loop/evidence.ts';
import { traitsOf } from '../loop/mode.ts';
import type { Loop } from '../loop/state.ts';
import { commandName, STATE_FOLDER } from '../support/paths.ts';

/** Values go in as they are: never escaped, and never read as a template themselves. */
export function render(template: string, values: object): string {
  return Mustache.render(template, values, {}, { escape: String }).trimEnd();
}

/** For a template that lists items under titles. */
export function nonEmptySections(itemsByTitle: Record<string, string[]>): { title: string; items: string[] }[] {
  return Object.entries(itemsByTitle).flatMap(([title, items]) => (items.length > 0 ? { title, items } : []));
}

export function duration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  if (ms >= 50 && ms < 950) return `${(ms / 1000).toFixed(1)} s`;
  if (seconds < 60) return `${seconds} s`;
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h${minutes % 60 ? ` ${minutes % 60} min` : ''}`;
}

/** In this machine's time zone, such as `Sun 03:00`. */
export function clockTime(ms: number): string {
  return String(new Date(ms)).replace(/^(\w+) .* (\d\d:\d\d):.*/, '$1 $2');
}

export function ago(ms: number): string {
  const hours = Math.floor(ms / 3_600_000);
  if (hours >= 48) return `${Math.floor(hours / 24)} days ago`;
  return `${hours > 0 ? `${hours} h` : duration(Math.max(0, ms))} ago`;
}

export function dollars(amount: number): string {
  return `$${amount > 0 && amount < 0.01 ? Number(amount.toPrecision(2)) : amount.toFixed(2)}`;
}

/** A command for the agent, spelled so that it finds this loop and matches the host's allow rules. */
export function agentCommand(loop: Loop, words: string): string {
  const id = traitsOf(loop).namesLoop || loop.owner?.needsLoopId ? ` --id ${loop.id}` : '';
  const turn = loop.owner?.needsVariedCommands ? ` --turn ${loop.iteration}` : '';
  return `${commandName()} ${words}${id}${turn}`;
}

export function loopPath(loop: Loop, name: string): string {
  return `${STATE_FOLDER}/loops/${loop.id}/${name}`;
}

const SCRATCH_TREES: Record<RunKind, string> = {
  baseline: 'the baseline',
  'old-tests': 'the new code with the old tests',
  'new-tests': 'the old code with the new tests',
  control: 'a scratch copy of this tree',
  repeat: 'the old code with the new tests, a second time',
  'old-repeat': 'the new code with the old tests, a second time',
  canary: 'broken code, to see that the tests load it',
  'tools-alone': 'broken code and tests, to see where the tools write',
  mutant: 'a mutant of the changed code',
};

export function scratchTree(
  of: RunKind,
  { isOffline, supplied }: { isOffline?: boolean; supplied?: string[] },
): string {
  return `${SCRATCH_TREES[of]}${isOffline ? ', offline' : ''}${supplied ? ', with your build' : ''}`;
}
