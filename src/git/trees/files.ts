import type { RawPath } from '../raw-path.ts';

/** A file of a git tree, and what git does not record of it. */
export interface StoredFile {
  mode: string;
  blob: string;
  /** Its mode and hash in the fingerprint, when git would convert the bytes of `blob`, or keeps a link as this file. */
  listedAs?: string;
  /** Its lines ended in CRLF, and the blob's end in LF. */
  crlf?: true;
  /** When they are not the usual ones for its mode. */
  permissions?: number;
  /** It was not checked out: a submodule that is not set up, or a file outside a sparse checkout. */
  absent?: true;
  /** Its true content cannot be had: this is a filter's input, such as an LFS pointer, or a missing submodule. */
  placeholder?: true;
}

export type StoredFiles = Map<RawPath, StoredFile>;

export const MODE = { plain: '100644', executable: '100755', link: '120000', submodule: '160000' };

/** Equal for two files that the fingerprint does not tell apart. */
export function identityOf(file: StoredFile | undefined): string | undefined {
  return file && (file.listedAs ?? `${file.mode} ${file.blob}`);
}

/** Reads the output of `ls-files -z --stage -v`, or of `ls-tree -z`. */
export function filesIn(output: Buffer): StoredFiles {
  const rows = output.toString('latin1').matchAll(/(\d{6}) (?:blob |commit )?([\da-f]+)[^\t]*\t([^\0]*)\0/g);
  return new Map(Array.from(rows, ([, mode = '', blob = '', path = '']) => [path, { mode, blob }]));
}

/** As a snapshot lists them. */
export function listingOf(files: StoredFiles): Buffer {
  const rows = [...files.keys()].sort().map((path) => `H ${identityOf(files.get(path))} 0\t${path}\0`);
  return Buffer.from(rows.join(''), 'latin1');
}

/** The paths that differ in content or mode. */
export function changedPaths(from: StoredFiles, to: StoredFiles): RawPath[] {
  const paths = [...new Set([...from.keys(), ...to.keys()])];
  return paths.filter((path) => identityOf(from.get(path)) !== identityOf(to.get(path))).sort();
}

/** Undefined unless every line ends in CRLF, so that `withCrlf` gives the bytes back. */
export function withLf(bytes: Buffer): Buffer | undefined {
  const text = bytes.includes('\r\n') && !bytes.includes(0) ? bytes.toString('latin1') : '';
  return text && !/(?<!\r)\n|\r\r\n/.test(text) ? Buffer.from(text.replaceAll('\r\n', '\n'), 'latin1') : undefined;
}

export function withCrlf(bytes: Buffer): Buffer {
  return Buffer.from(bytes.toString('latin1').replace(/\r?\n/g, '\r\n'), 'latin1');
}
