import { resultOf } from '../../loop/check-status.ts';
import type { Entry } from '../../loop/events.ts';
import { counted, oneLine, someOf } from '../../loop/text.ts';
import { endingSummary } from '../ending.ts';
import { duration } from '../format.ts';
import { waiverLine } from './receipt.ts';
import { paint, type Screen, type Tone, toneOf, wrap } from './screen.ts';

export interface Moment {
  n: number;
  at: string;
  iteration: number;
  type: Entry['type'];
  text: string;
  tone: Tone;
}

/** The moments after line `after` of a whole ledger. */
export function timeline(entries: readonly Entry[], after = 0): Moment[] {
  let iteration = 0;
  return entries.flatMap((entry) => {
    const { n, at, type } = entry;
    if (type === 'advanced') iteration += 1;
    const text = n > after && describe(entry, iteration);
    return text ? { n, at, iteration, type, text: oneLine(text, 500), tone: toneOfEntry(entry) } : [];
  });
}

export function plainMoment({ at, text }: Moment): string {
  return `${at.slice(0, 19)}Z ${text}`;
}

export function timelineMarkdown(entries: readonly Entry[], after = 0): string {
  return timeline(entries, after)
    .map((moment) => `- ${plainMoment(moment)}\n`)
    .join('');
}

/** With the date wherever it changes: a loop can run through a night, or rest for a week. */
export function timelineLines(moments: Moment[], screen: Screen): string[] {
  const dayOf = (moment?: Moment): string | undefined => moment && new Date(moment.at).toDateString();
  return moments.flatMap((moment, index) => {
    const day = dayOf(moment) === dayOf(moments[index - 1]) ? [] : [screen.colors.bold(dayOf(moment))];
    return [...day, ...momentLines(moment, screen)];
  });
}

/** For a terminal: the local time, then the text, with each iteration as a heading. */
export function momentLines({ at, type, text, tone }: Moment, screen: Screen): string[] {
  const time = paint(screen, 'quiet', new Date(at).toTimeString().slice(0, 8));
  if (type === 'advanced') return ['', `${time} ${screen.colors.bold(text)}`];
  const mark = paint(screen, tone, MARKS[tone]);
  return wrap(text, screen.columns - 11, 3).map((line, index) => {
    return `${index === 0 ? `${time} ${mark}` : ' '.repeat(10)} ${tone === 'quiet' ? paint(screen, tone, line) : line}`;
  });
}

const MARKS: Record<Tone, string> = { good: '✓', bad: '✗', warn: '!', quiet: ' ', plain: '·' };

function toneOfEntry(entry: Entry): Tone {
  const goodIf = (passed: boolean): Tone => (passed ? 'good' : 'bad');
  switch (entry.type) {
    case 'check-ran':
      return goodIf(entry.run.exitCode === 0);
    case 'round-checked':
      return goodIf(entry.exitCode === 0);
    case 'reviewed':
      return goodIf(entry.review.approved);
    case 'visual-recorded':
      return goodIf(entry.visual.verdict === 'pass');
    case 'story-passed':
    case 'audit-accepted':
      return 'good';
    case 'story-blocked':
    case 'audit-refused':
    case 'waived':
    case 'backed-off':
    case 'reviewer-sent-back':
    case 'repaired':
      return 'warn';
    case 'turn-ended':
      return entry.failure ? 'warn' : 'quiet';
    case 'ended':
      return toneOf(entry.ending.status);
    default:
      return 'plain';
  }
}

const scored = (score: number | undefined): string => (score === undefined ? '' : `, score ${score}`);

/** Bookkeeping that tells a reader nothing has no line. */
function describe(entry: Entry, iteration: number): string | undefined {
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
      return `iteration ${iteration}${entry.idle ? ', after a stop without progress' : ''}`;
    case 'turn-ended':
      return entry.failure
        ? `the turn failed (${entry.log}): ${entry.failure}`
        : `the agent said: ${entry.message || 'nothing'}`;
    case 'backed-off':
      return `trying again in ${duration(entry.waitMs)}: ${entry.cause}`;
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
