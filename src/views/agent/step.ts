import { resultOf } from '../../loop/check-status.ts';
import { REVIEWER } from '../../loop/contract.ts';
import type { CheckRun } from '../../loop/evidence.ts';
import { isReadOnly } from '../../loop/findings.ts';
import { needsWitnessedReview } from '../../loop/gates.ts';
import type { Situation } from '../../loop/judge.ts';
import { sameFailureStreak } from '../../loop/limits.ts';
import { isDrivenByNext } from '../../loop/mode.ts';
import type { Loop } from '../../loop/state.ts';
import type { Story } from '../../loop/story.ts';
import { clip, indent, lines, oneLine, shellWord, someOf } from '../../loop/text.ts';
import type { Finding, FindingKind } from '../../loop/tree.ts';
import { adviceAfterEnding } from '../ending.ts';
import { agentCommand } from '../format.ts';

export interface StepWords {
  /** What the step is about, such as a story's criteria. It may be cut to fit. */
  detail?: string;
  instruction: string;
}

/** Every agent command ends with this, so that no call is spent on asking. */
export function stepText(situation: Situation, detailBytes = 4000): string {
  const { detail, instruction } = stepWords(situation);
  return lines(detail && clip(detail, detailBytes), `Next: ${instruction}`);
}

export function stepWords(situation: Situation): StepWords {
  const { loop, seen, step } = situation;
  const run = (words: string): string => `\`${agentCommand(loop, words)}\``;
  const say = (instruction: string, detail?: string): StepWords => ({ instruction, detail });
  const record = (kind: string, summary: string): string =>
    run(`record --input '{"kind":"${kind}","status":"pass","summary":"${summary}"}'`);

  switch (step.kind) {
    case 'ended':
      return say(adviceAfterEnding(loop));
    case 'blind':
      return say(`tell the user that no fingerprint could be taken: ${seen.fingerprintError}`);
    case 'rebind':
      return say(
        `go back there, or run ${run('rebind-worktree')} to move the loop here.`,
        `${seen.wrongCheckout?.detail}.`,
      );
    case 'intake':
      return say(`say what done means: ${run(`start --input '${intakeSketch(loop)}'`)}`);
    case 'first-verify':
      return say(`run ${run('verify')} before any edit, to learn what fails already.`);
    case 'finding':
      return findingWords(loop, step.finding);
    case 'restore': {
      const orWaive = `If the user did want changes: ${run('waive read_only --reason "<why>"')}`;
      const other =
        loop.contract.readOnly === 'wording' ? orWaive : `If someone else made them, ${run('block --reason "<why>"')}.`;
      return say(`this task is read-only, so undo your own changes. ${other}`);
    }
    case 'add-story':
      return say(`add a story: ${run('story add "<title>" --criterion "<what shows that it is done>"')}`);
    case 'story':
      return storyWords(situation, step.story);
    case 'fix':
      return say(fixWords(loop, step.run));
    case 'work':
      return say(
        `do the task, then run ${afterWork(loop)}. If it needs no change: ${run('waive no-change --reason "<why>"')}`,
      );
    case 'cleanup':
      return say(
        `clean up the files that you changed, keeping their behaviour, then run ${record('deslop', '<what you did>')}`,
      );
    case 'verify':
      return say(loop.contract.goal ? roundWords(loop, run('verify')) : `run ${run('verify')}.`);
    case 'report':
      if (loop.contract.goal) return say(roundWords(loop, `your verifier and ${run(checkSketch(loop))}`));
      return say(
        `add a check with ${run('start --verify "<command>"')}. If none can apply, check the work yourself and run ${record('verification', '<what you saw>')}`,
      );
    case 'visual': {
      const sketch = '{"score":<0-100>,"verdict":"pass|revise|fail","screenshot":"<file>","differences":[]}';
      return say(
        `match the references, compare a fresh screenshot, then run ${run(`record-visual --input '${sketch}'`)}`,
        differences(loop),
      );
    }
    case 'review':
      if (loop.unattended) return say('end your turn. The runner gets the review.');
      if (needsWitnessedReview(loop)) return say(`${startReviewer(loop)}, then run ${run('complete')}.`);
      return say(
        `${startReviewer(loop)} (with no subagents, follow ${run('brief')} yourself). Report an approval with ${record('architect', '<its verdict line>')}`,
      );
    case 'rejected':
      return say(
        `mend these findings, run ${run('verify')}, and get a new review.`,
        `The architect rejected this tree:\n${indent(step.review.findings)}`,
      );
    case 'complete':
      return say(`run ${run('complete')}.`);
    case 'finish':
      if (isDrivenByNext(loop)) return say(`every gate is closed. Run ${run('next')} to end the loop.`);
      return say('every gate is closed. Edit nothing more, and end your turn with the outcome and its evidence.');
  }
}

