import { DEFAULTS } from '../loop/contract.ts';
import { DEFAULT_MUTATE_SECONDS } from '../loop/mutation.ts';
import {
  anyText,
  type FlagTable,
  type FlagValues,
  flag,
  oneOf,
  option,
  optionalText,
  positiveNumber,
  repeated,
  similarFlag,
  wholeNumber,
} from './flags.ts';

/** How tests are judged. A new loop, a resumed one and `prove` all take these. */
export const PROOF_FLAGS = {
  allowKnownFailures: flag('--allow-known-failures', 'tests that failed at the start may keep failing'),
  requireProof: flag('--require-proof', 'a test must fail without the change, and pass with it'),
  strict: flag('--strict', 'each mutant must be caught or waived, and each new test file must run'),
  mutateSeconds: option(
    '--mutate-seconds',
    `time for mutants of the changed lines; 0 for none (default ${DEFAULT_MUTATE_SECONDS})`,
    wholeNumber('120', 0),
  ),
  repeat: option('--repeat', 'green runs in a row that each check needs', wholeNumber('5')),
} satisfies FlagTable;

/** The flags that set a new loop's contract. */
export const LOOP_FLAGS = {
  verify: repeated(
    '--verify',
    "a check that must exit 0 (default: the project's own)",
    anyText('command', '"<test command>"'),
  ),
  verifyFinal: repeated(
    '--verify-final',
    'a slow check, run only when all else is green',
    anyText('command', '"npm run e2e"'),
  ),
  ...PROOF_FLAGS,
  maxIterations: option(
    '--max-iterations, --max-rounds',
    `continuations before the loop is exhausted (default ${DEFAULTS.maxIterations})`,
    wholeNumber('20'),
  ),
  maxMinutes: option(
    '--max-minutes',
    `running time before the loop is exhausted (default ${DEFAULTS.maxMinutes})`,
    positiveNumber('90'),
  ),
  stallWindow: option(
    '--stall-window',
    `equal failures, or idle stops, that stall the loop (default ${DEFAULTS.stallWindow})`,
    wholeNumber('5'),
  ),
  light: flag('--light', 'no stories, cleanup or review; needs a check'),
  noDeslop: flag('--no-deslop', 'no cleanup pass'),
  selfReview: flag('--self-review', "accept the agent's own report of the review"),
  protect: repeated('--protect', 'paths that must not change', anyText('glob', '"test/**"')),
  readOnly: flag('--read-only', 'the tree must end as it began'),
  prd: option(
    '--prd',
    'take the stories from a task list in Markdown, JSON, JSON Lines or YAML, or a folder of tasks (default .ralph-hooks/prd.json)',
    optionalText('file', 'prd.json'),
  ),
  reopen: flag('--reopen', 'redo PRD stories that are marked done without approval'),
  trustDone: flag('--trust-done', 'keep those stories, labelled reported'),
  image: repeated('--image, -i', 'a reference image for a visual task', anyText('file', 'design.png')),
  imagesDir: option('--images-dir', 'a folder of reference images', anyText('folder', 'designs')),
  url: option('--url', 'a page that a visual task must match', anyText('url', 'https://example.com')),
  keepPolicy: option(
    '--keep-policy',
    'score_improvement makes a scored loop (default pass_only)',
    oneOf('policy', ['score_improvement', 'pass_only']),
  ),
  plateauWindow: option(
    '--plateau-window',
    `rounds without a higher score that end a scored loop (default ${DEFAULTS.plateauWindow})`,
    wholeNumber('5'),
  ),
} satisfies FlagTable;
export type LoopFlags = FlagValues<typeof LOOP_FLAGS>;

/** The flags that amend the contract when a loop goes on. */
export const RESUME_FLAGS = {
  add: option('--add', 'allow this many more iterations', wholeNumber('10')),
  addMinutes: option('--add-minutes', 'allow this much more running time', positiveNumber('60')),
  verify: LOOP_FLAGS.verify,
  verifyFinal: LOOP_FLAGS.verifyFinal,
  ...PROOF_FLAGS,
  dropCheck: repeated('--drop-check', 'take a check out of the contract', anyText('command', '"npm run e2e"')),
  protect: LOOP_FLAGS.protect,
  selfReview: LOOP_FLAGS.selfReview,
} satisfies FlagTable;
export type ResumeFlags = FlagValues<typeof RESUME_FLAGS>;

/** A word of the task that looks like one of our flags, and so may have been meant as one. */
export function strayFlag(task: string): string | undefined {
  return task.match(/(?<=\s)--[a-z-]{5,}(?=[=\s.,]|$)/gi)?.find((written) => similarFlag(written, LOOP_FLAGS));
}

/** Whether the word after `--prd` is its file. Any other word begins the task: `--prd build it`. */
export function looksLikePath(word: string): boolean {
  return /\.(?:json|ya?ml|md|markdown|txt)$/i.test(word) || (!/^-|\s/.test(word) && /[\\/]|\.[a-z]/i.test(word));
}
