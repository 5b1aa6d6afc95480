import { existsSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { getNodeValue, type Node } from 'jsonc-parser';
import type { Addition } from '../hosts/host.ts';
import { fieldOf } from './json-text.ts';
import type { Memory } from './manifest.ts';
import type { SettingsFile } from './settings-file.ts';
import { HOOK_MARK } from './targets.ts';

export type Entry = Exclude<Addition, { text: string }>;

/**
 * Leaves the file with our `wanted` entries and no others of ours; with none wanted, this is the uninstall.
 * `known` is all that we might have written. An entry that is already right keeps its bytes and its place.
 */
export function reconcile(file: SettingsFile, wanted: Entry[], known: Entry[], memory: Memory): void {
  const places = [...known.map(({ at }) => at), ...eventLists(file, known)];
  // Taking out in the opposite order restores the layout.
  for (const at of wanted.length > 0 ? places : places.toReversed()) {
    const [want, know] = [wanted, known].map((entries) => entries.find((entry) => same(entry.at, at)));
    if (know && 'value' in know) reconcileValue(file, know, Boolean(want), memory);
    else
      reconcileList(
        file,
        at,
        itemsOf(want),
        itemsOf(know).filter((item) => !memory.isTheirs(file.path, at, item)),
        memory,
      );
  }
}

/** Notes what the user has that would later look like ours: empty containers, and before a first install, equal entries. */
export function noteTheirs(file: SettingsFile, known: Entry[], isFirst: boolean, memory: Memory): void {
  if (file.isBlank) memory.markTheirs(file.path);
  if (file.isBlank || !existsSync(file.path)) return;
  for (const entry of known) {
    const { at } = entry;
    for (const path of selfAndAbove(at)) if (file.isEmpty(path)) memory.markTheirs(file.path, path);
    if (!isFirst) continue;
    const present = [file.value(at)].flat();
    for (const ours of 'value' in entry ? [entry.value] : entry.items) {
      if (present.some((value) => same(value, ours))) memory.markTheirs(file.path, at, ours);
    }
  }
}

function reconcileValue(
  file: SettingsFile,
  { at, value, neededBy }: Extract<Entry, { value: unknown }>,
  wanted: boolean,
  memory: Memory,
): void {
  const node = file.node(at);
  if (wanted && !node) file.add(at, value);
  if (wanted || !node || !same(file.value(at), value) || memory.isTheirs(file.path, at, value)) return;
  if (neededBy && file.node([neededBy])) return;
  file.remove(node);
  prune(file, at.slice(0, -1), memory);
}

function reconcileList(file: SettingsFile, at: string[], wanted: unknown[], ours: unknown[], memory: Memory): void {
  const items = () => (file.node(at)?.type === 'array' ? (file.node(at)?.children ?? []) : []);
  const missing = wanted.filter((item) => !items().some((node) => same(getNodeValue(node), item)));
  for (let stale = staleIn(items(), wanted, ours); stale; stale = staleIn(items(), wanted, ours)) {
    // In place, because one host ties its trust in every hook to that hook's position.
    if (missing.length > 0 && stale.parent?.offset === file.node(at)?.offset) file.replace(stale, missing.shift());
    else file.remove(stale);
    prune(file, wanted.length > 0 ? [] : at, memory);
  }
  for (const item of missing) file.push(at, item);
}

/** The first entry of ours that is unwanted or repeated. From a group shared with another tool, only our handler. */
function staleIn(nodes: Node[], wanted: unknown[], ours: unknown[]): Node | undefined {
  const values = nodes.map(getNodeValue);
  for (const [index, node] of nodes.entries()) {
    const isThis = (item: unknown) => same(item, values[index]);
    if (wanted.some(isThis) && (values.findIndex(isThis) === index || !isOurHook(node))) continue;
    if (ours.some(isThis) || isOurHook(node)) return node;
    const handler = fieldOf(node, 'hooks')?.children?.find(isOurHook);
    if (handler) return handler;
  }
  return undefined;
}

function isOurHook(node: Node): boolean {
  const handlers = fieldOf(node, 'hooks')?.children;
  if (handlers?.length) return handlers.every(isOurHook);
  return String(fieldOf(node, 'command')?.value).includes(HOOK_MARK);
}

/** Every event that the file lists, since an older version may have used one that this version does not. */
function eventLists(file: SettingsFile, known: Entry[]): string[][] {
  const under = known.find((entry) => JSON.stringify(entry).includes(HOOK_MARK))?.at.slice(0, -1);
  return under ? Object.keys(file.value(under) ?? {}).map((event) => [...under, event]) : [];
}

function prune(file: SettingsFile, at: string[], memory: Memory): void {
  for (const path of selfAndAbove(at).slice(0, -1)) {
    const node = file.node(path);
    if (node && file.isEmpty(path) && !memory.isTheirs(file.path, path)) file.remove(node);
  }
}

const selfAndAbove = (at: string[]): string[][] => [...at.map((_, cut) => at.slice(0, at.length - cut)), []];
const itemsOf = (entry: Entry | undefined): unknown[] => (entry && 'items' in entry ? entry.items : []);
/** Cloned, because jsonc-parser's objects have no prototype. */
const same = (a: unknown, b: unknown): boolean => isDeepStrictEqual(structuredClone(a), structuredClone(b));
