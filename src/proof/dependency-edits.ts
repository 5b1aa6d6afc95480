import type { Tree } from '../git/snapshot.ts';
import type { Change } from '../loop/tree.ts';
import { parseManifest } from '../support/tree-reader.ts';

/** One dependency of the old code, of each kind. Every tree runs on what is installed now, so it lacks them. */
export interface DependencyEdits {
  dropped?: string;
  /** Another version of it is asked for. */
  bumped?: string;
}

const JSON_MANIFEST = /(?:^|\/)(?:package|composer)\.json$/;
const PYTHON_MANIFEST = /(?:^|\/)(?:requirements\.txt|pyproject\.toml)$/;
const PYPROJECT_LIST = /^dependencies *= *\[((?:\s|,|#.*|"[^"]*"|'[^']*')*)\]/m;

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
