import Mustache from 'mustache';
import template from '../../../../templates/report.md';
import { hostsNote } from '../../../loop/gates/architect.ts';
import { inFolder } from '../../../loop/gates/checks.ts';
import { storiesDone } from '../../../loop/story.ts';
import { clip, counted, firstOf, oneLine, present, printable, wholeWords } from '../../../loop/text.ts';
import { breakageTexts } from '../breakage.ts';
import type { Report } from './report.ts';

/** GitHub refuses a longer description. */
const MAX_CHARACTERS = 65_536;
const MAX_BYTES = { task: 2000, line: 1000 };
const MAX_REVIEWS = 3;
const MAX_ITEMS_WHEN_SHORTENED = 50;

export function markdownReport(report: Report): string {
  const whole = render(report);
  return whole.length > MAX_CHARACTERS ? render(shortened(report)) : whole;
}

/** Cuts the lists that grow with the task. Waivers and gaps stay whole: a reviewer must see each. */
function shortened(report: Report): Report {
  const kept = report.stories.filter((story) => !story.dropped_by);
  const done = storiesDone(kept);
  const trusted = done.filter((story) => story.taken_on_trust).length;
  const openFirst = kept.toSorted((a, b) => Number(a.passes) - Number(b.passes));
  return {
    ...report,
    cautions: present(
      ...report.cautions,
      'Shortened to fit a pull request. For all of it, run `ralph-hooks report --format html`.',
      kept.length > 0 && `Stories done: ${done.length} of ${kept.length}.`,
      trusted > 0 && `Of those, taken on trust: ${trusted}.`,
    ),
    stories: openFirst.slice(0, MAX_ITEMS_WHEN_SHORTENED).map((story) => ({ ...story, criteria: [] })),
    what_broke: report.what_broke.slice(0, MAX_ITEMS_WHEN_SHORTENED),
    changed_stories: firstOf(report.changed_stories, MAX_ITEMS_WHEN_SHORTENED),
    changed_files: report.changed_files.slice(0, MAX_ITEMS_WHEN_SHORTENED),
  };
}

function render(report: Report): string {
  const { reviews, last_failure: failure, changed_files: files, changed_file_count: fileCount } = report;
  const values = {
    ...report,
    reason: report.status !== 'passed' && report.reason,
    broke: breakageTexts(report.what_broke).map((it) => ({
      ...it,
      block: it.details.length > 0 && codeBlock(it.details.join('\n')),
    })),
    evidence: report.evidence.map(({ source, text, plain }) => ({ source, text: plain ?? text })),
    waivers: report.waivers.map(markdownText),
    taskLines: clip(report.task, MAX_BYTES.task)
      .split('\n')
      .filter((line) => line.trim()),
    checks: report.checks.map(({ command, folder, source, runs }) => {
      const failed = runs.filter((run) => !run.passed).length;
      return { code: checkName(command, folder), source, tally: `${counted(runs.length, 'run')}, ${failed} failed` };
    }),
    failure: failure && {
      code: checkName(failure.command, failure.folder),
      block: failure.excerpt && codeBlock(failure.excerpt),
    },
    hasChecks: report.checks.length + report.dropped_checks.length > 0,
    reviews: reviews
      .slice(-MAX_REVIEWS)
      .map((it) => ({ ...it, hostsNote: hostsNote(it), block: it.findings && codeBlock(it.findings) })),
    earlierRejections: reviews.slice(0, -MAX_REVIEWS).filter(({ approved }) => !approved).length,
    files: files.map((file) => ({ ...file, code: codeSpan(file.path) })),
    fileTally: counted(fileCount, 'file'),
    moreFiles: fileCount - files.length,
  };
  const asText = (value: unknown): string => markdownText(wholeWords(String(value), MAX_BYTES.line));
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

function checkName(command: string, folder: string | null): string {
  return present(codeSpan(command), markdownText(inFolder(folder))).join(' ');
}

function fenceFor(text: string, least: number): string {
  return '`'.repeat(Math.max(least, ...(text.match(/`+/g) ?? []).map((run) => run.length + 1)));
}

function codeSpan(text: string): string {
  const line = oneLine(text, MAX_BYTES.line);
  const [fence, space] = [fenceFor(line, 1), line.includes('`') ? ' ' : ''];
  return fence + space + line + space + fence;
}

export function codeBlock(text: string): string {
  const fence = fenceFor(text, 3);
  return `${fence}text\n${printable(text).trimEnd()}\n${fence}`;
}
