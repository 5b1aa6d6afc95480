import { spansOf } from '../../loop/checkpoints.ts';
import { resumeCommand } from '../../loop/mode.ts';
import { type Denial, isWrappingUp, type Job, storiesSetAside } from '../../loop/run-state.ts';
import type { Loop } from '../../loop/state.ts';
import { type Story, storiesLeft, unmetDependencies } from '../../loop/story.ts';
import { firstOf, shellWord, someOf } from '../../loop/text.ts';
import type { NotCommitted, WorkRecord } from '../../loop/work-record.ts';
import type { Tone } from './screen.ts';

// How the timeline, the status and the receipt word what only `run` does.

export function setAsideLine({ id, setAside, blockedBy }: Pick<Story, 'id' | 'setAside' | 'blockedBy'>): string {
  const verb = { stalled: 'stalled', blocked: 'is blocked (reported)', question: 'asks' }[setAside ?? 'blocked'];
  return `${id} ${verb}: ${blockedBy}`;
}

export function denialLine({ call, flag }: Denial): string {
  return `the host denied \`${call}\`${flag ? `; to allow it, add: --host-arg ${shellWord(flag)}` : ''}`;
}

export function jobLine(job: Job): [text: string, tone?: Tone] {
  if (job.state === 'sent-back') return [`${job.story} goes back to its agent: ${job.reason}`, 'warn'];
  if (job.state === 'finished' && job.landing) return [''];
  const text = {
    working: 'has a copy of the project',
    finished: 'is ready to merge',
    stopped: 'was stopped, and its work saved',
    merged: 'is merged, and its checks pass (witnessed)',
  }[job.state];
  return [`${job.story} ${text}`, job.state === 'merged' ? 'good' : 'plain'];
}

export function keptCommitsLine({ story, commits }: WorkRecord['keptCommits'][number]): string {
  return `kept, though made while the agent worked on ${story}: commit ${someOf(commits, 5)}`;
}

const NOT_COMMITTED: Record<NotCommitted, string> = {
  secret: 'it looks like a secret',
  exposed: 'git ignored it, and no longer does (mend .gitignore before you `git add`)',
  ignored: 'git ignores it',
  filter: 'it has lost its git filter',
  yours: "it has edits that are not the agent's",
  submodule: 'it is in another repository',
  uncounted: 'the fingerprint leaves it out',
  lost: "it was only in a job's copy, which is gone",
  unfinished: 'no finished story holds it',
};

function uncommittedLines({ files, count }: WorkRecord['uncommitted']): string[] {
  const groups = Object.entries(NOT_COMMITTED).flatMap(([why, reason]) => {
    const paths = files.filter((file) => file.why === why).map(({ path }) => path);
    return paths.length > 0 ? `not committed, as ${reason}: ${someOf(paths, 12)}` : [];
  });
  return count > files.length
    ? [...groups, `not committed: ${count - files.length} more (see \`git status\`)`]
    : groups;
}

/** For the receipt: the stories that were set aside or wait for one, what no commit holds, and what the host refused. */
export function runGaps(loop: Loop): string[] {
  const aside = storiesSetAside(loop);
  const left = storiesLeft(loop.stories);
  const waiting = left.flatMap((story) => {
    const waitsFor = story.blockedBy ? [] : unmetDependencies(story, left);
    return aside.length > 0 && waitsFor.length > 0 ? `${story.id} was not tried: it needs ${someOf(waitsFor)}` : [];
  });
  const attempt = (id: string): string =>
    spansOf(loop, id).length > 0 ? ` (see \`ralph-hooks diff --story ${shellWord(id)}\`)` : '';
  return [
    ...aside.map((story) => `set aside${attempt(story.id)}: ${setAsideLine(story)}`),
    ...waiting,
    ...loop.work.keptCommits.map(keptCommitsLine),
    ...uncommittedLines(loop.work.uncommitted),
    ...(loop.status === 'passed' ? [] : firstOf(loop.denials.map(denialLine), 5)),
  ];
}

/** After a stall, when other stories could have been done meanwhile. */
export function keepGoingHint(loop: Loop): string | undefined {
  const others = storiesLeft(loop.stories).length - 1;
  if (loop.mode !== 'runner' || loop.status !== 'stalled' || others < 1 || isWrappingUp(loop)) return undefined;
  return `To set that story aside if it stalls again, and take the others: ${resumeCommand(loop)} --keep-going`;
}
