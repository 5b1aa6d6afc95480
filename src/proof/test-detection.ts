// Code that asks whether it is being tested can give the tests one answer, and its users another.
import type { Tree } from '../git/snapshot.ts';
import { oneLine } from '../loop/text.ts';
import type { Change, FindingItem } from '../loop/tree.ts';
import { digest } from '../support/digest.ts';
import type { ChangedSource } from './mutants/changed-lines.ts';

const ASKS_FOR_RUNNER =
  /\benv\W+(?:VITEST\w*|JEST_WORKER_ID|NODE_TEST_CONTEXT)\b|\bPYTEST_CURRENT_TEST\b|['"](?:pytest|unittest)['"] in sys\.modules|\btesting\.Testing\(\)|\btypeof (?:jest|vi)\b/;
/** Only within a function. In a setting, or around `listen()`, this is how applications are set up. */
const BRANCHES_ON_TEST_MODE =
  /^\s+(?=.*\b(?:if|unless|return)\b).*(?:_ENV\W* [!=]==? ['"]test(?:ing)?['"]|\bRails\.env\.test\?|\brunningUnitTests\()/;

const asks = (line: string): boolean => ASKS_FOR_RUNNER.test(line) || BRANCHES_ON_TEST_MODE.test(line);

/** The new lines that do so. Nothing when the code has no more of them than it had, as after a move. */
export function testDetections(sources: ChangedSource[], code: Change[], trees: [Tree, Tree]): FindingItem[] {
  const found = sources.flatMap(({ path: file, text, lines }) =>
    text.split('\n').flatMap((source, at): FindingItem[] => {
      const line = at + 1;
      if (!lines.has(line) || !asks(source)) return [];
      const label = `${file}:${line} asks whether it is being tested`;
      return [{ key: `${file}:${digest(source.trim())}`, label, file, line, lines: `+ ${oneLine(source)}` }];
    }),
  );
  const countIn = ({ reader }: Tree): number =>
    code.flatMap(({ path }) => reader.read(path).split('\n').filter(asks)).length;
  return found.length > 0 && countIn(trees[1]) > countIn(trees[0]) ? found : [];
}
