import type { StartInput } from '../config/inputs.ts';
import type { LoopFlags } from '../config/loop-flags.ts';
import type { Contract, Owner } from '../loop/contract.ts';
import { isOpen } from '../loop/ending.ts';
import type { LoopEvent } from '../loop/events.ts';
import type { Situation } from '../loop/judge.ts';
import { agentMayGoOn } from '../loop/mode.ts';
import { Refusal } from '../loop/refusal.ts';
import type { Loop } from '../loop/state.ts';
import { loopById } from '../store/find.ts';
import type { Ledger } from '../store/ledger.ts';
import { isInside } from '../support/paths.ts';
import { usersCall } from '../views/ending.ts';
import { amendment } from './amend.ts';
import type { Terms } from './contract.ts';
import { createLoop } from './create-loop.ts';
import { intakeEvents } from './intake.ts';
import { type Caller, find, locate } from './locate.ts';
import { OpenLoop } from './open-loop.ts';

export interface StartRequest {
  task?: string;
  goal?: string;
  flags: LoopFlags & { dropCheck?: string[] };
  /** `next` drives the loop, even in a session. */
  manual?: boolean;
  input?: StartInput;
  owner?: Owner;
}

export interface StartResult {
  situation: Situation;
  created: boolean;
  remarks: string[];
}

/** On an armed loop this only adds. Otherwise it creates the loop. */
export function start(caller: Caller, request: StartRequest): StartResult {
  const { input } = request;
  const task = request.goal ?? request.task ?? input?.task ?? '';
  const terms: Terms = {
    flags: flagsWith(request),
    goal: request.goal !== undefined,
    by: caller.actor,
    cwd: caller.cwd,
    root: caller.cwd,
  };
  const more = (loop: Loop): LoopEvent[] => (input ? intakeEvents(loop, input, caller.actor) : []);

  const current = find({ ...caller, id: undefined }, { looking: true, lenient: true });
  const armed = armedLoop(caller, current, task);
  if (armed) {
    const open = OpenLoop.running(caller, armed);
    const asked = { ...terms, root: armed.ref.root, flags: { ...terms.flags, dropCheck: request.flags.dropCheck } };
    open.add((loop) => [
      ...visualByIntake(loop.contract, input),
      ...amendment(loop, asked, request.manual),
      ...more(loop),
    ]);
    open.lookAgain();
    return { situation: open.situation, created: false, remarks: [] };
  }

  const predecessor = caller.actor === 'agent' ? unfinished(current) : undefined;
  if (caller.actor === 'agent' && terms.flags.selfReview && request.owner?.witnessesReview) {
    throw new Refusal('Only the user can pass --self-review. Start without it: the architect subagent reviews.');
  }
  // An agent that has gone into a subfolder leaves no second state folder there.
  const home =
    predecessor ?? (caller.session && current && isInside(current.loop.folder, caller.cwd) ? current : undefined);
  const { open, remarks } = createLoop({
    ...terms,
    root: home?.ref.root ?? caller.cwd,
    task,
    id: caller.id,
    driver: request.owner && !terms.goal && !request.manual ? 'hook' : 'manual',
    owner: request.owner,
    predecessor,
    andThen: (loop) => [...visualByIntake(loop.contract, input), ...more(loop)],
  });
  return { situation: open.situation, created: true, remarks };
}

/** The intake's checks and references count as if they were flags. */
function flagsWith({ flags, input }: StartRequest): LoopFlags {
  const visual = typeof input?.visual === 'object' ? input.visual : {};
  return {
    ...flags,
    verify: [...(flags.verify ?? []), ...(input?.checks ?? [])],
    image: [...(flags.image ?? []), ...(visual.reference_images ?? [])],
    imagesDir: flags.imagesDir ?? visual.images_dir,
    url: flags.url ?? visual.url,
  };
}

function visualByIntake({ visual }: Contract, input: StartInput | undefined): LoopEvent[] {
  return input?.visual && !visual ? [{ type: 'amended', by: 'agent', changes: { visual: { images: [] } } }] : [];
}

/** The running loop that this `start` is about, if it is about one. */
function armedLoop(caller: Caller, current: Ledger | undefined, task: string): Ledger | undefined {
  const running = current?.loop.status === 'running' ? current : undefined;
  const isHeld = running?.loop.driver === 'hook' && (caller.session !== undefined || caller.actor === 'agent');
  if (running && isHeld && caller.id && caller.id !== running.loop.id && caller.session) {
    throw new Refusal(`This session holds loop ${running.loop.id}. Finish that one, or leave out --id to add to it.`);
  }
  if (!caller.id) return running && (isHeld || !task || task === running.loop.contract.task) ? running : undefined;

  const ref = loopById(caller.id, caller.cwd);
  // Worktrees side by side may each use the same name.
  if (!ref || !(isInside(ref.root, caller.cwd) || ref.id === current?.loop.id)) return undefined;
  const named = locate(caller);
  const isSame = !task || task === named.loop.contract.task || named.loop.driver === 'hook' || named.loop.unattended;
  if (isOpen(named.loop.status) && isSame) return named;
  const orPrune = caller.actor === 'user' ? ', or clear ended loops with `list --prune --older-than 0`' : '';
  throw new Refusal(`A loop named ${caller.id} exists already (${named.loop.status}). Choose another --id${orPrune}.`);
}

/** Starting over is no way round an ending, nor to a clean baseline. */
function unfinished(current: Ledger | undefined): Ledger | undefined {
  const { ending, owner } = current?.loop ?? {};
  if (!current || !ending || ending.status === 'passed' || !owner?.hooked) return undefined;
  if (agentMayGoOn(current.loop)) return current;
  throw new Refusal(usersCall(current.loop));
}
