import { rebind } from '../actions/rebind.ts';
import { tick as countSlice } from '../actions/record.ts';
import { check as checkRound, next as nextRound } from '../actions/rounds.ts';
import { command, type Outcome, withNextStep } from '../cli/command.ts';
import { finiteNumber, wholeNumber, words } from '../config/flags.ts';
import type { Situation } from '../loop/judge.ts';
import { EXIT, UsageError } from '../loop/refusal.ts';
import { counted } from '../loop/text.ts';
import { restoredText, runningOpening } from '../views/agent/agent-prompt.ts';
import { stallWarning } from '../views/agent/step.ts';
import { scoreText } from '../views/agent/verify.ts';

export const next = command({
  name: 'next',
  summary: 'show the next step; advance a manual loop',
  examples: ['next', 'next --id tests --json'],
  run({ caller }) {
    const situation = nextRound(caller);
    const { loop } = situation;
    const outcome = verdict(situation);
    return loop.ending || loop.contract.goal
      ? outcome
      : { ...outcome, text: restoredText(situation, runningOpening(loop)) };
  },
});

const CHECK_EXAMPLE = 'check --id tests --verifier-exit 1 --note "TestParse fails"';

export const check = command({
  name: 'check',
  summary: "report a verifier loop's round",
  flags: {
    verifierExit: { names: ['--verifier-exit'], help: "the verifier's exit code", value: wholeNumber('1', 0) },
    note: {
      names: ['--note'],
      help: 'what failed; equal notes stall the loop',
      value: words('text', '"TestParse fails"'),
    },
    score: { names: ['--score'], help: 'for a scored loop; higher is better', value: finiteNumber('71.5') },
  },
  examples: [CHECK_EXAMPLE],
  run({ flags: { verifierExit: exitCode, note, score }, caller }) {
    if (exitCode === undefined)
      throw new UsageError(`--verifier-exit is missing. Example: ralph-hooks ${CHECK_EXAMPLE}`);
    return verdict(checkRound(caller, { exitCode, note, score }));
  },
});

/** Go on, or stop. A pass is a stop too, so that `while ralph-hooks next` ends. */
function verdict(situation: Situation): Outcome {
  const { loop } = situation;
  const goesOn = loop.status === 'running';
  const round = goesOn && `Round ${loop.iteration} of ${loop.contract.maxIterations}: go on.`;
  const { text, json } = withNextStep(situation, round, goesOn && scoreText(loop), stallWarning(loop));
  return { text, json: { continue: goesOn, round: loop.iteration, ...json }, exit: goesOn ? EXIT.fine : EXIT.stop };
}

export const tick = command({
  name: 'tick',
  summary: 'count a finished slice',
  examples: ['tick'],
  run({ caller }) {
    const situation = countSlice(caller);
    return withNextStep(situation, `${counted(situation.loop.completedSlices, 'slice')} finished.`);
  },
});

export const rebindWorktree = command({
  name: 'rebind-worktree',
  summary: 'move the loop to this worktree and branch',
  examples: ['rebind-worktree --id tests'],
  run({ caller }) {
    const situation = rebind(caller);
    const { worktree, branch } = situation.loop.place;
    return withNextStep(situation, `The loop is now bound to ${worktree}${branch ? `, on ${branch}` : ''}.`);
  },
});
