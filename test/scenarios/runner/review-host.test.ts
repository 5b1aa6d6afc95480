import { chmodSync } from 'node:fs';
import { expect, test } from 'vitest';
import { CHECK, FIX, project, verdict } from '../../support/runner-project.ts';

/** How each host prints a final message. */
const FORMATS = {
  claude: `'{"type":"result","result":"%s","total_cost_usd":0.25}\\n'`,
  qwen: `'{"type":"result","result":"%s"}\\n'`,
  codex: `'{"type":"item.completed","item":{"type":"agent_message","text":"%s"}}\\n'`,
};
const WORK = `${FIX}
  ralph-hooks start --input '{"desired_outcome":"It is fixed","stories":[{"title":"Mend code.txt","acceptanceCriteria":["code.txt holds the word fixed"]}]}'
  ralph-hooks story pass US-001 --evidence code.txt:1
  ralph-hooks record --input '{"kind":"deslop","status":"pass","summary":"Nothing to remove"}'`;

/** A project with stand-ins for the hosts on PATH. Each keeps its arguments, by role. */
function hosted(options = {}) {
  const box = project(`(${WORK}) > /dev/null`, options);
  for (const [host, format] of Object.entries(FORMATS)) {
    const program = box.outside(`bin/${host}`);
    box.write({
      [program]: `#!/bin/sh
        echo "$@" > ${box.outside(host)}.$RALPH_HOOKS_ROLE
        said=$(sh ${box.outside('agent.sh')}) || exit
        printf ${format} "$said"`,
    });
    chmodSync(program, 0o755);
  }
  box.env.PATH = `${box.outside('bin')}:${box.env.PATH}`;
  return Object.assign(box, {
    fixIt: (...args) => box.cli(['run', '--verify', CHECK, ...args, '--', 'fix it']),
    argsOf: (name) => (box.exists(box.outside(name)) ? box.read(box.outside(name)) : undefined),
  });
}

const TWO_HOSTS = ['--host', 'claude', '--model', 'small', '--host-arg', '--effort=low', '--review-host', 'codex'];

test('each host gets its own role and its own words, and every view names both', () => {
  const box = hosted();
  const flags = [...TWO_HOSTS, '--review-model', 'large', '--max-cost', '5'];
  const uncounted = '--max-cost does not count the reviews: codex reports no cost.';

  const preview = box.fixIt(...flags, '--dry-run').stdout;
  expect(preview).toMatch(/Host +claude\n +codex for the review\nModel +small\n +large for the review\n/);
  expect(preview).toContain(uncounted);

  const { code, stdout } = box.fixIt(...flags);
  expect(code, stdout).toBe(0);
  expect(box.argsOf('claude.agent')).toMatch(/--model small .*--effort=low/);
  expect(box.argsOf('codex.architect')).toMatch(/--sandbox read-only --model large -\n$/);
  expect(box.argsOf('claude.architect')).toBeUndefined();
  expect(box.argsOf('codex.agent')).toBeUndefined();
  expect(stdout).toContain('worked by claude and reviewed by codex');
  expect(stdout).toContain(uncounted);

  const reports = ['md', 'html'].map((format) => box.cli(['report', '--format', format]).stdout);
  for (const view of [box.read(box.status().receipt_path), ...reports]) {
    expect(view).toContain('(reviewer: codex with large; agent: claude with small)');
    expect(view).toContain('0.25 not counting codex');
  }
  expect(box.cli(['report', '--json']).json.reviews[0].hosts).toEqual({
    architect: { host: 'codex', model: 'large' },
    agent: [{ host: 'claude', model: 'small' }],
  });
});

test("a host reviews the user's own command, and gets no model of that command's", () => {
  const box = hosted();
  const { stdout } = box.fixIt(...box.agentFlag, '--model', 'small', '--review-host', 'claude');

  expect(stdout).toContain('(reviewer: claude; agent: an --agent command with small)');
  expect(box.argsOf('claude.architect')).not.toContain('--model');
});

test.each([
  {
    flags: ['--review-host', 'copilot'],
    code: 3,
    says: '`copilot` is not on PATH. Install it, or choose another --review-host.',
  },
  { flags: ['--review-host', 'codex', '--light'], code: 2, says: 'a light loop has no review' },
  { flags: ['--review-host', 'cursor'], code: 2, says: '--review-host' },
])('$flags is refused before anything starts', ({ flags, code, says }) => {
  const box = hosted();

  expect(box.fixIt('--host', 'claude', ...flags)).toMatchObject({ code, stderr: expect.stringContaining(says) });
  expect(box.exists('.ralph-hooks')).toBe(false);
});

test.each([
  { resume: [], reviewer: 'codex', names: 'reviewer: codex with large; agent: claude with small' },
  {
    resume: ['--host', 'qwen'],
    reviewer: 'codex',
    names: 'reviewer: codex with large; agent: claude with small, then qwen',
  },
  { resume: ['--review-host', 'qwen'], reviewer: 'qwen', names: 'reviewer: qwen; agent: claude with small' },
])('a reviewer that fails is named, and --resume $resume goes on with $reviewer', ({ resume, reviewer, names }) => {
  const box = hosted({ architect: `if [ $N = 1 ]; then echo 'Not logged in' >&2; exit 1; fi; ${verdict('APPROVE')}` });

  expect(box.fixIt(...TWO_HOSTS, '--review-model', 'large').stdout).toContain('codex failed: Not logged in');
  expect(box.cli(['run', '--resume', ...resume]).stdout).toContain(`(${names})`);
  expect(box.argsOf(`${reviewer}.architect`)).not.toMatch(/small|--effort/);
});

test('a second host that gives no verdict is named', () => {
  const { stdout } = hosted({ architect: 'echo Hello' }).fixIt(...TWO_HOSTS);

  expect(stdout).toContain('the architect (codex) gave no verdict');
});
