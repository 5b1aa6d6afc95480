import * as z from 'zod/mini';

/** All that one launch may do without asking. Nobody is there to answer, so the host denies the rest. */
export interface Grant {
  edits: boolean;
  /** Each is a program and its first word, such as `git diff`. */
  commands: string[];
  maxDollars?: number;
}

/** What a host's output says about one launch. */
export interface Parsed {
  /** The agent's last message. */
  message?: string;
  dollars?: number;
  error?: string;
  httpStatus?: number;
}

/** How to run one host with no person present. Each takes the prompt on stdin, and prints JSON lines. */
export interface Headless {
  program: string;
  reportsCost: boolean;
  /** `own` holds the user's `--host-arg` values, which outrank ours. */
  args(grant: Grant, own: string[]): string[];
  /** What one line of its output adds to the lines before it. */
  parse(event: unknown, before: Parsed): Parsed | undefined;
}

/** Reads an event of one shape, and passes over every other. */
export function when<Shape extends z.core.$ZodLooseShape>(
  shape: Shape,
  read: (event: z.infer<z.ZodMiniObject<Shape>>, before: Parsed) => Parsed,
): Headless['parse'] {
  const schema = z.object(shape);
  return (event, before) => {
    const { data } = schema.safeParse(event);
    return data && read(data, before);
  };
}

export function firstOf(...readers: Headless['parse'][]): Headless['parse'] {
  return (event, before) => readers.map((read) => read(event, before)).find(Boolean);
}

/** Hosts refuse a flag that is given twice, or beside its rival. */
export function unlessGiven(own: string[], rivals: RegExp, ...args: string[]): string[] {
  return own.some((arg) => rivals.test(arg)) ? [] : args;
}
