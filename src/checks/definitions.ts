import { posix } from 'node:path';
import { digest } from '../support/digest.ts';
import { parseManifest } from '../support/tree-reader.ts';
import { digestOfMeaning } from './meaning.ts';
import { languageOf, OUR_CONFIG, RUNNERS } from './toolchains/table.ts';

/**
 * What one file says about how checks run, part by part, so that the rest of it may change freely:
 * `script:<name>`, `target:<name>`, `variable:<name>`, `config:<runner>`, or `program` for a whole script.
 */
export type Definitions = Record<string, string>;

const MAKEFILE = /^(?:GNUmakefile|[Mm]akefile)$|\.mk$/;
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
  const found: Definitions = isScript(path) ? { program: digestsOf(name, text) } : {};
  if (OUR_CONFIG.files.test(name)) found[`config:${OUR_CONFIG.name}`] = digestsOf(name, text);
  for (const [runner, { files, shared }] of ROWS) {
    const part = shared?.files.test(name) ? shared.part : undefined;
    if (files?.test(name)) found[`config:${runner}`] = digestsOf(name, text);
    else if (part && text.match(part)) found[`config:${runner}`] = digestsOf(name, text, part);
  }
  return found;
}

function manifestDefinitions(text: string): Definitions {
  const { fields, scripts } = parseManifest(text);
  const found = Object.fromEntries(Object.entries(scripts).map(([name, command]) => [`script:${name}`, command]));
  const keys = [...ROWS.map(([runner, row]) => [runner, row.manifestKey]), [OUR_CONFIG.name, OUR_CONFIG.name]];
  for (const [runner, key] of keys) {
    if (key && key in fields) found[`config:${runner}`] = digestsOf('package.json', JSON.stringify(fields[key]));
  }
  return found;
}

/** Baselines of version 0.1.0 hold only the first of the two, which ignores all spacing, quotes and brackets. */
function digestsOf(name: string, text: string, part?: RegExp): string {
  const select = (whole: string): string => (part ? (whole.match(part) ?? []).join('\n') : whole);
  const coarse = digest(select(text).replace(/^[ \t]*(?:#(?!!)|\/\/).*|"\$schema": *"[^"]*"|[\s'"`,;()\\]/gm, ''));
  return `${coarse}/${digestOfMeaning(name, text, select)}`;
}

/** A file's definitions at the baseline and now, each with the finest digest that the baseline holds. */
export function comparableDefinitions(before: Definitions, after: Definitions): [Definitions, Definitions] {
  const finest = ([key, value]: [string, string]): [string, string] => {
    if (key !== 'program' && !key.startsWith('config:')) return [key, value];
    return [key, value.split('/')[before[key]?.includes('/') === false ? 0 : 1] ?? ''];
  };
  return [
    Object.fromEntries(Object.entries(before).map(finest)),
    Object.fromEntries(Object.entries(after).map(finest)),
  ];
}

const VARIABLE = /^(?:(?:export|override) +)?([\w.-]+) *[:?+!]*=(.*)/;
const RULE = /^([^\s#:=][^#:=]*)::?([^#;]*)(?:;(.*))?/;

/** A target's definition is its prerequisites on the first line, then its recipe. */
function makeDefinitions(text: string): Definitions {
  const found: Definitions = {};
  const addLine = (key: string, line: string): void => {
    found[key] = `${found[key] ?? ''}\n${squeeze(line)}`;
  };
  let targets: string[] = [];
  for (const line of text.replaceAll('\\\n', ' ').split('\n')) {
    const [variable, rule] = [line.match(VARIABLE), line.match(RULE)];
    if (/^\s*(?:@?#|$)/.test(line)) continue;
    if (line.startsWith('\t')) {
      for (const target of targets) addLine(target, line);
    } else if (variable) {
      addLine(`variable:${variable[1]}`, variable[2] ?? '');
    } else if (rule) {
      const [, names = '', prerequisites = '', recipe] = rule;
      targets = names.split(/\s+/).flatMap((name) => (name ? `target:${name}` : []));
      for (const target of targets) {
        found[target] = `${squeeze(prerequisites)} ${found[target] ?? ''}`;
        if (recipe) addLine(target, recipe);
      }
    }
  }
  return found;
}

/** The target that a bare `make` builds. */
export function defaultTarget(definitions: Definitions): string | undefined {
  const first = Object.keys(definitions).find((key) => /^target:[^.%]/.test(key));
  return definitions['variable:.DEFAULT_GOAL']?.trim() ?? first?.slice('target:'.length);
}

function squeeze(text: string): string {
  return text.trim().replace(/\s+/g, ' ');
}
