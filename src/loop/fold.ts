import { Refusal } from '../support/refusal.ts';
import { excuseKnownFailures, nothingNewFails, passed } from './check-status.ts';
import { applyCheckpoint, keepPasses, takeBackPasses } from './checkpoints.ts';
import type { Comparison } from './comparison.ts';
import type { Entry, EntryOf } from './events.ts';
import type { CheckRun } from './evidence.ts';
import { applyAttempt, applyScore, runningSince } from './limits.ts';
import { modeOf } from './mode.ts';
import { type Dated, Loop } from './state.ts';
import { addsCriteria, type Story, specOf, storyFrom } from './story.ts';
import { passedOverText } from './tree.ts';

/** A loop's state is its ledger, replayed. */
export function fold(entries: readonly Entry[]): Loop {
  const [first, ...rest] = entries;
  if (first?.type !== 'started') throw new Refusal('The ledger does not open with the start of a loop.');
  const loop = new Loop(first);
  for (const entry of rest) {
    const apply = APPLY[entry.type] as ((loop: Loop, entry: Entry) => void) | undefined;
    if (!apply)
      throw new Refusal(`Loop ${loop.id} holds an event that a newer ralph-hooks wrote ("${entry.type}"). ${UPGRADE}`);
    applyTime(loop, entry);
    if (loop.awaited && !WHILE_WAITING.includes(entry.type)) loop.awaited = undefined;
    apply(loop, entry);
  }
  return loop;
}

export const UPGRADE = 'Upgrade with: npx ralph-hooks@latest install';

/** These are no sign that the agent is awake: the user, a subagent or a background `verify` may write them. */
const WHILE_WAITING: Entry['type'][] = [
  'hinted',
  'passed-over',
  'secrets-seen',
  'repaired',
  'repair-told',
  'check-ran',
  'scratch-ran',
];

function applyTime(loop: Loop, entry: Entry): void {
  // A repair must not make a dormant loop look active.
  if (entry.type === 'repaired' || entry.type === 'repair-told') return;
  const at = Date.parse(entry.at);
  if (entry.type !== 'resumed') loop.runningMs += runningSince(loop, at);
  loop.lastEventAt = at;
}

const set: (loop: Loop, fields: Partial<Loop>) => void = Object.assign;

function setStory({ stories }: Loop, id: string, fields: Partial<Story>): void {
  Object.assign(stories.find((story) => story.id === id) ?? {}, fields);
}

/** Those edits are in a commit now, or belong to a story that was set aside. */
function forgetTrackedWork({ work: { unlisted } }: Loop): void {
  for (const [path, kind] of unlisted) if (kind === 'tracked') unlisted.delete(path);
}

// On Node 20, a spread here would nearly double the time of a long fold.
const dated = <T>(item: T, n: number, { iteration, lastEventAt: at }: Loop): Dated<T> =>
  Object.assign({}, item, { n, iteration, at });

