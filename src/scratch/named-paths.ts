// With `allowUnconfined`, a run is believed though its reads were not reported. Text still tells of some.
import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { changesBetween, type Tree } from '../git/snapshot.ts';
import { withJoinedPaths } from '../support/path-mentions.ts';

const MISSING = /^.*(?:\bENOENT\b|No such file or directory|Cannot find module '\/).*/gim;
const PATH_IN_ERROR = /(?<=['"])[^'"\n]*\/[^'"\n]*(?=['"])|(?<=\s)(?:\.\.)?\/[^\s'":]+/g;
const PATH_IN_SOURCE = /(?<=["'`}]~?\/?)(?!\/)[\w.@-]*[./][\w.@/-]*\w(?=\/?["'`$])/g;

/** Those that the copy lacks: named in `errors`, or in the old form of a changed file. They may lead from any of `starts`. */
export function namedPaths(errors: string, [old, real]: [Tree, Tree], root: string, starts: string[]): string[] {
  const inErrors = (errors.match(MISSING) ?? []).flatMap((line) => line.match(PATH_IN_ERROR) ?? []);
  const inSource = changesBetween(old, real).flatMap(({ path: file }) => {
    const kept = new Set(pathsSpelledIn(real, file));
    const dropped = pathsSpelledIn(old, file).filter((it) => !kept.has(it));
    return dropped.flatMap((it) => [dirname(join(root, file)), ...starts].map((start) => resolve(start, it)));
  });
  return [...inErrors.flatMap((it) => starts.map((start) => resolve(start, it))), ...inSource].filter(
    (it) => !existsSync(it),
  );
}

function pathsSpelledIn({ reader }: Tree, file: string): string[] {
  return withJoinedPaths(reader.read(file)).match(PATH_IN_SOURCE) ?? [];
}
