// Where the system does not report a run's reads, only text tells which paths it may have looked for.
import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { changesBetween, type Tree } from '../git/snapshot.ts';
import { withJoinedPaths } from '../support/path-mentions.ts';
import type { Layout } from './missing-files.ts';

const MISSING = /^.*(?:\bENOENT\b|No such file or directory|Cannot find module '\/).*/gim;
const PATH_IN_ERROR = /(?<=['"])[^'"\n]*\/[^'"\n]*(?=['"])|(?<=\s)(?:\.\.)?\/[^\s'":]+/g;
const PATH_IN_SOURCE = /(?<=["'`}]~?\/?)(?!\/)[\w.@-]*[./][\w.@/-]*\w(?=\/?["'`$])/g;

/** Those that the copy lacks: named in `errors`, or in the old form of a changed file. The check ran in `folder`. */
export function namedPaths(errors: string, folder: string, [old, real]: [Tree, Tree], layout: Layout): string[] {
  const { root, moves, home } = layout;
  const starts = [folder, ...moves.map(([, to]) => to), ...(home ? [home[1]] : [])];
  const inErrors = (errors.match(MISSING) ?? []).flatMap((line) => line.match(PATH_IN_ERROR) ?? []);
  const inSource = changesBetween(old, real).flatMap(({ path: file }) => {
    const kept = new Set(pathsSpelledIn(real, file));
    const dropped = pathsSpelledIn(old, file).filter((it) => !kept.has(it));
    return dropped.flatMap((it) => [dirname(join(root, file)), ...starts].map((start) => resolve(start, it)));
  });
  return [...inErrors.map((it) => resolve(folder, it)), ...inSource].filter((it) => !existsSync(it));
}

function pathsSpelledIn({ reader }: Tree, file: string): string[] {
  return withJoinedPaths(reader.read(file)).match(PATH_IN_SOURCE) ?? [];
}
