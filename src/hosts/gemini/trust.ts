import { existsSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parse } from 'jsonc-parser';
import { readIfPresent } from '../../support/files.ts';
import { isInside } from '../../support/paths.ts';
import type { Environment } from '../host.ts';
import { readSettings } from '../settings.ts';
import { userFolder } from '../setup.ts';
import { FOLDERS } from './hooks.ts';

export const TRUST_VARIABLE = 'GEMINI_CLI_TRUST_WORKSPACE';

/** Whether the user has told Gemini to trust this folder, by Gemini's own rules. The project's files have no say. */
export function isTrusted(folder: string, env: Environment): boolean {
  if (env.GEMINI_RESTRICTED_MODE === 'true' || env[TRUST_VARIABLE] === 'false') return false;
  const [, users] = readSettings(FOLDERS, env, folder);
  if (env[TRUST_VARIABLE] === 'true' || users?.security?.folderTrust?.enabled === false) return true;

  const file = env.GEMINI_CLI_TRUSTED_FOLDERS_PATH || join(userFolder(FOLDERS, env), 'trustedFolders.json');
  const real = (path: string): string => (existsSync(path) ? realpathSync(path) : path);
  const [longest] = Object.entries(parse(readIfPresent(file) ?? '') ?? {})
    .filter(([path, level]) => isInside(real(level === 'TRUST_PARENT' ? dirname(path) : path), real(folder)))
    .sort(([a], [b]) => b.length - a.length);
  return longest?.[1] === 'TRUST_FOLDER' || longest?.[1] === 'TRUST_PARENT';
}
