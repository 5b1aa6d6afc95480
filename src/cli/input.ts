import { readFileSync } from 'node:fs';
import { type Flag, words } from '../config/flags.ts';
import type { Input } from '../config/inputs.ts';
import { Refusal, UsageError } from '../loop/refusal.ts';
import { parseJson } from '../support/json.ts';
import { LIMITS, megabytes } from '../support/limits.ts';
import { decodeText, readText } from '../support/text-file.ts';

export const INPUT_FLAG = {
  names: ['--input'],
  help: 'JSON, or - for stdin, or @file',
  value: words('json', '@input.json'),
} satisfies Flag;

export function readInput<T>(given: string | undefined, input: Input<T>): T {
  return input.read(parseInput(given, input));
}

/** The JSON as it was given, not yet checked against its schema. */
export function parseInput(given: string | undefined, { example }: Input<unknown>): unknown {
  if (given === undefined) throw new UsageError(`--input is missing. Example: ${example}`);
  try {
    return parseJson(textOf(given), '--input');
  } catch (error) {
    throw error instanceof Refusal ? new UsageError(`${error.message} Example: ${example}`) : error;
  }
}

function textOf(given: string): string {
  if (given === '-') return fromStdin();
  if (!given.startsWith('@')) return given;
  const text = readText(given.slice(1), LIMITS.inputBytes);
  if (text === undefined) throw new Refusal(`--input: there is no file ${given.slice(1)}.`);
  return text;
}

function fromStdin(): string {
  const bytes = readFileSync(0);
  if (bytes.length > LIMITS.inputBytes) throw new Refusal(`--input is over ${megabytes(LIMITS.inputBytes)}.`);
  return decodeText(bytes, '--input');
}

export const REASON_FLAG = {
  names: ['--reason'],
  help: 'why, for the user',
  value: words('text', '"No API key"'),
} satisfies Flag;

export function reasonOf({ reason }: { reason?: string }): string {
  if (reason === undefined) throw new UsageError(`--reason is missing. Example: --reason ${REASON_FLAG.value.example}`);
  return reason;
}
