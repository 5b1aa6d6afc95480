import * as z from 'zod/mini';
import type { Addition, Host, Site } from '../host.ts';
import { jsonLine, readSession, replyFields, text } from '../payload.ts';
import { type EventNames, hookEntries, hookGroup, markdownAgent, TIMEOUT_SECONDS, toml } from '../setup.ts';

const SETTINGS = 'settings.json';
const EVENTS: EventNames = { SessionStart: 'session-start', BeforeAgent: 'prompt', AfterAgent: 'stop' };
const START_CONTEXT = /^<hook_context>.*?<\/hook_context>\s*/s;
const SKILL_OPENING = '\n\n<ralph-skill>\n';
const API_ERROR = '[no response text]';

const prompt = z.object({ prompt: z.string() });
// The response holds every message of the turn, so it cannot serve as the final one.
const stop = z.object({ prompt_response: text });

/** A skill hides `/ralph` from the prompt hook and breaks a command of its name, so a command carries its text. */
function ralphCommand({ skill: { name, description, body } }: Site): Addition[] {
  const prompt = `/${name} {{args}}${SKILL_OPENING}${body}</ralph-skill>`;
  return [
    { file: `commands/${name}.toml`, text: toml({ description, prompt }) },
    { file: SETTINGS, at: ['skills', 'disabled'], items: [name] },
  ];
}

/** Gemini ignores a project's policies. */
function policy({ scope, allowed }: Site): Addition[] {
  const rule = toml({ toolName: 'run_shell_command', commandPrefix: allowed, decision: 'allow', priority: 100 });
  return scope === 'user' ? [{ file: 'policies/ralph-hooks.toml', text: `[[rule]]\n${rule}` }] : [];
}

export const gemini: Host = {
  id: 'gemini',
  name: 'Gemini CLI',
  invocation: '/ralph',
  witnessesReview: false,
  endsRepeatingRuns: true,
  shell: { markers: ['GEMINI_CLI'] },
  read: {
    'session-start': readSession,
    prompt(payload) {
      const [typed = ''] = prompt.parse(payload).prompt.replace(START_CONTEXT, '').split(SKILL_OPENING);
      return { ...readSession(payload), typed };
    },
    stop: (payload) => (stop.parse(payload).prompt_response === API_ERROR ? undefined : readSession(payload)),
  },
  write: (hook, reply) => jsonLine(replyFields(hook, reply, 'BeforeAgent')),
  setup: {
    programs: ['gemini'],
    sign: SETTINGS,
    folders: { user: '.gemini', project: '.gemini', variable: 'GEMINI_CLI_HOME/.gemini' },
    hooksFile: SETTINGS,
    allowsComments: true,
    additions: (site) => [
      ...hookEntries(SETTINGS, EVENTS, (hook) =>
        hookGroup(site.command(hook), { name: 'ralph-hooks', timeout: TIMEOUT_SECONDS * 1000 }),
      ),
      ...ralphCommand(site),
      ...policy(site),
      { file: `agents/${site.reviewer.name}.md`, text: markdownAgent(site.reviewer) },
    ],
    switches: [
      { file: SETTINGS, at: ['hooksConfig', 'enabled'], value: false },
      { file: SETTINGS, at: ['hooksConfig', 'disabled'], value: 'ralph-hooks' },
    ],
    userStep: 'Trust the folder when `gemini` asks.',
  },
  facts: { cap: 'None', ranOn: '0.72.0' },
};
