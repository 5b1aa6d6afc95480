import { posix } from 'node:path';
import { HOST_SCRATCH } from '../hosts/table.ts';
import { PARTIAL } from '../support/files.ts';
import { STATE_FOLDER } from '../support/paths.ts';
import { literalPattern, matcherOf } from './patterns.ts';
import type { SnapshotRules } from './snapshot.ts';

// Which files count. First those that a fingerprint leaves out, in gitignore syntax. Tracked ones are left out too,
// or a careless `git add -A` would move the fingerprint.

const patternsIn = (text: string): string[] => text.split(/\s+/);

/** Tools rewrite these as they run, so they never count. */
const CACHES =
  patternsIn(`__pycache__/ *.pyc .pytest_cache/ .mypy_cache/ .ruff_cache/ .coverage .coverage.* .nyc_output/
  .eslintcache *.tsbuildinfo .DS_Store Thumbs.db`);
const INSTALLED = 'node_modules .hypothesis/ .tox/ .venv/ .gradle/';
/** Swap, backup and lock files, and editors' own state. `.vscode` is written by hand, so it counts. */
const EDITORS = String.raw`.*.swp .*.swo .*.swn .*.swx .swp .netrwhist *~ \#*# .#* *.kate-swp *.crswap *___jb_*
  .idea/ .vs/ .history/ *.sublime-workspace .~lock.* ~$* .goutputstream-*`;
const VERSION_CONTROL = '.jj/ .hg/ .sl/ .svn/ .bzr/ .pijul/ _darcs/ .fslckout _FOSSIL_ .watchman-cookie-*';
const SYSTEM = 'nohup.out desktop.ini ._* .nfs0* .fuse_hidden*';
/** A project may keep these on purpose, as fixtures or shared settings. Then they count: see `SnapshotRules.tracked`. */
const UNLESS_TRACKED = [INSTALLED, EDITORS, VERSION_CONTROL, SYSTEM].flatMap(patternsIn);
const LEFT_OUT = [`${STATE_FOLDER}/`, `*${PARTIAL}`, ...HOST_SCRATCH, ...CACHES, ...UNLESS_TRACKED];

/** Every path that those patterns match holds one of these. */
export const LEFT_OUT_HINTS = LEFT_OUT.map((pattern) => pattern.replace(/^\*\*\/|\*$/g, '').replace(/.*\*/, ''));

export function excludeFlags({ ignore: patterns, tracked = [] }: Pick<SnapshotRules, 'ignore' | 'tracked'>): string[] {
  return [...patterns, ...LEFT_OUT.filter((it) => !tracked.includes(it))].map((pattern) => `--exclude=${pattern}`);
}

/** A folder's path ends in a slash. */
export function isLeftOutByDefault(path: string, tracked: string[] = []): boolean {
  const patterns = LEFT_OUT.filter((it, index) => path.includes(LEFT_OUT_HINTS[index] ?? '') && !tracked.includes(it));
  return patterns.length > 0 && matcherOf(patterns).ignores(path);
}

/** A cache or the like, which nobody wrote on purpose. */
export function isLitter(path: string): boolean {
  return matcherOf([...HOST_SCRATCH, ...CACHES, ...patternsIn(SYSTEM)]).ignores(path);
}

/** The patterns to lift, for a project that tracks these files. */
export function patternsTracked(paths: string[]): string[] {
  return UNLESS_TRACKED.filter((pattern) => paths.length > 0 && matcherOf(pattern).filter(paths).length < paths.length);
}

/** A scratch checkout gets no tool's cache, since it describes the real tree's code. Tools make it again. */
const NEVER_COPIED =
  /^(?:__pycache__|\.(?:git|jj|hg|sl|svn|ralph-hooks|(?:pytest|mypy|ruff)_cache|hypothesis|[tn]ox|gradle|vite(?:-temp|st)?|turbo|nx|eslintcache))$|\.(?:pyc|tsbuildinfo)$/;

export const isCache = (path: string): boolean => NEVER_COPIED.test(posix.basename(path));

/** The files in which agents tell the next turn what they did. An edit to one is no progress. */
export const DIARY = /(^|\/)\.?(progress|activity|scratchpad|worklog|journal|diary)\.(txt|md|log)$/i;

// What checks write.
const OUTPUT_FOLDER =
  /^(?:.*?\/)??(?:dist|build|out|target|obj|coverage|htmlcov|te?mp|logs?|reports?|test-(?:results|output)|TestResults|(?:playwright|mochawesome)-report|[^/]*\.egg-info|\.?cache|\.(?:next|nuxt|svelte-kit|turbo))\//;
const OUTPUT_EXTENSION = /\.(?:log|tmp|out|o|class|lcov|prof|profraw|gcda|gcno|pid|cache)$/;
const REPORT =
  /(?:^|\/)(?:(?:junit|coverage|cobertura|(?:test[-_]?)?(?:results?|reports?))[^/]*\.(?:xml|json|html|txt|tap)|lcov\.info)$/i;
const REPORT_FOLDER = /(?:^|\/)(?:\.?coverage|\.nyc_output|htmlcov|logs?|reports?|test-results|\w+-report)$/;
/** A fresh clone needs these, though a check wrote them: snapshots, expected output and lockfiles. */
const NEEDED =
  /(?:^|\/)_*(?:\w+[-_])?(?:snapshots?|fixtures|testdata|goldens?|expected)_*\/|\.(?:snap|ambr|golden|lockb?|lockfile)$|(?:[-.]lock\.\w+|shrinkwrap\.json|go(?:\.work)?\.sum)$/i;
/** There, `build` or `cache` is the name of a module. */
const SOURCE = /(?:^|\/)(?:src|internal|pkg)\/.*\.(?:[cm]?[jt]sx?|py|rb|go|rs|java|kt|cs|[ch](?:pp)?)$/;

/** A file or folder that only tells how a run went, so that no later check builds on it. */
export function isReport(path: string): boolean {
  return REPORT.test(path) || REPORT_FOLDER.test(path) || path.endsWith('.log');
}

/** The `.gitignore` line that would hide a check's output. Whatever else it wrote is to be kept. */
export function ignoreLineFor(path: string): string | undefined {
  if (NEEDED.test(path)) return undefined;
  const folder = path.match(OUTPUT_FOLDER)?.[0];
  if (folder && !SOURCE.test(folder + posix.basename(path))) return literalPattern(folder);
  const extension = path.match(OUTPUT_EXTENSION)?.[0];
  return extension ? `*${extension}` : REPORT.test(path) ? literalPattern(path) : undefined;
}
