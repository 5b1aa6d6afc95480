// The user's files that a run looked for and the copy lacks. Code that finds none may hide the error, and go on.
import { existsSync } from 'node:fs';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { isCache } from '../git/file-kinds.ts';
import { namesIn } from '../support/files.ts';
import { ancestorsOf, isInside } from '../support/paths.ts';
import type { Move } from './relocate.ts';

/** Tools look for these in every folder up to the top. For another name, it takes a run to tell that a tool wants it. */
const SOUGHT_BY_TOOLS =
  /^(?:node_modules|package\.json|\.(?:git(?:ignore)?|hg|(?:npm|yarn|nvm)rc|editorconfig|cargo|bundle|\w+-versions?))\b/;
const MOST_PATHS = 50;

export interface Layout {
  /** The top of the copy. */
  root: string;
  moves: Move[];
  /** The user's home folder and its stand-in, if it has one. */
  home?: Move;
  /** The data that did not fit: the place in the copy, and its source. */
  leftOut: Map<string, string>;
}

/** The user's own paths for those of `notFound` that lie beside the project or a stand-in, at home, or in data left out. */
export function missingFilesAmong(notFound: string[], layout: Layout): string[] {
  const searches = upwardSearches(notFound, layout.root);
  const leftOutOf = new Map(Array.from(layout.leftOut, ([to, from]) => [dirname(to), from]));
  const real = notFound.flatMap((path) => {
    if (basename(path) === '*') return leftOutOf.get(dirname(path)) ?? unlistedIn(dirname(path), layout);
    return searches.has(path) ? [] : realPathsOf(path, layout);
  });
  return [...new Set(real)].filter((it) => existsSync(it)).slice(0, MOST_PATHS);
}

/** One of the files that the user's listing of a folder would have had, and the copy's has not. */
function unlistedIn(folder: string, layout: Layout): string[] {
  const { root, home, leftOut } = layout;
  const isPartial = folder === dirname(root) || leftOut.has(folder) || (home && isInside(home[1], folder));
  const [real] = isPartial ? realPathsOf(join(folder, '*'), layout).map(dirname) : [];
  const name = real && namesIn(real).find((it) => !isCache(it) && !existsSync(join(folder, it)));
  return name ? [join(real, name)] : [];
}

function realPathsOf(path: string, { moves, home, leftOut }: Layout): string[] {
  const ancestors = ancestorsOf(path);
  const [folder = ''] = ancestors.filter((it) => leftOut.has(it) || it === home?.[1]);
  const source = folder && (leftOut.get(folder) ?? home?.[0]);
  if (source) {
    const rest = relative(folder, path);
    return rest.split(sep).some(isCache) ? [] : [resolve(source, rest)];
  }
  if (moves.some(([, to]) => ancestors.includes(to))) return [];
  const beside = moves.map(([from, to]) => resolve(from, relative(to, path)));
  return beside.filter((it) => it !== path && !moves.some(([from]) => isInside(from, it)));
}

/** The paths that were each one step of a tool's search in the folders above the copy. */
function upwardSearches(notFound: string[], root: string): Set<string> {
  const [all, above] = [new Set(notFound), ancestorsOf(dirname(root))];
  const isStep = (path: string): boolean => {
    const folder = ancestorsOf(dirname(path)).find((it) => above.includes(it)) ?? '';
    const name = relative(folder, path);
    return SOUGHT_BY_TOOLS.test(name) && above.some((it) => it !== folder && all.has(resolve(it, name)));
  };
  return new Set(notFound.filter((path) => !path.startsWith(root + sep) && isStep(path)));
}
