import template from '../../../templates/reviewer-prompt.md';
import type { Situation } from '../../loop/judge.ts';
import { reviewDepth } from '../../loop/review.ts';
import { isWrappingUp, storiesSetAside } from '../../loop/run-state.ts';
import { evidenceLabel, keptStories, type Story, witnessNote } from '../../loop/story.ts';
import { clip, firstOf, oneLine, present } from '../../loop/text.ts';
import { agentCommand, nonEmptySections, render } from '../format.ts';
import { evidenceLines, NO_FILE, survivorLines, testLines, waiverLine } from '../user/receipt-lines.ts';
import { taskText } from './continuation.ts';

const MAX_FILES = 100;
const MAX_CRITERIA = 100;
const MAX_STORIES = 40;

/** What the architect reads. It comes from the ledger, so the author cannot slant it. */
export function reviewerBrief({ loop, seen }: Situation): string {
  const { task, plan, prd } = loop.contract;
  const editedTests = new Set(seen.editedTests);
  const files = seen.changes
    .toSorted((a, b) => Number(editedTests.has(b.path)) - Number(editedTests.has(a.path)))
    .map(({ path, kind }) => `${path} (${editedTests.has(path) ? 'existing test, ' : ''}${kind})`);
  const rejections = loop.reviews.filter((review) => !review.approved).slice(-3);
  const reviewed = loop.stories.filter((story) => story.passes || story.dropped || !isWrappingUp(loop));
  const sections: Record<string, string[]> = {
    'Untested: judge whether each needs a test': survivorLines(loop, seen.tree, 40),
    'Only this story is under review': present(loop.contract.story),
    Sources: present(loop.context?.path, prd?.path, plan?.sourcePath, ...(plan?.testSpecPaths ?? [])),
    'Answers from the user': loop.answers.map((it) => oneLine(`${it.question} -> ${it.answer}`, 600)),
    'What the user said during the loop': loop.messages.slice(-30).map(({ text }) => oneLine(text, 600)),
    Constraints: (loop.context?.intake.constraints ?? []).map((it) => oneLine(it, 300)),
    Stories: firstOf(reviewed.flatMap(aboutStory), MAX_STORIES),
    'Criteria, with their evidence': firstOf(keptStories(reviewed).flatMap(criteriaOf), MAX_CRITERIA),
    'Set aside, and not under review': storiesSetAside(loop).map((it) => oneLine(`${it.id} ${it.title}`)),
    'Changed files': files.length > 0 ? firstOf(files, MAX_FILES) : ['none'],
    Evidence: evidenceLines(loop, seen.tree),
    Tests: testLines(loop, seen.tree, 50),
    Waivers: loop.waivers.map(waiverLine),
    'Known gaps': loop.records.filter(({ kind }) => kind === 'gap').map((gap) => oneLine(gap.summary, 300)),
    'Earlier rejections': rejections.map((review) => clip(review.findings, 1500) || 'no findings given'),
  };
  return render(template, {
    id: loop.id,
    tree: seen.tree,
    depth: reviewDepth(task, seen.changes),
    task: taskText(loop),
    sections: nonEmptySections(sections),
    diff: agentCommand(loop, 'diff [<file>]'),
  });
}

/** What the criteria do not say of a story. */
function aboutStory({
  id,
  title,
  description,
  details,
  criteria,
  dropped,
  original,
  arrivedDone,
  passes,
  files,
}: Story): string[] {
  if (dropped) return [`${id} ${oneLine(title)}: dropped by the ${dropped.by}: ${oneLine(dropped.reason, 300)}`];
  const about = present(
    description && !criteria.includes(description) && oneLine(description, 400),
    details && oneLine(details, 1200),
    passes && files.length === 0 && `(${NO_FILE})`,
    original && `(edited; it was "${oneLine(original.title)}": ${oneLine(original.criteria.join('; '), 400)})`,
  );
  return about.length > 0 && !arrivedDone ? [`${id} ${oneLine(title)}: ${about.join(' ')}`] : [];
}

function criteriaOf({ id, criteria, evidence, cited, arrivedDone }: Story): string[] {
  if (arrivedDone) return [];
  return criteria.map(
    (criterion, index) =>
      `${id}: ${oneLine(criterion, 400)} -> ${oneLine(evidence[index] ?? 'none', 300)} (${evidenceLabel(cited?.[index])}${witnessNote(cited?.[index])})`,
  );
}

export const VERDICT_REMINDER =
  '[RALPH] No verdict was found. Next: end with the line `VERDICT: APPROVE <tree>` or `VERDICT: REJECT <tree>`, with the tree id that `brief` prints.';
