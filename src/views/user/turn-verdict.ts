import { everyCommand, hasWitnessedCheck } from '../../loop/check-status.ts';
import { survivorsOn } from '../../loop/comparison.ts';
import type { Loop } from '../../loop/state.ts';
import { oneLine, present, sentence } from '../../loop/text.ts';
import { secretMask } from '../../support/secrets.ts';
import { wasDeclined } from '../ending.ts';
import { NO_CHECK_WORKS, proofSentence, unrunnableLines } from './receipt-lines.ts';

export const notProven = (why: string): string => `Ralph: not proven: ${sentence(oneLine(why, 400))}`;

/** The one line that the user sees of a turn's loop. */
export function turnVerdict(loop: Loop): string {
  const { status, reason = '', standing } = loop.ending ?? {};
  const tree = standing?.tree ?? null;
  if (status === 'waiting') return notProven('the agent has a question');
  const report = ` Details: ralph-hooks report --id ${loop.id}`;
  const mask = secretMask([process.env], everyCommand(loop), loop.secrets);
  if (status === 'passed' && hasWitnessedCheck(loop, tree)) {
    const hasDoubts = loop.waivers.length + survivorsOn(loop, tree).length + unrunnableLines(loop).length > 0;
    const kinds = [...new Set(loop.waivers.map(({ finding }) => finding))];
    const waived = kinds.length > 0 ? ` The agent waived ${kinds.join(', ')}.` : '';
    return `Ralph: passed. ${proofSentence(loop, tree)}${waived}${hasDoubts ? report : ''}`;
  }
  if (wasDeclined(loop)) return notProven(`the agent did not verify, and says: ${mask(reason)}`);
  const open = standing?.gates.filter(({ ok }) => !ok).map(({ detail }) => detail) ?? [];
  const causes = status === 'passed' ? [NO_CHECK_WORKS] : present(loop.ending?.by && reason, ...open);
  return notProven(mask(causes.join('; ') || reason)) + report;
}
