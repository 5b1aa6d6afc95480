import { existsSync, mkdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { deflateSync } from 'node:zlib';
import { makePrivateFolder, readIfPresent, replaceFile } from '../../support/files.ts';
import { withTempFolder } from '../../support/temp.ts';
import { blobHash, Git } from '../git.ts';
import type { StoredFiles } from './files.ts';

/** Outranks every `.gitattributes`, so that git converts nothing and runs no filter or diff driver. */
const ATTRIBUTES = '* -text -eol -filter -ident -working-tree-encoding !diff !merge\n';
const FOLDERS_WORTH_A_PACK = 50;

/** A bare git repository of our own. It reads what it lacks from the `borrowed` git folders, and never writes there. */
export class Repository {
  constructor(
    readonly folder: string,
    readonly borrowed: string[] = [],
  ) {}

  /** Written by hand, since `git init` takes a tenth of the time of a hook. `hashLength` tells SHA-1 from SHA-256. */
  create(hashLength = this.hashLength): this {
    // The folder is in the project, so other attributes there could name a filter of the project's choosing.
    if (existsSync(join(this.folder, 'HEAD')) && readIfPresent(join(this.folder, 'info/attributes')) === ATTRIBUTES)
      return this;
    makePrivateFolder(this.folder);
    for (const name of ['objects/pack', 'refs']) mkdirSync(join(this.folder, name), { recursive: true });
    const format = hashLength === 64 ? '1\n[extensions]\n\tobjectformat = sha256' : '0';
    const config = `[core]\n\tbare = true\n\trepositoryformatversion = ${format}\n`;
    const files = { '.gitignore': '*\n', 'info/attributes': ATTRIBUTES, config, HEAD: 'ref: refs/heads/none\n' };
    for (const [name, text] of Object.entries(files)) replaceFile(join(this.folder, name), text);
    return this;
  }

  borrowing(folders: string[]): Repository {
    return new Repository(this.folder, [...new Set([...this.borrowed, ...folders])]);
  }

  /** For writing. Git would touch a borrowed pack that has the object already. */
  get own(): Git {
    return Git.in(this.folder).withEnv({ GIT_DIR: this.folder, GIT_ALTERNATE_OBJECT_DIRECTORIES: undefined });
  }

  /** For reading. */
  get git(): Git {
    const folders = this.borrowed.map((folder) => join(folder, 'objects')).filter(existsSync);
    return this.own.withEnv({
      GIT_ALTERNATE_OBJECT_DIRECTORIES: folders.map((it) => JSON.stringify(it)).join(delimiter),
    });
  }

  get hashLength(): number {
    return readIfPresent(join(this.folder, 'config'))?.includes('sha256') ? 64 : 40;
  }

  /** Returns its hash. `git hash-object` would take a process for each blob that is not a file's own bytes. */
  writeBlob(content: Buffer): string {
    const hash = blobHash(content, this.hashLength);
    const path = join(this.folder, 'objects', hash.slice(0, 2), hash.slice(2));
    if (!existsSync(path))
      replaceFile(path, deflateSync(Buffer.concat([Buffer.from(`blob ${content.length}\0`), content]), { level: 1 }));
    return hash;
  }

  /** Returns its id. Its blobs need not be here. */
  writeTree(files: StoredFiles): string {
    return withIndex(this.own, files, (git) => git.run(['write-tree', '--missing-ok']).toString().trim());
  }

  /** Copies a commit's folders as one pack. As loose objects they would be thousands of files, to write and to mirror. */
  packFoldersOf(commit: string): void {
    const folders = this.git
      .attempt(['ls-tree', '-r', '-d', commit])
      .stdout.toString()
      .match(/(?<=^040000 tree )\w+/gm);
    if (!folders || folders.length < FOLDERS_WORTH_A_PACK) return;
    const git = this.git.withSettings({ 'core.fsync': 'none' });
    git.run(['pack-objects', '-q', '--window=0', join(this.folder, 'objects/pack/pack')], `${folders.join('\n')}\n`);
  }

  /** The size of each of these that it has. */
  sizesOf(blobs: string[]): Map<string, number> {
    const answer = blobs.length > 0 ? this.git.run(['cat-file', '--batch-check', '--buffer'], blobs.join('\n')) : '';
    return new Map(Array.from(answer.toString().matchAll(/^(\w+) blob (\d+)$/gm), ([, it = '', n]) => [it, Number(n)]));
  }
}

/** Gives `use` a git whose index holds just these files. */
export function withIndex<T>(git: Git, files: StoredFiles, use: (git: Git) => T): T {
  return withTempFolder((folder) => {
    const indexed = git.withEnv({ GIT_INDEX_FILE: join(folder, 'index') });
    const rows = Array.from(files, ([path, { mode, blob }]) => `${mode} ${blob}\t${path}\0`);
    indexed.run(['update-index', '-z', '--index-info'], Buffer.from(rows.join(''), 'latin1'));
    return use(indexed);
  });
}
