import type * as Marked from 'marked';
import type { ApprovedPlan } from '../loop/plan.ts';
import { Refusal } from '../loop/refusal.ts';
import type { StorySpec } from '../loop/story.ts';
import { STATE_FOLDER } from '../support/paths.ts';
import { type LaunchHint, launchHints } from './launch-hints.ts';
import { oneLine } from './names.ts';
import { markdownStartingWith, PLANS_FOLDER, type PlanFile, planFiles, planText, SNAPSHOT_MARK } from './plan-files.ts';
import { planStories } from './plan-markdown.ts';
import { staffingFor } from './staffing.ts';

export interface FoundPlan {
  plan: ApprovedPlan;
  stories: StorySpec[];
}

interface Draft extends PlanFile {
  hints: LaunchHint[];
  stories: StorySpec[];
}

/** The latest plan, or with a task the latest whose launch hint is that task. */
export function findPlan(root: string, task = ''): FoundPlan | undefined {
  const wanted = oneLine(task);
  for (const file of planFiles(root)) {
    const draft = wanted ? draftFor(root, file, wanted) : readDraft(root, file);
    if (draft) return approve(root, draft);
  }
  if (wanted) return undefined;
  throw new Refusal(
    `There is no task, and no plan named ${PLANS_FOLDER}/prd-<YYYYMMDDTHHMMSSZ>-<slug>.md. ` +
      'Give a task, or write a plan with ralph-plan.',
  );
}

function readDraft(root: string, file: PlanFile): Draft | undefined {
  const text = planText(root, file);
  if (text.startsWith(SNAPSHOT_MARK)) return undefined;
  const tokens = tokensOf(text);
  return { ...file, hints: launchHints(tokens), stories: planStories(tokens) };
}

function draftFor(root: string, file: PlanFile, task: string): Draft | undefined {
  try {
    const draft = readDraft(root, file);
    return draft?.hints.some((hint) => oneLine(hint.task) === task) ? draft : undefined;
  } catch (error) {
    // One unreadable file among the plans must not stop every task from starting.
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

function approve(root: string, { path, stamp, slug, hints, stories }: Draft): FoundPlan {
  const refusal = (fault: string): Refusal => new Refusal(`${path} ${fault}, or plan again with ralph-plan.`);
  const [hint] = hints;
  if (!hint) throw refusal('has no launch hint. Add /ralph "<task>" outside code blocks and comments');
  if (hints.length > 1) throw refusal(`has ${hints.length} launch hints. Keep one`);
  const testSpec = `test-spec-${stamp}-${slug}.md`;
  const testSpecPaths = markdownStartingWith(root, PLANS_FOLDER, testSpec);
  if (testSpecPaths.length === 0) throw refusal(`has no test spec. Write ${testSpec} beside it`);
  if (stories.length === 0) throw refusal('has no acceptance criteria. List them under "## Acceptance criteria"');
  const deepInterviewSpecPaths = markdownStartingWith(root, `${STATE_FOLDER}/specs`, `deep-interview-${slug}`);
  const staffing = staffingFor(hint.task, stories);
  return { plan: { sourcePath: path, testSpecPaths, deepInterviewSpecPaths, ...hint, staffing }, stories };
}

function tokensOf(markdown: string): Marked.Token[] {
  // Loaded here, because most commands read no plan.
  const { Lexer }: typeof Marked = require('marked');
  return Lexer.lex(markdown);
}
