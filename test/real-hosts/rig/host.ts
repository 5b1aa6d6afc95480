import type { Answer, Request, Wire } from './model.ts';

/** All that the rig knows about one real host. */
export interface RealHost {
  id: string;
  /** What the user types. */
  invocation: string;
  /** Whether a hook hears its subagent's verdict, or the agent has to pass it on. */
  review: 'witnessed' | 'reported';
  wire: Wire;
  /** The host's own tool call for each kind of step. */
  tools: {
    shell(command: string): Answer;
    write(path: string, content: string): Answer;
    spawnArchitect(prompt: string, request: Request): Answer;
    /** Left out where the call above waits by itself. */
    awaitArchitect?(request: Request): Answer;
    /** For a host whose subagents end with a tool call. */
    report?(text: string): Answer;
  };
  /** Points the host at the model. `files` are relative to the home folder. */
  setUp(url: string, project: string): { env: Record<string, string>; files?: Record<string, string> };
  /** What a user adds so that an unattended agent may edit files and our hooks run. */
  grants: string[];
  headless(prompt: string): string[];
  /** Its interactive interface: other flags than `grants`, a dialog to get past, and what shows once it takes input. */
  interactive: { flags?: string[]; dialog?: { shows: RegExp; keys: string[] }; ready: RegExp };
  /** The commands with which it installs a Claude Code plugin, where it has them. */
  addPlugin?(folder: string): string[][];
}
