import type { Caller } from '../actions/locate.ts';
import { command } from '../cli/command.ts';
import { say, show } from '../cli/output.ts';
import { displayFor } from '../cli/run-display.ts';
import { interruption } from '../cli/terminal.ts';
import {
  anyText,
  type FlagTable,
  type FlagValues,
  flag,
  oneOf,
  option,
  optionalText,
  positiveNumber,
  repeated,
  wholeNumber,
} from '../config/flags.ts';
import { LOOP_FLAGS, RESUME_FLAGS } from '../config/loop-flags.ts';
import { HEADLESS_IDS } from '../hosts/table.ts';
import { lines } from '../loop/text.ts';
import { DEFAULT_TIMEOUT_SECONDS } from '../proof/check-runner.ts';
import { drive } from '../runner/drive.ts';
import { previewOf } from '../runner/dry-run.ts';
import { notify } from '../runner/on-end.ts';
import { openAgain, openNew, planRun } from '../runner/open.ts';
import { Run } from '../runner/run.ts';
import { RUN_DEFAULTS } from '../runner/settings.ts';
import { EXIT, Refusal, UsageError } from '../support/refusal.ts';
import { contractText } from '../views/agent/agent-prompt.ts';
import { statusJson } from '../views/json.ts';
import { receipt } from '../views/user/receipt.ts';
import { previewText } from '../views/user/run-preview.ts';

/** These make sense only before a loop exists. */
const NEW_FLAGS = {
  story: option('--story', 'do only this story of the PRD', anyText('story', 'US-002')),
  dryRun: flag('--dry-run', 'show what would run and what would go wrong, and start nothing'),
  ...LOOP_FLAGS,
} satisfies FlagTable;

const FLAGS = {
  host: option('--host', `${HEADLESS_IDS.join(', ')} (default: the only one on PATH)`, oneOf('host', HEADLESS_IDS)),
  agent: option('--agent', 'any command that reads the prompt on stdin', anyText('command', '"./my-agent.sh"')),
  hostArg: repeated('--host-arg', 'one more argument for the host', anyText('argument', '--model=sonnet')),
  model: option('--model', "the model, as the host spells it (default: the host's)", anyText('name', 'sonnet')),
  reviewHost: option('--review-host', 'another host for the architect', oneOf('host', HEADLESS_IDS)),
  reviewModel: option('--review-model', "the architect's model, as its host spells it", anyText('name', 'opus')),
  keepGoing: flag('--keep-going', 'set aside a story that stalls, is blocked or asks, and take the next'),
  commit: flag('--commit', 'work on a branch, with one commit for each story'),
  commitMessage: option(
    '--commit-message',
    "the subject of each commit, with the story's {id} and {title}",
    anyText('template', '"feat: {title} ({id})"'),
  ),
  jobs: option('--jobs', 'stories at a time, each in a copy of the project; implies --commit', wholeNumber('3')),
  setup: option('--setup', 'a command that prepares each of those copies', anyText('command', '"npm ci"')),
  resume: option(
    '--resume',
    'go on with a loop; words after -- answer its question',
    optionalText('id', 'fix-the-parser-3f2a'),
  ),
  maxCost: option('--max-cost', 'dollars for the whole loop, where the host reports cost', positiveNumber('20')),
  turnMinutes: option(
    '--turn-minutes',
    `time for one turn of the agent or the architect (default ${RUN_DEFAULTS.turnMinutes})`,
    positiveNumber('90'),
  ),
  timeout: option(
    '--timeout',
    `seconds for each check that the runner runs (default ${DEFAULT_TIMEOUT_SECONDS})`,
    positiveNumber('3600'),
  ),
  maxRetries: option(
    '--max-retries',
    `API errors in a row to wait out (default ${RUN_DEFAULTS.maxRetries})`,
    wholeNumber('30', 0),
  ),
  retryWait: option(
    '--retry-wait',
    `seconds before the first retry, then doubled (default ${RUN_DEFAULTS.retryWait})`,
    positiveNumber('30'),
  ),
  onEnd: option(
    '--on-end',
    'a command to run at any ending, with details in RALPH_HOOKS_* variables',
    anyText('command', '"./notify.sh"'),
  ),
  ...NEW_FLAGS,
  ...RESUME_FLAGS,
} satisfies FlagTable;

export const run = command({
  name: 'run',
  args: '[task...]',
  summary: 'work unattended, with a fresh context each iteration',
  flags: FLAGS,
  examples: [
    'run --host claude --verify "npm test" --max-cost 20 -- "fix the parser"',
    'run --host codex --prd prd.json --verify "npm test" --keep-going --commit',
    'run --prd prd.json --verify "npm test" --jobs 3 --setup "npm ci" --dry-run',
    'run --agent "./my-agent.sh" --light --verify "make test" -- "fix the build"',
    'run --resume -- "Use Postgres"',
  ],
  async run({ args, flags, caller, json, commandsWith }) {
    // Nobody is there to allow a rollback, and it loses nothing.
    const commands = {
      agent: [...commandsWith('reads', 'records', 'checks'), 'rollback'],
      architect: commandsWith('reads'),
    };
    validateUsage(caller, flags);
    const typed = args.join(' ');
    const plan = flags.resume ? undefined : planRun(caller, typed, flags, commands);
    if (plan && flags.dryRun) {
      const preview = previewOf(plan);
      return { text: previewText(preview), json: preview, exit: plan.obstacles.length > 0 ? EXIT.refused : EXIT.fine };
    }

    const signal = interruption();
    const id = typeof flags.resume === 'string' ? flags.resume : caller.id;
    const { open, agent, settings, remarks } = plan
      ? openNew(plan)
      : openAgain({ ...caller, id }, typed.trim() || undefined, flags, commands);
    const onBranch = settings.branch ? `, on the branch ${settings.branch}` : '';
    const { agent: worker, architect } = agent.workers;
    const reviewed = architect.isSecondHost ? ` and reviewed by ${architect.name}` : '';
    if (!json)
      say(
        lines(
          `Loop ${open.loop.id}, worked by ${worker.name}${reviewed}${onBranch}.`,
          contractText(open.situation),
          ...remarks,
        ),
      );

    const display = displayFor(open, json);
    const trouble = await drive(new Run(open, agent, settings, display), signal).finally(display.close);

    const { loop, situation } = open;
    const ending = loop.ending
      ? receipt(loop, loop.ending)
      : `Loop ${loop.id} has moved to a session, and goes on there.`;
    show({ text: ending, json: { type: 'result', ...statusJson(situation) } }, json);
    const warning = lines(trouble, settings.onEnd && loop.ending && notify(settings.onEnd, open.ledger));
    return { warning, exit: loop.status === 'passed' ? EXIT.fine : EXIT.stop };
  },
});

function validateUsage(caller: Caller, flags: FlagValues<typeof FLAGS>): void {
  if (caller.actor === 'agent') {
    throw new Refusal(
      "`run` starts agents and runs checks outside the host's permissions, so only the user starts it.",
    );
  }
  const { resume } = flags;
  const [fitting, other] = resume ? [RESUME_FLAGS, NEW_FLAGS] : [NEW_FLAGS, RESUME_FLAGS];
  const [, misplaced] = Object.entries(other).find(([key]) => key in flags && !(key in fitting)) ?? [];
  if (misplaced) {
    const place = resume ? 'is for a new loop, and --resume takes up an old one' : 'goes with --resume';
    throw new UsageError(`${misplaced.names[0]} ${place}. Example: ralph-hooks run --resume --add 10`);
  }
}
