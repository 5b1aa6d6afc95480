import { lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { onTestFinished } from 'vitest';
import { placeOf } from '../../src/git/place.ts';
import { takeSnapshot } from '../../src/git/snapshot.ts';
import { restoreTree } from '../../src/git/trees/restore.ts';
import { captureBaseline } from '../../src/proof/scan/baseline.ts';
import { scanTree } from '../../src/proof/scan/scan.ts';
import { ScratchCheckout } from '../../src/scratch/checkout.ts';
import { ScratchFolder } from '../../src/scratch/folder.ts';
import { treeStoreOf } from '../../src/store/trees.ts';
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

/** The project's tree store, as a new process would open it. */
export function storeOf(box) {
  return treeStoreOf({ root: box.project }, placeOf(box.project));
}

/** Saves the tree as it is now, and returns its fingerprint. */
export function save(box, rules = {}) {
  const now = snapshot(box, rules);
  storeOf(box).save(now);
  return now.tree;
}

export function restore(box, saved, rules = {}) {
  return restoreTree(storeOf(box), saved, snapshot(box, rules));
}

/** What `use` makes of a scratch checkout of this tree, or of the stored one with this fingerprint. */
export function inCheckout(box, content, use) {
  const folder = new ScratchFolder(box.project);
  try {
    return use(new ScratchCheckout(content.files ? content : storeOf(box).open(content), snapshot(box), folder.path));
  } finally {
    folder.remove();
  }
}

/** Every file's permissions and bytes, and every link's target, outside `.git` and our own folder. */
export function contentOf(folder, content = {}, prefix = '') {
  for (const name of readdirSync(Buffer.from(`${folder}/${prefix}`, 'latin1'), 'latin1')) {
    if (name === '.git' || name === '.ralph-hooks') continue;
    const path = Buffer.from(`${folder}/${prefix}${name}`, 'latin1');
    const stat = lstatSync(path);
    if (stat.isDirectory()) contentOf(folder, content, `${prefix}${name}/`);
    else if (stat.isSymbolicLink()) content[prefix + name] = `-> ${readlinkSync(path)}`;
    else content[prefix + name] = `${(stat.mode & 0o777).toString(8)} ${readFileSync(path, 'latin1')}`;
  }
  return content;
}
