/** A line of a check's output that states a cause. */
export const CAUSE =
  /^ *(?:not ok\b|--- FAIL|[✖✗×●] |E {2,}|panic:|\d+\) \S)|(?:Error|Exception)\b ?[:[]|\berror(?:\[\w+\]| [A-Z]+\d+)?:|panicked at/m;

/** The few lines of an excerpt that say the most: those from its first cause on. */
export function gistOf(excerpt: string, mostLines: number): string[] {
  const lines = excerpt.split('\n').filter((line) => line.trim());
  const start = Math.max(
    0,
    Math.min(
      lines.findIndex((line) => CAUSE.test(line)),
      lines.length - mostLines,
    ),
  );
  return lines.slice(start, start + mostLines);
}
