// Each folder of test/fixtures/formats holds a loop as that format's release wrote it. None may ever be rewritten.
import { cpSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { LEDGER_VERSION } from '../../src/loop/events.ts';
import { expectPass, project, succeeded } from '../support/loops.ts';
import { CHECKOUT } from '../support/sandbox.mjs';
import { ADDS, FIX, HEADER } from '../support/sum-project.mjs';

const FORMATS = join(CHECKOUT, 'test/fixtures/formats');
const TREES = join(CHECKOUT, 'test/fixtures/stored-trees');

test('the current format has a fixture', () => {
  expect(readdirSync(FORMATS)).toContain(`v${LEDGER_VERSION}`);
});

test.each(readdirSync(FORMATS))('a paused loop of format %s opens whole, and passes on its old evidence', (format) => {
  const { box, agent } = project({ ...FIX, 'test/sum.test.js': HEADER + ADDS });
  cpSync(join(FORMATS, format), box.path('.ralph-hooks/loops'), { recursive: true });
  const { id, ...status } = succeeded(box.cli(['status', '--json'])).json;
  expect(status).toMatchObject({ task: 'fix the failing test', status: 'paused', iteration: 1 });

  succeeded(box.cli(['rebind-worktree']));
  agent.type(`/ralph resume ${id}`);
  expect(expectPass(agent)).toMatch(/failed before, passes now.*architect approved.*adding zero.*Make sum add/s);
});

test('a loop of format 1 has no stored baseline, so a check that goes green leaves its proof unknown', () => {
  const { box, agent } = project({ 'sum.js': 'exports.sum = (a, b) => b + a;\n', 'test/sum.test.js': HEADER + ADDS });
  cpSync(join(FORMATS, 'v1'), box.path('.ralph-hooks/loops'), { recursive: true });
  succeeded(box.cli(['rebind-worktree']));
  agent.type(`/ralph resume ${box.cli(['status', '--json']).json.id}`);
  succeeded(agent.run('verify'));
  expect(agent.status()).toMatchObject({ proof: 'unknown', tests: { passed: 1, fixed: [] } });
});

test.each(readdirSync(TREES))('stored trees of format %s open with their test results, and lead back', (format) => {
  const { box, agent } = project({ ...FIX, 'test/sum.test.js': HEADER + ADDS });
  cpSync(join(FORMATS, 'v2'), box.path('.ralph-hooks/loops'), { recursive: true });
  cpSync(join(TREES, format), box.path('.ralph-hooks/trees'), { recursive: true });
  succeeded(box.cli(['rebind-worktree']));
  agent.type(`/ralph resume ${box.cli(['status', '--json']).json.id}`);
  succeeded(agent.run('verify', '--force'));
  expect(agent.status()).toMatchObject({ proof: 'shown', tests: { before: { failed: 1 } } });
  succeeded(box.cli(['rollback', 'start']));
  expect(box.read('sum.js')).toContain('a - b');
});
