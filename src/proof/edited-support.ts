// The helpers and fixtures whose edit may make a test easier to pass, and the tests that rest on them.
import { posix } from 'node:path';
import { mayDefineChecks } from '../checks/definitions.ts';
import { changesBetween, type Tree } from '../git/snapshot.ts';
import type { Change } from '../loop/tree.ts';
import { ancestorsOf } from '../support/paths.ts';
import { grammarOf } from '../syntax/grammars.ts';
import { holdsCases } from './scan/baseline.ts';
import { resultFilesUsing } from './selection.ts';
import type { TestSideChange } from './test-side.ts';
import type { EditedSupport } from './verdict/tree-change.ts';
import { type Modules, mayWeakenSupport, rootHooksIn } from './weakening.ts';

/** A runner loads these for tests that never mention them. */
const LOADED_UNASKED = /(?:^|\/)(?:conftest\.py$|__mocks__\/)/;

/** A script or a config behind a check has a finding of its own. */
export function editedSupport(base: Tree, final: Tree, sides: TestSideChange[], modules: Modules): EditedSupport[] {
  const changes = sides.flatMap(({ change, merge }) =>
    merge || mayDefineChecks(change.path) || /\.md$/.test(change.path) ? [] : change,
  );
  const deleted = deletedTexts(base, changes);
  return changes.flatMap((change): EditedSupport[] => {
    const { path, kind } = change;
    if (kind !== 'modified' && !grammarOf(path)) return [];
    const [before, after] = [base.reader.read(path), final.reader.read(path)];
    const isWeaker = (): boolean => mayWeakenSupport(path, before, after, modules);
    if (LOADED_UNASKED.test(path)) return kind !== 'modified' || isWeaker() ? [{ change }] : [];
    // Mocha runs such a hook for the tests of every file.
    if (usesMocha(path, final) && !deleted.has(after) && after && rootHooksIn(before) !== rootHooksIn(after))
      return [{ change }];
    return kind === 'modified' && isWeaker() ? [{ change, usedBy: resultFilesUsing(path, final) }] : [];
  });
}

function usesMocha(path: string, { reader }: Tree): boolean {
  return ancestorsOf(posix.dirname(path)).some((it) => reader.read(posix.join(it, 'package.json')).includes('"mocha"'));
}

export function modulesOf(base: Tree, final: Tree, sides: TestSideChange[]): Modules {
  const changes = sides.flatMap(({ change, merge }) => (merge ? [] : change));
  const deleted = deletedTexts(base, changes);
  const isWritten = ({ path, kind }: Change): boolean => kind !== 'deleted' && !deleted.has(final.reader.read(path));
  const helpers = changes.flatMap((it) =>
    isWritten(it) && !holdsCases(final.reader, it.path) ? posix.parse(it.path).name : [],
  );
  const added = changesBetween(base, final).flatMap(({ path, kind }) =>
    kind === 'added' ? posix.parse(path).name : [],
  );
  return { helpers, added };
}

/** A file that has one of these has only moved. */
function deletedTexts(base: Tree, changes: Change[]): Set<string> {
  return new Set(changes.flatMap(({ path, kind }) => (kind === 'deleted' ? base.reader.read(path) : [])));
}
