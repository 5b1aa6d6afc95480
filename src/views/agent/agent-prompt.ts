import template from '../../../templates/agent-prompt.md';
import { inFolder } from '../../loop/gates/checks.ts';
import { gatesOf } from '../../loop/gates/table.ts';
import { visualReferences } from '../../loop/gates/visual.ts';
import type { Situation } from '../../loop/judge.ts';
import { agentMayGoOn, traitsOf } from '../../loop/mode.ts';
import type { Loop } from '../../loop/state.ts';
import { keptStories, storiesDone, storiesLeft } from '../../loop/story.ts';
import { counted, lines, oneLine, present, someOf } from '../../loop/text.ts';
import { adviceAfterEnding, endedLine } from '../ending.ts';
import { agentCommand, duration, render } from '../format.ts';
import { failureText, taskText } from './continuation.ts';
import { stepText } from './step.ts';

const MAX_NOTES = 8;

/** The checks, the budget and what done means: shown to both the user and the agent. */
export function contractText({ loop }: Situation): string {
  const { checks, maxIterations, maxMinutes, protect, prd, plan } = loop.contract;
  const commands = checks
    .map((it) => `\`${oneLine(it.command)}\`${inFolder(it.folder)} (${it.by}${it.final ? ', final' : ''})`)
    .join(', ');
  return lines(
    `Checks: ${commands || (loop.mode === 'verifier' ? "the agent's own verifier (reported)" : 'none yet')}`,
    `Budget: ${counted(maxIterations, traitsOf(loop).unit)}, ${duration(maxMinutes * 60_000)}`,
    `Done means: ${gatesOf(loop)
      .flatMap(({ meaning }) => meaning?.(loop.contract) ?? [])
      .join(', ')}.`,
    loop.contract.allowKnownFailures && 'Tests that fail at the start may keep failing.',
    checks.some(({ by }) => by === 'found') && 'In a check that was found, what fails at the start may keep failing.',
    (loop.contract.repeat ?? 1) > 1 && `Each check needs ${loop.contract.repeat} green runs in a row.`,
    protect.length > 0 && `Protected: ${oneLine(protect.join(', '), 300)}`,
    prd && `PRD: ${oneLine(prd.path)}, ${storyCount(loop)}`,
    plan && `Plan: ${plan.sourcePath}, ${storyCount(loop)}; test spec: ${plan.testSpecPaths.join(', ')}`,
  );
}

export function storyCount({ stories }: Loop): string {
  return `${storiesDone(stories).length} of ${counted(keptStories(stories).length, 'story', 'stories')} done`;
}

/** For an agent that has just read the task, unless a plan or a PRD supplied it. */
export function armedText(situation: Situation, remarks: string[]): string {
  const { loop } = situation;
  const { plan, prd } = loop.contract;
  const references = visualReferences(loop.contract);
  const extra = present(references[0] && `References: ${someOf(references, 8)}`);
  const opening = `Loop ${loop.id} is armed.`;
  return briefing(situation, opening, plan || prd ? taskText(loop) : '', [...extra, ...remarks]);
}

/** All that an agent with an empty context needs in order to go on. */
export function restoredText(situation: Situation, opening: string): string {
  const { loop, gates } = situation;
  const left = storiesLeft(loop.stories).map((story) => oneLine(`${story.id} ${story.title}`, 60));
  const notes = loop.records
    .filter(({ kind }) => kind === 'note' || kind === 'blocker' || kind === 'gap')
    .slice(-MAX_NOTES);
  const open = gates.filter((gate) => !gate.ok).map((gate) => gate.name);
  const state = present(
    loop.context && `Context: ${loop.context.path}`,
    loop.stories.length > 0 && `Stories: ${storyCount(loop)}${left.length > 0 ? `; left: ${someOf(left, 5)}` : ''}`,
    ...(loop.context?.intake.constraints ?? []).map((it) => `Constraint: ${oneLine(it, 300)}`),
    ...loop.messages.slice(-MAX_NOTES).map(({ text }) => `The user said: ${oneLine(text, 2000)}`),
    ...notes.map(({ kind, summary }) => `Earlier ${kind}: ${oneLine(summary, 300)}`),
    ...loop.answers
      .slice(-MAX_NOTES)
      .map((it) => `You asked: ${oneLine(it.question)} The user said: ${oneLine(it.answer, 2000)}`),
    `Open gates: ${open.join(', ') || 'none'}`,
    failureText(loop),
  );
  return briefing(situation, opening, taskText(loop), state);
}

function briefing(situation: Situation, opening: string, task: string, extra: string[]): string {
  const contract = contractText(situation);
  return render(template, { opening, task, contract, lines: extra, step: stepText(situation) });
}

export function runningOpening(loop: Loop): string {
  return `Loop ${loop.id} is running, at iteration ${loop.iteration} of ${loop.contract.maxIterations}.`;
}

export function interruptedText(loop: Loop): string {
  const next = agentCommand(loop, 'next');
  return `[RALPH] A loop is running. If this message is about its task, run \`${next}\` and go on. If not, just answer it, and the loop pauses.`;
}

export function endedText(loop: Loop): string {
  const advice =
    loop.userSpoke && agentMayGoOn(loop) ? `Next: ${adviceAfterEnding(loop)}` : "Going on is the user's call.";
  return `[RALPH] ${endedLine(loop)} ${advice}`;
}

export function neighbourNotice(loop: Loop, invocation: string): string {
  const task = oneLine(loop.contract.task, 80);
  const state = loop.status === 'running' ? 'running in another session' : `unfinished (${loop.status})`;
  return `Ralph loop ${loop.id} ("${task}") is ${state}. It does not hold this session. To take it up here, the user types: ${invocation} resume ${loop.id}`;
}

export function noHookWarning({ owner }: Loop, causes: { problem: string; fix: string }[] = []): string | undefined {
  if (owner?.hooked) return undefined;
  const onlyNext = 'Only `next` advances and ends it.';
  if (!owner) return `WARNING: no hook will hold this loop, because it belongs to no session. ${onlyNext}`;
  const why = causes.map(({ problem, fix }) => `${problem} For the user: ${fix}`);
  return `WARNING: no hook will hold this loop. ${onlyNext}\n${lines(...why) || '`npx ralph-hooks doctor` says why.'}`;
}

export function hookFailure(atStop: boolean, error: Error): string {
  // A schema's own message is a page of JSON.
  const cause = 'issues' in error ? 'the payload has an unknown shape' : oneLine(error.message, 400).replace(/\.$/, '');
  const effect = atStop ? 'The stop was allowed, and any loop is not finished' : 'No loop was armed or changed';
  return `Ralph: a hook failed: ${cause}. ${effect}. See: ralph-hooks doctor`;
}
