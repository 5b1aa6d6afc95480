/**
 * Rows of `value TAB path NUL`, sorted by the bytes of the path: the shape that `git ls-files -s -z` prints.
 * A table stays one buffer, so that a tree of 50,000 files costs no work or memory for each file.
 */
export type PathTable = Buffer;

export interface Row {
  path: string;
  value: string;
}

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
  if (table.toString('latin1', 0, text.length) === text) yield rowAt(table, 0);
  for (let at = table.indexOf(`\0${text}`); at >= 0; at = table.indexOf(`\0${text}`, at + 1)) {
    yield rowAt(table, at + 1);
  }
}

export function valueAt(table: PathTable, path: string): string | undefined {
  const start = seek(table, path);
  const row = start < table.length ? rowAt(table, start) : undefined;
  return row?.path === path ? row.value : undefined;
}

export function hasFolder(table: PathTable, folder: string): boolean {
  const prefix = folder === '.' ? '' : `${folder}/`;
  const start = seek(table, prefix);
  return start < table.length && rowAt(table, start).path.startsWith(prefix);
}

export function without(table: PathTable, path: string): PathTable {
  if (valueAt(table, path) === undefined) return table;
  const start = seek(table, path);
  return Buffer.concat([table.subarray(0, start), table.subarray(endOfRow(table, start))]);
}

/** Adds a folder's own table, whose paths are relative to that folder. */
export function withFolder(table: PathTable, folder: string, inner: PathTable): PathTable {
  const start = seek(table, `${folder}/`);
  const rows = tableOf([...rowsOf(inner)].map(({ path, value }) => ({ path: `${folder}/${path}`, value })));
  return Buffer.concat([table.subarray(0, start), rows, table.subarray(start)]);
}

export function* differences(
  old: PathTable,
  now: PathTable,
): Generator<{ path: string; before?: string; after?: string }> {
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
function seek(table: PathTable, path: string): number {
  const wanted = Buffer.from(path);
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
  return { value: table.toString('utf8', start, tab), path: table.toString('utf8', tab + 1, table.indexOf(NUL, tab)) };
}

function pathAt(table: PathTable, start: number): Buffer {
  return table.subarray(table.indexOf(TAB, start) + 1, table.indexOf(NUL, start));
}

function startOfRow(table: PathTable, offset: number): number {
  return offset === 0 ? 0 : table.lastIndexOf(NUL, offset - 1) + 1;
}

function endOfRow(table: PathTable, start: number): number {
  return table.indexOf(NUL, start) + 1;
}
