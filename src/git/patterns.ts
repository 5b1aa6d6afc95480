import ignore, { type Ignore } from 'ignore';

export function matcherOf(patterns: string | string[]): Ignore {
  return ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns);
}

/** Whether any of these sets of patterns ignores a path. */
export function ignoredByAny(sets: string[][]): (path: string) => boolean {
  const matchers = sets.map(matcherOf);
  return (path) => matchers.some((matcher) => matcher.ignores(path));
}

/** Whether a path is one of these files, or is in one of these folders, which end in a slash. */
export function isAmong(path: string, places: string[]): boolean {
  return places.some((place) => (place.endsWith('/') ? `${path}/`.startsWith(place) : path === place));
}

/** The gitignore pattern that matches only this name. */
export function literalPattern(path: string): string {
  return path.replace(/[\\*?[]|^[#!]| $/g, '\\$&');
}

/** A gitignore pattern as it reads from inside a folder. One with a slash before its end is anchored at the top. */
export function seenFrom(folder: string, pattern: string): string[] {
  if (pattern.startsWith('**/') || !pattern.slice(0, -1).includes('/')) return [pattern];
  const path = pattern.replace(/^\//, '');
  return path.startsWith(`${folder}/`) ? [path.slice(folder.length)] : [];
}
