import type { Entry, Started } from './events.ts';
import { foldEvidence } from './fold-evidence.ts';
import { DORMANT_MS } from './limits.ts';
import { Refusal } from './refusal.ts';
import type { Loop } from './state.ts';

/** A loop's state is its ledger, replayed. */
export function fold(entries: readonly Entry[]): Loop {
  const [first, ...rest] = entries;
  if (first?.type !== 'started') throw new Refusal('The ledger does not open with the start of a loop.');
  const loop = newLoop(first);
  for (const entry of rest) {
    keepTime(loop, entry);
    foldEvidence(loop, entry);
    foldCourse(loop, entry);
  }
  return loop;
}

function newLoop({ type: _type, version: _version, n: _n, at, ...started }: Started & Entry): Loop {
  return {
    ...started,
    status: 'running',
    iteration: 0,
    phase: 'starting',
    startedAt: Date.parse(at),
    lastEventAt: Date.parse(at),
    runningMs: 0,
    completedSlices: 0,
    stories: [],
    lastStoryLine: 0,
    storyFiles: new Map(),
    answers: [],
    runs: [],
    runsByCheck: new Map(),
    reports: [],
    reviews: [],
    waivers: [],
    visuals: [],
    scores: [],
    droppedChecks: [],
    attempts: [],
    // These gates can be closed on an untouched tree, which is no achievement.
    lastMark: { tree: started.baseline.tree, closedGates: ['integrity', 'cleanup', 'read_only'], storiesDone: 0 },
    idleStops: 0,
    plateauFromRound: 0,
    blocksInTurn: 0,
    reviewersSentBack: [],
    announced: false,
    userSpoke: false,
  };
}

function keepTime(loop: Loop, entry: Entry): void {
  // A repair is no sign of life.
  if (entry.type === 'repaired' || entry.type === 'repair-told') return;
  const at = Date.parse(entry.at);
  const gap = Math.max(0, at - loop.lastEventAt);
  if (loop.status === 'running' && gap < DORMANT_MS && entry.type !== 'resumed') loop.runningMs += gap;
  loop.lastEventAt = at;
}

/** The events that steer a loop: its contract, its count, who holds it, and how it ends. */
function foldCourse(loop: Loop, entry: Entry): void {
  switch (entry.type) {
    case 'amended': {
      const kept = entry.changes.checks ?? loop.contract.checks;
      const dropped = loop.contract.checks.filter((old) => !kept.some((check) => check.command === old.command));
      if (entry.by === 'agent') loop.droppedChecks.push(...dropped.map((check) => check.command));
      loop.contract = { ...loop.contract, ...entry.changes };
      break;
    }
    case 'advanced':
      loop.iteration += 1;
      loop.blocksInTurn += 1;
      loop.lastMark = entry.mark;
      loop.idleStops = entry.idle ? loop.idleStops + 1 : 0;
      loop.interruption = loop.pendingWait = undefined;
      break;
    case 'wait-asked':
      loop.pendingWait = entry.reason;
      break;
    case 'stop-excused':
      loop.pendingWait = undefined;
      break;
    case 'wording-corrected':
      loop.wordingCorrectedOn = entry.tree;
      loop.blocksInTurn += 1;
      break;
    case 'prompted':
      loop.userSpoke = true;
      loop.blocksInTurn = 0;
      loop.interruption = entry.tree === undefined ? undefined : { tree: entry.tree };
      break;
    case 'attended':
      loop.interruption = undefined;
      break;
    case 'ended':
      if (loop.status === 'running') loop.userSpoke = false;
      loop.status = entry.ending.status;
      loop.ending = entry.ending;
      loop.announced = false;
      if (loop.status === 'passed') loop.phase = 'complete';
      break;
    case 'announced':
      loop.announced = true;
      break;
    case 'resumed':
      resume(loop, entry.answer);
      break;
    case 'adopted':
      loop.driver = entry.driver;
      loop.unattended = entry.unattended;
      loop.owner = entry.owner;
      break;
    case 'rebound':
      loop.place = entry.place;
      loop.folder = entry.folder;
      break;
    case 'repaired':
      loop.untoldRepair = entry.damage;
      break;
    case 'repair-told':
      loop.untoldRepair = undefined;
      break;
  }
}

function resume(loop: Loop, answer: string | undefined): void {
  if (answer) loop.answers.push({ question: loop.ending?.reason ?? '', answer });
  // The user has had the chance to remove what blocked these stories.
  if (loop.status === 'blocked') for (const story of loop.stories) story.blockedBy = undefined;
  loop.status = 'running';
  loop.ending = loop.interruption = loop.pendingWait = undefined;
  loop.attempts = [];
  loop.idleStops = loop.blocksInTurn = 0;
  loop.plateauFromRound = loop.scores.at(-1)?.round ?? 0;
}
