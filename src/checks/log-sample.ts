import { fstatSync, readSync } from 'node:fs';
import { CAUSE } from '../support/failure-line.ts';

const PIECE_BYTES = 128 * 1024;
const SEARCHED_BYTES = 32 * 1024 * 1024;

/** A short log whole. Of a long one: its start, the first piece that states a cause, and its end. */
export function sampleOf(log: number): string {
  const { size } = fstatSync(log);
  const buffer = Buffer.alloc(3 * PIECE_BYTES);
  const read = (position: number, length = PIECE_BYTES): string =>
    buffer.toString('utf8', 0, readSync(log, buffer, 0, length, position));
  if (size <= buffer.length) return read(0, size);

  const lastPiece = size - PIECE_BYTES;
  let middle = '';
  for (let start = PIECE_BYTES; start < Math.min(lastPiece, SEARCHED_BYTES) && !middle; start += PIECE_BYTES) {
    const piece = read(start, Math.min(PIECE_BYTES, lastPiece - start));
    if (CAUSE.test(piece)) middle = piece;
  }
  const cutsDropped = [
    read(0).replace(/\n.*$/, ''),
    middle.replace(/^.*\n|\n.*$/g, ''),
    read(lastPiece).replace(/^.*\n/, ''),
  ];
  return cutsDropped.join('\n');
}
