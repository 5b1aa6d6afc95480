import { join } from 'node:path';
import { parse } from 'jsonc-parser';
import * as z from 'zod/mini';
import { readIfPresent } from '../../support/files.ts';
import type { ErrorKind } from '../failure.ts';
import { grantedCommands, type Headless, modelArgs, toolCall, toolInput, unlessGiven, when } from '../headless.ts';
import { text } from '../payload.ts';

const ERROR_KINDS: Record<string, ErrorKind> = {
  authentication_failed: 'blocked',
  billing_error: 'blocked',
  model_not_found: 'blocked',
  rate_limit: 'retry',
  overloaded: 'retry',
  server_error: 'retry',
};

const allowFlag = (command: string): string => `--allowedTools=Bash(${command}:*)`;
const block = z.object({ type: z.string(), name: text, input: toolInput });
const denial = z.object({ tool_name: z.string(), tool_input: toolInput });

/** Qwen Code prints the same stream. */
export const CLAUDE_EVENTS: Headless['events'] = [
  when('assistant', { message: z.object({ content: z.array(block) }), error: text }, ({ message, error }) => ({
    tools: message.content.flatMap(({ type, name, input }) =>
      type === 'tool_use' && name ? toolCall(name, input) : [],
    ),
    errorKind: ERROR_KINDS[error ?? ''],
    finished: false,
    // The model answered, so no limit is in force.
    ...(!error && { resetsAt: undefined }),
  })),
  when(
    'rate_limit_event',
    { rate_limit_info: z.object({ status: z.string(), resetsAt: z.number() }) },
    ({ rate_limit_info: { status, resetsAt } }) => ({ resetsAt: status === 'rejected' ? resetsAt * 1000 : undefined }),
  ),
  when(
    'result',
    {
      is_error: z.optional(z.boolean()),
      result: text,
      errors: z.optional(z.array(z.string())),
      error: z.optional(z.object({ message: z.string() })),
      total_cost_usd: z.optional(z.number()),
      api_error_status: z.nullish(z.number()),
      permission_denials: z.optional(z.array(denial)),
    },
    ({ is_error, result, errors, error, ...event }) => ({
      finished: true,
      dollars: event.total_cost_usd,
      message: is_error ? undefined : (result ?? undefined),
      error: error?.message ?? (is_error ? (result ?? errors?.join('\n')) : undefined),
      httpStatus: event.api_error_status ?? undefined,
      denied: event.permission_denials?.map(({ tool_name, tool_input }) => toolCall(tool_name, tool_input)),
    }),
  ),
];

export const claudeHeadless: Headless = {
  program: 'claude',
  reportsCost: true,
  allowFlag,
  warningForCopies: (folder) =>
    parse(readIfPresent(join(folder, '.claude/settings.json')) ?? '')?.permissions?.allow?.length
      ? 'it ignores the allow rules of .claude/settings.json there. Give each with --host-arg "--allowedTools=<rule>".'
      : undefined,
  args: (grant, userArgs) => [
    ...grantedCommands(grant).map(allowFlag),
    ...['--print', '--output-format', 'stream-json', '--verbose'],
    ...unlessGiven(
      userArgs,
      /^--(permission-mode|dangerously-skip-permissions)/,
      '--permission-mode',
      grant.edits ? 'acceptEdits' : 'dontAsk',
    ),
    ...modelArgs(grant, userArgs),
    ...(grant.maxDollars === undefined ? [] : ['--max-budget-usd', String(grant.maxDollars)]),
    ...userArgs,
  ],
  events: CLAUDE_EVENTS,
};
