// Whether source code names a file, by the paths in its strings.
import { escapeRegExp } from './regexp.ts';

const JOINING_CALL = /\b(?:join|resolve|path)\((?:[^()]|\([^()]*\)){0,300}/gi;
/** The end of a string, or a part that is worked out: `${name}`, `{name}`, `#{name}`, `%s` or `*`. */
const AFTER_FOLDER = /^(?:\/?["'`]|\/[\w.-]*[$#{%*])/;
const IMPORTS = /\b(?:from|import|require)[ (]*["']$/;
const HANDLES_PATHS = /join|resolve|path|dir|folder|glob|\b(?:load|read|list)\w*\(|\bFile\b|\s\/\s/i;

/** Makes one string of `join('data', 'cases.json')`, and of `'data' / 'cases.json'`. */
function withJoinedPaths(source: string): string {
  const joined = source.replace(JOINING_CALL, (call) => call.replace(/["'`],\s*["'`]/g, '/'));
  return joined.replace(/["'] \/ ["']/g, '/');
}

/** A string ends in the file's name, and the folders before that are the file's own. */
export function namesFile(source: string, path: string): boolean {
  return mentionsOf(source, path).some(({ after }) => /^["'`?]/.test(after));
}

/** A path leads to the folder and no further, so the code may read any file there. `on('data')` is no path. */
export function namesFolder(source: string, folder: string): boolean {
  return mentionsOf(source, folder).some(({ before, spelled, after }) => {
    if (IMPORTS.test(before) && !after.startsWith('/')) return false;
    return AFTER_FOLDER.test(after) && (/.\//.test(spelled) || after.startsWith('/') || HANDLES_PATHS.test(before));
  });
}

function mentionsOf(source: string, path: string): { before: string; spelled: string; after: string }[] {
  const name = path.slice(path.lastIndexOf('/') + 1);
  if (!source.includes(name)) return [];
  const mention = RegExp(`(?<=["'\`}])[\\w.@~/-]{0,200}?(?<![\\w.-])${escapeRegExp(name)}`, 'g');
  return withJoinedPaths(source)
    .split('\n')
    .filter((line) => line.includes(name))
    .flatMap((line) =>
      Array.from(line.matchAll(mention), ({ 0: spelled, index }) => ({
        before: line.slice(Math.max(0, index - 80), index),
        spelled,
        after: line.slice(index + spelled.length, index + spelled.length + 80),
      })),
    )
    .filter(({ spelled }) => leadsTo(spelled, path));
}

/** Its first part may be a package or an alias, and a build may have moved it. Only the nearest folder must fit. */
function leadsTo(spelled: string, path: string): boolean {
  const [, parent = ''] = spelled.split('/').reverse();
  const isOpen = !/^\w/.test(parent) || /^(?:dist|build|lib)$/.test(parent) || spelled.startsWith('@');
  return isOpen || path.split('/').at(-2) === parent;
}
