import * as z from 'zod/mini';
import type { ApiError } from './failure.ts';

/** All that one launch may do without asking. Nobody is there to answer, so the host denies the rest. */
export interface Grant {
  edits: boolean;
  /** Each is a program and its first word, such as `git diff`. */
  commands: string[];
  /**
   * The user's own checks, one simple command each: split `a && b` first. One that a rule cannot spell, such as
   * `node -e "f()"`, is left out, and still runs through `verify`.
   */
  checks?: string[];
  maxDollars?: number;
  /** As the host spells it. Left out: the host's default. */
  model?: string;
  /** The user's own folder, when the launch is in a copy of it. */
  copyOf?: string;
}

export interface ToolCall {
  /** One short line for a person: `npm test`, or `Write src/sum.js`. */
  label: string;
  /** The whole command, when the tool is the shell. */
  command?: string;
  id?: string;
}

/** What a host's output has said so far. A field that a line leaves out keeps its value. */
export interface StreamState extends ApiError {
  /** The agent's last message. */
  message?: string;
  dollars?: number;
  /** The host has printed its result. */
  finished?: boolean;
}

interface StreamUpdate extends StreamState {
  tools?: ToolCall[];
  /** Calls that the host refused. A string is the id of an earlier call. */
  denied?: (ToolCall | string)[];
}

/** How to run one host with no person present. Each takes the prompt on stdin, and prints JSON lines. */
export interface Headless {
  program: string;
  reportsCost: boolean;
  /** Its stderr repeats what failed tools printed, so there it says nothing reliable about the API. */
  logsToolErrors?: boolean;
  /** `userArgs` holds the user's `--host-arg` values, which override ours. */
  args(grant: Grant, userArgs: string[]): string[];
  /** Variables to add to `inherited`, for a host that takes its grant that way. */
  env?(grant: Grant, inherited: NodeJS.ProcessEnv): Record<string, string>;
  /** For a host that works only in a folder which the user trusts: how to trust this one, unless they have. */
  howToTrust?(folder: string, env: NodeJS.ProcessEnv, userArgs: string[]): string | undefined;
  /** What it would do differently in a copy of this folder, which it has not been told to trust. */
  warningForCopies?(folder: string, env: NodeJS.ProcessEnv): string | undefined;
  /** The value for `--host-arg` that allows this simple command. Left out for a host that denies none. */
  allowFlag?(command: string): string;
  /** A reader for each kind of JSON line that matters. Use them through `OutputReader`. */
  events: EventReader[];
}

type EventReader = (event: unknown, before: StreamState) => StreamUpdate | undefined;

const LABEL_LENGTH = 80;
const SUBJECT_KEYS = ['file_path', 'filePath', 'path', 'pattern', 'url', 'query', 'description'];
/** These would end a rule, begin another, or widen it. */
const BREAKS_A_RULE = /[(),*;&|<>$`\n]/;

export const toolInput = z.nullish(z.record(z.string(), z.unknown()));

export function toolCall(name: string, input: z.infer<typeof toolInput>, id?: string): ToolCall {
  const command = /bash|shell/i.test(name) && typeof input?.command === 'string' ? input.command : undefined;
  const subject = SUBJECT_KEYS.map((key) => input?.[key]).find((value) => typeof value === 'string') ?? '';
  const whole = (command ?? `${name} ${subject}`).replace(/[\s\p{Cc}]+/gu, ' ').trim();
  const label = whole.length > LABEL_LENGTH ? `${whole.slice(0, LABEL_LENGTH - 1)}…` : whole;
  return { label, command, id };
}

export function grantedCommands({ commands, checks = [] }: Grant): string[] {
  return [...new Set([...commands, ...checks.filter((check) => !BREAKS_A_RULE.test(check))])];
}

export function modelArgs({ model }: Grant, userArgs: string[]): string[] {
  return model ? unlessGiven(userArgs, /^(-m|--model)(=|$)/, '--model', model) : [];
}

/** Reads the events of this `type` that have this shape, and ignores every other. */
export function when<Shape extends z.core.$ZodLooseShape>(
  type: string,
  shape: Shape,
  read: (event: z.infer<z.ZodMiniObject<Shape>>, before: StreamState) => StreamUpdate,
): EventReader {
  const schema = z.object({ ...shape, type: z.literal(type) });
  return (event, before) => {
    const { data } = schema.safeParse(event);
    return data && read(data as z.infer<z.ZodMiniObject<Shape>>, before);
  };
}

/** Hosts refuse a flag that is given twice, or together with a conflicting one. */
export function unlessGiven(userArgs: string[], conflicting: RegExp, ...args: string[]): string[] {
  return userArgs.some((arg) => conflicting.test(arg)) ? [] : args;
}
