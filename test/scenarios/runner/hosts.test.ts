import { chmodSync } from 'node:fs';
import { expect, test } from 'vitest';
import { FIX, LIGHT, project } from '../../support/runner-project.ts';

test('--max-cost holds across turns and resumes, and --host-arg reaches the host', () => {
  const result = JSON.stringify({ type: 'result', is_error: false, result: 'ok', total_cost_usd: 0.75 });
  const box = project(`echo "$@" > $OUT/args; echo $N > code.txt; [ $N = 3 ] && ${FIX}; echo '${result}'`);
  box.write({ [box.outside('bin/claude')]: `#!/bin/sh\nexec sh ${box.outside('agent.sh')} "$@"` });
  chmodSync(box.outside('bin/claude'), 0o755);
  const run = (...args) => box.cli(['run', ...args], { env: { PATH: `${box.outside('bin')}:${box.env.PATH}` } });

  const first = run('--host', 'claude', ...LIGHT, '--max-cost', '1', '--host-arg', '--model=small', 'fix it');
  expect(first).toMatchObject({ code: 4, stdout: expect.stringContaining('the budget of $1.00 is spent') });
  expect(box.read(box.outside('args'))).toContain('--max-budget-usd 0.25 --model=small');
  expect(run('--resume')).toMatchObject({ code: 3, stderr: expect.stringContaining('--max-cost 3') });
  expect(run('--resume', '--max-cost', '2').code).toBe(0);
  expect(box.status()).toMatchObject({ cost_usd: 2.25, iteration: 3 });
});
