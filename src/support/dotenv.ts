import { parseEnv } from 'node:util';
import { readProjectFile } from './tree-reader.ts';

const NOT_THE_USERS = ['**/{node_modules,vendor,.git,.venv,target}/**', '**/*.{example,sample,template}'];

/** The variables of each `.env` file in these folders and their packages. A check may load any of them. */
export function dotenvsUnder(folders: string[]): Record<string, string | undefined>[] {
  // Its ES module cannot be bundled as CommonJS.
  const { globSync }: typeof import('tinyglobby') = require('tinyglobby');
  const paths = [...new Set(folders)].flatMap((cwd) =>
    globSync('**/{.env,.env.*,*.env}', { cwd, absolute: true, dot: true, deep: 4, ignore: NOT_THE_USERS }),
  );
  return [...new Set(paths)].map((path) => parseEnv(readProjectFile(path)) as Record<string, string>);
}
