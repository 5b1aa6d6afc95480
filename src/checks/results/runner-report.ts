import type { TestResult } from '../../loop/test-result.ts';

/** A test as its runner reported it, before its paths and its error are tidied. */
export interface RawTest extends Pick<TestResult, 'status' | 'wholeFile'> {
  name?: string;
  /** Absolute, or relative to the runner's folder. */
  file?: string;
  /** The cause, and any frames as `at file:line`, innermost first. */
  error?: string;
  /** A whole file's result, which counts only when the file's tests do not tell the same. */
  isFallback?: true;
}

/** What one start of one runner reported. */
export interface RunnerReport {
  runner: string;
  folder: string;
  tests: RawTest[];
  partial?: string;
  otherFailure?: string;
  /** Why its tests cannot be relied on. */
  unknown?: string;
  /** A report file that was named, but not written. It does not matter when a runner gave results. */
  isMissing?: true;
  /** Known from a listener whose runner reached its end. */
  exitCode?: number;
}

/** Reads a runner's results from the check's output. */
export interface OutputReader {
  /** The reader gets no line until one of these is seen, so a flood of other output is not even decoded. */
  signs: string[];
  read(line: string): void;
  finish(): RunnerReport[] | Promise<RunnerReport[]>;
}

/** Where a check runs. */
export interface CheckPlace {
  root: string;
  folder: string;
}

const LONGEST_OUTPUT = 8000;

/** Adds a line to what a test printed. The end is kept, as that is where it failed. */
export function withLine(output: string, line: string): string {
  const text = `${output}${line}\n`;
  return text.length > 2 * LONGEST_OUTPUT ? text.slice(text.indexOf('\n', text.length - LONGEST_OUTPUT) + 1) : text;
}

/** The project's files that match, as absolute paths. */
export async function findFiles(folder: string, patterns: string[]): Promise<string[]> {
  // Its ES module needs `import.meta`, which our CommonJS bundle lacks.
  const { glob }: typeof import('tinyglobby') = require('tinyglobby');
  const options = { cwd: folder, absolute: true, expandDirectories: false, followSymbolicLinks: false };
  return (await glob(patterns, { ...options, ignore: ['**/node_modules/**', '**/vendor/**'] })).sort();
}
