import type { Folder } from './folder.ts';

/** All that we know of one language and its tools. */
export interface Toolchain {
  language?: Language;
  runners: Record<string, Runner>;
  /** Commands that run tests or a linter, from the program's name on. */
  checks: RegExp;
  /** Those of them that start a test runner, by the runner's name in a check's results. */
  tests?: Record<string, RegExp>;
  /** Markers that silence a linter or a type checker, and the files where they do. */
  suppressions?: { files: RegExp; marker: RegExp };
  /** Paths of the files that set tests up, wherever they are. */
  testSupport?: RegExp;
  /** The checks that a folder's files point to: tests first, then types, then lint. */
  findChecks?(folder: Folder): Choices[];
}

/** Commands that do one job, the likeliest first. */
export type Choices = string[];

/**
 * How one language writes tests. The `tokens` find comments and literals, which are masked before the other patterns
 * run. In those, ARGS stands for a bracketed argument list, TEXT for a literal and NAME for an identifier.
 * A lookbehind comes after its word, or it would be tried at every character. To keep the scan linear, a run that can
 * fail is bounded, or stops where the next attempt would start.
 */
export interface Language {
  /** Paths that may hold tests. */
  files: RegExp;
  /** Whether those are ordinary source files too. */
  inline?: boolean;
  tokens: { comment: RegExp; literal: RegExp };
  /** Each captures the name of a test case. A match that captures nothing is passed over. */
  cases: RegExp[];
  /** Captures the name of anything else that a marker can belong to. */
  groups: RegExp;
  /** Skip and focus markers that stand before, or at the start of, what they mark. */
  skipsNext?: RegExp;
  /** Those that stand inside it. */
  skipsWithin?: RegExp;
}

/** A tool that a check may start, and where it reads its settings. */
export interface Runner {
  /** Matches the program's name. */
  program: RegExp;
  /** Names of files that belong to it alone. */
  files?: RegExp;
  /** Its key in package.json. */
  manifestKey?: string;
  /** Its part of files that it shares, where dependencies are listed too. */
  shared?: { files: RegExp; part: RegExp };
}

export const SLASH_COMMENT = /\/\/.*|\/\*[\s\S]*?(?:\*\/|$(?![\s\S]))/;
export const QUOTED = /"(?<!\\")(?:[^"\\\n]|\\[\s\S])*"|'(?<!\\')(?:[^'\\\n]|\\[\s\S])*'/;
export const RAW_TRIPLE_QUOTED = /"""[\s\S]*?"{3,}/;
export const REGEX =
  /\/(?<=(?:[(,=:[!&|?{;~]|=>|\breturn)\s*\/)(?:[^/\\[\n]|\\.|\[(?:[^\]\\\n]|\\.){0,100}\]){1,300}\//;

export function either(...patterns: RegExp[]): RegExp {
  return RegExp(patterns.map(({ source }) => source).join('|'));
}
