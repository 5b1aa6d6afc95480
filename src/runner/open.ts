import { maxCostWarnings } from '../actions/config-terms.ts';
import { createLoop, type Draft, draftLoop, type NewLoop } from '../actions/create-loop.ts';
import { type Caller, locate } from '../actions/locate.ts';
import type { OpenLoop } from '../actions/open-loop.ts';
import { resumeLoop } from '../actions/resume-loop.ts';
import { loadConfig } from '../config/config-file.ts';
import type { LoopFlags, ResumeFlags } from '../config/loop-flags.ts';
import { placeOf } from '../git/place.ts';
import { takeSnapshot } from '../git/snapshot.ts';
import { union, userOnlyRefusal } from '../loop/amend.ts';
import { isFinal } from '../loop/ending.ts';
import { resumeCommand } from '../loop/mode.ts';
import { lines, present } from '../loop/text.ts';
import { type Ledger, ledgerExists } from '../store/ledger.ts';
import { claimCheckout } from '../store/runner-mark.ts';
import { Refusal, UsageError } from '../support/refusal.ts';
import { dollars } from '../views/format.ts';
import { Agent, type RoleCommands, requireCostReports, requireReview, withDefaultHost } from './agent.ts';
import { branchRemarks, commitObstacles, requireBranch, switchToBranch } from './commits/branch.ts';
import { requireTemplate } from './commits/message.ts';
import { jobObstacles, jobWarnings } from './jobs/obstacles.ts';
import { isParallel, type Settings, saveSettings, settingsFor } from './settings.ts';

/** A running loop that is ours to drive. Every refusal comes before the first write. */
interface Opened {
  open: OpenLoop;
  agent: Agent;
  settings: Settings;
  remarks: string[];
}

/** A run as it would begin. Nothing has been written. */
export interface RunPlan extends Draft {
  request: NewLoop;
  agent: Agent;
  settings: Settings;
  /** Each of these stops it from starting. */
  obstacles: string[];
}

type NewFlags = LoopFlags & Settings & { story?: string };

export function planRun({ cwd, id }: Caller, task: string, flags: NewFlags, commands: RoleCommands): RunPlan {
  const config = loadConfig(cwd, placeOf(cwd).worktree);
  const chosen = withDefaultHost(settingsFor(undefined, flags), config);
  const agent = new Agent(chosen, commands);
  const request: NewLoop = { flags, mode: 'runner', by: 'user', cwd, root: cwd, task, id, story: flags.story };
  const draft = draftLoop(request);
  const { loop, snapshot, prd } = draft;
  requireReview(chosen, loop.contract);
  const branch = chosen.commit ? (prd?.content.branchName ?? `ralph/${loop.id}`) : undefined;
  const settings = { ...chosen, branch, commitMessage: chosen.commitMessage ?? config.commitMessage };
  requireTemplate(settings.commitMessage);
  const obstacles = present(
    ledgerExists({ root: cwd, id: loop.id }) && `A loop named ${loop.id} exists already. Choose another --id.`,
    ...(branch ? commitObstacles(loop, branch) : []),
    ...(isParallel(settings) ? jobObstacles(loop, snapshot) : []),
    ...agent.obstacles(loop.folder),
  );
  const remarks = [
    ...draft.remarks,
    ...(branch ? branchRemarks(loop.place, branch) : []),
    ...(isParallel(settings) ? jobWarnings(loop, snapshot) : []),
    ...maxCostWarnings(config, chosen.host),
    ...agent.warnings(loop.folder),
  ];
  return { ...draft, remarks, request: { ...request, id: loop.id }, agent, settings, obstacles };
}

export function openNew({ request, loop, agent, settings, obstacles, remarks: planned }: RunPlan): Opened {
  refuseIfAny(obstacles);
  claimCheckout(loop.place.worktree, loop.id);
  if (settings.branch) switchToBranch(loop.place, settings.branch);
  const { open, remarks } = createLoop(request);
  saveSettings(open.ledger.ref, settings);
  open.ledger.update(({ baseline }) => [{ type: 'work-seen', tree: baseline.tree }]);
  return { open, agent, settings, remarks: union(remarks, planned) };
}

export function openAgain(
  caller: Caller,
  answer: string | undefined,
  flags: ResumeFlags & Settings,
  commands: RoleCommands,
): Opened {
  const ledger = locate(caller, { prefer: (loop) => loop.mode === 'runner' && !isFinal(loop.status) });
  const { ref, loop } = ledger;
  const [saved, given] = [settingsFor(ref, {}), settingsFor(ref, flags)];
  // The same agent goes on as it began, whatever the work has since done to the config.
  const isSameAgent = (saved.host ?? saved.agent) && saved.host === given.host && saved.agent === given.agent;
  const config = isSameAgent || flags.agent ? undefined : loadConfig(loop.folder, loop.place.worktree);
  const settings = config ? withDefaultHost(given, config) : given;
  const agent = new Agent(settings, commands);
  requireReview(settings, loop.contract);
  refuseIfAny(agent.obstacles(loop.folder));
  requireTemplate(settings.commitMessage);
  claimCheckout(loop.place.worktree, loop.id);
  refuseToTakeOver(ledger, settings);
  if (settings.commit && !settings.branch) {
    throw new UsageError('--commit and --jobs need a loop that began with one of them, on a clean tree.');
  }
  if (settings.branch && !isFinal(loop.status)) requireBranch(placeOf(loop.place.worktree), settings.branch);
  if (isParallel(settings)) refuseIfAny(jobObstacles(loop, takeSnapshot(loop.place.worktree, loop.baseline)));
  // With no runner's note of the agent's work, as after a session, that is the tree on which the loop ended.
  const tree = !loop.work.tree && (loop.ending?.standing?.tree ?? (loop.iteration === 0 && loop.baseline.tree));
  const open = resumeLoop(caller, { flags, answer, holder: { mode: 'runner' } }, ledger);
  if (tree) open.ledger.update(() => [{ type: 'work-seen', tree }]);
  saveSettings(ref, settings);
  const remarks = [...(config ? maxCostWarnings(config, settings.host) : []), ...agent.warnings(loop.folder)];
  return { open, agent, settings, remarks };
}

/** `resume --max-cost`. A runner that is at work reads the new cap before its next turn. */
export function setMaxCost({ actor }: Caller, { ref, loop }: Ledger, maxCost: number): void {
  if (actor === 'agent') throw userOnlyRefusal(`ralph-hooks resume ${loop.id} --max-cost ${maxCost}`);
  if (loop.mode !== 'runner') throw new UsageError(`--max-cost is for \`run\`, which does not drive loop ${loop.id}.`);
  const settings = settingsFor(ref, { maxCost });
  requireCostReports(settings);
  saveSettings(ref, settings);
}

function refuseIfAny(obstacles: string[]): void {
  if (obstacles.length > 0) throw new Refusal(lines(...obstacles));
}

function refuseToTakeOver({ loop }: Ledger, { maxCost }: Settings): void {
  if (loop.mode === 'verifier') {
    throw new Refusal(
      `Loop ${loop.id} is a --goal loop, which its agent drives. Start a new one: run --light --verify`,
    );
  }
  const spent = loop.dollars ?? 0;
  if (maxCost !== undefined && spent >= maxCost && !isFinal(loop.status)) {
    const more = `${resumeCommand(loop)} --max-cost ${Math.ceil(spent + maxCost)}`;
    throw new Refusal(`Loop ${loop.id} has spent ${dollars(spent)} of ${dollars(maxCost)}. Give it more: ${more}`);
  }
}
