import { OpenLoop } from '../actions/open-loop.ts';
import { runChecks } from '../actions/run-checks.ts';
import { DEFAULT_TIMEOUT_SECONDS } from '../actions/test-runs.ts';
import { command, withNextStep } from '../cli/command.ts';
import { say } from '../cli/output.ts';
import { interruption } from '../cli/terminal.ts';
import { positiveNumber, words } from '../config/flags.ts';
import { PROOF_FLAGS } from '../config/loop-flags.ts';
import { EXIT } from '../loop/refusal.ts';
import { stallWarning } from '../views/agent/step.ts';
import {
  type CheckOutcome,
  comparisonText,
  isPass,
  isUnproven,
  outcomeJson,
  outcomeText,
  scoreText,
} from '../views/agent/verify.ts';
import { statusJson } from '../views/json.ts';

export const verify = command({
  name: 'verify',
  summary: "run the loop's checks",
  flags: {
    only: {
      names: ['--only'],
      help: 'one check, by its command or number; repeatable',
      value: words('check', '1'),
      repeats: true,
    },
    force: { names: ['--force'], help: 'also run a check that has passed on this tree' },
    repeat: PROOF_FLAGS.repeat,
    timeout: {
      names: ['--timeout'],
      help: `seconds for each check (default ${DEFAULT_TIMEOUT_SECONDS})`,
      value: positiveNumber('3600'),
    },
  },
  access: 'checks',
  examples: ['verify', 'verify --only "npm test" --force'],
  async run({ flags, caller, json }) {
    const open = OpenLoop.running(caller);
    const onOutcome = json ? undefined : (outcome: CheckOutcome): void => say(outcomeText(outcome));
    const hadUnproven = [...open.loop.comparisons.values()].some((it) => isUnproven(open.loop, it));
    const before = open.loop.runs.length > 0 ? open.situation.step : undefined;
    const outcomes = await runChecks(open, { ...flags, signal: interruption(), onOutcome });
    const passed = outcomes.every((it) => it.kind === 'held' || isPass(it));
    const { loop } = open;
    const { step } = open.situation;
    // The agent has read the criteria of the story that it is working on.
    const isSameStory = step.stage === 'story' && step.detail === before?.detail;
    const outcome = withNextStep(
      { ...open.situation, step: isSameStory ? { ...step, detail: undefined } : step },
      comparisonText(open.situation, !hadUnproven),
      scoreText(loop),
      stallWarning(loop),
    );
    return {
      text: outcome.text,
      json: { ...statusJson(open.situation), passed, results: outcomes.map(outcomeJson) },
      exit: open.loop.ending ? EXIT.stop : passed ? EXIT.fine : EXIT.open,
    };
  },
});
