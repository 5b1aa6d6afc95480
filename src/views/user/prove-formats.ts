import { survivorText } from '../../loop/mutation.ts';
import { indent, lines, oneLine, present, printable } from '../../loop/text.ts';
import { type BranchVerdict, MAX_ITEMS, type Section } from './prove.ts';
import { codeBlock, markdownText } from './report/markdown.ts';

/** GitHub keeps this many errors of a step, and as many warnings. */
const MAX_ANNOTATIONS = 10;

function shown({ items }: Section): Section['items'] {
  const more = items.length - MAX_ITEMS - 1;
  return more > 0 ? [...items.slice(0, -more), { text: `and ${more} more, which --json lists` }] : items;
}

export function verdictText({ headline, about, sections, advice }: BranchVerdict): string {
  const itemText = ({ text, block = '' }: Section['items'][number]): string =>
    lines(`- ${oneLine(text, Number.POSITIVE_INFINITY)}`, indent(indent(block)));
  const parts = sections.map((section) => lines(section.title, ...shown(section).map(itemText)));
  return present(lines(headline, about), ...parts, lines(...advice)).join('\n\n');
}

export function verdictMarkdown({ headline, about, sections, advice }: BranchVerdict): string {
  const itemText = ({ text, block }: Section['items'][number]): string =>
    lines(`- ${markdownText(text)}`, block && indent(codeBlock(block)));
  const parts = sections.map((section) => `### ${section.title}\n\n${lines(...shown(section).map(itemText))}`);
  return [`## ${markdownText(headline)}`, markdownText(about), ...parts, ...advice.map(markdownText)].join('\n\n');
}

/** GitHub's workflow commands. Whatever the branch wrote is escaped, so it can begin no command of its own. */
export function verdictAnnotations({ findings, failures, survivors }: BranchVerdict): string {
  const data = (text: string): string => printable(text).replace(/[%\r\n]/g, encodeURIComponent);
  const property = (text: string): string => data(text).replace(/[:,]/g, encodeURIComponent);
  const errors = [
    ...failures.map((text) => `::error title=Ralph%3A a check did not pass::${data(text)}`),
    ...findings.map(({ kind, label, lines: changed, file, line }) => {
      const where = file ? `file=${property(file)},line=${line},` : '';
      return `::error ${where}title=Ralph%3A ${kind}::${data(lines(label, changed))}`;
    }),
  ];
  const warnings = survivors.map(
    (it) => `::warning file=${property(it.file)},line=${it.line},title=Ralph%3A untested::${data(survivorText(it))}`,
  );
  const kept = [errors, warnings].flatMap((all) => all.slice(0, MAX_ANNOTATIONS));
  const rest = errors.length + warnings.length - kept.length;
  return lines(...kept, rest > 0 && `::notice title=Ralph::The job's summary has ${rest} more.`);
}
