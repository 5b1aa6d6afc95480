import { posix } from 'node:path';
import { isCache, isReport } from '../git/file-kinds.ts';
import { worktreesOf } from '../git/place.ts';
import { childOf, foldersAbove, foldersOf, fromRaw, namesAt, type RawPath, statAt, toRaw } from '../git/raw-path.ts';
import type { Snapshot } from '../git/snapshot.ts';
import { filesIn } from '../git/trees/files.ts';
import { isInside, portableRelative } from '../support/paths.ts';
import { parseManifest, type TreeReader } from '../support/tree-reader.ts';

/** What the worktree has and no tree holds, which a check may need all the same. */
export interface IgnoredFile {
  path: RawPath;
  /**
   * `output` is code that was built or generated, so it belongs to the worktree's tree and to no other. `tool-state` is
   * a tool's cache, or a build that is tied to the worktree's path. `foreign` is never copied: another worktree, or
   * Cargo's target folder, of which a copy has its own.
   */
  kind: 'dependencies' | 'output' | 'tool-state' | 'foreign' | 'data';
}

const DEPENDENCIES = /^(?:node_modules|vendor|bower_components|deps|Pods|__pypackages__|\.(?:bundle|yarn|pnp\..*))$/;
const PYTHON_ENVIRONMENT = ['pyvenv.cfg', 'conda-meta'];
/** They hold scripts that nothing has built: an editor's history, and git's hooks. */
const NO_BUILD = /(?:^|\/)\.(?:idea|vs|history|husky\/_)$/;
const TOOL_STATE_MARKS = ['CACHEDIR.TAG', 'CMakeCache.txt', 'meson-private', 'project.assets.json'];
const COMPILED = /\.(?:so|dylib|dll|exe|node|pyd|bundle|o|a|class|jar|wasm|mo|qm)$/;
const SCRIPT = /\.(?:[cm]?[jt]sx?|py|rb|css)$/;
/** A file's extension, and those of the source that it is built from when one lies beside it. */
const SOURCES: [built: RegExp, sources: string[]][] = [
  [/(?:\.d\.ts|\.[cm]?js)$/, ['.ts', '.tsx']],
  [/\.css$/, ['.scss', '.sass', '.less']],
];
const MAX_FILES_SEARCHED = 300;

export function isDependencyFolder(root: string, path: RawPath): boolean {
  return DEPENDENCIES.test(posix.basename(path)) || PYTHON_ENVIRONMENT.some((name) => statAt(root, `${path}/${name}`));
}

/** The ignored files and folders whose parent is in the tree. What is inside an ignored folder is not listed. */
export function ignoredFilesOf({ root, listing, place, reader }: Snapshot): IgnoredFile[] {
  const files = new Set(filesIn(listing).keys());
  const worktrees = worktreesOf(place).flatMap((it) => (isInside(root, it) ? toRaw(portableRelative(root, it)) : []));
  const folders = foldersOf([...files, ...worktrees]);
  const kindOf = (path: RawPath): IgnoredFile['kind'] => {
    const holds = (name: string): boolean => Boolean(statAt(root, `${path}/${name}`));
    if (worktrees.includes(path) || holds('.rustc_info.json')) return 'foreign';
    if (isDependencyFolder(root, path)) return 'dependencies';
    if (TOOL_STATE_MARKS.some(holds)) return 'tool-state';
    const isBesideSource = SOURCES.some(([built, sources]) => sources.some((it) => files.has(path.replace(built, it))));
    if (isBesideSource || (SCRIPT.test(path) && isBuiltByManifest(path, reader))) return 'output';
    return !isReport(path) && !NO_BUILD.test(path) && holdsCode(root, path) ? 'output' : 'data';
  };
  return [...folders]
    .flatMap((folder) => namesAt(root, folder).map((name) => childOf(folder, name)))
    .filter((path) => !files.has(path) && !folders.has(path) && !isCache(path))
    .map((path) => ({ path, kind: kindOf(path) }));
}

/** Those that a checkout of another tree's `paths` would leave in place. */
export function ignoredBeside(paths: RawPath[], real: Snapshot): IgnoredFile[] {
  const [files, folders] = [new Set(paths), foldersOf(paths)];
  return ignoredFilesOf(real).filter(
    ({ path }) => !folders.has(path) && ![path, ...foldersOf([path])].some((it) => files.has(it)),
  );
}

/** A package.json above it names it as what the package gives, or in its build script. */
function isBuiltByManifest(path: RawPath, reader: TreeReader): boolean {
  return ['.', ...foldersAbove(path)].map(fromRaw).some((folder) => {
    const { fields, scripts } = parseManifest(reader.read(posix.join(folder, 'package.json')));
    const named = JSON.stringify([fields.main, fields.module, fields.exports, fields.bin, scripts.build]);
    return named.split(/[\s"'=\\]+/).some((word) => posix.join(folder, word) === fromRaw(path));
  });
}

/** Any other script that stands alone, such as `local_settings.py` or `_version.py`, is no build. */
function holdsCode(root: string, top: RawPath): boolean {
  const paths = [top];
  for (const path of paths) {
    const stat = statAt(root, path);
    const isProgram = stat?.isFile() && (stat.mode & 0o111) !== 0 && !posix.basename(path).includes('.');
    if (isProgram || (stat?.isFile() && (COMPILED.test(path) || (path !== top && SCRIPT.test(path))))) return true;
    if (stat?.isDirectory() && !isCache(path) && (path === top || !isDependencyFolder(root, path)))
      paths.push(
        ...namesAt(root, path)
          .slice(0, Math.max(0, MAX_FILES_SEARCHED - paths.length))
          .map((name) => `${path}/${name}`),
      );
  }
  return false;
}
