import { constants, copyFileSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { Git } from '../git/git.ts';
import type { Place } from '../loop/tree.ts';
import { namesIn, readIfPresent } from '../support/files.ts';

/** The settings that decide what git makes of the files on the disk: a pattern for their names, and one for values. */
const CONTENT_SETTINGS = ['^core\\.(autocrlf|eol|filemode|symlinks|ignorecase|precomposeunicode)$', '^[a-z]+$'];

/** Gives a checkout the worktree's commits, tags and index, for a check that asks git for a version or a file list. */
export function addRepository(root: string, { worktree, repository, branch, head }: Place, index: string): void {
  const format = head?.length === 64 ? '1\n[extensions]\n\tobjectformat = sha256' : '0';
  const git = Git.in(worktree);
  const refs = git.run(['for-each-ref', '--format=%(objectname) %(refname)']).toString();
  const settings = git.attempt(['config', '--get-regexp', ...CONTENT_SETTINGS]).stdout.toString();
  const texts = {
    HEAD: branch || !head ? `ref: refs/heads/${branch}\n` : `${head}\n`,
    config: `[core]\n\tfilemode = ${process.platform !== 'win32'}\n\trepositoryformatversion = ${format}\n[core]\n${settings.replace(/^core\.(\w+) /gm, '\t$1 = ')}`,
    'info/exclude': readIfPresent(join(repository ?? '', 'info/exclude')) ?? '',
    'objects/info/alternates': `${join(repository ?? '', 'objects')}\n`,
    'packed-refs': refs.replace(/^\w+ refs\/stash\n/m, ''),
  };
  const splitIndexes = namesIn(dirname(index)).filter((name) => name.startsWith('sharedindex.'));
  const copies = [index, join(repository ?? '', 'shallow'), ...splitIndexes.map((name) => join(dirname(index), name))];
  const folder = join(root, '.git');
  for (const name of ['refs', 'info', 'objects/info']) mkdirSync(join(folder, name), { recursive: true });
  for (const [name, text] of Object.entries(texts)) writeFileSync(join(folder, name), text);
  for (const path of copies.filter(existsSync))
    copyFileSync(path, join(folder, basename(path)), constants.COPYFILE_EXCL);
}
