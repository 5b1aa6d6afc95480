import type { Loop } from './state.ts';

/**
 * After an unfinished ending, going on is the user's call: the agent may resume, or start again, only once the user
 * has spoken. Where no hook listens we cannot tell, and holding the agent to it would leave no way on.
 */
export function agentMayGoOn(loop: Loop): boolean {
  return !loop.unattended && (loop.userSpoke || !loop.owner?.hearsUser);
}

/** A script's loop, or one whose session has no hook to drive it. */
export function isDrivenByNext({ driver, unattended, owner }: Loop): boolean {
  return !unattended && (driver === 'manual' || !owner?.hooked);
}
