import { locate } from '../actions/locate.ts';
import { addStory, blockStory, passStory } from '../actions/story.ts';
import { command, withNextStep } from '../cli/command.ts';
import { INPUT_FLAG, REASON_FLAG, readInput, reasonOf } from '../cli/input.ts';
import { type Flag, finiteNumber, words } from '../config/flags.ts';
import { STORY_INPUT } from '../config/inputs.ts';
import { UsageError } from '../loop/refusal.ts';
import type { Story } from '../loop/story.ts';
import { lines, oneLine } from '../loop/text.ts';
import { storyCount } from '../views/agent/agent-prompt.ts';
import { storyJson } from '../views/json.ts';

const ADD_EXAMPLE = 'story add "Accept null" --criterion "parse(null) gives an empty list"';
const repeated = (name: string, help: string, value: Flag<string>['value'] & {}) =>
  ({ names: [name], help: `${help}; repeatable`, value, repeats: true }) satisfies Flag;

const add = command({
  name: 'story add',
  args: '[title]',
  summary: 'add a story, or criteria to one',
  flags: {
    criterion: repeated(
      '--criterion',
      'what shows that it is done',
      words('text', '"parse(null) gives an empty list"'),
    ),
    dependsOn: repeated('--depends-on', 'a story that comes first', words('story', 'US-001')),
    priority: { names: ['--priority'], help: 'lower goes first', value: finiteNumber('1') },
    input: INPUT_FLAG,
  },
  examples: [ADD_EXAMPLE, `story add ${STORY_INPUT.example}`],
  run({ args: [title], flags: { input, criterion, dependsOn, priority }, caller }) {
    if (!input && !(title && criterion)) {
      throw new UsageError(`A story needs a title and a --criterion. Example: ralph-hooks ${ADD_EXAMPLE}`);
    }
    const story = input
      ? readInput(input, STORY_INPUT)
      : STORY_INPUT.read({ title, acceptanceCriteria: criterion, dependsOn, priority });
    const situation = addStory(caller, story);
    const added = situation.loop.stories.findLast((it) => it.id === story.id || it.title === story.title);
    return withNextStep(situation, `Added ${added?.id}.`);
  },
});

const pass = command({
  name: 'story pass',
  args: '<story>',
  summary: 'mark a story as met',
  flags: {
    evidence: repeated('--evidence', 'proof for each criterion, in order', words('proof', '"the test passes"')),
  },
  examples: [`story pass US-001 --evidence "test 'empty input' passes"`],
  run({ args: [id = ''], flags, caller }) {
    const situation = passStory(caller, id, flags.evidence ?? []);
    return withNextStep(situation, `${storyCount(situation.loop)}.`);
  },
});

const block = command({
  name: 'story block',
  args: '<story>',
  summary: 'set a story aside, so that the rest go on',
  flags: { reason: REASON_FLAG },
  examples: ['story block US-002 --reason "Needs the payment sandbox key"'],
  run: ({ args: [id = ''], flags, caller }) =>
    withNextStep(blockStory(caller, id, reasonOf(flags)), `${id} is set aside.`),
});

const list = command({
  name: 'story list',
  summary: 'show the stories',
  examples: ['story list'],
  run({ caller }) {
    const { loop } = locate(caller, { looking: true });
    return {
      text: lines(...loop.stories.map(storyLine), `${storyCount(loop)}.`),
      json: { id: loop.id, stories: loop.stories.map(storyJson) },
    };
  },
});

function storyLine({ id, title, passes, blockedBy }: Story): string {
  const state = passes ? 'done' : blockedBy ? 'blocked' : 'open';
  return `${state.padEnd(8)}${oneLine(`${id} ${title}${blockedBy ? ` (${blockedBy})` : ''}`)}`;
}

export const STORIES = [add, pass, block, list];
