import { createHash } from 'node:crypto';

/** A short content id: it guards against accidents and casual edits, not against forgery. */
export function digest(content: string | Uint8Array): string {
  return createHash('sha1').update(content).digest('hex').slice(0, 12);
}
