import { resultOf } from '../loop/checks.ts';
import type { Entry } from '../loop/events.ts';
import { counted, someOf } from '../loop/words.ts';
import { endingSummary } from './ending.ts';
import { waiverLine } from './receipt.ts';
import { duration, oneLine } from './text.ts';

export interface Moment {
  n: number;
  at: string;
  type: Entry['type'];
  text: string;
}

export function timeline(entries: readonly Entry[]): Moment[] {
  return entries.flatMap((entry) => {
    const text = describe(entry);
    return text ? { n: entry.n, at: entry.at, type: entry.type, text: oneLine(text, 500) } : [];
  });
}

export function timelineMarkdown(entries: readonly Entry[]): string {
  return timeline(entries)
    .map(({ at, text }) => `- ${at.slice(0, 19)}Z ${text}\n`)
    .join('');
}

const scored = (score: number | undefined): string => (score === undefined ? '' : `, score ${score}`);

/** Bookkeeping that tells a reader nothing has no line. */
function describe(entry: Entry): string | undefined {
  switch (entry.type) {
    case 'started':
      return `started by the ${entry.by}${entry.predecessor ? `, after ${entry.predecessor}` : ''}: ${entry.contract.task}`;
    case 'amended':
      return `the ${entry.by} amended the contract: ${Object.keys(entry.changes).join(', ')}`;
    case 'intake-taken':
      return `context written to ${entry.path}`;
    case 'stories-added':
      return `${counted(entry.stories.length, 'story', 'stories')} added: ${someOf(entry.stories.map((it) => `${it.id} ${it.title}`))}`;
    case 'stories-replaced':
      return 'the stories now follow the edited PRD';
    case 'story-passed':
      return `${entry.id} passed (reported): ${entry.evidence.join('; ')}`;
    case 'story-blocked':
      return `${entry.id} blocked (reported): ${entry.reason}`;
    case 'check-ran':
      return `\`${entry.run.command}\` ${resultOf(entry.run)} in ${duration(entry.run.durationMs)}${scored(entry.run.score)} (witnessed)`;
    case 'round-checked':
      return `the verifier exited ${entry.exitCode}${scored(entry.score)} (reported)${entry.note && `: ${entry.note}`}`;
    case 'recorded':
      return `${entry.report.kind}, ${entry.report.status} (reported): ${entry.report.summary}`;
    case 'reviewed': {
      const { approved, tree, witnessed, findings } = entry.review;
      return `the architect ${approved ? 'approved' : 'rejected'} ${tree} (${witnessed ? 'witnessed' : 'reported'})${findings && `: ${findings}`}`;
    }
    case 'reviewer-sent-back':
      return 'the architect gave no verdict, and was sent back';
    case 'visual-recorded':
      return `visual verdict ${entry.visual.verdict} at ${entry.visual.score} (reported)`;
    case 'waived':
      return waiverLine(entry.waiver);
    case 'audit-accepted':
      return `audit accepted on ${entry.tree}`;
    case 'audit-refused':
      return `audit refused: ${entry.reason}`;
    case 'ticked':
      return 'slice finished (reported)';
    case 'advanced':
      return `next iteration${entry.idle ? ', after a stop without progress' : ''}`;
    case 'stop-excused':
      return `stop allowed while waiting for ${entry.reason}`;
    case 'wording-corrected':
      return 'sent back for saying that nothing changed';
    case 'prompted':
      return 'the user typed a message';
    case 'ended':
      return endingSummary(entry.ending);
    case 'resumed':
      return `resumed by the ${entry.by}${entry.answer ? `: ${entry.answer}` : ''}`;
    case 'adopted':
      return `now held by ${entry.owner ? `session ${entry.owner.session}` : 'the runner'}`;
    case 'rebound':
      return `${entry.by ? 'rebound' : 'followed'} to ${entry.place.branch ?? 'a detached HEAD'} in ${entry.place.worktree}`;
    case 'repaired':
      return `the ledger was ${entry.damage}, and has been restored`;
    default:
      return undefined;
  }
}
