import { heldByKnownFailures } from '../check-status.ts';
import { REVIEWER } from '../contract.ts';
import type { Review } from '../evidence.ts';
import { traitsOf } from '../mode.ts';
import type { Dated, Loop } from '../state.ts';
import { indent } from '../text.ts';
import { sinceEdit } from '../tree.ts';
import { closed, evidence, type GateRule, type Spell, unmet, type Weight } from './gate.ts';

export const architectGate: GateRule = {
  name: 'architect',
  applies: ({ light }) => !light,
  weigh(loop, seen) {
    const { tree } = seen;
    const review = reviewOf(loop, tree);
    const lacking = (detail: string): Weight => unmet(detail, 'review', (run) => askForReview(loop, tree, run));
    if (!review) {
      if (loop.reviews.some((it) => it.tree === tree)) return lacking('a reported verdict does not count');
      const last = loop.reviews.at(-1);
      return lacking(last ? `not reviewed ${sinceEdit(seen, last.at)}` : 'not reviewed');
    }
    if (!review.approved) {
      const fix = (run: Spell): string => `fix these findings, run ${run('verify')}, and get a new review.`;
      return unmet('rejected', 'rework', fix, `The architect rejected this tree:\n${indent(review.findings)}`);
    }
    if (review.n < (loop.waivers.at(-1)?.n ?? 0)) return lacking('not reviewed since the last waiver');
    if (review.n < loop.lastStoryLine) return lacking('not reviewed since a story was added or edited');
    return closed(`approved (${review.witnessed ? 'witnessed' : 'reported'})`);
  },
  evidence(loop, tree) {
    const review = reviewOf(loop, tree);
    const verdict = review?.approved ? 'approved' : 'rejected';
    return review ? [evidence(review.witnessed, `the architect ${verdict} tree ${tree}`)] : [];
  },
};

/** Where a hook or the runner can hear the verdict, the agent's word for it does not count. */
export function needsWitnessedReview(loop: Loop): boolean {
  return !loop.contract.selfReview && (traitsOf(loop).unattended || Boolean(loop.owner?.witnessesReview));
}

export function reviewOf(loop: Loop, tree: string | null): Dated<Review> | undefined {
  return loop.reviews.findLast((review) => review.tree === tree && (review.witnessed || !needsWitnessedReview(loop)));
}

function askForReview(loop: Loop, tree: string | null, run: Spell): string {
  const start = `start the \`${REVIEWER}\` subagent with the prompt "Review loop ${loop.id}" and wait for its verdict`;
  if (traitsOf(loop).unattended) return 'end your turn. The runner gets the review.';
  if (needsWitnessedReview(loop))
    return `${start}, then run ${run(heldByKnownFailures(loop, tree) ? 'next' : 'complete')}.`;
  return `${start} (with no subagents, follow ${run('brief')} yourself). Report an approval with ${run('record architect "<its verdict line>"')}`;
}
