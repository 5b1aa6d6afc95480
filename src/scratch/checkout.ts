import * as fs from 'node:fs';
import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import { blobHash } from '../git/git.ts';
import {
  childOf,
  foldersOf,
  fromRaw,
  locate,
  namesAt,
  parentOf,
  type RawPath,
  statAt,
  toRaw,
} from '../git/raw-path.ts';
import type { Snapshot } from '../git/snapshot.ts';
import { MODE, withLf } from '../git/trees/files.ts';
import { type StoredTree, writeFiles } from '../git/trees/stored-tree.ts';
import type { Change } from '../loop/tree.ts';
import { canWatchReads } from '../support/confinement/confine.ts';
import { digest } from '../support/digest.ts';
import { readIfPresent } from '../support/files.ts';
import { expandHome, isInside } from '../support/paths.ts';
import { readProjectFile } from '../support/tree-reader.ts';
import { Bounds, type BoundsOptions } from './bounds.ts';
import { Copier, mayBeText, removePath } from './copier.ts';
import { isDotenv, isSettings, mayNameDatabase } from './databases.ts';
import { scratchEnv } from './env.ts';
import { nextTick } from './folder.ts';
import { makeHome, usesHome } from './home.ts';
import { ignoredFilesOf } from './ignored-files.ts';
import { type Layout, missingFilesAmong } from './missing-files.ts';
import { namedPaths } from './named-paths.ts';
import { linkNeighbours } from './neighbours.ts';
import { outsideDataIn, outsideDataReadBy, outsidePathsOf } from './outside-data.ts';
import { Relocation } from './relocate.ts';
import { addRepository } from './repository.ts';
import { withoutLiteralServers } from './source-addresses.ts';
import { isLeftInTemp } from './writable.ts';

/** File times come from a coarser clock than ours. */
const CLOCK_SLACK_MS = 50;
const SOURCE_CODE = /\.(?:[cm]?[jt]sx?|vue|svelte|py|rb|php|go|rs|java|kt|cs|html|snap)$/;

const isProse = (path: string): boolean => /\.(?:mdx?|rst|adoc)$/i.test(path);

export interface CheckoutOptions extends BoundsOptions {
  /** The commands that will run there, and the files behind them. Either may name a database. */
  commands?: string[];
  scripts?: string[];
  /** A path that a test spells out is its input, and not the user's data. */
  isTest?: (path: string) => boolean;
  /** Copy the worktree's ignored builds too. */
  withOutput?: boolean;
  /** Outside paths that get no stand-in, and that a confined check may write to. */
  sharedPaths?: string[];
  /** The environment to start from, in place of our own. */
  env?: NodeJS.ProcessEnv;
}

/**
 * A stored tree beside copies of the worktree's ignored files. Nothing in it leads back to the worktree.
 * `home` may hold an earlier checkout: of that, only the ignored files that nothing has touched are kept.
 */
export class ScratchCheckout {
  /** Stands in for the worktree's top folder. */
  readonly root: string;
  /** The whole environment for a check that runs there. */
  readonly env: NodeJS.ProcessEnv;
  private readonly relocation: Relocation;
  private readonly bounds: Bounds;
  private readonly shared: string[];
  private readonly layout: Layout;
  private readonly writtenBy: number;
  private needsOwnHome = false;

