import * as z from 'zod/mini';
import type { Background } from '../../loop/stop.ts';
import type { Environment, Protocol, StopEvent } from '../host.ts';
import {
  fields,
  has,
  jsonLine,
  readPrompt,
  readSession,
  readStop,
  readSubagentStop,
  replyFields,
  text,
} from '../payload.ts';
import { filesWrittenIn, WAKE_UP_TAG } from './transcript.ts';

const WAKE_UP = RegExp(`^\\s*${WAKE_UP_TAG}`);

/** Cursor, Copilot and Codex also run Claude Code's hooks or plugins, each with a payload of its own. */
function onlyFromClaude<Event>(read: (payload: unknown, env: Environment) => Event | undefined) {
  return (payload: unknown, env: Environment) => {
    const event = has(payload, 'cursor_version', 'timestamp', 'turn_id') ? undefined : read(payload, env);
    return event && { ...event, launchFolder: env.CLAUDE_PROJECT_DIR };
  };
}

function readStopWithTasks(payload: unknown, env: Environment): StopEvent | undefined {
  const { background_tasks, session_crons, transcript_path } = fields(payload, {
    transcript_path: text,
    background_tasks: z.nullish(z.array(z.object({ type: text, status: text, command: text }))),
    session_crons: z.nullish(z.array(z.object({ prompt: text, next_fire_at: z.optional(z.unknown()) }))),
  });
  const running = (background_tasks ?? []).filter(({ status }) => (status ?? 'running') === 'running');
  const count = (kind: string): number => running.filter(({ type }) => type === kind).length;
  // A headless run exits without waiting for them.
  const crons = env.CLAUDE_CODE_SESSION_ATTENDED === '0' ? [] : (session_crons ?? []);
  const background: Background = {
    subagents: count('subagent'),
    workflows: count('workflow'),
    commands: running.flatMap(({ command }) => command ?? []),
    tasks: running.length,
    wakeUps: crons.map(({ prompt, next_fire_at: at }) => ({ prompt: prompt ?? '', at: Number(at) || undefined })),
  };
  const stop = readStop(payload);
  const filesWritten = (since: number): string[] | undefined =>
    transcript_path && running.length === 0
      ? filesWrittenIn(transcript_path, since, stop?.finalMessage ?? '')
      : undefined;
  return stop && { ...stop, background, filesWritten };
}

export const claudeHooks: Protocol = {
  id: 'claude',
  name: 'Claude Code',
  invocation: '/ralph',
  witnessesReview: true,
  shell: { markers: ['CLAUDECODE'], sessionVariable: 'CLAUDE_CODE_SESSION_ID' },
  shellLimits: () => ({ backgroundMs: 600_000 }),
  scratch: ['**/.claude/settings.local.json', '**/.claude/worktrees/', '**/.claude/scheduled_tasks.*'],
  read: {
    'session-start': onlyFromClaude(readSession),
    prompt: onlyFromClaude((payload) => {
      const event = readPrompt(payload);
      return event && WAKE_UP.test(event.typed) ? undefined : event;
    }),
    stop: onlyFromClaude(readStopWithTasks),
    'subagent-stop': onlyFromClaude(readSubagentStop),
  },
  write(hook, reply) {
    const noEcho = { hookSpecificOutput: { hookEventName: 'UserPromptSubmit', suppressOriginalPrompt: true } };
    return jsonLine({ ...replyFields(hook, reply), ...(reply.kind === 'answer' && noEcho) });
  },
  // No `blockCap`: any tool call resets this host's count, so it cuts off only an agent that has stopped working.
};
