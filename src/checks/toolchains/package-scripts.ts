import { parseManifest } from '../../support/tree-reader.ts';
import type { Folder } from './folder.ts';
import type { Choices } from './toolchain.ts';

/** The usual names of the test, type and lint scripts, the likeliest first. */
const SCRIPTS = [
  ['test', 'test:ci', 'test:run', 'test:unit', 'test-unit', 'test:backend', 'test-backend'],
  [
    'typecheck',
    'type-check',
    'check-types',
    'check:types',
    'types:check',
    'test:types',
    'test:typecheck',
    'lint:types',
  ],
  ['lint', 'lint:check', 'lint:ci', 'check:lint', 'check'],
];
const LOCK_FILES = {
  pnpm: ['pnpm-lock.yaml'],
  yarn: ['yarn.lock'],
  bun: ['bun.lock', 'bun.lockb'],
  npm: ['package-lock.json'],
};
/** These watch files unless they are told not to. */
const RUN_ONCE: [script: RegExp, flag: string][] = [
  [/^(?:react-scripts|craco|react-app-rewired) test(?!.*--watchAll=false)/, '--watchAll=false'],
  [/^ng test(?!.*--(?:watch=false|no-watch))/, '--watch=false'],
];

const manifestIn = (folder: Folder): ReturnType<typeof parseManifest> => parseManifest(folder.read('package.json'));
const hasScript = (folder: Folder, name: string): boolean =>
  !/^$|no test specified/.test(manifestIn(folder).scripts[name] ?? '');

/** A script of the top folder comes before the same script in each package of its workspace. */
export function packageScripts(folder: Folder): Choices[] {
  if (!folder.has('package.json')) return [];
  const members = membersOf(folder);
  const isInMember = (name: string): boolean => members.some((member) => hasScript(member, name));
  return SCRIPTS.map((names) => [
    ...names.flatMap((name) => scriptCommand(folder, name) ?? []),
    ...names.filter(isInMember).map((name) => inEveryMember(folder, name)),
  ]);
}

export function scriptCommand(folder: Folder, name: string): string | undefined {
  if (!hasScript(folder, name)) return undefined;
  const manager = managerOf(folder);
  const [, flag] = RUN_ONCE.find(([script]) => script.test(manifestIn(folder).scripts[name] ?? '')) ?? [];
  // `bun test` would start Bun's own runner, not the script.
  const command = name === 'test' && manager !== 'bun' ? `${manager} test` : `${manager} run ${name}`;
  return flag ? `${command}${manager === 'npm' ? ' --' : ''} ${flag}` : command;
}

/** The packages of a workspace, which lie one or two folders down. */
export function membersOf(folder: Folder): Folder[] {
  if (!folder.has('pnpm-workspace.yaml') && !manifestIn(folder).fields.workspaces) return [];
  return folder.children.flatMap((child) => [child, ...child.children]).filter((it) => it.has('package.json'));
}

function inEveryMember(folder: Folder, name: string): string {
  const manager = managerOf(folder);
  if (manager === 'pnpm') return `pnpm -r run ${name}`;
  if (manager === 'bun') return `bun run --filter '*' ${name}`;
  // Yarn 1 fails on a package that lacks the script, and npm can run what it installed.
  return folder.has('.yarnrc.yml')
    ? `yarn workspaces foreach --all run ${name}`
    : `npm run ${name} --workspaces --if-present`;
}

function managerOf(folder: Folder): string {
  const namedIn = (it: Folder): string | undefined =>
    String(manifestIn(it).fields.packageManager).match(/^(?:npm|pnpm|yarn|bun)\b/)?.[0] ??
    Object.entries(LOCK_FILES).find(([, files]) => it.has(...files))?.[0];
  return folder.upward.map(namedIn).find(Boolean) ?? 'npm';
}
