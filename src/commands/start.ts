import { start as startLoop } from '../actions/start.ts';
import { ownerFor } from '../cli/caller.ts';
import { command, withNextStep } from '../cli/command.ts';
import { INPUT_FLAG, readInput } from '../cli/input.ts';
import { words } from '../config/flags.ts';
import { START_INPUT } from '../config/inputs.ts';
import { dropCheck, LOOP_FLAGS } from '../config/loop-flags.ts';
import { UsageError } from '../loop/refusal.ts';
import { armedText, contractText, unheldWarning } from '../views/agent/agent-prompt.ts';
import { statusJson } from '../views/json.ts';

export const start = command({
  name: 'start',
  args: '[task...]',
  summary: 'begin a loop, or add to the armed one',
  flags: {
    input: INPUT_FLAG,
    goal: {
      names: ['--goal'],
      help: 'begin a verifier loop, which `next` drives',
      value: words('goal', '"the tests pass"'),
    },
    ...LOOP_FLAGS,
    manual: { names: ['--manual'], help: '`next` drives the loop, even in a session' },
    dropCheck,
  },
  examples: [
    'start "fix the parser" --verify "npm test" --max-iterations 20',
    `start ${START_INPUT.example}`,
    'start --goal "the tests pass" --max-rounds 10 --id tests',
  ],
  run({ args, flags, caller }) {
    const { goal, manual } = flags;
    const task = args.length > 0 ? args.join(' ') : undefined;
    if (task && goal) throw new UsageError('Give a task or --goal, not both. Example: --goal "the tests pass"');
    const input = flags.input === undefined ? undefined : readInput(flags.input, START_INPUT);
    const { situation, created, remarks } = startLoop(caller, {
      task,
      goal,
      flags,
      manual,
      input,
      owner: ownerFor(caller),
    });
    if (!created) return withNextStep(situation, contractText(situation));

    const warning = goal || manual ? undefined : unheldWarning(situation.loop);
    const warnings = warning ? [...remarks, warning] : remarks;
    return { text: armedText(situation, remarks), json: { ...statusJson(situation), warnings }, warning };
  },
});
