import { writeArtifact } from './artifacts.ts';
import { oneLine, slugOf, stampOf } from './names.ts';
import { PLANS_FOLDER, planFiles, planText, SNAPSHOT_MARK } from './plan-files.ts';
import type { Prd, PrdStory } from './prd-read.ts';

/** Records what was asked for. Progress is left out, so one snapshot serves until the stories change. */
export function writeCanonicalPrd(root: string, prd: Prd, task: string, now: Date): string {
  const slug = slugOf(task);
  const text = `${[`${SNAPSHOT_MARK}\n# ${oneLine(task)}`, ...prd.stories.flatMap(sectionOf)].join('\n\n')}\n`;
  const namesakes = planFiles(root).filter((file) => file.slug.toLowerCase() === slug);
  const same = namesakes.find((file) => planText(root, file) === text);
  if (same) return same.path;
  const time = new Date(now);
  while (namesakes.some((file) => file.stamp === stampOf(time))) time.setTime(time.getTime() + 1000);
  return writeArtifact(root, `${PLANS_FOLDER}/prd-${stampOf(time)}-${slug}.md`, text).path;
}

function sectionOf({ id, title, description, criteria, priority, dependsOn }: PrdStory): string[] {
  return [
    oneLine(`## ${id}: ${title}`),
    oneLine(description ?? ''),
    priority === undefined ? '' : `Priority: ${priority}`,
    dependsOn.length === 0 ? '' : `Depends on: ${dependsOn.join(', ')}`,
    criteria.map((criterion) => `- ${oneLine(criterion)}`).join('\n'),
  ].filter(Boolean);
}
