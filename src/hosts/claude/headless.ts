import * as z from 'zod/mini';
import { type Headless, unlessGiven, when } from '../headless.ts';

export const claudeHeadless: Headless = {
  program: 'claude',
  reportsCost: true,
  args: ({ edits, commands, maxDollars }, own) => [
    ...['--allowedTools', ...commands.map((command) => `Bash(${command}:*)`)],
    ...['--print', '--output-format', 'stream-json', '--verbose'],
    ...unlessGiven(
      own,
      /^--(permission-mode|dangerously-skip-permissions)/,
      '--permission-mode',
      edits ? 'acceptEdits' : 'dontAsk',
    ),
    ...(maxDollars === undefined ? [] : ['--max-budget-usd', String(maxDollars)]),
    ...own,
  ],
  parse: when(
    {
      type: z.literal('result'),
      is_error: z.boolean(),
      result: z.optional(z.string()),
      errors: z.optional(z.array(z.string())),
      total_cost_usd: z.optional(z.number()),
      api_error_status: z.nullish(z.number()),
    },
    (event) => ({
      dollars: event.total_cost_usd,
      message: event.is_error ? undefined : event.result,
      error: event.is_error ? (event.result ?? event.errors?.join('\n')) : undefined,
      httpStatus: event.api_error_status ?? undefined,
    }),
  ),
};
