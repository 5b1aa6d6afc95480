import { posix } from 'node:path';
import { parse } from 'shell-quote';
import { UsageError } from '../loop/refusal.ts';

/** A word, an operator, or a group in parentheses. */
type Token = string | { op: string } | Token[];

const NO_CHECK = new Set(['true', ':', 'echo', 'printf', 'pwd', 'sleep', 'date', 'whoami', 'cd', 'export', 'set']);
const PREFIX = /^(\w+=.*|env|command|exec|builtin|time|\{|\})$/s;
const IDLE_SCRIPT =
  /^\s*(0|1|true|pass|(process\.|sys\.)?exit\(0?\)|(console\.log|print)\((['"][^'"]*['"]|\d*)\))?;?\s*$/;

const FILTER = /^(?:tail|head|tee|cat|sort(?! -c)|uniq|wc|sed|cut|tr|grep -v)(?: |$)/i;
const TASK_RUNNER =
  /(?:npm|pnpm|yarn|bun|deno|node|go|cargo|make|dotnet|mvn|\S*gradlew?) (?:run )?-*(?:test|lint|check)/;
const TOOL = /(?:npx |python3? -m |(?:uv|poetry) run |bundle exec )?(?:pytest|jest|vitest|rspec|eslint|tsc)/;
const RUNS_CHECKS = RegExp(`^(?:\\w+=\\S* )*(?:${TASK_RUNNER.source}|${TOOL.source})\\b`);

export function refuseIfCannotFail(command: string): void {
  const fault = canFail(command)
    ? (hiddenByPipe(command) ?? hiddenBySemicolon(command))
    : 'cannot fail, so it proves nothing. Give a check that can, such as "npm test".';
  if (fault) throw new UsageError(`\`${command}\` ${fault}`);
}

/** `npm test | tail` exits as `tail` does. */
function hiddenByPipe(command: string): string | undefined {
  if (/pipefail|PIPESTATUS/.test(command)) return undefined;
  const pipelines = pipelinesIn(tokensOf(command));
  const isFiltered = ([first = '', ...rest]: string[]): boolean =>
    !first.startsWith('!') && FILTER.test(rest.at(-1) ?? '');
  const checks = pipelines.filter(runsChecks);
  const hides = (checks.length > 0 ? checks : pipelines.slice(-1)).some(isFiltered);
  return hides ? 'hides a failure behind its pipe. Leave the pipe out, or begin with "set -o pipefail;".' : undefined;
}

/** `npm test; npm run lint` exits as the lint does. */
function hiddenBySemicolon(command: string): string | undefined {
  if (/\$\?|\bset -\w*e|\berrexit|\b(?:exit|then|do|esac)\b/.test(command)) return undefined;
  const earlier = split(tokensOf(command), ';').slice(0, -1);
  const hides = earlier.some(({ tokens }) => pipelinesIn(tokens).some(runsChecks));
  return hides ? 'counts only its last command. Join them with &&, or give each its own --verify.' : undefined;
}

/** Each pipeline as the words of its commands. */
function pipelinesIn(tokens: Token[]): string[][] {
  const wordsOf = (command: { tokens: Token[] }): string =>
    command.tokens.filter((it) => typeof it === 'string').join(' ');
  return split(tokens, ';', '&&', '||').map((pipeline) => split(pipeline.tokens, '|').map(wordsOf));
}

function runsChecks([first = '']: string[]): boolean {
  return RUNS_CHECKS.test(first);
}

/** Catches the plain cases. Whatever it does not understand is taken to be a real check. */
export function canFail(command: string): boolean {
  return listCanFail(tokensOf(command));
}

function tokensOf(command: string): Token[] {
  const groups: Token[][] = [[]];
  for (const token of command
    .replace(/\\\r?\n/g, ' ')
    .split(/\r?\n/)
    .flatMap(parseLine)) {
    if (isOperator(token, '(', '<(')) groups.push([]);
    else if (isOperator(token, ')') && groups.length > 1) groups.at(-2)?.push(groups.pop() ?? []);
    else groups.at(-1)?.push(token);
  }
  return groups.flat();
}

function parseLine(line: string): Token[] {
  try {
    const tokens = parse(line, (name) => `$${name}`).flatMap((entry): Token[] => {
      if (typeof entry === 'string') return [entry];
      return 'comment' in entry ? [] : ['pattern' in entry ? entry.pattern : entry];
    });
    return isOperator(tokens.at(-1), '&&', '||', '|', '&') ? tokens : [...tokens, { op: ';' }];
  } catch {
    return [line];
  }
}

function isOperator(token: Token | undefined, ...operators: string[]): boolean {
  return typeof token === 'object' && 'op' in token && operators.includes(token.op);
}

/** The parts between these operators, each with the operator before it. */
function split(tokens: Token[], ...operators: string[]): { after?: Token; tokens: Token[] }[] {
  const parts: ReturnType<typeof split> = [{ tokens: [] }];
  for (const token of tokens) {
    if (isOperator(token, ...operators)) parts.push({ after: token, tokens: [] });
    else parts.at(-1)?.tokens.push(token);
  }
  return parts.filter((part) => part.tokens.length > 0);
}

/** A list has the exit code of its last command, unless an earlier one can end the shell. */
function listCanFail(tokens: Token[]): boolean {
  const commands = split(tokens, ';', '&').map((part) => part.tokens);
  if (isOperator(tokens.at(-1), '&')) return false;
  const exitsOnError = commands.some(([name, flags]) => name === 'set' && /^-\w*e/.test(String(flags)));
  return commands.some((command, index) => {
    return (exitsOnError || command.includes('exit') || index === commands.length - 1) && chainCanFail(command);
  });
}

function chainCanFail(tokens: Token[]): boolean {
  return split(tokens, '&&', '||').reduce((before, { after, tokens: pipeline }) => {
    const fails = split(pipeline, '|').some((part) => commandCanFail(part.tokens));
    return isOperator(after, '||') ? before && fails : before || fails;
  }, false);
}

function commandCanFail(tokens: Token[]): boolean {
  const start = tokens.findIndex((token) => typeof token !== 'string' || !PREFIX.test(token));
  const [program, first, second] = tokens.slice(Math.max(0, start));
  if (Array.isArray(program)) return listCanFail(program);
  const name = posix.basename(String(program));
  if (name === 'exit') return first !== '0';
  if (name === 'ls') return first !== undefined;
  if (/^(ba|da|z)?sh$/.test(name) && first === '-c') return canFail(String(second));
  if (/^(node|python3?)$/.test(name) && /^-[ecp]$/.test(String(first))) return !IDLE_SCRIPT.test(String(second));
  return !NO_CHECK.has(name);
}
