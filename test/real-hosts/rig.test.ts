import { expect, test } from 'vitest';
import { HOSTS, rig } from './rig/rig.ts';

test.each(HOSTS)('$id follows a script', async (host) => {
  const { box, prompt, heard } = await rig(host);
  const run = await prompt('Say hello.', {
    agent: [{ write: 'a.txt', content: "it's <a>!\n" }, { shell: 'git status' }, { say: 'Hello.' }],
  });
  expect(run.all).toContain('Hello.');
  expect(box.read('a.txt')).toBe("it's <a>!\n");
  expect(heard()).toHaveLength(3);
});
