import { join } from 'node:path';
import { parse } from 'jsonc-parser';
import * as z from 'zod/mini';
import { readIfPresent } from '../../support/files.ts';
import type { Environment, Host } from '../host.ts';
import { jsonLine, readSession, replyFields, text } from '../payload.ts';
import { COMMON_EVENTS, hookEntries, hookGroup, markdownAgent, TIMEOUT_SECONDS, userFolder } from '../setup.ts';

const SETTINGS = 'settings.json';
const FOLDERS = { user: '.qwen', project: '.qwen', variable: 'QWEN_HOME' };
const CAP = { setting: 'stopHookBlockingCap', standard: 8, highest: 100 };

// `prompt` is the expanded skill, and also comes with block reasons and tool results.
const prompt = z.object({ submitted_prompt: text });
const stop = z.object({ permission_mode: text, last_assistant_message: text });

function blockCap(env: Environment, folder: string): number {
  const folders = [join(env.QWEN_PROJECT_DIR ?? folder, FOLDERS.project), userFolder(FOLDERS, env)];
  const settings = folders.map((each) => parse(readIfPresent(join(each, SETTINGS)) ?? '')?.[CAP.setting]);
  const chosen = [env.QWEN_CODE_STOP_HOOK_BLOCK_CAP, ...settings].map(Number).find((cap) => cap >= 1);
  // The block that reaches the cap is dropped.
  return Math.min(chosen ?? CAP.standard, CAP.highest) - 1;
}

export const qwen: Host = {
  id: 'qwen',
  name: 'Qwen Code',
  invocation: '/ralph',
  witnessesReview: false,
  shell: { markers: ['QWEN_CODE'], sessionVariable: 'QWEN_CODE_SESSION_ID' },
  read: {
    'session-start': readSession,
    prompt(payload) {
      const typed = prompt.parse(payload).submitted_prompt;
      return typed ? { ...readSession(payload), typed } : undefined;
    },
    stop(payload) {
      const { permission_mode, last_assistant_message } = stop.parse(payload);
      if (permission_mode === 'plan') return undefined;
      return { ...readSession(payload), finalMessage: last_assistant_message ?? undefined };
    },
  },
  write: (hook, reply) => jsonLine(replyFields(hook, reply)),
  blockCap,
  setup: {
    programs: ['qwen'],
    folders: FOLDERS,
    hooksFile: SETTINGS,
    allowsComments: true,
    additions: ({ command, allowed, reviewer }) => [
      // Old versions count in milliseconds, and new ones do so from 1000 up.
      ...hookEntries(SETTINGS, COMMON_EVENTS, (hook) =>
        hookGroup(command(hook), { name: 'ralph-hooks', timeout: TIMEOUT_SECONDS * 1000 }),
      ),
      {
        file: SETTINGS,
        at: ['permissions', 'allow'],
        items: allowed.map((prefix) => `run_shell_command(${prefix} *)`),
      },
      { file: SETTINGS, at: [CAP.setting], value: CAP.highest },
      { file: `agents/${reviewer.name}.md`, text: markdownAgent(reviewer) },
    ],
    switches: [{ file: SETTINGS, at: ['disableAllHooks'], value: true }],
    userStep: 'Restart `qwen` if it is running.',
  },
  facts: { cap: '99 (`install` raises it from 7), then the loop pauses', ranOn: '0.24.4' },
};
