import { locate } from '../actions/locate.ts';
import { OpenLoop } from '../actions/open-loop.ts';
import { runChecks } from '../actions/run-checks.ts';
import { command, type Outcome, withNextStep } from '../cli/command.ts';
import { say, warn } from '../cli/output.ts';
import { interruption } from '../cli/terminal.ts';
import { anyText, flag, option, positiveNumber, repeated } from '../config/flags.ts';
import { PROOF_FLAGS } from '../config/loop-flags.ts';
import { agentShell } from '../hosts/table.ts';
import { type CheckOutcome, isPass } from '../loop/check-status.ts';
import { DEFAULT_TIMEOUT_SECONDS } from '../proof/check-runner.ts';
import { Ledger } from '../store/ledger.ts';
import { hasSlowChecks, noteSlowChecks, readVerifyFile, removeVerifyFile } from '../store/verify-file.ts';
import { EXIT } from '../support/refusal.ts';
import { stallWarning, whileVerifying } from '../views/agent/step.ts';
import {
  comparisonText,
  isUnproven,
  outcomeJson,
  outcomeText,
  scoreText,
  survivorsSeen,
  survivorsText,
} from '../views/agent/verify.ts';
import { statusJson } from '../views/json.ts';
import { activityListeners, HEARTBEAT_MS, Heartbeat } from './heartbeat.ts';
import { detach, follow, resumableRun, runWorker, type StateBeforeRun } from './verify-detached.ts';

/** How much of a host's limit we use. The rest is for Node to start and for the answer. */
const SHARE_OF_LIMIT = 0.75;
/** A later run may take three times as long, since it also runs the checks on two other trees. */
const SLOW_SHARE = 0.25;

export const verify = command({
  name: 'verify',
  summary: "run the loop's checks",
  flags: {
    only: repeated('--only', 'one check, by its command or number', anyText('check', '1')),
    force: flag('--force', 'also run a check that has passed on this tree'),
    repeat: PROOF_FLAGS.repeat,
    timeout: option('--timeout', `seconds for each check (default ${DEFAULT_TIMEOUT_SECONDS})`, positiveNumber('3600')),
    // Given to the detached process.
    worker: flag('--worker', ''),
  },
  access: 'checks',
  examples: ['verify', 'verify --only "npm test" --force'],
  async run({ flags: { only, force, repeat, timeout, worker }, caller, json }) {
    const options = { only, force, repeat, timeout };
    if (worker) return runWorker(OpenLoop.running(caller), options);
    const ledger = locate(caller);
    const limits = agentShell(process.env)?.host.shellLimits?.(process.env, ledger.ref.root) ?? {};
    const { totalMs, backgroundMs, silentMs = Infinity } = limits;
    const onOutcome = json ? undefined : (outcome: CheckOutcome): void => say(outcomeText(outcome));

    // The run may itself have ended the loop since the last call.
    const waiting = readVerifyFile(ledger.ref) && OpenLoop.of(ledger, caller.cwd);
    const request = JSON.stringify(options);
    const earlier = waiting && resumableRun(waiting, request);
    const open = earlier ? waiting : OpenLoop.running(caller, ledger);
    const before = earlier?.before ?? stateBeforeRun(open);
    const heartbeat = new Heartbeat(Math.min(HEARTBEAT_MS, silentMs / 3), json ? warn : say, earlier?.startedAt);
    // With a total limit, `verify` returns before a heartbeat is needed, and prints the same line.
    if (totalMs) heartbeat.stop();
    // A generous limit is worth a second process, which Esc does not end, only once the checks have proved slow.
    const slow = backgroundMs ? setTimeout(noteSlowChecks, backgroundMs * SLOW_SHARE, ledger.ref) : undefined;
    const limitMs = totalMs ?? (earlier || hasSlowChecks(ledger.ref) ? backgroundMs : undefined);
    try {
      if (!earlier && !limitMs) {
        removeVerifyFile(ledger.ref);
        const listeners = { ...activityListeners(heartbeat.onActivity), onOutcome };
        return report(open, before, await runChecks(open, { ...options, ...listeners, signal: interruption() }));
      }
      const started = earlier ?? detach(ledger.ref, request, before);
      const run = await follow(ledger.ref, started, (limitMs ?? Infinity) * SHARE_OF_LIMIT, heartbeat.onActivity);
      if (!run.outcomes) return stillRunningOutcome(open, heartbeat);
      removeVerifyFile(ledger.ref);
      for (const outcome of run.outcomes) onOutcome?.(outcome);
      return report(OpenLoop.of(Ledger.open(ledger.ref), caller.cwd), before, run.outcomes);
    } finally {
      clearTimeout(slow);
      heartbeat.stop();
    }
  },
});

function stateBeforeRun({ loop, situation }: OpenLoop): StateBeforeRun {
  const hadUnproven = [...loop.comparisons.values()].some((it) => isUnproven(loop, it));
  return {
    hadUnproven,
    survivors: survivorsSeen(loop),
    detail: loop.runs.length > 0 ? situation.step.detail : undefined,
  };
}

function stillRunningOutcome({ situation }: OpenLoop, heartbeat: Heartbeat): Outcome {
  const { text, json } = withNextStep(whileVerifying(situation, Date.now()), heartbeat.text);
  return { text, json: { ...json, passed: false, still_running: true, results: [] }, exit: EXIT.open };
}

function report({ loop, situation }: OpenLoop, before: StateBeforeRun, outcomes: CheckOutcome[]): Outcome {
  const passed = outcomes.every((it) => it.kind === 'held' || isPass(it));
  const { step } = situation;
  // The agent has read the criteria of the story that it is working on.
  const isSameStory = step.stage === 'story' && step.detail === before.detail;
  const { text } = withNextStep(
    { ...situation, step: isSameStory ? { ...step, detail: undefined } : step },
    comparisonText(situation, !before.hadUnproven),
    survivorsText(loop, situation.seen.tree, before.survivors),
    scoreText(loop),
    stallWarning(loop),
  );
  return {
    text,
    json: { ...statusJson(situation), passed, results: outcomes.map(outcomeJson) },
    exit: loop.ending ? EXIT.stop : passed ? EXIT.fine : EXIT.open,
  };
}
