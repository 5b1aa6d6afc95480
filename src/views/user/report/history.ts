import type { Loop } from '../../../loop/state.ts';

export interface CheckHistory {
  command: string;
  source: 'witnessed' | 'reported';
  /** `exit_code` is null for a run that ran out of time, and for a report that gave none. */
  runs: { iteration: number; passed: boolean; exit_code: number | null }[];
}

/** Every result of every check, those that were dropped included. */
export function checksByIteration({ contract, runs, reports }: Loop): CheckHistory[] {
  const commands = new Set([...contract.checks, ...runs].map(({ command }) => command));
  const witnessed = [...commands].map((command): CheckHistory => {
    const own = runs.filter((run) => run.command === command);
    return {
      command,
      source: 'witnessed',
      runs: own.map(({ iteration, exitCode }) => ({ iteration, passed: exitCode === 0, exit_code: exitCode })),
    };
  });
  const told = reports
    .filter(({ kind, status }) => kind === 'verification' && status !== 'info')
    .map(({ iteration, status, exitCode }) => ({ iteration, passed: status === 'pass', exit_code: exitCode ?? null }));
  return told.length > 0
    ? [...witnessed, { command: "the agent's verifier", source: 'reported', runs: told }]
    : witnessed;
}
