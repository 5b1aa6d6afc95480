import type { Tree } from '../git/snapshot.ts';
import type { Change } from '../loop/tree.ts';
import { parseManifest } from '../support/tree-reader.ts';

/** The first dependency that the change drops, and the first that it bumps. The old code has to run without them. */
export interface DependencyEdits {
  dropped?: string;
  /** Another version of it is asked for. */
  bumped?: string;
}

const JSON_MANIFEST = /(?:^|\/)(?:package|composer)\.json$/;
const PYTHON_MANIFEST = /(?:^|\/)(?:requirements\.txt|pyproject\.toml)$/;
const PYPROJECT_LIST = /^dependencies *= *\[((?:\s|,|#.*|"[^"]*"|'[^']*')*)\]/m;
/** These tools give code only the packages that such a file lists, whatever is installed. */
const PACKAGE_LIST = /(?:^|\/)(?:go\.(?:mod|sum)|Gemfile(?:\.lock)?|vendor\/modules\.txt)$/;
const VENDORED_GO = /(?:^|\/)vendor\/.*\.go$/;

/** The files that only add packages. New tests may need them, and the old code is none the better for them. */
export function addedPackages(base: Tree, final: Tree, changes: Change[]): string[] {
  const wordsIn = ({ reader }: Tree, path: string): string[] => reader.read(path).match(/\S+/g) ?? [];
  return changes.flatMap(({ path, kind }) => {
    if (!PACKAGE_LIST.test(path)) return kind === 'added' && VENDORED_GO.test(path) ? path : [];
    const words = new Set(wordsIn(final, path));
    return wordsIn(base, path).every((word) => words.has(word)) ? path : [];
  });
}

export function dependencyEdits(base: Tree, final: Tree, changes: Change[]): DependencyEdits {
  const edits: DependencyEdits = {};
  for (const { path, kind } of changes) {
    if (kind !== 'modified' || !(JSON_MANIFEST.test(path) || PYTHON_MANIFEST.test(path))) continue;
    const now = versionsIn(path, final.reader.read(path));
    for (const [name, version] of versionsIn(path, base.reader.read(path)))
      if (now.get(name) !== version) edits[now.has(name) ? 'bumped' : 'dropped'] ??= name;
  }
  return edits;
}

/** What the product needs to run. The tools for development are left out. */
function versionsIn(path: string, text: string): Map<string, unknown> {
  if (JSON_MANIFEST.test(path)) {
    const { dependencies, require } = parseManifest(text).fields;
    return new Map(Object.entries(Object(dependencies ?? require)));
  }
  const list = path.endsWith('.txt') ? text : (PYPROJECT_LIST.exec(text)?.[1] ?? '').replace(/["'],|^\s*["']/gm, '\n');
  const requirements = list.matchAll(/^[ \t]*["']?(\w[\w.-]*)([^#\n"']*)/gm);
  return new Map(Array.from(requirements, ([, name = '', version = '']) => [name.toLowerCase(), version.trim()]));
}
