import { generateKeyPairSync } from 'node:crypto';
import { appendFileSync, mkdirSync, readdirSync, statSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { project } from '../support/loops.ts';
import { CHECK, FIX } from '../support/sum-project.mjs';

const KEY = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ type: 'pkcs8', format: 'pem' });
const KEY_LINES = KEY.split('\n').slice(1, -3);
const TOKEN = `ghp_${'a1'.repeat(18)}`;
const reportsOf = (box) => ['md', 'json', 'html'].map((format) => box.cli(['report', '--format', format]).stdout);

test("no report or receipt has a secret of a check's .env, command or output, and the log is private", () => {
  const run = `sh leak.sh -H "X-Api-Key: header-value-1"`;
  const { box, agent } = project({
    '.gitignore': '.env\nkey.txt\n',
    '.ralph-hooksrc.json': JSON.stringify({ checks: [{ run, cwd: 'api' }] }),
    'api/.env': '\uFEFFDB_SECRET=dotenv-value-1\r\n',
    'api/key.txt': KEY,
    'api/leak.sh': `cat key.txt; echo "error: $(cut -d= -f2 .env | tr -d '\\r') $2"; echo "password: hunter2"; echo https://$(cat ../../token)@example.com/; exit 1`,
    '../token': TOKEN,
  });
  agent.type('/ralph fix it --light');
  agent.run('verify');
  agent.run('fail', '--reason', 'It is red');
  const texts = [...reportsOf(box), agent.stop().notice];

  expect(texts[0]).toContain('error: *** X-Api-Key: ***');
  for (const secret of ['dotenv-value-1', 'header-value-1', 'hunter2', TOKEN, ...KEY_LINES])
    expect(texts.join('\n')).not.toContain(secret);
  expect(statSync(box.path(agent.status().last_failure.log)).mode & 0o777).toBe(0o600);
});

test('the copy of a damaged ledger is as private as the ledger', () => {
  const { box, agent } = project();
  agent.type('/ralph fix it --light');
  const [id] = readdirSync(box.path('.ralph-hooks/loops'));
  const folder = box.path(`.ralph-hooks/loops/${id}`);
  appendFileSync(`${folder}/ledger.jsonl`, 'not an entry\n');
  agent.run('verify');
  const copies = readdirSync(folder).filter((name) => name.startsWith('ledger.damaged-'));

  expect(copies.map((name) => statSync(`${folder}/${name}`).mode & 0o777)).toEqual([0o600]);
});

test("a story's diff leaves out a private key and a .env that git does not ignore", () => {
  const { box, agent } = project();
  agent.type(`/ralph fix it --verify "${CHECK}"`);
  agent.run('start', '--story', 'Sum', '--criterion', 'sum(2, 3) is 5');
  box.write({ ...FIX, 'dev.pem': KEY, '.env.local': 'ANYTHING=unnamed-value\n' });
  const html = reportsOf(box)[2];

  expect(html).toMatch(/dev\.pem.*Left out, as it looks like a secret.*a \+ b/s);
  for (const secret of ['unnamed-value', ...KEY_LINES]) expect(html).not.toContain(secret.slice(0, 20));
});

test('a temporary folder behind a link is $TMPDIR in a report', () => {
  const { box, agent } = project();
  mkdirSync(`${box.folder}/private-tmp`);
  symlinkSync('private-tmp', `${box.folder}/linked`);
  box.env.TMPDIR = `${box.folder}/linked/`;
  agent.type(`/ralph fix it --light --verify 'cd -P "$TMPDIR" && echo "error in $PWD/a" && exit 1'`);
  agent.run('verify');

  expect(reportsOf(box)[0]).toContain('error in $TMPDIR/a');
});

test("a secret that only the agent's shell holds is in no report, wherever the agent repeats it", () => {
  const { box, agent } = project();
  const secret = 'only-in-that-shell';
  agent.env = {
    STAGING_TOKEN: secret,
    API_KEY: 'typed-with-the-task',
    DB_PASS: 'left-in-a-file',
    OTHER_KEY: 'never-used',
  };
  agent.type(`/ralph use typed-with-the-task --verify "${CHECK}"`);
  agent.run('start', '--outcome', `Log in with ${secret}`, '--story', 'Sum', '--criterion', `${secret} gets 5`);
  box.write({ ...FIX, 'note.js': '// Try left-in-a-file\n' });
  agent.run('verify');
  agent.run('story', 'pass', 'US-001', '--evidence', `I sent ${secret}`, '--cleanup', `Removed ${secret}`);
  agent.run('record', 'gap', `${secret} has expired`);
  agent.run('block', '--reason', `${secret} is refused`);
  const reports = reportsOf(box).join('\n');

  expect(reports).toContain('I sent ***');
  expect(reports).toContain('Try ***');
  expect(reports).not.toMatch(/only-in-that|typed-with|left-in-a/);
  expect(box.read(`.ralph-hooks/loops/${agent.status().id}/ledger.jsonl`)).not.toContain('never-used');
});