function intakeSketch({ stories, contract }: Loop): string {
  return JSON.stringify({
    desired_outcome: '...',
    stories: stories.length > 0 ? undefined : [{ title: '...', acceptanceCriteria: ['...'] }],
    checks: contract.checks.length > 0 ? undefined : ['<test command, if any>'],
  });
}

function checkSketch({ contract }: Loop): string {
  const score = contract.keepPolicy === 'score_improvement' ? ' --score <number>' : '';
  return `check --verifier-exit <code> --note "<what failed>"${score}`;
}

const COMMAND_NOT_FOUND = 127;

function fixWords(loop: Loop, run: CheckRun): string {
  const failure = `\`${oneLine(run.command, 60)}\` ${resultOf(run)}`;
  const isOwn = loop.contract.checks.some(({ command, by }) => command === run.command && by === 'agent');
  const drop = `\`${agentCommand(loop, 'start --drop-check "<that check>"')}\``;
  if (isReadOnly(loop)) {
    const wayOn = isOwn ? drop : `\`${agentCommand(loop, 'block --reason "<what you found>"')}\``;
    return `${failure}, and this task is read-only. If it cannot pass without an edit, run ${wayOn}.`;
  }
  const orReplace =
    isOwn && run.exitCode === COMMAND_NOT_FOUND ? ` If you mistyped it, run ${drop} with a new --verify.` : '';
  return `fix the cause (${failure}), then run ${afterWork(loop)}.${orReplace}`;
}

function afterWork(loop: Loop): string {
  const verify = `\`${agentCommand(loop, 'verify')}\``;
  return loop.contract.goal ? `\`${agentCommand(loop, 'next')}\` for a new round, and ${verify}` : verify;
}

function roundWords(loop: Loop, verifier: string): string {
  const lastChecked = Math.max(loop.reports.at(-1)?.iteration ?? 0, loop.runs.at(-1)?.iteration ?? 0);
  if (lastChecked === loop.iteration)
    return `run \`${agentCommand(loop, 'next')}\` to begin round ${loop.iteration + 1}.`;
  return `make one change, then run ${verifier}.`;
}

function storyWords({ loop, seen, gates }: Situation, story: Story): StepWords {
  const criteria = story.criteria.map((criterion, index) => `${index + 1}. ${criterion}`);
  const description =
    story.description && !story.criteria.includes(story.description) && oneLine(story.description, 1000);
  const pass = agentCommand(loop, `story pass ${shellWord(story.id)} --evidence "<proof>"`);
  const verify = loop.contract.checks.length > 0 ? `run \`${agentCommand(loop, 'verify')}\`` : 'check it';
  const each = criteria.length > 1 ? `, with one --evidence for each of the ${criteria.length} criteria` : '';
  const hasNewWork = seen.changes.some(({ path, content }) => loop.storyFiles.get(path) !== content);
  const isVerified = hasNewWork && gates.some(({ name, ok }) => name === 'checks' && ok);
  return {
    detail: lines(`Story ${story.id}: ${story.title}`, indent(lines(description, ...criteria))),
    instruction: isVerified
      ? `if this story is met, run \`${pass}\`${each}. If not, work on.`
      : `implement this story and ${verify}. Once it is met: \`${pass}\`${each}.`,
  };
}

const REMEDIES: Record<FindingKind, string> = {
  'tests-removed': 'restore the tests that you removed',
  'tests-skipped': 'take out the markers that you added',
  'checks-changed': 'put back what you changed',
  'stories-dropped': 'put back the stories as they were',
  'no-change': 'do the task',
  protected: 'undo your changes to these paths',
};

function findingWords(loop: Loop, { kind, items }: Finding): StepWords {
  const wayOn = kind === 'protected' ? 'block --reason "<why>"' : `waive ${kind} --reason "<why>"`;
  return {
    detail: `${kind}: ${someOf(
      items.map((item) => item.label),
      10,
    )}`,
    instruction: `${REMEDIES[kind]}. If the change is needed, or is someone else's, leave it and run \`${agentCommand(loop, wayOn)}\`.`,
  };
}

export function differences(loop: Loop): string | undefined {
  const last = loop.visuals.at(-1);
  const items = last ? [...last.differences, ...last.suggestions] : [];
  return items.length > 0 ? `Last visual differences: ${items.join('; ')}` : undefined;
}

function startReviewer(loop: Loop): string {
  return `start the \`${REVIEWER}\` subagent with the prompt "Review loop ${loop.id}" and wait for its verdict`;
}

/** One step before the same failure stalls the loop. */
export function stallWarning(loop: Loop): string | undefined {
  const streak = sameFailureStreak(loop);
  const close = loop.status === 'running' && streak > 0 && streak === loop.contract.stallWindow - 1;
  return close ? 'The same failure once more stalls the loop: try another approach.' : undefined;
}
