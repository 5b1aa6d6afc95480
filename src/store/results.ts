import { deflateSync } from 'node:zlib';
import type { TestResult } from '../loop/test-result.ts';
import { digest } from '../support/digest.ts';
import { ifWritable, inflateFirst, replaceFile } from '../support/files.ts';
import { copyFile, type LoopRef, loopFile } from './layout.ts';

// Fifty runs of 5,000 tests in the ledger would make every stop nine times slower, so results have files of their own.

const fileOf = (name: string): string => `results/${name}`;
const recent = new Map<string, unknown>();
/** A long loop has more results than fit in memory. */
const MAX_REMEMBERED = 3;

function remember<Results>(name: string, results: Results): Results {
  recent.set(name, results);
  for (const old of [...recent.keys()].slice(0, -MAX_REMEMBERED)) recent.delete(old);
  return results;
}

/** Returns the name, which is the digest of the content. */
export function writeResults(ref: LoopRef, results: object): string {
  const text = JSON.stringify(results);
  const name = digest(text);
  const content = deflateSync(text, { level: 1 });
  replaceFile(loopFile(ref, fileOf(name)), content);
  ifWritable(() => replaceFile(copyFile(ref, fileOf(name)), content));
  remember(name, results);
  return name;
}

/** Undefined when both copies are lost or damaged. */
export function readResults<Results = TestResult[]>(ref: LoopRef, name: string): Results | undefined {
  if (recent.has(name)) return recent.get(name) as Results;
  for (const path of [loopFile(ref, fileOf(name)), copyFile(ref, fileOf(name))]) {
    const text = inflateFirst([path])?.toString();
    if (text && digest(text) === name) return remember(name, JSON.parse(text));
  }
  return undefined;
}
