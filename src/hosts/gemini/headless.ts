import * as z from 'zod/mini';
import { firstOf, type Headless, unlessGiven, when } from '../headless.ts';

export const geminiHeadless: Headless = {
  program: 'gemini',
  reportsCost: false,
  args: ({ edits, commands }, own) => [
    // Naming some commands denies every other, even to a user who has allowed them all.
    ...unlessGiven(
      own,
      /^(-y|--yolo|(--approval-mode=)?yolo)$/,
      ...commands.map((it) => `--allowed-tools=run_shell_command(${it})`),
    ),
    ...['--output-format', 'stream-json'],
    ...unlessGiven(own, /^(-y$|--(yolo|approval-mode))/, '--approval-mode', edits ? 'auto_edit' : 'default'),
    ...own,
  ],
  parse: firstOf(
    // A message comes in pieces, and ends where a tool is used.
    when({ type: z.literal('message'), role: z.literal('assistant'), content: z.string() }, ({ content }, before) => ({
      message: (before.message ?? '') + content,
    })),
    when({ type: z.literal('tool_use') }, () => ({ message: undefined })),
    when({ type: z.literal('result'), error: z.object({ message: z.string() }) }, ({ error }) => ({
      error: error.message,
    })),
  ),
};
