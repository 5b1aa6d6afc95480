import { isScored } from './contract.ts';
import type { Entry, NewStory } from './events.ts';
import type { CheckRun } from './evidence.ts';
import type { Dated, Loop } from './state.ts';
import type { Story } from './story.ts';

/** The events that tell of the work: stories, checks, reviews and the audit. */
export function foldEvidence(loop: Loop, entry: Entry): void {
  // On Node 20, a spread here would nearly double the time of a long fold.
  const dated = <T>(item: T): Dated<T> => Object.assign({}, item, { n: entry.n, iteration: loop.iteration });
  switch (entry.type) {
    case 'intake-taken':
      loop.context = { path: entry.path, intake: entry.intake };
      if (loop.phase === 'starting') loop.phase = 'executing';
      break;
    case 'state-written':
      loop.phase = entry.phase ?? loop.phase;
      loop.hostObjective = entry.hostObjective ?? loop.hostObjective;
      break;
    case 'stories-added':
      for (const spec of entry.stories) {
        const index = loop.stories.findIndex((story) => story.id === spec.id);
        const before = loop.stories[index];
        if (addsCriteria(spec, before)) loop.lastStoryLine = entry.n;
        loop.stories[index < 0 ? loop.stories.length : index] = storyFrom(spec, before);
      }
      break;
    case 'stories-replaced':
      loop.stories = entry.stories.map((spec) => storyFrom(spec, storyById(loop, spec.id)));
      break;
    case 'story-passed': {
      const story = storyById(loop, entry.id);
      if (!story) break;
      if (!story.passes) loop.attempts = [];
      const files = [...new Set([...story.files, ...entry.touched.map((change) => change.path)])];
      Object.assign(story, { passes: true, evidence: entry.evidence, files, blockedBy: undefined });
      for (const { path, content } of entry.touched) loop.storyFiles.set(path, content);
      break;
    }
    case 'story-blocked':
      Object.assign(storyById(loop, entry.id) ?? {}, { blockedBy: entry.reason });
      break;
    case 'check-ran':
      noteAttempt(loop, entry.run);
      noteScore(loop, entry.run.score, entry.run.command);
      noteRun(loop, dated(entry.run));
      loop.phase = entry.run.exitCode === 0 ? 'verifying' : 'fixing';
      break;
    case 'round-checked': {
      const { tree, exitCode, note } = entry;
      const status = exitCode === 0 ? 'pass' : 'fail';
      loop.reports.push(dated({ kind: 'verification', status, summary: note, evidence: [], tree, exitCode }));
      loop.attempts.push({ tree, failures: exitCode === 0 ? {} : { verifier: note } });
      noteScore(loop, entry.score);
      break;
    }
    case 'recorded':
      loop.reports.push(dated(entry.report));
      break;
    case 'reviewed':
      loop.reviews.push(dated(entry.review));
      break;
    case 'reviewer-sent-back':
      loop.reviewersSentBack.push(entry.agentId);
      break;
    case 'visual-recorded':
      loop.visuals.push(dated(entry.visual));
      break;
    case 'waived':
      loop.waivers.push(dated(entry.waiver));
      break;
    case 'audit-accepted':
      loop.audit = dated({ tree: entry.tree, audit: entry.audit });
      loop.auditRefusal = undefined;
      break;
    case 'audit-refused':
      loop.audit = undefined;
      loop.auditRefusal = entry.reason;
      break;
    case 'ticked':
      loop.completedSlices += 1;
      break;
    case 'spent':
      loop.dollars = (loop.dollars ?? 0) + entry.dollars;
      break;
  }
}

function storyById(loop: Loop, id: string): Story | undefined {
  return loop.stories.find((story) => story.id === id);
}

function addsCriteria(spec: NewStory, before: Story | undefined): boolean {
  return spec.criteria.some((criterion) => !before?.criteria.includes(criterion));
}

/** A story keeps its evidence only while each of its criteria is one that the evidence was given for. */
function storyFrom(spec: NewStory, before: Story | undefined): Story {
  if (!before?.passes || addsCriteria(spec, before)) {
    return { ...spec, passes: spec.arrivedDone !== undefined, evidence: [], files: before?.files ?? [] };
  }
  const evidence = spec.criteria.flatMap((criterion) => before.evidence[before.criteria.indexOf(criterion)] ?? []);
  return { ...before, ...spec, evidence };
}

function noteRun({ runs, runsByCheck }: Loop, run: Dated<CheckRun>): void {
  const ofCheck = runsByCheck.get(run.command) ?? [];
  runsByCheck.set(run.command, ofCheck);
  ofCheck.push(run);
  runs.push(run);
}

/** An attempt is a whole run on a changed tree. Further checks on that tree belong to the same attempt. */
function noteAttempt(loop: Loop, run: CheckRun): void {
  if (run.exitCode === null) return;
  const lastTree = loop.runs.findLast(({ exitCode }) => exitCode !== null)?.tree ?? loop.baseline.tree;
  if (run.tree !== lastTree) loop.attempts.push({ tree: run.tree, failures: {} });
  const attempt = loop.attempts.at(-1);
  if (attempt?.tree !== run.tree) return;
  if (run.exitCode === 0) delete attempt.failures[run.command];
  else attempt.failures[run.command] = run.signature;
}

function noteScore(loop: Loop, score: number | undefined, command?: string): void {
  if (score === undefined || !isScored(loop.contract)) return;
  // Scores of two checks do not compare, so the first check to print one is the measure.
  const last = loop.scores.at(-1);
  const isMeasure = (check: { command: string }): boolean => check.command === last?.command;
  if (last?.command !== command && loop.contract.checks.some(isMeasure)) return;
  const round = loop.driver === 'hook' ? (last?.round ?? 0) + 1 : loop.iteration;
  loop.scores.push({ round, score, command });
}
