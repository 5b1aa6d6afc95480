import { appendFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { PASS, storyProject, WRITE } from '../support/runner-project.ts';
import { CLI } from '../support/sandbox.mjs';

/** `BUSY_SEEDS=1-200` is the full count. A seed fixes the choices, but not how the processes interleave. */
const [FIRST, LAST = FIRST] = (process.env.BUSY_SEEDS ?? '1-6').split('-').map(Number);
const SEEDS = Array.from({ length: LAST - FIRST + 1 }, (_, index) => FIRST + index);
const LEDGER = '.ralph-hooks/loops/night/ledger.jsonl';
const NOTES = ['one.md', 'two.md', 'three.md'];
const SECRET = 'hunter2';

function seeded(seed) {
  let state = seed * 2654435761;
  return (below) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * below);
  };
}

function nightOf(random) {
  const ignores = ['', ': > .gitignore', 'echo "*.log" > .gitignore', 'echo "$S.cfg" >> .gitignore; echo $X > $S.cfg'];
  const endings = [PASS, PASS, 'ralph-hooks story block $S --reason "No key"'];
  const cases = ['A', 'B', 'C'].map((id) => `${id}) ${ignores[random(4)]}\n${WRITE}; ${endings[random(3)]};;`);
  const files = { ...Object.fromEntries(NOTES.map((name) => [name, 'notes\n'])), '.gitignore': '*.local\n' };
  return storyProject(`X=${SECRET}; case $S in\n${cases.join('\n')}\nesac`, ['A', 'B', 'C'], { files });
}

/** Each act leaves a line that occurs nowhere else. Git may refuse one while the runner holds a lock. */
function userOf(box, random) {
  const done = { edits: [], commits: [], stashes: [], secrets: [], whileStopped: [] };
  const edit = (file = NOTES[random(3)]) => {
    const line = `mine-${done.edits.length}-line`;
    appendFileSync(box.path(file), `${line}\n`);
    done.edits.push(line);
    return { file, line };
  };
  const succeeds = (...args) => box.run('git', args).code === 0;
  const acts = [
    edit,
    () => edit(`new-${done.edits.length}.md`),
    () => {
      const { file, line } = edit();
      if (succeeds('commit', '-qm', 'Mine', '--only', file)) done.commits.push({ file, line });
    },
    () => {
      const { file, line } = edit();
      if (succeeds('stash', 'push', '--', file) && box.git('stash', 'list', '--patch').includes(line))
        done.stashes.push(line);
    },
    () => {
      const name = random(3) ? `key-${done.secrets.length}.local` : '.env';
      box.write({ [name]: `${SECRET}\n` });
      done.secrets.push(name);
    },
  ];
  return {
    done,
    act: () => acts[random(acts.length)](),
    whileStopped: () => done.whileStopped.push(edit(`later-${done.edits.length}.md`)),
  };
}

test.each(SEEDS)('seed %i: no secret is committed, and no work of the user is lost', async (seed) => {
  const random = seeded(seed);
  const box = nightOf(random);
  const { done, act, whileStopped } = userOf(box, random);
  const ledger = () => (box.exists(LEDGER) ? box.read(LEDGER) : '');
  let args = [
    'run',
    ...box.agentFlag,
    ...box.flags,
    '--light',
    '--keep-going',
    ...(seed % 3 ? ['--commit'] : ['--jobs', '3']),
  ];
  let output = '';
  for (let kills = random(3); !/"status":"passed"/.test(ledger()); kills--) {
    const { child, done: exited } = box.start(process.execPath, [CLI, ...args], { detached: true });
    for (let acts = kills > 0 ? 1 + random(3) : 4; acts > 0 && child.exitCode === null; acts--) {
      const due = Math.max(3, ledger().split('\n').length + random(6));
      while (child.exitCode === null && ledger().split('\n').length < due) await sleep(5);
      await sleep(random(150));
      act();
    }
    await sleep(random(300));
    if (kills > 0 && child.exitCode === null) process.kill(random(2) ? child.pid : -child.pid, 'SIGKILL');
    output += (await exited).all;
    if (kills <= 0 && !/paused: /.test(box.cli(['status']).stdout)) break;
    expect(kills, output).toBeGreaterThan(-3);
    // The agent outlives the runner by a moment.
    box.cli(['status']);
    whileStopped();
    args = ['run', '--resume'];
  }

  const history = box.git(
    'log',
    '--patch',
    '--reflog',
    '--branches',
    '--format=%s',
    '--no-merges',
    '--invert-grep',
    '--grep=^index on',
  );
  expect(history, output).not.toContain(SECRET);
  for (const name of done.secrets) expect(box.read(name), output).toBe(`${SECRET}\n`);
  for (const { file, line } of done.commits) {
    expect(box.git('show', `HEAD:${file}`), output).toContain(line);
    expect(box.read(file), output).toContain(line);
  }
  for (const { file, line } of done.whileStopped) {
    expect(box.read(file), output).toContain(line);
    expect(history, output).not.toContain(line);
  }
  const stashed = box.git('stash', 'list', '--patch');
  for (const line of done.stashes) expect(stashed, output).toContain(line);

  // An edit during a turn cannot be told from the agent's, so it may have been set aside with the story.
  const kept = () => box.run('sh', ['-c', 'cat *.md']).stdout + stashed;
  const missing = new Set(done.edits.filter((line) => !kept().includes(line)));
  const attempts = box.cli(['progress']).stdout.match(/(?<=^ {2})c\d+(?= .*an attempt)/gm) ?? [];
  for (const name of missing.size > 0 && seed % 3 ? attempts : []) {
    box.cli(['rollback', name]);
    for (const line of missing) if (kept().includes(line)) missing.delete(line);
  }
  expect([...missing], output).toEqual([]);
  expect(
    box
      .status()
      .stories.filter(({ passes }) => passes)
      .map(({ id }) => `${id}.txt`)
      .filter((name) => !history.includes(name)),
    output,
  ).toEqual([]);
});
