import { toRaw } from '../git/raw-path.ts';
import { changesBetween } from '../git/snapshot.ts';
import { MODE } from '../git/trees/files.ts';
import { type StoredTree, withPathsOf } from '../git/trees/stored-tree.ts';
import { canaryOf, toolsAloneOf } from './canary.ts';
import { addedPackages } from './dependency-edits.ts';
import type { Experiment } from './experiments.ts';
import type { TestSideChange } from './test-side.ts';

/** The tree for each kind of run: each pairing of one tree's code with one's test side. */
export function crossTrees(
  base: StoredTree,
  final: StoredTree,
  testSide: TestSideChange[],
): Record<Experiment['of'], StoredTree> {
  const paths = testSide.map(({ change }) => toRaw(change.path));
  const cross = (code: StoredTree, tests: StoredTree): StoredTree => {
    const files = new Map(tests.files);
    for (const { change, merge } of testSide) {
      const own = code.files.get(toRaw(change.path));
      if (!merge || !own) continue;
      const [codeText = '', testsText = ''] = [code, tests].map(({ reader }) => reader.read(change.path));
      const text = merge(codeText, testsText);
      // A file that is wholly the tests' keeps its bytes, so that the tree is known if it has been run before.
      if (text === testsText) continue;
      const mode = own.mode === MODE.link ? MODE.plain : own.mode;
      files.set(toRaw(change.path), { mode, blob: final.repository.writeBlob(Buffer.from(text)) });
    }
    return withPathsOf(code, { ...tests, files }, paths);
  };
  const packages = testSide.length > 0 ? addedPackages(base, final, changesBetween(base, final)) : [];
  const oldTests = cross(final, base);
  const newTests = withPathsOf(cross(base, final), final, packages.map(toRaw));
  const canary = canaryOf(final);
  return {
    baseline: base,
    'old-tests': oldTests,
    'old-repeat': oldTests,
    'new-tests': newTests,
    repeat: newTests,
    control: final,
    canary,
    'tools-alone': toolsAloneOf(canary),
  };
}
