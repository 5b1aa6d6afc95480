import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import * as z from 'zod/mini';
import { sleepSync } from '../../support/sleep.ts';

/** It opens a prompt that nobody typed: work in the background has something to say. */
export const WAKE_UP_TAG = '<(?:task-notification|agent-message)\\b';

const TAIL_BYTES = 4 * 1024 * 1024;
/** The transcript is written a moment after the stop hook starts. */
const WAIT = { tries: 10, ms: 50 };
const READS = /^(?:Read|Grep|Glob|LSP|WebFetch|WebSearch|ToolSearch|TodoWrite|AskUserQuestion)$/;
const WRITES = /^(?:Write|Edit|MultiEdit)$/;

interface Block {
  type: string;
  text?: string;
  name?: string;
  input?: { file_path?: string };
}

/**
 * The files that the agent has written from the time `since` up to its `finalMessage`. Undefined when that is unknown:
 * it used a tool that could write anywhere, or the transcript cannot be read.
 */
export function filesWrittenIn(transcript: string, since: number, finalMessage: string): string[] | undefined {
  for (let tries = 0; tries < WAIT.tries; tries++) {
    const blocks = blocksSince(transcript, since);
    const tools = blocks?.filter(({ type, name = '' }) => type === 'tool_use' && !READS.test(name));
    if (!tools?.every(({ name = '', input }) => WRITES.test(name) && input?.file_path)) return undefined;
    const last = blocks?.at(-1)?.text?.trim();
    if (last && finalMessage.trim().endsWith(last)) return tools.flatMap(({ input }) => input?.file_path ?? []);
    sleepSync(WAIT.ms);
  }
  return undefined;
}

function blocksSince(transcript: string, since: number): Block[] | undefined {
  const block = z.object({
    type: z.string(),
    text: z.optional(z.string()),
    name: z.optional(z.string()),
    input: z.optional(z.object({ file_path: z.optional(z.string()) })),
  });
  const message = z.object({ content: z.array(block) });
  try {
    const { lines, isWhole } = tailOf(transcript);
    const entries = lines.map((line) => JSON.parse(line)).filter(({ timestamp }) => timestamp);
    const recent = entries.filter(({ timestamp }) => !(Date.parse(timestamp) < since));
    if (!isWhole && recent.length === entries.length) return undefined;
    // Work that began in an earlier turn has ended in this one.
    const heard = recent.filter(({ type }) => type === 'user' || type === 'queue-operation');
    if (RegExp(WAKE_UP_TAG).test(JSON.stringify(heard))) return undefined;
    return recent.filter(({ type }) => type === 'assistant').flatMap((it) => message.parse(it.message).content);
  } catch {
    return undefined;
  }
}

/** Whole lines only. A long session's transcript has many megabytes. */
function tailOf(path: string): { lines: string[]; isWhole: boolean } {
  const file = openSync(path, 'r');
  try {
    const [buffer, start] = [Buffer.alloc(TAIL_BYTES), Math.max(0, fstatSync(file).size - TAIL_BYTES)];
    const text = buffer.toString('utf8', 0, readSync(file, buffer, 0, TAIL_BYTES, start));
    return { lines: text.split('\n').slice(start > 0 ? 1 : 0, -1), isWhole: start === 0 };
  } finally {
    closeSync(file);
  }
}
