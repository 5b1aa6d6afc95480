// Source code as lines that nest by their indentation, which serves every language.

const COMMENT = /^\s*(?:\/\/|#(?!\[)|\/?\*)/;
const CLOSER = /^\s*(?:[)\]}][)\]};,\s]*|end\s*)$/;
/** The first group is a string that may span lines. The rest are places where a quote starts none. */
const QUOTED =
  /("""[\s\S]*?"""|'''[\s\S]*?'''|`(?:\\.|[^`\\])*`)|(["'])(?:\\.|(?!\2).)*\2|\/\/.*|#.*|\/\*[\s\S]*?\*\//g;
const DEEPEST = `${' '.repeat(100)}|`;

export interface Line {
  text: string;
  parent?: Line;
}

/** A change of layout or quotes leaves this as it is. */
export const gistOf = (code = ''): string => code.replace(/[\s'"`,;]/g, '');

/** The lines of a long string lie deeper than all else, however they are indented. */
export function withStringsIndented(code: string): string {
  return code.replace(QUOTED, (match, long) => (long ? match.replaceAll('\n', `\n${DEEPEST}`) : match));
}

/** Without comments, and lines that only close a block. */
export function outlineOf(code: string): Line[] {
  // A line such as `) => {` goes on with the one that it closes.
  const depthOf = ({ text }: Line): number => text.search(/\S/) + (/^\s*[)\]}]/.test(text) ? 0.5 : 0);
  const lines: Line[] = [];
  for (const text of withStringsIndented(code).split('\n')) {
    if (!text.trim() || COMMENT.test(text) || CLOSER.test(text)) continue;
    let parent = lines.at(-1);
    while (parent && depthOf(parent) >= depthOf({ text })) parent = parent.parent;
    lines.push({ text, parent });
  }
  return lines;
}

/** The gist of these lines. Which closers an outline keeps depends on the layout, so it has none. */
export function gistOfLines(lines: Line[]): string {
  return gistOf(lines.map(({ text }) => text).join('')).replace(/[)\]}]/g, '');
}

/** The lines that `old` does not have in the same block. */
function linesBeyond(lines: Line[], old: Line[]): Line[] {
  const placeOf = (line?: Line): string => (line ? `${placeOf(line.parent)}\n${gistOf(line.text)}` : '');
  const left = new Map<string, number>();
  for (const place of old.map(placeOf)) left.set(place, (left.get(place) ?? 0) + 1);
  return lines.filter((line) => {
    const place = placeOf(line);
    const count = left.get(place) ?? 0;
    left.set(place, count - 1);
    return count <= 0;
  });
}

/** Takes out each new block that is accepted. One that only lays out old code anew is not new. */
export function withoutNewBlocks(lines: Line[], old: Line[], accepts: (start: Line, all: Line[]) => boolean): Line[] {
  const [gist, oldGist] = [gistOfLines(lines), gistOfLines(old)];
  const isExtra = (piece: string): boolean => gist.split(piece).length > oldGist.split(piece).length;
  const added = linesBeyond(lines, old).filter((line) => isExtra(gistOfLines([line])));
  const starts = new Set(added.filter((line) => accepts(line, added)));
  const isOut = (line?: Line): boolean => line !== undefined && (starts.has(line) || isOut(line.parent));
  return lines.filter((line) => !isOut(line));
}
