import type * as Marked from 'marked';
import type { ApprovedPlan, Staffing } from '../loop/contract.ts';
import type { StorySpec } from '../loop/story.ts';
import { counted } from '../loop/text.ts';
import { STATE_FOLDER } from '../support/paths.ts';
import { Refusal } from '../support/refusal.ts';
import { withPlainSpaces } from './formats/markdown/outline.ts';
import { refuseDeepMarkdown } from './formats/nesting.ts';
import { normalized } from './names.ts';
import {
  markdownStartingWith,
  PLANS_FOLDER,
  type PlanFile,
  planFiles,
  readPlanFile,
  SNAPSHOT_MARK,
} from './plan-files.ts';
import { launchHints, planChecks, planOutcome, planStories } from './plan-markdown.ts';

interface FoundPlan {
  plan: ApprovedPlan;
  stories: StorySpec[];
  /** What the user has approved already, so that the agent is not asked for it again. */
  outcome?: string;
  checks: string[];
}

/** The latest plan, or with a task the latest whose launch hint is that task. */
export function findPlan(root: string, task = ''): FoundPlan | undefined {
  const wanted = normalized(task);
  for (const file of planFiles(root)) {
    const tokens = wanted ? tokensIfHintMatches(root, file, wanted) : planTokens(root, file);
    if (tokens) return loadApprovedPlan(root, file, tokens);
  }
  if (wanted) return undefined;
  throw new Refusal(
    `There is no task, and no plan named ${PLANS_FOLDER}/prd-<YYYYMMDDTHHMMSSZ>-<slug>.md. ` +
      'Give a task, or write a plan with ralph-plan.',
  );
}

function planTokens(root: string, file: Pick<PlanFile, 'path'>): Marked.Token[] | undefined {
  const text = withPlainSpaces(readPlanFile(root, file));
  if (text.startsWith(SNAPSHOT_MARK)) return undefined;
  refuseDeepMarkdown(text, file.path);
  // Loaded here, because most commands read no plan.
  return (require('marked') as typeof Marked).Lexer.lex(text);
}

function tokensIfHintMatches(root: string, file: PlanFile, task: string): Marked.Token[] | undefined {
  try {
    const tokens = planTokens(root, file);
    return launchHints(tokens ?? []).some((hint) => normalized(hint.task) === task) ? tokens : undefined;
  } catch (error) {
    // One unreadable file among the plans must not stop every task from starting.
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

function loadApprovedPlan(root: string, { path, stamp, slug }: PlanFile, tokens: Marked.Token[]): FoundPlan {
  const [hints, stories] = [launchHints(tokens), planStories(tokens)];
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
  const documents = [tokens, ...testSpecPaths.map((spec) => planTokens(root, { path: spec }) ?? [])];
  return {
    plan: { sourcePath: path, testSpecPaths, deepInterviewSpecPaths, ...hint, staffing },
    stories,
    outcome: planOutcome(tokens),
    checks: [...new Set(documents.flatMap(planChecks))],
  };
}

const ROLES = ['implementer', 'explorer', 'verifier', 'quality-reviewer', 'security-reviewer'] as const;
const STORIES_PER_IMPLEMENTER = 4;
const MAX_IMPLEMENTERS = 3;

const UNCERTAIN = /\b(investigat\w+|debug\w*|diagnos\w+|root cause|flaky|legacy|migrat\w+|refactor\w*)\b/i;
const SENSITIVE =
  /\b(o?auth|authenticat\w+|authori[sz]\w+|log-?in|password|secret|credential|token|permission|security|encrypt\w*|payment)s?\b/i;

/** Advice from the plan's size and words. */
function staffingFor(task: string, stories: StorySpec[]): Staffing {
  const text = [task, ...stories.flatMap((story) => [story.title, ...story.criteria])].join('\n');
  const mention = (pattern: RegExp): string | undefined => {
    const word = text.match(pattern)?.[0];
    return word && `the plan mentions "${word}"`;
  };
  const reasons: Record<(typeof ROLES)[number], string | undefined> = {
    implementer: `${counted(stories.length, 'story', 'stories')} to build`,
    explorer: mention(UNCERTAIN),
    verifier: 'runs the test spec',
    'quality-reviewer': stories.length > STORIES_PER_IMPLEMENTER ? 'work from several lanes must fit' : undefined,
    'security-reviewer': mention(SENSITIVE),
  };
  const implementers = Math.min(Math.ceil(stories.length / STORIES_PER_IMPLEMENTER), MAX_IMPLEMENTERS);
  const allocations = ROLES.flatMap((role) => {
    const reason = reasons[role];
    return reason ? [{ role, count: role === 'implementer' ? implementers : 1, reason }] : [];
  });
  const summary = allocations.map(({ role, count }) => `${role} x${count}`).join(', ');
  return { agentTypes: [...ROLES], summary, allocations };
}
