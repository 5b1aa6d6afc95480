import { join } from 'node:path';
import type { ProofRecord } from '../loop/proof-record.ts';
import { digest } from '../support/digest.ts';
import { namesIn } from '../support/files.ts';
import { parseManifest, readProjectFile } from '../support/tree-reader.ts';

/** Where package managers note what they have installed. An install that changes nothing leaves their text as it was. */
const INSTALL_RECORDS = [
  'node_modules/.package-lock.json',
  'node_modules/.pnpm/lock.yaml',
  'node_modules/.yarn-integrity',
  'node_modules/.yarn-state.yml',
  'vendor/composer/installed.json',
];

export const activeEnvironment = (): string | undefined => process.env.VIRTUAL_ENV || process.env.CONDA_PREFIX;

/** A digest of what is installed where the checks run, which no fingerprint holds. Undefined when nothing is. */
export function installedDependencies(
  { place, folder, contract }: ProofRecord,
  environment: string | undefined,
): string | undefined {
  const checkFolders = contract.checks.map((check) => join(place.worktree, check.folder ?? '.'));
  const folders = [...new Set([place.worktree, folder, ...checkFolders])];
  const environments = new Set(
    [...folders.flatMap((it) => [join(it, '.venv'), join(it, 'venv')]), environment ?? []].flat(),
  );
  const records = [
    ...folders.flatMap(recordsIn),
    ...[...environments].flatMap((it) => pythonPackagesIn(join(it, 'lib'))),
  ];
  return records.length > 0 ? digest(records.join('\0')) : undefined;
}

/** Where there is no record, as under Bun, the manifests of the direct dependencies stand in. */
function recordsIn(folder: string): string[] {
  const read = (paths: string[]): string[] => paths.map((path) => readProjectFile(join(folder, path))).filter(Boolean);
  const records = read(INSTALL_RECORDS);
  if (records.length > 0) return records;
  const { dependencies, devDependencies } = parseManifest(read(['package.json']).join()).fields;
  const names = Object.keys({ ...Object(dependencies), ...Object(devDependencies) });
  return read(names.map((name) => `node_modules/${name}/package.json`));
}

/** Each name holds a version. */
function pythonPackagesIn(library: string): string[] {
  const pythons = namesIn(library).filter((name) => /^python[\d.]+t?$/.test(name));
  const names = pythons.flatMap((python) => namesIn(join(library, python, 'site-packages')));
  return names.filter((name) => name.endsWith('.dist-info')).sort();
}
