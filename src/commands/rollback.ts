import { existsSync } from 'node:fs';
import { rollBack } from '../actions/checkpoints.ts';
import { type Caller, locate } from '../actions/locate.ts';
import { OpenLoop } from '../actions/open-loop.ts';
import { command } from '../cli/command.ts';
import { flag } from '../config/flags.ts';
import { placeOf } from '../git/place.ts';
import { checkpointName, checkpointNamed } from '../loop/checkpoints.ts';
import type { Loop } from '../loop/state.ts';
import { storiesDone } from '../loop/story.ts';
import { counted, lines, shellWord, someOf } from '../loop/text.ts';
import { liveRunner } from '../store/runner-mark.ts';
import { Refusal, UsageError } from '../support/refusal.ts';
import { stepText } from '../views/agent/step.ts';
import { resumeAdvice } from '../views/ending.ts';
import { agentCommand } from '../views/format.ts';
import { statusJson } from '../views/json.ts';
import { checkpointLabel } from '../views/user/checkpoints.ts';

/** It has no `access`: it replaces files, so no host is told to allow it unasked. */
export const rollback = command({
  name: 'rollback',
  args: '[story|checkpoint|start]',
  summary: 'put the files back as they were at a checkpoint',
  flags: { undo: flag('--undo', 'bring back the tree from before the last rollback') },
  examples: ['rollback US-003', 'rollback c4', 'rollback start', 'rollback --undo'],
  run({ args: [name], flags: { undo }, caller }) {
    if (undo ? name !== undefined : name === undefined) {
      throw new UsageError('Name a story, a checkpoint or `start`, or give --undo. Example: rollback US-003');
    }
    const open = openForRollback(caller);
    const before = storiesDone(open.loop.stories).map(({ id }) => id);
    const { length: saved } = open.loop.history.checkpoints;
    const target = checkpointNamed(open.loop, name ?? undoTarget(open.loop));
    const { othersFiles } = open.loop.work;
    const { changes, skipped } = rollBack(open, target, caller.actor, undo);
    const files = changes.map(({ path }) => path);
    const yours = undo ? [] : files.filter((path) => othersFiles.has(path));

    const { loop, situation } = open;
    const reopened = loop.stories.filter(({ id, passes }) => !passes && before.includes(id)).map(({ id }) => id);
    const kept = loop.history.checkpoints[saved];
    const wayBack = kept && agentCommand(loop, `rollback ${undo ? checkpointName(kept) : '--undo'}`);
    return {
      text: lines(
        `${kept ? 'Back' : 'Already'} at ${checkpointName(target)}: ${checkpointLabel(target)}.`,
        files.length > 0 && `${counted(files.length, 'file')} restored or removed: ${someOf(files, 5)}`,
        yours.length > 0 && `Among them, with edits that were not the agent's: ${someOf(yours, 20)}`,
        skipped.length > 0 && `Left as they are, being ignored, too large to save or a clone: ${someOf(skipped, 5)}`,
        reopened.length > 0 && `Reopened: ${someOf(reopened, 10)}`,
        kept && `The tree as it was is saved as ${checkpointName(kept)}. To get it back: ${wayBack}`,
        caller.actor === 'agent' ? stepText(situation) : resumeAdvice(loop),
      ),
      json: {
        ...statusJson(situation),
        restored: checkpointName(target),
        saved: kept ? checkpointName(kept) : null,
        files,
        skipped,
        reopened,
      },
    };
  },
});

function openForRollback(caller: Caller): OpenLoop {
  if (caller.actor === 'agent') return OpenLoop.running(caller);
  const ledger = locate(caller);
  if (liveRunner(ledger.ref)) {
    throw new Refusal(`An agent is at work on these files. Stop it first: ralph-hooks pause ${ledger.loop.id}`);
  }
  const { branch, worktree } = ledger.loop.place;
  // A running loop follows its agent to a new branch. After the ending, another branch holds other work.
  if (ledger.loop.ending && branch && existsSync(worktree) && placeOf(worktree).branch !== branch) {
    throw new Refusal(
      `Loop ${ledger.loop.id} worked on another branch. Go there first: git switch ${shellWord(branch)}`,
    );
  }
  return OpenLoop.of(ledger, caller.cwd);
}

function undoTarget({ id, history: { undoTo } }: Loop): string {
  if (undoTo === undefined) throw new Refusal(`Loop ${id} has no rollback that stands, so there is nothing to undo.`);
  return checkpointName({ number: undoTo });
}
