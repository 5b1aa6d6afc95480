// Where the system does not report a run's reads, only text tells which paths it may have looked for.
import { dirname, join, resolve } from 'node:path';
import { changesBetween, type Tree } from '../git/snapshot.ts';

const MISSING = /^.*(?:\bENOENT\b|No such file or directory|Cannot find module '\/).*/gim;
const PATH_IN_ERROR = /(?<=['"])[^'"\n]*\/[^'"\n]*(?=['"])|(?<=\s)(?:\.\.)?\/[^\s'":]+/g;
/** As in `join('..', 'rates')` and `home / 'app' / 'rates'`. */
const BETWEEN_PARTS = /["'`]\s*[,/]\s*["'`]/g;
const PATH_IN_SOURCE = /(?<=["'`}]~?\/?)(?!\/)[\w.@-]*[./][\w.@/-]*\w(?=\/?["'`$])/g;

/** The paths that a failure's text calls missing. `folder` is where the check ran. */
export function pathsInErrors(text: string, folder: string): string[] {
  return (text.match(MISSING) ?? [])
    .flatMap((line) => line.match(PATH_IN_ERROR) ?? [])
    .map((it) => resolve(folder, it));
}

/** The paths that a file of `tree` spells out, and its form in `real` does not. Each is taken from all of `starts` too. */
export function pathsOnlyIn(tree: Tree, real: Tree, root: string, starts: string[]): string[] {
  const spelledIn = ({ reader }: Tree, file: string): string[] =>
    reader.read(file).replace(BETWEEN_PARTS, '/').match(PATH_IN_SOURCE) ?? [];
  return changesBetween(tree, real).flatMap(({ path: file, kind }) => {
    if (kind === 'added') return [];
    const kept = new Set(spelledIn(real, file));
    const paths = spelledIn(tree, file).filter((it) => !kept.has(it));
    return paths.flatMap((it) => [dirname(join(root, file)), ...starts].map((start) => resolve(start, it)));
  });
}
