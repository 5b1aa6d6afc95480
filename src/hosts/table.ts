import { antigravityHooks } from './antigravity/hooks.ts';
import { antigravity } from './antigravity/setup.ts';
import { claudeHeadless } from './claude/headless.ts';
import { claudeHooks } from './claude/hooks.ts';
import { claude } from './claude/setup.ts';
import { codexHeadless } from './codex/headless.ts';
import { codexHooks } from './codex/hooks.ts';
import { codex } from './codex/setup.ts';
import { copilotHeadless } from './copilot/headless.ts';
import { copilotHooks } from './copilot/hooks.ts';
import { copilot } from './copilot/setup.ts';
import { cursorHooks } from './cursor/hooks.ts';
import { cursor } from './cursor/setup.ts';
import { geminiHeadless } from './gemini/headless.ts';
import { geminiHooks } from './gemini/hooks.ts';
import { gemini } from './gemini/setup.ts';
import type { Environment, Protocol } from './host.ts';
import { opencodeHeadless } from './opencode/headless.ts';
import { opencodeHooks } from './opencode/hooks.ts';
import { opencode } from './opencode/setup.ts';
import { qwenHeadless } from './qwen/headless.ts';
import { qwenHooks } from './qwen/hooks.ts';
import { qwen } from './qwen/setup.ts';
import type { Host } from './setup.ts';
import { vscodeHooks } from './vscode/hooks.ts';

// Separate lists, so that the bundler leaves setup and headless code out of the hooks.
const PROTOCOLS = [
  claudeHooks,
  codexHooks,
  geminiHooks,
  copilotHooks,
  qwenHooks,
  cursorHooks,
  antigravityHooks,
  opencodeHooks,
  vscodeHooks,
];

export const HOSTS: readonly Host[] = [claude, codex, gemini, copilot, qwen, opencode, cursor, antigravity];

/** The hosts that `run` can start. */
export const HEADLESS = {
  claude: claudeHeadless,
  codex: codexHeadless,
  copilot: copilotHeadless,
  gemini: geminiHeadless,
  qwen: qwenHeadless,
  opencode: opencodeHeadless,
};
export type HeadlessId = keyof typeof HEADLESS;
export const HEADLESS_IDS = /* @__PURE__ */ Object.keys(HEADLESS) as [HeadlessId, ...HeadlessId[]];

export const HOST_SCRATCH = PROTOCOLS.flatMap(({ scratch = [] }) => scratch);

export function protocolById(id: string | undefined): Protocol | undefined {
  return PROTOCOLS.find((host) => host.id === id?.toLowerCase());
}

export function hostById(id: string | undefined): Host | undefined {
  return HOSTS.find((host) => host.id === id?.toLowerCase());
}

/** The host whose agent runs this process, if any. One that gives a session id comes before one that does not. */
export function agentShell(env: Environment): { host: Protocol; session?: string } | undefined {
  const shells = PROTOCOLS.map((host) => ({ host, session: env[host.shell.sessionVariable ?? ''] || undefined }));
  return (
    shells.find(({ session }) => session) ?? shells.find(({ host }) => host.shell.markers.some((name) => env[name]))
  );
}
