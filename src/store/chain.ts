import { type Entry, LEDGER_VERSION, type LoopEvent } from '../loop/events.ts';
import { UPGRADE } from '../loop/fold.ts';
import { digest } from '../support/digest.ts';
import { Refusal } from '../support/refusal.ts';

/** Ledger lines, each with a checksum over its own text and the checksum before it. */
export interface Chain {
  entries: Entry[];
  text: string;
  sum: string;
}

export const EMPTY_CHAIN: Chain = { entries: [], text: '', sum: '' };

const tailFor = (sum: string): string => `,"sum":"${sum}"}`;
const TAIL_LENGTH = tailFor(digest('')).length;

export function extend(chain: Chain, events: LoopEvent[], now: Date): Chain {
  let { text, sum } = chain;
  const entries = [...chain.entries];
  for (const event of events) {
    const json = JSON.stringify({ n: entries.length + 1, at: now.toISOString(), ...event });
    const body = json.slice(0, -1);
    sum = digest(sum + body);
    text += `${body}${tailFor(sum)}\n`;
    entries.push(JSON.parse(json));
  }
  return { entries, text, sum };
}

/**
 * The lines that follow on from each other, taken from the copy first. So a line that was cut, edited or added by
 * hand drops out, while lines that only one of the two files has are kept. What was `checked` is not checked again.
 */
export function mend(ledger: string, copy: string, checked = EMPTY_CHAIN): Chain {
  const isWhole = begins(ledger, copy);
  const start = isWhole && begins(ledger, checked.text) ? checked : EMPTY_CHAIN;
  const [lines, entries] = [[start.text], [...start.entries]];
  let { sum } = start;
  const texts = isWhole ? [ledger.slice(start.text.length)] : [copy, ledger];
  // Trimming drops the BOM that an editor may add.
  for (const line of texts.flatMap((text) => text.trimStart().split(/\r?\n/))) {
    const body = line.slice(0, -TAIL_LENGTH);
    const next = digest(sum + body);
    if (!line.endsWith(tailFor(next))) continue;
    sum = next;
    lines.push(line, '\n');
    entries.push(JSON.parse(`${body}}`));
  }
  return { entries, text: lines.join(''), sum };
}

/** `startsWith` compares character by character, which is many times slower on a long ledger. */
export const begins = (text: string, start: string): boolean => text.slice(0, start.length) === start;

/** Read before any checksum, since a later format may compute those differently. */
export function refuseNewerVersion(text: string, path: string): void {
  const version = Number(/^[^\n]*?"version":\s*(\d+)/.exec(text)?.[1]);
  if (version > LEDGER_VERSION) {
    throw new Refusal(
      `${path} was written by a newer ralph-hooks (format ${version}; this one reads ${LEDGER_VERSION}). ${UPGRADE}`,
    );
  }
}
