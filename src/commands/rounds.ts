import { locate } from '../actions/locate.ts';
import { OpenLoop } from '../actions/open-loop.ts';
import { command, type Outcome, withNextStep } from '../cli/command.ts';
import { anyText, finiteNumber, option, wholeNumber } from '../config/flags.ts';
import { passed } from '../loop/check-status.ts';
import { isScored } from '../loop/contract.ts';
import { advance, passAtCheck, type Situation } from '../loop/judge.ts';
import { traitsOf } from '../loop/mode.ts';
import type { Loop } from '../loop/state.ts';
import { counted, present } from '../loop/text.ts';
import { EXIT, Refusal, UsageError } from '../support/refusal.ts';
import { restoredText, runningOpening } from '../views/agent/agent-prompt.ts';
import { stallWarning } from '../views/agent/step.ts';
import { scoreText } from '../views/agent/verify.ts';
import { agentCommand } from '../views/format.ts';

export const next = command({
  name: 'next',
  summary: 'show the next step; advance a manual loop',
  access: 'records',
  examples: ['next', 'next --id tests --json'],
  run({ caller }) {
    const open = OpenLoop.of(locate(caller), caller.cwd);
    if (open.loop.status === 'running' && traitsOf(open.loop).advancedBy === 'next') {
      open.requireTree();
      open.update((loop, seen) => (loop.status === 'running' ? [advance(loop, seen)] : []));
    } else if (open.loop.status === 'running' && open.loop.interruption) {
      // Even with no event, `add` records that the agent is back after the interruption.
      open.add(() => []);
    }
    const { situation, loop } = open;
    if (loop.ending || loop.mode === 'verifier') return roundOutcome(situation);
    return { ...roundOutcome(situation), text: restoredText(situation, runningOpening(loop)) };
  },
});

const CHECK_EXAMPLE = 'check --id tests --verifier-exit 1 --note "TestParse fails"';

export const check = command({
  name: 'check',
  summary: "report a verifier loop's round",
  flags: {
    verifierExit: option('--verifier-exit', "the verifier's exit code", wholeNumber('1', 0)),
    note: option('--note', 'what failed; equal notes stall the loop', anyText('text', '"TestParse fails"')),
    score: option('--score', 'for a scored loop; higher is better', finiteNumber('71.5')),
  },
  access: 'records',
  examples: [CHECK_EXAMPLE],
  run({ flags: { verifierExit: exitCode, note = '', score }, caller }) {
    if (exitCode === undefined)
      throw new UsageError(`--verifier-exit is missing. Example: ralph-hooks ${CHECK_EXAMPLE}`);
    const open = OpenLoop.running(caller);
    const round = { type: 'round-checked', tree: open.requireTree(), exitCode, note: note.trim(), score } as const;
    checkRound(open.loop, round);
    if (open.add(() => [round]).loop.status === 'running') open.add(passAtCheck);
    return roundOutcome(open.situation);
  },
});

function checkRound(loop: Loop, { exitCode, note, score }: { exitCode: number; note: string; score?: number }): void {
  const { contract } = loop;
  if (loop.mode !== 'verifier' || contract.checks.length > 0) {
    throw new Refusal(
      `\`check\` is for a --goal loop that has no check of its own. Run: ${agentCommand(loop, 'verify')}`,
    );
  }
  if (loop.iteration === 0) throw new Refusal(`No round has begun. Run first: ${agentCommand(loop, 'next')}`);
  const [fault] = present(
    isScored(contract) && score === undefined && 'A scored loop needs --score on each check. Example: --score 71.5',
    !isScored(contract) &&
      score !== undefined &&
      '--score needs a loop that was started with --keep-policy score_improvement. Leave it out.',
    !passed({ exitCode }) &&
      !note &&
      'A failure needs a --note that says what failed. Example: --note "TestParse fails"',
  );
  if (fault) throw new UsageError(fault);
}

/** Go on, or stop. A pass is a stop too, so that `while ralph-hooks next` ends. */
function roundOutcome(situation: Situation): Outcome {
  const { loop } = situation;
  const goesOn = loop.status === 'running';
  const round = goesOn && `Round ${loop.iteration} of ${loop.contract.maxIterations}: go on.`;
  const { text, json } = withNextStep(situation, round, goesOn && scoreText(loop), stallWarning(loop));
  return { text, json: { continue: goesOn, round: loop.iteration, ...json }, exit: goesOn ? EXIT.fine : EXIT.stop };
}

export const tick = command({
  name: 'tick',
  summary: 'count a finished slice',
  access: 'records',
  examples: ['tick'],
  run({ caller }) {
    const open = OpenLoop.running(caller);
    open.requireTree();
    const { situation, loop } = open.add(() => [{ type: 'ticked' }]);
    return withNextStep(situation, `${counted(loop.completedSlices, 'slice')} finished.`);
  },
});