  /** `real` is the worktree, which tells what is ignored. */
  constructor(
    readonly tree: StoredTree,
    private readonly real: Snapshot,
    private readonly home: string,
    private readonly options: CheckoutOptions = {},
  ) {
    // Some tools name a project after its folder.
    this.root = join(home, 'tree', basename(real.root));
    const [timesFile, began] = [join(home, 'times.json'), Date.now() - CLOCK_SLACK_MS];
    const last = JSON.parse(readIfPresent(timesFile) ?? 'null') ?? undefined;
    fs.rmSync(timesFile, { force: true });
    const paths = [...tree.files].flatMap(([path, { absent }]) => (absent ? [] : path));
    const folders = foldersOf(paths);
    const ignored = ignoredFilesOf(real).filter(({ path, kind }) => {
      return (
        folders.has(parentOf(path)) &&
        !folders.has(path) &&
        !tree.files.has(path) &&
        (kind !== 'output' || options.withOutput)
      );
    });
    this.bounds = new Bounds(options);
    this.shared = (options.sharedPaths ?? []).map(expandHome);
    this.relocation = new Relocation([[real.root, this.root]]);
    const settings = [
      ...ignored.map(({ path }) => path).filter(mayNameDatabase),
      ...[...tree.files.keys()].filter(isSettings),
    ];
    this.standInFor(outsidePathsOf(real.root, settings.map(fromRaw), options));
    const copier = new Copier(
      this.relocation,
      (text, path) => this.withholdLiterals(path, this.bounds.withhold(text)),
      last,
    );

    // Cargo knows by each source's time what to build again, so its own folder can stay.
    const kept = new Set([...ignored.map(({ path }) => path), ...(tree.files.has('Cargo.toml') ? ['target'] : [])]);
    this.clear(toRaw(join(home, 'tree')), (path) => {
      if (!`${path}/`.startsWith(`${toRaw(this.root)}/`)) return 'remove';
      const inTree = path.slice(toRaw(this.root).length + 1) || '.';
      if (kept.has(inTree)) return 'keep';
      return folders.has(inTree) ? 'enter' : 'remove';
    });
    writeFiles(tree, this.root);
    for (const path of paths) {
      if (!options.forEditing) this.adapt(path, real.root, copier);
      else if (!isProse(path)) this.bounds.noteClients(readProjectFile(join(this.root, fromRaw(path))));
    }
    for (const { path } of ignored) copier.copy(`${toRaw(real.root)}/${path}`, `${toRaw(this.root)}/${path}`);
    fs.mkdirSync(join(home, 'outside'), { recursive: true });
    const outside = this.relocation.moves.slice(1);
    // SQLite keeps recent writes in a `-wal` file. The other two files may be left from an earlier run.
    for (const [from, to] of outside) for (const it of ['', '-wal']) copier.copy(toRaw(from + it), toRaw(to + it));
    for (const [, to] of outside) for (const it of ['-shm', '-journal']) removePath(toRaw(to + it));
    copier.finish();
    linkNeighbours(this.shared, real.root, this.root);
    if (real.index) addRepository(this.root, real.place, real.index);
    this.env = scratchEnv(
      options.env ?? process.env,
      { real: real.root, root: this.root, home },
      (text) => this.adapted(text),
      this.bounds.keepsAddresses,
    );
    // A command may name a server too.
    for (const command of options.commands ?? []) this.adapted(command);
    this.bounds.addTo(this.env, real.root, home, this.shared);
    this.layout = { root: this.root, moves: this.relocation.moves, leftOut: copier.leftOut };
    if (this.needsOwnHome) {
      this.layout.home = [this.env.HOME ?? homedir(), join(home, 'home')];
      Object.assign(this.env, makeHome(join(home, 'home'), this.env, this.shared));
    }
    this.writtenBy = nextTick(home);
    fs.writeFileSync(timesFile, JSON.stringify({ began, ended: this.writtenBy }));
  }

  get hasWithheld(): boolean {
    return this.bounds.hasWithheld;
  }

  /** A command or a variable, as it must read in the copy. */
  adapted(text: string): string {
    return this.bounds.withhold(this.relocation.text(text));
  }

  /** The user's files that a check which ran in `folder` has missed: by the paths that it did not find, or else by text. */
  missingFiles(notFound: string[], errors: string, folder: string): string[] {
    const { tree, real, layout } = this;
    const isWatched = this.options.watchesReads && canWatchReads();
    return missingFilesAmong(isWatched ? notFound : namedPaths(errors, folder, [tree, real], layout), layout);
  }

