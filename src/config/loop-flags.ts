import * as z from 'zod/mini';
import { DEFAULTS } from '../loop/contract.ts';
import { type FlagTable, type FlagValues, flagLike, oneOf, positiveNumber, wholeNumber, words } from './flags.ts';
import { text } from './validate.ts';

const verifyFinal = {
  names: ['--verify-final'],
  help: 'a slow check, run only when all else is green; repeatable',
  value: words('command', '"npm run e2e"'),
  repeats: true,
} satisfies FlagTable[string];

/** How tests are judged. A new loop, a resumed one and `prove` all take these. */
export const PROOF_FLAGS = {
  allowKnownFailures: { names: ['--allow-known-failures'], help: 'tests that failed at the start may keep failing' },
  requireProof: { names: ['--require-proof'], help: 'a test must fail without the change, and pass with it' },
  repeat: { names: ['--repeat'], help: 'green runs in a row that each check needs', value: wholeNumber('5') },
} satisfies FlagTable;

export const dropCheck = {
  names: ['--drop-check'],
  help: 'take a check out of the contract; repeatable',
  value: words('command', '"npm run e2e"'),
  repeats: true,
} satisfies FlagTable[string];

/** The flags that set a new loop's contract. */
export const LOOP_FLAGS = {
  verify: {
    names: ['--verify'],
    help: 'a check that must exit 0; repeatable',
    value: words('command', '"npm test"'),
    repeats: true,
  },
  verifyFinal,
  ...PROOF_FLAGS,
  maxIterations: {
    names: ['--max-iterations', '--max-rounds'],
    help: `continuations before the loop is exhausted (default ${DEFAULTS.maxIterations})`,
    value: wholeNumber('20'),
  },
  maxMinutes: {
    names: ['--max-minutes'],
    help: `running time before the loop is exhausted (default ${DEFAULTS.maxMinutes})`,
    value: positiveNumber('90'),
  },
  stallWindow: {
    names: ['--stall-window'],
    help: `equal failures, or idle stops, that stall the loop (default ${DEFAULTS.stallWindow})`,
    value: wholeNumber('5'),
  },
  light: { names: ['--light'], help: 'only checks and integrity; needs a check' },
  noDeslop: { names: ['--no-deslop'], help: 'no cleanup pass' },
  selfReview: { names: ['--self-review'], help: "accept the agent's own report of the review" },
  protect: {
    names: ['--protect'],
    help: 'paths that must not change; repeatable',
    value: words('glob', '"test/**"'),
    repeats: true,
  },
  readOnly: { names: ['--read-only'], help: 'the tree must end as it began' },
  prd: {
    names: ['--prd'],
    help: 'take the stories from a JSON, YAML or Markdown task list (default .ralph-hooks/prd.json)',
    value: {
      name: 'file',
      schema: z.union([text, z.literal(true)]),
      expects: 'a file',
      example: 'prd.json',
      optional: true,
    },
  },
  reopen: { names: ['--reopen'], help: 'redo PRD stories that are marked done without approval' },
  trustDone: { names: ['--trust-done'], help: 'keep those stories, labelled reported' },
  image: {
    names: ['--image', '-i'],
    help: 'a reference image for a visual task; repeatable',
    value: words('file', 'design.png'),
    repeats: true,
  },
  imagesDir: { names: ['--images-dir'], help: 'a folder of reference images', value: words('folder', 'designs') },
  url: { names: ['--url'], help: 'a page that a visual task must match', value: words('url', 'https://example.com') },
  keepPolicy: {
    names: ['--keep-policy'],
    help: 'score_improvement makes a scored loop (default pass_only)',
    value: oneOf('policy', ['score_improvement', 'pass_only']),
  },
  plateauWindow: {
    names: ['--plateau-window'],
    help: `rounds without a higher score that end a scored loop (default ${DEFAULTS.plateauWindow})`,
    value: wholeNumber('5'),
  },
} satisfies FlagTable;
export type LoopFlags = FlagValues<typeof LOOP_FLAGS>;

/** The flags that amend the contract when a loop goes on. */
export const RESUME_FLAGS = {
  add: { names: ['--add'], help: 'allow this many more iterations', value: wholeNumber('10') },
  addMinutes: { names: ['--add-minutes'], help: 'allow this much more running time', value: positiveNumber('60') },
  verify: LOOP_FLAGS.verify,
  verifyFinal,
  ...PROOF_FLAGS,
  dropCheck,
  protect: LOOP_FLAGS.protect,
  selfReview: LOOP_FLAGS.selfReview,
} satisfies FlagTable;
export type ResumeFlags = FlagValues<typeof RESUME_FLAGS>;

/** A word of the task that looks like one of our flags, and so may have been meant as one. */
export function strayFlag(task: string): string | undefined {
  return task.match(/(?<=\s)--[a-z-]{5,}(?=[=\s.,]|$)/gi)?.find((written) => flagLike(written, LOOP_FLAGS));
}

/** Whether the word after `--prd` is its file. Any other word begins the task: `--prd build it`. */
export function namesFile(word: string): boolean {
  return /\.(?:json|ya?ml|md|markdown|txt)$/i.test(word) || (!/^-|\s/.test(word) && /[\\/]|\.[a-z]/i.test(word));
}
