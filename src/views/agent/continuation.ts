import template from '../../../templates/continuation.md';
import { lastFailure } from '../../loop/check-status.ts';
import type { Gate } from '../../loop/ending.ts';
import { runSummary } from '../../loop/gates/checks.ts';
import { correctCleanClaim } from '../../loop/gates/read-only.ts';
import { visualDifferences } from '../../loop/gates/visual.ts';
import type { Situation } from '../../loop/judge.ts';
import { idleWindow } from '../../loop/limits.ts';
import type { Loop } from '../../loop/state.ts';
import { clip, indent, lines, oneLine, present } from '../../loop/text.ts';
import { gistOf } from '../../support/failure-line.ts';
import { agentCommand, loopPath, render } from '../format.ts';
import { hintsText, stallWarning, stepParts } from './step.ts';

/** All of the prompt but the task. */
const BUDGET_BYTES = 1500;
const TASK_BYTES = 2000;
const FAILURE_LINES = 6;

/** The prompt at a blocked stop. It is self-contained, because compaction may have removed everything else. */
export function continuation(situation: Situation): string {
  const { loop, gates } = situation;
  const { detail = visualDifferences(loop) ?? '', instruction } = stepParts(situation);
  const fill = (task: string, failure: string, about: string): string =>
    render(template, {
      iteration: loop.iteration,
      max: loop.contract.maxIterations,
      warning: limitWarning(loop),
      task,
      gates: openGates(gates),
      failure,
      ask: agentCommand(loop, 'ask "<question>"'),
      step: lines(about, `Next: ${instruction}`),
    });

  const room = BUDGET_BYTES - Buffer.byteLength(fill('', '', '')) - 2;
  const failure = clip(failureText(loop), Math.max(room / 2, room - Buffer.byteLength(detail)));
  const news = openGates(gates).includes(detail) ? '' : detail;
  const about = fitted(news, room - Buffer.byteLength(failure), `(\`${agentCommand(loop, 'status')}\` has it all)`);
  // Like the task, the user's hints are never cut to fit.
  const hints = loop.messages.filter((it) => it.isHint && it.iteration >= loop.iteration - 1);
  return fill(lines(taskText(loop), hintsText(hints)), failure, about);
}

/** The same for the loop of one turn, whose task the agent has just read. */
export function turnContinuation(situation: Situation): string {
  const { loop } = situation;
  const { detail = '', instruction } = stepParts(situation);
  const ask = agentCommand(loop, 'ask "<question>"');
  const block = agentCommand(loop, 'block --reason "someone else changed the code"');
  return lines(
    `[RALPH] This turn's change is not proven yet. If you need the user's answer first, run \`${ask}\` and end your turn.`,
    loop.runs.length === 0 && `If you changed no code, leave it alone and run \`${block}\`.`,
    clip(failureText(loop), BUDGET_BYTES / 2),
    clip(detail, BUDGET_BYTES / 2),
    `Next: ${instruction}`,
  );
}

export function openGates(gates: Gate[]): string {
  const open = gates.filter((gate) => !gate.ok);
  return lines(...open.map(({ name, detail }) => `- ${name}: ${oneLine(detail, Math.max(50, 400 / open.length))}`));
}

function fitted(text: string, room: number, pointer: string): string {
  return Buffer.byteLength(text) <= room ? text : `${clip(text, room - Buffer.byteLength(pointer) - 1)} ${pointer}`;
}

export function taskText(loop: Loop): string {
  const { task } = loop.contract;
  const head = clip(task, TASK_BYTES);
  return head === task ? task : `${head}\n(The whole task is in ${loopPath(loop, 'task.md')})`;
}

export function failureText(loop: Loop): string {
  const run = lastFailure(loop);
  if (!run) return '';
  const excerpt = lines(...gistOf(run.excerpt, FAILURE_LINES));
  return lines(`Last failure: ${runSummary(loop, run, oneLine(run.command, 60))} (${run.log})`, indent(excerpt));
}

export function limitWarning(loop: Loop): string {
  if (loop.iteration >= loop.contract.maxIterations) return 'This is the last iteration: finish, or say what is left.';
  const idle = loop.idleStops === idleWindow(loop) - 1 && 'One more stop without progress stalls the loop.';
  return present(stallWarning(loop), idle)[0] ?? '';
}

export function wordingCorrection({ loop, seen }: Situation, message = ''): string {
  return lines(
    '[RALPH] Your message says that nothing changed, and that is not verified.',
    `Next: give the message again, with this sentence in place of that claim: "${correctCleanClaim(loop, seen, message)}"`,
  );
}
