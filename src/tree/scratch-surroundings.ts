import * as fs from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join, posix, relative, resolve } from 'node:path';
import { isReadable } from '../support/files.ts';
import { isInside } from '../support/paths.ts';
import { OUTPUT_FOLDER } from './check-output.ts';
import { foldersAbove, fromRaw, type RawPath, statAt, toRaw } from './raw-path.ts';
import type { Snapshot } from './snapshot.ts';
import { filesOf } from './stored-files.ts';

/** Caches describe the real tree's code, or get written to. Tools make them again. */
const NEVER_BROUGHT =
  /^(?:__pycache__|\.(?:git|jj|hg|sl|svn|idea|vs|history|ralph-hooks|\w+_cache|hypothesis|[tn]ox|gradle|cache|vite(?:-temp|st)?|tmp|turbo|nx|eslintcache))$|\.(?:pyc|tsbuildinfo)$/;
/** A build folder that holds one of these has the real tree's path written in it, and would build there. */
const TIED_TO_REAL_TREE = ['CMakeCache.txt', 'meson-private', 'project.assets.json'];
const PYTHON_ENVIRONMENT = ['pyvenv.cfg', 'conda-meta'];
const COPY_LIMIT = { files: 3000, bytes: 256 * 1024 * 1024 };
const SMALL_BYTES = 1024 * 1024;
const SEARCH_PATHS = ['PYTHONPATH', 'NODE_PATH', 'RUBYLIB', 'PERL5LIB', 'BUNDLE_GEMFILE', 'PWD'];

/**
 * An editable install imports the real tree. Python runs this file at start-up, once it has read the installs,
 * so it serves whichever interpreter a check picks.
 */
const SITE_CUSTOMIZE = `import os, sys

def redirect(real, scratch):
    def is_inside(folder, path):
        return (os.path.realpath(path) + os.sep).startswith(os.path.realpath(folder) + os.sep)

    def moved(path):
        if isinstance(path, list):
            return [moved(it) for it in path]
        if not os.path.isabs(path) or not is_inside(real, path):
            return path
        if is_inside(real, os.path.dirname(sys.prefix)) and is_inside(sys.prefix, path):
            return path
        return scratch + os.path.realpath(path)[len(real):]

    sys.path[:] = [moved(path) for path in sys.path if path != os.path.dirname(__file__)]
    finders = [module for name, module in sys.modules.items() if name.startswith("__editable__")]
    for finder in finders + sys.meta_path:
        for name in ("MAPPING", "NAMESPACES", "_redirections"):
            table = getattr(finder, name, None)
            if isinstance(table, dict):
                table.update({key: moved(path) for key, path in table.items()})

    ours = sys.modules.pop("sitecustomize")
    try:
        import sitecustomize
    except ImportError:
        sys.modules["sitecustomize"] = ours
`;

type Entry = [path: string, stat: fs.Stats];

/** Gives a scratch checkout what the worktree has and no tree holds. `paths` are the files that the checkout has. */
export function addIgnoredFiles(real: Snapshot, root: string, paths: RawPath[]): void {
  const listed = [...filesOf(real.listing).keys()];
  const inRealTree = new Set([...listed, ...foldersOf(listed)]);
  const inCheckout = new Set([...paths, ...foldersOf(paths)]);
  const ignored = new IgnoredFiles(real.root, root);
  for (const folder of foldersOf(paths)) {
    if (!statAt(real.root, folder)?.isDirectory()) continue;
    const isIgnored = (path: string): boolean => !inRealTree.has(toRaw(path)) && !inCheckout.has(toRaw(path));
    for (const entry of ignored.entriesOf(fromRaw(folder), isIgnored)) ignored.bring(entry);
  }
}

/** Installed dependencies become links. The rest is copied where that is cheap, since a check may write to it. */
class IgnoredFiles {
  private budget = COPY_LIMIT;

  constructor(
    private readonly real: string,
    private readonly root: string,
  ) {}

  entriesOf(folder: string, isWanted = (_path: string): boolean => true): Entry[] {
    const source = join(this.real, folder);
    const names = isReadable(source) ? fs.readdirSync(source).filter((name) => !NEVER_BROUGHT.test(name)) : [];
    return names.flatMap((name): Entry[] => {
      const path = posix.join(folder, name);
      const stat = isWanted(path) && statAt(this.real, toRaw(path));
      return stat && !fs.lstatSync(join(this.root, path), { throwIfNoEntry: false }) ? [[path, stat]] : [];
    });
  }

