import { type Caller, locate } from '../actions/locate.ts';
import { OpenLoop } from '../actions/open-loop.ts';
import { resumeLoop } from '../actions/resume-loop.ts';
import { ownerFor } from '../cli/caller.ts';
import { type Command, command, type Outcome, withNextStep } from '../cli/command.ts';
import { REASON_FLAG, reasonOf } from '../cli/input.ts';
import { anyText, option, positiveNumber } from '../config/flags.ts';
import { RESUME_FLAGS } from '../config/loop-flags.ts';
import type { Exit } from '../loop/ending.ts';
import { resumeCommand } from '../loop/mode.ts';
import { lines } from '../loop/text.ts';
import { closeJobs } from '../runner/jobs/save-work.ts';
import { setMaxCost } from '../runner/open.ts';
import { liveRunner } from '../store/runner-mark.ts';
import { UsageError } from '../support/refusal.ts';
import { restoredText, runningOpening } from '../views/agent/agent-prompt.ts';
import { stepText } from '../views/agent/step.ts';
import { endedLine } from '../views/ending.ts';
import { dollars } from '../views/format.ts';
import { statusJson } from '../views/json.ts';
import { receipt } from '../views/user/receipt.ts';

function endLoop(caller: Caller, exit: Omit<Exit, 'by'>): Outcome {
  const ledger = locate(caller);
  const situation = OpenLoop.end(caller, exit, ledger);
  const { loop } = situation;
  // A runner that is alive closes its own jobs.
  if (caller.actor === 'user' && !liveRunner(ledger.ref)) closeJobs(ledger);
  const outcome = withNextStep(situation);
  if (caller.actor === 'user' && loop.ending) return { ...outcome, text: receipt(loop, loop.ending) };
  return loop.status === 'waiting' ? { ...outcome, text: lines(endedLine(loop), stepText(situation)) } : outcome;
}

export const ask = command({
  name: 'ask',
  args: '<question...>',
  summary: "wait for the user's answer",
  access: 'records',
  examples: ['ask "Which database?"'],
  run({ args, caller }) {
    const reason = args.join(' ');
    if (!reason.trim()) throw new UsageError('The question is blank. Example: ralph-hooks ask "Which database?"');
    return endLoop(caller, { status: 'waiting', reason });
  },
});

export const block = command({
  name: 'block',
  summary: 'end unfinished: something outside stops the work',
  flags: {
    reason: REASON_FLAG,
    tried: option('--tried', 'what was tried', anyText('text', '"The mock server"')),
    needs: option('--needs', 'what would let it go on', anyText('text', '"A key"')),
  },
  access: 'records',
  examples: ['block --reason "No API key" --tried "The mock server" --needs "A key"'],
  run: ({ flags, caller }) =>
    endLoop(caller, { status: 'blocked', reason: reasonOf(flags), tried: flags.tried, needs: flags.needs }),
});

export const fail = command({
  name: 'fail',
  summary: 'end unfinished: it cannot be done as asked',
  flags: { reason: REASON_FLAG },
  access: 'records',
  examples: ['fail --reason "The two requirements conflict"'],
  run: ({ flags, caller }) => endLoop(caller, { status: 'failed', reason: reasonOf(flags) }),
});

function endCommand(status: 'paused' | 'cancelled', help: Pick<Command, 'name' | 'aliases' | 'summary'>): Command {
  return command({
    ...help,
    args: '[id]',
    flags: { reason: REASON_FLAG },
    access: 'records',
    examples: [help.name, `${help.name} fix-the-parser-3f2a`],
    run: ({ args: [id], flags, caller }) =>
      endLoop({ ...caller, id: id ?? caller.id }, { status, reason: flags.reason ?? '' }),
  });
}

export const pause = endCommand('paused', { name: 'pause', summary: 'stop the loop for now' });
export const cancel = endCommand('cancelled', { name: 'cancel', aliases: ['abort'], summary: 'end the loop for good' });

export const resume = command({
  name: 'resume',
  args: '[id]',
  summary: 'go on with an unfinished loop',
  flags: {
    ...RESUME_FLAGS,
    maxCost: option('--max-cost', 'a new cap in dollars for `run`, even while it works', positiveNumber('40')),
    answer: option('--answer', 'the answer to a waiting question', anyText('text', '"Use Postgres"')),
  },
  access: 'records',
  examples: ['resume', 'resume --add 10 --verify "npm run lint"'],
  run({ args: [id], flags, caller }) {
    const named = { ...caller, id: id ?? caller.id };
    if (flags.maxCost !== undefined) {
      const ledger = locate(named);
      setMaxCost(caller, ledger, flags.maxCost);
      const { situation, loop } = OpenLoop.of(ledger, caller.cwd);
      const advice = liveRunner(ledger.ref) ? '' : ` To go on: ${resumeCommand(loop)}`;
      const hasOtherFlags = Object.keys(RESUME_FLAGS).some((key) => key in flags) || flags.answer;
      const text = `Loop ${loop.id} may now spend ${dollars(flags.maxCost)}, and has spent ${dollars(loop.dollars ?? 0)}.`;
      if (!hasOtherFlags) return { text: text + advice, json: statusJson(situation) };
    }
    const owner = caller.actor === 'user' ? ownerFor(caller) : undefined;
    const holder = owner && ({ mode: 'hook', owner } as const);
    const { situation, loop } = resumeLoop(named, { flags, answer: flags.answer, holder });
    const toUser = `${runningOpening(loop)} Tell the agent in its session to go on.`;
    const isRemote = caller.actor === 'user' && loop.mode === 'hook';
    return { text: isRemote ? toUser : restoredText(situation, runningOpening(loop)), json: statusJson(situation) };
  },
});

export const wait = command({
  name: 'wait',
  summary: 'allow one stop for a background task or a scheduled wake-up',
  flags: { reason: REASON_FLAG },
  access: 'records',
  examples: ['wait --reason "the release build"'],
  run: ({ flags, caller }) => ({
    text: 'Next: end your turn. If the host does not wake you when the task ends, the loop sends you back to check on it.',
    json: statusJson(OpenLoop.running(caller).add(() => [{ type: 'wait-asked', reason: reasonOf(flags) }]).situation),
  }),
});
