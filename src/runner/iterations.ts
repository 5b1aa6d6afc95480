import type { Entry } from '../loop/events.ts';

/** The ledger line on which the present iteration began, or was taken up again. */
export function iterationStart(entries: readonly Entry[]): number {
  return entries.findLast(({ type }) => type === 'advanced' || type === 'resumed')?.n ?? 0;
}

/** A turn that was cut short (by Ctrl-C, a question, a failing host) is taken again, and costs no second iteration. */
export function isTurnOwed(entries: readonly Entry[]): boolean {
  return entries.findLast(({ type }) => type === 'advanced' || type === 'turn-ended')?.type === 'advanced';
}

/** What the turn before this one left for it. */
export function handover(entries: readonly Entry[]): string[] {
  const last = entries.findLast((entry) => entry.type === 'turn-ended');
  if (last?.failure) return [`The last turn failed: ${last.failure}`];
  return last?.message ? [`The last turn said (unverified): ${last.message}`] : [];
}
