import { complete as completeLoop } from '../actions/accept-audit.ts';
import { forReview } from '../actions/inspect.ts';
import { record as recordReport, recordVisual as recordVerdict } from '../actions/record.ts';
import { waive as waiveFinding } from '../actions/waive.ts';
import { command, withNextStep } from '../cli/command.ts';
import { INPUT_FLAG, parseInput, REASON_FLAG, readInput, reasonOf } from '../cli/input.ts';
import { COMPLETE_INPUT, RECORD_INPUT, VISUAL_INPUT } from '../config/inputs.ts';
import { standingOf } from '../loop/judge.ts';
import { EXIT, UsageError } from '../loop/refusal.ts';
import { reviewDepth } from '../loop/review.ts';
import { FINDING_KINDS } from '../loop/tree.ts';
import { openGates } from '../views/agent/continuation.ts';
import { brief as briefText } from '../views/agent/reviewer-prompt.ts';
import { receiptBody } from '../views/user/receipt.ts';

export const record = command({
  name: 'record',
  summary: 'report a cleanup, review, gap or note',
  flags: { input: INPUT_FLAG },
  examples: [
    `record ${RECORD_INPUT.example}`,
    `record --input '{"kind":"note","summary":"The cache is not the cause"}'`,
  ],
  run({ flags, caller }) {
    const { situation, caveat } = recordReport(caller, readInput(flags.input, RECORD_INPUT));
    return withNextStep(situation, caveat ?? 'Recorded.');
  },
});

export const recordVisual = command({
  name: 'record-visual',
  summary: 'report how a screenshot matches the references',
  flags: { input: INPUT_FLAG },
  examples: [`record-visual ${VISUAL_INPUT.example}`],
  run: ({ flags, caller }) => withNextStep(recordVerdict(caller, readInput(flags.input, VISUAL_INPUT)), 'Recorded.'),
});

export const complete = command({
  name: 'complete',
  summary: 'persist the audit, once every other gate is closed',
  flags: { input: INPUT_FLAG },
  examples: ['complete', `complete ${COMPLETE_INPUT.example}`],
  run({ flags, caller }) {
    const input = flags.input === undefined ? undefined : parseInput(flags.input, COMPLETE_INPUT);
    const { situation, accepted } = completeLoop(caller, input);
    const { loop, seen, gates } = situation;
    if (accepted) return withNextStep(situation, 'Audit accepted.', receiptBody(loop, standingOf(loop, seen)));
    const open = openGates(gates.filter(({ name }) => name !== 'audit'));
    return { ...withNextStep(situation, 'Not complete. Open gates:', open), exit: EXIT.open };
  },
});

export const brief = command({
  name: 'brief',
  summary: 'print what the reviewer needs',
  examples: ['brief'],
  run({ caller }) {
    const situation = forReview(caller);
    const { loop, seen } = situation;
    const text = briefText(situation);
    const changed = seen.changes.map(({ path }) => path);
    const depth = reviewDepth(loop.contract.task, seen.changes);
    return { text, json: { id: loop.id, tree: seen.tree, depth, changed_files: changed, brief: text } };
  },
});

const WAIVABLE = [...FINDING_KINDS, 'read_only'] as const;

export const waive = command({
  name: 'waive',
  args: '<finding>',
  summary: 'clear an integrity finding, with a reason',
  flags: { reason: REASON_FLAG },
  examples: ['waive tests-removed --reason "The feature that they tested is gone"'],
  run({ args: [name = ''], flags, caller }) {
    const finding = WAIVABLE.find((it) => it.replace('_', '-') === name.toLowerCase().replace('_', '-'));
    if (!finding) throw new UsageError(`"${name}" is no finding. Give one of: ${WAIVABLE.join(', ')}`);
    return withNextStep(
      waiveFinding(caller, finding, reasonOf(flags)),
      'Waived. The reviewer and the user will see why.',
    );
  },
});
