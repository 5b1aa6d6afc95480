import { saveTree } from '../actions/checkpoints.ts';
import { citerOn } from '../actions/citations.ts';
import { type Caller, locate } from '../actions/locate.ts';
import { OpenLoop, stillRunning } from '../actions/open-loop.ts';
import { knownStory, newStories, storyNamed } from '../actions/stories.ts';
import { command, type Outcome, withNextStep } from '../cli/command.ts';
import { CLEANUP_FLAG, INPUT_FLAG, REASON_FLAG, readInput, reasonOf } from '../cli/input.ts';
import { anyText, finiteNumber, option, repeated } from '../config/flags.ts';
import { STORY_INPUT } from '../config/inputs.ts';
import { union } from '../loop/amend.ts';
import { checkpointEvent } from '../loop/checkpoints.ts';
import { comparisonOn, namesText } from '../loop/comparison.ts';
import { isFinal } from '../loop/ending.ts';
import type { LoopEvent } from '../loop/events.ts';
import type { Waiver } from '../loop/evidence.ts';
import { cleanedUp } from '../loop/gates/cleanup.ts';
import { evidenceLabel, isWitnessed, type Story, specOf, storiesLeft, unmetDependencies } from '../loop/story.ts';
import { counted, lines, oneLine, someOf } from '../loop/text.ts';
import { isSystemError, Refusal, UsageError } from '../support/refusal.ts';
import { storyCount } from '../views/agent/agent-prompt.ts';
import { endedLine, resumeAdvice } from '../views/ending.ts';
import { agentCommand } from '../views/format.ts';
import { statusJson, storyJson } from '../views/json.ts';

const MAX_FILES_KEPT = 500;
const ADD_EXAMPLE = 'story add "Accept null" --criterion "parse(null) gives an empty list"';

const add = command({
  name: 'story add',
  args: '[title]',
  summary: 'add a story, or criteria to one',
  access: 'records',
  flags: {
    criterion: repeated(
      '--criterion',
      'what shows that it is done',
      anyText('text', '"parse(null) gives an empty list"'),
    ),
    dependsOn: repeated('--depends-on', 'a story that comes first', anyText('story', 'US-001')),
    priority: option('--priority', 'lower goes first', finiteNumber('1')),
    input: INPUT_FLAG,
  },
  examples: [ADD_EXAMPLE, `story add ${STORY_INPUT.example}`],
  run({ args: [title], flags: { input, criterion, dependsOn, priority }, caller }) {
    if (input && (title || criterion))
      throw new UsageError('Give the story as a title and flags or as --input, not both.');
    if (!input && !(title && criterion)) {
      throw new UsageError(`A story needs a title and a --criterion. Example: ralph-hooks ${ADD_EXAMPLE}`);
    }
    const story = input
      ? readInput(input, STORY_INPUT)
      : STORY_INPUT.read({ title, acceptanceCriteria: criterion, dependsOn, priority });
    const open = OpenLoop.running(caller);
    const known = knownStory(open.loop.stories, story);
    const [changed] = newStories(open.loop, [story], caller.actor);
    open.add((loop) => (changed ? [{ type: 'stories-added', stories: newStories(loop, [story], caller.actor) }] : []));
    if (!known) return withNextStep(open.situation, `Added ${knownStory(open.loop.stories, story)?.id}.`);
    const effect = changed ? 'it only gained the new criteria' : 'nothing was added';
    return { ...withNextStep(open.situation), warning: `Warning: that story exists as ${known.id}, so ${effect}.` };
  },
});

const pass = command({
  name: 'story pass',
  args: '<story>',
  summary: 'mark a story as met',
  access: 'records',
  flags: {
    evidence: repeated('--evidence', 'proof for each criterion, in order', anyText('proof', '"the test passes"')),
    cleanup: CLEANUP_FLAG,
  },
  examples: [`story pass US-001 --evidence "test 'empty input' passes"`],
  run({ args: [id = ''], flags: { evidence = [], cleanup }, caller }) {
    const open = OpenLoop.running(caller);
    const tree = saveTree(open);
    const cited = citerOn(open, tree)(evidence);
    const warning = recordPass(open, (loop, { changes }) => {
      const story = storyNamed(loop, id);
      if (story.dropped)
        throw new Refusal(`${story.id} was dropped. If it is wanted after all, add it as a new story.`);
      const waitsFor = unmetDependencies(story, storiesLeft(loop.stories));
      if (waitsFor.length > 0) throw new Refusal(`${story.id} depends on ${someOf(waitsFor)}. Finish that first.`);
      const { broken } = comparisonOn(loop, tree) ?? loop.lastComparison ?? {};
      if (broken?.count) {
        throw new Refusal(
          `${story.id} cannot pass while a test that passed earlier fails: ${namesText(broken)}.\nNext: fix that, then run \`${agentCommand(loop, 'verify')}\`.`,
        );
      }
      if (evidence.length < story.criteria.length) {
        const criteria = story.criteria.map((criterion, index) => `${index + 1}. ${criterion}`).join('\n');
        const count = counted(story.criteria.length, 'criterion', 'criteria');
        throw new UsageError(
          `${story.id} has ${count}:\n${criteria}\nGive one --evidence "<proof>" for each, in order.`,
        );
      }
      const touched = changes.filter(({ path, content }) => loop.storyFiles.get(path) !== content);
      return [
        { type: 'story-passed', id: story.id, evidence, cited, touched: touched.slice(0, MAX_FILES_KEPT) },
        checkpointEvent(loop, { tree, cause: 'story', story: story.id }),
        ...cleanedUp(cleanup, tree),
      ];
    });
    const doubts = cited.flatMap((it, index) =>
      it && it.status !== 'passed' && !isWitnessed(it) ? `Evidence ${index + 1} is only ${evidenceLabel(it)}.` : [],
    );
    return { ...withNextStep(open.situation, `${storyCount(open.loop)}.`, ...doubts), warning };
  },
});

