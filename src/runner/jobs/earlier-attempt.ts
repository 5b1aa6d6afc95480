import { storeOf } from '../../actions/checkpoints.ts';
import type { OpenLoop } from '../../actions/open-loop.ts';
import { fromRaw, type RawPath } from '../../git/raw-path.ts';
import { identityOf } from '../../git/trees/files.ts';
import type { Checkpoint } from '../../loop/checkpoints.ts';
import { oneLine, someOf } from '../../loop/text.ts';
import { type LoopRef, loopFile } from '../../store/layout.ts';
import { replaceFile } from '../../support/files.ts';

const MAX_STORIES_SHOWN = 4;

/** What a job's agent is told of the work that it takes up. In a conflict, that includes the stories on the other side. */
export function earlierAttemptRemarks(
  open: OpenLoop,
  job: LoopRef,
  attempt: Checkpoint,
  conflicts: RawPath[],
): string[] {
  const { loop } = open;
  if (conflicts.length === 0) {
    const before = loop.jobs.get(attempt.story ?? '');
    const why = before?.state === 'sent-back' ? ` It was done once, but ${before.reason}.` : '';
    return [`An earlier attempt at this story is in the files already.${why}`];
  }
  const store = storeOf(open);
  const patch = loopFile(job, 'earlier-attempt.diff');
  replaceFile(patch, store.diff(attempt.from, attempt.tree));
  const clashes = ({ from, tree }: Pick<Checkpoint, 'from' | 'tree'>): boolean =>
    conflicts.some(
      (path) => identityOf(store.open(from).files.get(path)) !== identityOf(store.open(tree).files.get(path)),
    );
  const others = loop.history.passes.filter((pass) => !attempt.passes.includes(pass) && clashes(pass));
  return [
    `This story's work is in the files already, but it conflicts with what was merged meanwhile, in ${someOf(conflicts.map(fromRaw), 10)}.`,
    ...others
      .slice(-MAX_STORIES_SHOWN)
      .map(
        ({ story }) => `The other side: ${oneLine(`${story.id} ${story.title} (${story.criteria.join('; ')})`, 600)}`,
      ),
    `Resolve the conflict markers so that both sides work, then pass the story. Do not write it again. Its own change is in ${patch}`,
  ];
}
