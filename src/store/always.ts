import { join } from 'node:path';
import { readIfPresent } from '../support/files.ts';
import { dataFolder } from '../support/paths.ts';

/** The projects whose every turn is judged, one on each line. It is in the home folder, which no clone can fill. */
export const alwaysFile = (): string => join(dataFolder(), 'always');

export function alwaysProjects(): string[] {
  return (readIfPresent(alwaysFile()) ?? '').split(/\r?\n/).filter(Boolean);
}
