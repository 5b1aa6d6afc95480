// Where a test's old form cannot be run, only its text tells whether an edit could have made it easier to pass.
import { diffLines } from 'diff';
import { grammarOf } from '../syntax/grammars.ts';
import { caseSpansIn } from './case-spans.ts';

const COMMENT = /^\s*(?:\/\/|#(?!\[)|\/?\*)/;
const CLOSER = /^\s*(?:[)\]}][)\]};,\s]*|end\s*)$/;
const ASSERTS = /^\s*(?:await |self\.|\$this->|t\.)?(?:assert|expect|require\.|refute|\.(?:to|not)\w*\b)/i;
const IMPORT = /^\s*(?:import|from|use|require(?:_relative)?) |= require\(|^\} from /;
const DECLARED = /^(?:export |async )*(?:(?:const|let|var|function|def|func|class) ([\w$]+)|([\w$.]+) = )/;
/** At the top level: a hook, or a call that opens no group of tests, such as `jest.mock(`. */
const RUNS_FOR_EVERY_TEST =
  /^(?:@.*autouse|def pytest_|func TestMain|(?!(?:\w+\.)?(?:describe|context|suite|test|it)\b)(?:await )?[\w$.]+\()/;
const TURNS_ASIDE = /^[ \t]+(?:if|unless|return|try|begin)\b/;

/** A change of layout or quotes leaves this as it is. */
export const gistOf = (code = ''): string => code.replace(/[\s'"`,;]/g, '');

/** A case lost a line, or gained one that is no assertion and runs before its old ones have ended. */
export function mayWeakenCase(before: string, after: string): boolean {
  const [old, now] = [codeLines(before), codeLines(after)];
  return (
    hasLostCode(old, now) || insertions(old, now).some((lines) => !outermost(lines).every((it) => ASSERTS.test(it)))
  );
}

/**
 * The same for a helper, a fixture, or what a test file has beside its cases. These may gain a function, a field or a
 * group of tests. `newHelpers` are the names of the helper files that the change adds.
 */
export function mayWeakenSupport(path: string, before: string, after: string, newHelpers: string[] = []): boolean {
  const [old, now] = [besideCases(path, before), besideCases(path, after)];
  const [oldCode, newCode] = [withoutImports(old), withoutImports(now)];
  if (hasLostCode(oldCode, newCode)) return true;
  if (insertions(oldCode, newCode).some(([first = '']) => TURNS_ASIDE.test(first))) return true;
  return grammarOf(path) !== undefined && gainsOverride(old, now, newHelpers);
}

const withoutImports = (lines: string[]): string[] => lines.filter((line) => !IMPORT.test(line));

/** A new line at the top level runs for every test, or gives an old name a new meaning. */
function gainsOverride(old: string[], now: string[], newHelpers: string[]): boolean {
  const oldNames = new Set(old.flatMap(namesBoundBy));
  const overrides = (line: string): boolean => {
    const rebinds = namesBoundBy(line).some((name) => oldNames.has(name) || oldNames.has(name.replace(/\..*/, '')));
    if (IMPORT.test(line)) return rebinds && newHelpers.some((name) => line.includes(name));
    return rebinds || RUNS_FOR_EVERY_TEST.test(line);
  };
  const [oldGist, newGist] = [gistOf(old.join('')), gistOf(now.join(''))];
  const isNew = (gist: string): boolean => newGist.split(gist).length > oldGist.split(gist).length;
  return now.filter(overrides).map(gistOf).some(isNew);
}

/** What a line at the top level imports, declares or assigns to. */
function namesBoundBy(line: string): string[] {
  if (/^\s/.test(line)) return [];
  if (!IMPORT.test(line)) return DECLARED.exec(line)?.slice(1).filter(Boolean) ?? [];
  return (
    line.replace(/(['"]).*?\1|^from \S+|\b(?:import|from|as|type|const|let|var|require)\b/g, '').match(/[\w$]+/g) ?? []
  );
}

function codeLines(text: string): string[] {
  return text.split('\n').filter((line) => line.trim() && !COMMENT.test(line) && !CLOSER.test(line));
}

function besideCases(path: string, text: string): string[] {
  const lines = text.split('\n');
  for (const { start, end } of caseSpansIn(path, text)) lines.fill('', start, end);
  return codeLines(lines.join('\n'));
}

function hasLostCode(old: string[], now: string[]): boolean {
  const kept = gistOf(now.join(''));
  return old.some((line) => !kept.includes(gistOf(line)));
}

/** The runs of new lines that have an old one after them. One that only lays out old code anew is left out. */
function insertions(old: string[], now: string[]): string[][] {
  const parts = diffLines(`${old.join('\n')}\n`, `${now.join('\n')}\n`, { ignoreWhitespace: true, timeout: 1000 });
  if (!parts) return [now];
  const isNew = (value: string, at: number): boolean =>
    !parts[at - 1]?.removed || gistOf(value).length > gistOf(parts[at - 1]?.value).length;
  const inserted = parts.filter(
    ({ added, value }, at) => added && isNew(value, at) && (at < parts.length - 1 || parts[at - 1]?.removed),
  );
  return inserted.map(({ value }) => value.trimEnd().split('\n'));
}

function outermost(lines: string[]): string[] {
  const depthOf = (line: string): number => line.search(/\S/);
  const depth = Math.min(...lines.map(depthOf));
  return lines.filter((line) => depthOf(line) === depth);
}
