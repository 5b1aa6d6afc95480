import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { InputOf, RECORD_INPUT, STATE_WRITE_INPUT, VISUAL_INPUT } from '../config/inputs.ts';
import type { LoopEvent } from '../loop/events.ts';
import type { AgentRecord } from '../loop/evidence.ts';
import { needsWitnessedReview } from '../loop/gates.ts';
import type { Situation } from '../loop/judge.ts';
import { Refusal, UsageError } from '../loop/refusal.ts';
import { readVerdict } from '../loop/review.ts';
import type { Loop } from '../loop/state.ts';
import { portableRelative } from '../support/paths.ts';
import type { Caller } from './locate.ts';
import { OpenLoop } from './open-loop.ts';

// All of this is the agent's word, and is labelled `reported` wherever it is shown.

const EVIDENCE: AgentRecord['kind'][] = ['verification', 'architect', 'deslop', 'review'];

export function record(caller: Caller, input: InputOf<typeof RECORD_INPUT>): { situation: Situation; caveat?: string } {
  const { kind, summary, evidence = [], command, exit_code: exitCode, phase } = input;
  const isEvidence = EVIDENCE.includes(kind);
  if (isEvidence && !input.status)
    throw new UsageError(`--input: status: a ${kind} record needs one. Example: "status":"pass"`);
  // A non-zero exit is never a pass.
  const status = exitCode && input.status === 'pass' ? 'fail' : (input.status ?? 'info');

  const open = OpenLoop.running(caller);
  const tree = isEvidence ? open.requireTree() : open.seen.tree;
  const report: AgentRecord = {
    kind,
    status,
    summary,
    evidence,
    tree,
    command,
    exitCode,
    claimedIteration: input.iteration,
  };
  const events = [eventFor(report), ...(phase ? [{ type: 'state-written', phase } as const] : [])];
  const { situation } = open.add(() => events);
  return {
    situation,
    caveat:
      status !== (input.status ?? 'info')
        ? `Recorded as fail: it exited ${exitCode}.`
        : caveatFor(report, situation.loop),
  };
}

function eventFor(report: AgentRecord): LoopEvent {
  if (report.kind !== 'architect' || report.status === 'info') return { type: 'recorded', report };
  const findings = [report.summary, ...report.evidence].join('\n');
  // A quoted verdict holds for the tree that it names, which may be an earlier one.
  const quoted = readVerdict(findings);
  const approved = report.status === 'pass' && quoted?.approved !== false;
  return {
    type: 'reviewed',
    review: { approved, tree: quoted?.tree ?? report.tree ?? '', findings, witnessed: false },
  };
}

function caveatFor({ kind, status, tree }: AgentRecord, loop: Loop): string | undefined {
  if (status !== 'pass') return undefined;
  if (kind === 'verification' && loop.contract.checks.length > 0)
    return 'It closes no gate: this loop has checks, so only `verify` counts.';
  if (kind === 'architect' && needsWitnessedReview(loop))
    return "It closes no gate: here only the architect's own verdict counts.";
  return kind === 'deslop' && tree === loop.baseline.tree ? 'It closes no gate: nothing has changed yet.' : undefined;
}

export function recordVisual(caller: Caller, input: InputOf<typeof VISUAL_INPUT>): Situation {
  const { score, verdict, reasoning = '', category_match: categoryMatch, differences = [], suggestions = [] } = input;
  const open = OpenLoop.running(caller);
  const { root } = open.ledger.ref;
  const target = open.loop.contract.visual;
  if (!target) throw new Refusal(`This is no visual task. To make it one: start --input '{"visual":true}'`);

  const isImage = (path: string): boolean => {
    const stats = statSync(path, { throwIfNoEntry: false });
    return Boolean(stats?.isFile() && stats.size > 0);
  };
  const path = [caller.cwd, root].map((folder) => resolve(folder, input.screenshot)).find(isImage);
  if (!path)
    throw new Refusal(`The screenshot ${input.screenshot} does not exist, or is empty. Take one, and give its path.`);
  const screenshot = portableRelative(root, path);
  if (target.images.includes(screenshot))
    throw new Refusal(`${screenshot} is the reference. Give a screenshot of your own result.`);

  const visual = {
    tree: open.requireTree(),
    score,
    verdict,
    screenshot,
    reasoning,
    categoryMatch,
    differences,
    suggestions,
  };
  open.add(() => [{ type: 'visual-recorded', visual }]).lookAgain();
  return open.situation;
}

export function writeState(
  caller: Caller,
  { phase, note, host_objective }: InputOf<typeof STATE_WRITE_INPUT>,
): Situation {
  const open = OpenLoop.running(caller);
  const hostObjective = host_objective === undefined ? undefined : { text: host_objective, source: caller.actor };
  const events: LoopEvent[] = [{ type: 'state-written', phase, hostObjective }];
  if (note) events.push(eventFor({ kind: 'note', status: 'info', summary: note, evidence: [], tree: open.seen.tree }));
  return open.add(() => events).situation;
}

export function tick(caller: Caller): Situation {
  const open = OpenLoop.running(caller);
  open.requireTree();
  return open.add(() => [{ type: 'ticked' }]).situation;
}

export function wait(caller: Caller, reason: string): Situation {
  return OpenLoop.running(caller).add(() => [{ type: 'wait-asked', reason }]).situation;
}
