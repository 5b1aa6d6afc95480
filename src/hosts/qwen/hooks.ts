import { join } from 'node:path';
import { parse } from 'jsonc-parser';
import { readIfPresent } from '../../support/files.ts';
import type { Environment, Protocol } from '../host.ts';
import { fields, readSession, readStop, text, writeReply } from '../payload.ts';
import { userFolder } from '../setup.ts';

export const SETTINGS = 'settings.json';
export const FOLDERS = { user: '.qwen', project: '.qwen', variable: 'QWEN_HOME' };
export const CAP = { setting: 'stopHookBlockingCap', standard: 8, highest: 100 };

function blockCap(env: Environment, folder: string): number {
  const folders = [join(env.QWEN_PROJECT_DIR ?? folder, FOLDERS.project), userFolder(FOLDERS, env)];
  const settings = folders.map((each) => parse(readIfPresent(join(each, SETTINGS)) ?? '')?.[CAP.setting]);
  const chosen = [env.QWEN_CODE_STOP_HOOK_BLOCK_CAP, ...settings].map(Number).find((cap) => cap >= 1);
  // The block that reaches the cap is dropped.
  return Math.min(chosen ?? CAP.standard, CAP.highest) - 1;
}

export const qwenHooks: Protocol = {
  id: 'qwen',
  name: 'Qwen Code',
  invocation: '/ralph',
  witnessesReview: false,
  shell: { markers: ['QWEN_CODE'], sessionVariable: 'QWEN_CODE_SESSION_ID' },
  scratch: ['**/.qwen/tmp/', '**/.qwen/worktrees/'],
  read: {
    'session-start': readSession,
    prompt(payload) {
      // `prompt` is the expanded skill, and also comes with block reasons and tool results.
      const typed = fields(payload, { submitted_prompt: text }).submitted_prompt;
      return typed ? { ...readSession(payload), typed } : undefined;
    },
    stop: readStop,
  },
  write: writeReply,
  blockCap,
};
