import { blockedByKnownFailures } from '../check-status.ts';
import { REVIEWER } from '../contract.ts';
import type { HostAndModel, Review } from '../evidence.ts';
import { traitsOf } from '../mode.ts';
import type { Dated, Loop } from '../state.ts';
import { indent } from '../text.ts';
import { sinceEdit } from '../tree.ts';
import { closed, evidence, type FormatCommand, type GateResult, type GateRule, unmet } from './gate.ts';

export const architectGate: GateRule = {
  name: 'architect',
  meaning: ({ selfReview }) => (selfReview ? 'the agent has reviewed it' : 'a reviewer approves'),
  applies: ({ light }) => !light,
  evaluate(loop, seen) {
    const { tree } = seen;
    const review = reviewOf(loop, tree);
    const lacking = (detail: string): GateResult => unmet(detail, 'review', (cmd) => askForReview(loop, tree, cmd));
    if (!review) {
      if (loop.reviews.some((it) => it.tree === tree)) return lacking('a reported verdict does not count');
      const last = loop.reviews.at(-1);
      return lacking(last ? `not reviewed ${sinceEdit(seen, last.at)}` : 'not reviewed');
    }
    if (!review.approved) {
      const fix = (cmd: FormatCommand): string => `fix these findings, run ${cmd('verify')}, and get a new review.`;
      return unmet('rejected', 'rework', fix, `The architect rejected this tree:\n${indent(review.findings)}`);
    }
    if (review.n < (loop.waivers.at(-1)?.n ?? 0)) return lacking('not reviewed since the last waiver');
    if (review.n < loop.lastStoryLine) return lacking('not reviewed since a story was added or edited');
    return closed(`approved (${review.witnessed ? 'witnessed' : 'reported'})`);
  },
  evidence(loop, tree) {
    const review = reviewOf(loop, tree);
    const verdict = review?.approved ? 'approved' : 'rejected';
    return review ? [evidence(review.witnessed, `the architect ${verdict} tree ${tree}${hostsNote(review)}`)] : [];
  },
};

/** Such as " (reviewer: one host with its model; agent: another)". Empty when the two were the same. */
export function hostsNote({ hosts }: { hosts?: { architect: HostAndModel; agent: HostAndModel[] } | null }): string {
  return hosts ? ` (reviewer: ${hostName(hosts.architect)}; agent: ${hosts.agent.map(hostName).join(', then ')})` : '';
}

export function hostName({ host, model }: HostAndModel): string {
  return `${host ?? 'an --agent command'}${model ? ` with ${model}` : ''}`;
}

/** Where a hook or the runner can read the verdict, the agent's report of it does not count. */
export function needsWitnessedReview(loop: Loop): boolean {
  return !loop.contract.selfReview && (traitsOf(loop).unattended || Boolean(loop.owner?.witnessesReview));
}

export function reviewOf(loop: Loop, tree: string | null): Dated<Review> | undefined {
  return loop.reviews.findLast((review) => review.tree === tree && (review.witnessed || !needsWitnessedReview(loop)));
}

function askForReview(loop: Loop, tree: string | null, cmd: FormatCommand): string {
  const start = `start the \`${REVIEWER}\` subagent with the prompt "Review loop ${loop.id}" and wait for its verdict`;
  if (traitsOf(loop).unattended) return 'end your turn. The runner gets the review.';
  if (needsWitnessedReview(loop))
    return `${start}, then run ${cmd(blockedByKnownFailures(loop, tree) ? 'next' : 'complete')}.`;
  return `${start} (with no subagents, follow ${cmd('brief')} yourself). Report an approval with ${cmd('record architect "<its verdict line>"')}`;
}
