import * as fs from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { blobHash } from '../git/git.ts';
import { foldersOf, fromRaw, locate, overlapping, type RawPath, statAt, toRaw } from '../git/raw-path.ts';
import type { Snapshot } from '../git/snapshot.ts';
import { MODE, withLf } from '../git/trees/files.ts';
import { type StoredTree, writeFiles } from '../git/trees/stored-tree.ts';
import type { Change } from '../loop/tree.ts';
import { needsDecoys } from '../support/confinement/confine.ts';
import type { Looks } from '../support/confinement/confinement.ts';
import { readIfPresent } from '../support/files.ts';
import { expandHome, isInside } from '../support/paths.ts';
import { readProjectFile } from '../support/tree-reader.ts';
import { Bounds, type BoundsOptions } from './bounds.ts';
import { Copier, mayBeText, prune } from './copier.ts';
import { isDotenv, isSettings, mayNameDatabase } from './databases.ts';
import { placeDecoys } from './decoys.ts';
import { scratchEnv } from './env.ts';
import { nextTick } from './folder.ts';
import { homeVariables, toolsAt, usesHome } from './home.ts';
import { type IgnoredFile, ignoredBeside } from './ignored-files.ts';
import { Mirror } from './mirror.ts';
import { type Layout, missingFilesAmong } from './missing-files.ts';
import { outsideDataIn, outsideDataReadBy, outsidePathsOf } from './outside-data.ts';
import { Relocation } from './relocate.ts';
import { addRepository } from './repository.ts';
import { withoutLiteralServers } from './source-addresses.ts';
import { type Unbuilt, unbuiltIn } from './unbuilt.ts';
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
  /** Copy these parts of them. */
  supplied?: RawPath[];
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
  private readonly mirror: Mirror;
  private readonly relocation: Relocation;
  private readonly bounds: Bounds;
  private readonly shared: string[];
  private readonly layout: Layout;
  private readonly writtenBy: number;
  private readonly isWatched: boolean;
  private readonly builds: RawPath[];
  private needsOwnHome = false;

  /** `real` is the worktree, which tells what is ignored. */
  constructor(
    readonly tree: StoredTree,
    private readonly real: Snapshot,
    home: string,
    private readonly options: CheckoutOptions = {},
  ) {
    this.mirror = new Mirror(join(home, 'tree'));
    this.root = this.mirror.placeOf(real.root);
    const [timesFile, began] = [join(home, 'times.json'), Date.now() - CLOCK_SLACK_MS];
    const last = JSON.parse(readIfPresent(timesFile) ?? 'null') ?? undefined;
    fs.rmSync(timesFile, { force: true });
    const paths = [...tree.files].flatMap(([path, { absent }]) => (absent ? [] : path));
    const beside = ignoredBeside(paths, real);
    const thatAre = (...kinds: IgnoredFile['kind'][]): RawPath[] =>
      beside.flatMap(({ path, kind }) => (kinds.includes(kind) ? path : []));
    const ignored = options.withOutput ? thatAre('dependencies', 'data', 'output') : thatAre('dependencies', 'data');
    const folders = foldersOf([...paths, ...ignored]);
    this.builds = options.withOutput ? thatAre('tool-state') : thatAre('tool-state', 'output');
    this.bounds = new Bounds(options);
    this.shared = (options.sharedPaths ?? []).map(expandHome);
    this.relocation = new Relocation([[real.root, this.root]]);
    const settings = [...ignored.filter(mayNameDatabase), ...[...tree.files.keys()].filter(isSettings)];
    this.standInFor(outsidePathsOf(real.root, settings.map(fromRaw), options));
    const copier = new Copier(
      toRaw(this.root),
      this.relocation,
      (text, path) => this.withholdLiterals(path, this.bounds.withhold(text)),
      last,
    );

    // Cargo knows by each source's time what to build again, so its own folder can stay.
    const kept = new Set([...ignored, ...(tree.files.has('Cargo.toml') ? ['target'] : [])]);
    prune(toRaw(this.mirror.top), (path) => {
      if (!isInside(toRaw(this.root), path)) return isInside(path, toRaw(this.root)) ? 'enter' : 'keep';
      const inTree = path.slice(toRaw(this.root).length + 1) || '.';
      if (kept.has(inTree)) return 'keep';
      return folders.has(inTree) ? 'enter' : 'remove';
    });
    writeFiles(tree, this.root);
    for (const path of paths) {
      if (!options.forEditing) this.adapt(path, real.root, copier);
      else if (!isProse(path)) this.bounds.noteClients(readProjectFile(join(this.root, fromRaw(path))));
    }
    const copyIn = (path: RawPath): void => copier.copy(`${toRaw(real.root)}/${path}`, `${toRaw(this.root)}/${path}`);
    ignored.forEach(copyIn);
    this.mirror.copyStandIns(this.relocation.moves, copier);
    // Last, so that a large build crowds out no data. This tree may track what the worktree ignores.
    options.supplied?.filter(overlapping(this.builds)).forEach(copyIn);
    copier.finish();
    if (real.index) addRepository(this.root, real.place, real.index);
    this.env = scratchEnv(
      options.env ?? process.env,
      { real: real.root, root: this.root, home },
      (text) => this.adapted(text),
      this.bounds.keepsAddresses,
    );
    // A command may name a server too.
    for (const command of options.commands ?? []) this.adapted(command);
    const homeEnv = this.linkOutside();
    const foreign = thatAre('foreign').map((path) => join(this.root, fromRaw(path)));
    this.layout = {
      root: this.root,
      mirror: this.mirror,
      moves: this.relocation.moves,
      leftOut: copier.leftOut,
      foreign,
    };
    const wantsDecoys = Boolean(options.confinedWith) && needsDecoys();
    const decoys = wantsDecoys ? placeDecoys(this.layout, join(home, 'blanks')) : undefined;
    this.layout.decoys = decoys?.links;
    this.isWatched = !wantsDecoys || Boolean(decoys);
    this.bounds.addTo(this.env, real.root, home, this.shared, decoys?.folders);
    Object.assign(this.env, homeEnv);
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

  /** The user's files that a check has missed. Undefined if its reads were not seen. */
  missingFiles(looks: Looks | undefined): string[] | undefined {
    return looks && this.isWatched ? missingFilesAmong(looks, this.layout) : undefined;
  }

  /** `looks` are those of a check and of the builds before it. */
  unbuilt(looks: (Looks | undefined)[]): Unbuilt {
    // A decoy would be in the way of a build, so where looks need one they are not seen.
    return unbuiltIn(
      this.root,
      this.real.root,
      this.builds,
      needsDecoys() || !looks.every((it) => it !== undefined) ? undefined : looks,
    );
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
      this.relocation.add([path, this.mirror.placeOf(path)]);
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

  /** Links in what is shared. Returns the variables that lead to a stand-in for the home folder, if the code needs one. */
  private linkOutside(): NodeJS.ProcessEnv {
    const { env = process.env } = this.options;
    const { HOME: home = homedir() } = env;
    const needsHome = this.needsOwnHome && !this.shared.some((it) => isInside(it, home));
    const shared = this.shared.flatMap((it) => (fs.existsSync(it) ? [resolve(it), fs.realpathSync.native(it)] : []));
    if (needsHome) fs.mkdirSync(join(this.mirror.placeOf(home), '.cache'), { recursive: true });
    const copied = this.relocation.moves.map(([from]) => from);
    this.mirror.link(shared, needsHome ? toolsAt(home) : [], copied);
    return needsHome ? homeVariables(this.mirror, { ...env, HOME: home }, this.env.JAVA_TOOL_OPTIONS) : {};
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
