// A run may fail only because the copy kept it from an outside folder or a server. That says nothing of the code.
import { statusOf } from '../../loop/check-status.ts';
import { present, someOf } from '../../loop/text.ts';
import { NO_HOST } from '../../support/confinement/no-host.ts';
import type { TestRun } from './test-run.ts';

const WITHHELD = 'is withheld. `shareServices` in the config lets old code use it';
const mayNotWrite = (folders: string[]): string =>
  `may not write in ${someOf(folders)}. \`sharePaths\` in the config lets it`;

/** What to do about a failure that only the copy has. */
export function copyHint({ control }: { control?: TestRun }): string {
  const folders = (control && statusOf(control) === 'failed' && control.deniedFolders) || [];
  const [first, second] = present(
    (control?.withheld || control?.askedForServer) && `your database or server ${WITHHELD}`,
    folders.length > 0 && `it ${mayNotWrite(folders)}`,
  );
  return first ? `, where ${first}${second ? `. Also, ${second}` : ''}` : '';
}

/** What a run was refused, and the remedy. Folders that `other` was refused too are left out. */
export function refusalIn(run: TestRun | undefined, other?: TestRun): string | undefined {
  return run?.askedForServer ? `asks for your database or server, which ${WITHHELD}` : deniedOnlyIn(run, other);
}

export function deniedOnlyIn(run: TestRun | undefined, other: TestRun | undefined): string | undefined {
  const folder = run?.deniedFolders?.find((it) => !other?.deniedFolders?.includes(it));
  return folder && mayNotWrite([folder]);
}

/** Wherever a doubt would let a broken change pass, a try that we could not have seen counts as one. */
export function mayHaveAskedForServer(run: TestRun | undefined): boolean {
  return Boolean(run?.askedForServer || (run?.withheld && run.isUnwatched));
}

/** It met the bounds of the copy, so it may well have passed in the worktree. */
export function hasMetBounds(run: TestRun): boolean {
  return run.deniedFolders !== undefined || mayHaveAskedForServer(run) || run.excerpt.includes(NO_HOST);
}
