/**
 * Rows of `value TAB path NUL`, sorted by the bytes of the path: the shape that `git ls-files -s -z` prints.
 * A table stays one buffer, so that a tree of 50,000 files costs no work or memory for each file.
 */
export type PathTable = Buffer;

export type Row = { path: string; value: string };
type RowChange = { path: string; before?: string; after?: string };

const NUL = 0;
const TAB = 9;
const STRIDE = 4096;

export function tableOf(rows: Row[]): PathTable {
  return Buffer.from(rows.map(({ path, value }) => `${value}\t${path}\0`).join(''));
}

export function* rowsOf(table: PathTable): Generator<Row> {
  for (let start = 0; start < table.length; start = endOfRow(table, start)) yield rowAt(table, start);
}

/** The rows whose value starts with this text. */
export function* rowsStarting(table: PathTable, text: string): Generator<Row> {
  for (const start of startsOf(table, text)) yield rowAt(table, start);
}

/** Cuts out the rows that start with one of these texts, in place, and returns them as they were, byte for byte. */
export function cutRows(table: PathTable, texts: string[]): { rest: PathTable; cut: string[] } {
  const starts = texts.flatMap((text) => [...startsOf(table, text)]).sort((a, b) => a - b);
  const cut = starts.map((start) => table.toString('latin1', start, endOfRow(table, start) - 1));
  let length = starts[0] ?? table.length;
  for (const [index, start] of starts.entries()) {
    length += table.copy(table, length, endOfRow(table, start), starts[index + 1] ?? table.length);
  }
  return { rest: table.subarray(0, length), cut };
}

function* startsOf(table: PathTable, text: string): Generator<number> {
  if (table.toString('latin1', 0, text.length) === text) yield 0;
  for (let at = table.indexOf(`\0${text}`); at >= 0; at = table.indexOf(`\0${text}`, at + 1)) yield at + 1;
}

export function valueAt(table: PathTable, path: string): string | undefined {
  const start = seek(table, Buffer.from(path));
  const row = start < table.length ? rowAt(table, start) : undefined;
  return row?.path === path ? row.value : undefined;
}

export function hasFolder(table: PathTable, folder: string): boolean {
  const prefix = folder === '.' ? '' : `${folder}/`;
  const start = seek(table, Buffer.from(prefix));
  return start < table.length && rowAt(table, start).path.startsWith(prefix);
}

/** Sets each path's value. An undefined value removes the row. */
export function withRows(table: PathTable, rows: { path: string; value?: string }[]): PathTable {
  const sorted = rows.map((row) => ({ row, key: Buffer.from(row.path) })).sort((a, b) => a.key.compare(b.key));
  const parts: Buffer[] = [];
  let copied = 0;
  for (const { row, key } of sorted) {
    const start = seek(table, key);
    const old = start < table.length && pathAt(table, start).equals(key) ? rowAt(table, start) : undefined;
    if (row.value === old?.value) continue;
    parts.push(table.subarray(copied, start), tableOf(row.value === undefined ? [] : [row as Row]));
    copied = old ? endOfRow(table, start) : start;
  }
  return parts.length === 0 ? table : Buffer.concat([...parts, table.subarray(copied)]);
}

export function* differences(old: PathTable, now: PathTable): Generator<RowChange> {
  let [left, right] = [0, 0];
  while (true) {
    const shared = sharedRows(old.subarray(left), now.subarray(right));
    left += shared;
    right += shared;
    const [leftOver, rightOver] = [left === old.length, right === now.length];
    if (leftOver && rightOver) return;
    const order = leftOver ? 1 : rightOver ? -1 : pathAt(old, left).compare(pathAt(now, right));
    const before = order <= 0 ? rowAt(old, left) : undefined;
    const after = order >= 0 ? rowAt(now, right) : undefined;
    yield { path: (after ?? before)?.path ?? '', before: before?.value, after: after?.value };
    if (before) left = endOfRow(old, left);
    if (after) right = endOfRow(now, right);
  }
}

/** The length of the whole rows with which both tables begin. */
function sharedRows(a: PathTable, b: PathTable): number {
  const limit = Math.min(a.length, b.length);
  let same = 0;
  for (let stride = STRIDE; stride >= 1; stride /= 8) {
    while (same + stride <= limit && a.compare(b, same, same + stride, same, same + stride) === 0) same += stride;
  }
  return startOfRow(a, same);
}

/** Where the row of this path starts, or would start. */
function seek(table: PathTable, wanted: Buffer): number {
  let [low, high] = [0, table.length];
  while (low < high) {
    const middle = startOfRow(table, (low + high) >>> 1);
    if (pathAt(table, middle).compare(wanted) < 0) low = endOfRow(table, middle);
    else high = middle;
  }
  return low;
}

function rowAt(table: PathTable, start: number): Row {
  const tab = table.indexOf(TAB, start);
  const end = table.indexOf(NUL, tab);
  return { value: table.toString('utf8', start, tab), path: table.toString('utf8', tab + 1, end) };
}

const pathAt = (table: PathTable, start: number): Buffer =>
  table.subarray(table.indexOf(TAB, start) + 1, table.indexOf(NUL, start));
const startOfRow = (table: PathTable, offset: number): number => offset && table.lastIndexOf(NUL, offset - 1) + 1;
const endOfRow = (table: PathTable, start: number): number => table.indexOf(NUL, start) + 1;

export const pathsIn = (table: PathTable): string[] => Array.from(rowsOf(table), ({ path }) => path);
