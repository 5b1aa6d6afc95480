import { expect, test } from 'vitest';
import { claude } from './rig/rig.ts';
import {
  CHECK,
  claimDone,
  continuations,
  countTo,
  dawdle,
  fix,
  installed,
  ralph,
  receiptOf,
  statusOf,
  verify,
} from './scenes.ts';

const ARM = `/ralph --light ${CHECK} mend the adding machine`;

test('the default budget gives 50 iterations, and then the loop is exhausted', async () => {
  const { box, prompt, heard } = await installed(claude);

  await prompt(ARM, { agent: dawdle(55) });

  expect(continuations(heard())).toEqual(countTo(50));
  expect(statusOf(box)).toMatchObject({ status: 'exhausted', iteration: 50 });
  expect(receiptOf(box)).toMatch(/^Ralph: not finished/);
});

test('a loop survives compaction, and gives back the task and its notes', async () => {
  const { box, model, prompt, heard } = await installed(claude);
  const note = ralph(`record --input '{"kind":"note","status":"info","summary":"Subtracting is a dead end"}'`);
  const fillContext = { write: 'long.txt', content: 'Words.\n', tokens: 995_000 };

  await prompt(ARM, { agent: [verify, note, fillContext, claimDone, fix, verify, claimDone] });

  const { context } = model.requests[model.requests.findIndex(({ lane }) => lane === 'side') + 1];
  expect(context).toContain('Some work was done.');
  expect(context).toMatch(/\[RALPH\].*\nTask: mend the adding machine[\s\S]*Subtracting is a dead end/);
  expect(continuations(heard())).toEqual(['1/50']);
  expect(statusOf(box)).toMatchObject({ status: 'passed', iteration: 1 });
});

test('a loop whose host died of an API error goes on under --resume', async () => {
  const { box, prompt, heard } = await installed(claude);

  await prompt(ARM, { agent: [verify, claimDone, { httpError: 500 }] });
  const { id, session_id, ...interrupted } = statusOf(box);
  expect(interrupted).toMatchObject({ status: 'running', iteration: 1 });

  const before = heard().length;
  await prompt('Carry on.', { agent: [...dawdle(1), fix, verify, claimDone] }, ['--resume', session_id]);

  expect(heard()[before]).toMatch(/\[RALPH\].*\nTask: mend the adding machine/);
  expect(statusOf(box)).toMatchObject({ id, session_id, status: 'passed', iteration: 2 });
});