/** A pass that is in the ledger has happened. A write that fails after it is a warning, which is returned. */
function recordPass(open: OpenLoop, decide: Parameters<OpenLoop['add']>[0]): string | undefined {
  const before = open.ledger.entries.length;
  let cause: string | undefined;
  try {
    cause = open.add(decide).ledger.unwritten;
  } catch (error) {
    const hasPassed = open.ledger.entries.slice(before).some(({ type }) => type === 'story-passed');
    if (!hasPassed || !isSystemError(error)) throw error;
    cause = error.message;
  }
  return cause && `Warning: the story has passed, but a file could not be written yet (${oneLine(cause, 300)}).`;
}

const block = command({
  name: 'story block',
  args: '<story>',
  summary: 'set a story aside, so that the rest go on',
  flags: { reason: REASON_FLAG },
  examples: ['story block US-002 --reason "Needs the payment sandbox key"'],
  access: 'records',
  run({ args: [id = ''], flags, caller }) {
    const reason = reasonOf(flags);
    const { situation } = OpenLoop.running(caller).add((loop) => {
      const story = storyNamed(loop, id);
      if (story.passes)
        throw new Refusal(`${story.id} has passed already. To note a doubt about it, \`record\` a gap.`);
      return [{ type: 'story-blocked', id: story.id, reason }];
    });
    return withNextStep(situation, `${id} is set aside.`);
  },
});

const drop = command({
  name: 'story drop',
  args: '<story>',
  summary: 'take a story out of the task',
  access: 'records',
  flags: { reason: REASON_FLAG },
  examples: ['story drop US-003 --reason "The user no longer wants an export"'],
  run({ args: [id = ''], flags, caller }) {
    const reason = reasonOf(flags);
    return changeStory(caller, id, 'dropped', reason, (story) => [
      { type: 'story-dropped', id: story.id, by: caller.actor, reason },
    ]);
  },
});

const edit = command({
  name: 'story edit',
  args: '<story>',
  summary: "change a story's words or criteria",
  access: 'records',
  flags: {
    title: option('--title', 'its new title', anyText('text', '"Export as JSON"')),
    description: option('--description', 'its new description', anyText('text', '"One file for each day"')),
    criterion: repeated(
      '--criterion',
      'these take the place of its criteria',
      anyText('text', '"The file is valid JSON"'),
    ),
    reason: REASON_FLAG,
  },
  examples: [
    'story edit US-003 --title "Export as JSON" --criterion "The file is valid JSON" --reason "The user asked"',
  ],
  run({ args: [id = ''], flags, caller }) {
    if (!flags.title && !flags.description && !flags.criterion) {
      throw new UsageError(
        'Give what changes: --title, --description or --criterion. Example: --title "Export as JSON"',
      );
    }
    return changeStory(caller, id, 'edited', caller.actor === 'agent' ? reasonOf(flags) : '', (story) => {
      const { title = story.title, description = story.description } = flags;
      // A task with no criteria of its own has its words as its one criterion.
      const renamed = story.criteria.map((it) =>
        it === story.title ? title : it === story.description ? (description ?? it) : it,
      );
      const spec = { ...specOf(story), title, description, criteria: union([], flags.criterion ?? renamed) };
      return [{ type: 'story-edited', by: caller.actor, story: spec }];
    });
  },
});

/** The user's change applies directly, even while the loop waits. The agent's is also recorded as a waiver. */
function changeStory(
  caller: Caller,
  id: string,
  verb: string,
  reason: string,
  change: (story: Story) => LoopEvent[],
): Outcome {
  const isUser = caller.actor === 'user';
  const open = isUser ? OpenLoop.of(locate(caller), caller.cwd) : OpenLoop.running(caller);
  const { situation, loop } = open.update((latest) => {
    if (isFinal(latest.status)) throw new Refusal(`${endedLine(latest)} Its stories cannot change.`);
    const story = storyNamed(latest, id);
    if (story.dropped) throw new Refusal(`${story.id} was dropped already.`);
    const items = [{ key: `${verb}:${story.id}`, label: `${story.id} "${oneLine(story.title, 80)}" was ${verb}` }];
    const waiver: Waiver = { finding: 'stories-dropped', items, reason, by: 'agent' };
    return isUser ? change(story) : stillRunning(latest, [...change(story), { type: 'waived', waiver }]);
  });
  const done = `${storyNamed(loop, id).id} is ${verb}.`;
  if (isUser) return { text: lines(`${done} ${storyCount(loop)}.`, resumeAdvice(loop)), json: statusJson(situation) };
  return withNextStep(situation, `${done} The reviewer and the user will see why.`);
}

const list = command({
  name: 'story list',
  summary: 'show the stories',
  access: 'reads',
  examples: ['story list'],
  run({ caller }) {
    const { loop } = locate(caller, { looking: true });
    return {
      text: lines(...loop.stories.map(storyLine), `${storyCount(loop)}.`),
      json: { id: loop.id, stories: loop.stories.map(storyJson) },
    };
  },
});

function storyLine({ id, title, passes, blockedBy, dropped }: Story): string {
  const state = dropped ? 'dropped' : passes ? 'done' : blockedBy ? 'blocked' : 'open';
  return `${state.padEnd(8)}${oneLine(`${id} ${title}${blockedBy ? ` (${blockedBy})` : ''}`)}`;
}

export const STORIES = [add, pass, block, drop, edit, list];
