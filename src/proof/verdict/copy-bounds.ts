// A run may fail only because the copy kept it from an outside folder or a database. That says nothing of the code.
import { namesDeniedWrite, namesRefusedServer } from '../../checks/refusals.ts';
import { statusOf } from '../../loop/check-status.ts';
import type { TestResult } from '../../loop/test-result.ts';
import { present, someOf } from '../../loop/text.ts';
import { NO_HOST } from '../../support/confinement/no-host.ts';
import { resultIn, type TestRun } from './test-run.ts';

const WITHHELD = 'is withheld. `shareServices` in the config lets old code use it';
const mayNotWrite = (folders: string[]): string =>
  `may not write in ${someOf(folders)}. \`sharePaths\` in the config lets it`;

/** What to do about a failure that only the copy has. */
export function copyHint({ control }: { control?: TestRun }): string {
  const folders = (control && statusOf(control) === 'failed' && control.deniedFolders) || [];
  const [first, second] = present(
    control?.withheld && `your database ${WITHHELD}`,
    folders.length > 0 && `it ${mayNotWrite(folders)}`,
  );
  return first ? `, where ${first}${second ? `. Also, ${second}` : ''}` : '';
}

/** Why `run` is no match for its control, if it was refused a folder that the control was not. */
export function deniedOnlyIn(run: TestRun, control: TestRun): string | undefined {
  const folder = run.deniedFolders?.find((it) => !control.deniedFolders?.includes(it));
  return folder && mayNotWrite([folder]);
}

/** The same for a server. Tests that need one try it in both runs, so the tries are counted. */
export function withheldOnlyIn({ serverTries = 0 }: TestRun, control: TestRun): string | undefined {
  return serverTries > (control.serverTries ?? 0) ? `asks for your database, which ${WITHHELD}` : undefined;
}

/** The test's own error in that run is a refusal. Its control may have met the same one, and gone on. */
export function failsForRefusal(run: TestRun | undefined, test: TestResult): boolean {
  const message = resultIn(run, test)?.message ?? '';
  return Boolean(
    (run?.serverTries && namesRefusedServer(message)) || (run?.deniedFolders && namesDeniedWrite(message)),
  );
}

/** It met the bounds of the copy, so it may well have passed in the worktree. */
export function hasMetBounds({ deniedFolders, serverTries, excerpt }: TestRun): boolean {
  return Boolean(deniedFolders || serverTries) || excerpt.includes(NO_HOST);
}
