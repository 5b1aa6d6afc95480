import { onTestFinished } from 'vitest';
import { captureBaseline } from '../../src/integrity/baseline.ts';
import { scanTree } from '../../src/integrity/scan.ts';
import { takeSnapshot } from '../../src/tree/snapshot.ts';
import { sandbox } from './fresh.ts';

/** A sandbox whose environment this process takes on, so that git run in-process sees the throwaway home too. */
export function project(files = {}) {
  const box = sandbox().write(files);
  const outer = { ...process.env };
  replaceEnv(box.env);
  onTestFinished(() => replaceEnv(outer));
  return box;
}

function replaceEnv(env) {
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, env);
}

export function snapshot(box, rules = {}) {
  return takeSnapshot(box.project, { ignore: [], leaveOut: [], ...rules });
}

export function tree(box, rules = {}) {
  return snapshot(box, rules).tree;
}

/** Takes the baseline now, and returns a function that scans the tree against it. */
export function watch(box, rules = {}) {
  const baseline = captureBaseline(snapshot(box));
  return () => scanTree(baseline, snapshot(box), { folder: box.project, checks: [], protect: [], ...rules });
}

/** `{kind: [label]}` */
export function labels({ findings }) {
  return Object.fromEntries(findings.map(({ kind, items }) => [kind, items.map(({ label }) => label)]));
}
