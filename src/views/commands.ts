import type { Loop } from '../loop/state.ts';
import { commandName, STATE_FOLDER } from '../support/paths.ts';

/** A command for the agent, spelled so that it finds this loop and matches the host's allow rules. */
export function agentCommand(loop: Loop, words: string): string {
  const namesLoop = !loop.unattended && (loop.driver === 'manual' || loop.owner?.needsLoopId);
  const id = namesLoop ? ` --id ${loop.id}` : '';
  const turn = loop.owner?.needsVariedCommands ? ` --turn ${loop.iteration}` : '';
  return `${commandName()} ${words}${id}${turn}`;
}

/** What the user types to go on: into the agent when a session holds the loop, else in a terminal. */
export function resumeCommand(loop: Loop): string {
  if (loop.unattended) return `ralph-hooks run --resume ${loop.id}`;
  return `${(loop.driver === 'hook' && loop.owner?.invocation) || 'ralph-hooks'} resume ${loop.id}`;
}

export function shellWord(text: string): string {
  return /^[\w./:@-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

export function loopPath(loop: Loop, name: string): string {
  return `${STATE_FOLDER}/loops/${loop.id}/${name}`;
}