  /** The tree's files that checks have changed there. */
  rewritten(): Change[] {
    return [...this.tree.files].flatMap(([path, { mode, blob, absent }]): Change[] => {
      const stat = statAt(this.root, path);
      if (absent || mode === MODE.link || (stat && stat.ctimeMs < this.writtenBy)) return [];
      const bytes = stat?.isFile() ? fs.readFileSync(locate(this.root, path)) : undefined;
      if (bytes && [bytes, withLf(bytes)].some((it) => it && blobHash(it, blob.length) === blob)) return [];
      return [{ path: fromRaw(path), kind: stat ? 'modified' : 'deleted', content: '' }];
    });
  }

  private withholdLiterals(path: RawPath, text: string): string {
    return this.bounds.withhold(text, (it) => withoutLiteralServers(it, SOURCE_CODE.test(path)));
  }

  /** From here on, a text that names one of these paths gets that of a copy. */
  private standInFor(paths: string[]): void {
    for (const path of paths) {
      if (this.relocation.path(path) || this.shared.some((it) => isInside(it, path))) continue;
      this.relocation.add([path, join(this.home, 'outside', `${digest(path)}-${basename(path)}`)]);
    }
  }

  private standInForDataOf(path: RawPath, source: string, worktree: string): void {
    const { isTest, env } = this.options;
    if (isTest?.(fromRaw(path))) {
      this.standInFor(outsideDataIn(source, worktree).filter(isLeftInTemp));
      return;
    }
    this.needsOwnHome ||= usesHome(source);
    this.standInFor([...outsideDataIn(source, worktree), ...outsideDataReadBy(source, worktree, env)]);
  }

  private clear(folder: RawPath, fateOf: (path: RawPath) => 'keep' | 'enter' | 'remove'): void {
    const stat = statAt('', folder);
    if (!stat?.isDirectory() || (stat.mode & 0o700) !== 0o700) {
      removePath(folder);
      return;
    }
    for (const path of namesAt('', folder).map((name) => childOf(folder, name))) {
      const fate = fateOf(path);
      if (fate === 'enter') this.clear(path, fateOf);
      else if (fate === 'remove' || statAt('', path)?.isSymbolicLink()) removePath(path);
    }
  }

  /** A tracked file too may lead to the worktree, or name a database. */
  private adapt(path: RawPath, real: string, copier: Copier): void {
    const [target, stat] = [locate(this.root, path), statAt(this.root, path)];
    // Under `core.symlinks=false`, the default on Windows, git writes a link as a plain file that holds its target.
    const isLinkAsFile =
      this.tree.files.get(path)?.mode === MODE.link && stat?.isFile() && !statAt(real, path)?.isFile();
    if (stat?.isSymbolicLink() || isLinkAsFile) {
      const leadsTo = isLinkAsFile ? fs.readFileSync(target, 'utf8') : fs.readlinkSync(target);
      copier.link(`${toRaw(real)}/${path}`, `${toRaw(this.root)}/${path}`, leadsTo);
      return;
    }
    if (!stat?.isFile() || !mayBeText(target, stat)) return;
    const isSource = SOURCE_CODE.test(path);
    const bytes = fs.readFileSync(target);
    if (isSource) this.standInForDataOf(path, bytes.toString(), real);
    // In source code, a path as short as `/app` is more likely a route.
    let text = (isSource && real.lastIndexOf('/') === 0 ? bytes : this.relocation.bytes(bytes)).toString('latin1');
    if (isDotenv(path) || this.options.scripts?.includes(fromRaw(path))) text = this.bounds.withhold(text);
    else if (isSource || mayNameDatabase(path)) text = this.withholdLiterals(path, text);
    if (!isProse(path)) this.bounds.noteClients(text);
    const content = Buffer.from(text, 'latin1');
    if (content.equals(bytes)) return;
    fs.rmSync(target);
    fs.writeFileSync(target, content, { mode: stat.mode });
  }
}
