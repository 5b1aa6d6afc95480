import * as z from 'zod/mini';
import { RECEIPT_TYPE, STATEMENT_TYPE } from '../loop/claims.ts';
import { oneLine } from '../loop/text.ts';
import { LIMITS } from '../support/limits.ts';
import { Refusal, UsageError } from '../support/refusal.ts';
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
  base_had_edits: about(z.optional(z.boolean()), 'The loop began on uncommitted edits to that commit.'),
  checks: z.array(
    z.looseObject({
      command: about(z.string(), 'With secrets masked.'),
      folder: about(z.string(), 'Where it ran, from the top of the repository.'),
      by: z.enum(['user', 'agent', 'config', 'found']),
      passed: z.boolean(),
      only_known_failures: about(z.optional(z.boolean()), 'It failed, but only for tests that failed before the work.'),
    }),
  ),
  proof: z.enum(['shown', 'not-shown', 'unknown']),
  tests: about(
    z.nullable(
      z.looseObject({ passed: count, failed: count, skipped: count, fixed: names, known: names, flaky: names }),
    ),
    'Null when no test results were read. A list holds at most 200 names.',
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

const Typed = z.object({ predicateType: z.string() });
const ANY_VERSION = RECEIPT_TYPE.replace(/\d+$/, '');

export function readReceipt(path: string): ReceiptFile {
  const content = readJson(path);
  const type = Typed.safeParse(content).data?.predicateType;
  if (type === RECEIPT_TYPE) return validate(ReceiptFile, content, `${path} is not a whole receipt`, EXAMPLE);
  if (type?.startsWith(ANY_VERSION))
    throw new UsageError(`A newer ralph-hooks wrote ${path}. Check it with: npx ralph-hooks@latest prove`);
  throw notReceipt(path, type ? `it is a statement of another type, ${oneLine(type)}` : 'it has no predicateType');
}

function readJson(path: string): unknown {
  let text: string | undefined;
  try {
    text = readText(path, LIMITS.inputBytes);
  } catch (error) {
    throw error instanceof Refusal ? new UsageError(error.message) : error;
  }
  if (text === undefined) throw notReceipt(path, 'there is no such file');
  try {
    return JSON.parse(text);
  } catch {
    // Nobody fixes a receipt by hand, so the line number is of no use.
    throw notReceipt(path, 'it is not valid JSON');
  }
}

function notReceipt(path: string, why: string): UsageError {
  return new UsageError(`${path} is not a receipt: ${why}. The author makes one with: ${EXAMPLE}`);
}
