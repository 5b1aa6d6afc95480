import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { type Headless, modelArgs, toolCall, unlessGiven, when } from '../headless.ts';

const SHELL_WRAPPER = /^\S*sh -l?c (['"]?)(.*)\1$/s;

const started = z.object({ type: z.literal('command_execution'), command: z.string() });
const edited = z.object({ type: z.literal('file_change'), changes: z.array(z.object({ path: z.string() })) });

/** Its sandbox confines every command, so none needs a rule. */
export const codexHeadless: Headless = {
  program: 'codex',
  reportsCost: false,
  logsToolErrors: true,
  warningForCopies: (folder) =>
    existsSync(join(folder, '.codex/config.toml'))
      ? 'it ignores .codex/config.toml there. Give each setting with --host-arg "--config=<key>=<value>".'
      : undefined,
  args: (grant, userArgs) => [
    ...['exec', '--json'],
    ...unlessGiven(userArgs, /^--skip-git-repo-check/, '--skip-git-repo-check'),
    // A login shell resets PATH, and would lose our command.
    ...['--config', 'allow_login_shell=false'],
    ...unlessGiven(
      userArgs,
      /^(-s|--(sandbox|yolo|approve-for-me|dangerously-bypass-approvals))/,
      '--sandbox',
      grant.edits ? 'workspace-write' : 'read-only',
    ),
    ...modelArgs(grant, userArgs),
    ...userArgs,
    '-',
  ],
  events: [
    when('item.completed', { item: z.object({ type: z.literal('agent_message'), text: z.string() }) }, ({ item }) => ({
      message: item.text,
    })),
    when('item.started', { item: started }, ({ item }) => ({
      tools: [toolCall('shell', { command: item.command.replace(SHELL_WRAPPER, '$2') })],
    })),
    when('item.completed', { item: edited }, ({ item }) => ({
      tools: item.changes.map((change) => toolCall('edit', change)),
    })),
    when('turn.completed', {}, () => ({ finished: true })),
    when('turn.failed', { error: z.object({ message: z.string() }) }, ({ error }) => ({
      finished: true,
      error: error.message,
    })),
  ],
};
