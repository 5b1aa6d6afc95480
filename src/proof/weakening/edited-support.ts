// The helpers and fixtures whose edit may make a test easier to pass, and the tests that rest on them.
import { posix } from 'node:path';
import { mayDefineChecks } from '../../checks/definitions.ts';
import { digestOfMeaning } from '../../checks/meaning.ts';
import { valueAt } from '../../git/path-table.ts';
import type { Tree } from '../../git/snapshot.ts';
import type { Change } from '../../loop/tree.ts';
import { ancestorsOf } from '../../support/paths.ts';
import { grammarOf } from '../../syntax/grammars.ts';
import { gistOfShape } from '../../syntax/shape.ts';
import { caseSpansIn } from '../case-spans.ts';
import { holdsCases } from '../scan/baseline.ts';
import { ownerOf, resultFileOf, resultFilesUsing } from '../selection.ts';
import type { TestSideChange } from '../test-side.ts';
import type { EditedSupport } from '../verdict/tree-change.ts';
import { type ParsedChange, type ParsedTree, parsedChange } from './parsed-change.ts';
import { moduleMocksIn, sharedSetUpIn } from './statements.ts';

/** A runner loads these for tests that never mention them. */
const LOADED_UNASKED = /(?:^|\/)(?:conftest\.py$|__mocks__\/)/;
const READ_BY_NO_TEST = /\.(?:md|(?:git)?keep)$/;
const INLINE_TESTS = /^\s*#\[.*\btest\b/m;
const SNAPSHOT_START = /^(?=exports\[|# name: )/m;

/** A script or a config behind a check has a finding of its own. */
export async function editedSupport(parsed: ParsedChange): Promise<EditedSupport[]> {
  const found: EditedSupport[] = [];
  for (const change of parsed.changes) {
    const { path, kind } = change;
    if (mayDefineChecks(path) || READ_BY_NO_TEST.test(path) || (kind === 'added' && !grammarOf(path))) continue;
    const isWeaker =
      kind === 'deleted'
        ? await isLostUnseen(path, parsed)
        : kind === 'modified' && !(await keepsSupport(path, parsed));
    const isForAll = LOADED_UNASKED.test(path) && (isWeaker || kind !== 'modified');
    if (isForAll || (await changesSharedSetUp(path, parsed))) found.push({ change });
    else if (isWeaker) found.push({ change, usedBy: await usersOf(path, parsed.final) });
  }
  return found;
}

/** The same for Rust source that held tests. Its old tests are put beside its new code, so only they differ. */
export async function editedInlineSupport(base: Tree, final: Tree, sides: TestSideChange[]): Promise<EditedSupport[]> {
  const mixed = sides.filter(({ change, merge }) => merge && INLINE_TESTS.test(base.reader.read(change.path)));
  if (mixed.length === 0) return [];
  const read = (path: string): string => {
    const merge = mixed.find(({ change }) => change.path === path)?.merge;
    return merge?.(final.reader.read(path), base.reader.read(path)) ?? base.reader.read(path);
  };
  const changes = mixed.map(({ change }) => change);
  return editedSupport(await parsedChange({ ...base, reader: { read } }, final, changes));
}

/** A file with tests of its own may be a helper to others too. */
async function usersOf(path: string, tree: ParsedTree): Promise<string[] | undefined> {
  const direct = resultFilesUsing(path, tree);
  if (!direct) return undefined;
  const others = (await tree.importingTests(path)).filter((it) => holdsCases(tree.reader, it));
  return [...new Set([...direct, ...others.map(resultFileOf)])];
}

/** No other edit tells of a file that a pattern finds, such as one of a folder of cases. */
async function isLostUnseen(path: string, { base, final, changes }: ParsedChange): Promise<boolean> {
  const hasMoved = changes.some((it) => valueAt(final.listing, it.path) === valueAt(base.listing, path));
  const isOwnerGone = changes.some((it) => it.kind === 'deleted' && it.path !== path && it.path === ownerOf(path));
  if (hasMoved || isOwnerGone || holdsCases(base.reader, path)) return false;
  return (await base.graph.importersOf(path).next()).done === true;
}

async function keepsSupport(path: string, parsed: ParsedChange): Promise<boolean> {
  const texts = [parsed.base, parsed.final].map(({ reader }) => reader.read(path));
  // One that is binary, or too large to read, has changed in some way that we cannot see.
  if (texts.every((it) => it === '' || it.includes('\0'))) return false;
  const edit = await parsed.editOf(path);
  if (edit) return edit.keepsSetUp;
  const [before = '', after = ''] = texts.map((it) => besideCases(path, it));
  // Only a new snapshot is harmless. One more line in a seed or an expected output may be just what a test lacked.
  const meaningOf = (text: string): string => (/\.(?:json|ya?ml)$/.test(path) ? digestOfMeaning(path, text) : text);
  const entriesOf = (text: string): string[] => text.split(SNAPSHOT_START).map((it) => meaningOf(it.trim()));
  const now = new Set(entriesOf(after));
  return entriesOf(before).every((it) => now.has(it));
}

function besideCases(path: string, text: string): string {
  const lines = text.split('\n');
  for (const { start, end } of caseSpansIn(path, text)) lines.fill('', start, end);
  return lines.filter((it) => it.trim()).join('\n');
}

/** Most runners load every test file into one process, so what one does as it loads is done to all. */
async function changesSharedSetUp(path: string, { base, final, changes }: ParsedChange): Promise<boolean> {
  const [before, now] = [await sharedSetUpOf(path, base), await sharedSetUpOf(path, final)];
  if (now === before) return false;
  const isAmong = async (setUp: string, tree: ParsedTree, others: Change[]): Promise<boolean> =>
    (await Promise.all(others.map((it) => sharedSetUpOf(it.path, tree)))).includes(setUp);
  // One that has only moved out of a deleted file changes nothing.
  const deleted = changes.filter(({ kind }) => kind === 'deleted');
  if (deleted.some((it) => it.path === path)) return !(await isAmong(before, final, changes));
  return before !== '' || !(await isAmong(now, base, deleted));
}

async function sharedSetUpOf(path: string, tree: ParsedTree): Promise<string> {
  const root = (await tree.parsed(path))?.root;
  if (!root) return '';
  const isIsolated = /\.[cm]?[jt]sx?$/.test(path) && !sharesProcess(path, tree);
  // Bun keeps a file's hooks to that file, but not its mocks.
  const bunMocks = root.text.includes('bun:test') ? moduleMocksIn(root) : [];
  return (isIsolated ? bunMocks : sharedSetUpIn(root)).map((it) => gistOfShape(it)).join();
}

function sharesProcess(path: string, { reader }: Tree): boolean {
  const manifests = ancestorsOf(posix.dirname(path)).map((it) => reader.read(posix.join(it, 'package.json')));
  return manifests.some((it) => /"(?:mocha|jasmine)"/.test(it));
}
