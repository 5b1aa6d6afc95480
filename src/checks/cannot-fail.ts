import { posix } from 'node:path';
import { UsageError } from '../support/refusal.ts';
import { fromProgram, type Step, stepsIn } from './shell.ts';
import { TOOLCHAINS } from './toolchains/table.ts';

/** What to assume while reading a text: which commands may fail, and which failures count. */
interface Reading {
  mayFail(command: string): boolean;
  pipefail?: boolean;
  errexit?: boolean;
  conditions?: boolean;
}

const IDLE_COMMAND = /^(?:(?:true|:|echo|printf|pwd|sleep|date|whoami|cd|export|set)(?: |$)|(?:exit 0|ls|wait|)$)/;
const IDLE_SCRIPT =
  /^(?:node|python3?) -[ecp] (?:[01]|true|pass|(?:process\.|sys\.)?exit\(0?\)|(?:console\.log|print)\((?:['"][^'"]*['"]|\d*)\))?;?$/;
/** After `||`, these only tell of the failure. */
const ONLY_SHOWS = /^(?:cat|tail|head|less|more|ls|git (?:status|diff|log|show))(?: (?!.*--(?:exit-code|quiet))|$)/;
const EXITS_ZERO = / --(?:exit-zero|no-fail|pass-with-failures)\b/;
const FILTER = /^(?:less|more|awk(?!.*exit)|tail|head|tee|cat|sort(?! -c)|uniq|wc|sed|cut|tr|grep -v)(?: |$)/i;
const KEEPS_EXIT_CODES = /\$\?|PIPESTATUS|\bwait +["$%]|\bexit +"?\$/;
const ANY = (): boolean => true;
const FIXES = {
  pipefail: 'hides a failure behind its pipe. Leave the pipe out, or begin with "set -o pipefail;".',
  errexit: 'counts only its last command. Join them with &&, or give each its own --verify.',
  conditions: 'passes when its condition fails. Give the condition itself as the check.',
};

export function refuseIfCannotFail(command: string): void {
  const fault = whyCannotFail(command);
  if (fault) throw new UsageError(`\`${command}\` ${fault}`);
}

/** Why a failure would not reach the exit code. Whatever this does not understand is taken to be a real check. */
export function whyCannotFail(text: string): string | undefined {
  const steps = stepsIn(text);
  const commands = new Set<string>();
  const canFail = listFails(steps, { mayFail: (command) => Boolean(commands.add(command)) });
  const checks = [...commands].filter((command) => TOOLCHAINS.some(({ checks }) => checks.test(command))).slice(0, 20);
  const suspects = !canFail
    ? [ANY]
    : KEEPS_EXIT_CODES.test(text)
      ? []
      : checks.map((it) => (other: string) => it === other);
  for (const mayFail of suspects.filter((mayFail) => !listFails(steps, { mayFail }))) {
    const fix = Object.entries(FIXES).find(([option]) => listFails(steps, { mayFail, [option]: true }));
    if (fix) return canFail ? fix[1] : `cannot fail: it ${fix[1]}`;
  }
  return canFail ? undefined : "cannot fail, so it proves nothing. Give a check that can, such as the project's tests.";
}

/** Groups steps: a new group starts at each step that passes the test. */
function split(steps: Step[], starts: (step: Step) => boolean): Step[][] {
  const groups: Step[][] = [];
  for (const step of steps) groups.length === 0 || starts(step) ? groups.push([step]) : groups.at(-1)?.push(step);
  return groups;
}

/** A list has the exit code of its last command, unless an earlier one can end the shell. */
function listFails(steps: Step[], outer: Reading): boolean {
  const options = steps.flatMap(({ words }) => (words[0] === 'set' ? words : [])).join(' ');
  const reading = { ...outer, pipefail: outer.pipefail || /pipefail/.test(options) };
  reading.errexit ||= / -[a-z]*e|errexit/.test(options);
  const exits = ({ words, inner = [] }: Step): boolean => words.includes('exit') || inner.some(exits);
  const chains = split(steps, ({ after }) => after === ';' || after === '&');
  const last = chains.findLastIndex((chain) => chain.some(({ words, inner }) => words.length > 0 || inner));
  const counts = (chain: Step[], at: number): boolean =>
    chains[at + 1]?.[0]?.after !== '&' && (reading.errexit || at === last || chain.some(exits));
  return chains.filter((chain, at) => chainFails(chain, reading) && counts(chain, at)).length > 0;
}

function chainFails(chain: Step[], reading: Reading): boolean {
  return split(chain, ({ after }) => after !== '|').reduce((before, pipeline) => {
    const isFallback = pipeline[0]?.after === '||';
    const isNegated = pipeline[0]?.words[0] === '!';
    const fails = pipeline.filter((step) =>
      stepFails(step, isFallback ? { ...reading, mayFail: (it) => isNegated || !ONLY_SHOWS.test(it) } : reading),
    );
    const isFiltered = pipeline.length > 1 && FILTER.test(fromProgram(pipeline.at(-1)?.words ?? []).join(' '));
    const shows = fails.length > 0 && (!isFiltered || reading.pipefail || isNegated);
    return isFallback ? before && shows : before || shows;
  }, false);
}

function stepFails({ words, inner }: Step, reading: Reading): boolean {
  const [program = '', ...args] = fromProgram(words);
  const command = [posix.basename(program), ...args].join(' ').trim();
  if (inner && /^(?:if|while|until)$/.test(program)) return branchesFail(inner, reading);
  if (inner && /^(?:\{|for|)$/.test(program)) return listFails(inner, reading);
  if (/^(?:ba|da|z)?sh -l?c /.test(command)) return listFails(stepsIn(args[1] ?? ''), reading);
  return !isIdle(command) && reading.mayFail(command);
}

/** Whether a simple command checks nothing. */
export function isIdle(command: string): boolean {
  return IDLE_COMMAND.test(command) || IDLE_SCRIPT.test(command) || EXITS_ZERO.test(command);
}

/** A condition's failure counts only through the branch that it leads to. */
function branchesFail(inner: Step[], reading: Reading): boolean {
  const [condition = [], ...parts] = split(inner, ({ words }) => /^(?:then|elif|else|do)$/.test(words[0] ?? ''));
  const taken = listFails(condition, reading) && (condition[0]?.words[0] === '!' ? 'then' : 'else');
  const fails = (part: Step[]): boolean =>
    listFails(part, part[0]?.words[0] === taken ? { ...reading, mayFail: ANY } : reading);
  return Boolean(taken && reading.conditions) || parts.some((part) => part[0]?.words[0] !== 'elif' && fails(part));
}
