import { passed, resultOf } from '../../loop/check-status.ts';
import { checkpointName } from '../../loop/checkpoints.ts';
import type { Entry, EntryOf } from '../../loop/events.ts';
import type { CheckRun } from '../../loop/evidence.ts';
import { isWitnessed } from '../../loop/story.ts';
import { counted, someOf, wholeWords } from '../../loop/text.ts';
import { passedOverText } from '../../loop/tree.ts';
import { endingSummary } from '../ending.ts';
import { clockTime, duration, scratchTree } from '../format.ts';
import { checkpointLabel } from './checkpoints.ts';
import { waiverLine } from './receipt-lines.ts';
import { denialLine, jobLine, keptCommitsLine, setAsideLine } from './run-notes.ts';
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
    const describe = n > after && (LINES[type] as Describe<Entry> | null);
    const [text, tone = 'plain'] = describe ? describe(entry, iteration) : [];
    return text ? { n, at, iteration, type, text: wholeWords(text, 500), tone } : [];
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

type Describe<Event> = (entry: Event, iteration: number) => [text: string, tone?: Tone];

const goodIf = (isGood: boolean): Tone => (isGood ? 'good' : 'bad');
const scored = (score: number | undefined): string => (score === undefined ? '' : `, score ${score}`);
const saying = (words: string | undefined): string => (words ? `: ${words}` : '');

/** Null for bookkeeping that tells a reader nothing. An event that has no row here does not compile. */
const LINES: { [Type in Entry['type']]: Describe<EntryOf<Type>> | null } = {
  started: ({ by, predecessor, contract }) => [
    `started by the ${by}${predecessor ? `, after ${predecessor}` : ''}: ${contract.task}`,
  ],
  amended: ({ by, changes }) => [`the ${by} amended the contract: ${Object.keys(changes).join(', ')}`],
  'intake-taken': ({ path }) => [`context written to ${path}`],
  'stories-added': ({ stories }) => [
    `${counted(stories.length, 'story', 'stories')} added: ${someOf(stories.map((it) => `${it.id} ${it.title}`))}`,
  ],
  'stories-replaced': () => ['the stories now follow the edited PRD'],
  'story-passed': ({ id, evidence, cited }) => [
    `${id} passed (${cited?.every(isWitnessed) ? 'witnessed' : 'reported'}): ${evidence.join('; ')}`,
    'good',
  ],
  'story-blocked': ({ id, reason }) => [`${id} blocked (reported): ${reason}`, 'warn'],
  'story-dropped': ({ id, by, reason }) => [`${id} dropped by the ${by}: ${reason}`, 'warn'],
  'story-edited': ({ story, by }) => [`${story.id} edited by the ${by}: ${story.title}`, 'warn'],
  'check-ran': ({ run }) => [runText(run), goodIf(passed(run))],
  'check-voided': ({ command, files }) => [
    `\`${command}\` does not count: ${someOf(files)} changed while it ran`,
    'warn',
  ],
  'scratch-ran': ({ run }) => [`\`${run.command}\` ${resultOf(run)} on ${scratchTree(run.of, run)}`, 'quiet'],
  'tests-compared': null,
  'round-checked': (round) => [
    `the verifier exited ${round.exitCode}${scored(round.score)} (reported)${saying(round.note)}`,
    goodIf(passed(round)),
  ],
  recorded: ({ report }) => [`${report.kind}, ${report.status} (reported): ${report.summary}`],
  reviewed: ({ review: { approved, tree, witnessed, findings } }) => [
    `the architect ${approved ? 'approved' : 'rejected'} ${tree} (${witnessed ? 'witnessed' : 'reported'})${saying(findings)}`,
    goodIf(approved),
  ],
  'reviewer-sent-back': () => ['the architect gave no verdict, and was sent back', 'warn'],
  'visual-recorded': ({ visual: { verdict, score } }) => [
    `visual verdict ${verdict} at ${score} (reported)`,
    goodIf(verdict === 'pass'),
  ],
  waived: ({ waiver }) => [waiverLine(waiver), 'warn'],
  'audit-accepted': ({ tree }) => [`audit accepted on ${tree}`, 'good'],
  'audit-refused': ({ reason }) => [`audit refused: ${reason}`, 'warn'],
  // A pass may yet be taken back.
  checkpoint: (saved) => [
    `checkpoint ${checkpointName(saved)}: ${saved.cause === 'story' ? `the work on ${saved.story}` : checkpointLabel(saved)}`,
    'quiet',
  ],
  'rollback-began': null,
  'rolled-back': ({ to, by }) => [`the ${by} went back to ${checkpointName({ number: to })}`, 'warn'],
  ticked: () => ['slice finished (reported)'],
  advanced: ({ idle }, iteration) => [`iteration ${iteration}${idle ? ', after a stop without progress' : ''}`],
  'turn-ended': ({ failure, log, message }) =>
    failure ? [`the turn failed (${log}): ${failure}`, 'warn'] : [`the agent said: ${message || 'nothing'}`, 'quiet'],
  'backed-off': ({ waitMs, cause }) => [`trying again in ${duration(waitMs)}: ${cause}`, 'warn'],
  slept: ({ until, cause }) => [`sleeping until ${clockTime(until)}, which spends no budget: ${cause}`, 'warn'],
  denied: ({ denial }) => [denialLine(denial), 'warn'],
  'story-set-aside': ({ id, why, reason }) => [
    `set aside, and going on: ${setAsideLine({ id, setAside: why, blockedBy: reason })}`,
    'warn',
  ],
  'story-reopened': ({ id, reason }) => [`${id} is reopened: ${reason}`, 'warn'],
  committed: ({ commit, label }) => [commit ? `committed ${commit.slice(0, 7)}: ${label}` : '', 'good'],
  'others-edited': ({ files }) => [files.length > 0 ? `not the agent's, and left alone: ${someOf(files, 5)}` : ''],
  'commits-kept': (kept) => [keptCommitsLine(kept), 'warn'],
  job: ({ job }) => jobLine(job),
  'job-told': ({ story, text }) => [`${story}: ${text}`, 'quiet'],
  'stop-excused': ({ reason }) => [`stop allowed while waiting for ${reason}`],
  'wording-corrected': () => ['sent back for saying that nothing changed'],
  // The timeline goes into reports, so it leaves out what the user typed.
  prompted: () => ['the user typed a message'],
  hinted: () => ['the user gave a hint'],
  'dependencies-changed': () => ['the installed dependencies changed'],
  'passed-over': ({ files }) => [passedOverText(files), 'warn'],
  ended: ({ ending }) => [endingSummary(ending), toneOf(ending.status)],
  resumed: ({ by, answer }) => [`resumed by the ${by}${saying(answer)}`],
  adopted: ({ owner }) => [`now held by ${owner ? `session ${owner.session}` : 'the runner'}`],
  rebound: ({ by, place }) => [
    `${by ? 'rebound' : 'followed'} to ${place.branch ?? 'a detached HEAD'} in ${place.worktree}`,
  ],
  repaired: ({ damage }) => [`the ledger was ${damage}, and has been restored`, 'warn'],
  'state-written': null,
  'story-failed': null,
  'turn-began': null,
  'work-seen': null,
  'ignores-seen': null,
  'left-uncommitted': null,
  'stories-cited': null,
  spent: null,
  'wait-asked': null,
  attended: null,
  'hints-told': null,
  announced: null,
  'secrets-seen': null,
  'repair-told': null,
};

export function runText(run: CheckRun): string {
  return `\`${run.command}\` ${resultOf(run)} in ${duration(run.durationMs)}${scored(run.score)} (witnessed)`;
}
