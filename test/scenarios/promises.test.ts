// The two promises: what a release stored keeps opening, and what it accepted, printed and installed keeps working.
// Each folder of test/fixtures/released was recorded from that release's build, and may never be rewritten.
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { keysOf, project, runLine } from '../fixtures/released/recording.mjs';
import { sandbox } from '../support/fresh.ts';
import { expectBlock, expectPass, succeeded } from '../support/loops.ts';
import { ourCommands, selfTest } from '../support/machine.ts';
import { CHECKOUT } from '../support/sandbox.mjs';
import { InstalledSession, Session } from '../support/session.mjs';
import { CHECK, CLEANUP, FIX } from '../support/sum-project.mjs';

const RELEASED = join(CHECKOUT, 'test/fixtures/released');
const RELEASES = readdirSync(RELEASED).filter((name) => /^\d/.test(name));

const digest = (text) => createHash('sha1').update(text).digest('hex').slice(0, 12);
const missingKeys = (keys, json) => keys.filter((key) => !keysOf(json).includes(key));

/** Puts a stored loop back, home folder and all. Only its folder and its times change, and the checksums with them. */
function restore({ folder, at, status, files }) {
  const box = project(sandbox());
  const root = join(folder, 'project');
  const moved = (text) =>
    text
      .replaceAll(folder, box.folder)
      .replaceAll(digest(root), digest(box.project))
      .replaceAll(digest(join(root, status.id)), digest(box.path(status.id)));
  const age = Date.now() - Date.parse(at);
  const justWritten = (ledger) => {
    let sum = '';
    return ledger
      .replace(/(?<="at":")[^"]+/g, (time) => new Date(Date.parse(time) + age).toISOString())
      .replace(/^(.*),"sum":"\w+"}$/gm, (_, body) => {
        sum = digest(sum + body);
        return `${body},"sum":"${sum}"}`;
      });
  };
  for (const [name, text] of Object.entries(files)) {
    // Here that process id is a stranger's.
    if (name.endsWith('runner.pid')) continue;
    box.write({ [join(box.folder, moved(name))]: name.endsWith('.jsonl') ? justWritten(moved(text)) : moved(text) });
  }
  return box;
}

/** Takes an open or blocked loop of each driver to its pass. */
const FINISH = {
  hook(box, isBlocked) {
    const agent = new Session(box);
    if (isBlocked) agent.type('/ralph resume');
    else expectBlock(agent, /sum/);
    box.write(FIX);
    succeeded(agent.run('verify'));
    succeeded(agent.run('story', 'pass', 'US-001', '--evidence', 'sum.js:1'));
    succeeded(agent.run('record', CLEANUP));
    agent.review();
    succeeded(agent.run('complete'));
    expectPass(agent);
    expect(JSON.parse(box.read('prd.json')).userStories[0].passes).toBe(true);
  },
  manual(box, isBlocked) {
    if (isBlocked) succeeded(box.cli(['resume']));
    succeeded(box.write(FIX).cli(['verify']));
    expect(box.cli(['next', '--json']).json.status).toBe('passed');
  },
  verifier(box, isBlocked) {
    if (isBlocked) succeeded(box.cli(['resume']));
    expect(box.cli(['next', '--json']).json).toMatchObject({ round: 2, best_score: 40 });
    const { code, json } = box.write(FIX).cli(['check', '--verifier-exit', '0', '--score', '90', '--json']);
    expect([code, json.status]).toEqual([4, 'passed']);
  },
  run(box) {
    succeeded(box.cli(['run', '--resume', '--agent', `echo '${FIX['sum.js'].trim()}' > sum.js`]));
  },
};

describe.each(RELEASES)('release %s', (release) => {
  const recorded = (name) => JSON.parse(readFileSync(join(RELEASED, release, `${name}.json`), 'utf8'));
  const loops = Object.keys(FINISH).flatMap((driver) => ['running', 'blocked', 'passed'].map((it) => [it, driver]));

  test.each(loops)('its %s %s loop opens as it was, and ends with a pass that audit accepts', (status, driver) => {
    const recording = recorded(`${driver}-${status}`);
    const box = restore(recording);
    const shown = succeeded(box.cli(['status', '--json'])).json;
    const facts = ['id', 'task', 'status', 'driver', 'iteration', 'max_iterations', 'tree', 'baseline_tree', 'stories'];
    expect(shown).toMatchObject(Object.fromEntries(facts.map((key) => [key, recording.status[key]])));
    expect(missingKeys(keysOf(recording.status), shown)).toEqual([]);

    if (status !== 'passed') FINISH[driver](box, status === 'blocked');
    succeeded(box.cli(['audit', '--id', shown.id]));
  });

  test.each(recorded('commands').map((lines) => [lines]))(
    'its commands and flags give the same exit codes and JSON keys (list %$)',
    (lines) => {
      const box = project(sandbox());
      for (const { line, exit, keys } of lines) {
        const result = runLine(box, line);
        const said = `${line}\n${result.all}`;
        expect.soft(result.code, said).toBe(exit);
        // A crash has the exit code of a refusal.
        expect.soft(result.stderr, line).not.toMatch(/^ +at .*:\d+/m);
        if (keys) expect.soft(missingKeys(keys.split(' '), result.json), said).toEqual([]);
      }
    },
  );

  test('its config keys still take effect', () => {
    const config = {
      $schema: 'config.schema.json',
      checks: [CHECK],
      maxIterations: 7,
      maxMinutes: 8,
      stallWindow: 9,
      protect: ['prd.json'],
      ignore: ['notes.txt'],
      deslop: false,
      light: true,
    };
    expect(Object.keys(config)).toEqual(expect.arrayContaining(Object.keys(recorded('config.schema').properties)));
    const box = project(sandbox().write({ '.ralph-hooksrc.json': JSON.stringify(config) }));
    const started = succeeded(box.cli(['start', 'fix sum', '--json'])).json;
    expect(started).toMatchObject({ checks: [{ command: CHECK }], max_iterations: 7, max_minutes: 8 });
    expect(started.gates.map(({ name }) => name)).toEqual(['checks', 'integrity']);
    expect(box.write({ 'notes.txt': 'ignored' }).cli(['status', '--json']).json.tree).toBe(started.tree);
    expect(box.write({ 'prd.json': '{}' }).cli(['status']).stdout).toContain('protected');
  });

  test("the hook commands that its install wrote run today's hooks", () => {
    const box = restore(recorded('hook-running'));
    succeeded(box.cli(['install', '--yes', '--host', 'claude']));
    for (const [name, text] of Object.entries(recorded('hook-settings'))) {
      const path = join(box.folder, name);
      // A project's commands differ from the user's only in their last word, so one host stands for all.
      if (name.startsWith('project/') && !name.includes('.claude')) continue;
      box.write({ [path]: text });
      const commands = ourCommands(path);
      expect(commands, name).not.toEqual([]);
      for (const command of commands) expect(selfTest(box, command).stdout, command).toContain('ralph-hooks ok');
    }
    expectBlock(new InstalledSession(box), /sum/);
  });
});
