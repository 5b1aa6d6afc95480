import * as z from 'zod/mini';
import { DEFAULTS } from '../loop/contract.ts';
import { texts } from './validate.ts';

const option = <T extends z.ZodMiniType>(schema: T, description: string, fallback?: unknown): z.ZodMiniOptional<T> =>
  z.optional(schema).check(z.meta({ description, ...(fallback !== undefined && { default: fallback }) }));

export const Config = z.strictObject({
  $schema: z.optional(z.string()),
  checks: option(texts, 'Commands that must exit 0 on the final tree.'),
  maxIterations: option(
    z.int().check(z.positive()),
    'Continuations before a loop is exhausted.',
    DEFAULTS.maxIterations,
  ),
  maxMinutes: option(z.number().check(z.positive()), 'Running time before a loop is exhausted.', DEFAULTS.maxMinutes),
  stallWindow: option(
    z.int().check(z.positive()),
    'Equal failures, or idle stops, that stall a loop.',
    DEFAULTS.stallWindow,
  ),
  protect: option(texts, 'Paths that must not change, as .gitignore patterns.'),
  ignore: option(texts, 'Paths to leave out of the fingerprint, as .gitignore patterns.'),
  deslop: option(z.boolean(), 'Require a cleanup pass.', true),
  light: option(z.boolean(), 'Require only checks and integrity.', false),
});
export type Config = z.infer<typeof Config>;
