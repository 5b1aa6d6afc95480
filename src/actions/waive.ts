import type { LoopEvent } from '../loop/events.ts';
import type { Waiver } from '../loop/evidence.ts';
import { isReadOnly, openFindings } from '../loop/findings.ts';
import type { Situation } from '../loop/judge.ts';
import { Refusal } from '../loop/refusal.ts';
import type { Loop } from '../loop/state.ts';
import type { FindingItem, Observation } from '../loop/tree.ts';
import { prdDrift } from '../plans/prd-drift.ts';
import type { Caller } from './locate.ts';
import { OpenLoop } from './open-loop.ts';
import { prdPath } from './update-ledger.ts';

const OR_BLOCK = 'Undo your own changes; if they are needed, `block --reason` and let the user decide.';

/** Clears the items listed at this moment, in sight of the reviewer and the user. */
export function waive(caller: Caller, finding: Waiver['finding'], reason: string): Situation {
  if (finding === 'protected')
    throw new Refusal(`The user protected these paths, so this cannot be waived. ${OR_BLOCK}`);
  const open = OpenLoop.running(caller);
  open.requireTree();
  open.add((loop) => {
    const waiver = { finding, items: itemsOf(finding, loop, open.seen), reason, by: caller.actor };
    const events: LoopEvent[] = [{ type: 'waived', waiver }];
    const stories = finding === 'stories-dropped' && prdDrift(loop.stories, prdPath(open.ledger.ref, loop)).current;
    return stories ? [...events, { type: 'stories-replaced', stories }] : events;
  });
  open.lookAgain();
  return open.situation;
}

function itemsOf(finding: Waiver['finding'], loop: Loop, seen: Observation): FindingItem[] {
  if (finding === 'read_only' && isReadOnly(loop)) {
    if (loop.contract.readOnly === 'flag')
      throw new Refusal(`--read-only was given, so this cannot be waived. ${OR_BLOCK}`);
    return [{ key: 'read_only', label: 'the wording of the task forbade changes' }];
  }
  const open = openFindings(loop, seen);
  const items = open.find(({ kind }) => kind === finding)?.items;
  if (items) return items;
  throw new Refusal(
    `There is no open ${finding} finding to waive. Open: ${open.map(({ kind }) => kind).join(', ') || 'none'}.`,
  );
}
