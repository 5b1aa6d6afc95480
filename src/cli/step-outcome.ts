import type { Situation } from '../loop/judge.ts';
import { receipt } from '../views/receipt.ts';
import { statusJson } from '../views/status-json.ts';
import { stepText } from '../views/step.ts';
import { lines } from '../views/text.ts';
import type { Outcome } from './command.ts';

/** What was done, the receipt if that ended the loop, and the next step, so that no call is spent on asking. */
export function withNextStep(situation: Situation, ...done: (string | false | undefined)[]): Outcome {
  const { loop } = situation;
  return {
    text: lines(...done, loop.ending && receipt(loop, loop.ending), stepText(situation)),
    json: statusJson(situation),
  };
}
