import * as z from 'zod/mini';
import { type Headless, unlessGiven, when } from '../headless.ts';

export const qwenHeadless: Headless = {
  program: 'qwen',
  reportsCost: false,
  args: ({ edits, commands }, own) => [
    ...commands.map((command) => `--allowed-tools=run_shell_command(${command} *)`),
    ...['--output-format', 'stream-json'],
    ...unlessGiven(own, /^(-y$|--(yolo|approval-mode))/, '--approval-mode', edits ? 'auto-edit' : 'default'),
    ...own,
  ],
  parse: when(
    {
      type: z.literal('result'),
      result: z.optional(z.string()),
      error: z.optional(z.object({ message: z.string() })),
    },
    ({ result, error }) => ({ message: result, error: error?.message }),
  ),
};
