import type { LoopEvent } from '../loop/events.ts';
import { secretsIn } from '../support/secrets.ts';

/**
 * A report may be made in another shell, which does not know the secrets of this one. So the ledger notes those that
 * the loop's texts and files hold already, and no others.
 */
export function secretsSeen(read: () => string[], known: string[] = []): LoopEvent[] {
  const values = secretsIn(read, process.env, known);
  return values.length > 0 ? [{ type: 'secrets-seen', values }] : [];
}
