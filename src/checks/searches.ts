import { STATE_FOLDER } from '../support/paths.ts';
import { commandsIn, operands } from './shell.ts';
import { addShim } from './shims.ts';

const RECURSIVE_GREP = /\bgrep\b[^|;&\n]{0,200} (?:-[a-zA-Z]{0,9}[rR]|--(?:dereference-)?recursive)/;
const SKIP_OUR_FOLDER = `--exclude-dir=${STATE_FOLDER}`;
/** Searches that read hidden folders, and how each is told to leave ours out. */
const SEARCHES: [search: RegExp, fix: string][] = [
  [/^\S*\/grep .*(?<= )-\w*[rR]|^[ef]grep .*(?<= )-\w*[rR]/, SKIP_OUR_FOLDER],
  [/^rg .*(?<= )(?:--hidden|-\.|-uu)/, `--glob '!${STATE_FOLDER}'`],
  [/^(?:ag .*(?<= )(?:--hidden|-u)|ack )/, `--ignore-dir=${STATE_FOLDER}`],
  [/^find (?:\. |-)(?!.*-i?name )/, `-not -path '*/${STATE_FOLDER}/*'`],
  [/^git grep .*--no-(?:index|exclude-standard)/, `-- ':!${STATE_FOLDER}'`],
];

/** Our folder holds the check's own words, so `! grep -r OLD_NAME .` could never pass if grep read it. */
export function hideOurFolderFromGrep(home: string, env: NodeJS.ProcessEnv, scripts: string): void {
  const lines = scripts.split('\n').filter((line) => RECURSIVE_GREP.test(line));
  if (lines.length === 0 || lines.some((line) => line.includes(`${STATE_FOLDER}/`))) return;
  // BusyBox has no such option.
  addShim(
    home,
    env,
    'grep',
    `grep -q ${SKIP_OUR_FOLDER} x /dev/null 2>/dev/null\n[ $? = 1 ] && set -- ${SKIP_OUR_FOLDER} "$@"`,
  );
}

/** Advice for a check that would find its own words in our folder. A plain `grep -r` needs none. */
export function searchesOurFolder(command: string): string | undefined {
  if (command.includes(STATE_FOLDER)) return undefined;
  for (const [program = '', ...args] of commandsIn(command)) {
    const fix = SEARCHES.find(([search]) => search.test([program, ...args].join(' ')))?.[1];
    const paths = operands(args).slice(program === 'git' ? 2 : 1);
    if (fix && (program === 'find' || paths.length === 0 || paths.some((path) => /^\.\/?$/.test(path)))) {
      return `\`${command}\` also searches ${STATE_FOLDER}/, which holds the task and the checks. Give ${program} this: ${fix}`;
    }
  }
  return undefined;
}
