import { claude } from './claude.ts';
import { codex } from './codex.ts';
import { copilot } from './copilot.ts';
import { gemini } from './gemini.ts';
import { qwen } from './qwen.ts';

/** The hosts that `run` can start. Apart from the hook protocols, so that no hook bundle carries them. */
export const HEADLESS = { claude, codex, copilot, gemini, qwen };
export type HeadlessId = keyof typeof HEADLESS;
export const HEADLESS_IDS = Object.keys(HEADLESS) as [HeadlessId, ...HeadlessId[]];
