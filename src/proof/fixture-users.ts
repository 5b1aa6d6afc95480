// A package's index may export its fixtures beside its code. That alone does not make them code.
import { posix } from 'node:path';
import type { TreeReader } from '../support/tree-reader.ts';
import type { ImportGraph } from '../syntax/import-graph.ts';
import { looksLikeTest, type Roles } from './roles.ts';

export const NAME_OF_FIXTURES = /(?:^|[/._-])(?:testing|fixtures?|mocks?|fakes|stubs|factories)[/._-]/i;
const EXPORTED = /(?<=\bexport (?:async )?(?:const|let|function\*?|class|enum) )[\w$]+/g;
const RE_EXPORT = /\bexport (?:type )?(?:\*|\{(?![^}]* as )[^}]*\}) from\b[^;\n]*/g;

/**
 * The files that use a module of fixtures, but for others of its kind. Behind a file that only exports it again, they
 * are those that import one of its names. Undefined when a package offers it to its own users.
 */
export async function usersOfFixtures(
  path: string,
  graph: ImportGraph,
  reader: TreeReader,
  roles: Roles,
): Promise<string[] | undefined> {
  const [users, names] = [new Set<string>(), new Set<string>()];
  const passesOn = new Map([[path, { isBarrel: false }]]);
  for (const [file, { isBarrel }] of passesOn) {
    if (roles.isEntryPoint(file)) return undefined;
    if (!isBarrel) for (const name of reader.read(file).match(EXPORTED) ?? []) names.add(name);
    for (const importer of await graph.allImportersOf(file)) {
      const text = reader.read(importer);
      const rest = text.replace(RE_EXPORT, '');
      const importsIt = !isBarrel && (rest === text || rest.includes(`/${posix.parse(file).name}`));
      const isUser = importsIt || importsAnyOf(names, rest);
      if (isUser && (looksLikeTest(importer) || !NAME_OF_FIXTURES.test(importer))) users.add(importer);
      else if ((isUser || rest !== text) && !passesOn.has(importer)) passesOn.set(importer, { isBarrel: !isUser });
    }
  }
  return [...users];
}

/** Where no name is known, or a module is taken whole, any may be meant. */
function importsAnyOf(names: Set<string>, source: string): boolean {
  const imports = source.match(/\bimport [^'"(]*from/g)?.join(' ') ?? '';
  const words = (/\* as|\b(?:require|import)\(/.test(source) ? source : imports).match(/[\w$]+/g) ?? [];
  return names.size === 0 || words.some((word) => names.has(word));
}
