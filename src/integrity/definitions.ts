import { posix } from 'node:path';
import { languageOf, OUR_CONFIG, RUNNERS } from '../checks/toolchains/table.ts';
import { digest } from '../support/digest.ts';
import { parseManifest } from '../tree/reader.ts';
import { makeDefinitions } from './makefile.ts';

/**
 * What one file says about how checks run, part by part, so that the rest of it may change freely:
 * `script:<name>`, `target:<name>`, `variable:<name>`, `config:<runner>`, or `program` for a whole script.
 */
export type Definitions = Record<string, string>;

export const MAKEFILE = /^(?:GNUmakefile|[Mm]akefile)$|\.mk$/;
export const SHELL_SCRIPT = /\.(?:sh|bash|zsh)$/;
const TOOL_SCRIPT =
  /(?:(?:^|\/)(?:scripts?|tools|\.?ci)\/[^/]+|(?:^|\/)(?:run[-_]?)?(?:check|verify|lint|tests|bench|score)[^/]*)\.(?:[cm]?[jt]s|py|rb|ps1)$/;

const ROWS = Object.entries(RUNNERS);
const KNOWN_NAMES = RegExp(
  [/^package\.json$/, MAKEFILE, OUR_CONFIG.files, ...ROWS.flatMap(([, row]) => [row.files, row.shared?.files])]
    .flatMap((pattern) => pattern?.source ?? [])
    .join('|'),
);

export function mayDefineChecks(path: string): boolean {
  return KNOWN_NAMES.test(path.slice(path.lastIndexOf('/') + 1)) || isScript(path);
}

/** A test file is none: its cases are compared instead. Nor is the product's own code, which a check may well run. */
function isScript(path: string): boolean {
  return SHELL_SCRIPT.test(path) || (TOOL_SCRIPT.test(path) && !languageOf(path));
}

export function definitionsIn(path: string, text: string): Definitions {
  const name = posix.basename(path);
  if (name === 'package.json') return manifestDefinitions(text);
  if (MAKEFILE.test(name)) return makeDefinitions(text);
  const found: Definitions = isScript(path) ? { program: gist(text) } : {};
  if (OUR_CONFIG.files.test(name)) found[`config:${OUR_CONFIG.name}`] = gist(text);
  for (const [runner, { files, shared }] of ROWS) {
    const parts = files?.test(name) ? [text] : shared?.files.test(name) ? text.match(shared.part) : null;
    if (parts) found[`config:${runner}`] = gist(parts.join('\n'));
  }
  return found;
}

function manifestDefinitions(text: string): Definitions {
  const { fields, scripts } = parseManifest(text);
  const found = Object.fromEntries(Object.entries(scripts).map(([name, command]) => [`script:${name}`, command]));
  const keys = [...ROWS.map(([runner, row]) => [runner, row.manifestKey]), [OUR_CONFIG.name, OUR_CONFIG.name]];
  for (const [runner, key] of keys) {
    if (key && key in fields) found[`config:${runner}`] = gist(JSON.stringify(fields[key]));
  }
  return found;
}

/** Equal for texts that differ only in comment lines, layout, quote style or a schema's version. */
function gist(text: string): string {
  return digest(text.replace(/^[ \t]*(?:#(?!!)|\/\/).*|"\$schema": *"[^"]*"|[\s'"`,;()\\]/gm, ''));
}
