import * as z from 'zod/mini';
import { UsageError } from '../support/refusal.ts';
import { text } from './validate.ts';

/** One table serves the command line and the `/ralph` line. */
export interface Flag<T = unknown> {
  /** The long name comes first. */
  names: string[];
  help: string;
  /** Left out for a switch. */
  value?: Value<T>;
  repeats?: boolean;
}

export type FlagTable = Record<string, Flag>;

/** One flag as it was typed: its key in the table, its text or `true` when it has no value, and its name. */
export type Given = [key: string, raw: string | true, name?: string];

export type FlagValues<Table extends FlagTable> = {
  [Key in keyof Table]?: Table[Key] extends { value: Value<infer T> }
    ? Table[Key] extends { repeats: true }
      ? T[]
      : T
    : true;
};

type Value<T> = { name: string; schema: z.ZodMiniType<T>; expects: string; example: string; optional?: boolean };
type Option<T> = Flag<T> & { value: Value<T> };

/** A flag that takes no value. `names` is one name, or several: `--yes, -y`. An empty `help` hides the flag. */
export function flag(names: string, help: string): Flag<never> {
  return { names: names.split(', '), help };
}

export function option<T>(names: string, help: string, value: Value<T>): Option<T> {
  return { ...flag(names, help), value };
}

export function repeated<T>(names: string, help: string, value: Value<T>): Option<T> & { repeats: true } {
  return { ...option(names, `${help}; repeatable`, value), repeats: true };
}

const numeric = (pattern: RegExp, schema: z.ZodMiniType<number>): z.ZodMiniType<number> =>
  z.pipe(z.pipe(z.string().check(z.regex(pattern)), z.transform(Number)), schema as z.ZodMiniType<number, number>);
const DECIMAL = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;

export function anyText(name: string, example: string): Value<string> {
  return { name, schema: text, expects: `a ${name}`, example };
}

/** Reads as `true` when the flag is given alone. */
export function optionalText(name: string, example: string): Value<string | true> {
  return { ...anyText(name, example), schema: z.union([text, z.literal(true)]), optional: true };
}

export function wholeNumber(example: string, least = 1): Value<number> {
  const schema = numeric(/^\d+$/, z.int().check(z.gte(least)));
  return { name: 'n', schema, expects: `a whole number of ${least} or more`, example };
}

export function positiveNumber(example: string): Value<number> {
  return { name: 'n', schema: numeric(DECIMAL, z.number().check(z.positive())), expects: 'a number above 0', example };
}

export function finiteNumber(example: string): Value<number> {
  return { name: 'n', schema: numeric(DECIMAL, z.number()), expects: 'a finite number', example };
}

export function oneOf<const T extends string>(name: string, choices: readonly [T, ...T[]]): Value<T> {
  return { name, schema: z.enum(choices), expects: `one of ${choices.join(', ')}`, example: choices[0] };
}

/** Checks each flag's value against its schema. */
export function readFlags<Table extends FlagTable>(table: Table, given: Given[]): FlagValues<Table> {
  const values: Record<string, unknown> = {};
  for (const [key, raw, name] of given) {
    const flag = table[key] as Flag;
    const value = readValue(flag, raw, name ?? flag.names[0]);
    if (flag.repeats && values[key]) (values[key] as unknown[]).push(value);
    else values[key] = flag.repeats ? [value] : value;
  }
  return values as FlagValues<Table>;
}

function readValue({ value }: Flag, raw: string | true, name = ''): unknown {
  if (!value) {
    if (raw === true) return true;
    throw new UsageError(`${name} takes no value. Example: ${name}`);
  }
  const result = value.schema.safeParse(raw);
  if (result.success) return result.data;
  const got = raw === true ? '' : `, not ${JSON.stringify(raw)}`;
  throw new UsageError(`${name} needs ${value.expects}${got}. Example: ${name} ${value.example}`);
}

/**
 * The flag that a word was meant as: in another case, with other dashes, singular for plural, or cut short.
 * A short start such as `--read` is more likely another tool's flag, unless the caller expects one of ours.
 */
export function similarFlag(written: string, table: FlagTable, isExpected = false): Flag | undefined {
  const stemOf = (word: string): string => word.toLowerCase().replace(/[^a-z\d]|s$/g, '');
  const stem = stemOf(written);
  if (/^-[a-z]{1,5}$/i.test(written)) return undefined;
  const lacksOneLetter = (long: string, short: string): boolean =>
    short.length >= 5 && [...long].some((_, at) => long.slice(0, at) + long.slice(at + 1) === short);
  const fits = (name: string): boolean =>
    stemOf(name) === stem ||
    lacksOneLetter(stemOf(name), stem) ||
    (stem.length >= (isExpected ? 4 : 7) && stemOf(name).startsWith(stem));
  return Object.values(table).find(({ names }) => names.some((name) => name.startsWith('--') && fits(name)));
}
