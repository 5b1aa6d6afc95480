import { randomBytes } from 'node:crypto';
import { storeOf } from '../../actions/checkpoints.ts';
import { OpenLoop } from '../../actions/open-loop.ts';
import { quickChecks } from '../../loop/check-status.ts';
import type { Contract } from '../../loop/contract.ts';
import { type Entry, type LoopEvent, recorded, started } from '../../loop/events.ts';
import { remainingMs } from '../../loop/limits.ts';
import { type Story, specOf } from '../../loop/story.ts';
import { captureBaseline } from '../../proof/scan/baseline.ts';
import { ensureStateFolder } from '../../store/layout.ts';
import { Ledger } from '../../store/ledger.ts';
import { treeStoreOf } from '../../store/trees.ts';
import { digest } from '../../support/digest.ts';
import { timeline } from '../../views/user/timeline.ts';
import { type Display, Run } from '../run.ts';
import type { Copy } from './copies.ts';

const MAX_NOTES = 8;
/** The events of a job that are copied, as text, into the run's ledger. */
const FORWARDED: Entry['type'][] = ['check-ran', 'turn-ended', 'backed-off', 'rolled-back'];

/** A light loop for one story, in its copy. */
export function startJob(run: Run, story: Story, { start, cwd, env }: Copy): Run {
  const { open, loop } = run;
  const ref = { root: cwd, id: `job-${randomBytes(3).toString('hex')}` };
  const stored = storeOf(open).open(start.tree);
  const content = captureBaseline(stored);
  const { task, stallWindow, protect, testSide, keepPolicy, plateauWindow, allowKnownFailures, repeat } = loop.contract;
  const contract: Contract = {
    shareServices: loop.contract.shareServices,
    sharePaths: loop.contract.sharePaths,
    allowUnconfined: loop.contract.allowUnconfined,
    ...{ task, stallWindow, protect, testSide, keepPolicy, plateauWindow, allowKnownFailures, repeat },
    ...{ light: true, deslop: false, selfReview: false, goal: false },
    story: story.id,
    // The run's own loop tries the mutants, once all is merged.
    mutateSeconds: 0,
    checks: quickChecks(loop),
    maxIterations: Math.max(1, loop.contract.maxIterations - loop.iteration),
    maxMinutes: remainingMs(loop, Date.now()) / 60_000,
  };
  const { place, tree } = start;
  const baseline = { ...loop.baseline, tree, head: place.head, digest: digest(content) };
  const notes = loop.records.filter(({ kind }) => kind === 'note').slice(-MAX_NOTES);
  const events: LoopEvent[] = [
    started('runner', { id: ref.id, by: 'user', contract, place, folder: cwd, baseline }),
    { type: 'stories-added', stories: [{ ...specOf(story), dependsOn: [] }] },
    ...notes.map(({ summary }) => recorded('note', summary, null)),
  ];
  ensureStateFolder(ref.root);
  treeStoreOf(ref, place).add(stored);
  const child = Ledger.create(ref, events, content);
  const display = forwardingDisplay(run, child, story.id);
  return new Run(OpenLoop.of(child, cwd), run.agent, { ...run.settings, commit: false }, display, run, env);
}

/** Passes what happens in a job on to the run's ledger and display. */
function forwardingDisplay(run: Run, child: Ledger, story: string): Display {
  return {
    happened(after) {
      if (child.entries.length <= after) return;
      const moments = timeline(child.entries, after).filter(({ type }) => FORWARDED.includes(type));
      const reports = child.entries.slice(after).flatMap((entry) => (entry.type === 'recorded' ? entry.report : []));
      run.record(() => [
        ...moments.map(({ text }) => ({ type: 'job-told', story, text }) as const),
        ...reports.flatMap((it) =>
          it.kind === 'note' || it.kind === 'gap' ? recorded(it.kind, it.summary, null) : [],
        ),
      ]);
    },
    doing: (activity) => run.display.doing(activity, story),
    used: (tool) => run.display.used(tool, story),
    close() {},
  };
}
