import { claude } from '../claude/headless.ts';
import { codex } from '../codex/headless.ts';
import { copilot } from '../copilot/headless.ts';
import { gemini } from '../gemini/headless.ts';
import { qwen } from '../qwen/headless.ts';

/** The hosts that `run` can start. Apart from the hook protocols, so that no hook bundle carries them. */
export const HEADLESS = { claude, codex, copilot, gemini, qwen };
export type HeadlessId = keyof typeof HEADLESS;
export const HEADLESS_IDS = Object.keys(HEADLESS) as [HeadlessId, ...HeadlessId[]];
