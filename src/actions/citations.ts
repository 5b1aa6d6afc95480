import { runOn } from '../loop/check-status.ts';
import { comparisonOn } from '../loop/comparison.ts';
import type { LoopEvent } from '../loop/events.ts';
import type { Story } from '../loop/story.ts';
import { citedTest } from '../proof/verdict/citations.ts';
import { readResults } from '../store/results.ts';
import type { OpenLoop } from './open-loop.ts';

/** Returns a function that says what was seen on this tree of the test that each piece of evidence names. */
export function citerOn({ loop, ledger }: OpenLoop, tree: string): (evidence: string[]) => NonNullable<Story['cited']> {
  const names = loop.contract.checks.flatMap(({ command }) => runOn(loop, command, tree)?.results ?? []);
  const tests = names.flatMap((name) => readResults(ledger.ref, name) ?? []);
  return (evidence) => evidence.map((text) => citedTest(text, tests, comparisonOn(loop, tree)));
}

/** A story may pass before its test is written or compared, so its evidence is judged again on the finished work. */
export function citeAgain(open: OpenLoop, tree: string): LoopEvent[] {
  const stories = open.loop.stories.filter(({ passes, evidence }) => passes && evidence.length > 0);
  if (stories.length === 0 || !comparisonOn(open.loop, tree)?.complete) return [];
  const cite = citerOn(open, tree);
  const changed = stories.flatMap(({ id, evidence, cited: before }) => {
    const cited = cite(evidence);
    return JSON.stringify(cited) === JSON.stringify(before) ? [] : { id, cited };
  });
  return changed.length > 0 ? [{ type: 'stories-cited', stories: changed }] : [];
}
