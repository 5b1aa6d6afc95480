export const EXIT = { fine: 0, open: 1, usage: 2, refused: 3, stop: 4 } as const;
export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

/** An expected "no". Its message names the cause and the way to mend it, and nothing was changed. */
export class Refusal extends Error {
  readonly exitCode: ExitCode = EXIT.refused;
}

/** A flag, JSON input or config value is wrong. */
export class UsageError extends Refusal {
  override readonly exitCode: ExitCode = EXIT.usage;
}

/** A system call failed, as on a full disk or a missing file. */
export function isSystemError(error: unknown): error is NodeJS.ErrnoException {
  return error instanceof Error && 'syscall' in error;
}

/** A Refusal or a system error. Anything else is a bug of ours, and the user should see its stack. */
export function isExpected(error: unknown): error is Error {
  return error instanceof Refusal || isSystemError(error);
}

/** Somebody wrote a file at the very moment that we read it. Nothing was changed, so it can be tried again. */
export class FilesChanging extends Refusal {}
