import * as z from 'zod/mini';
import { RECEIPT_TYPE, STATEMENT_TYPE } from '../loop/claims.ts';
import { Refusal } from '../loop/refusal.ts';
import { parseJson } from '../support/json.ts';
import { LIMITS } from '../support/limits.ts';
import { readText } from '../support/text-file.ts';
import { validate } from './validate.ts';

const about = <T extends z.ZodMiniType>(schema: T, description: string): T => schema.check(z.meta({ description }));
const count = z.int().check(z.gte(0));
const names = z.array(z.string());
const hash = z.string().check(z.regex(/^([\da-f]{40}|[\da-f]{64})$/));
const items = z.array(z.looseObject({ key: z.string(), label: z.string() }));

const Predicate = z.looseObject({
  version: about(z.string(), 'The version of ralph-hooks that wrote it.'),
  passed: about(z.boolean(), 'Every gate was closed on the subject.'),
  base_commit: about(z.nullable(hash), 'HEAD when the loop began, or the merge base.'),
  checks: z.array(
    z.looseObject({
      command: about(z.string(), 'With secrets masked.'),
      folder: about(z.string(), 'Where it ran, from the top of the repository.'),
      by: z.enum(['user', 'agent', 'config']),
      passed: z.boolean(),
    }),
  ),
  proof: z.enum(['shown', 'not-shown', 'unknown']),
  tests: about(
    z.nullable(
      z.looseObject({ passed: count, failed: count, skipped: count, fixed: names, known: names, flaky: names }),
    ),
    'Null when no runner was heard. A list holds at most 200 names.',
  ),
  waivers: z.array(z.looseObject({ finding: z.string(), items, reason: z.string(), by: z.enum(['user', 'agent']) })),
  unrepeatable: about(names, 'What no run can check again: stories, the review, the cleanup.'),
});

/** An in-toto Statement. Keys may be added, so unknown ones are allowed. */
export const ReceiptFile = z.looseObject({
  _type: z.literal(STATEMENT_TYPE),
  subject: z
    .array(
      z.looseObject({
        name: z.string(),
        digest: z.looseObject({
          gitTree: about(z.optional(hash), "Git's id of the tree. Left out where git cannot give it."),
          ralphFingerprint: z.optional(z.string()),
        }),
      }),
    )
    .check(z.length(1)),
  predicateType: z.literal(RECEIPT_TYPE),
  predicate: Predicate,
});
export type ReceiptFile = z.infer<typeof ReceiptFile>;

const EXAMPLE = 'ralph-hooks report --format json > /tmp/receipt.json';

export function readReceipt(path: string): ReceiptFile {
  const text = readText(path, LIMITS.inputBytes);
  if (text === undefined) throw new Refusal(`There is no file ${path}. The author makes a receipt with: ${EXAMPLE}`);
  return validate(ReceiptFile, parseJson(text, path), `${path} is not a receipt`, EXAMPLE);
}
