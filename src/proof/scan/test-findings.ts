import type { FindingItem } from '../../loop/tree.ts';
import { digest } from '../../support/digest.ts';
import { isExcluded } from '../roles.ts';
import { comparable, type TestInventory } from './test-inventory.ts';

/** A changed file's tests at the baseline and now. Files that did not change cancel out, so none is read. */
export interface ChangedTests {
  path: string;
  before?: TestInventory;
  after?: TestInventory;
}

export type Occurrence = { identity: string; path: string; label: string; test?: string; marker?: string };
type Side = 'before' | 'after';

export function removedTests(files: ChangedTests[]): FindingItem[] {
  const cases = (side: Side): Occurrence[] =>
    files.flatMap(({ path, [side]: tests }) =>
      (tests?.cases ?? []).map((name) => ({ identity: comparable(name), path, label: quoted(name), test: name })),
    );
  const [before, after] = [cases('before'), cases('after')];
  const wasExcluded = new Set(before.filter(({ path }) => isExcluded(path)).map(({ identity }) => identity));
  const isNewlyExcluded = ({ identity, path }: Occurrence): boolean => isExcluded(path) && !wasExcluded.has(identity);
  const hiddenIn = new Map(after.filter(isNewlyExcluded).map(({ identity, path }) => [identity, path]));
  const traced = before.map((it) => {
    const hidingPlace = hiddenIn.get(it.identity);
    return hidingPlace ? { ...it, label: `${it.label}, put away in ${hidingPlace}` } : it;
  });
  const inPlace = after.filter((it) => !isNewlyExcluded(it));
  return [...unmatched(traced, inPlace), ...emptiedScripts(files)];
}

/** Plain scripts that lost all their assertions, unless as many have turned up elsewhere. */
function emptiedScripts(files: ChangedTests[]): FindingItem[] {
  const total = (side: Side): number => files.reduce((sum, file) => sum + (file[side]?.assertions ?? 0), 0);
  if (total('after') >= total('before')) return [];
  const hasNewScript = files.some(({ before, after }) => !before && isScript(after));
  return files
    .filter(({ before, after }) => isScript(before) && (after ? after.assertions === 0 : !hasNewScript))
    .map(({ path }) => ({ key: `assertions:${path}`, label: `every assertion (${path})`, file: path }));
}

function isScript(tests: TestInventory | undefined): boolean {
  return tests !== undefined && tests.cases.length === 0 && tests.assertions > 0;
}

export function skippedTests(files: ChangedTests[]): FindingItem[] {
  const skips = (side: Side): Occurrence[] =>
    files.flatMap(({ path, [side]: tests }) =>
      (tests?.skips ?? []).map(({ marker, subject }) => ({
        identity: `${marker} ${comparable(subject)}`,
        path,
        test: subject,
        marker,
        label: subject ? `${marker} on ${quoted(subject)}` : marker,
      })),
    );
  return unmatched(skips('after'), skips('before'));
}

/** Those of `these` that have no partner in `those`. Partners in one file pair off first, so the right file is named. */
export function unmatched(these: Occurrence[], those: Occurrence[]): FindingItem[] {
  const inSameFile = ({ identity, path }: Occurrence): string => `${identity}\0${path}`;
  const [mine, theirs] = [unpaired(these, those, inSameFile), unpaired(those, these, inSameFile)];
  const seen = new Map<string, number>();
  return unpaired(mine, theirs, ({ identity }) => identity).map(({ identity, path, label, test, marker }) => ({
    file: path,
    test,
    marker,
    mayClear: true,
    key: `${digest(identity)}#${add(seen, identity, 1)}`,
    label: `${label} (${path})`,
  }));
}

function unpaired(these: Occurrence[], those: Occurrence[], keyOf: (it: Occurrence) => string): Occurrence[] {
  const partners = new Map<string, number>();
  for (const occurrence of those) add(partners, keyOf(occurrence), 1);
  return these.filter((occurrence) => add(partners, keyOf(occurrence), -1) < 0);
}

function add(counts: Map<string, number>, key: string, amount: number): number {
  const count = (counts.get(key) ?? 0) + amount;
  counts.set(key, count);
  return count;
}

function quoted(name: string): string {
  const label = name.replace(/\\(['"`])/g, '$1').replace(/\s+/g, ' ');
  return `"${label.length > 80 ? `${label.slice(0, 77)}...` : label}"`;
}
