import { type Definitions, definitionsIn, mayDefineChecks } from '../../checks/definitions.ts';
import { languageOf } from '../../checks/toolchains/table.ts';
import { type PathTable, pathsIn, type Row, tableOf, valueAt } from '../../git/path-table.ts';
import type { Tree } from '../../git/snapshot.ts';
import { Refusal } from '../../support/refusal.ts';
import type { TreeReader } from '../../support/tree-reader.ts';
import { inventoryOf, type TestInventory } from './test-inventory.ts';

const VERSION = 1;

type Header = { version: number; listingBytes: number; hasTests: boolean; nested?: string[] };

/** What the integrity scan needs to know of a file after its content is gone. */
export interface FileFacts {
  tests?: TestInventory;
  definitions?: Definitions;
}

export interface OpenBaseline {
  listing: PathTable;
  nested: string[];
  hasTests: boolean;
  factsOf(path: string): FileFacts;
}

/** A line of JSON, the listing, then a table of facts. It needs nothing from git, so commits cannot disturb it. */
export function captureBaseline({ reader, listing, nested }: Tree): Buffer {
  const facts: Row[] = [];
  let hasTests = false;
  const paths = pathsIn(listing).filter(isScanned);
  reader.preload?.(paths);
  for (const path of paths) {
    const tests = testsIn(reader, path);
    const definitions = mayDefineChecks(path) ? definitionsIn(path, reader.read(path)) : undefined;
    if (tests || definitions) facts.push({ path, value: JSON.stringify({ tests, definitions }) });
    hasTests ||= Boolean(tests?.cases.length);
  }
  const header: Header = { version: VERSION, listingBytes: listing.length, hasTests, nested };
  return Buffer.concat([Buffer.from(`${JSON.stringify(header)}\n`), listing, tableOf(facts)]);
}

export function openBaseline(content: Buffer): OpenBaseline {
  const start = content.indexOf('\n') + 1;
  const { version, listingBytes, hasTests, nested = [] }: Header = JSON.parse(content.toString('utf8', 0, start));
  if (version !== VERSION) {
    throw new Refusal('another version of ralph-hooks took the baseline. Upgrade ralph-hooks, or start another loop');
  }
  const facts = content.subarray(start + listingBytes);
  return {
    listing: content.subarray(start, start + listingBytes),
    nested,
    hasTests,
    factsOf: (path) => JSON.parse(valueAt(facts, path) ?? '{}'),
  };
}

export function isScanned(path: string): boolean {
  return languageOf(path) !== undefined || mayDefineChecks(path);
}

export function holdsCases(reader: TreeReader, path: string): boolean {
  return Boolean(testsIn(reader, path)?.cases.length);
}

/** Undefined when this is no test file. */
export function testsIn(reader: TreeReader, path: string): TestInventory | undefined {
  const language = languageOf(path);
  const tests = language && inventoryOf(reader.read(path), language);
  return language?.inline && tests?.cases.length === 0 ? undefined : tests;
}
