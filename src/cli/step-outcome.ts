import type { Situation } from '../loop/judge.ts';
import { stepText } from '../views/agent/step.ts';
import { statusJson } from '../views/json.ts';
import { lines } from '../views/text.ts';
import { receipt } from '../views/user/receipt.ts';
import type { Outcome } from './command.ts';

/** What was done, the receipt if that ended the loop, and the next step, so that no call is spent on asking. */
export function withNextStep(situation: Situation, ...done: (string | false | undefined)[]): Outcome {
  const { loop } = situation;
  return {
    text: lines(...done, loop.ending && receipt(loop, loop.ending), stepText(situation)),
    json: statusJson(situation),
  };
}
