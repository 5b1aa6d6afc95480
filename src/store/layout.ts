import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { literalPattern } from '../git/patterns.ts';
import { digest } from '../support/digest.ts';
import { namesIn, readIfPresent, replaceFile } from '../support/files.ts';
import { dataFolder, STATE_FOLDER } from '../support/paths.ts';

/** `root` is the folder where the loop began. */
export interface LoopRef {
  root: string;
  id: string;
}

/** The loop of one turn, under `install --always`. It is in no list, and its trees go when it does. */
export const TURN_LOOP_ID = /^turn-[\da-f]{12}$/;

/**
 * Plans and the PRD are worth committing. The rest stays out of git, and out of the project's formatters and linters:
 * those read no nested .gitignore, but they do read a nested config of their own.
 */
const IGNORE_FILES = {
  '.prettierrc.yaml': 'requirePragma: true\noverrides: [{ files: ["*", ".*"], options: { parser: markdown } }]\n',
  '.markdownlint.yaml': 'default: false\n',
  'biome.json': '{ "root": false, "files": { "includes": ["!**"] } }\n',
  '.gitignore': '/*\n!/plans/\n!/prd.json\n',
};

export function stateFolder(root: string): string {
  return join(root, STATE_FOLDER);
}

export function ensureStateFolder(root: string): void {
  const missing = Object.entries(IGNORE_FILES).filter(([name]) => !existsSync(join(stateFolder(root), name)));
  if (missing.length > 0) mkdirSync(stateFolder(root), { recursive: true });
  for (const [name, content] of missing) writeFileSync(join(stateFolder(root), name), content);
}

/** For a file of our own in a folder whose other files are worth committing. `path` is relative to the root. */
export function keepOutOfGit(root: string, path: string): void {
  ensureStateFolder(root);
  const file = join(stateFolder(root), '.gitignore');
  const [text, line] = [readIfPresent(file) ?? '', literalPattern(path.slice(STATE_FOLDER.length))];
  if (!text.split(/\r?\n/).includes(line)) replaceFile(file, `${text.trimEnd()}\n${line}\n`);
}

export function loopFile({ root, id }: LoopRef, name = ''): string {
  return join(stateFolder(root), 'loops', id, name);
}

export function copiesFolder(root: string): string {
  return join(dataFolder(), 'copies', digest(root));
}

/** A folder of copies is named by a digest, so a file in it says which root it belongs to. */
export function registerRoot(root: string): void {
  replaceFile(join(copiesFolder(root), 'root'), root);
}

/** The file that names the root goes last, so what a kill leaves can still be found. */
export function forgetRoot(root: string): void {
  for (const name of ['loops', 'trees', '']) rmSync(join(copiesFolder(root), name), { recursive: true, force: true });
}

export function registeredRoots(): string[] {
  const copies = join(dataFolder(), 'copies');
  return namesIn(copies).flatMap((name) => readIfPresent(join(copies, name, 'root')) ?? []);
}

/** The same file in the home folder, where `git clean` does not reach. */
export function copyFile({ root, id }: LoopRef, name = ''): string {
  return join(copiesFolder(root), 'loops', id, name);
}
