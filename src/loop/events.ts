import type { SavedTree } from './checkpoints.ts';
import type { Comparison } from './comparison.ts';
import type { Actor, Baseline, Contract, Owner } from './contract.ts';
import type { Ending } from './ending.ts';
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
import { type Mode, type StoredMode, storedMode } from './mode.ts';
import type { Denial, Job, SetAside } from './run-state.ts';
import type { Story, StorySpec } from './story.ts';
import type { Change, PassedOver, Place } from './tree.ts';
import type { StoryFailure } from './what-broke.ts';
import type { UncommittedFile, UnlistedFile } from './work-record.ts';

/** Events are stored, so a change of shape needs a new version and a migration. */
export const LEDGER_VERSION = 2;

export interface Started extends StoredMode {
  type: 'started';
  version: number;
  id: string;
  by: Actor;
  contract: Contract;
  owner?: Owner;
  place: Place;
  /** Where checks run. */
  folder: string;
  baseline: Baseline;
  /** The unfinished loop whose baseline and checks this one inherits. */
  predecessor?: string;
  /** Checks that the agent took back in that loop. */
  droppedChecks?: string[];
}

/** What had been achieved at a stop. The next stop is idle unless it adds to this. */
export interface StopProgress {
  tree: string | null;
  /** The `work` of the observation. */
  work?: string;
  closedGates: string[];
  storiesDone: number;
}

export type NewStory = StorySpec & Pick<Story, 'arrivedDone' | 'blockedBy'>;

export type LoopEvent =
  | Started
  | { type: 'amended'; by: Actor; changes: Partial<Contract> }
  | { type: 'intake-taken'; path: string; intake: Intake }
  | { type: 'state-written'; phase?: Phase; hostObjective?: { text: string; source: Actor } }
  /** `fromSource`: read from a PRD or a plan, rather than written through a command. */
  | { type: 'stories-added'; stories: NewStory[]; fromSource?: boolean }
  | { type: 'stories-replaced'; stories: StorySpec[] }
  | { type: 'story-passed'; id: string; evidence: string[]; cited?: Story['cited']; touched: Change[] }
  | { type: 'stories-cited'; stories: Pick<Story, 'id' | 'cited'>[] }
  | { type: 'story-blocked'; id: string; reason: string }
  | { type: 'story-dropped'; id: string; by: Actor; reason: string }
  | { type: 'story-edited'; by: Actor; story: StorySpec }
  | { type: 'check-ran'; run: CheckRun }
  /** The tree changed while it ran. */
  | { type: 'check-voided'; command: string; files: string[] }
  | { type: 'scratch-ran'; run: ScratchRun }
  | { type: 'tests-compared'; changes: Partial<Comparison> }
  | { type: 'round-checked'; tree: string; exitCode: number; note: string; score?: number }
  | { type: 'recorded'; report: AgentRecord }
  | { type: 'reviewed'; review: Review }
  | { type: 'reviewer-sent-back'; agentId: string }
  | { type: 'visual-recorded'; visual: VisualVerdict }
  | { type: 'waived'; waiver: Waiver }
  | { type: 'audit-accepted'; tree: string; audit: CompletionAudit }
  | { type: 'audit-refused'; reason: string }
  | ({ type: 'checkpoint'; number: number } & SavedTree)
  | { type: 'rollback-began'; to: number; undoTo?: number }
  | { type: 'rolled-back'; to: number; by: Actor | 'runner' }
  | { type: 'ticked' }
  | { type: 'spent'; dollars: number }
  /** Under `run`: the agent's process exited, with this final message. */
  | { type: 'turn-ended'; message: string; failure?: string; log: string }
  | { type: 'turn-began'; tree: string; head: string | null }
  /** Our own work has led to this tree: an agent's turn, a check, a git hook or a merge. */
  | { type: 'work-seen'; tree: string; unlisted?: UnlistedFile[] }
  | { type: 'ignores-seen'; patterns: string[] }
  /** Somebody else changed these files. `tree` is the one with their edits. */
  | { type: 'others-edited'; tree: string; files: string[] }
  | { type: 'commits-kept'; story: string; commits: string[] }
  | { type: 'left-uncommitted'; files: UncommittedFile[]; count: number }
  | { type: 'backed-off'; cause: string; waitMs: number }
  /** A usage limit. The time up to `until` is not running time. */
  | { type: 'slept'; cause: string; until: number }
  | { type: 'denied'; denial: Denial }
  | { type: 'story-set-aside'; id: string; why: SetAside; reason: string }
  /** What broke, kept from a job's ledger or before the attempt is taken out. */
  | { type: 'story-failed'; id: string; failure: StoryFailure }
  | { type: 'story-reopened'; id: string; reason: string }
  /** HEAD holds the stories up to that checkpoint. There is no `commit` when it held them already. */
  | { type: 'committed'; upTo: number; label: string; commit?: string }
  | { type: 'job'; job: Job }
  | { type: 'job-told'; story: string; text: string }
  | { type: 'advanced'; mark: StopProgress; idle: boolean }
  | { type: 'wait-asked'; reason: string }
  /** `wakeUps` are the openings of the prompts that the agent has scheduled for itself. */
  | { type: 'stop-excused'; reason: string; wakeUps?: string[] }
  | { type: 'wording-corrected'; tree: string | null }
  /** A person typed. `tree` is given when that interrupted a running loop. */
  | { type: 'prompted'; tree?: string | null; text?: string }
  /** The user steers the loop from a terminal. */
  | { type: 'hinted'; text: string }
  | { type: 'hints-told' }
  | { type: 'passed-over'; files: PassedOver[] }
  | { type: 'dependencies-changed'; tree: string; dependencies?: string }
  /** The agent turned back to the loop after an interruption. */
  | { type: 'attended' }
  | { type: 'ended'; ending: Ending }
  | { type: 'announced' }
  | { type: 'resumed'; by: Actor; answer?: string }
  | ({ type: 'adopted'; owner?: Owner } & StoredMode)
  | { type: 'rebound'; place: Place; folder: string; by?: Actor }
  /** Secrets of a shell's that the loop's texts or files hold. Reports mask them. */
  | { type: 'secrets-seen'; values: string[] }
  | { type: 'repaired'; damage: string }
  /** The user was shown the pending notices, of any kind. Ledgers hold it under this name. */
  | { type: 'repair-told' };

/** An event as the ledger holds it: numbered from 1, with its ISO time. */
export type Entry = LoopEvent & { n: number; at: string };

export type EntryOf<Type extends Entry['type']> = Extract<Entry, { type: Type }>;

export function recorded(kind: 'note' | 'gap', summary: string, tree: string | null): LoopEvent {
  return { type: 'recorded', report: { kind, status: 'info', summary, evidence: [], tree } };
}

export function started(mode: Mode, fields: Omit<Started, 'type' | 'version' | keyof StoredMode>): Started {
  return { type: 'started', version: LEDGER_VERSION, ...storedMode(mode), ...fields };
}
