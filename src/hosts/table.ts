import { antigravity } from './antigravity/hooks.ts';
import { claude } from './claude/hooks.ts';
import { codex } from './codex/hooks.ts';
import { copilot } from './copilot/hooks.ts';
import { cursor } from './cursor/hooks.ts';
import { gemini } from './gemini/hooks.ts';
import type { Environment, Host } from './host.ts';
import { qwen } from './qwen/hooks.ts';

export const HOSTS: readonly Host[] = [claude, codex, gemini, copilot, qwen, cursor, antigravity];

export function hostById(id: string | undefined): Host | undefined {
  return HOSTS.find((host) => host.id === id?.toLowerCase());
}

/** The host whose agent runs this process, if any. One that gives a session id comes before one that does not. */
export function agentShell(env: Environment): { host: Host; session?: string } | undefined {
  const shells = HOSTS.map((host) => ({ host, session: env[host.shell.sessionVariable ?? ''] || undefined }));
  return (
    shells.find(({ session }) => session) ?? shells.find(({ host }) => host.shell.markers.some((name) => env[name]))
  );
}
