import { configHost } from '../actions/config-terms.ts';
import { stepsIn } from '../checks/shell.ts';
import type { Config } from '../config/merge-configs.ts';
import type { Grant, Headless, ToolCall } from '../hosts/headless.ts';
import { HEADLESS, HEADLESS_IDS, type HeadlessId } from '../hosts/table.ts';
import type { Contract } from '../loop/contract.ts';
import type { HostUsed, Review } from '../loop/evidence.ts';
import type { Denial } from '../loop/run-state.ts';
import { present } from '../loop/text.ts';
import { commandName, findOnPath } from '../support/paths.ts';
import { UsageError } from '../support/refusal.ts';
import { isParallel, type Settings } from './settings.ts';

export type Role = 'agent' | 'architect';

export interface CommandLine {
  program: string;
  args: string[];
  shell: boolean;
  env?: NodeJS.ProcessEnv;
}

/** The first words of our commands that each role may run. */
export type RoleCommands = Record<Role, string[]>;
const READING_GIT = ['git diff', 'git log', 'git show', 'git status'];

/** What the flags left open is taken from the config. With no host named there either, it is the one installed. */
export function withDefaultHost(settings: Settings, config: Config): Settings {
  const host = settings.agent ? settings.host : (settings.host ?? configHost(config) ?? installedHost());
  const reportsCost = host && HEADLESS[host].reportsCost;
  return { ...settings, host, maxCost: settings.maxCost ?? (reportsCost ? config.maxCost : undefined) };
}

function installedHost(): HeadlessId {
  const found = HEADLESS_IDS.filter((id) => findOnPath(HEADLESS[id].program));
  if (found[0] && found.length === 1) return found[0];
  const choices = HEADLESS_IDS.join(', ');
  throw new UsageError(
    found.length > 1
      ? `Several hosts are installed (${found.join(', ')}). Choose one. Example: --host ${found[0]}`
      : `No host is on PATH (${choices}). Install one, or give a command that reads the prompt on stdin: --agent "<command>"`,
  );
}

export function requireCostReports({ host, maxCost }: Settings): void {
  if (maxCost === undefined || (host && HEADLESS[host].reportsCost)) return;
  throw new UsageError(
    `--max-cost cannot hold: ${host ?? 'an --agent command'} reports no cost. Use --max-iterations or --max-minutes.`,
  );
}

export function requireReview({ reviewHost }: Settings, { light }: Contract): void {
  if (!reviewHost || !light) return;
  throw new UsageError('--review-host has nothing to do: a light loop has no review. Leave out one of the two.');
}

/** Who takes the turns of one role. Without a `host`, it is the user's own command. */
interface Worker {
  name: string;
  id?: HeadlessId;
  host?: Headless;
  model?: string;
  hostArgs: string[];
  /** It reviews, and is not the host that does the work. */
  isSecondHost: boolean;
}

/** `--model` and `--host-arg` are in the working host's words, so they reach no other. */
function workersOf({ host, model, hostArg = [], reviewHost = host, reviewModel }: Settings): Record<Role, Worker> {
  const on = (id: HeadlessId | undefined): Pick<Worker, 'name' | 'id' | 'host'> =>
    id ? { name: HEADLESS[id].program, id, host: HEADLESS[id] } : { name: 'the agent' };
  const agent: Worker = { ...on(host), model, hostArgs: hostArg, isSecondHost: false };
  const architect: Worker =
    reviewHost === host
      ? { ...agent, model: reviewModel ?? model }
      : { ...on(reviewHost), model: reviewModel, hostArgs: [], isSecondHost: true };
  return { agent, architect };
}

function hostUsed(id: HeadlessId | undefined, model: string | undefined): HostUsed {
  return { host: id ?? null, model: model ?? null, reportsCost: Boolean(id && HEADLESS[id].reportsCost) };
}

function missingProgram({ host }: Worker, flag: string): string | undefined {
  if (!host || findOnPath(host.program)) return undefined;
  return `\`${host.program}\` is not on PATH. Install it, or choose another ${flag}.`;
}

