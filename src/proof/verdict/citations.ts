import type { Comparison, Names } from '../../loop/comparison.ts';
import { type Citation, SEEN } from '../../loop/story.ts';
import type { TestResult } from '../../loop/test-result.ts';
import { ownTitle, titleKey, titlesOf } from './test-run.ts';

const QUOTED_TEST = /\b(?:tests?|it|specs?|case)\s*\(?\s*(?:"([^"]+)"|'([^']+)'|`([^`]+)`|“([^”]+)”)/gi;
const TEST_FUNCTION = /\b(?:test_\w+|Test[A-Z]\w*)\b(?![./]\w)/g;
/** A shorter title, such as "works", would be found in any sentence. */
const SHORTEST_TITLE = 8;

/** The test that a piece of evidence names. Of several, one that failed, or else the most telling. */
export function citedTest(evidence: string, tests: TestResult[], comparison?: Comparison): Citation | null {
  if (tests.length === 0) return null;
  const quoted = [...evidence.matchAll(QUOTED_TEST)].map((match) => match.slice(1).join(''));
  const named = [
    ...quoted.filter((name) => !/^\S+\.\w{1,4}(?::\d+)?$|^(?:npm|npx|node|pytest|go|cargo|make) /.test(name)),
    ...(evidence.match(TEST_FUNCTION) ?? []),
  ];
  const keys = new Map(named.map((name) => [titleKey(name), name]));
  const isMentioned = ({ name, wholeFile }: TestResult): boolean => {
    const title = ownTitle(name) ?? '';
    return !wholeFile && title.length >= SHORTEST_TITLE && /[ _]/.test(title) && evidence.includes(title);
  };
  const unfound = new Set(keys.keys());
  const found = tests.filter((test) => {
    const matching = keys.size > 0 ? [titleKey(test.name), ...titlesOf(test)].filter((title) => keys.has(title)) : [];
    for (const title of matching) unfound.delete(title);
    return matching.length > 0 || isMentioned(test);
  });
  const [missing] = [...unfound].filter(
    (key) => !found.some(({ name }) => key.includes(titleKey(name.split(' > ').at(-1) ?? ''))),
  );
  const order = Object.keys(SEEN);
  const cited = found.map(
    ({ name, status }): Citation => ({ name, status: status === 'passed' ? seenOf(name, comparison) : status }),
  );
  const worst =
    cited.find(({ status }) => status === 'failed') ??
    cited.sort((a, b) => order.indexOf(a.status) - order.indexOf(b.status))[0];
  if (missing && worst?.status !== 'failed') return { name: keys.get(missing) ?? '', status: 'missing' };
  return worst ?? null;
}

/** Of a test that passes. */
function seenOf(name: string, comparison: Comparison | undefined): Citation['status'] {
  if (!comparison?.complete) return 'passed';
  const { fixed, unconfirmed, mutation, edits, greenBefore, flaky, proof, isOldCodeInDoubt } = comparison;
  // A test with subtests is listed by those.
  const has = (names?: Names): boolean =>
    Boolean(names?.first.some((it) => it === name || it.startsWith(`${name}/`) || it.startsWith(`${name} > `)));
  if (has(fixed) && !has(unconfirmed)) return 'needed';
  if (has(mutation?.catchers)) return 'caught';
  if (has(unconfirmed)) return 'unconfirmed';
  const areListsWhole = [edits, fixed].every(({ count, first }) => count === first.length);
  const isKnown = proof.status === 'not-shown' || (proof.status === 'shown' && !isOldCodeInDoubt);
  const isUnchanged = areListsWhole && isKnown && !has(flaky) && !edits.first.some((it) => it.name === name);
  return has(greenBefore) || isUnchanged ? 'green-before' : 'passed';
}
