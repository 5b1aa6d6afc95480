/** "The user" is a prompt that a person typed, or a command run outside any agent's shell. */
export type Actor = 'user' | 'agent';

export interface Check {
  command: string;
  /** `found`: nobody named a check, so it is one of the project's own. */
  by: Actor | 'config' | 'found';
  /** Where it runs, from the top of the worktree. Left out for the loop's own folder, when that is the default. */
  folder?: string;
  /** It is slow, so it runs only when everything else is green. */
  final?: true;
  /** JUnit XML or TAP files that it writes. */
  reports?: string[];
}

export interface VisualTarget {
  images: string[];
  imagesDir?: string;
  url?: string;
}

/** What done means, and how long it may take. The agent may tighten it, never loosen it. */
export interface Contract {
  task: string;
  checks: Check[];
  maxIterations: number;
  maxMinutes: number;
  stallWindow: number;
  light: boolean;
  deslop: boolean;
  selfReview: boolean;
  protect: string[];
  /** Patterns that say which files are test side, and with `!` which are code. */
  testSide?: string[];
  /** Runs on other trees may reach the user's database servers. */
  shareServices?: boolean;
  /** Outside paths that those runs may change. */
  sharePaths?: string[];
  /** They are made even on a system that cannot confine them. */
  allowUnconfined?: boolean;
  allowKnownFailures?: boolean;
  /** No flake blocks, and every check is treated as one that was found. */
  lenient?: boolean;
  requireProof?: boolean;
  /** A survivor, or a new test file that no check ran, is a finding. */
  strict?: boolean;
  /** The time for mutants in one `verify`. 0 turns them off. */
  mutateSeconds?: number;
  /** How many green runs in a row each check needs. */
  repeat?: number;
  /** A verifier loop: the agent runs its own verifier and reports each round. */
  goal: boolean;
  keepPolicy: 'pass_only' | 'score_improvement';
  plateauWindow: number;
  /** What set the gate. Wording can be misread, so that gate can be waived. */
  readOnly?: 'flag' | 'wording';
  visual?: VisualTarget;
  /** Both paths are relative to the folder where the loop began. */
  prd?: { path: string; canonicalPath: string };
  plan?: ApprovedPlan;
  /** The loop does this story alone, whatever else its source holds. */
  story?: string;
}

/** The session that a loop belongs to, and what its host can do for us. */
export interface Owner {
  session: string;
  host?: string;
  /** Our hooks run there. */
  hooked: boolean;
  /** One of them runs when the user sends a prompt. */
  hearsUser: boolean;
  witnessesReview: boolean;
  /** What the user types there, such as `/ralph`. */
  invocation: string;
  /** The agent's shell does not know its session, so commands must name the loop. */
  needsLoopId: boolean;
  /** The host ends a run whose tool calls repeat, so commands must differ between iterations. */
  needsVariedCommands: boolean;
}

/** The tree that the work is compared with. */
export interface Baseline {
  tree: string;
  head: string | null;
  /** The checksum of the stored file listing and test inventory. */
  digest: string;
  /** Its content is in the tree store. Loops of format 1 have only the listing. */
  stored?: boolean;
  /** For the loop of a turn, which begins later than its baseline was taken. */
  takenAt?: number;
  /** Fixed with the baseline, since trees compare only under the same rules. */
  ignore: string[];
  leaveOut: string[];
  /** Clones that git ignores, and that the checks or the task point into. */
  include?: string[];
  /** The default patterns that leave nothing out here, as the project tracks such files. */
  tracked?: string[];
}

export const DEFAULTS = {
  maxIterations: 50,
  maxRounds: 10,
  maxMinutes: 480,
  stallWindow: 3,
  plateauWindow: 3,
} as const;

export const REVIEWER = 'ralph-architect';

export function isScored(contract: Contract): boolean {
  return contract.keepPolicy === 'score_improvement';
}

/** A PRD and test spec pair that the user approved. Paths are relative to the folder where the loop began. */
export interface ApprovedPlan {
  sourcePath: string;
  testSpecPaths: string[];
  deepInterviewSpecPaths: string[];
  /** The launch hint as written. */
  command: string;
  task: string;
  staffing: Staffing;
}

/** Advice only: we start no subagent. */
export interface Staffing {
  agentTypes: string[];
  summary: string;
  allocations: { role: string; count: number; reason: string }[];
}

export function isAgentsCheck({ checks }: Pick<Contract, 'checks'>, command: string): boolean {
  return checks.some((check) => check.command === command && check.by === 'agent');
}

/** What was red at the start does not block such a check, and it is dropped if it cannot run. */
export function isLenient({ checks, lenient }: Pick<Contract, 'checks' | 'lenient'>, command: string): boolean {
  return Boolean(lenient) || checks.some((check) => check.command === command && check.by === 'found');
}

export const agentMayDrop = ({ by }: Check): boolean => by === 'agent' || by === 'found';

/** The slow checks come last. */
export function inRunOrder(checks: Check[]): Check[] {
  return checks.toSorted((a, b) => Number(Boolean(a.final)) - Number(Boolean(b.final)));
}

export function checksBefore({ command }: Check, checks: Check[]): Check[] {
  const order = inRunOrder(checks);
  const position = order.findIndex((check) => check.command === command);
  return order.slice(0, position);
}