function missingTrust({ name, host, hostArgs }: Worker, folder: string): string | undefined {
  const fix = host?.howToTrust?.(folder, process.env, hostArgs);
  return fix && `${name} works only in a folder that you trust, and ${folder} is not listed as one. ${fix}`;
}

/** What `run` starts for each role: a host that we know, or the user's own command. */
export class Agent {
  readonly workers: Record<Role, Worker>;

  constructor(
    private readonly settings: Settings,
    private readonly commands: RoleCommands,
  ) {
    const { host, agent, hostArg } = settings;
    if (host && agent) throw new UsageError('Give --host or --agent, not both. Example: --host claude');
    requireCostReports(settings);
    if (!host && hostArg?.length)
      throw new UsageError('--host-arg goes with --host. Put the flag in the --agent command.');
    this.workers = workersOf(settings);
  }

  /** Why the run must not start in the user's folder. */
  obstacles(folder: string): string[] {
    const { agent, architect } = this.workers;
    return present(
      missingProgram(agent, '--host'),
      architect.isSecondHost && missingProgram(architect, '--review-host'),
      // The copies are under the home folder, which the host may trust though it does not trust the project.
      isParallel(this.settings) && missingTrust(agent, folder),
    );
  }

  /** What the user should know before the first turn. */
  warnings(folder: string): string[] {
    const { agent, architect } = this.workers;
    const inCopies = isParallel(this.settings) && agent.host?.warningForCopies?.(folder, process.env);
    const isUncapped = this.settings.maxCost !== undefined && !architect.host?.reportsCost;
    return present(
      isUncapped && `--max-cost does not count the reviews: ${architect.name} reports no cost.`,
      inCopies && `Each job works in a copy under your home folder. Unless ${agent.name} trusts that, ${inCopies}`,
      // Only a warning, since the host may have trust from somewhere that we do not read.
      !isParallel(this.settings) && missingTrust(agent, folder),
      architect.isSecondHost && missingTrust(architect, folder),
    );
  }

  /** What a review records of who did the work and who judged it. */
  get hosts(): Review['hosts'] {
    const { agent, architect } = this.workers;
    const { earlierAgents = [] } = this.settings;
    if (!architect.isSecondHost && architect.model === agent.model) return undefined;
    return {
      architect: hostUsed(architect.id, architect.model),
      agent: [...earlierAgents.map(({ host, model }) => hostUsed(host, model)), hostUsed(agent.id, agent.model)],
    };
  }

  /** What a host lets this role do unasked. */
  grant(role: Role, { checks }: Contract): Grant {
    const spellings = [...new Set([commandName(), 'ralph-hooks'])];
    const ours = spellings.flatMap((name) => this.commands[role].map((word) => `${name} ${word}`));
    const isAgent = role === 'agent';
    // A check that the agent chose could be any command at all.
    const users = isAgent ? checks.filter(({ by }) => by !== 'agent') : [];
    return {
      edits: isAgent,
      commands: [...ours, ...READING_GIT],
      checks: users.flatMap(({ command }) => command.split(/\s+&&\s+/)),
      model: this.workers[role].model,
    };
  }

  commandLine(role: Role, contract: Contract, turn: Pick<Grant, 'maxDollars' | 'copyOf'>): CommandLine {
    const { host, model = '', hostArgs } = this.workers[role];
    if (!host) return { program: this.settings.agent ?? '', args: [], shell: true, env: { RALPH_HOOKS_MODEL: model } };
    const granted = { ...this.grant(role, contract), ...turn };
    const env = host.env?.(granted, process.env);
    return { program: host.program, args: host.args(granted, hostArgs), shell: false, env };
  }
}

/** Names the flag for the last program of the command, since `cd app && make` is denied for its `make`. */
export function denialOf(host: Headless | undefined, { label, command = '' }: ToolCall): Denial {
  const steps = stepsIn(command).filter(({ after, words }) => after !== '|' && words.length > 0);
  const [program, next = ''] = steps.at(-1)?.words ?? [];
  const prefix = present(program, /^[a-z][\w:-]*$/i.test(next) && next).join(' ');
  return { call: label, flag: prefix ? host?.allowFlag?.(prefix) : undefined };
}
