import {
  type Flag,
  type FlagTable,
  type FlagValues,
  flag,
  type Given,
  readFlags,
  similarFlag,
} from '../config/flags.ts';
import { LOOP_FLAGS, type LoopFlags, looksLikePath, RESUME_FLAGS, type ResumeFlags } from '../config/loop-flags.ts';
import { UsageError } from '../support/refusal.ts';

export type RalphLine =
  | { kind: 'task'; task: string; flags: LoopFlags }
  | { kind: 'resume'; id?: string; flags: ResumeFlags }
  | { kind: 'status' | 'pause' | 'cancel'; id?: string };

const INVOCATION = /^\s*[/$](?:ralph-hooks:)?ralph(?:\s+|$)/i;
const CONTROL =
  /^(status|pause|resume|cancel|abort|stop|continue)(?:\s+(?:it|now|please|(?:the |this )?loop)|\s+([A-Za-z0-9][\w.-]{0,99}?))?[.!?]*(?=\s*$|\s+(?:--|-?[‒–—―−]-?[a-z]))/i;
const GENERATED_ID = /-[\da-f]{4}$/;
const RESUME_AND_MORE = /^(?:resume|continue)(?:\s+(?:it|\S+-[\da-f]{4}))?(?:,|\s+(?:and|but)\s)/i;
const SYNONYMS: Record<string, string> = { abort: 'cancel', stop: 'cancel', continue: 'resume' };
const ASKS_FOR_HELP = /^(?:help|--help|-h|list|\?)\s*$/i;
const NEEDS_ARGUMENTS = /^(?:npm|npx|pnpm|yarn|bun|deno|node|python3?|uv|poetry|cargo|go|dotnet|mvn|bundle|(?:ba)?sh)$/;
/** These programs also run with no arguments, so only the next word shows that the quotes are missing. */
const UNQUOTED_CHECK = /^(?:make (?:test|check|lint)\b|\S+ (?:-[a-z]\b|run\b|\S*tests?\/))/;
const COMMAND_WORD =
  /^(status|pause|resume|cancel|abort|stop|continue|hint|story|diff|rollback|report|progress)\b(?!-)/i;
/** Phones and editors turn two hyphens into a long dash. */
const DASHES = '(?:--|-?[‒–—―−]-?)';
const NAME = RegExp(String.raw`\s*(?:${DASHES}([a-z][a-z-]*)|(-[a-z]))(?=[=\s]|$)`, 'y');
const VALUE = RegExp(
  String.raw`(=|\s+)(?:(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|[“„]([^”“]*)[”“]|‘([^’]*)’|\x60([^\x60]*)\x60)(?:\.(?=\s*$))?|((?!${DASHES}|["'“„‘\x60])\S+))(?=\s|$)`,
  'y',
);
const VERBATIM = RegExp(String.raw`^${DASHES}(?:\s+|$)`);
/** Code in backticks, or else a word that looks like a flag. */
const CODE_OR_FLAG = RegExp(
  String.raw`\x60{3}[^]*?\x60{3}|(?<!\w)\x60[^\x60\n]*\x60(?!\w)|(?<![^\s([,;"'“])((?:${DASHES}|-)[a-z][\w-]*)`,
  'gi',
);
/** Followed by anything else, these are words of the task: "use sed -i here", "--prd build it". */
const VALUE_TESTS: Record<string, (word: string) => boolean> = {
  '-i': (word) => /\.(png|jpe?g|gif|webp|svg|avif|bmp)$/i.test(word),
  '--prd': looksLikePath,
};
/** Flags that people bring from other Ralph loops. */
const UNSUPPORTED_FLAGS: FlagTable = {
  promise: flag(
    '--completion-promise',
    'A loop ends on proof, not on a phrase. Remove it, and give a check: --verify "<command>"',
  ),
  cost: flag('--max-cost', 'Only `ralph-hooks run` can see the cost. Here, use --max-iterations or --max-minutes.'),
  keepGoing: flag('--keep-going', 'It belongs to `ralph-hooks run`.'),
};
const IF_TASK_TEXT = 'If it is part of the task, put it in backticks.';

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

/** The word of a line such as `/ralph pause for now`, which more likely means the unfinished loop than a new task. */
export function commandWordIn(prompt: string): string | undefined {
  return COMMAND_WORD.exec(prompt.replace(INVOCATION, ''))?.[1];
}

