import { type Flag, type FlagTable, type FlagValues, flagLike, readFlags } from '../config/flags.ts';
import { LOOP_FLAGS, type LoopFlags, RESUME_FLAGS, type ResumeFlags } from '../config/loop-flags.ts';
import { UsageError } from '../loop/refusal.ts';

export type RalphLine =
  | { kind: 'task'; task: string; flags: LoopFlags }
  | { kind: 'resume'; id?: string; flags: ResumeFlags }
  | { kind: 'status' | 'pause' | 'cancel'; id?: string };

const INVOCATION = /^\s*[/$](?:ralph-hooks:)?ralph(?:\s+|$)/i;
const CONTROL =
  /^(status|pause|resume|cancel|abort|stop|continue)(?:\s+(?:it|now|please|(?:the |this )?loop)|\s+([A-Za-z0-9][\w.-]*?))?[.!?]*(?=\s*$|\s+--)/i;
const GENERATED_ID = /-[\da-f]{4}$/;
const RESUME_AND_MORE = /^(?:resume|continue)(?:\s+(?:it|\S+-[\da-f]{4}))?(?:,|\s+(?:and|but)\s)/i;
const SYNONYMS: Record<string, string> = { abort: 'cancel', stop: 'cancel', continue: 'resume' };
const ASKS_FOR_HELP = /^(?:help|--help|-h|list|\?)\s*$/i;
const NEEDS_ARGUMENTS = /^(?:npm|npx|pnpm|yarn|bun|deno|node|python3?|uv|poetry|cargo|go|dotnet|mvn|bundle|(?:ba)?sh)$/;
const NAME = /\s*(--[a-z][a-z-]*|-[a-z])(?=[=\s]|$)/y;
const VALUE =
  /(=|\s+)(?:(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|“([^”]*)”|`([^`]*)`)(?:\.(?=\s*$))?|((?!--|["'“`])\S+))(?=\s|$)/y;
/** Followed by anything else, these are words of the task: "use sed -i here", "--prd build it". */
const ONLY_BEFORE: Record<string, RegExp> = { '-i': /\.(png|jpe?g|gif|webp|svg|avif|bmp)$/i, '--prd': /\.json$/i };

type Given = [key: string, raw: string | true];

/** Undefined unless the prompt begins with our command: a mere mention arms nothing. */
export function parseRalphLine(prompt: string): RalphLine | undefined {
  const invocation = INVOCATION.exec(prompt);
  if (!invocation) return undefined;
  const text = prompt.slice(invocation[0].length);
  if (ASKS_FOR_HELP.test(text)) {
    const name = invocation[0].trim();
    throw new UsageError(`Usage: ${name} <task> [--verify "<command>"], or ${name} status, pause, resume or cancel.`);
  }
  return parseControl(text) ?? parseTask(text);
}

function parseTask(text: string): RalphLine {
  if (RESUME_AND_MORE.test(text)) {
    throw new UsageError('resume does not take a message. Send it afterwards. If this is a task, put -- before it.');
  }
  const { task, flags } = splitFlags(text, LOOP_FLAGS);
  const cut = flags.verify?.find((command) => NEEDS_ARGUMENTS.test(command));
  if (cut) throw new UsageError(`--verify needs its whole command in quotes. Example: --verify "${cut} test"`);
  return { kind: 'task', task, flags };
}

function parseControl(text: string): RalphLine | undefined {
  const [head, word = '', id] = CONTROL.exec(text) ?? [];
  // "continue refactoring" is a task.
  if (!head || (id && /continue/i.test(word) && !GENERATED_ID.test(id))) return undefined;
  const kind = (SYNONYMS[word.toLowerCase()] ?? word.toLowerCase()) as Exclude<RalphLine['kind'], 'task'>;
  const { task: rest, flags } = splitFlags(text.slice(head.length).trim(), kind === 'resume' ? RESUME_FLAGS : {});
  if (rest) {
    throw new UsageError(
      `${word} does not take "${rest}". Example: resume --add 10. If this is a task, put -- before it.`,
    );
  }
  return kind === 'resume' ? { kind, id, flags } : { kind, id };
}

/** Flags count at the start and at the end. What lies between is the task, byte for byte. */
function splitFlags<Table extends FlagTable>(text: string, table: Table): { task: string; flags: FlagValues<Table> } {
  const leading = flagsFrom(text, 0, table);
  const rest = text.slice(leading.end).trimStart();
  const [verbatim] = /^--(\s+|$)/.exec(rest) ?? [];
  if (verbatim) return { task: rest.slice(verbatim.length), flags: readFlags(table, leading.given) };
  // Other tools' flags are task text, but `--max-iteration 3` surely meant ours.
  const [, written] = /^(--[a-z-]{5,})(?=[=\s]|$)/i.exec(rest) ?? [];
  const meant = written && flagLike(written, table)?.names[0];
  if (meant)
    throw new UsageError(`There is no flag ${written}. Write ${meant}, or put -- before a task that begins so.`);

  let reached = 0;
  for (const { index } of rest.matchAll(/(?<=\s)-/g)) {
    if (index < reached) continue;
    const trailing = flagsFrom(rest, index, table);
    reached = trailing.end;
    if (trailing.given.length > 0 && !/\S/.test(rest.slice(reached))) {
      return { task: rest.slice(0, index).trimEnd(), flags: readFlags(table, [...leading.given, ...trailing.given]) };
    }
  }
  return { task: rest, flags: readFlags(table, leading.given) };
}

/** The unbroken run of our flags that begins at `start`. */
function flagsFrom(text: string, start: number, table: FlagTable): { given: Given[]; end: number } {
  const given: Given[] = [];
  let end = start;
  for (let next = flagAt(text, end, table); next; next = flagAt(text, end, table)) {
    given.push(next.given);
    end = next.end;
  }
  return { given, end };
}

function flagAt(text: string, start: number, table: FlagTable): { given: Given; end: number } | undefined {
  const [named = '', name = ''] = matchAt(NAME, text, start) ?? [];
  const [key, flag]: [string?, Flag?] = Object.entries(table).find(([, { names }]) => names.includes(name)) ?? [];
  if (!key || !flag) return undefined;

  const end = start + named.length;
  const [valued = '', separator, doubleQuoted, ...otherForms] = matchAt(VALUE, text, end) ?? [];
  const value = doubleQuoted?.replace(/\\"/g, '"') ?? otherForms.find((form) => form !== undefined);
  const belongs = separator === '=' || (flag.value && (ONLY_BEFORE[name]?.test(value ?? '') ?? true));
  if (value !== undefined && belongs) return { given: [key, value], end: end + valued.length };
  return name === '-i' ? undefined : { given: [key, true], end: text[end] === '=' ? end + 1 : end };
}

function matchAt(pattern: RegExp, text: string, index: number): RegExpExecArray | null {
  pattern.lastIndex = index;
  return pattern.exec(text);
}
