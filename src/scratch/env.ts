import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { REDIRECTING } from '../git/git.ts';
import { replaceFile } from '../support/files.ts';
import { DEFAULT_HOSTS } from './databases.ts';

/**
 * An editable install in an environment that is not copied imports the real tree. Python runs this file at start-up,
 * once it has read the installs, so it serves whichever interpreter a check picks.
 */
const SITE_CUSTOMIZE = `import os, sys

def redirect(real, scratch):
    def is_inside(folder, path):
        return (os.path.realpath(path) + os.sep).startswith(os.path.realpath(folder) + os.sep)

    def moved(path):
        if isinstance(path, list):
            return [moved(it) for it in path]
        if not os.path.isabs(path) or not is_inside(real, path):
            return path
        if is_inside(real, os.path.dirname(sys.prefix)) and is_inside(sys.prefix, path):
            return path
        return scratch + os.path.realpath(path)[len(real):]

    # The next one goes first: in a copy of a copy, it leads from the real tree to the first copy.
    sys.path[:] = [path for path in sys.path if path != os.path.dirname(__file__)]
    ours = sys.modules.pop("sitecustomize")
    try:
        import sitecustomize
    except ImportError:
        sys.modules["sitecustomize"] = ours

    sys.path[:] = [moved(path) for path in sys.path]
    finders = [module for name, module in sys.modules.items() if name.startswith("__editable__")]
    for finder in finders + sys.meta_path:
        for name in ("MAPPING", "NAMESPACES", "_redirections"):
            table = getattr(finder, name, None)
            if isinstance(table, dict):
                table.update({key: moved(path) for key, path in table.items()})
`;

/** An environment with nothing that leads out of the copy. `adapt` is given each variable as `NAME=value`. */
export function scratchEnv(
  base: NodeJS.ProcessEnv,
  { real, root, home }: Record<'real' | 'root' | 'home', string>,
  adapt: (text: string) => string,
  keepsAddresses = false,
): NodeJS.ProcessEnv {
  const env: NodeJS.ProcessEnv = {};
  for (const [name, value = ''] of Object.entries(base)) {
    // Quoted, so that a value with spaces is read whole.
    const adapted = adapt(`${name}="${value}"`)
      .slice(name.length + 1)
      .replace(/^"(.*)"$/s, '$1');
    env[name] = REDIRECTING.test(name) ? undefined : adapted;
  }
  const support = join(home, 'python');
  const call = `redirect(${JSON.stringify(real)}, ${JSON.stringify(root)})`;
  replaceFile(join(support, 'sitecustomize.py'), `${SITE_CUSTOMIZE}\n${call}\n`);
  // Cargo would leave what it built from the other tree in a folder that the user's config names.
  const target = join(existsSync(join(root, 'Cargo.toml')) ? root : home, 'target');
  return {
    ...env,
    ...(!keepsAddresses && DEFAULT_HOSTS),
    CARGO_TARGET_DIR: target,
    CARGO_BUILD_BUILD_DIR: target,
    PYTHONPATH: [support, env.PYTHONPATH].filter(Boolean).join(delimiter),
    // Python would take a `.pyc` for an edit of the same size in the same second.
    PYTHONDONTWRITEBYTECODE: '1',
    // The dependencies are there already, and installing them again would need the network.
    UV_NO_SYNC: '1',
    pnpm_config_verify_deps_before_run: 'false',
    // Where the copy refuses other machines, npm's look for an update would count as a try for a server.
    npm_config_update_notifier: 'false',
  };
}
