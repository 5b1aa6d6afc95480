import type { Tree } from '../../git/snapshot.ts';
import { someOf } from '../../loop/text.ts';
import { digest } from '../../support/digest.ts';
import { type Language, mutableLanguageOf } from '../../syntax/languages.ts';
import { type Mutant, mutantsIn } from '../../syntax/mutants.ts';
import type { Target } from './targets.ts';

/** Statements and values say the least, so a function gets only this many of them. */
const MAX_SMALL_MUTANTS = 3;
/** Go takes the end of such a name for a build tag. */
const GO_PLATFORM =
  /(?<=_)(?:windows|darwin|linux|[a-z]+bsd|solaris|aix|android|ios|js|wasm|plan9|amd64|386|arm|arm64)(?=(?:_[a-z\d]+)?\.go$)/g;
const THIS_PLATFORM = [process.platform.replace('win32', 'windows'), process.arch.replace('x64', 'amd64')];

function mayBeLeftOut({ isConditional, file }: PlannedMutant): boolean {
  return isConditional || Boolean(file.match(GO_PLATFORM)?.some((it) => !THIS_PLATFORM.includes(it)));
}

export interface PlannedMutant extends Mutant {
  /** Stable while its line stands, wherever that moves. */
  key: string;
  file: string;
  language: Language;
}

export interface MutantPlan {
  /** In the order to try them. */
  mutants: PlannedMutant[];
  /** For each file that cannot be mutated, and each mutant that cannot be judged, why. */
  skipped: string[];
}

export async function planMutants(targets: Target[], { reader }: Pick<Tree, 'reader'>): Promise<MutantPlan> {
  const [unknown, unparsed, markup]: [string[], string[], string[]] = [[], [], []];
  const mutants: PlannedMutant[] = [];
  for (const { path: file, scope } of targets) {
    const [language, text] = [mutableLanguageOf(file), reader.read(file)];
    // A file that is not UTF-8 could not be written back as it was.
    const found = language && !text.includes('\uFFFD') ? await mutantsIn(language, text, scope) : undefined;
    if (!language || !found) (language ? unparsed : unknown).push(file);
    else if (language.codeIn && found.length === 0) markup.push(file);
    else mutants.push(...withKeys(found, file, text).map((mutant) => ({ ...mutant, file, language })));
  }
  const planned = spread(mutants);
  const optional = planned.filter(mayBeLeftOut).map(({ file }) => file);
  const skipped = [
    ...optional.map(() => `the build may leave out code of ${someOf([...new Set(optional)])}`),
    ...unknown.map(() => `no mutants are known for the language of ${someOf(unknown)}`),
    ...unparsed.map(() => `${someOf(unparsed)} did not parse`),
    ...markup.map(() => `no mutants are known for the markup of ${someOf(markup)}`),
  ];
  return { mutants: planned.filter((it) => !mayBeLeftOut(it)), skipped };
}

function withKeys(mutants: Mutant[], file: string, text: string): (Mutant & { key: string })[] {
  const [lines, keys] = [text.split('\n'), new Set<string>()];
  return mutants.map((mutant) => {
    let key = digest([file, mutant.within, mutant.subject, mutant.effect, lines[mutant.line - 1]?.trim()].join('\0'));
    while (keys.has(key)) key = digest(key);
    keys.add(key);
    return { ...mutant, key };
  });
}

/** Every function gets its first mutant of a rank before any gets a second, so that the time is spread over them all. */
function spread(mutants: PlannedMutant[]): PlannedMutant[] {
  const taken = new Map<string, number>();
  const placed = mutants.map((mutant) => {
    const group = [mutant.file, mutant.within, mutant.rank].join('\0');
    taken.set(group, (taken.get(group) ?? 0) + 1);
    return { mutant, turn: taken.get(group) ?? 0 };
  });
  return placed
    .filter(({ mutant, turn }) => mutant.rank < 2 || turn <= MAX_SMALL_MUTANTS)
    .sort((a, b) => a.mutant.rank - b.mutant.rank || a.turn - b.turn)
    .map(({ mutant }) => mutant);
}

/** The file with these of its mutants, none of which may cover another. */
export function mutatedText(text: string, mutants: PlannedMutant[]): string {
  const edits = mutants.map(({ edit }) => edit).sort((a, b) => b.range[0] - a.range[0]);
  const broken = edits.reduce(
    (rest, { range, text: own }) => rest.slice(0, range[0]) + own + rest.slice(range[1]),
    text,
  );
  return broken.replace(/^(?:#!.*\n)?/, (shebang) => shebang + (mutants[0]?.language.header ?? ''));
}

export function covers(outer: PlannedMutant, inner: PlannedMutant): boolean {
  const [[start, end], [from, to]] = [outer.covers, inner.edit.range];
  return (
    outer !== inner &&
    outer.file === inner.file &&
    inner.rank >= outer.rank &&
    from >= start &&
    to <= end &&
    inner.covers[0] >= start
  );
}
