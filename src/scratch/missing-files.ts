// The user's files that a run looked for and the copy lacks. Code that finds none may hide the error, and go on.
import { existsSync, lstatSync } from 'node:fs';
import { dirname, join, parse, relative, resolve, sep } from 'node:path';
import { isCache } from '../git/file-kinds.ts';
import type { Listing, Looks } from '../support/confinement/confinement.ts';
import { entriesIn } from '../support/files.ts';
import { ancestorsOf, isInside } from '../support/paths.ts';
import { isDotenv } from './databases.ts';
import type { Mirror } from './mirror.ts';
import type { Move } from './relocate.ts';

/** Tools look for these in every folder up to the top. For another name, it takes a run to tell that a tool wants it. */
const SOUGHT_BY_TOOLS =
  /^(?:package\.json|\.(?:git(?:ignore)?|hg|(?:npm|yarn|nvm)rc|editorconfig|cargo|bundle|\w+-versions?))\b/;
/** A bundler tries these against a listing, and asks the system only for the bare name. */
const MODULE_ENDINGS = ['', '.js', '.jsx', '.ts', '.tsx', '.json'];
const MOST_PATHS = 50;

export interface Layout {
  /** The top of the copy. */
  root: string;
  mirror: Mirror;
  moves: Move[];
  /** What was not copied: the place in the copy, and its source. */
  leftOut: Map<string, string>;
  /** The places of other worktrees and of Cargo's target folder. Any runner's crawl would list them, so only a look counts. */
  foreign: string[];
  /** The links that stand where the copy lacks a file. */
  decoys?: Set<string>;
}

/**
 * By the user's paths, from the project's top if they lie in it. Each listing of a folder that lacks some is one
 * `FOLDER/*`, so that runs can be compared.
 */
export function missingFilesAmong({ sought, listings }: Looks, layout: Layout): string[] {
  const searches = upwardSearches(sought, layout.root);
  const files = sought
    .filter((place) => !searches.has(place) && !isLinked(place, layout))
    .flatMap((place) => sourceOf(place, layout) ?? foreignSourceOf(place, layout) ?? [])
    .flatMap((path) => MODULE_ENDINGS.map((ending) => path + ending).find(existsSync) ?? []);
  const partial = new Map(Array.from(layout.leftOut, ([place, source]) => [dirname(place), dirname(source)]));
  const listed = withoutResolvers(listings, layout.root).flatMap(({ folder }) => {
    const source = partial.get(folder) ?? sourceOf(folder, layout);
    const isLacking = (name: string): boolean =>
      !isCache(name) && (layout.decoys?.has(join(folder, name)) || !existsSync(join(folder, name)));
    return source && entriesIn(source).some(({ name }) => isLacking(name)) ? join(source, '*') : [];
  });
  const worktree = layout.mirror.sourceOf(layout.root) ?? '';
  const all = [...new Set(files), ...listed].map((it) => (isInside(worktree, it) ? relative(worktree, it) : it));
  const rest = all.splice(MOST_PATHS);
  return rest.length > 0 ? [...all, `${rest[0]} or one of ${rest.length} more`] : all;
}

/** Settings that a check loads before any code runs are still the code's input. `checks` is their text. */
export function soughtByTools(missed: string[], checks: string): string[] {
  return missed.filter((path) => {
    const { base, name } = parse(path);
    return base === '*' || !(isDotenv(base) || checks.includes(base) || checks.includes(`/${name}`));
  });
}

/** The user's path for a place that the copy may lack: one outside the stand-ins, or among the data that was left out. */
function sourceOf(place: string, { root, mirror, moves, leftOut }: Layout): string | undefined {
  const folder = ancestorsOf(place).find((it) => leftOut.has(it));
  const rest = relative(folder ?? root, place);
  if (rest.split(sep).some(isCache)) return undefined;
  if (folder) return resolve(leftOut.get(folder) ?? '', rest);
  return moves.some(([, to]) => isInside(to, place)) ? undefined : mirror.sourceOf(place);
}

/** Below the second level of a folder that the copy has made anew, as in `target/debug/deps`, a look is the tool's own. */
function foreignSourceOf(place: string, { foreign, mirror, decoys }: Layout): string | undefined {
  const folder = foreign.find((it) => isInside(it, place));
  const top = folder && join(folder, ...relative(folder, place).split(sep).slice(0, 2));
  return top && (decoys?.has(top) || !existsSync(top)) ? mirror.sourceOf(place) : undefined;
}

/** Where decoys are watched, so are the links to the user's tools beside them. */
function isLinked(place: string, { decoys }: Layout): boolean {
  return Boolean(decoys && !decoys.has(place) && existsSync(place) && lstatSync(place).isSymbolicLink());
}

/** Two bundlers list every folder above a project. Bun also runs its code, so only the first of its listings is its own. */
function withoutResolvers(listings: Listing[], root: string): Listing[] {
  const [above, seen] = [new Set(ancestorsOf(dirname(root))), new Set<string>()];
  return listings.filter(({ folder, program, pid }) => {
    if (!above.has(folder)) return true;
    const isFirst = !seen.has(`${pid} ${folder}`);
    seen.add(`${pid} ${folder}`);
    return program !== 'esbuild' && !(isFirst && /^bun(?:\.exe)?$/.test(program));
  });
}

/** The paths that were each one step of a tool's search in the folders above the copy. */
function upwardSearches(sought: string[], root: string): Set<string> {
  const [all, above] = [new Set(sought), ancestorsOf(dirname(root))];
  const isStep = (path: string): boolean => {
    const folder = ancestorsOf(dirname(path)).find((it) => above.includes(it)) ?? '';
    const name = relative(folder, path);
    return SOUGHT_BY_TOOLS.test(name) && above.some((it) => it !== folder && all.has(resolve(it, name)));
  };
  return new Set(sought.filter((path) => !path.startsWith(root + sep) && isStep(path)));
}
