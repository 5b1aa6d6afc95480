import { existsSync, lstatSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { isAbsolute, join, relative } from 'node:path';
import { replaceFile } from '../support/files.ts';
import { LIMITS } from '../support/limits.ts';
import { ancestorsOf, isInside, portableRelative, STATE_FOLDER } from '../support/paths.ts';
import { Refusal, UsageError } from '../support/refusal.ts';
import { readText } from '../support/text-file.ts';
import { resolveTyped } from '../support/typed-path.ts';

interface Artifact {
  /** Relative to the folder where the loop began, so it starts with `.ralph-hooks/`. */
  path: string;
  /** The size of the whole file. */
  bytes: number;
}

interface ArtifactContent extends Artifact {
  content: string;
  truncated: boolean;
}

const FOLDERS = ['context', 'plans', 'specs', 'reports', 'audits'];
const WHERE = `Give the path of a file under ${STATE_FOLDER}/ in one of: ${FOLDERS.join(', ')}.`;

/** Follows no symlink. */
export function listArtifacts(root: string): Artifact[] {
  const under = (path: string): Artifact[] => {
    const stats = lstatSync(join(root, path), { throwIfNoEntry: false });
    if (stats?.isFile()) return [{ path, bytes: stats.size }];
    const names = stats?.isDirectory() ? readdirSync(join(root, path)).sort() : [];
    return names.flatMap((name) => under(`${path}/${name}`));
  };
  if (!lstatSync(join(root, STATE_FOLDER), { throwIfNoEntry: false })?.isDirectory()) return [];
  return FOLDERS.flatMap((folder) => under(`${STATE_FOLDER}/${folder}`));
}

export function readArtifact(root: string, given: string, maxBytes: number = LIMITS.inputBytes): ArtifactContent {
  if (!Number.isInteger(maxBytes) || maxBytes < 0) {
    throw new UsageError(`max_bytes is ${maxBytes}. Give a whole number, 0 or more.`);
  }
  const path = checkedPath(root, given);
  const text = readText(join(root, path), LIMITS.inputBytes);
  if (text === undefined) throw new Refusal(`There is no artifact at ${path}. \`artifact list\` shows what there is.`);
  const { size } = statSync(join(root, path));
  // `encodeInto` stops before the first character that does not fit whole.
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(Math.min(maxBytes, size)));
  return { path, content: text.slice(0, read), bytes: size, truncated: read < text.length };
}

export function writeArtifact(root: string, given: string, content: string): Artifact {
  const path = checkedPath(root, given);
  replaceFile(join(root, path), content, { durable: true });
  return { path, bytes: Buffer.byteLength(content) };
}

/** The path from the root, once it is sure to name a file in the artifact folders. */
function checkedPath(root: string, given: string): string {
  const route = isAbsolute(given) ? portableRelative(join(root, STATE_FOLDER), resolveTyped(root, given)) : given;
  const parts = route.split(/[\\/]/).filter((part) => part !== '' && part !== '.');
  const [folder = '', ...rest] = parts[0] === STATE_FOLDER ? parts.slice(1) : parts;
  if (!FOLDERS.includes(folder) || rest.length === 0 || rest.includes('..') || given.includes('\0')) {
    throw new Refusal(`${JSON.stringify(given)} is outside the artifact folders. ${WHERE}`);
  }
  const path = [STATE_FOLDER, folder, ...rest].join('/');
  const error = pathError(realpathSync(root), path);
  if (error) throw new Refusal(`${error}. ${WHERE}`);
  return path;
}

function pathError(root: string, path: string): string | undefined {
  const target = join(root, path);
  const isAllowed = (file: string): boolean =>
    FOLDERS.some((folder) => isInside(join(root, STATE_FOLDER, folder), file));
  const steps = ancestorsOf(target).filter((step) => isInside(join(root, STATE_FOLDER), step));
  for (const step of steps.reverse()) {
    const name = relative(root, step);
    const stats = lstatSync(step, { throwIfNoEntry: false });
    if (!stats) return undefined;
    if (stats.isSymbolicLink() && !(existsSync(step) && isAllowed(realpathSync(step)))) {
      return `${name} is a symlink that leads nowhere or outside the artifact folders`;
    }
    if (step === target && !statSync(step).isFile()) return `${name} is not a file`;
    if (step !== target && !statSync(step).isDirectory()) return `${name} is not a folder`;
  }
  return undefined;
}
