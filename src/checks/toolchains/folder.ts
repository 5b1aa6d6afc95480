import { join, posix } from 'node:path';
import { isFolder, namesIn } from '../../support/files.ts';
import { diskReader, type TreeReader } from '../../support/tree-reader.ts';

/** A project's files, on the disk or in a commit. Paths are from its top, which is `.`. */
export interface ProjectFiles extends TreeReader {
  namesIn(folder: string): string[];
}

export const filesOnDisk = (top: string): ProjectFiles => ({
  ...diskReader(top),
  namesIn: (folder) => (isFolder(join(top, folder)) ? namesIn(join(top, folder)) : []),
});

/** No check of the project's lies in one of these. */
const NOT_THE_PROJECT =
  /^(?:\..*|node_modules|vendor|venv|dist|build|target|docs?|examples?|samples?|tests?|fixtures|testdata|templates?)$/;

/** One folder of a project, as a toolchain reads it to find the checks. */
export class Folder {
  constructor(
    readonly files: ProjectFiles,
    readonly path = '.',
  ) {}

  at(name: string): Folder {
    return new Folder(this.files, posix.join(this.path, name));
  }

  get names(): string[] {
    return this.files.namesIn(this.path);
  }

  has(...paths: string[]): boolean {
    return paths.some((path) => this.at(posix.dirname(path)).names.includes(posix.basename(path)));
  }

  hasMatch(pattern: RegExp): boolean {
    return this.names.some((name) => pattern.test(name));
  }

  read(name: string): string {
    return this.has(name) ? this.files.read(posix.join(this.path, name)) : '';
  }

  /** Itself, then each folder above it, up to the project's top. */
  get upward(): Folder[] {
    return this.path === '.' ? [this] : [this, ...this.at('..').upward];
  }

  get children(): Folder[] {
    return this.names.filter((name) => !NOT_THE_PROJECT.test(name)).map((it) => this.at(it));
  }
}
