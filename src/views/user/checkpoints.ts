import { type Checkpoint, checkpointName, type SavedTree } from '../../loop/checkpoints.ts';
import { printable } from '../../loop/text.ts';

export function checkpointLabel({ cause, story }: SavedTree): string {
  return {
    start: 'the start',
    green: 'every check passed',
    story: `${story} passed`,
    attempt: `an attempt at ${story}`,
    resume: "with the edits that are not the agent's",
    cleanup: 'after the cleanup and the review',
    'before-rollback': 'the tree before a rollback',
  }[cause];
}

/** What `rollback` can go to. */
export function checkpointList(checkpoints: Checkpoint[]): string[] {
  const rows = checkpoints.map(
    (it) => `  ${checkpointName(it).padEnd(4)} ${it.tree}  iteration ${it.iteration}: ${checkpointLabel(it)}`,
  );
  return rows.length > 0 ? ['', 'Checkpoints, for `rollback`:', ...rows.map(printable)] : [];
}

export function checkpointJson(checkpoint: Checkpoint): object {
  const { tree, cause, story = null, iteration } = checkpoint;
  return { name: checkpointName(checkpoint), tree, cause, story, iteration };
}
