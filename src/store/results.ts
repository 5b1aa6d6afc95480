import { deflateSync } from 'node:zlib';
import type { TestResult } from '../loop/test-result.ts';
import { digest } from '../support/digest.ts';
import { replaceFile } from '../support/files.ts';
import { inflateFirst } from '../tree/blobs.ts';
import { copyFile, ifWritable, type LoopRef, loopFile } from './layout.ts';

// Fifty runs of 5,000 tests in the ledger would make every stop nine times slower, so results have files of their own.

const fileOf = (name: string): string => `results/${name}`;
const cache = new Map<string, TestResult[]>();

/** Returns the name, which is the digest of the content. */
export function writeResults(ref: LoopRef, results: TestResult[]): string {
  const text = JSON.stringify(results);
  const name = digest(text);
  const content = deflateSync(text, { level: 1 });
  replaceFile(loopFile(ref, fileOf(name)), content);
  ifWritable(() => replaceFile(copyFile(ref, fileOf(name)), content));
  cache.set(name, results);
  return name;
}

/** Undefined when both copies are lost or damaged. */
export function readResults(ref: LoopRef, name: string): TestResult[] | undefined {
  for (const path of cache.has(name) ? [] : [loopFile(ref, fileOf(name)), copyFile(ref, fileOf(name))]) {
    const text = inflateFirst([path])?.toString();
    if (text && digest(text) === name) return cache.set(name, JSON.parse(text)).get(name);
  }
  return cache.get(name);
}
