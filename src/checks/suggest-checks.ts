import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { namesIn } from '../support/files.ts';
import { ancestorsOf } from '../support/paths.ts';
import { parseManifest, readProjectFile } from '../tree/project-file.ts';

const SCRIPTS = ['test', 'typecheck', 'type-check', 'lint', 'check', 'build'];
const MAKE_TARGETS = ['test', 'check', 'lint'];
const LOCK_FILES = {
  'pnpm-lock.yaml': 'pnpm',
  'yarn.lock': 'yarn',
  'bun.lock': 'bun',
  'bun.lockb': 'bun',
  'package-lock.json': 'npm',
};

/** Commands that this project seems to offer, found by reading its files only. */
export function suggestChecks(folder: string): string[] {
  return [
    ...packageScripts(folder),
    ...(existsSync(join(folder, 'Cargo.toml')) ? ['cargo test'] : []),
    ...(existsSync(join(folder, 'go.mod')) ? ['go test ./...'] : []),
    ...pytest(folder),
    ...makeTargets(folder),
  ];
}

function packageScripts(folder: string): string[] {
  const { scripts } = parseManifest(readProjectFile(join(folder, 'package.json')));
  const names = SCRIPTS.filter((name) => scripts[name] && !scripts[name].includes('no test specified'));
  const manager = ancestorsOf(folder).map(managerNamedIn).find(Boolean) ?? 'npm';
  // `bun test` would start Bun's own runner, not the script.
  return names.map((name) => (name === 'test' && manager !== 'bun' ? `${manager} test` : `${manager} run ${name}`));
}

function managerNamedIn(folder: string): string | undefined {
  const { packageManager } = parseManifest(readProjectFile(join(folder, 'package.json'))).fields;
  const declared = String(packageManager).match(/^(?:npm|pnpm|yarn|bun)\b/)?.[0];
  return declared ?? Object.entries(LOCK_FILES).find(([file]) => existsSync(join(folder, file)))?.[1];
}

function pytest(folder: string): string[] {
  const has = (name: string): boolean => existsSync(join(folder, name));
  const configs = ['pyproject.toml', 'setup.cfg', 'tox.ini'].map((name) => readProjectFile(join(folder, name)));
  const testFolders = ['.', 'test', 'tests'].filter((name) => has(`${name}/`));
  const names = testFolders.flatMap((name) => namesIn(join(folder, name)));
  const hasTests = names.some((name) => /^(?:pytest\.ini|conftest\.py|test_.*\.py|.*_test\.py)$/.test(name));
  if (!hasTests && !configs.some((text) => text.includes('pytest'))) return [];
  return [has('uv.lock') ? 'uv run pytest' : has('poetry.lock') ? 'poetry run pytest' : 'pytest'];
}

function makeTargets(folder: string): string[] {
  const makefile = readProjectFile(join(folder, 'Makefile'));
  return MAKE_TARGETS.filter((name) => RegExp(`^${name} *:(?!=)`, 'm').test(makefile)).map((name) => `make ${name}`);
}
