import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { FILE_MARK } from '../install/file-change.ts';
import { shellWord } from '../loop/text.ts';
import { ifWritable, readIfPresent, replaceFile } from '../support/files.ts';
import { dataFolder, installedCommandPath } from '../support/paths.ts';
import type { HookContext } from './context.ts';

/** Where nobody ran `install`, a project's own copy runs the hooks. The skill and the allow rules still name our command. */
export function provideCommand({ registration }: HookContext): void {
  if (registration !== 'project' || existsSync(join(dataFolder(), 'dist', 'cli.cjs'))) return;
  const path = installedCommandPath();
  const [node, cli] = [process.execPath, join(__dirname, 'cli.cjs')].map(shellWord);
  const [before, after] = [readIfPresent(path), `#!/bin/sh\n# ${FILE_MARK}.\nexec ${node} ${cli} "$@"\n`];
  if (before === after || (before !== undefined && !before.includes(FILE_MARK))) return;
  ifWritable(() => replaceFile(path, after, { mode: 0o755 }));
}
