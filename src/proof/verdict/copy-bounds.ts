// A run may fail, or pass, only because the copy kept it from an outside folder or a server. That says nothing of the code.
import { basename, dirname, isAbsolute } from 'node:path';
import { statusOf } from '../../loop/check-status.ts';
import type { TestResult } from '../../loop/test-result.ts';
import { present, someOf } from '../../loop/text.ts';
import { statusIn, type TestRun } from './test-run.ts';

const WITHHELD = 'is withheld. If it holds only test data, set `shareServices` in the config';
export const NEEDS_ADDRESS = `may depend on the address of your database or server, which ${WITHHELD}`;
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

/** What a run was refused, or may have been, and the remedy. Paths that `other` was refused too are left out. */
export function refusalIn(run: TestRun | undefined, other?: TestRun): string | undefined {
  if (run?.askedForServer) return `asks for your database or server, which ${WITHHELD}`;
  if (!run?.isUnwatched) return pathRefusalIn(run, other);
  if (run.isUnwatched === 'reads')
    return 'cannot be watched here, so it may have missed a file of yours. A test that `verify` sees fail before the fix is still proof';
  return run.withheld
    ? `cannot be watched here (see \`ralph-hooks doctor\`), so it may have asked for your database or server, which ${WITHHELD}`
    : "may have been refused a write, and the system's log did not say. On macOS, only an administrator can read it";
}

export function pathRefusalIn(run: TestRun | undefined, other: TestRun | undefined): string | undefined {
  if (run?.neededBuild)
    return `has another result with your ignored ${run.neededBuild} than without it. If that is a build, make it in a check`;
  const folder = run?.deniedFolders?.find((it) => !other?.deniedFolders?.includes(it));
  const timesMissed = (it: TestRun | undefined, path: string): number =>
    it?.missingFiles?.filter((missed) => missed === path).length ?? 0;
  const file = run?.missingFiles?.find((it) => timesMissed(run, it) > timesMissed(other, it));
  return folder ? mayNotWrite([folder]) : file && lacks(file);
}

function lacks(file: string): string {
  const look = basename(file) === '*' ? `lists the files in ${dirname(file)}` : `reads ${file}`;
  const remedy = isAbsolute(file) ? '. `sharePaths` in the config lets it read and change that path' : '';
  return `${look}, which the copy lacks${remedy}`;
}

/** A test may skip itself there for what the copy lacks, though it runs for the user. */
export const mayLackSomething = (run: TestRun | undefined): boolean => Boolean(run?.withheld || refusalIn(run));

export function surelyPassed(run: TestRun | undefined, test: TestResult, other?: TestRun): boolean {
  return statusIn(run, test) === 'passed' && !refusalIn(run, other);
}
