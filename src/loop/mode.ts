import type { Contract } from './contract.ts';
import type { Loop } from './state.ts';

/**
 * Who drives a loop: a session's Stop hook, the same hook for one turn under `install --always`, a script's `next`,
 * the `run` command, or an agent with its own verifier.
 */
export type Mode = 'hook' | 'always' | 'manual' | 'runner' | 'verifier';

interface Traits {
  /** What counts an iteration, and ends a proven loop. */
  advancedBy: 'stop' | 'next' | 'runner';
  unit: 'iteration' | 'round';
  /** Nothing else tells the agent's commands which loop is meant. */
  namesLoop: boolean;
  /** An agent may well make a feature branch. A script's loop stays where it is. */
  followsBranch: boolean;
  /** A passing check ends the loop at once. */
  passesAtCheck: boolean;
  /** Nobody is there: the runner gets the review, and only the user's own command goes on after an ending. */
  unattended: boolean;
}

const SCRIPTED = { advancedBy: 'next', namesLoop: true, followsBranch: false, unattended: false } as const;
const DRIVEN = { unit: 'iteration', namesLoop: false, followsBranch: true, passesAtCheck: false } as const;

const TRAITS: Record<Mode, Traits> = {
  hook: { ...DRIVEN, advancedBy: 'stop', unattended: false },
  always: { ...DRIVEN, advancedBy: 'stop', unattended: false, namesLoop: true },
  runner: { ...DRIVEN, advancedBy: 'runner', unattended: true },
  manual: { ...SCRIPTED, unit: 'iteration', passesAtCheck: false },
  verifier: { ...SCRIPTED, unit: 'round', passesAtCheck: true },
};

/** Nobody asked for this loop, so it asks little. An agent's own work on a failure is no stall. */
export const TURN_TERMS = {
  light: true,
  lenient: true,
  maxIterations: 3,
  stallWindow: 100,
  mutateSeconds: 15,
} satisfies Partial<Contract>;

/** How the ledger stores a mode, beside the contract's `goal`. */
export interface StoredMode {
  driver: 'hook' | 'manual';
  unattended: boolean;
  always?: true;
}

export function storedMode(mode: Mode): StoredMode {
  if (mode === 'always') return { ...storedMode('hook'), always: true };
  return { driver: mode === 'hook' ? 'hook' : 'manual', unattended: mode === 'runner' };
}

export function modeOf({ driver, unattended, always }: StoredMode, { goal }: Contract): Mode {
  if (always) return 'always';
  if (unattended) return 'runner';
  return goal ? 'verifier' : driver;
}

export function traitsOf({ mode, owner }: Loop): Traits {
  // Where our hooks do not run, `next` stands in for the stop.
  return mode === 'hook' && !owner?.hooked ? { ...TRAITS.hook, advancedBy: 'next' } : TRAITS[mode];
}

/**
 * After an unfinished ending, the agent may resume or start again only once the user has spoken. Without a prompt
 * hook we cannot tell, and refusing would leave no way on.
 */
export function agentMayGoOn(loop: Loop): boolean {
  return !traitsOf(loop).unattended && (loop.userSpoke || !loop.owner?.hearsUser);
}

/** What the user types to go on: into the agent when a session owns the loop, else in a terminal. */
export function resumeCommand({ id, mode, owner }: Loop): string {
  if (mode === 'runner') return `ralph-hooks run --resume ${id}`;
  return `${(mode === 'hook' && owner?.invocation) || 'ralph-hooks'} resume ${id}`;
}
