import { languageOf } from '../checks/toolchains/table.ts';
import { inventoryOf } from './scan/test-inventory.ts';

/** The first group is a string that may span lines. The rest are places where a quote starts none. */
const QUOTED =
  /("""[\s\S]*?"""|'''[\s\S]*?'''|`(?:\\.|[^`\\])*`)|(["'])(?:\\.|(?!\2).)*\2|\/\/.*|#.*|\/\*[\s\S]*?\*\//g;
const DEEPEST = `${' '.repeat(100)}|`;

/** A test case's lines, with the decorators or the table above it. `line` has its name, and `end` is past the last. */
export interface CaseSpan {
  name: string;
  line: number;
  start: number;
  end: number;
}

/** Where each case of a file lies, told by indentation. */
export function caseSpansIn(path: string, text: string): CaseSpan[] {
  const language = languageOf(path);
  if (!language) return [];
  const lines = text.split('\n');
  const indented = withStringsIndented(text).split('\n');
  const spans: CaseSpan[] = [];
  for (const name of inventoryOf(text, language).cases) {
    const declares = (line: number, from: number): boolean =>
      Boolean(lines[line]?.includes(name)) &&
      inventoryOf(lines.slice(from, line + 1).join('\n'), language).cases.includes(name);
    // Cases come in the file's order for each of the language's patterns, so the search goes on from the last.
    for (const from of [(spans.at(-1)?.line ?? -1) + 1, 0]) {
      let line = from;
      while (line < lines.length && !declares(line, from)) line++;
      if (line === lines.length) continue;
      spans.push({ name, line, ...blockAround(indented, line) });
      break;
    }
  }
  return spans;
}

/** The file's text, in which no runner finds a case that is not wanted. */
export function withWantedCases(path: string, text: string, isWanted: (name: string) => boolean): string {
  const spans = caseSpansIn(path, text);
  const wanted = spans.filter(({ name }) => isWanted(name));
  const lines = text.split('\n');
  for (const { name, line, start, end } of spans) {
    if (wanted.some((it) => it.start < end && start < it.end)) continue;
    // A function only gets another name: without it, a class might be empty, or Go's imports unused.
    const isFunction = /\b(?:def|func|function)\s/.test(lines[line]?.split(name)[0] ?? '');
    if (isFunction) lines[line] = lines[line]?.replace(name, () => `_${name}`) ?? '';
    else lines.fill('', start, end);
  }
  return lines.join('\n');
}

/** The lines of a long string lie deeper than all else, however they are indented. */
function withStringsIndented(code: string): string {
  return code.replace(QUOTED, (match, long) => (long ? match.replaceAll('\n', `\n${DEEPEST}`) : match));
}

function blockAround(lines: string[], line: number): Pick<CaseSpan, 'start' | 'end'> {
  const at = (index: number): string => lines[index] ?? '';
  const depthOf = (index: number): number => (at(index).trim() ? at(index).search(/\S/) : Infinity);
  const continues = (index: number): boolean => /^\s*(?:[)\]}{]|end\b)/.test(at(index));
  // A formatter may put the name on a line of its own.
  const head = /\($/.test(at(line - 1)) ? line - 1 : line;
  const depth = depthOf(head);
  let [start, end] = [head, head + 1];
  while (start > 0) {
    let above = start - 1;
    while (above > 0 && (depthOf(above) > depth || (depthOf(above) === depth && continues(above)))) above--;
    if (depthOf(above) !== depth || !(continues(start) || /^\s*(?:@|#?\[)/.test(at(above)))) break;
    if (!continues(start) && lines.slice(above + 1, start).some((it) => !it.trim())) break;
    start = above;
  }
  while (end < lines.length && (depthOf(end) > depth || (depthOf(end) === depth && continues(end)))) end++;
  return { start, end };
}
