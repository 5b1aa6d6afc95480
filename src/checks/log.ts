import { CAUSE } from '../support/failure-line.ts';

const HALF_BYTES = 4 * 2 ** 20;
const PIECE_BYTES = 128 * 1024;

/** A check's output, up to a ceiling: its head and its tail. It stays out of the tree, where the check could find it. */
export class CheckLog {
  /** The head, then the tail as a ring. */
  private readonly bytes = Buffer.allocUnsafeSlow(2 * HALF_BYTES);
  private size = 0;

  add(chunk: Buffer): void {
    for (let done = 0; done < chunk.length; ) {
      const copied = chunk.copy(this.bytes, this.position(), done);
      done += copied;
      this.size += copied;
    }
  }

  /** Call it once: it straightens the ring in place. */
  finish(): Buffer {
    const { bytes, size } = this;
    if (size <= bytes.length) return bytes.subarray(0, size);
    const oldest = this.position();
    for (const part of [bytes.subarray(HALF_BYTES, oldest), bytes.subarray(oldest), bytes.subarray(HALF_BYTES)])
      part.reverse();
    bytes.write(`\n[${Math.ceil((size - bytes.length) / 2 ** 20)} MB left out]\n`, HALF_BYTES);
    return bytes;
  }

  private position(): number {
    return this.size < HALF_BYTES ? this.size : HALF_BYTES + (this.size % HALF_BYTES);
  }
}

/** A short log whole. Of a long one: its start, the first piece that states a cause, and its end. */
export function sampleOf(log: Buffer): string {
  if (log.length <= 3 * PIECE_BYTES) return log.toString();
  const read = (start: number, end = start + PIECE_BYTES): string => log.toString('utf8', start, end);
  const lastPiece = log.length - PIECE_BYTES;
  let middle = '';
  for (let start = PIECE_BYTES; start < lastPiece && !middle; start += PIECE_BYTES) {
    const piece = read(start, Math.min(start + PIECE_BYTES, lastPiece));
    if (CAUSE.test(piece)) middle = piece;
  }
  const cutsDropped = [
    read(0).replace(/\n.*$/, ''),
    middle.replace(/^.*\n|\n.*$/g, ''),
    read(lastPiece).replace(/^.*\n/, ''),
  ];
  return cutsDropped.join('\n');
}
