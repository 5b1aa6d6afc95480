import Mustache from 'mustache';

/** Values go in as they are: never escaped, and never read as a template themselves. */
export function render(template: string, values: object): string {
  return Mustache.render(template, values, {}, { escape: String }).trimEnd();
}

/** At most this many bytes, cut between characters. */
export function clip(text: string, maxBytes: number): string {
  if (Buffer.byteLength(text) <= maxBytes) return text;
  const head = Buffer.from(text).subarray(0, Math.max(0, maxBytes - 3));
  return `${new TextDecoder().decode(head, { stream: true }).trimEnd()}...`;
}

/** Shows control characters as symbols, so that nobody's text can steer a terminal. */
export function printable(text: string): string {
  return text.replace(/\r\n/g, '\n').replace(/[^\P{Cc}\n\t]/gu, (control) => {
    const code = control.charCodeAt(0);
    return code < 0x20 ? String.fromCharCode(0x2400 + code) : '\ufffd';
  });
}

export function oneLine(text: string, maxBytes = 160): string {
  return clip(printable(text.trim().replace(/\s+/g, ' ')), maxBytes);
}

export function indent(text: string): string {
  return text.replace(/^(?=.)/gm, '  ');
}

export function sentence(text: string): string {
  return /[.?!。？！]$/.test(text) ? text : `${text}.`;
}

/** Leaves out whatever is not there. */
export function present(...items: (string | false | undefined | null)[]): string[] {
  return items.filter((item): item is string => Boolean(item));
}

export function lines(...items: (string | false | undefined | null)[]): string {
  return present(...items).join('\n');
}

export function firstOf(items: string[], most: number, total = items.length): string[] {
  return total > most ? [...items.slice(0, most), `and ${total - most} more`] : items;
}

export function duration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  if (ms >= 50 && ms < 950) return `${(ms / 1000).toFixed(1)} s`;
  if (seconds < 60) return `${seconds} s`;
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h${minutes % 60 ? ` ${minutes % 60} min` : ''}`;
}

export function ago(ms: number): string {
  const hours = Math.floor(ms / 3_600_000);
  if (hours >= 48) return `${Math.floor(hours / 24)} days ago`;
  return `${hours > 0 ? `${hours} h` : duration(Math.max(0, ms))} ago`;
}

export function dollars(amount: number): string {
  return `$${amount > 0 && amount < 0.01 ? Number(amount.toPrecision(2)) : amount.toFixed(2)}`;
}
