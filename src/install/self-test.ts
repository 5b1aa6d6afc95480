import { spawnSync } from 'node:child_process';
import { HOOK_NAMES } from '../hosts/host.ts';
import { hookCommand } from './hook-command.ts';
import type { Target } from './targets.ts';

/**
 * Runs each command that we write for the host, through a shell, and says what the first to fail printed.
 * The text comes from us and never from the settings, which a cloned project could fill with anything.
 */
export function selfTest(target: Target): string | undefined {
  const env = { ...process.env, RALPH_HOOKS_SELFTEST: '1', RALPH_HOOKS: undefined, RALPH_HOOKS_LOOP: undefined };
  for (const hook of HOOK_NAMES.filter((name) => target.host.read[name])) {
    const options = { shell: true, cwd: target.folder, env, input: '{}', encoding: 'utf8', timeout: 30_000 } as const;
    const { stdout, stderr, error } = spawnSync(hookCommand(target, hook), options);
    if (stdout?.includes('ralph-hooks ok')) continue;
    // A hook that leaves without reading its input breaks the pipe, which says nothing about why it left.
    const failure = error && !error.message.includes('EPIPE') ? error.message : 'it printed nothing';
    const output = `${stderr ?? ''}${stdout ?? ''}`.trim() || failure;
    return `The ${hook} hook does not run: ${output.split('\n').slice(0, 5).join(' ').slice(0, 400)}`;
  }
  return undefined;
}
