/** Counted in characters of up to four bytes, this keeps a file name under 255 bytes. */
const SLUG_LENGTH = 48;

export function slugOf(text: string): string {
  const lower = text.toLowerCase().normalize('NFC');
  const words = lower.match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}]*/gu) ?? ['task'];
  return [...words.join('-')].slice(0, SLUG_LENGTH).join('').replace(/-$/, '');
}

/** `YYYYMMDDTHHMMSSZ`, which sorts by time. */
export function stampOf(date: Date): string {
  return date.toISOString().replace(/[-:]|\.\d+/g, '');
}

export const storyIdAt = (position: number): string => `US-${String(position).padStart(3, '0')}`;

/** The id of this position, or the first free one after it. */
export function claimStoryId(position: number, taken: Set<string>): string {
  let free = position;
  while (taken.has(storyIdAt(free))) free += 1;
  return storyIdAt(free);
}

/** The same for texts that differ only in line breaks, spacing or the encoding of accents. */
export function normalized(text: string): string {
  return text.normalize('NFC').replace(/\s+/g, ' ').trim();
}

/** The same for a title and for the way that another story refers to it. */
export function titleKey(text: string): string {
  return normalized(text.replace(/[*_`"'“”‘’[\]]/g, ''))
    .replace(/\.$/, '')
    .toLowerCase();
}
