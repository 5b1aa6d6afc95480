import type { Token } from 'marked';
import { visibleBlocks } from './visible-text.ts';

export interface LaunchHint {
  command: string;
  task: string;
}

/** Editors curl quotes, so both kinds count. */
const HINT = /(?<![\p{L}\p{N}/.~])[/$]ralph\s+(?:"((?:\\.|[^"\\])*)"|“([^”]*)”)/gu;

export function launchHints(plan: Token[]): LaunchHint[] {
  return visibleBlocks(plan)
    .flatMap((block) => [...block.replace(/[ \t]*\n[ \t]*/g, ' ').matchAll(HINT)])
    .map(([command, straight, curled = '']) => ({
      command,
      task: (straight?.replace(/\\(["\\])/g, '$1') ?? curled).trim(),
    }))
    .filter((hint) => hint.task !== '');
}
