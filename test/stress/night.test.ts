import { readdirSync, readFileSync, statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { PASS, storyProject, WRITE } from '../support/runner-project.ts';
import { CLI } from '../support/sandbox.mjs';

/** For each of the two tests. `NIGHT_KILLS=100` is the full count. */
const KILLS = Number(process.env.NIGHT_KILLS ?? 6);
const TIMEOUT = { timeout: 120_000 + KILLS * 20_000 };
const LEDGER = '.ralph-hooks/loops/night/ledger.jsonl';
const STORIES = ['A', 'B', 'C', 'D:A'];

const random = (below) => Math.floor(Math.random() * below);
const ledgerOf = (box) => (box.exists(LEDGER) ? box.read(LEDGER) : '');

/** Kills the command some time after `isDue`: alone, or with its process group. False if it ended first. */
async function kill(box, args, isDue, withinMs) {
  const { child, done } = box.start(process.execPath, [CLI, ...args], { detached: true });
  while (child.exitCode === null && !isDue()) await sleep(2);
  await sleep(random(withinMs));
  if (child.exitCode === null) process.kill(random(2) ? child.pid : -child.pid, 'SIGKILL');
  return (await done).code === null;
}

test('a parallel run that is killed at random loses no finished story and nothing of the user', TIMEOUT, async () => {
  for (let kills = 0; kills < KILLS; ) {
    const box = storyProject(
      `[ -e $OUT/done.$S ] && touch $OUT/redone; sed -i.local "s/^$S.*/$S done/" code.txt; rm code.txt.local
      ${WRITE}; ${PASS} && touch $OUT/done.$S`,
      STORIES,
      { files: { 'code.txt': 'A\n\n\nB\n\n\nC\n\n\nD\n', '.gitignore': '*.local\n' } },
    );
    const mine = { 'key.local': 'ignored\n' };
    box.write(mine);
    let args = ['run', ...box.agentFlag, ...box.flags, '--light', '--jobs', '3'];
    while (kills < KILLS && !ledgerOf(box).includes('"status":"passed"')) {
      const due = Math.max(5, ledgerOf(box).split('\n').length + random(8));
      if (await kill(box, args, () => ledgerOf(box).split('\n').length >= due, 600)) kills++;
      args = ['run', '--resume'];
      if (ledgerOf(box).includes('"status":"passed"') || random(2)) continue;
      box.write(Object.assign(mine, { [`mine-${kills}.md`]: `written after kill ${kills}\n` }));
    }
    const last = box.cli(args);
    const story = `${last.all}\n${box.cli(['progress']).stdout}`;

    const untracked = Object.keys(mine).flatMap((name) => (name.endsWith('.md') ? `?? ${name}` : []));
    expect([box.cli(['audit']).code, box.exists(box.outside('redone'))], story).toEqual([0, false]);
    expect(box.litter().sort(), story).toEqual(untracked.sort());
    expect(box.git('show', '@:code.txt'), story).toBe('A done\n\n\nB done\n\n\nC done\n\n\nD done');
    expect(box.subjects().sort(), story).toEqual(['A: Write A', 'B: Write B', 'C: Write C', 'D: Write D']);
    for (const [name, content] of Object.entries(mine)) expect(box.read(name), story).toBe(content);
  }
});

test('after a rollback that is killed in the middle, --undo brings back every byte', TIMEOUT, async () => {
  const many = (folder, text) =>
    Object.fromEntries(Array.from({ length: 150 }, (_, n) => [`${folder}/${n % 9}/${n}.md`, `${text} ${n}\n`]));
  const box = storyProject(`${WRITE}; ${PASS}`, ['A'], { files: { ...many('kept', 'old'), ...many('gone', 'old') } });
  box.night();
  box.remove('gone');
  box.write({ ...many('kept', 'new'), ...many('added', 'new'), '.gitignore': '*.local\n', 'key.local': 'ignored\n' });
  const files = () =>
    readdirSync(box.project, { recursive: true })
      .filter((path) => !/^\.(git|ralph-hooks)\//.test(path) && path !== 'prd.json')
      .flatMap((path) => (statSync(box.path(path)).isFile() ? `${path} ${readFileSync(box.path(path), 'hex')}` : []))
      .sort();

  let [kills, halfway] = [0, 0];
  while (kills < KILLS || halfway === 0) {
    const before = box.write({ 'mine.md': `${Math.random()}\n` }) && files();
    const { length } = ledgerOf(box);
    const hasBegun = () => ledgerOf(box).includes('rollback-began', length);
    const [isDue, withinMs] = random(5) ? [hasBegun, 60] : [() => true, 600];
    if (await kill(box, ['rollback', 'start'], isDue, withinMs)) kills++;
    if (hasBegun() && !ledgerOf(box).includes('rolled-back', length)) halfway++;
    const { all } = box.cli(['rollback', '--undo']);

    expect(files(), all).toEqual(before);
    expect(box.status().stories[0].passes).toBe(true);
  }
  console.log(`${halfway} of ${kills} kills came while files were being replaced.`);
});
