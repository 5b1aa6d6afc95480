import { readFileSync, statSync } from 'node:fs';
import { parse } from 'jsonc-parser';

const LARGEST_BYTES = 4 * 1024 * 1024;

/** A project's file, without BOM or carriage returns. Empty when it is missing, unreadable or huge. */
export function readProjectFile(path: string): string {
  try {
    const stats = statSync(path);
    if (!stats.isFile() || stats.size > LARGEST_BYTES) return '';
    return readFileSync(path, 'utf8').replace(/^\uFEFF|\r/g, '');
  } catch {
    return '';
  }
}

/** As much of a package.json as can be made out: it may be in the middle of an edit. */
export function parseManifest(text: string): { fields: Record<string, unknown>; scripts: Record<string, string> } {
  const fields = Object(parse(text));
  const scripts = Object.entries(Object(fields.scripts)).map(([name, command]) => [name, String(command)]);
  return { fields, scripts: Object.fromEntries(scripts) };
}
