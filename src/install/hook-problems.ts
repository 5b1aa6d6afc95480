import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'jsonc-parser';
import type { Host } from '../hosts/setup.ts';
import { readIfPresent } from '../support/files.ts';
import { nodeAt } from '../support/json-edit.ts';
import { recordedNode } from '../support/node-version.ts';
import { findOnPath } from '../support/paths.ts';
import { attempt } from './plan.ts';
import { homeRelative } from './report.ts';
import { SettingsFile } from './settings-file.ts';
import {
  HOOK_MARK,
  hasPlugin,
  hooksPath,
  isRegistered,
  runtimeOf,
  type Target,
  targetsAbove,
  targetsAround,
  userTarget,
} from './targets.ts';

export interface Problem {
  kind:
    | 'missing'
    | 'outdated'
    | 'broken'
    | 'untrusted'
    | 'twice'
    | 'off'
    | 'node'
    | 'self-test'
    | 'git'
    | 'config'
    | 'sample-loop';
  problem: string;
  fix: string;
}

export const INSTALL = 'npx ralph-hooks install';

/**
 * Why this host would not run our Stop hook in this folder. Empty when it would. `hookHasRun`: one of our hooks has
 * run in the session. It starts no program, since an agent's sandbox would make a working hook look broken.
 */
export function whyHooksWillNotRun(host: Host, cwd: string, hookHasRun: boolean): Problem[] {
  const { result, problem = '' } = attempt(() => {
    const targets = targetsAbove(host, cwd);
    const off = [...switchedOffByVariable(host), ...targetsAround(host, cwd).flatMap(switchedOff)];
    if (targets.some(hasPlugin)) return off;
    const registered = targets.filter(isRegistered);
    // A plugin that is named on the command line leaves no trace in the settings.
    if (registered.length === 0) return hookHasRun ? off : [...off, notInstalled(host)];
    const each = registered.map((target) => [
      ...unreadable(target),
      ...untrusted(target, hookHasRun),
      ...runtimeGone(target),
    ]);
    return [...off, ...(each.every((problems) => problems.length > 0) ? (each[0] ?? []) : [])];
  });
  return result ?? [broken(host, problem)];
}

export function notInstalled({ id }: Host): Problem {
  return { kind: 'missing', problem: 'The hooks are not installed.', fix: `Run: ${INSTALL} --host ${id}` };
}

export function broken({ id }: Host, problem: string): Problem {
  return { kind: 'broken', problem, fix: `Then run: ${INSTALL} --host ${id}` };
}

/** In the scope that is in use, so that following the advice registers nothing twice. */
export function reinstall({ host, scope }: Target): string {
  return `Run: ${INSTALL} --host ${host.id}${scope === 'project' ? ' --project' : ''}`;
}

export function unreadable(target: Target): Problem[] {
  const path = hooksPath(target);
  const { problem } = attempt(() => path.endsWith('.json') && new SettingsFile(path, target.host.setup.allowsComments));
  return problem ? [broken(target.host, problem)] : [];
}

function runtimeGone(target: Target): Problem[] {
  const fix = reinstall(target);
  const gone = ['hooks/launch.sh', 'dist/stop.cjs', 'dist/stop-main.cjs']
    .map((name) => join(runtimeOf(target), name))
    .find((path) => !existsSync(path));
  if (gone) return [{ kind: 'missing', problem: `${homeRelative(gone)} is missing.`, fix }];
  const hasNode = existsSync(recordedNode() ?? '') || findOnPath('node');
  return hasNode ? [] : [{ kind: 'node', problem: 'The Node seen at install is gone, and none is on PATH.', fix }];
}

export function switchedOffByVariable({ setup }: Host): Problem[] {
  const ours = { problem: 'RALPH_HOOKS=0 switches the hooks off.', fix: 'Unset RALPH_HOOKS.' };
  const theirs = Object.entries(setup.offVariables ?? {}).flatMap(([name, it]) =>
    /^(1|true)$/i.test(process.env[name] ?? '') ? it : [],
  );
  return [...(process.env.RALPH_HOOKS === '0' ? [ours] : []), ...theirs].map((it) => ({ kind: 'off', ...it }));
}

export function switchedOff({ host, folder }: Target): Problem[] {
  return (host.setup.offSwitches ?? []).flatMap((off) => {
    const path = join(folder, off.file);
    const text = readIfPresent(path) ?? '';
    const setting =
      'line' in off ? off.line.exec(text)?.[0].trim() : hasValue(text, off.at, off.value) && `"${off.at.join('.')}"`;
    return setting
      ? [{ kind: 'off', problem: `${setting} switches the hooks off.`, fix: `Change it in ${homeRelative(path)}.` }]
      : [];
  });
}

function hasValue(text: string, at: string[], value: unknown): boolean {
  const node = nodeAt(text, at);
  return Boolean(node && (node.children ?? [node]).some((each) => each.value === value));
}

export function untrusted(target: Target, hookHasRun = false): Problem[] {
  const { trust, userStep = '' } = target.host.setup;
  if (!trust) return [];
  const path = hooksPath(target);
  const spellings = [path, realpathSync(path), hooksPath({ ...target, folder: realpathSync(target.folder) })];
  // In TOML, as in JSON, a backslash in a quoted key is doubled.
  const record = readIfPresent(join(userTarget(target.host).folder, trust.file))?.replaceAll('\\\\', '\\') ?? '';
  const ours = Object.entries<unknown>(parse(readIfPresent(path) ?? '')?.hooks ?? {})
    .map(([event, groups]) => ({
      event,
      position: [groups].flat().findIndex((group) => JSON.stringify(group).includes(HOOK_MARK)),
    }))
    .filter(({ position }) => position >= 0);
  const events = ours.filter(
    ({ event, position }) => !spellings.some((each) => record.includes(trust.key(each, event, position))),
  );
  // A hook ran though none is trusted: the host was told to skip that check.
  if (hookHasRun && events.length === ours.length) return [];
  const problem = `These hooks are not trusted yet, so they are skipped: ${events.map(({ event }) => event).join(', ')}.`;
  return events.length > 0 ? [{ kind: 'untrusted', problem, fix: userStep }] : [];
}