  bring(entry: Entry): void {
    const [path, stat] = entry;
    const left = { ...this.budget };
    if (this.fits(entry, left)) {
      this.budget = left;
      this.copy(entry);
    } else if (!stat.isDirectory()) this.copyIfSmall(entry);
    else if (!OUTPUT_FOLDER.test(`${basename(path)}/`) && !this.holds(path, ['CACHEDIR.TAG'])) this.linkEntries(path);
  }

  private fits([path, stat]: Entry, left: typeof COPY_LIMIT): boolean {
    if (stat.isDirectory() && (basename(path) === 'node_modules' || this.holds(path, PYTHON_ENVIRONMENT))) return true;
    left.files -= 1;
    left.bytes -= stat.size;
    if (left.files < 0 || left.bytes < 0) return false;
    return !stat.isDirectory() || this.entriesOf(path).every((entry) => this.fits(entry, left));
  }

  private copy([path, stat]: Entry): void {
    const [source, target] = [join(this.real, path), join(this.root, path)];
    if (stat.isSymbolicLink()) {
      fs.symlinkSync(linkTarget(fs.readlinkSync(source), path, this.real, this.root), target);
    } else if (stat.isFile() && isReadable(source)) {
      fs.copyFileSync(source, target, fs.constants.COPYFILE_FICLONE);
      // It stays older than the sources, so that a build does not take it for up to date.
      fs.utimesSync(target, stat.atime, stat.mtime);
    } else if (stat.isDirectory() && !this.holds(path, TIED_TO_REAL_TREE)) {
      if (basename(path) === 'node_modules') this.linkEntries(path);
      else if (this.holds(path, PYTHON_ENVIRONMENT)) this.link(path);
      else {
        fs.mkdirSync(target);
        for (const entry of this.entriesOf(path)) this.copy(entry);
      }
    }
  }

  /** One link to the whole folder would make a workspace's packages resolve to the real tree. */
  private linkEntries(folder: string): void {
    fs.mkdirSync(join(this.root, folder));
    for (const [path, stat] of this.entriesOf(folder)) {
      if (!stat.isDirectory()) this.copyIfSmall([path, stat]);
      else if (/^(?:@.*|\.bin|node_modules)$/.test(basename(path))) this.linkEntries(path);
      else this.link(path);
    }
  }

  private copyIfSmall(entry: Entry): void {
    if (entry[1].size < SMALL_BYTES) this.copy(entry);
    else this.link(entry[0]);
  }

  private link(path: string): void {
    fs.symlinkSync(join(this.real, path), join(this.root, path), 'junction');
  }

  private holds(folder: string, names: string[]): boolean {
    return names.some((name) => fs.existsSync(join(this.real, folder, name)));
  }
}

/** A link into the worktree leads into the checkout. One that leaves the worktree leads where it did. */
export function linkTarget(target: string, path: string, real: string, root: string): string {
  const destination = resolve(real, dirname(path), target);
  if (!isInside(real, destination)) return destination;
  return isAbsolute(target) ? join(root, relative(real, destination)) : target;
}

/** `support` is a folder to make, outside the checkout. */
export function scratchEnv(real: string, root: string, support: string): NodeJS.ProcessEnv {
  const env = { ...process.env };
  const moved = (path: string): string =>
    isAbsolute(path) && isInside(real, path) ? join(root, relative(real, path)) : path;
  for (const name of SEARCH_PATHS) env[name] &&= env[name].split(delimiter).map(moved).join(delimiter);
  // Cargo would take what it built from the other tree for up to date.
  env.CARGO_TARGET_DIR &&= join(support, 'target');
  fs.mkdirSync(support);
  const call = `redirect(${JSON.stringify(real)}, ${JSON.stringify(root)})`;
  fs.writeFileSync(join(support, 'sitecustomize.py'), `${SITE_CUSTOMIZE}\n${call}\n`);
  return {
    ...env,
    PYTHONPATH: [support, env.PYTHONPATH].filter(Boolean).join(delimiter),
    PYTHONDONTWRITEBYTECODE: '1',
    // These would install the checkout into the linked, real dependencies.
    UV_NO_SYNC: '1',
    pnpm_config_verify_deps_before_run: 'false',
  };
}

function foldersOf(paths: RawPath[]): Set<RawPath> {
  const parents = [...new Set(paths.map(posix.dirname))];
  return new Set(['.', ...parents.flatMap((folder) => [...foldersAbove(folder), folder])]);
}
