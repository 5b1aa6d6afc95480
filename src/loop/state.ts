import type { Checkpoint, History } from './checkpoints.ts';
import type { Comparison } from './comparison.ts';
import type { Actor, Baseline, Contract, Owner } from './contract.ts';
import type { Ending, Status } from './ending.ts';
import type { EntryOf, StopProgress } from './events.ts';
import type {
  AgentRecord,
  CheckRun,
  CompletionAudit,
  Intake,
  Phase,
  Review,
  ScratchRun,
  VisualVerdict,
  Waiver,
} from './evidence.ts';
import { GATES } from './gates/table.ts';
import { type Mode, modeOf } from './mode.ts';
import type { ProofRecord } from './proof-record.ts';
import type { Denial, Job } from './run-state.ts';
import type { Story } from './story.ts';
import type { PassedOver, Place } from './tree.ts';
import type { StoryFailure } from './what-broke.ts';
import { WorkRecord } from './work-record.ts';

/** With the number of its ledger line, and the iteration and the time at which it happened. */
export type Dated<T> = T & { n: number; iteration: number; at: number };

/** The failures seen on one tree: for each check, its signature. */
export interface Attempt {
  tree: string;
  failures: Record<string, string>;
}

export interface Score {
  round: number;
  score: number;
  /** The check that printed it; none when it was reported. */
  command?: string;
}

/** Everything that the ledger says about a loop. `fold` applies the events after the first. */
export class Loop implements ProofRecord<Dated<CheckRun>> {
  id: string;
  contract: Contract;
  owner?: Owner;
  place: Place;
  folder: string;
  baseline: Baseline;
  predecessor?: string;
  mode: Mode;
  /** The task as the user set it was not read-only, whatever the agent has added since. */
  askedForChange: boolean;
  status: Status = 'running';
  ending?: Ending;
  iteration = 0;
  phase: Phase = 'starting';
  /** Values that no report may show. */
  secrets: string[] = [];
  startedAt: number;
  lastEventAt: number;
  /** Running time up to the last event. */
  runningMs = 0;
  dollars?: number;
  completedSlices = 0;

  /** Under `run`. */
  sleepsUntil = 0;
  denials: Denial[] = [];
  jobs = new Map<string, Job>();
  commits = 0;
  work = new WorkRecord();
  /** For each story that was given up, what its last attempt broke. */
  storyFailures = new Map<string, Dated<StoryFailure>>();

  context?: { path: string; intake: Intake };
  hostObjective?: { text: string; source: Actor };
  stories: Story[] = [];
  /** The ledger line that last added work. A review or an audit from before it did not cover that work. */
  lastStoryLine = 0;
  /** For each file that a story touched, its content when that story passed. */
  storyFiles = new Map<string, string>();
  history: History;
  answers: { question: string; answer: string }[] = [];

  /** What the user typed during the loop. It never goes into a report for others. */
  messages: Dated<{ text: string; isHint: boolean }>[] = [];
  /** The ledger line up to which the agent has been given the hints. */
  hintsShownUpTo = 0;
  passedOver: PassedOver[] = [];
  runs: Dated<CheckRun>[] = [];
  runsByCheck = new Map<string, Dated<CheckRun>[]>();
  scratchRuns: ScratchRun[] = [];
  /** A digest of the installed dependencies, as last seen. */
  dependencies?: string;
  /** The checks that have not run since those changed. */
  staleAfterInstall = new Set<string>();
  /** For each check, the runs in a row that did not count. */
  voids = new Map<string, { files: string[]; count: number }>();
  /** By tree. */
  comparisons = new Map<string, Comparison>();
  lastComparison?: Comparison;
  records: Dated<AgentRecord>[] = [];
  reviews: Dated<Review>[] = [];
  waivers: Dated<Waiver>[] = [];
  visuals: Dated<VisualVerdict>[] = [];
  scores: Score[] = [];
  /** Checks of its own that the agent took back. */
  droppedChecks: string[];
  /** For each check that was dropped in this loop, who did so last. */
  droppedBy = new Map<string, Actor>();
  audit?: Dated<{ tree: string; audit: CompletionAudit }>;
  auditRefusal?: string;

  /** The stall windows: since the last story passed, or the last resume. */
  attempts: Attempt[] = [];
  /** One for the start, and one for each stop since. */
  marks: StopProgress[];
  idleStops = 0;
  /** Scored rounds up to this one count towards no plateau. */
  plateauFromRound = 0;

  /** Blocks since the user last typed: what a host's cap counts. */
  blocksInTurn = 0;
  /** The tree when a person typed into the running loop, until the agent turns back to it. */
  interruption?: { tree: string | null };
  pendingWait?: string;
  /** What the last stop was excused for, until the agent's next event. */
  awaited?: string;
  wakeUps?: string[];
  reviewersSentBack: string[] = [];
  wordingCorrectedOn?: string | null;
  /** Since the ending: whether the user was shown it, and whether they have spoken. */
  announced = false;
  userSpoke = false;
  /** Notices that the next hook shows to the user, once. */
  pendingNotices: string[] = [];

  constructor(entry: EntryOf<'started'>) {
    const { tree } = entry.baseline;
    this.id = entry.id;
    this.contract = entry.contract;
    this.owner = entry.owner;
    this.place = entry.place;
    this.folder = entry.folder;
    this.baseline = entry.baseline;
    this.predecessor = entry.predecessor;
    this.mode = modeOf(entry, entry.contract);
    this.askedForChange = !entry.contract.readOnly;
    this.startedAt = this.lastEventAt = Date.parse(entry.at);
    this.droppedChecks = [...(entry.droppedChecks ?? [])];
    const start: Checkpoint = { number: 0, tree, from: tree, cause: 'start', iteration: 0, passes: [] };
    this.history = { checkpoints: [start], passes: [], restoredAt: 0 };
    const closedGates = GATES.filter((gate) => gate.closedAtStart).map((gate) => gate.name);
    this.marks = [{ tree, closedGates, storiesDone: 0 }];
  }
}
