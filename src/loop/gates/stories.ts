import { quickChecks, showsNothingNew } from '../check-status.ts';
import { isWrappingUp } from '../run-state.ts';
import type { Loop } from '../state.ts';
import { nextStory, type Story, storiesLeft } from '../story.ts';
import { indent, lines, oneLine, shellWord, someOf } from '../text.ts';
import type { Observation } from '../tree.ts';
import { checksGate } from './checks.ts';
import { cleanupGate } from './cleanup.ts';
import { closed, type FormatCommand, type GateRule, unmet } from './gate.ts';

const ADD_STORY = 'story add "<title>" --criterion "<what shows that it is done>"';

export const storiesGate: GateRule = {
  name: 'stories',
  meaning: () => 'each story has evidence',
  // Stories that the user brought are part of the task, however light the loop.
  applies: ({ light, prd, plan, story }) => !light || Boolean(prd ?? plan ?? story),
  evaluate(loop, seen) {
    const left = storiesLeft(loop.stories).map((story) => story.id);
    if (loop.stories.length > 0 && left.length === 0) return closed('every criterion has evidence');
    const detail = left.length > 0 ? `no evidence for ${someOf(left)}` : 'no story yet';
    if (isWrappingUp(loop)) return unmet(detail, 'finish', () => 'end your turn. The other stories are set aside.');
    const story = nextStory(loop.stories);
    if (!story) return unmet(detail, 'story', (cmd) => `add a story: ${cmd(ADD_STORY)}`);
    return unmet(detail, 'story', (cmd) => storyInstruction(loop, seen, story, cmd), storyText(story));
  },
};

/** How many stories must still pass. In a light loop, those that the agent wrote do not block it. */
export function storiesDue(loop: Loop): number {
  return storiesGate.applies(loop.contract) && !isWrappingUp(loop) ? storiesLeft(loop.stories).length : 0;
}

function storyText({ id, title, description, details, criteria }: Story): string {
  const about = description && !criteria.includes(description) && oneLine(description, 1000);
  const numbered = criteria.map((it, index) => `${index + 1}. ${it}`);
  return lines(`Story ${id}: ${title}`, indent(lines(about, ...numbered, details)));
}

function storyInstruction(loop: Loop, seen: Observation, { id, criteria }: Story, cmd: FormatCommand): string {
  const each = criteria.length > 1 ? `, with one --evidence for each of the ${criteria.length} criteria` : '';
  const cleansUp = storiesLeft(loop.stories).length === 1 && cleanupGate.applies(loop.contract);
  const pass =
    cmd(`story pass ${shellWord(id)} --evidence "<proof>"${cleansUp ? ' --cleanup "<what you tidied>"' : ''}`) + each;
  const hasNewWork = seen.changes.some(({ path, content }) => loop.storyFiles.get(path) !== content);
  const isChecked =
    loop.contract.checks.length > 0
      ? quickChecks(loop).every((check) => showsNothingNew(loop, check, seen.tree))
      : checksGate.evaluate(loop, seen).ok;
  if (hasNewWork && isChecked) return `if this story is met, run ${pass}. If not, work on.`;
  const verify = loop.contract.checks.length > 0 ? `run ${cmd('verify')}` : 'check it';
  return `implement this story and ${verify}. Once it is met: ${pass}.`;
}
