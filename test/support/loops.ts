import { expect } from 'vitest';
import { sandbox } from './fresh.ts';
import { Session } from './session.mjs';
import { CHECK, CLEANUP, FIX, INTAKE, SUM_PROJECT } from './sum-project.mjs';

/** The sum project, committed, and a session in it. */
export function project(files = {}, { git = true } = {}) {
  const box = sandbox().write({ ...SUM_PROJECT, ...files });
  if (git) box.commit();
  return { box, agent: new Session(box) };
}

/** The same, after the user has typed `/ralph` with these flags. */
export function armed(flags = `--verify "${CHECK}"`, files = {}) {
  const { box, agent } = project(files);
  expect(agent.type(`/ralph fix the failing test ${flags}`).context).toContain('is armed');
  return { box, agent };
}

/** A loop with only the `checks` and `integrity` gates. */
export function light(flags = '', files = {}) {
  return armed(`--light --verify "${CHECK}" ${flags}`, files);
}

export function succeeded(result) {
  expect(result.code, result.all).toBe(0);
  return result;
}

/** Everything that comes before the review. */
export function work({ box, agent }, edits: object = FIX) {
  succeeded(agent.run('start', INTAKE));
  box.write(edits);
  succeeded(agent.run('verify'));
  succeeded(agent.run('story', 'pass', 'US-001', '--evidence', 'the test passes'));
  succeeded(agent.run('record', CLEANUP));
}

export function closeEveryGate(loop, edits: object = FIX) {
  work(loop, edits);
  loop.agent.review();
  succeeded(loop.agent.run('complete'));
}

export function openGates(agent) {
  return agent.status().gates.flatMap((gate) => (gate.ok ? [] : gate.name));
}

export function expectPass(agent) {
  const stop = agent.stop();
  expect(stop.reason).toBeUndefined();
  expect(stop.notice).toMatch(/^Ralph: passed/);
  return stop.notice;
}

export function expectBlock(agent, cause) {
  const stop = agent.stop();
  expect(stop.blocked, stop.notice).toBe(true);
  expect(stop.reason).toMatch(cause);
  return stop.reason;
}

export function ledgerPath(agent) {
  return `.ralph-hooks/loops/${agent.status().id}/ledger.jsonl`;
}

/** Variables that put a process's clock this many minutes ahead. */
export function minutesLater(box, minutes) {
  const clock = `${box.folder}/clock-${minutes}.cjs`;
  box.write({
    [clock]: `const Real = Date;
globalThis.Date = class extends Real {
  constructor(...args) { super(...(args.length ? args : [Date.now()])); }
  static now() { return Real.now() + ${minutes * 60_000}; }
};`,
  });
  return { NODE_OPTIONS: `--require ${clock}` };
}
