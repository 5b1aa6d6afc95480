import { createLoop } from '../actions/create-loop.ts';
import { type Caller, locate } from '../actions/locate.ts';
import type { OpenLoop } from '../actions/open-loop.ts';
import { resumeLoop } from '../actions/resume-loop.ts';
import type { LoopFlags, ResumeFlags } from '../config/loop-flags.ts';
import { isFinal } from '../loop/ending.ts';
import { resumeCommand } from '../loop/mode.ts';
import { Refusal } from '../loop/refusal.ts';
import type { Ledger } from '../store/ledger.ts';
import { liveRunner } from '../store/runner-mark.ts';
import { dollars } from '../views/format.ts';
import { type Agent, agentOf, type RoleCommands, withAgentChosen } from './agent.ts';
import { type Settings, saveSettings, settingsFor } from './settings.ts';

/** A running loop that is ours to drive. Everything that can refuse has had its say before the first write. */
export interface Opened {
  open: OpenLoop;
  agent: Agent;
  settings: Settings;
  remarks: string[];
}

export function openNew(
  { cwd, id }: Caller,
  task: string,
  flags: LoopFlags & Settings,
  commands: RoleCommands,
): Opened {
  const settings = withAgentChosen(settingsFor(undefined, flags));
  const agent = agentOf(settings, commands);
  const terms = { flags, mode: 'runner', by: 'user', cwd, root: cwd } as const;
  const { open, remarks } = createLoop({ ...terms, task, id });
  saveSettings(open.ledger.ref, settings);
  return { open, agent, settings, remarks };
}

export function openAgain(
  caller: Caller,
  answer: string | undefined,
  flags: ResumeFlags & Settings,
  commands: RoleCommands,
): Opened {
  const ledger = locate(caller, { prefer: (loop) => loop.mode === 'runner' && !isFinal(loop.status) });
  const settings = withAgentChosen(settingsFor(ledger.ref, flags));
  const agent = agentOf(settings, commands);
  refuseToTakeOver(ledger, settings);
  const open = resumeLoop(caller, { flags, answer, holder: { mode: 'runner' } }, ledger);
  saveSettings(ledger.ref, settings);
  return { open, agent, settings, remarks: [] };
}

function refuseToTakeOver({ ref, loop }: Ledger, { maxCost }: Settings): void {
  const pid = liveRunner(ref);
  if (pid) throw new Refusal(`Process ${pid} is running loop ${loop.id}. Watch it with: ralph-hooks status --watch`);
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
