import architect from '../../../templates/architect.md';
import template from '../../../templates/runner-prompt.md';
import { visualDifferences } from '../../loop/gates/visual.ts';
import type { Situation } from '../../loop/judge.ts';
import { isWrappingUp } from '../../loop/run-state.ts';
import { storiesLeft } from '../../loop/story.ts';
import { present } from '../../loop/text.ts';
import { commandName } from '../../support/paths.ts';
import { agentCommand, loopPath, render } from '../format.ts';
import { restoredText, runningOpening } from './agent-prompt.ts';
import { limitWarning } from './continuation.ts';
import { reviewerBrief } from './reviewer-prompt.ts';

/** The whole prompt for one unattended turn. `remarks` are what the runner saw since the last one. */
export function iterationPrompt(
  situation: Situation,
  remarks: string[],
  { keepGoing, commit }: { keepGoing?: boolean; commit?: boolean },
): string {
  const { loop, step } = situation;
  const { maxIterations, light, visual } = loop.contract;
  return render(template, {
    iteration: loop.iteration,
    max: maxIterations,
    storiesFollow: storiesLeft(loop.stories).length > 1,
    reviewed: !light,
    only: loop.contract.story,
    keepGoing,
    commit,
    wrappingUp: isWrappingUp(loop),
    command: commandName(),
    note: agentCommand(loop, 'record note "<what failed, and why>"'),
    ask: agentCommand(loop, 'ask "<question>"'),
    remarks: present(
      limitWarning(loop),
      visual && `The visual references are listed in ${loopPath(loop, 'session-instructions.md')}`,
      step.stage !== 'compare' && visualDifferences(loop),
      ...remarks,
    ),
    state: restoredText(situation, runningOpening(loop)),
  });
}

/** The subagent's own instructions, with the brief in place of the command that fetches it. */
export function reviewPrompt(situation: Situation): string {
  const instructions = architect
    .replace(/^---.*?---\s*/s, '')
    .replace(/^1\. Run .*$/m, '1. Read the brief at the end of this message.');
  return `[RALPH - REVIEW] ${instructions}\n${reviewerBrief(situation)}`;
}
