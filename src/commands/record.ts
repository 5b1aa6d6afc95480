import { statSync } from 'node:fs';
import { OpenLoop } from '../actions/open-loop.ts';
import { command, withNextStep } from '../cli/command.ts';
import { INPUT_FLAG, readInput } from '../cli/input.ts';
import {
  anyText,
  type FlagTable,
  type FlagValues,
  finiteNumber,
  flag,
  oneOf,
  option,
  repeated,
} from '../config/flags.ts';
import { type InputOf, RECORD_INPUT, VISUAL_INPUT } from '../config/inputs.ts';
import { passed } from '../loop/check-status.ts';
import type { LoopEvent } from '../loop/events.ts';
import { type AgentRecord, RECORD_KINDS } from '../loop/evidence.ts';
import { needsWitnessedReview } from '../loop/gates/architect.ts';
import { readVerdict } from '../loop/review.ts';
import type { Loop } from '../loop/state.ts';
import { present } from '../loop/text.ts';
import { portableRelative } from '../support/paths.ts';
import { Refusal, UsageError } from '../support/refusal.ts';
import { resolveTyped } from '../support/typed-path.ts';

// These commands store what the agent claims, which is labelled `reported` wherever it is shown.

const EVIDENCE: AgentRecord['kind'][] = ['verification', 'architect', 'deslop', 'review'];

export const record = command({
  name: 'record',
  args: '[kind] [summary...]',
  summary: 'report a cleanup, review, gap or note',
  access: 'records',
  flags: { failed: flag('--failed', 'a verification or a review did not pass'), input: INPUT_FLAG },
  examples: [
    'record gap "Dates are not validated"',
    'record note "The cache is not the cause"',
    'record cleanup "Removed a dead branch"',
    'record review "src/parse.js:12 throws on null" --failed',
    `record ${RECORD_INPUT.example}`,
  ],
  run({ args, flags, caller }) {
    if (flags.input && (args.length > 0 || flags.failed))
      throw new UsageError('Give a kind and a summary, or --input, not both.');
    const input = flags.input ? readInput(flags.input, RECORD_INPUT) : inputFromArgs(args, flags.failed);
    const { kind, summary, evidence = [], command, exit_code: exitCode, phase, iteration: claimedIteration } = input;
    const isEvidence = EVIDENCE.includes(kind);
    if (isEvidence && !input.status)
      throw new UsageError(`--input: status: a ${kind} record needs one. Example: "status":"pass"`);
    const isFalsePass = input.status === 'pass' && !passed({ exitCode: exitCode ?? 0 });
    const status = isFalsePass ? 'fail' : (input.status ?? 'info');
    const open = OpenLoop.running(caller);
    const tree = isEvidence ? open.requireTree() : open.seen.tree;
    const claim: AgentRecord = { kind, status, summary, evidence, tree, command, exitCode, claimedIteration };
    open.add(() => [eventFor(claim), ...(phase ? [{ type: 'state-written', phase } as const] : [])]);
    const caveat = isFalsePass ? `Recorded as fail: it exited ${exitCode}.` : caveatFor(claim, open.loop);
    return withNextStep(open.situation, caveat ?? 'Recorded.');
  },
});

function inputFromArgs([given = '', ...summary]: string[], failed = false): InputOf<typeof RECORD_INPUT> {
  const kind = RECORD_KINDS.find((it) => it === given.toLowerCase().replace(/^cleanup$/, 'deslop'));
  if (!kind || !summary.join('').trim()) {
    throw new UsageError(
      'Give a kind (gap, note, cleanup, review, verification or architect) and a summary. Example: ralph-hooks record gap "Dates are not validated"',
    );
  }
  return { kind, summary: summary.join(' '), status: failed ? 'fail' : EVIDENCE.includes(kind) ? 'pass' : 'info' };
}

