import { HOST_SCRATCH } from '../hosts/table.ts';
import type { Change } from '../loop/tree.ts';
import { STATE_FOLDER } from '../support/paths.ts';

/** What running a check, or opening a folder, leaves behind. */
const CACHES = `node_modules __pycache__/ *.pyc .pytest_cache/ .mypy_cache/ .ruff_cache/ .hypothesis/ .tox/ .venv/
  .coverage .coverage.* .nyc_output/ .eslintcache *.tsbuildinfo .gradle/ .DS_Store`.split(/\s+/);

/** In gitignore syntax. Tracked files are left out too, or a careless `git add -A` would move the fingerprint. */
const ALWAYS_LEFT_OUT = [`${STATE_FOLDER}/`, ...HOST_SCRATCH, ...CACHES];

export function excludeFlags(ignore: string[]): string[] {
  return [...ignore, ...ALWAYS_LEFT_OUT].map((pattern) => `--exclude=${pattern}`);
}

/** Every path that those patterns match holds one of these. */
export const LEFT_OUT_HINTS = ALWAYS_LEFT_OUT.map((pattern) => pattern.replace(/^\*\*\/|\*/g, ''));

export const OUTPUT_FOLDER =
  /^(?:.*?\/)??(?:dist|build|out|target|obj|coverage|htmlcov|te?mp|logs?|reports?|test-results|\.?cache|\.next)\//;
const OUTPUT_EXTENSION = /\.(?:log|tmp|out|o|class|lcov|prof)$/;

/** The `.gitignore` lines that would hide what a check wrote. None hides a source file that it reformatted. */
export function ignoreLinesFor(changes: Change[]): string[] {
  const lines = changes.flatMap(({ path, kind }) => {
    const folder = path.match(OUTPUT_FOLDER)?.[0];
    const extension = path.match(OUTPUT_EXTENSION)?.[0];
    if (kind !== 'added' && !folder && !extension) return [];
    return !folder && extension ? `*${extension}` : (folder ?? path).replace(/[\\*?[]|^[#!]| $/g, '\\$&');
  });
  return [...new Set(lines)];
}
