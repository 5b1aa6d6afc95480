import * as z from 'zod/mini';
import { toDotPath } from 'zod/v4/core';
import english from 'zod/v4/locales/en.js';
import { UsageError } from '../loop/refusal.ts';

export const text = z.string().check(z.regex(/\S/, 'must not be blank'));
export const texts = z.array(text);

/** The value, or a refusal that names the field and shows an example. */
export function validate<T>(schema: z.ZodMiniType<T>, value: unknown, source: string, example: string): T {
  const result = schema.safeParse(value, { error: english().localeError });
  if (result.success) return result.data;
  const faults = result.error.issues.slice(0, 3).map(({ path, message }) => {
    return [toDotPath(path), message.replace(/^Invalid input: /, '')].filter(Boolean).join(': ');
  });
  throw new UsageError(`${source}: ${faults.join('; ')}. Example: ${example}`);
}
