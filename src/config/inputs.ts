import * as z from 'zod/mini';
import { PHASES, RECORD_KINDS } from '../loop/evidence.ts';
import { text, texts, validate } from './validate.ts';

/** The JSON that a command takes as `--input`, with the example that its help and its refusals show. */
export interface Input<T> {
  example: string;
  read(value: unknown): T;
}

export type InputOf<I> = I extends Input<infer T> ? T : never;

function input<T>(schema: z.ZodMiniType<T>, example: object): Input<T> {
  const json = `--input '${JSON.stringify(example)}'`;
  return { example: json, read: (value) => validate(schema, value, '--input', json) };
}

/** Models write one string where a list is asked for often enough to accept it. */
const list = z.optional(
  z.pipe(
    z.transform((value) => (typeof value === 'string' ? [value] : value)),
    texts,
  ),
);

const Story = z.strictObject({
  id: z.optional(text),
  title: text,
  description: z.optional(z.string()),
  acceptanceCriteria: texts.check(z.minLength(1)),
  priority: z.optional(z.number()),
  dependsOn: list,
});
const STORY_EXAMPLE = { title: 'Parse empty input', acceptanceCriteria: ['An empty string gives an empty list'] };
export const STORY_INPUT = input(Story, STORY_EXAMPLE);
export type StoryInput = z.infer<typeof Story>;

const Visual = z.strictObject({ reference_images: list, images_dir: z.optional(text), url: z.optional(text) });

export const START_INPUT = input(
  z
    .strictObject({
      task: z.optional(text),
      desired_outcome: z.optional(text),
      known_facts: list,
      constraints: list,
      unknowns: list,
      touchpoints: list,
      stories: z.optional(z.array(Story)),
      checks: list,
      host_objective: z.optional(text),
      visual: z.optional(z.union([z.boolean(), Visual])),
    })
    .check(z.refine((value) => Object.keys(value).length > 0, 'says nothing')),
  { desired_outcome: 'Empty input parses', stories: [STORY_EXAMPLE], checks: ['npm test'] },
);
export type StartInput = InputOf<typeof START_INPUT>;

export const RECORD_INPUT = input(
  z.strictObject({
    kind: z.enum(RECORD_KINDS),
    status: z.optional(z.enum(['pass', 'fail', 'info'])),
    summary: text,
    evidence: list,
    command: z.optional(text),
    exit_code: z.optional(z.int()),
    iteration: z.optional(z.int()),
    phase: z.optional(z.enum(PHASES)),
  }),
  { kind: 'deslop', status: 'pass', summary: 'Removed a dead branch' },
);

export const VISUAL_INPUT = input(
  z.strictObject({
    score: z.number().check(z.gte(0), z.lte(100)),
    verdict: z.enum(['pass', 'revise', 'fail']),
    screenshot: text,
    reasoning: z.optional(z.string()),
    category_match: z.optional(z.boolean()),
    differences: list,
    suggestions: list,
  }),
  { score: 93, verdict: 'pass', screenshot: '.ralph-hooks/reports/home.png', reasoning: 'Layout and colours match' },
);

const entries = texts.check(z.minLength(1));
const Audit = z.object({
  passed: z.literal(true),
  prompt_to_artifact_checklist: entries,
  verification_evidence: entries,
});
const AUDIT_EXAMPLE = {
  passed: true,
  prompt_to_artifact_checklist: ['Parse empty input -> src/parse.js'],
  verification_evidence: ['npm test exited 0'],
};
export const COMPLETE_INPUT = input(
  z.strictObject({ completion_audit: z.optional(Audit), completion_audit_path: z.optional(text) }),
  { completion_audit: AUDIT_EXAMPLE },
);

const mode = z.optional(z.literal('ralph'));
export const STATE_READ_INPUT = input(z.strictObject({ mode }), { mode: 'ralph' });
export const STATE_WRITE_INPUT = input(
  z.strictObject({ mode, phase: z.optional(z.enum(PHASES)), note: z.optional(text), host_objective: z.optional(text) }),
  { phase: 'fixing', note: 'The cache is not the cause' },
);

const path = 'reports/findings.md';
export const ARTIFACT_READ_INPUT = input(
  z.strictObject({ path: text, max_bytes: z.optional(z.int().check(z.positive())) }),
  { path, max_bytes: 4000 },
);
export const ARTIFACT_WRITE_INPUT = input(z.strictObject({ path: text, content: z.string() }), {
  path,
  content: '# Findings',
});
