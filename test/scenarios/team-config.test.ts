import { symlinkSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { sandbox } from '../support/fresh.ts';
import { expectBlock } from '../support/loops.ts';
import { project as runnerProject } from '../support/runner-project.ts';
import { Session } from '../support/session.mjs';
import { CHECK, FIX, SUM_PROJECT } from '../support/sum-project.mjs';

const [ROOT, WEB] = ['.ralph-hooksrc.json', 'web/.ralph-hooksrc.json'];
/** It passes in a folder that holds one of the two files. */
const HERE = 'test -f ok || test -f fine';

/** Two packages on `main`, of which `web` passes, and a branch with one edit. */
function monorepo(files, links = {}) {
  const texts = Object.entries(files).map(([name, it]) => [name, typeof it === 'string' ? it : JSON.stringify(it)]);
  const box = sandbox().write({ 'web/ok': '', 'api/a.txt': '', ...Object.fromEntries(texts) });
  for (const [name, target] of Object.entries<string>(links)) symlinkSync(target, box.path(name));
  box.commit().git('checkout', '-q', '-b', 'work');
  return box.write({ 'web/notes.txt': 'work' });
}

function agentIn(box, cwd) {
  return Object.assign(new Session(box), { cwd, env: { CLAUDE_PROJECT_DIR: box.path(cwd) } });
}

const prove = (box, cwd, ...flags) => box.cli(['prove', '--base', 'main', ...flags], { cwd });
const configDiagnosis = (box, cwd = '.') =>
  box.cli(['doctor', '--host', 'claude', '--json'], { cwd }).json.checks.at(-1);

describe('one command in several folders', () => {
  const everywhere = { [ROOT]: { checks: ['web', 'api', '.'].map((cwd) => ({ run: HERE, cwd })) }, fine: '' };

  test.each(['.', 'api'])('runs whole in each, under the same names, from %s', (cwd) => {
    const { code, stdout } = prove(monorepo(everywhere), cwd);
    expect(stdout).toContain(`\`${HERE}\` in web/ exited 0`);
    expect(stdout).toContain(`\`${HERE} #2\` in api/ exited 1`);
    expect(stdout).toMatch(/#3`( in the top folder)? exited 0/);
    expect(code).toBe(1);
  });

  test("--verify runs in the loop's folder, at the start and later", () => {
    const files = { [ROOT]: { checks: [{ run: HERE, cwd: 'web' }] } };
    expect(prove(monorepo(files), 'api', '--verify', HERE).stdout).toContain(`\`${HERE} #2\` exited 1`);

    const agent = agentIn(monorepo(files), 'api');
    agent.type('/ralph fix it');
    agent.run('start', '--verify', HERE);
    agent.run('start', '--verify', HERE);
    expect(agent.run('verify').stdout.match(/^(?:PASS|FAIL)/gm)).toEqual(['PASS', 'FAIL']);
  });

  test('a package that lists an inherited check again gives it its own terms', () => {
    const box = monorepo({
      [ROOT]: { checks: [HERE] },
      [WEB]: { extends: '..', checks: [{ run: HERE, cwd: '.', final: true, reports: ['out.xml'] }] },
    });
    expect(box.cli(['run', 'fix it', '--agent', 'cat', '--dry-run', '--json'], { cwd: 'web' }).json.checks).toEqual([
      { command: HERE, by: 'config', final: true, reports: ['out.xml'] },
    ]);
  });
});

test('an agent in a green package is told that the red suite is the one at the top, as the report is', () => {
  const agent = agentIn(monorepo({ [ROOT]: { checks: [{ run: HERE, cwd: '.' }] } }), 'web');
  agent.type('/ralph fix it --light');
  agent.run('verify');
  expectBlock(agent, /checks: `.*` in the top folder exited 1.*Next: fix the cause \(`.*` in the top folder/s);

  const report = (format) => agent.run('report', '--format', format).stdout;
  expect(report('md')).toContain(`- \`${HERE}\` in the top folder: `);
  expect(report('md')).toContain(`Last failure, of \`${HERE}\` in the top folder:`);
  expect(report('html').match(/<\/code> in the top folder<\/(?:th|small)>/g)).toHaveLength(2);
  expect(JSON.parse(report('json'))).toMatchObject({ checks: [{ folder: '.' }], last_failure: { folder: '.' } });
});

describe('a cwd', () => {
  test.each(['gone', 'web/ok'])('that is no folder is warned of, and fails its check: %s', (cwd) => {
    const box = monorepo({ [ROOT]: { checks: [{ run: HERE, cwd }] } });
    const warning = `its \`cwd\`, ${cwd}, is not a folder`;
    expect(configDiagnosis(box).warnings).toEqual([expect.stringContaining(warning)]);
    expect(box.cli(['start', 'fix it']).stdout).toContain(warning);
    for (const result of [box.cli(['verify']), prove(box, '.')])
      expect(result).toMatchObject({ code: 1, stdout: expect.stringContaining(`${cwd}, which is not a folder`) });
  });

  test('may be a package that the branch adds', () => {
    const box = monorepo({ [ROOT]: { checks: [{ run: CHECK, cwd: 'sum' }] } });
    for (const [name, text] of Object.entries({ ...SUM_PROJECT, ...FIX })) box.write({ [`sum/${name}`]: text });
    const { code, all } = prove(box, '.');
    expect(code, all).toBe(0);
  });

  test('in an ignored clone brings that clone into the fingerprint', () => {
    const box = monorepo({ [ROOT]: { checks: [{ run: HERE, cwd: 'app' }] }, '.gitignore': 'app/', 'app/ok': '' });
    box.git('-C', 'app', 'init', '-q');
    box.cli(['start', 'fix it']);
    expect(box.cli(['verify']).code).toBe(0);
    box.remove('app/ok');
    expect(box.cli(['verify']).code).toBe(1);
  });
});

describe("prove reads the base's config as a loop would", () => {
  const base = { checks: [HERE] };

  test.each([
    ['a name with punctuation', { [WEB]: { extends: "../c#/it's, b.json" }, "c#/it's, b.json": base }, {}],
    ['folded YAML', { 'web/.ralph-hooksrc.yml': 'extends: >-\n  ../base.json\n', 'base.json': base }, {}],
    ['a list of imports', { [WEB]: { $import: ['a.json', 'b.json'] }, 'web/a.json': {}, 'web/b.json': base }, {}],
    ['a linked file', { 'base.json': base }, { [WEB]: '../base.json' }],
    ['a linked folder', { [WEB]: { extends: '../link' }, [`tools/${ROOT}`]: base }, { link: 'tools' }],
  ])('through %s', (_, files, links) => {
    const box = monorepo(files, links);
    for (const name of Object.keys(files)) box.write({ [name]: '{"checks": ["test -f other"]}' });
    expect(prove(box, 'web').stdout).toMatch(/`test -f ok \|\| test -f fine`.* exited 0/);
  });

  test.each([
    [{ 'web/.Ralph-hooksrc': base }, {}, 'main:web/.Ralph-hooksrc has capitals'],
    [{}, { [WEB]: '../../outside.json' }, `main:${WEB} leads to no file`],
    [{ [WEB]: { extends: 'a.json' }, 'web/a.json': { extends: '.' } }, {}, 'in a cycle'],
  ])('and does not fall back on the root for %j %j', (files, links, cause) => {
    const result = prove(monorepo({ [ROOT]: base, ...files }, links), 'web');
    expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
  });
});

describe('doctor', () => {
  test.each([
    [{ checks: ['npm test || true'] }, `${ROOT}: \`npm test || true\` cannot fail`],
    [{ host: 'claud' }, 'cannot start "claud"'],
  ])('fails on %j, which a loop or a run would refuse', (config, cause) => {
    const problems = [{ kind: 'config', problem: expect.stringContaining(cause) }];
    expect(configDiagnosis(monorepo({ [ROOT]: config }))).toMatchObject({ ok: false, problems });
  });

  test('warns of a hidden protect, and of a cap that cannot hold', () => {
    const box = monorepo({ [ROOT]: { protect: ['api/**'] }, [WEB]: { host: 'codex', maxCost: 5 } });
    expect(configDiagnosis(box, 'web').ok).toBe(true);
    expect(box.cli(['doctor'], { cwd: 'web' }).stdout).toMatch(/Warning: .* protects api.*\n.*Warning: .*maxCost/);
  });
});

test('run says that a shared cap does not hold, and goes on after its agent has broken the config', () => {
  const files = { [ROOT]: '{"checks": ["grep -q fixed code.txt"], "maxCost": 5}' };
  const box = runnerProject(`echo '{broken' > ${ROOT}`, { files });
  expect(box.ralph('fix it', '--light', '--max-iterations', '1').all).toContain('maxCost does not hold');
  const launches = box.launches();
  box.cli(['run', '--resume', '--add', '1']);
  expect(box.launches()).toBeGreaterThan(launches);
  box.cli(['run', '--resume', '--add', '1', '--agent', 'touch other']);
  expect(box.exists('other')).toBe(true);
});

test('a check that fails in another folder is named with that folder, to the agent and to the user', () => {
  const box = monorepo({ [ROOT]: { checks: [{ run: HERE, cwd: 'api' }] } });
  const agent = agentIn(box, '.');
  agent.type('/ralph fix it --light');

  expect(agent.run('verify').all).toContain(`FAIL \`${HERE}\` in api/ exited 1`);
  expectBlock(agent, /Last failure: `.*` in api\/ exited 1/);
  expect(box.cli(['status']).stdout).toContain(`Last failure: \`${HERE}\` in api/ exited 1`);
});
