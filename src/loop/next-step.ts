import { runOn } from './check-status.ts';
import type { Gate } from './ending.ts';
import type { CheckRun, Review } from './evidence.ts';
import { openFindings } from './findings.ts';
import { reviewOf } from './gates.ts';
import type { Loop } from './state.ts';
import { nextStory, type Story } from './story.ts';
import type { Finding, Observation } from './tree.ts';

export type Step =
  | { kind: 'story'; story: Story }
  | { kind: 'fix'; run: CheckRun }
  | { kind: 'finding'; finding: Finding }
  | { kind: 'rejected'; review: Review }
  | {
      kind:
        | 'ended'
        | 'blind'
        | 'rebind'
        | 'intake'
        | 'first-verify'
        | 'restore'
        | 'add-story'
        | 'work'
        | 'cleanup'
        | 'verify'
        | 'report'
        | 'visual'
        | 'review'
        | 'complete'
        | 'finish';
    };

/** Any order that closes the gates is accepted. This one lets a single review see the final code. */
export function nextStep(loop: Loop, seen: Observation, gates: Gate[]): Step {
  const isOpen = (name: Gate['name']): boolean => gates.some((gate) => gate.name === name && !gate.ok);
  const untouched = seen.tree === loop.baseline.tree;
  const hasChecks = loop.contract.checks.length > 0;
  const finding = openFindings(loop, seen).find(({ kind }) => kind !== 'no-change');
  const failure = failureOn(loop, seen.tree);
  const story = nextStory(loop.stories);

  if (loop.status !== 'running') return { kind: 'ended' };
  if (seen.tree === null) return { kind: 'blind' };
  if (seen.wrongCheckout) return { kind: 'rebind' };
  if (isOpen('context')) return { kind: 'intake' };
  if (hasChecks && untouched && loop.runs.length === 0) return { kind: 'first-verify' };
  if (finding) return { kind: 'finding', finding };
  if (isOpen('read_only')) return { kind: 'restore' };
  if (isOpen('stories')) return story ? { kind: 'story', story } : { kind: 'add-story' };
  if (failure) return { kind: 'fix', run: failure };
  if (isOpen('integrity')) return { kind: 'work' };
  if (isOpen('cleanup')) return { kind: 'cleanup' };
  if (isOpen('checks')) return { kind: hasChecks ? 'verify' : 'report' };
  if (isOpen('visual')) return { kind: 'visual' };
  if (isOpen('architect')) {
    const review = reviewOf(loop, seen.tree);
    return review?.approved === false ? { kind: 'rejected', review } : { kind: 'review' };
  }
  return { kind: isOpen('audit') ? 'complete' : 'finish' };
}

function failureOn(loop: Loop, tree: string | null): CheckRun | undefined {
  const runs = loop.contract.checks.flatMap(({ command }) => runOn(loop, command, tree) ?? []);
  return runs.find((run) => run.exitCode !== 0);
}
