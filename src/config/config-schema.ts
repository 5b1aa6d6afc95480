import * as z from 'zod/mini';
import { DEFAULTS } from '../loop/contract.ts';
import { DEFAULT_MUTATE_SECONDS } from '../loop/mutation.ts';
import { text, texts } from './validate.ts';

const count = z.int().check(z.positive());
const fullPath = z.string().check(z.regex(/^(?:\/|~(?:\/|$)|[A-Za-z]:[\\/])/, 'must begin with / or ~/'));
const option = <T extends z.ZodMiniType>(schema: T, description: string, fallback?: unknown): z.ZodMiniOptional<T> =>
  z.optional(schema).check(z.meta({ description, ...(fallback !== undefined && { default: fallback }) }));

export const CheckObject = z.strictObject({
  run: text.check(z.meta({ description: 'The command.' })),
  cwd: option(text, "Where it runs, from this config's folder."),
  final: option(z.boolean(), 'Run it only once the other checks pass.', false),
  reports: option(texts, 'The test report files that it writes.'),
});
const Check = z.union([text, CheckObject], 'must be a command, or an object with run, cwd, final and reports');

export const ConfigFile = z.strictObject({
  $schema: z.optional(z.string()),
  extends: option(text, 'Another config in this repository, or its folder, from the folder of this one.'),
  checks: option(z.array(Check), 'Commands that must exit 0 on the final tree.'),
  maxIterations: option(count, 'Continuations before a loop is exhausted.', DEFAULTS.maxIterations),
  maxMinutes: option(z.number().check(z.positive()), 'Running time before a loop is exhausted.', DEFAULTS.maxMinutes),
  stallWindow: option(count, 'Equal failures, or idle stops, that stall a loop.', DEFAULTS.stallWindow),
  protect: option(texts, 'Paths that must not change, as .gitignore patterns.'),
  testSide: option(texts, 'Paths that belong with the tests, as .gitignore patterns. With `!`, paths that are code.'),
  ignore: option(texts, 'Paths to leave out of the fingerprint, as .gitignore patterns.'),
  shareServices: option(z.boolean(), 'Let runs of old code reach your databases and local servers.', false),
  sharePaths: option(
    z.array(fullPath),
    'Files and folders outside the project that runs of old code may read and change.',
  ),
  allowUnconfined: option(z.boolean(), 'Run old code even on a system that cannot confine it to its copy.', false),
  deslop: option(z.boolean(), 'Require a cleanup pass.', true),
  light: option(z.boolean(), 'Require only checks and integrity.', false),
  allowKnownFailures: option(z.boolean(), 'Let tests that already failed at the start keep failing.', false),
  requireProof: option(z.boolean(), 'Require a test that fails without the change and passes with it.', false),
  strict: option(z.boolean(), 'Require each mutant to be caught or waived, and each new test file to run.', false),
  mutateSeconds: option(
    z.int().check(z.nonnegative()),
    'Time for mutants of the changed lines. 0 turns them off.',
    DEFAULT_MUTATE_SECONDS,
  ),
  host: option(text, 'The host that `run` starts.'),
  commitMessage: option(
    text,
    "The subject of each commit of `run`, with the story's {id} and {title}.",
    '{id}: {title}',
  ),
  maxCost: option(z.number().check(z.positive()), 'Dollars for a whole `run`, where the host reports cost.'),
});
export type ConfigFile = z.infer<typeof ConfigFile>;