function parseTask(text: string): RalphLine {
  if (RESUME_AND_MORE.test(text)) {
    throw new UsageError('resume does not take a message. Send it afterwards. If this is a task, put -- before it.');
  }
  const { task, flags } = splitFlags(text, LOOP_FLAGS);
  const cut = flags.verify?.find((command) => NEEDS_ARGUMENTS.test(command));
  if (cut) throw new UsageError(`--verify needs its whole command in quotes. Example: --verify "${cut} test"`);
  const [, bare] = /^\s*--verify[= ]+([\w-]+) /.exec(text) ?? [];
  const [whole] = (bare && UNQUOTED_CHECK.exec(`${bare} ${task}`)) || [];
  if (whole) throw new UsageError(`--verify needs its whole command in quotes. Example: --verify "${whole}"`);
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
  const [verbatim] = VERBATIM.exec(rest) ?? [];
  if (verbatim) return { task: rest.slice(verbatim.length), flags: readFlags(table, leading.given) };

  // Read first, so that a missing value is reported before the errors that it causes further on.
  const flags = readFlags(table, leading.given);
  for (const { 1: word, index } of rest.matchAll(CODE_OR_FLAG)) {
    if (!word) continue;
    const trailing = flagsFrom(rest, index, table);
    if (trailing.given.length === 0) {
      refuseMistypedFlag(word, table, index === 0);
      continue;
    }
    const after = rest.slice(trailing.end).trim();
    if (after) throw misplaced(word, after, table);
    if (/\S/.test(rest.charAt(index - 1))) refuseMistypedFlag(word, table, false);
    return { task: rest.slice(0, index).trimEnd(), flags: readFlags(table, [...leading.given, ...trailing.given]) };
  }
  return { task: rest, flags };
}

/** The error for a flag of ours that `after` keeps from the end of the line. */
function misplaced(word: string, after: string, table: FlagTable): UsageError {
  const [next = ''] = after.split(/[\s=]/, 1);
  if (/^[-‒–—―−]/.test(next)) refuseMistypedFlag(next, table, false);
  return new UsageError(
    `${word} would not be obeyed, because "${next.slice(0, 40)}" follows. ` +
      `Put flags first or last, with their values in quotes. ${IF_TASK_TEXT}`,
  );
}

/** Other tools' flags are task text. One that is ours, or nearly, must not be silently ignored. */
function refuseMistypedFlag(word: string, table: FlagTable, isFirst: boolean): void {
  const foreign = similarFlag(word, UNSUPPORTED_FLAGS);
  if (foreign) throw new UsageError(`There is no flag ${foreign.names[0]} here. ${foreign.help}`);
  const [name] = similarFlag(word, table, isFirst)?.names ?? [];
  if (name === word)
    throw new UsageError(`${word} would not be obeyed. Put a space before and after it. ${IF_TASK_TEXT}`);
  if (name) throw new UsageError(`There is no flag ${word}. Write ${name}. ${IF_TASK_TEXT}`);
  const [other] = (table === LOOP_FLAGS && similarFlag(word, RESUME_FLAGS)?.names) || [];
  if (other) throw new UsageError(`${other} goes with resume, not with a new task. ${IF_TASK_TEXT}`);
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
  const [named = '', long, short] = matchAt(NAME, text, start) ?? [];
  const name = short ?? `--${long}`;
  const [key, flag]: [string?, Flag?] = Object.entries(table).find(([, { names }]) => names.includes(name)) ?? [];
  if (!key || !flag) return undefined;

  const end = start + named.length;
  const [valued = '', separator, doubleQuoted, ...otherForms] = matchAt(VALUE, text, end) ?? [];
  const value = doubleQuoted?.replace(/\\"/g, '"') ?? otherForms.find((form) => form !== undefined);
  const belongs = separator === '=' || (flag.value && (VALUE_TESTS[name]?.(value ?? '') ?? true));
  if (value !== undefined && belongs) return { given: [key, value, name], end: end + valued.length };
  return short && flag.value ? undefined : { given: [key, true, name], end: text[end] === '=' ? end + 1 : end };
}

function matchAt(pattern: RegExp, text: string, index: number): RegExpExecArray | null {
  pattern.lastIndex = index;
  return pattern.exec(text);
}
