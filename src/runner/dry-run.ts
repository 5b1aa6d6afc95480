import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { commandsIn } from '../checks/shell.ts';
import { grantedCommands } from '../hosts/headless.ts';
import { gatesOf } from '../loop/gates/table.ts';
import type { Loop } from '../loop/state.ts';
import { nextStory, type Story } from '../loop/story.ts';
import { present } from '../loop/text.ts';
import { findOnPath } from '../support/paths.ts';
import type { RunPreview } from '../views/user/run-preview.ts';
import type { Agent } from './agent.ts';
import type { RunPlan } from './open.ts';
import { RUN_DEFAULTS, type Settings } from './settings.ts';

/** What a shell runs itself, so that no file of that name need be on PATH. */
const BUILT_IN = /^(?:cd|export|set|unset|source|exit|eval|ulimit|umask|trap|wait|read|[.:[]|\[\[)$/;

/** What `run --dry-run` shows. It runs no check and no agent. */
export function previewOf({ loop, agent, settings, obstacles, remarks }: RunPlan): RunPreview {
  const { contract } = loop;
  const { program, args } = agent.commandLine('agent', contract, { maxDollars: settings.maxCost });
  const grant = agent.grant('agent', contract);
  const { turnMinutes = RUN_DEFAULTS.turnMinutes, jobs = 1 } = settings;
  const order = storyOrder(loop.stories, jobs);
  return {
    host: settings.host ?? null,
    command: [program, ...args],
    model: settings.model ?? null,
    review_host: contract.light ? null : (agent.workers.architect.id ?? null),
    review_model: contract.light ? null : (agent.workers.architect.model ?? null),
    allowed_commands: agent.workers.agent.host?.allowFlag ? grantedCommands(grant) : null,
    host_args: settings.hostArg ?? [],
    checks: contract.checks,
    gates: gatesOf(loop).map(({ name }) => name),
    stories: order.map((wave) => wave.map(({ id, title }) => ({ id, title }))),
    max_iterations: contract.maxIterations,
    max_minutes: contract.maxMinutes,
    turn_minutes: turnMinutes,
    max_cost: settings.maxCost ?? null,
    branch: settings.branch ?? null,
    jobs,
    keep_going: Boolean(settings.keepGoing),
    problems: obstacles,
    warnings: [...remarks, ...risks(loop, agent, settings, order.flat().length)],
  };
}

/** The stories that would be worked on together, if each took as long as the others. */
function storyOrder(stories: Story[], jobs: number): Story[][] {
  const state = stories.map((story) => ({ ...story }));
  const waves: Story[][] = [];
  while (nextStory(state)) {
    const wave: Story[] = [];
    for (let story = nextStory(state); story && wave.length < jobs; story = nextStory(state))
      wave.push(Object.assign(story, { blockedBy: 'a job' }));
    for (const story of wave) story.passes = true;
    waves.push(wave);
  }
  return waves;
}

function risks({ contract, folder }: Loop, { workers }: Agent, settings: Settings, stories: number): string[] {
  const { checks, maxIterations } = contract;
  const programs = present(...checks.map(({ command }) => command), settings.agent, settings.setup, settings.onEnd)
    .flatMap(commandsIn)
    .flatMap(([program = '']) => (BUILT_IN.test(program) || program.includes('/') ? [] : program));
  const missing = [...new Set(programs)].filter(
    (program) => !findOnPath(program) && !existsSync(join(folder, 'node_modules/.bin', program)),
  );
  return present(
    ...missing.map((program) => `\`${program}\` is not on PATH.`),
    checks.length === 0 && 'No check was found, so the agent chooses its own. Add: --verify "<command>"',
    stories > maxIterations && `Each story takes an iteration, so ${stories} do not fit in ${maxIterations}.`,
    workers.agent.host?.reportsCost &&
      settings.maxCost === undefined &&
      'Nothing limits the cost. Example: --max-cost 20',
  );
}
