import * as z from 'zod/mini';
import type { Host, Reply } from '../host.ts';
import { id, jsonLine, text } from '../payload.ts';
import { type EventNames, hookEntries, markdownAgent, TIMEOUT_SECONDS } from '../setup.ts';

const HOOKS = 'hooks/ralph-hooks.json';
// These spellings select the camelCase payloads.
const EVENTS: EventNames = {
  sessionStart: 'session-start',
  userPromptSubmitted: 'prompt',
  agentStop: 'stop',
  subagentStop: 'subagent-stop',
};
const SKILL_CALL = /^The user explicitly invoked the "(\/[^"]+)" skill\./;
const SKILL_ARGUMENTS = /\nARGUMENTS: (.*?)\n*<\/skill-context>\s*$/s;

const session = z.object({ sessionId: id, cwd: text, agentId: text });
const prompt = z.object({ prompt: z.string() });
const subagentStop = z.object({ agentId: id, agentType: text, response: text });

function readSession(payload: unknown): { session: string; cwd?: string } {
  const { sessionId, cwd } = session.parse(payload);
  return { session: sessionId, cwd: cwd ?? undefined };
}

function mainSession(payload: unknown): { session: string; cwd?: string } | undefined {
  return session.parse(payload).agentId ? undefined : readSession(payload);
}

/** In its interactive interface, Copilot shows hooks the expanded skill in place of the typed line. */
function asTyped(expanded: string): string {
  const command = SKILL_CALL.exec(expanded)?.[1];
  return command ? `${command} ${SKILL_ARGUMENTS.exec(expanded)?.[1] ?? ''}` : expanded;
}

function decision(reply: Reply): object {
  if (reply.kind === 'context') return { additionalContext: reply.text };
  // An explicit "allow" would cancel another tool's block.
  return reply.kind === 'continue' ? { decision: 'block', reason: reply.text } : {};
}

export const copilot: Host = {
  id: 'copilot',
  name: 'Copilot CLI',
  invocation: '/ralph',
  witnessesReview: true,
  shell: { markers: ['COPILOT_CLI'], sessionVariable: 'COPILOT_AGENT_SESSION_ID' },
  read: {
    'session-start': mainSession,
    prompt(payload) {
      const main = mainSession(payload);
      return main && { ...main, typed: asTyped(prompt.parse(payload).prompt) };
    },
    stop: mainSession,
    'subagent-stop'(payload) {
      const { agentId, agentType, response } = subagentStop.parse(payload);
      return { ...readSession(payload), agentId, agentType: agentType ?? '', message: response ?? '' };
    },
  },
  write(_hook, reply) {
    if (reply.kind === 'answer') return jsonLine({ decision: 'block', reason: reply.notice });
    return jsonLine(reply.notice ? { type: 'progress', message: reply.notice } : {}) + jsonLine(decision(reply));
  },
  blockCap: () => 8,
  setup: {
    programs: ['copilot'],
    folders: { user: '.copilot', project: '.github', variable: 'COPILOT_HOME' },
    hooksFile: HOOKS,
    // No allow rule: Copilot can allow only the whole command, `run` and `install` included.
    additions: ({ command, reviewer }) => [
      { file: HOOKS, at: ['version'], value: 1, neededBy: 'hooks' },
      ...hookEntries(HOOKS, EVENTS, (hook) => ({
        type: 'command',
        command: command(hook),
        timeoutSec: TIMEOUT_SECONDS,
      })),
      { file: `agents/${reviewer.name}.agent.md`, text: markdownAgent(reviewer) },
    ],
    switches: ['settings.json', 'copilot/settings.json'].map((file) => ({
      file,
      at: ['disableAllHooks'],
      value: true,
    })),
    userStep:
      "Approve `ralph-hooks` when Copilot asks, or start it with `--allow-tool='shell(~/.local/bin/ralph-hooks:*)'`.",
  },
  facts: { cap: '8, then the loop pauses', ranOn: '1.0.102' },
};
