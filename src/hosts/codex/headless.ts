import * as z from 'zod/mini';
import { firstOf, type Headless, unlessGiven, when } from '../headless.ts';

/** Its sandbox confines every command, so none needs a rule. */
export const codexHeadless: Headless = {
  program: 'codex',
  reportsCost: false,
  args: ({ edits }, own) => [
    ...['exec', '--json'],
    ...unlessGiven(own, /^--skip-git-repo-check/, '--skip-git-repo-check'),
    // A login shell resets PATH, and would lose our command.
    ...['--config', 'allow_login_shell=false'],
    ...unlessGiven(
      own,
      /^(-s|--(sandbox|yolo|approve-for-me|dangerously-bypass-approvals))/,
      '--sandbox',
      edits ? 'workspace-write' : 'read-only',
    ),
    ...own,
    '-',
  ],
  parse: firstOf(
    when(
      { type: z.literal('item.completed'), item: z.object({ type: z.literal('agent_message'), text: z.string() }) },
      ({ item }) => ({ message: item.text }),
    ),
    when({ type: z.literal('turn.failed'), error: z.object({ message: z.string() }) }, ({ error }) => ({
      error: error.message,
    })),
  ),
};
