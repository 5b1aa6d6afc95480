import { diffLines } from 'diff';
import { digestOfMeaning } from '../checks/meaning.ts';
import { languageOf, suppressionsIn } from '../checks/toolchains/table.ts';
import { changesBetween, type Tree } from '../git/snapshot.ts';
import { lines } from '../loop/text.ts';
import type { Change, FindingItem } from '../loop/tree.ts';
import { caseSpansIn } from './case-spans.ts';
import { docExamplesIn, untitledExamplesIn } from './doc-examples.ts';
import { vendoredIn } from './roles.ts';
import { type Occurrence, unmatched } from './scan/test-findings.ts';
import { comparable } from './scan/test-inventory.ts';
import type { CaseEdit, EditedCase } from './verdict/table-rows.ts';
import type { ParsedChange } from './weakening/parsed-change.ts';

const MAX_LINES = 8;
const LONGEST_LINE = 160;

interface Texts {
  path: string;
  before: string;
  after: string;
}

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
export async function changedCases(parsed: ParsedChange): Promise<EditedCase[]> {
  const found: EditedCase[] = [];
  for (const { path, before, after } of changedTexts(parsed.base, parsed.final, languageOf)) {
    const [old, now] = [bodiesIn(path, before), bodiesIn(path, after)];
    const shared = [...now.keys()].filter((name) => old.has(name));
    const cases = (shared.length > 0 && (await parsed.editOf(path))?.cases) || [];
    for (const name of shared) {
      const [was, is] = [old.get(name), now.get(name)];
      const fates = cases.flatMap((it) => (it.name === name && !name.startsWith('Example') ? [it.fate] : []));
      // Only text tells of an example in a comment, of Go's expected output, and of a language that we cannot parse.
      const isSame = fates.length > 0 ? fates.every((it) => it === 'same') : gistOf(was) === gistOf(is);
      const mayBeWeaker = fates.length === 0 || fates.includes('rewritten');
      if (isSame) continue;
      const heirs = mayBeWeaker && /\bclass\b/.test(after) ? await parsed.final.importingTests(path) : [];
      found.push({ path, name, edit: caseEditOf(was, is), mayBeWeaker, heirs });
    }
  }
  return found;
}

export async function addedCases({ changes, editOf }: ParsedChange): Promise<EditedCase[]> {
  const found: EditedCase[] = [];
  for (const { path } of changes.filter(({ kind }) => kind === 'modified'))
    for (const name of (await editOf(path))?.added ?? []) found.push({ path, name });
  return found;
}

const gistOf = (code = ''): string => code.replace(/\s/g, '');

/** The files in which an example that may run as a test was edited or removed. */
export function filesWithEditedExamples(base: Tree, final: Tree): string[] {
  return changedTexts(base, final).flatMap(({ path, before, after }) => {
    const now = untitledExamplesIn(path, after).join();
    return untitledExamplesIn(path, before).every((example) => now.includes(example)) ? [] : path;
  });
}

function caseEditOf(before = '', after = ''): CaseEdit | undefined {
  const parts = diffLines(`${before}\n`, `${after}\n`, { ignoreWhitespace: true, maxEditLength: 2000 });
  const text = parts?.map(({ added, removed, value }) => (added || removed ? value : '\0')).join('');
  const removed = parts?.flatMap((part) => (part.removed ? part.value : [])).join('') ?? '';
  return text ? { removed, hunks: text.split('\0').filter((hunk) => hunk.trim()) } : undefined;
}

/**
 * Returns a function that gives a few `-` and `+` lines of these files: those of a test, if its body changed, or else
 * those of the likeliest file, such as one of the `suspects`. It takes the test's name as a runner gives it, with its
 * file, groups or parameters.
 */
export function changedLinesIn(
  base: Tree,
  final: Tree,
  paths: string[],
  suspects: string[] = [],
): (testName: string) => string {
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
    const suspected = [...itsFiles, ...files].filter(({ path }) => suspects.includes(path));
    const asked = files.filter(({ path }) => path === testName.trim());
    const others = [
      ...asked,
      ...snapshots.filter((it) => edited.includes(it)),
      ...suspected,
      ...edited,
      ...itsFiles,
      ...files,
    ];
    const differs = ({ before, after }: Texts): boolean => before.trim() !== after.trim();
    const [body, file] = [own.find(differs), others.find(differs)];
    if (body || !file) return firstChangedLines(body?.before ?? '', body?.after ?? '');
    const isElsewhere = !itsFiles.includes(file) && !snapshots.includes(file);
    const changed = firstChangedLines(file.before, withoutNewCases(file)) || firstChangedLines(file.before, file.after);
    return lines(isElsewhere && `in ${file.path}:`, changed);
  };
}

/** Unless a case is gone too, which a new one may have replaced. */
function withoutNewCases({ path, before, after }: Texts): string {
  const [old, now] = [bodiesIn(path, before), bodiesIn(path, after)];
  if ([...old.keys()].some((name) => !now.has(name))) return after;
  const spans = caseSpansIn(path, after).filter(({ name }) => !old.has(name));
  return after
    .split('\n')
    .filter((_, at) => !spans.some(({ start, end }) => start <= at && at < end))
    .join('\n');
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

export function changedTexts(base: Tree, final: Tree, isWanted: (path: string) => unknown = () => true): Texts[] {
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
