import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { configHost, maxCostWarnings } from '../actions/config-terms.ts';
import { configChecks, missingFolders } from '../checks/config-checks.ts';
import { loadConfig } from '../config/config-file.ts';
import { Git, INSTALL_GIT, OLDEST_GIT } from '../git/git.ts';
import { placeOf } from '../git/place.ts';
import type { Host } from '../hosts/setup.ts';
import { HOSTS } from '../hosts/table.ts';
import { present } from '../loop/text.ts';
import { nodePathFile, nodeTooOld, recordedNode } from '../support/node-version.ts';
import { dataFolder, INSTALLED_COMMAND, portableRelative } from '../support/paths.ts';
import { alwaysText } from './always.ts';
import type { FileChange } from './file-change.ts';
import { selfTest } from './hook-command.ts';
import {
  broken,
  INSTALL,
  notInstalled,
  type Problem,
  reinstall,
  switchedOff,
  switchedOffByVariable,
  unreadable,
  untrusted,
} from './hook-problems.ts';
import { installChanges } from './host-changes.ts';
import { Manifest } from './manifest.ts';
import { attempt } from './plan.ts';
import { homeRelative } from './report.ts';
import { installRuntime, isCodeCache, newerInstalled } from './runtime.ts';
import { diagnoseSampleLoop } from './sample-loop.ts';
import { HOST_IDS, hasPlugin, isPresent, isRegistered, runtimeOf, type Target, targetsAround } from './targets.ts';

/** The runtime, or one host. `found` is shown when there is no problem. */
export interface Diagnosis {
  id: string;
  name: string;
  found: string;
  problems: Problem[];
  warnings?: string[];
}

const NO_LOOP = 'No loop can start here until that is fixed.';
const NO_HOST = failing('Hosts', {
  kind: 'missing',
  problem: 'No coding agent was found.',
  fix: `Install one, or run: ${INSTALL} --host <one of ${HOST_IDS}>`,
});

/** Changes nothing. A question about named hosts gets no sample loop. */
export function diagnose(cwd: string, allowed: readonly string[], named?: Host[]): Diagnosis[] {
  const diagnoses = diagnoseSetup(cwd, allowed, named);
  return named || diagnoses.some(({ id }) => id === 'git') ? diagnoses : [...diagnoses, diagnoseSampleLoop()];
}

function diagnoseSetup(cwd: string, allowed: readonly string[], named?: Host[]): Diagnosis[] {
  const registered = (host: Host): Target[] =>
    targetsAround(host, cwd).filter((target) => attempt(() => isRegistered(target)).result);
  const hosts = named ?? HOSTS.filter((host) => isPresent(host) || registered(host).length > 0);
  const project = diagnoseProject(cwd);
  if (hosts.length === 0) return [NO_HOST, ...project];
  const [caller] = hosts.flatMap(registered);
  const newer = newerInstalled();
  // An older copy would call every file outdated, and advise a downgrade.
  if (newer) return [failing('Runtime', { kind: 'outdated', problem: newer, fix: `Run: ${INSTALLED_COMMAND} doctor` })];
  const runtime = caller ? [diagnoseRuntime(caller)] : [];
  return [...runtime, ...hosts.map((host) => diagnoseHost(host, targetsAround(host, cwd), allowed)), ...project];
}

function failing(name: string, problem: Problem): Diagnosis {
  return { id: name.toLowerCase(), name, found: '', problems: [problem] };
}

/** What would keep a loop from starting in this folder. */
function diagnoseProject(cwd: string): Diagnosis[] {
  const banner = attempt(() => Git.in(cwd).attempt(['--version']).stdout.toString()).result;
  const git = banner?.match(/\d+\.\d+/)?.[0];
  if (git && git.localeCompare(OLDEST_GIT, 'en', { numeric: true }) < 0)
    return [failing('Git', { kind: 'git', problem: `Git ${git} is too old.`, fix: INSTALL_GIT })];
  const place = attempt(() => placeOf(cwd));
  if (!place.result) return [failing('Git', { kind: 'git', problem: place.problem ?? '', fix: NO_LOOP })];
  const found = attempt(() => alwaysText(cwd)).result;
  return [
    ...diagnoseConfig(cwd, place.result.worktree),
    ...(found ? [{ id: 'always', name: 'Always', found, problems: [] }] : []),
  ];
}

