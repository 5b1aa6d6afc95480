import { posix } from 'node:path';
import { memoize } from '../support/memoize.ts';
import { ancestorsOf } from '../support/paths.ts';
import { parseManifest, type TreeReader } from '../support/tree-reader.ts';
import { grammarOf } from './grammars.ts';
import { type Outline, outlineOf } from './outline.ts';

const { basename, dirname, join } = posix;

export interface ImportGraph {
  outline(path: string): Promise<Outline>;
  /** The files that a specifier means, in the file `from`. */
  resolve(specifier: string, from: string): string[];
  importsOf(path: string): Promise<Set<string>>;
  /** Parses only files that mention the name, and no more of them than the caller asks for. */
  importersOf(path: string, among?: (file: string) => boolean): AsyncGenerator<string>;
  allImportersOf(path: string, among?: (file: string) => boolean): Promise<string[]>;
}

/** Words after a quote or a slash, on a line that imports, in an import list, or capitalized as a class is. */
const MENTION = /['"/@#][\p{L}\d_-]+(?=['"./])|^[ \t]*(?:from|import) (?:[^(\n]*\([^()]*\)|.*)|\b[A-Z]\w*/gmu;
const JAVASCRIPT = /\.(?:[cm]?[jt]sx?|vue|svelte)$/;
const WORD = /[\p{L}\d_-]+/gu;

/**
 * Reads nothing until it is asked. A relative specifier is exact, and so is a package's name. Any other means the
 * files that share its longest suffix: below a folder around the importer, or else, for two segments or more, below a
 * folder that `mayBeRoot`.
 */
export function importGraph(paths: string[], reader: TreeReader, mayBeRoot: (folder: string) => boolean): ImportGraph {
  const byModule = index(
    () => paths,
    (path) => [moduleOf(path), path.replace(/\.json$/, '')],
  );
  const bySuffix = index(
    () => paths,
    (path) =>
      suffixesOf(moduleOf(path)).filter((it) => it.includes('/') && mayBeRoot(moduleOf(path).slice(0, -it.length))),
  );
  const sources = (): string[] => {
    const found = paths.filter(grammarOf);
    reader.preload?.(found);
    return found;
  };
  const byMention = index(sources, (path) => reader.read(path).match(MENTION)?.join(' ').match(WORD) ?? []);
  const manifests = (): string[] => {
    const found = paths.filter((path) => basename(path) === 'package.json');
    reader.preload?.(found);
    return found;
  };
  const nameIn = (manifest: string): string => String(parseManifest(reader.read(manifest)).fields.name ?? '');
  const byPackageName = index(manifests, (path) => [nameIn(path)]);
  const outline = memoize((path: string) => outlineOf(path, reader.read(path)));

  const resolve = (specifier: string, from: string): string[] => {
    if (specifier.startsWith('.')) return byModule(moduleOf(join(dirname(from), specifier, '.')));
    // A workspace's package may name a build as its entry, so its source is looked for in the usual places.
    const [, name = '', rest = ''] = /^((?:@[^/]+\/)?[^/]*)(.*)/.exec(specifier) ?? [];
    const places = byPackageName(name).flatMap((it) => ['src', '.', 'lib'].map((sub) => join(dirname(it), sub, rest)));
    const inPackage = places.map((place) => byModule(moduleOf(place))).find((files) => files.length > 0);
    if (inPackage && JAVASCRIPT.test(from)) return inPackage;
    const roots = ancestorsOf(dirname(from)).flatMap((folder) => [folder, `${folder}/src`, `${folder}/lib`]);
    const matches = suffixesOf(moduleOf(specifier.replace(/^[@#]/, ''))).flatMap((suffix) => {
      return [...roots.map((root) => byModule(join(root, suffix))), bySuffix(suffix)];
    });
    return matches.find((files) => files.length > 0) ?? [];
  };
  const importsOf = memoize(async (path: string) => {
    return new Set((await outline(path)).imports.flatMap((specifier) => resolve(specifier, path)));
  });
  async function* importersOf(path: string, among = (_file: string) => true): AsyncGenerator<string> {
    const module = moduleOf(path);
    const packageName = nameIn(join(module.replace(/(?:^|\/)(?:src|lib)$/, '') || '.', 'package.json'));
    const words = [module, packageName].flatMap((name) => basename(name).match(WORD)?.[0] ?? []);
    for (const file of new Set(words.flatMap(byMention)))
      if (among(file) && (await importsOf(file)).has(path)) yield file;
  }
  async function allImportersOf(path: string, among?: (file: string) => boolean): Promise<string[]> {
    const found: string[] = [];
    for await (const file of importersOf(path, among)) found.push(file);
    return found;
  }
  return { outline, resolve, importsOf, importersOf, allImportersOf };
}

/** What an import calls a file. Go imports a whole folder, but for its tests. */
function moduleOf(path: string): string {
  if (/(?<!_test)\.go$/.test(path)) return dirname(path);
  return path.replace(grammarOf(path)?.files ?? '', '').replace(/\/(?:index|__init__)?$/, '');
}

const suffixesOf = (path: string): string[] => path.split('/').map((_, at, parts) => parts.slice(at).join('/'));

/** Finds paths by key. It is built at the first question. */
function index(paths: () => string[], keysOf: (path: string) => string[]): (key: string) => string[] {
  let pathsWith: ((key: string) => string[]) | undefined;
  return (key) => {
    if (!pathsWith) {
      pathsWith = memoize((): string[] => []);
      for (const path of paths()) for (const own of new Set(keysOf(path))) pathsWith(own).push(path);
    }
    return pathsWith(key);
  };
}
