import type { Staffing } from '../loop/plan.ts';
import type { StorySpec } from '../loop/story.ts';

const ROLES = ['implementer', 'explorer', 'verifier', 'quality-reviewer', 'security-reviewer'] as const;
const STORIES_PER_IMPLEMENTER = 4;
const MAX_IMPLEMENTERS = 3;

const UNCERTAIN = /\b(investigat\w+|debug\w*|diagnos\w+|root cause|flaky|legacy|migrat\w+|refactor\w*)\b/i;
const SENSITIVE =
  /\b(o?auth|authenticat\w+|authori[sz]\w+|log-?in|password|secret|credential|token|permission|security|encrypt\w*|payment)s?\b/i;

/** Advice from the plan's size and words. */
export function staffingFor(task: string, stories: StorySpec[]): Staffing {
  const text = [task, ...stories.flatMap((story) => [story.title, ...story.criteria])].join('\n');
  const mention = (pattern: RegExp): string | undefined => {
    const word = text.match(pattern)?.[0];
    return word && `the plan mentions "${word}"`;
  };
  const reasons: Record<(typeof ROLES)[number], string | undefined> = {
    implementer: `${stories.length} ${stories.length === 1 ? 'story' : 'stories'} to build`,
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
