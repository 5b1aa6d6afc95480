import { posix } from 'node:path';
import { whyCannotFail } from '../../checks/cannot-fail.ts';
import { comparableDefinitions, type Definitions, mayDefineChecks } from '../../checks/definitions.ts';
import { commandsIn, operands } from '../../checks/shell.ts';
import { OUR_CONFIG } from '../../checks/toolchains/table.ts';
import { type CheckTrail, trailOf } from '../../checks/walker.ts';
import type { Change, FindingItem } from '../../loop/tree.ts';
import { digest } from '../../support/digest.ts';
import { ancestorsOf } from '../../support/paths.ts';
import { parseManifest, type TreeReader } from '../../support/tree-reader.ts';

export interface CheckContext {
  reader: TreeReader;
  /** Where the checks run, relative to the worktree. */
  folder: string;
  checks: string[];
  definitionsBefore(path: string): Definitions;
  /** Whether this folder held any file at the baseline. */
  existedBefore(folder: string): boolean;
  hadTests: boolean;
}

const OUR_KEY = `config:${OUR_CONFIG.name}`;
const CONFIG_NAMES = ['', '.json', '.yaml', '.yml'].map((it) => `.${OUR_CONFIG.name}rc${it}`).concat('package.json');
const DATA_FILE = /\.(?:json|ya?ml)$|(?:^|\/)\.?[^./]+$/;

type Edit = { path: string; key: string; before: Definitions; now: string | undefined };

/** Changes to what the checks stand on. They are traced through the present tree, so a check may be added at any time. */
export function changedChecks(changes: Change[], context: CheckContext): FindingItem[] {
  const extended = changes.some(({ path }) => DATA_FILE.test(path)) ? extendedConfigs(context) : [];
  const candidates = changes.filter(
    ({ path }) => extended.includes(path) || mayDefineChecks(path) || !posix.extname(path),
  );
  if (candidates.length === 0) return [];

  const paths = candidates.map(({ path }) => path);
  const trail = trailOf(context.reader, paths, context.checks, context.folder);

  return candidates.flatMap(({ path, kind, content }) => {
    if (!mayDefineChecks(path)) {
      const isBehind = extended.includes(path) || (kind !== 'added' && trail.used.get(path)?.has('program'));
      return isBehind ? [{ key: `${path}:${content}`, label: path, file: path }] : [];
    }
    const [before, after] = comparableDefinitions(context.definitionsBefore(path), trail.definitions(path));
    return Object.keys({ ...before, ...after })
      .filter((key) => before[key] !== after[key])
      .map((key) => ({ path, key, before, now: after[key] }))
      .filter((edit) => isBehindCheck(edit, trail, context) || (edit.key === OUR_KEY && extended.includes(path)))
      .filter((edit) => edit.key in before || couldWeaken(edit, context))
      .map((edit) => ({
        key: `${path}:${edit.key}:${digest(edit.now ?? '')}`,
        label: labelOf(path, edit.key),
        file: path,
        marker: edit.key.replace(/^\w+:?/, ''),
        mayClear: mayBeHarmless(edit),
      }));
  });
}

/** The files that our config reaches through `extends`. A hook loads no YAML parser, so the key is found by pattern. */
function extendedConfigs({ reader, folder }: CheckContext): string[] {
  const configsIn = (home: string): string[] => CONFIG_NAMES.map((name) => posix.join(home, name));
  const targetOf = (path: string): string | undefined => {
    const text = reader.read(path);
    if (posix.basename(path) === 'package.json') return Object(parseManifest(text).fields[OUR_CONFIG.name]).extends;
    const [, quoted, bare] = /(?:^|[{,])\s*["']?extends["']?\s*:\s*(?:["']([^"'\n]+)|([^\s,}]+))/m.exec(text) ?? [];
    return quoted ?? bare;
  };
  const reached = new Set(ancestorsOf(folder).flatMap(configsIn));
  const extended: string[] = [];
  for (const path of reached) {
    const target = targetOf(path);
    if (typeof target !== 'string') continue;
    // It names a file, or a folder that holds one.
    const named = posix.join(posix.dirname(path), target.replace(/\\+/g, '/'));
    for (const file of [named, ...configsIn(named)]) {
      extended.push(file);
      reached.add(file);
    }
  }
  return extended;
}

/** A runner's config, or a script that still starts every program that it did. A run of the old form can clear it. */
function mayBeHarmless({ key, before, now = '' }: Edit): boolean {
  if (key.startsWith('config:')) return key !== OUR_KEY;
  const programsIn = (script: string): string[] =>
    commandsIn(script).map((words) =>
      operands(words)
        .slice(0, /^(?:npm|pnpm|yarn|bun)$/.test(words[0] ?? '') ? 3 : 1)
        .join(' '),
    );
  const kept = programsIn(now);
  return (
    key.startsWith('script:') &&
    key in before &&
    !whyCannotFail(now) &&
    programsIn(before[key] ?? '').every((it) => kept.includes(it))
  );
}

function isBehindCheck({ path, key }: Edit, trail: CheckTrail, { folder }: CheckContext): boolean {
  const home = posix.dirname(path);
  if (key === OUR_KEY) return contains(home, folder);
  if (!key.startsWith('config:')) return trail.used.get(path)?.has(key) ?? false;
  const starts = [...(trail.runners.get(key.slice('config:'.length)) ?? [])];
  return starts.some((start) => contains(home, start) || contains(start, home));
}

/** A project's first test script or runner config is the work itself. One that overrides what was there is not. */
function couldWeaken({ path, key, before, now = '' }: Edit, context: CheckContext): boolean {
  if (key === OUR_KEY || key === 'target:.IGNORE') return true;
  if (key.startsWith('config:')) return context.hadTests && context.existedBefore(posix.dirname(path));
  if (key.startsWith('script:')) return key.replace(/:(?:pre|post)/, ':') in before || Boolean(whyCannotFail(now));
  if (key.startsWith('variable:')) return Object.values(before).some((text) => text.includes(`(${key.slice(9)})`));
  const shadowed = context.definitionsBefore(posix.join(posix.dirname(path), 'Makefile'));
  return key.startsWith('target:') && (key in shadowed || Boolean(whyCannotFail(asShell(now))));
}

/** A make target as the shell text that does the same. A line that starts with `-` may fail freely. */
function asShell(target: string): string {
  const [prerequisites = '', ...recipe] = target.split('\n');
  const lines = recipe.map((line) => `(${line.replace(/^[-@+]+/, '')}${/^[@+]*-/.test(line) ? ' || true' : ''}\n)`);
  return [prerequisites.trim() ? 'make' : 'true', ...lines].join(' && ');
}

function labelOf(path: string, key: string): string {
  const [, kind, name] = key.match(/^(\w+):(.*)/s) ?? [];
  if (!kind) return path;
  return kind === 'config' ? `the ${name} config (${path})` : `the ${kind} "${name}" (${path})`;
}

function contains(folder: string, other: string): boolean {
  return folder === '.' || `${other}/`.startsWith(`${folder}/`);
}
