import type { Caller } from '../actions/locate.ts';
import type { FlagTable, FlagValues, Given } from '../config/flags.ts';
import { HOSTS } from '../hosts/table.ts';
import type { Ending } from '../loop/ending.ts';
import { type Situation, standingOf } from '../loop/judge.ts';
import { traitsOf } from '../loop/mode.ts';
import type { Loop } from '../loop/state.ts';
import { lines } from '../loop/text.ts';
import type { ExitCode } from '../support/refusal.ts';
import { stepText } from '../views/agent/step.ts';
import { resumeAdvice } from '../views/ending.ts';
import { statusJson } from '../views/json.ts';
import { receipt, receiptBody, receiptLine, verdictLine } from '../views/user/receipt.ts';

export interface Call<Table extends FlagTable> {
  args: string[];
  flags: FlagValues<Table>;
  /** The flags in the order in which they were typed. */
  given: Given[];
  caller: Caller;
  /** `--json` was given, so nothing else may go to stdout. */
  json: boolean;
  /** The first words of the commands that have one of these kinds of access. Hosts' allow rules are made of them. */
  commandsWith(...access: Access[]): string[];
}

/** What a command may do. One with none gets no allow rule. Only `checks` runs the workspace's code. */
export type Access = 'reads' | 'records' | 'checks';

/** A command's output and exit code. One that prints as it goes may leave out `text` and `json`. */
export interface Outcome {
  /** Control characters in it are shown as symbols. */
  text?: string;
  /** In place of `text`: printed as it is, for a view that adds colour to text that it has made safe. */
  screen?: string;
  json?: object;
  /** Goes to stderr, with or without `--json`. */
  warning?: string;
  exit?: ExitCode;
}

export interface Command<Table extends FlagTable = FlagTable> {
  /** One word, or two for a subcommand. */
  name: string;
  aliases?: string[];
  /** In commander's notation, such as `<id>` or `[task...]`. */
  args?: string;
  summary: string;
  access?: Access;
  flags?: Table;
  /** It is about no single loop, so it takes neither `--id` nor `--session-id`. */
  loopless?: boolean;
  /** Each is what follows `ralph-hooks`. Help and usage errors show them. */
  examples: string[];
  run(call: Call<Table>): Outcome | Promise<Outcome>;
}

/** Gives `run` the types of its own flags. */
export function command<const Table extends FlagTable>(definition: Command<Table>): Command {
  return definition as unknown as Command;
}

/** What was done, the receipt if that ended the loop, and the next step, so that the agent need not ask. */
export function withNextStep(situation: Situation, ...done: (string | false | undefined)[]): Outcome {
  const { loop } = situation;
  return {
    text: lines(...done, loop.ending ? endingText(loop, loop.ending) : forFinalMessage(situation), stepText(situation)),
    json: statusJson(situation),
  };
}

function endingText(loop: Loop, ending: Ending): string {
  if (loop.announced || receiptShownBy(loop) !== 'hook') return receipt(loop, ending);
  return lines(verdictLine(loop, ending), resumeAdvice(loop));
}

/** A headless host drops the hook's message, and we cannot tell that it is one. So the agent repeats one line. */
function forFinalMessage({ loop, seen, step }: Situation): string | undefined {
  const carrier = receiptShownBy(loop);
  if (step.stage !== 'finish' || carrier === 'command') return undefined;
  const isTurn = loop.mode === 'always';
  if (isTurn && carrier === 'hook') return undefined;
  if (isTurn || carrier === 'hook') return `Close your final message with: ${receiptLine(loop, seen.tree)}`;
  return `Put this receipt in your final message:\n${receiptBody(loop, standingOf(loop, seen))}`;
}

/** Who shows the user the receipt, so that it is shown once. */
function receiptShownBy(loop: Loop): 'hook' | 'command' | 'agent' {
  if (traitsOf(loop).advancedBy !== 'stop') return 'command';
  return HOSTS.some(({ id, hidesStopNotice }) => id === loop.owner?.host && hidesStopNotice) ? 'agent' : 'hook';
}
