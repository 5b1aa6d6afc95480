// Plays Claude Code: it sends the hooks the payloads that the real host does, and runs commands in the agent's shell.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CHECKOUT } from './sandbox.mjs';

const PAYLOADS = {
  'session-start': 'session-start-startup',
  prompt: 'user-prompt-submit',
  stop: 'stop-first',
  'subagent-stop': 'subagent-stop',
};

export function capturedPayload(name) {
  return JSON.parse(readFileSync(join(CHECKOUT, `test/fixtures/payloads/claude/${name}.json`), 'utf8'));
}

export class Session {
  /** Where the agent is, relative to the project. */
  cwd = '.';
  /** More variables for hooks and commands alike. */
  env = {};

  constructor(box, id = 'session-1') {
    this.box = box;
    this.id = id;
  }

  payload(event, fields = {}) {
    const captured = capturedPayload(PAYLOADS[event]);
    return JSON.stringify({ ...captured, session_id: this.id, cwd: this.box.path(this.cwd), ...fields });
  }

  /** The program, arguments and options that run one hook on this input. */
  hookCall(event, input, registration = 'user') {
    const env = { CLAUDE_PROJECT_DIR: this.box.project, ...this.shellOptions().env };
    return ['sh', [join(CHECKOUT, 'hooks/launch.sh'), event, 'claude', registration], { cwd: this.cwd, env, input }];
  }

  hook(event, fields, registration) {
    return replyOf(this.box.run(...this.hookCall(event, this.payload(event, fields), registration)));
  }

  begin(source = 'startup') {
    return this.hook('session-start', { source });
  }

  type(prompt) {
    return this.hook('prompt', { prompt });
  }

  stop(message = 'Done.', fields = {}) {
    return this.hook('stop', { last_assistant_message: message, ...fields });
  }

  subagentSays(message, fields = {}) {
    return this.hook('subagent-stop', { last_assistant_message: message, ...fields });
  }

  /** The architect reads the brief and gives its verdict on that tree. */
  review(verdict = 'APPROVE', findings = '') {
    return this.subagentSays(`${findings}\nVERDICT: ${verdict} ${this.run('brief', '--json').json.tree}`);
  }

  shellOptions() {
    return { cwd: this.cwd, env: { CLAUDECODE: '1', CLAUDE_CODE_SESSION_ID: this.id, ...this.env } };
  }

  /** Runs the CLI as the agent. An object stands for `--input '<json>'`. */
  run(...args) {
    const words = args.flatMap((arg) => (typeof arg === 'string' ? arg : ['--input', JSON.stringify(arg)]));
    return this.box.cli(words, this.shellOptions());
  }

  status() {
    return this.run('status', '--json').json;
  }
}

const EVENTS = {
  'session-start': 'SessionStart',
  prompt: 'UserPromptSubmit',
  stop: 'Stop',
  'subagent-stop': 'SubagentStop',
};

/** Runs the commands that `install` put into the settings, as the host would. */
export class InstalledSession extends Session {
  hookCall(event, input) {
    const { hooks } = JSON.parse(this.box.read(join(this.box.home, '.claude/settings.json')));
    return ['sh', ['-c', hooks[EVENTS[event]][0].hooks[0].command], super.hookCall(event, input)[2]];
  }
}

/** `reason` is set only on a block. `context` goes to the model, and `notice` to the user. */
export function replyOf({ code, stdout, stderr }) {
  if (code !== 0 || stderr) throw new Error(`A hook must exit 0 in silence, but gave ${code}: ${stderr}`);
  const reply = JSON.parse(stdout || '{}');
  return {
    blocked: reply.decision === 'block',
    reason: reply.reason,
    context: reply.hookSpecificOutput?.additionalContext,
    notice: reply.systemMessage,
  };
}
