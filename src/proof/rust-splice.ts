// Gives one version of a Rust file the inline tests of another.
import type { RustItem } from '../syntax/rust-items.ts';

/** Tells a test item that only moved to another module. It follows the code that it tests. */
export type HasMoved = (item: RustItem) => boolean;

const itemsOf = (item: RustItem | undefined): RustItem[] => item?.body?.items ?? [];
const leavesOf = (item: RustItem): RustItem[] => (item.body ? itemsOf(item).flatMap(leavesOf) : [item]);
const isImport = ({ name }: RustItem): boolean => name.startsWith('use_declaration');
/** The item itself, or what a module holds besides its imports. */
const contentOf = (item: RustItem): RustItem[] => leavesOf(item).filter((it) => it === item || !isImport(it));
const unindented = (text: string): string => text.trim().replace(/\s*\n\s*/g, '\n');

/** Takes each changed file's path with its two versions. */
export function movesAmong(files: { path: string; before: RustItem; after: RustItem }[]): HasMoved {
  const placesOf = (item: RustItem, module: string): [string, string][] => {
    if (item.body) return itemsOf(item).flatMap((it) => placesOf(it, item.isTest ? module : `${module} ${item.key}`));
    return item.isTest && !isImport(item) && !item.module ? [[unindented(item.text), module]] : [];
  };
  const [before = [], after = []] = (['before', 'after'] as const).map((side) =>
    files.flatMap((file) => placesOf(file[side], file.path)),
  );
  const onlyIn = (these: string[][], those: string[][]): Set<string | undefined> => {
    const known = new Set(those.map(String));
    return new Set(these.filter((place) => !known.has(String(place))).map(([text]) => text));
  };
  const [left, arrived] = [onlyIn(before, after), onlyIn(after, before)];
  return ({ text }) => left.has(unindented(text)) && arrived.has(unindented(text));
}

/** The text of `code` with the test items of `tests`. Those of a module that only one of them has follow the code. */
export function spliced(code: RustItem, tests: RustItem, hasMoved: HasMoved): string {
  const hasSameCode = codeOf(code, hasMoved) === codeOf(tests, hasMoved);
  return hasSameCode ? tests.text : withTestsOf(code, tests, hasMoved);
}

/** Imports alone do not count beside a change of the code: a refactor moves what they name. A new alias does count. */
export function testsDiffer(before: RustItem, after: RustItem, hasMoved: HasMoved): boolean {
  if (codeOf(before, hasMoved) === codeOf(after, hasMoved)) return before.text !== after.text;
  const isLeftAlone: HasMoved = (item) => hasMoved(item) || (isImport(item) && !/\bas\s+[^_\s]/.test(item.text));
  return withTestsOf(before, after, isLeftAlone) !== before.text;
}

/** All that stays when the tests are taken out. */
function codeOf(item: RustItem, hasMoved: HasMoved): string {
  if (item.isTest)
    return leavesOf(item)
      .flatMap((it) => (hasMoved(it) ? unindented(it.text) : []))
      .join('');
  if (!item.body) return item.text;
  const { head, items, tail } = item.body;
  const parts = items.map((it) => (it.isTest ? '' : it.gap.trim()) + codeOf(it, hasMoved));
  return head + parts.join('') + tail.trim();
}

function withTestsOf(code: RustItem | undefined, tests: RustItem, hasMoved: HasMoved): string {
  if (!tests.body || (code && !code.body)) return tests.text;
  const [own, theirs] = [itemsOf(code), itemsOf(tests)];
  const partners = new Map(theirs.map((item) => [item.key, item]));
  // An item that is code in either version, such as the twin of a `cfg(not(test))`, would be there twice or not at all.
  const codeNames = new Set([...own, ...theirs].flatMap((item) => (item.isTest ? [] : item.name)));
  const isSpliced = (item: RustItem): boolean =>
    item.isTest && (item.name.startsWith('impl_item') || !codeNames.has(item.name));

  // A macro must stand above its uses, so a new item goes above the one that follows it in its own file.
  const ownKeys = new Set(own.map(({ key }) => key));
  const newAbove = new Map<string, string>();
  let added = '';
  for (const item of theirs) {
    if (ownKeys.has(item.key)) {
      newAbove.set(item.key, added);
      added = '';
    } else if (isSpliced(item) && !contentOf(item).every(hasMoved)) {
      added += `\n${withTestsOf(undefined, item, hasMoved)}\n`;
    }
  }
  const textOf = (item: RustItem): string => {
    const partner = partners.get(item.key);
    if (partner)
      return isSpliced(item) || (!item.isTest && item.body && partner.body)
        ? withTestsOf(item, partner, hasMoved)
        : item.text;
    return isSpliced(item) && !contentOf(item).some(hasMoved) ? '' : item.text;
  };
  const frame = code?.body ?? tests.body;
  const items = own.map((item) => item.gap + (newAbove.get(item.key) ?? '') + textOf(item));
  return (tests.isTest ? tests.body : frame).head + items.join('') + added + frame.tail;
}
