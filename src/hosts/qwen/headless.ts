import { CLAUDE_EVENTS } from '../claude/headless.ts';
import { grantedCommands, type Headless, modelArgs, unlessGiven } from '../headless.ts';
import { readSettings } from '../settings.ts';
import { FOLDERS } from './hooks.ts';

const allowFlag = (command: string): string => `--allowed-tools=run_shell_command(${command} *)`;

export const qwenHeadless: Headless = {
  program: 'qwen',
  reportsCost: false,
  logsToolErrors: true,
  allowFlag,
  warningForCopies(folder, env) {
    const [, users] = readSettings(FOLDERS, env, folder);
    return users?.security?.folderTrust?.enabled
      ? 'with security.folderTrust on, it denies every edit there. Use --commit instead of --jobs.'
      : undefined;
  },
  args: (grant, userArgs) => [
    ...grantedCommands(grant).map(allowFlag),
    ...['--output-format', 'stream-json'],
    ...unlessGiven(userArgs, /^(-y$|--(yolo|approval-mode))/, '--approval-mode', grant.edits ? 'auto-edit' : 'default'),
    ...modelArgs(grant, userArgs),
    ...userArgs,
  ],
  events: CLAUDE_EVENTS,
};