function eventFor(claim: AgentRecord): LoopEvent {
  if (claim.kind !== 'architect' || claim.status === 'info') return { type: 'recorded', report: claim };
  const findings = [claim.summary, ...claim.evidence].join('\n');
  // A quoted verdict holds for the tree that it names, which may be an earlier one.
  const quoted = readVerdict(findings);
  const approved = claim.status === 'pass' && quoted?.approved !== false;
  return {
    type: 'reviewed',
    review: { approved, tree: quoted?.tree ?? claim.tree ?? '', findings, witnessed: false },
  };
}

function caveatFor({ kind, status, tree }: AgentRecord, loop: Loop): string | undefined {
  const [cause] = present(
    kind === 'verification' && loop.contract.checks.length > 0 && 'this loop has checks, so only `verify` counts',
    kind === 'architect' && needsWitnessedReview(loop) && "here only the architect's own verdict counts",
    kind === 'deslop' && tree === loop.baseline.tree && 'nothing has changed yet',
  );
  return cause && status === 'pass' ? `It closes no gate: ${cause}.` : undefined;
}

const VISUAL_EXAMPLE = 'record-visual --score 93 --verdict pass --screenshot .ralph-hooks/reports/home.png';
const VISUAL_FLAGS = {
  score: option('--score', 'how well it matches, from 0 to 100', finiteNumber('93')),
  verdict: option('--verdict', 'pass, revise or fail', oneOf('verdict', ['pass', 'revise', 'fail'])),
  screenshot: option('--screenshot', 'of your result', anyText('file', 'home.png')),
  reasoning: option('--reasoning', 'why that score', anyText('text', '"The layout matches"')),
  differences: repeated('--difference', 'what differs', anyText('text', '"The header is too tall"')),
  suggestions: repeated('--suggestion', 'what to change', anyText('text', '"Halve its padding"')),
  input: INPUT_FLAG,
} satisfies FlagTable;

function readVisual(flags: FlagValues<typeof VISUAL_FLAGS>): InputOf<typeof VISUAL_INPUT> {
  const { input, score, verdict, screenshot, reasoning, differences, suggestions } = flags;
  const plain = { score, verdict, screenshot, reasoning, differences, suggestions };
  if (input) {
    if (Object.values(plain).some((it) => it !== undefined))
      throw new UsageError('Give the verdict as flags or as --input, not both.');
    return readInput(input, VISUAL_INPUT);
  }
  if (score === undefined || score < 0 || score > 100 || !verdict || !screenshot)
    throw new UsageError(
      `Give a --score from 0 to 100, a --verdict and a --screenshot. Example: ralph-hooks ${VISUAL_EXAMPLE}`,
    );
  return { ...plain, score, verdict, screenshot };
}

export const recordVisual = command({
  name: 'record-visual',
  summary: 'report how a screenshot matches the references',
  access: 'records',
  flags: VISUAL_FLAGS,
  examples: [VISUAL_EXAMPLE, `record-visual ${VISUAL_INPUT.example}`],
  run({ flags, caller }) {
    const { category_match: categoryMatch, ...claim } = readVisual(flags);
    const { reasoning = '', differences = [], suggestions = [] } = claim;
    const open = OpenLoop.running(caller);
    const { root } = open.ledger.ref;
    const target = open.loop.contract.visual;
    if (!target) throw new Refusal('This is no visual task. To make it one: start --image <reference>');
    const path = [caller.cwd, root].map((folder) => resolveTyped(folder, claim.screenshot)).find(hasContent);
    if (!path)
      throw new Refusal(`The screenshot ${claim.screenshot} does not exist, or is empty. Take one, and give its path.`);
    const screenshot = portableRelative(root, path);
    if (target.images.includes(screenshot))
      throw new Refusal(`${screenshot} is the reference. Give a screenshot of your own result.`);
    const visual = {
      ...claim,
      tree: open.requireTree(),
      screenshot,
      reasoning,
      categoryMatch,
      differences,
      suggestions,
    };
    return withNextStep(open.add(() => [{ type: 'visual-recorded', visual }]).situation, 'Recorded.');
  },
});

function hasContent(path: string): boolean {
  const stats = statSync(path, { throwIfNoEntry: false });
  return Boolean(stats?.isFile() && stats.size > 0);
}
