import { diffLines } from 'diff';
import { hasFolder } from '../../git/path-table.ts';
import type { Tree } from '../../git/snapshot.ts';
import { present } from '../../loop/text.ts';
import type { Finding, FindingItem } from '../../loop/tree.ts';
import type { PlacedFinding } from '../../views/user/prove.ts';

/** Each item of each finding, with the file and line that a reviewer should look at. */
export function placedFindings(findings: Finding[], before: Tree, after: Tree): PlacedFinding[] {
  const edits = new Map<string, EditedLine[]>();
  return findings.flatMap(({ kind, items }) => {
    // Items that only their order tells apart come in the file's order.
    const lastLines = new Map<string, number>();
    return items.map((item) => {
      const { label, lines = null, file, isUntried } = item;
      // Go names a test's folder.
      if (!file || [before, after].some(({ listing }) => hasFolder(listing, file)))
        return { kind, label, isUntried, lines, file: null, line: null };
      const text = after.reader.read(file);
      if (!edits.has(file)) edits.set(file, editedLines(before.reader.read(file), text));
      const identity = JSON.stringify([file, item.groups, item.test, item.marker]);
      const line =
        item.line ?? lineOf(item, text.trimEnd().split('\n'), edits.get(file) ?? [], lastLines.get(identity));
      lastLines.set(identity, line);
      return { kind, label, isUntried, lines, file, line };
    });
  });
}

/** A line that was added, or one that was removed, numbered by what now stands in its place. */
interface EditedLine {
  line: number;
  text: string;
}

function editedLines(before: string, after: string): EditedLine[] {
  let line = 1;
  return (diffLines(before, after, { timeout: 200 }) ?? []).flatMap(({ added, removed, value, count }) => {
    const first = line;
    if (!removed) line += count;
    if (!added && !removed) return [];
    return value.split('\n', count).map((text, index) => ({ line: added ? first + index : first, text }));
  });
}

/** The first line after `last` that fits the item, in its group if the file spells that out. */
function lineOf(item: FindingItem, text: string[], edits: EditedLine[], last = 0): number {
  const { lines, test = '', groups = [], marker } = item;
  const next = (after: number, fits: (line: string) => boolean): number =>
    text.findIndex((line, at) => at >= after && fits(line)) + 1;
  let start = groups.reduce((after, title) => next(after, (line) => opensGroup(line, title)) || after, 0);
  // The second test of one full name is called "name (2)".
  const [, title = test, nth = 1] =
    (!text.some((line) => line.includes(test)) && /^(.*) \((\d{1,3})\)$/.exec(test)) || [];
  const nextTitled = (): number => (title ? next(start, (line) => line.includes(title)) : 0);
  for (let n = 1; n < Number(nth); n++) start = nextTitled() || start;
  start = Math.max(start, last);
  const later = edits.filter(({ line }) => line > start);
  const clues = present(lines?.match(/^\+(.*\S)/m)?.[1]?.trim(), title, marker);
  // An earlier test may have the same edit.
  const titled = nextTitled();
  const ownFirst = [...later.filter(({ line }) => line >= titled), ...later];
  const edited = clues.flatMap((clue) => ownFirst.find((it) => it.text.includes(clue))?.line ?? []);
  return Math.min(edited[0] || titled || (later[0] ?? edits[0])?.line || 1, text.length);
}

/** An import or another test's body may have the title too, so it counts only as a string or as a declared name. */
function opensGroup(line: string, title: string): boolean {
  const spellings = [
    `'${title}'`,
    `"${title}"`,
    `\`${title}\``,
    ...['class', 'mod', 'func', 'describe'].map((it) => `${it} ${title}`),
  ];
  return spellings.some((it) => line.includes(it)) && !/\b(?:import|require)\b/.test(line);
}
