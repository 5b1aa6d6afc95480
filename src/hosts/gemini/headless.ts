import * as z from 'zod/mini';
import { grantedCommands, type Headless, modelArgs, toolCall, toolInput, unlessGiven, when } from '../headless.ts';
import { isTrusted, TRUST_VARIABLE } from './trust.ts';

const allowFlag = (command: string): string => `--allowed-tools=run_shell_command(${command})`;

export const geminiHeadless: Headless = {
  program: 'gemini',
  reportsCost: false,
  logsToolErrors: true,
  allowFlag,
  howToTrust: (folder, env, userArgs) =>
    userArgs.includes('--skip-trust') || isTrusted(folder, env)
      ? undefined
      : `Start \`gemini\` there and trust the folder, or set ${TRUST_VARIABLE}=true.`,
  // A copy gets the trust of its original. `--skip-trust` would run it without the project's own settings.
  env: ({ copyOf }, inherited): Record<string, string> =>
    copyOf && isTrusted(copyOf, inherited) ? { [TRUST_VARIABLE]: 'true' } : {},
  args: (grant, userArgs) => [
    // Naming some commands denies every other, even to a user who has allowed them all.
    ...unlessGiven(userArgs, /^(-y|--yolo|(--approval-mode=)?yolo)$/, ...grantedCommands(grant).map(allowFlag)),
    ...['--output-format', 'stream-json'],
    ...unlessGiven(userArgs, /^(-y$|--(yolo|approval-mode))/, '--approval-mode', grant.edits ? 'auto_edit' : 'default'),
    ...modelArgs(grant, userArgs),
    ...userArgs,
  ],
  events: [
    // A message comes in pieces, and ends where a tool is used.
    when('message', { role: z.literal('assistant'), content: z.string() }, ({ content }, before) => ({
      message: (before.message ?? '') + content,
    })),
    when('tool_use', { tool_name: z.string(), tool_id: z.string(), parameters: toolInput }, (event) => ({
      message: undefined,
      tools: [toolCall(event.tool_name, event.parameters, event.tool_id)],
    })),
    when(
      'tool_result',
      { tool_id: z.string(), error: z.object({ type: z.literal('policy_violation') }) },
      ({ tool_id }) => ({ denied: [tool_id] }),
    ),
    when('result', { error: z.optional(z.object({ message: z.string() })) }, ({ error }) => ({
      finished: true,
      error: error?.message,
    })),
  ],
};
