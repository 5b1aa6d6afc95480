import { diffLines } from 'diff';
import { digestOfMeaning } from '../checks/meaning.ts';
import { languageOf, suppressionsIn } from '../checks/toolchains/table.ts';
import { changesBetween, type Tree } from '../git/snapshot.ts';
import type { Change, FindingItem } from '../loop/tree.ts';
import { caseSpansIn } from './case-spans.ts';
import { docExamplesIn, untitledExamplesIn } from './doc-examples.ts';
import { gistOf } from './outline.ts';
import { vendoredIn } from './roles.ts';
import { type Occurrence, unmatched } from './scan/test-findings.ts';
import { comparable } from './scan/test-inventory.ts';
import type { CaseEdit, EditedCase } from './verdict/table-rows.ts';
import { mayReturnEarly, mayWeakenCase } from './weakening.ts';

const MAX_LINES = 8;
const LONGEST_LINE = 160;

/** Suppression markers that the final tree has more of than the base. One that only moved is none. */
export function addedSuppressions(base: Tree, final: Tree): FindingItem[] {
  const files = changedTexts(base, final);
  const markers = (side: 'before' | 'after'): Occurrence[] =>
    files.flatMap(({ path, [side]: text }) =>
      suppressionsIn(path, text).map((label) => ({ identity: label.replace(/\s/g, ''), path, label, marker: label })),
    );
  return unmatched(markers('after'), markers('before'));
}

/** The cases that both trees have, in the same file, with different bodies. A change of layout or quotes is none. */
export function changedCases(base: Tree, final: Tree): EditedCase[] {
  return changedTexts(base, final, languageOf).flatMap(({ path, before, after }) => {
    const [old, now] = [bodiesIn(path, before), bodiesIn(path, after)];
    const changed = [...now.keys()].filter((name) => old.has(name) && gistOf(old.get(name)) !== gistOf(now.get(name)));
    return changed.map((name) => {
      const [was = '', is = ''] = [old.get(name), now.get(name)];
      return {
        path,
        name,
        edit: editOf(was, is),
        mayBeWeaker: mayWeakenCase(was, is),
        mayReturnEarly: mayReturnEarly(was),
      };
    });
  });
}

/** The files in which an example that may run as a test was edited or removed. */
export function filesWithEditedExamples(base: Tree, final: Tree): string[] {
  return changedTexts(base, final).flatMap(({ path, before, after }) => {
    const now = untitledExamplesIn(path, after).join();
    return untitledExamplesIn(path, before).every((example) => now.includes(example)) ? [] : path;
  });
}

function editOf(before = '', after = ''): CaseEdit | undefined {
  const parts = diffLines(`${before}\n`, `${after}\n`, { ignoreWhitespace: true, maxEditLength: 2000 });
  const text = parts?.map(({ added, removed, value }) => (added || removed ? value : '\0')).join('');
  const removed = parts?.flatMap((part) => (part.removed ? part.value : [])).join('') ?? '';
  return text ? { removed, hunks: text.split('\0').filter((hunk) => hunk.trim()) } : undefined;
}

/**
 * Returns a function that gives a few `-` and `+` lines of these files: those of a test, if its body changed, or else
 * those of the likeliest file. It takes the test's name as a runner gives it, with its file, groups or parameters.
 */
export function changedLinesIn(base: Tree, final: Tree, paths: string[]): (testName: string) => string {
  const wanted = new Set(paths);
  const files = changedTexts(base, final, (path) => wanted.has(path));
  const cases = files.flatMap(({ path, before, after }) => {
    const now = bodiesIn(path, after);
    return [...bodiesIn(path, before)].map(([name, body]) => {
      return { title: comparable(name), path, before: body, after: now.get(name) ?? '' };
    });
  });
  return (testName) => {
    const fullTitle = comparable(testName);
    const named = cases.filter(({ title }) => fullTitle.includes(title));
    const longest = named.reduce((most, { title }) => Math.max(most, title.length), 0);
    const namesakes = named.filter(({ title }) => title.length === longest);
    const inItsFile = namesakes.filter(({ path }) => testName.includes(path));
    const own = inItsFile.length > 0 ? inItsFile : namesakes;
    const itsFiles = files.filter(({ path }) => own.some((it) => it.path === path) || testName.includes(path));
    const snapshots = files.filter(({ path }) => own.some(({ title }) => comparable(path).includes(title)));
    // A file that only grew, as by another test, is the least likely cause.
    const edited = [...itsFiles, ...files].filter(({ before, after }) => hasLostLine(before, after));
    const likeliest = [...own, ...snapshots.filter((it) => edited.includes(it)), ...edited, ...itsFiles, ...files];
    const { before = '', after = '' } = likeliest.find((it) => it.before.trim() !== it.after.trim()) ?? {};
    return firstChangedLines(before, after);
  };
}

/** Every test and every other line of the file is as it was, but for its imports. */
export function onlyGainedCases(path: string, before: string, after: string): boolean {
  const withoutImports = (text: string): string => text.replace(/^.*\b(?:import|require)\b.*$/gm, '');
  const now = bodiesIn(path, after);
  const areCasesKept = [...bodiesIn(path, before)].every(([name, body]) => now.get(name)?.trim() === body.trim());
  return areCasesKept && !hasLostLine(withoutImports(before), `${withoutImports(after)}\n`);
}

function hasLostLine(before: string, after: string): boolean {
  const kept = new Set(after.split('\n'));
  return before !== '' && before.split('\n').some((line) => !kept.has(line));
}

function firstChangedLines(before: string, after: string): string {
  const parts = diffLines(`${before}\n`, `${after}\n`, { ignoreWhitespace: true, maxEditLength: 2000 }) ?? [];
  const linesOf = (sign: string, text: string): string[] =>
    (text.match(/\S.*/g) ?? []).map((line) => `${sign} ${line.slice(0, LONGEST_LINE)}`);
  const lines = parts.flatMap(({ added, removed, value }) =>
    added || removed ? linesOf(added ? '+' : '-', value) : [],
  );
  const more = lines.length > MAX_LINES ? [`(and ${lines.length - MAX_LINES} more)`] : [];
  return [...lines.slice(0, MAX_LINES), ...more].join('\n');
}

export function changedTexts(
  base: Tree,
  final: Tree,
  isWanted: (path: string) => unknown = () => true,
): { path: string; before: string; after: string }[] {
  const isVendored = vendoredIn(base, final);
  const paths = changesBetween(base, final).flatMap(({ path }) => (isWanted(path) && !isVendored(path) ? path : []));
  for (const { reader } of [base, final]) reader.preload?.(paths);
  return paths.map((path) => ({ path, before: base.reader.read(path), after: final.reader.read(path) }));
}

/** Each case's text. Namesakes share one. */
function bodiesIn(path: string, text: string): Map<string, string> {
  const bodies = docExamplesIn(path, text);
  const lines = text.split('\n');
  for (const { name, start, end } of caseSpansIn(path, text))
    bodies.set(name, (bodies.get(name) ?? '') + lines.slice(start, end).join('\n'));
  return bodies;
}

/** Whether these files differ only in their comments and layout, so that no test can tell them apart. */
export function onlyCommentsChanged(base: Tree, final: Tree, changes: Change[]): boolean {
  return changes.every(({ path, kind }) => {
    const [before, after] = [base, final].map(
      ({ reader }) => kind === 'modified' && /\.(?:[cm]?[jt]s|py|rb)$/.test(path) && reader.read(path),
    );
    return before && after && before !== after && digestOfMeaning(path, before) === digestOfMeaning(path, after);
  });
}
