import { spawnSync } from 'node:child_process';
import { win32 } from 'node:path';
import { HOOK_NAMES, type HookName } from '../hosts/host.ts';
import { HOOK_MARK, hasOwnCopy, PROJECT_COPY, type Target } from './targets.ts';

/** The command contains no version, so an upgrade does not make a host ask to trust it again. */
export function hookCommand(target: Target, hook: HookName, platform: string = process.platform): string {
  return platform === 'win32' ? windowsCommand(target, hook) : posixCommand(target, hook);
}

function posixCommand(target: Target, hook: HookName): string {
  const { host, scope } = target;
  const launch = (folder: string): string =>
    // A teammate may lack the runtime, and should see no error.
    `sh "${folder}hooks/launch.sh" ${hook} ${host.id} ${scope}${scope === 'project' ? ' 2>/dev/null' : ''}`;
  const top = host.setup.projectVariable
    ? `$${host.setup.projectVariable}`
    : '$(git rev-parse --show-toplevel 2>/dev/null)';
  const run = launch(`$HOME/${HOOK_MARK}`) + (hasOwnCopy(target) ? ` || ${launch(`${top}/${PROJECT_COPY}/`)}` : '');
  if (host.setup.needsReply) return `${hasOwnCopy(target) ? `(${run})` : run} | grep . || echo '{}'`;
  // A missing script makes sh exit with 2 or 127, which hosts read as "keep the agent working". 1 is only a warning.
  return `${run} || exit ${scope === 'project' ? 0 : 1}`;
}

/** Begins with a bare word, since PowerShell takes a leading quoted path for a string. */
function windowsCommand(target: Target, hook: HookName): string {
  const { host, scope, root, folder } = target;
  const script = `${HOOK_MARK}dist/${hook}.cjs`;
  const words = `${host.id} ${scope}`;
  if (scope === 'project') {
    // With no blank, shell operator or double quote, the code needs quoting only where quotes work.
    const ownCopy = hasOwnCopy(target) ? `try{require('ralph-hooks/dist/${hook}.cjs')}catch{}` : '';
    const code = `try{require(require('os').homedir()+'/${script}')}catch{${ownCopy}}`;
    return `node -e ${host.setup.keepsQuotes ? code : `"${code}"`} ralph-hooks ${words}`;
  }
  const path = win32.join(root, script);
  // It cannot take a quoted path. It runs hooks in its own folder, and the relative path from there has no spaces.
  if (host.setup.keepsQuotes) return `node ${forward(win32.relative(folder, path))} ${words}`;
  return `node ${quoted(forward(path))} ${words}`;
}

const forward = (path: string): string => path.replaceAll('\\', '/');

/** Double quotes suit PowerShell, cmd and Git Bash alike, unless PowerShell would expand something between them. */
function quoted(path: string): string {
  return /[$`]/.test(path) ? `'${path.replace(/['‘’]/g, '$&$&')}'` : `"${path}"`;
}

/**
 * Runs each command that we write for the host, through a shell, and says what the first to fail printed.
 * The text comes from us and never from the settings, which a cloned project could fill with anything.
 */
export function selfTest(target: Target): string | undefined {
  const { projectVariable } = target.host.setup;
  const env = {
    ...process.env,
    ...(projectVariable && { [projectVariable]: target.root }),
    RALPH_HOOKS_SELFTEST: '1',
    RALPH_HOOKS: undefined,
    RALPH_HOOKS_LOOP: undefined,
  };
  for (const hook of HOOK_NAMES.filter((name) => target.host.read[name])) {
    const options = { shell: true, cwd: target.folder, env, input: '{}', encoding: 'utf8', timeout: 30_000 } as const;
    const { stdout, stderr, error } = spawnSync(hookCommand(target, hook), options);
    if (stdout?.includes('ralph-hooks ok')) continue;
    // A hook that leaves without reading its input breaks the pipe, which says nothing about why it left.
    const failure = error && !error.message.includes('EPIPE') ? error.message : 'it printed nothing';
    const output = `${stderr ?? ''}${stdout ?? ''}`.trim() || failure;
    return `The ${hook} hook does not run: ${output.split('\n').slice(0, 5).join(' ').slice(0, 400)}`;
  }
  return undefined;
}
