import Mustache from 'mustache';
import template from '../../../../templates/report.md';
import { clip, counted, oneLine, printable, wholeWords } from '../../../loop/text.ts';
import type { Report } from './report.ts';

/** GitHub refuses a description of more than 65,536 characters. */
const MOST_BYTES = { task: 2000, line: 1000, reviews: 3 };

export function markdownReport(report: Report): string {
  const { reviews, last_failure: failure, changed_files: files, changed_file_count: fileCount } = report;
  const values = {
    ...report,
    reason: report.status !== 'passed' && report.reason,
    evidence: report.evidence.map(({ source, text, plain }) => ({ source, text: plain ?? text })),
    waivers: report.waivers.map(markdownText),
    taskLines: clip(report.task, MOST_BYTES.task)
      .split('\n')
      .filter((line) => line.trim()),
    checks: report.checks.map(({ command, source, runs }) => {
      const failed = runs.filter((run) => !run.passed).length;
      return { code: codeSpan(command), source, tally: `${counted(runs.length, 'run')}, ${failed} failed` };
    }),
    failure: failure && { code: codeSpan(failure.command), block: failure.excerpt && codeBlock(failure.excerpt) },
    hasChecks: report.checks.length + report.dropped_checks.length > 0,
    reviews: reviews.slice(-MOST_BYTES.reviews).map((it) => ({ ...it, block: it.findings && codeBlock(it.findings) })),
    earlierRejections: reviews.slice(0, -MOST_BYTES.reviews).filter(({ approved }) => !approved).length,
    files: files.map((file) => ({ ...file, code: codeSpan(file.path) })),
    fileTally: counted(fileCount, 'file'),
    moreFiles: fileCount - files.length,
  };
  const asText = (value: unknown): string => markdownText(wholeWords(String(value), MOST_BYTES.line));
  return Mustache.render(template, values, {}, { escape: asText })
    .replace(/\n{3,}/g, '\n\n')
    .replace(/\n+$/, '\n');
}

/** One line in which nothing is markup, but for `code`, where nothing is either. `@name` calls nobody. */
export function markdownText(text: string): string {
  const inert = (found: string): string => (found === '@' ? '@&#8203;' : `\\${found}`);
  return oneLine(text, Number.POSITIVE_INFINITY)
    .replace(/`[^`]+`|[\\`*_[\]<>&|~#$@]/g, (found) => (found.length > 1 ? found : inert(found)))
    .replace(/^(\d*)([-+=.)])(?=\s|[-=]|$)/, '$1\\$2');
}

function fenceFor(text: string, least: number): string {
  return '`'.repeat(Math.max(least, ...(text.match(/`+/g) ?? []).map((run) => run.length + 1)));
}

function codeSpan(text: string): string {
  const line = oneLine(text, MOST_BYTES.line);
  const [fence, space] = [fenceFor(line, 1), line.includes('`') ? ' ' : ''];
  return fence + space + line + space + fence;
}

export function codeBlock(text: string): string {
  const fence = fenceFor(text, 3);
  return `${fence}text\n${printable(text).trimEnd()}\n${fence}`;
}
