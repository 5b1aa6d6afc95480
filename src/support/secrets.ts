import { unescape as unescapeUrl } from 'node:querystring';
import { tokensIn } from './tokens.ts';

export type Mask = (text: string) => string;

const MASK = '***';
/** Shorter values, such as `true`, are masked where they are assigned, but would match all over other text. */
const LEAST_LENGTH = 6;
const LEAST_ENCODED_LENGTH = 8;

/** Such as the `postgres` or `secret` of a test database. It is also in the names of files and functions. */
const PLAIN_WORD = /^[A-Za-z]{1,9}$/;

const WORD =
  '(?:token|secrets?|passw(?:or)?d|passphrase|credentials?|(?:api|access|private|secret)key|webhook[_-]?url|[_-](?:key|pass|pwd|pat|auth|dsn|salt))';
const NAME = `(?<![\\w-])[\\w-]{0,60}?${WORD}\\d{0,3}(?:[_-][\\w-]{0,30})?`;
const QUOTED = `"(?:[^"\\\\\\n]|\\\\.)+"|'[^'\\n]+'`;

const CODE = '(?:string|number|boolean|null|undefined|true|false|process\\.env)\\b';

const SECRET_NAME = new RegExp(`^${NAME}$`, 'i');
/** Names that say where a secret is or what it is like, and do not hold one. */
const LOCATION = /[_-](sock|file|path|dir|storage|name|type)\W*$/i;
/** In each, the first group comes before the value, and the second is the value. */
const ASSIGNMENTS = [
  new RegExp(`(${NAME}["']?[ \\t]{0,8}[:=][ \\t]{0,8})(${QUOTED})`, 'gi'),
  new RegExp(`(${NAME}=)([^\\s"'\`$=;&|)][^\\s"'\`;&|)]*)`, 'gi'),
  new RegExp(`((?=--)${NAME} )(${QUOTED}|[^\\s"'\`$<-][^\\s"'\`;&|)]*)`, 'gi'),
  /(:\/\/[^\s:/@]{0,100}:)([^\s/@]+)(?=@)/g,
  /(:\/\/)([^\s:/@]{16,})(?=@)/g,
  /(\bBearer |\bAuthorization: (?:Basic|token) )([\w.~+/=-]{12,})/gi,
  // A header, or a line of YAML. In prose and in source code, more follows the first word, and it has no digit.
  new RegExp(
    `(?<!nexpected |like a )(${NAME}:[ \\t]{1,8})(?!${CODE})([^\\s"'\`$*{}[(<,;][^\\s"'\`,;()]*)(?:(?=["']|\\s*$)|(?<=\\d\\S{0,60}))`,
    'gim',
  ),
];

type Variables = Record<string, string | undefined>;

/** Masks what `valueMask` does, tokens and private keys by their shape, and the value wherever a text assigns one to a secret name. */
export function secretMask(envs: Variables[], commands: string[] = [], known: string[] = []): Mask {
  const withoutValues = valueMask(envs, commands, { tokens: known });
  const maskValue = (all: string, before: string, value: string): string =>
    isLiteral(before, value) ? before + MASK : all;
  return (text) => {
    const unassigned = ASSIGNMENTS.reduce((rest, pattern) => rest.replace(pattern, maskValue), withoutValues(text));
    return tokensIn(unassigned).reduce((rest, token) => rest.replaceAll(token, MASK), unassigned);
  };
}

/** Masks a value wherever it appears, if a secret name holds it in one of `envs` or one of `commands` assigns it, and any of `tokens`. */
export function valueMask(
  envs: Variables[],
  commands: string[] = [],
  { sparesWords = false, tokens = [] as string[] } = {},
): Mask {
  const secrets = [...secretValues(envs, commands), ...tokens];
  const values = [...new Set(secrets.flatMap(printedForms))]
    .map((value) => value.trim())
    .filter((value) => value.length >= LEAST_LENGTH && !(sparesWords && PLAIN_WORD.test(value)))
    .sort((a, b) => b.length - a.length);
  const encoded = [...new Set(secrets.flatMap(encodedForms))];
  return (text) => {
    const withoutWhole = values.reduce((rest, value) => rest.replaceAll(patternOf(value), MASK), text);
    return values.reduce(withoutCutValue, encoded.reduce(withoutEncoded, withoutWhole));
  };
}

