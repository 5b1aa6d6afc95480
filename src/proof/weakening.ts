// Where a test's old form cannot be run, only its text tells whether an edit could have made it easier to pass.
import { diffLines } from 'diff';
import { caseSpansIn } from './case-spans.ts';

const COMMENT = /^\s*(?:\/\/|#(?!\[)|\/?\*)/;
const CLOSER = /^\s*(?:[)\]}][)\]};,\s]*|end\s*)$/;
const ASSERTS = /^\s*(?:await |self\.|\$this->|t\.)?(?:assert|expect|require\.|refute|\.(?:to|not)\w*\b)/i;
const IMPORT = /^\s*(?:import|from|use|require(?:_relative)?) |= require\(|^\} from /;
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

/** The same for a helper, a fixture, or what a test file has beside its cases. These may gain a function or a field. */
export function mayWeakenSupport(path: string, before: string, after: string): boolean {
  const [old, now] = [besideCases(path, before), besideCases(path, after)];
  return hasLostCode(old, now) || insertions(old, now).some(([first = '']) => TURNS_ASIDE.test(first));
}

function codeLines(text: string): string[] {
  return text.split('\n').filter((line) => line.trim() && !COMMENT.test(line) && !CLOSER.test(line));
}

function besideCases(path: string, text: string): string[] {
  const lines = text.split('\n');
  for (const { start, end } of caseSpansIn(path, text)) lines.fill('', start, end);
  return codeLines(lines.join('\n')).filter((line) => !IMPORT.test(line));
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
