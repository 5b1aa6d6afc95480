import { expect, test } from 'vitest';
import { doneMarkers, PRD, STORY_ORDER, storiesOffered } from './prd.ts';
import { claude } from './rig/rig.ts';
import { architect, CHECK, fix, installed, intake, passStory, reviewAndComplete, statusOf, verify } from './scenes.ts';

const guide = { write: 'GUIDE.md', content: 'Call sum.\n' };
const licence = { write: 'LICENSE', content: 'MIT\n' };

test('a PRD is offered a story at a time, dependencies first, and passes', async () => {
  const { box, prompt, heard } = await installed(claude, PRD);
  const work = [fix, guide, licence].flatMap((edit, index) => [edit, verify, passStory(STORY_ORDER[index])]);

  await prompt(`/ralph --prd prd.json ${CHECK}`, {
    agent: [intake(), verify, ...work, ...reviewAndComplete(claude)],
    architect,
  });

  expect(storiesOffered(heard())).toEqual(STORY_ORDER);
  expect(statusOf(box)).toMatchObject({ status: 'passed', task: 'A calculator', prd_completed_story_count: 3 });
  expect(doneMarkers(box)).toEqual([true, true, true]);
});

const PLAN = '.ralph-hooks/plans/prd-20260101T090000Z-sum.md';
const TEST_SPEC = '.ralph-hooks/plans/test-spec-20260101T090000Z-sum.md';

test('a bare /ralph takes up the plan pair, and passes', async () => {
  const { box, prompt } = await installed(claude, {
    [PLAN]:
      '# Sum\n\n## Acceptance criteria\n\n- sum(2, 3) gives 5\n- A guide names sum\n\n## Launch\n\n`/ralph "Add sum"`\n',
    [TEST_SPEC]: '# Tests for sum\n\nWhole suite: `npm test`\n',
  });
  const work = [fix, verify, passStory('US-001'), guide, verify, passStory('US-002')];

  await prompt('/ralph', {
    agent: [intake({ checks: ['npm test'] }), verify, ...work, ...reviewAndComplete(claude)],
    architect,
  });

  expect(statusOf(box)).toMatchObject({
    status: 'passed',
    task: 'Add sum',
    approved_plan_path: PLAN,
    approved_test_spec_paths: [TEST_SPEC],
    stories: [{ title: 'sum(2, 3) gives 5' }, { title: 'A guide names sum' }],
  });
});
