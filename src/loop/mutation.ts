import type { Names } from './comparison.ts';
import { counted, oneLine, someOf } from './text.ts';

export const DEFAULT_MUTATE_SECONDS = 60;

export const mutateSecondsOf = ({ mutateSeconds }: { mutateSeconds?: number }): number =>
  mutateSeconds ?? DEFAULT_MUTATE_SECONDS;

/** A place where the code was broken on purpose, and no test noticed. */
export interface Survivor {
  /** Stable while that line stands, wherever it moves. */
  key: string;
  file: string;
  line: number;
  subject: string;
  effect: string;
}

/** What became of the mutants of one tree. */
export interface Mutation {
  /** The time that it was given. */
  seconds: number;
  tried: number;
  caught: number;
  untried: number;
  /** Why some went untried. */
  reasons: string[];
  /** The functions that got no mutant at all. */
  untriedFunctions?: string[];
  /** Only tests changed, so the mutants are of the code that they test. */
  isOfOldCode?: boolean;
  survivors: Survivor[];
  /** The tests that caught one. */
  catchers: Names;
  /** Every test of the change had its chance at every mutant, so one that is no catcher would catch none. */
  isExhaustive: boolean;
  /** The name of the side file from which the next tree's mutation takes what still holds. */
  details: string;
}

export function survivorText({ file, line, subject, effect }: Survivor): string {
  return `no test fails when ${subject} at ${oneLine(file, 300)}:${line} ${effect}`;
}

export function mutationText({ tried, caught, untried, reasons, untriedFunctions = [] }: Mutation): string {
  const names = untriedFunctions.map((name) => `\`${name}\``);
  const whole = tried > 0 && names.length > 0 ? `, and none in ${someOf(names)} was tried` : '';
  const rest = untried > 0 ? `; ${untried} untried (${reasons.join('; ')})${whole}` : '';
  return `${tried > 0 ? `the tests caught ${caught} of ${counted(tried, 'mutant')}` : 'no mutant was tried'}${rest}`;
}
