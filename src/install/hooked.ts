import { join } from 'node:path';
import { userFolder } from '../hosts/additions.ts';
import type { Host } from '../hosts/host.ts';
import { readIfPresent } from '../support/files.ts';
import { ancestorsOf } from '../support/paths.ts';

/** Every hook command that we write, or that an older version wrote, names the runtime's folder. */
export const HOOK_MARK = '.local/share/ralph-hooks/';

/** Whether the user's settings, or those of a project around `folder`, register our hooks with this host. */
export function isHooked({ setup }: Host, folder: string): boolean {
  const projects = ancestorsOf(folder).map((root) => join(root, setup.folders.project));
  return [userFolder(setup.folders, process.env), ...projects].some((each) =>
    readIfPresent(join(each, setup.hooksFile))?.includes(HOOK_MARK),
  );
}
