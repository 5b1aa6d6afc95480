import { type Flag, words } from '../config/flags.ts';
import { UsageError } from '../loop/refusal.ts';

export const REASON_FLAG = {
  names: ['--reason'],
  help: 'why, for the user',
  value: words('text', '"No API key"'),
} satisfies Flag;

export function reasonOf({ reason }: { reason?: string }): string {
  if (reason === undefined) throw new UsageError(`--reason is missing. Example: --reason ${REASON_FLAG.value.example}`);
  return reason;
}