function diagnoseConfig(folder: string, worktree: string): Diagnosis[] {
  const { result, problem = '' } = attempt(() => {
    const config = loadConfig(folder, worktree);
    return { config, checks: configChecks(config, { folder, worktree }) };
  });
  if (!result) return [failing('Config', { kind: 'config', problem, fix: NO_LOOP })];
  const { config, checks } = result;
  if (config.files.length === 0) return [];
  const host = attempt(() => configHost(config));
  if (host.problem)
    return [failing('Config', { kind: 'config', problem: host.problem, fix: 'Until then, `run` needs --host.' })];
  const found = `valid (${config.files.map((path) => portableRelative(folder, path)).join(', ')})`;
  const idleCap = host.result ? maxCostWarnings(config, host.result) : [];
  const warnings = [...config.warnings, ...missingFolders(checks, worktree), ...idleCap];
  return [{ id: 'config', name: 'Config', found, problems: [], warnings }];
}

function diagnoseRuntime(target: Target): Diagnosis {
  if (runtimeOf(target) !== dataFolder())
    return { id: 'runtime', name: 'Runtime', found: "the project's own copy", problems: [] };
  const fix = reinstall(target);
  const { result: changes = [], problem } = attempt(() => installRuntime(false));
  const stale = changes.find(({ path }) => path !== nodePathFile() && !isCodeCache(path));
  const problems: Problem[] = problem ? [{ kind: 'broken', problem, fix }] : [];
  if (stale) problems.push(staleProblem(stale, fix));

  const node = recordedNode();
  const nodeProblem = node && problemWithNode(node);
  if (nodeProblem) problems.push({ kind: 'node', problem: nodeProblem, fix });
  const found = `current, in ${homeRelative(dataFolder())}, with Node at ${node}`;
  return { id: 'runtime', name: 'Runtime', found, problems };
}

function problemWithNode(node: string): string | undefined {
  if (node === process.execPath) return undefined;
  if (!existsSync(node)) return `The Node seen at install (${node}) is gone, so the hooks depend on the host's PATH.`;
  return nodeTooOld(spawnSync(node, ['--version'], { encoding: 'utf8' }).stdout?.trim().slice(1), node);
}

function staleProblem({ path, before, after }: FileChange, fix: string): Problem {
  if (before === undefined) return { kind: 'missing', problem: `${homeRelative(path)} is missing.`, fix };
  if (before === after) return { kind: 'broken', problem: `${homeRelative(path)} is not executable.`, fix };
  return { kind: 'outdated', problem: `${homeRelative(path)} is not as this version writes it.`, fix };
}

function diagnoseHost(host: Host, targets: Target[], allowed: readonly string[]): Diagnosis {
  const { id, name } = host;
  const { result, problem } = attempt(() => {
    const registered = targets.filter(isRegistered);
    const places = present(
      ...registered.map(({ scope }) => `${scope} settings`),
      targets.some(hasPlugin) && 'the plugin',
    );
    const unparsed = targets.flatMap(unreadable);
    if (unparsed.length > 0) return { found: '', problems: unparsed };
    const problems = [
      ...registrationCountProblems(host, places),
      ...switchedOffByVariable(host),
      ...targets.flatMap(switchedOff),
      ...registered.flatMap((target) => registrationProblems(target, allowed)),
    ];
    const tested = registered.length > 0 ? '; current; its hooks run' : '';
    return { found: `installed through ${places.join(' and ')}${tested}`, problems };
  });
  return { id, name, ...(result ?? { found: '', problems: [broken(host, problem ?? '')] }) };
}

function registrationCountProblems(host: Host, places: string[]): Problem[] {
  if (places.length === 0) return [notInstalled(host)];
  if (places.length === 1) return [];
  const problem = `The hooks are registered twice (${places.join(', ')}). A stop still counts once, but takes longer.`;
  const fix = `Keep one. Run: ralph-hooks uninstall --host ${host.id}${places.includes('user settings') ? '' : ' --project'}`;
  return [{ kind: 'twice', problem, fix }];
}

function registrationProblems(target: Target, allowed: readonly string[]): Problem[] {
  const fix = reinstall(target);
  const [stale] = installChanges(target, { allowed }, new Manifest());
  const failure = selfTest(target);
  const problems: Problem[] = [];
  if (stale) problems.push(staleProblem(stale, fix));
  if (failure) problems.push({ kind: 'self-test', problem: failure, fix });
  return [...problems, ...untrusted(target)];
}
