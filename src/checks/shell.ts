import { parse } from 'shell-quote';

/** Words that only lead up to the real program. */
const PRELUDE =
  /^(?:\w+=.*|-.*|\d+[smh]?|[!{]|if|then|else|do|while|exec|env|time|timeout|nice|command|cross-env|dotenv|npx|bunx|pnpx|xvfb-run)$/s;
const LAUNCHERS = /^(?:uv|poetry|pipenv|pdm|hatch|bundle|coverage)$/;

/** The simple commands of a shell text, each from its program on. It is read, never run. */
export function commandsIn(text: string): string[][] {
  const lines = text.replaceAll('\\\n', ' ').split('\n');
  return lines.flatMap(splitLine).flatMap((words) => {
    const command = fromProgram(words);
    return command.length > 0 ? [command] : [];
  });
}

function splitLine(line: string): string[][] {
  const commands: string[][] = [[]];
  // A script finds its neighbours through its own folder, or a variable that we cannot know.
  const plain = line.replace(/\$\(dirname [^)]*\)|\$\{[^}]*\}?/g, '.');
  for (const token of parse(plain, () => '.')) {
    if (typeof token === 'string') commands.at(-1)?.push(token);
    else if ('pattern' in token) commands.at(-1)?.push(token.pattern);
    else if ('op' in token) commands.push(/[<>]/.test(token.op) ? [token.op] : []);
  }
  return commands;
}

function fromProgram(words: string[]): string[] {
  const [first = '', second = ''] = words;
  if (PRELUDE.test(first)) return fromProgram(words.slice(1));
  const launches =
    (LAUNCHERS.test(first) && /^(?:run|exec)$/.test(second)) || (/python/.test(first) && second === '-m');
  return launches ? fromProgram(words.slice(2)) : words;
}

/** The value of the first of these options, given as `--x v` or `--x=v`, and the words without it. */
export function takeOption(words: string[], names: string[]): { value?: string; rest: string[] } {
  const at = words.findIndex((word) => names.includes(word.split('=')[0] ?? ''));
  if (at < 0) return { rest: words };
  const attached = words[at]?.split('=')[1];
  return { value: attached ?? words[at + 1], rest: words.toSpliced(at, attached === undefined ? 2 : 1) };
}

export function operands(words: string[]): string[] {
  return words.filter((word) => !word.startsWith('-'));
}
