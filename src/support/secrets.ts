export type Mask = (text: string) => string;

const MASK = '***';
/** Shorter values, such as `true`, are masked where they are assigned, but would match all over other text. */
const LEAST_LENGTH = 6;

const WORD = '(?:token|secret|passw(?:or)?d|passphrase|credentials?|apikey|[_-](?:key|pass|pwd|pat|auth|dsn))';
const NAME = `(?<![\\w-])[\\w-]{0,60}?${WORD}(?:[_-][\\w-]{0,30})?`;
const QUOTED = `"[^"\\n]+"|'[^'\\n]+'`;

const SECRET_NAME = new RegExp(`^${NAME}$`, 'i');
/** Names that say where a secret is, and do not hold one. */
const LOCATION = /[_-](sock|file|path|dir)\W*$/i;
/** In each, the first group comes before the value, and the second is the value. */
const ASSIGNMENTS = [
  new RegExp(`(${NAME}["']?[ \\t]{0,8}[:=][ \\t]{0,8})(${QUOTED})`, 'gi'),
  new RegExp(`(${NAME}=)([^\\s"'\`$=;&|)][^\\s"'\`;&|)]*)`, 'gi'),
  new RegExp(`((?=--)${NAME} )(${QUOTED}|[^\\s"'\`$<-][^\\s"'\`;&|)]*)`, 'gi'),
  /(:\/\/[^\s:/@]{0,100}:)([^\s/@]+)(?=@)/g,
  /(\bBearer )([\w.~+/=-]{12,})/g,
];

/**
 * Masks the values of secret-named variables: where a text assigns one, and wherever a value appears that `env` holds
 * or that one of `sources` assigns.
 */
export function secretMask(env: Record<string, string | undefined>, sources: string[] = []): Mask {
  const named = Object.entries(env).flatMap(([name, value]) => (isSecretName(name) && value ? value : []));
  const assigned = [...sources, ...Object.values(env).filter((value) => value?.includes('://'))]
    .flatMap((text = '') => ASSIGNMENTS.flatMap((pattern) => [...text.matchAll(pattern)]))
    .flatMap(([, before = '', value = '']) => (isLiteral(before, value) ? value.replace(/^["']|["']$/g, '') : []));
  // A key of several lines may be printed in part.
  const values = [...new Set([...named, ...assigned].flatMap((value) => value.split(/\r?\n/)))]
    .filter((value) => value.length >= LEAST_LENGTH)
    .sort((a, b) => b.length - a.length);
  const maskValue = (all: string, before: string, value: string): string =>
    isLiteral(before, value) ? before + MASK : all;
  return (text) => {
    const known = values.reduce((rest, value) => rest.replaceAll(value, MASK), text);
    return ASSIGNMENTS.reduce((rest, pattern) => rest.replace(pattern, maskValue), known);
  };
}

function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name) && !LOCATION.test(name);
}

/** `TOKEN="$TOKEN"` gives nothing away. */
function isLiteral(before: string, value: string): boolean {
  return !LOCATION.test(before) && !/^"\$\{?\w+\}?"$/.test(value);
}

/** A copy of plain data, with every string in it masked. */
export function masked<Data>(data: Data, mask: Mask): Data {
  return JSON.parse(JSON.stringify(data), (_, value) => (typeof value === 'string' ? mask(value) : value));
}
