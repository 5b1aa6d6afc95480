import { languageOf } from '../checks/toolchains/table.ts';
import { pathsIn } from '../git/path-table.ts';
import type { Tree } from '../git/snapshot.ts';
import { oneLine } from '../loop/text.ts';
import type { FindingItem } from '../loop/tree.ts';
import { digest } from '../support/digest.ts';
import { type Example, examplesIn, type FixedAnswer, fixedAnswersIn } from '../syntax/examples.ts';
import { mutableLanguageOf } from '../syntax/languages.ts';
import type { ChangedSource } from './mutants/changed-lines.ts';

const MAX_TEST_FILES = 40;

type PlacedExample = Example & { file: string };

/** New code that answers one test's own input with the very value that the test expects. */
export async function specialCases(
  sources: ChangedSource[],
  final: Pick<Tree, 'listing' | 'reader'>,
): Promise<FindingItem[]> {
  const items = new Map<string, FindingItem>();
  for (const { path: file, text, lines, language } of sources) {
    const all = language ? await fixedAnswersIn(language, text) : [];
    const fresh = all.filter(({ line, of }) => lines.has(line) || (of && lines.has(line + 1)));
    const examples = fresh.length > 0 ? await examplesFor(fresh, final) : [];
    const exampleOf = (answer: FixedAnswer): PlacedExample | undefined => examples.find((it) => isAnswerTo(answer, it));
    for (const answer of fresh) {
      const { line, table, result } = answer;
      const example = exampleOf(answer);
      if (!example) continue;
      // Where most entries answer no test, it is a real table.
      if (table && 2 * all.filter((it) => it.table?.id === table.id && exampleOf(it)).length < table.size) continue;
      const source = text.split('\n')[line - 1]?.trim() ?? '';
      const label = `${file}:${line} gives ${oneLine(result.join(', '), 60)} for the input of the test at ${example.file}:${example.line}`;
      items.set(`${file}:${line}`, {
        key: `${file}:${digest(source + result)}`,
        label,
        file,
        line,
        lines: `+ ${oneLine(source)}`,
      });
    }
  }
  return [...items.values()];
}

function isAnswerTo({ when, of, result }: FixedAnswer, { callee, inputs, expected }: Example): boolean {
  const isSelected = of ? of === callee : inputs.every((input) => when.includes(input));
  // Honest code often says yes or no to one value.
  const isYesOrNo = result.every((value) => value === 'true' || value === 'false');
  return isSelected && result.every((value) => expected.includes(value)) && (!isYesOrNo || (inputs.length > 1 && !of));
}

async function examplesFor(
  answers: FixedAnswer[],
  { listing, reader }: Pick<Tree, 'listing' | 'reader'>,
): Promise<PlacedExample[]> {
  const tests = pathsIn(listing).filter(languageOf);
  const mayHold = (text: string): boolean =>
    answers.some(({ when, of }) => (of ? [of] : when).some((it) => text.includes(it)));
  const found: PlacedExample[] = [];
  for (const file of tests.filter((path) => mayHold(reader.read(path))).slice(0, MAX_TEST_FILES)) {
    const language = mutableLanguageOf(file);
    const onlyInline = Boolean(languageOf(file)?.inline) && !/(?:^|\/)tests(?:\/|\.rs$)/.test(file);
    if (language)
      found.push(...(await examplesIn(language, reader.read(file), onlyInline)).map((it) => ({ ...it, file })));
  }
  return found;
}