/** The secrets of `env` that these texts hold, besides the `known` ones. They are read only if there is one to look for. */
export function secretsIn(read: () => string[], env: Variables, known: string[]): string[] {
  const values = [...new Set(secretValues([env], []))].filter((it) => it.length >= LEAST_LENGTH && !known.includes(it));
  const texts = values.length > 0 ? read() : [];
  return values.filter((value) => {
    const mask = valueMask([], [], { tokens: [value] });
    return texts.some((text) => mask(text) !== text);
  });
}

function secretValues(envs: Variables[], commands: string[]): string[] {
  const variables = envs.flatMap((env) => Object.entries(env));
  const named = variables.flatMap(([name, value]) =>
    isSecretName(name) && value && !isPlaceholder(name, value) ? value : [],
  );
  const assigned = [...commands, ...variables.flatMap(([, value]) => (value?.includes('://') ? value : []))]
    .flatMap((text) => ASSIGNMENTS.flatMap((pattern) => [...text.matchAll(pattern)]))
    .flatMap(([, before = '', value = '']) => (isLiteral(before, value) ? value.replace(/^["']|["']$/g, '') : []));
  return [...named, ...assigned];
}

/** A key of several lines may be printed in part, and any value inside a string literal or a URL, or taken out of one. */
function printedForms(value: string): string[] {
  const forms = (line: string): string[] => [
    line,
    JSON.stringify(line).slice(1, -1),
    line.replaceAll('\\', '\\\\'),
    new URLSearchParams({ line }).toString().slice('line='.length),
    Object.assign(new URL('http://host'), { password: line }).password,
    unescapeUrl(line),
  ];
  return value.split(/\r?\n|\\n/).flatMap(forms);
}

/** In base64, a value is spelled in one of three ways, by what stands before it, as the user's name does in Basic auth. */
function encodedForms(value: string): string[] {
  if (value.length < LEAST_ENCODED_LENGTH) return [];
  const bytes = Buffer.from(value);
  const inLongerText = [0, 1, 2].map((skipped) =>
    bytes.subarray(skipped, bytes.length - ((bytes.length - skipped) % 3)),
  );
  const inBase64 = [bytes, ...inLongerText].flatMap((part) => [part.toString('base64'), part.toString('base64url')]);
  return [bytes.toString('hex'), ...inBase64];
}

/** The characters on either side of it hold the value's first and last bytes. */
function withoutEncoded(text: string, encoded: string): string {
  if (!text.includes(encoded)) return text;
  return text.replace(RegExp(`[\\w+/-]{0,4}${encoded.replaceAll('+', '\\+')}[\\w+/-]{0,4}=*`, 'g'), MASK);
}

function patternOf(value: string): string | RegExp {
  return PLAIN_WORD.test(value) ? new RegExp(`(?<![A-Za-z])${value}(?![A-Za-z])`, 'g') : value;
}

/** A long line is cut and ends in `...` or `…`, which may leave only the start of a value. */
function withoutCutValue(text: string, value: string): string {
  const start = value.slice(0, LEAST_LENGTH);
  if (!text.includes(start)) return text;
  const masked = (piece: string, index: number, pieces: string[]): string => {
    const at = piece.indexOf(start, piece.length - value.length);
    return index < pieces.length - 1 && at >= 0 && value.startsWith(piece.slice(at))
      ? piece.slice(0, at) + MASK
      : piece;
  };
  return ['...', '…'].reduce((rest, mark) => rest.split(mark).map(masked).join(mark), text);
}

/** `ADMIN_PASSWORD=password` and `TOKEN_HEADER=Authorization` hide nothing, and their values are all over the code. */
function isPlaceholder(name: string, value: string): boolean {
  return `${name.toLowerCase()} authorization`.includes(value.toLowerCase());
}

function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name) && !LOCATION.test(name);
}

/** `TOKEN="$TOKEN"` gives nothing away. */
function isLiteral(before: string, value: string): boolean {
  return !LOCATION.test(before) && !/^"\$\{?\w+\}?"$/.test(value);
}

/** These hold our own words and ids. A `CACHE_KEY` that holds a commit must not spoil the receipt's `base_commit`. */
const OUR_KEYS = new Set(
  `_type predicateType version gitTree ralphFingerprint base_commit tree
  type status by proof finding kind source result at`.split(/\s+/),
);

/** A copy of plain data, with its text masked. */
export function masked<Data>(data: Data, mask: Mask): Data {
  return JSON.parse(JSON.stringify(data), (key, value) =>
    typeof value === 'string' && (!OUR_KEYS.has(key) || /\s/.test(value)) ? mask(value) : value,
  );
}