/** An event that has no row here does not compile. */
const APPLY: { [Type in Entry['type']]: (loop: Loop, entry: EntryOf<Type>) => void } = {
  started() {},
  amended(loop, { by, changes }) {
    const kept = changes.checks ?? loop.contract.checks;
    const dropped = loop.contract.checks.filter((old) => !kept.some((check) => check.command === old.command));
    for (const { command } of dropped) loop.droppedBy.set(command, by);
    if (by === 'agent') loop.droppedChecks.push(...dropped.map((check) => check.command));
    else if (changes.readOnly) loop.askedForChange = false;
    loop.contract = { ...loop.contract, ...changes };
    excuseKnownFailures(loop, loop.runs);
  },
  'intake-taken': (loop, { path, intake }) =>
    set(loop, { context: { path, intake }, phase: loop.phase === 'starting' ? 'executing' : loop.phase }),
  'state-written': (loop, { phase = loop.phase, hostObjective = loop.hostObjective }) =>
    set(loop, { phase, hostObjective }),
  'stories-added'(loop, { stories, n }) {
    const all = new Map(loop.stories.map((story) => [story.id, story]));
    for (const spec of stories) {
      if (addsCriteria(spec, all.get(spec.id))) loop.lastStoryLine = n;
      all.set(spec.id, storyFrom(spec, all.get(spec.id)));
    }
    loop.stories = [...all.values()];
  },
  'stories-replaced'(loop, { stories }) {
    const before = new Map(loop.stories.map((story) => [story.id, story]));
    loop.stories = stories.map((spec) => storyFrom(spec, before.get(spec.id)));
  },
  'story-passed'(loop, { id, evidence, cited, touched }) {
    const story = loop.stories.find((it) => it.id === id);
    if (!story) return;
    if (!story.passes) loop.attempts = [];
    const files = [...new Set([...story.files, ...touched.map((change) => change.path)])];
    Object.assign(story, { passes: true, evidence, cited, files, blockedBy: undefined, setAside: undefined });
    for (const { path, content } of touched) loop.storyFiles.set(path, content);
  },
  'stories-cited'(loop, { stories }) {
    for (const { id, cited } of stories) setStory(loop, id, { cited });
  },
  'story-blocked': (loop, { id, reason }) => setStory(loop, id, { blockedBy: reason }),
  'story-dropped': (loop, { id, by, reason }) =>
    setStory(loop, id, { dropped: { by, reason }, passes: false, blockedBy: undefined }),
  'story-edited'(loop, { story: spec, n }) {
    loop.lastStoryLine = n;
    loop.stories = loop.stories.map((it) =>
      it.id === spec.id ? { ...storyFrom(spec, it), original: it.original ?? specOf(it) } : it,
    );
  },
  'check-ran'(loop, entry) {
    const run = dated(entry.run, entry.n, loop);
    const ofCheck = loop.runsByCheck.get(run.command) ?? [];
    excuseKnownFailures(loop, [run]);
    loop.comparisons.delete(run.tree);
    loop.voids.delete(run.command);
    loop.staleAfterInstall.delete(run.command);
    loop.dependencies = run.dependencies;
    applyAttempt(loop, run);
    applyScore(loop, run.score, run.command);
    loop.runsByCheck.set(run.command, ofCheck);
    ofCheck.push(run);
    for (const command of run.outdates ?? [])
      loop.runsByCheck.set(command, loop.runsByCheck.get(command)?.filter(({ tree }) => tree !== run.tree) ?? []);
    loop.runs.push(run);
    loop.phase = passed(run) ? 'verifying' : 'fixing';
  },
  'dependencies-changed'(loop, { tree, dependencies }) {
    // What failed, and what the baseline did, is still what the change is judged against.
    const holds = (run: CheckRun): boolean =>
      !nothingNewFails(loop, run) || (run.tree === loop.baseline.tree && run.tree !== tree);
    for (const [command, runs] of loop.runsByCheck) loop.runsByCheck.set(command, runs.filter(holds));
    loop.comparisons.clear();
    set(loop, { dependencies, scratchRuns: [], staleAfterInstall: new Set(loop.runsByCheck.keys()) });
  },
  'check-voided': ({ voids }, { command, files }) =>
    voids.set(command, { files, count: (voids.get(command)?.count ?? 0) + 1 }),
  'scratch-ran': (loop, { run }) => loop.scratchRuns.push(run),
  'tests-compared'(loop, { changes }) {
    loop.lastComparison = { ...loop.lastComparison, ...changes } as Comparison;
    loop.comparisons.set(loop.lastComparison.tree, loop.lastComparison);
  },
  'round-checked'(loop, { tree, exitCode, note, score, n }) {
    const status = passed({ exitCode }) ? 'pass' : 'fail';
    loop.records.push(dated({ kind: 'verification', status, summary: note, evidence: [], tree, exitCode }, n, loop));
    loop.attempts.push({ tree, failures: status === 'pass' ? {} : { verifier: note } });
    applyScore(loop, score);
  },
  recorded: (loop, { report, n }) => loop.records.push(dated(report, n, loop)),
  reviewed: (loop, { review, n }) => loop.reviews.push(dated(review, n, loop)),
  'reviewer-sent-back': (loop, { agentId }) => loop.reviewersSentBack.push(agentId),
  'visual-recorded': (loop, { visual, n }) => loop.visuals.push(dated(visual, n, loop)),
  waived(loop, { waiver, n }) {
    loop.waivers.push(dated(waiver, n, loop));
    excuseKnownFailures(loop, loop.runs);
  },
  'audit-accepted': (loop, { tree, audit, n }) =>
    set(loop, { audit: dated({ tree, audit }, n, loop), auditRefusal: undefined }),
  'audit-refused': (loop, { reason }) => set(loop, { audit: undefined, auditRefusal: reason }),
  checkpoint(loop, entry) {
    applyCheckpoint(loop, entry);
    if (loop.work.turnBeganAt !== undefined) loop.work.tree = entry.tree;
  },
  'rollback-began'({ history }, { to, undoTo }) {
    // After a kill the tree is half restored, and the one worth getting back is still the one from before that.
    if (history.restoring === undefined) history.undoTo = undoTo ?? history.undoTo;
    history.restoring = to;
  },
  'rolled-back'(loop, { to, n }) {
    const { history } = loop;
    history.restoredAt = n;
    history.restoring = undefined;
    history.rebasedAt = history.checkpoints[to]?.rebasedAt;
    loop.work.tree = history.checkpoints[to]?.tree;
    if (to === history.undoTo) history.undoTo = undefined;
    keepPasses(loop, history.checkpoints[to]?.passes ?? []);
  },
  ticked: (loop) => set(loop, { completedSlices: loop.completedSlices + 1 }),
  spent: (loop, { dollars }) => set(loop, { dollars: (loop.dollars ?? 0) + dollars }),
  'turn-began'({ work, history, lastEventAt }, { tree, head }) {
    const passes = history.passes.length;
    if (work.storyStart?.passes !== passes) work.storyStart = { head, passes };
    work.tree = tree;
    work.turnBeganAt = lastEventAt;
  },
  'work-seen'({ work }, { tree, unlisted = [] }) {
    for (const { path, kind } of unlisted) work.unlisted.set(path, kind);
    work.tree = tree;
    work.turnBeganAt = undefined;
  },
  'ignores-seen': ({ work }, { patterns }) => work.ignoreRules.push(patterns),
  'others-edited'({ work }, { tree, files }) {
    for (const path of files) work.othersFiles.add(path);
    work.tree = tree;
  },
  'commits-kept': ({ work }, { story, commits }) => work.keptCommits.push({ story, commits }),
  'left-uncommitted'({ work }, { files, count }) {
    work.uncommitted = { files, count };
  },
  'turn-ended'() {},
  'backed-off'() {},
  slept: (loop, { until }) => set(loop, { sleepsUntil: until }),
  denied: (loop, { denial }) =>
    set(loop, { denials: [...loop.denials.filter((it) => it.call !== denial.call), denial] }),
  'story-set-aside'(loop, { id, why, reason }) {
    setStory(loop, id, { blockedBy: reason, setAside: why });
    loop.work.storyStart = undefined;
    forgetTrackedWork(loop);
    // The ending was the story's, so the loop goes on, with its stall windows cleared.
    set(loop, { status: 'running', ending: undefined, attempts: [], idleStops: 0, blocksInTurn: 0 });
  },
  'story-failed': (loop, { id, failure, n }) => loop.storyFailures.set(id, dated(failure, n, loop)),
  'story-reopened'(loop, { id }) {
    setStory(loop, id, { blockedBy: undefined, setAside: undefined });
    takeBackPasses(loop, id);
  },
  committed(loop, { commit, upTo }) {
    loop.commits += commit ? 1 : 0;
    loop.work.committed = { passes: loop.history.passes, upTo };
    if (upTo >= (loop.history.passes.at(-1)?.number ?? 0)) forgetTrackedWork(loop);
  },
  job({ jobs }, { job }) {
    // The map keeps the order of the latest events, which is the order in which finished jobs are merged.
    jobs.delete(job.story);
    jobs.set(job.story, job);
  },
  'job-told'() {},
  advanced(loop, { mark, idle }) {
    loop.iteration += 1;
    loop.blocksInTurn += 1;
    loop.marks.push(mark);
    loop.idleStops = idle ? loop.idleStops + 1 : 0;
    loop.interruption = loop.pendingWait = undefined;
  },
  'wait-asked': (loop, { reason }) => set(loop, { pendingWait: reason }),
  'stop-excused': (loop, { reason, wakeUps }) => set(loop, { pendingWait: undefined, awaited: reason, wakeUps }),
  'wording-corrected': (loop, { tree }) => set(loop, { wordingCorrectedOn: tree, blocksInTurn: loop.blocksInTurn + 1 }),
  prompted(loop, { tree, text, n }) {
    if (text) loop.messages.push(dated({ text, isHint: false }, n, loop));
    set(loop, { userSpoke: true, blocksInTurn: 0, interruption: tree === undefined ? undefined : { tree } });
  },
  hinted: (loop, { text, n }) => loop.messages.push(dated({ text, isHint: true }, n, loop)),
  'hints-told': (loop, { n }) => set(loop, { hintsShownUpTo: n }),
  'passed-over'(loop, { files }) {
    loop.passedOver.push(...files);
    loop.pendingNotices.push(`Ralph: ${passedOverText(files)}.`);
  },
  attended: (loop) => set(loop, { interruption: undefined }),
  ended(loop, { ending }) {
    if (loop.status === 'running') loop.userSpoke = false;
    if (ending.status === 'passed') loop.phase = 'complete';
    set(loop, { status: ending.status, ending, announced: false });
  },
  announced: (loop) => set(loop, { announced: true }),
  resumed(loop, { answer }) {
    if (answer) loop.answers.push({ question: loop.ending?.reason ?? '', answer });
    // The user has had the chance to remove what blocked these stories.
    if (loop.status === 'blocked') for (const story of loop.stories) story.blockedBy = story.setAside = undefined;
    set(loop, { sleepsUntil: 0, denials: [] });
    loop.ending = loop.interruption = loop.pendingWait = undefined;
    set(loop, { status: 'running', announced: false, attempts: [], voids: new Map(), idleStops: 0, blocksInTurn: 0 });
    loop.plateauFromRound = loop.scores.at(-1)?.round ?? 0;
  },
  adopted(loop, entry) {
    set(loop, { mode: modeOf(entry, loop.contract), owner: entry.owner });
    // No runner saw what was done in a session.
    loop.work.tree = loop.work.turnBeganAt = undefined;
  },
  rebound: (loop, { place, folder }) => set(loop, { place, folder }),
  repaired: (loop, { damage }) =>
    loop.pendingNotices.push(`Ralph: the ledger of ${loop.id} was ${damage}, and has been restored.`),
  'secrets-seen': (loop, { values }) => loop.secrets.push(...values),
  'repair-told': (loop) => set(loop, { pendingNotices: [] }),
};
