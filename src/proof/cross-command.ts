// A check's command, as it must read on another tree than the one that it was written for.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isTestFile } from './roles.ts';

const PLAIN_ARGUMENTS = /(?<= )[\w./@][\w./@-]*(?: [\w./@][\w./@-]*)+(?=$|[\s;)&|'"])/g;

/** It runs in `folder`, which stands in for `realFolder`. */
export function crossCommand(command: string, folder: string, realFolder: string): string {
  return withoutAbsentTests(unlocked(command), folder, realFolder);
}

/** A crossed tree has one tree's lock file and the other's dev-dependencies, so Cargo must be free to mend it. */
function unlocked(command: string): string {
  return command.replace(/(?<=\bcargo [^;&|\n]*)--(locked|frozen)\b/g, (_, flag) =>
    flag === 'frozen' ? '--offline' : '',
  );
}

/** A runner stops at a file that it is given and cannot find. Given none, it would run every test. */
function withoutAbsentTests(command: string, folder: string, realFolder: string): string {
  return command.replace(PLAIN_ARGUMENTS, (list) => {
    const words = list.split(' ');
    const tests = words.filter((it) => isTestFile(it) && existsSync(join(realFolder, it)));
    const absent = tests.filter((it) => !existsSync(join(folder, it)));
    return absent.length < tests.length ? words.filter((it) => !absent.includes(it)).join(' ') : list;
  });
}
