import { diffLines } from 'diff';
import { hasFolder } from '../../git/path-table.ts';
import type { Tree } from '../../git/snapshot.ts';
import { present } from '../../loop/text.ts';
import type { Finding, FindingItem } from '../../loop/tree.ts';
import type { PlacedFinding } from '../../views/user/prove.ts';

/** Each item of each finding, with the file and line that a reviewer should look at. */
export function placedFindings(findings: Finding[], before: Tree, after: Tree): PlacedFinding[] {
  const edits = new Map<string, EditedLine[]>();
  return findings.flatMap(({ kind, items }) =>
    items.map((item) => {
      const { label, lines = null, file } = item;
      // Go names a test's folder.
      if (!file || [before, after].some(({ listing }) => hasFolder(listing, file)))
        return { kind, label, lines, file: null, line: null };
      const text = after.reader.read(file);
      if (!edits.has(file)) edits.set(file, editedLines(before.reader.read(file), text));
      return {
        kind,
        label,
        lines,
        file,
        line: item.line ?? lineOf(item, text.trimEnd().split('\n'), edits.get(file) ?? []),
      };
    }),
  );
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

function lineOf({ lines, test, marker }: FindingItem, text: string[], edits: EditedLine[]): number {
  const clues = present(lines?.match(/^\+(.*\S)/m)?.[1]?.trim(), test, marker);
  const edited = clues.flatMap((clue) => edits.find((it) => it.text.includes(clue))?.line ?? []);
  const titled = test ? text.findIndex((line) => line.includes(test)) + 1 : 0;
  return Math.min(edited[0] || titled || edits[0]?.line || 1, text.length);
}
