import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'jsonc-parser';
import type { Host } from '../hosts/setup.ts';
import { HOSTS } from '../hosts/table.ts';
import { readIfPresent } from '../support/files.ts';
import { nodeAt } from '../support/json-edit.ts';
import { dataFolder, findOnPath } from '../support/paths.ts';
import type { FileChange } from './file-change.ts';
import { selfTest } from './hook-command.ts';
import { installChanges } from './host-changes.ts';
import { Manifest } from './manifest.ts';
import { attempt } from './plan.ts';
import { homeRelative } from './report.ts';
import { installRuntime, isCodeCache, nodePathFile } from './runtime.ts';
import { SettingsFile } from './settings-file.ts';
import {
  HOOK_MARK,
  HOST_IDS,
  hasPlugin,
  hooksPath,
  isPresent,
  isRegistered,
  type Target,
  targetsAround,
  userTarget,
} from './targets.ts';

export interface Problem {
  kind: 'missing' | 'outdated' | 'broken' | 'untrusted' | 'twice' | 'off' | 'node' | 'self-test';
  problem: string;
  fix: string;
}

/** The runtime, or one host. `found` is shown when there is no problem. */
export interface Diagnosis {
  id: string;
  name: string;
  found: string;
  problems: Problem[];
}

const INSTALL = 'npx ralph-hooks install';
const NO_HOST: Diagnosis = {
  id: 'hosts',
  name: 'Hosts',
  found: '',
  problems: [
    {
      kind: 'missing',
      problem: 'No coding agent was found.',
      fix: `Install one, or run: ${INSTALL} --host <one of ${HOST_IDS}>`,
    },
  ],
};

/** Changes nothing. */
export function diagnose(cwd: string, allowed: readonly string[], named?: Host[]): Diagnosis[] {
  const registered = (host: Host): Target[] =>
    targetsAround(host, cwd).filter((target) => attempt(() => isRegistered(target)).result);
  const hosts = named ?? HOSTS.filter((host) => isPresent(host) || registered(host).length > 0);
  if (hosts.length === 0) return [NO_HOST];
  const [caller] = hosts.flatMap(registered);
  const runtime = caller ? [diagnoseRuntime(reinstall(caller))] : [];
  return [...runtime, ...hosts.map((host) => diagnoseHost(host, targetsAround(host, cwd), allowed))];
}

/** In the scope that is in use, so that following the advice registers nothing twice. */
function reinstall({ host, scope }: Target): string {
  return `Run: ${INSTALL} --host ${host.id}${scope === 'project' ? ' --project' : ''}`;
}

function diagnoseRuntime(fix: string): Diagnosis {
  const { result: changes = [], problem } = attempt(() => installRuntime(false));
  const stale = changes.find(({ path }) => path !== nodePathFile() && !isCodeCache(path));
  const problems: Problem[] = problem ? [{ kind: 'broken', problem, fix }] : [];
  if (stale) problems.push(staleProblem(stale, fix));

  const node = readIfPresent(nodePathFile())?.trim();
  if (node && !existsSync(node)) {
    const effect = findOnPath('node') ? 'a host without Node on its PATH cannot' : 'with none on PATH, no host can';
    problems.push({
      kind: 'node',
      problem: `The Node seen at install (${node}) is gone, so ${effect} run the hooks.`,
      fix,
    });
  }
  if (process.env.RALPH_HOOKS === '0') {
    problems.push({ kind: 'off', problem: 'RALPH_HOOKS=0 switches the hooks off.', fix: 'Unset RALPH_HOOKS.' });
  }
  return {
    id: 'runtime',
    name: 'Runtime',
    found: `current, in ${homeRelative(dataFolder())}, with Node at ${node}`,
    problems,
  };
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
    const places = [
      ...registered.map(({ scope }) => `${scope} settings`),
      ...(targets.some(hasPlugin) ? ['the plugin'] : []),
    ];
    for (const target of targets) new SettingsFile(hooksPath(target), host.setup.allowsComments);
    const problems = [
      ...countProblems(host, places),
      ...targets.flatMap(switchedOff),
      ...registered.flatMap((target) => registrationProblems(target, allowed)),
    ];
    const tested = registered.length > 0 ? '; current; its hooks run' : '';
    return { found: `installed through ${places.join(' and ')}${tested}`, problems };
  });
  const broken: Problem = { kind: 'broken', problem: problem ?? '', fix: `Then run: ${INSTALL} --host ${id}` };
  return { id, name, ...(result ?? { found: '', problems: [broken] }) };
}

function countProblems({ id }: Host, places: string[]): Problem[] {
  if (places.length === 0)
    return [{ kind: 'missing', problem: 'The hooks are not installed.', fix: `Run: ${INSTALL} --host ${id}` }];
  if (places.length === 1) return [];
  const problem = `The hooks are registered twice (${places.join(', ')}). A stop still counts once, but takes longer.`;
  const fix = `Keep one. Run: ralph-hooks uninstall --host ${id}${places.includes('user settings') ? '' : ' --project'}`;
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

function switchedOff({ host, folder }: Target): Problem[] {
  return (host.setup.switches ?? []).flatMap((off) => {
    const path = join(folder, off.file);
    const text = readIfPresent(path) ?? '';
    const setting =
      'line' in off ? off.line.exec(text)?.[0].trim() : holds(text, off.at, off.value) && `"${off.at.join('.')}"`;
    return setting
      ? [{ kind: 'off', problem: `${setting} switches the hooks off.`, fix: `Change it in ${homeRelative(path)}.` }]
      : [];
  });
}

function holds(text: string, at: string[], value: unknown): boolean {
  const node = nodeAt(text, at);
  return Boolean(node && (node.children ?? [node]).some((each) => each.value === value));
}

function untrusted(target: Target): Problem[] {
  const { trust, userStep = '' } = target.host.setup;
  if (!trust) return [];
  const path = hooksPath(target);
  const spellings = [path, realpathSync(path), hooksPath({ ...target, folder: realpathSync(target.folder) })];
  // In TOML, as in JSON, a backslash in a quoted key is doubled.
  const record = readIfPresent(join(userTarget(target.host).folder, trust.file))?.replaceAll('\\\\', '\\') ?? '';
  const events = Object.entries<unknown>(parse(readIfPresent(path) ?? '')?.hooks ?? {}).filter(([event, groups]) => {
    const position = [groups].flat().findIndex((group) => JSON.stringify(group).includes(HOOK_MARK));
    return position >= 0 && !spellings.some((each) => record.includes(trust.key(each, event, position)));
  });
  const problem = `These hooks are not trusted yet, so they are skipped: ${events.map(([event]) => event).join(', ')}.`;
  return events.length > 0 ? [{ kind: 'untrusted', problem, fix: userStep }] : [];
}
