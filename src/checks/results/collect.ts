import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import { stripVTControlCharacters } from 'node:util';
import type { TestResult, TestResults } from '../../loop/test-result.ts';
import { isInside, portableRelative } from '../../support/paths.ts';
import type { TreeResult } from '../../support/process-tree.ts';
import type { Mask } from '../../support/secrets.ts';
import { commandsBehind } from '../check-steps.ts';
import { CargoReader } from './cargo.ts';
import { FailureReader } from './failure.ts';
import { GoReader } from './go.ts';
import { watchReportFiles } from './report-files.ts';
import { noResultsReason } from './report-flags.ts';
import type { CheckPlace, OutputReader, RawTest, RunnerReport } from './runner-report.ts';
import { TapReader } from './tap.ts';
import { tasksLeftByTurbo } from './turbo.ts';

export interface TestOutcome {
  tests: TestResults;
  /** The runner says that it failed for more than its failing tests. */
  otherFailure?: string;
}

const LONGEST_LINE = 64 * 1024;
const LONGEST_SIGN = 32;
/** A reader also gets this much of what came before its sign, such as a compiler's errors. */
const BACKLOG = 64 * 1024;
const COVERAGE_TOO_LOW =
  /^(?:ERROR: Coverage for .{0,200} does not meet|Jest: .{0,200}coverage .{0,200}(?:not met|does not meet)|FAIL Required test coverage|ERROR: Coverage failure|Line coverage .{0,20} is below the expected minimum).*/im;

/** Gathers the results of one run of a check: from the listeners, from its output, and from the reports that it wrote. */
export class TestCollector {
  private readonly asleep: Set<OutputReader>;
  private readonly awake: ((chunk: Buffer) => void)[] = [];
  private readonly recent = Buffer.allocUnsafe(8 * BACKLOG);
  private recentSize = 0;

  private constructor(
    private readonly place: CheckPlace,
    private readonly readers: OutputReader[],
    private readonly readReports: () => Promise<RunnerReport[]>,
    private readonly command: string,
  ) {
    this.asleep = new Set(readers);
  }

  static async start(
    request: CheckPlace & { command?: string; reports?: string[] },
    scripts: string,
  ): Promise<TestCollector> {
    // Runners give real paths.
    const [root = '', folder = ''] = [request.root, request.folder].map((it) =>
      existsSync(it) ? realpathSync.native(it) : it,
    );
    const place = { root, folder };
    const readers = [new GoReader(place, scripts), new CargoReader(place, scripts), new TapReader(place)];
    const readReports = await watchReportFiles(folder, request.reports ?? [], scripts);
    return new TestCollector(place, readers, readReports, request.command ?? '');
  }

  /** A chunk is at most as large as the backlog. */
  read(chunk: Buffer): void {
    for (const give of this.awake) give(chunk);
    if (this.recentSize + chunk.length > this.recent.length) {
      this.recentSize = this.recent.copy(this.recent, 0, this.recentSize - BACKLOG, this.recentSize);
    }
    this.recentSize += chunk.copy(this.recent, this.recentSize);
    const recent = this.recent.subarray(0, this.recentSize);
    // A sign may have begun in the chunk before.
    const fresh = recent.subarray(-chunk.length - LONGEST_SIGN);
    for (const reader of this.asleep) {
      if (!reader.signs.some((sign) => fresh.includes(sign))) continue;
      const give = lineFeeder(reader);
      this.asleep.delete(reader);
      this.awake.push(give);
      give(recent.subarray(-chunk.length - BACKLOG));
    }
  }

  async finish(
    listened: RunnerReport[],
    { ending, exitCode }: TreeResult,
    output: string,
    mask: Mask = String,
  ): Promise<TestOutcome> {
    this.read(Buffer.from('\n'));
    const printed = (await Promise.all(this.readers.map((reader) => reader.finish()))).flat();
    const reports = withoutEchoes([
      ...listened.filter((it) => this.isOfTheCheck(it)),
      ...printed,
      ...(await this.readReports()),
    ]);
    const first = (key: 'unknown' | 'partial' | 'otherFailure'): string | undefined =>
      reports.find((it) => it[key])?.[key];
    const unknown =
      reports.length === 0 ? noResultsReason(commandsBehind(this.command, this.place.folder)) : first('unknown');
    const isUnreadable = reports.some((it) => it.unknown && !it.isMissing);
    if (unknown) return { tests: { unknown, ...(isUnreadable && { unreadable: true }) } };

    const tests = {
      results: resultsOf(reports, this.place.root, mask),
      runners: [...new Set(reports.map(({ runner }) => runner))],
    };
    if (ending !== 'exited') return { tests: { ...tests, partial: 'the check was ended' } };
    // A green check has no excuse for a test that did not run.
    if (exitCode === 0) return { tests };
    const plain = stripVTControlCharacters(output);
    const partial = first('partial') ?? tasksLeftByTurbo(plain);
    const lowCoverage = plain.match(COVERAGE_TOO_LOW)?.[0];
    const otherFailure = first('otherFailure') ?? lowCoverage ?? unexplainedExit(reports);
    return {
      tests: { ...tests, ...(partial && { partial }) },
      ...(otherFailure && { otherFailure: shortLine(mask(otherFailure)) }),
    };
  }

  /** Go and Cargo have no listener to hide us from their tests. A runner that those start works on sample data. */
  private isOfTheCheck({ folder }: RunnerReport): boolean {
    const { root, folder: start } = this.place;
    return (
      isInside(root, folder) && !/(?:^|\/)(?:testdata|fixtures|target)(?:\/|$)/.test(portableRelative(start, folder))
    );
  }
}

/** One start of a runner may be several processes, so a failing test in any of them explains its exit code. */
function unexplainedExit(reports: RunnerReport[]): string | undefined {
  const startOf = ({ runner, folder }: RunnerReport): string => `${runner} ${folder}`;
  const explained = new Set(reports.filter(({ tests }) => tests.some(hasFailed)).map(startOf));
  const report = reports.find((it) => it.exitCode && !explained.has(startOf(it)));
  return report && `${report.runner} exited ${report.exitCode}, though none of its tests failed`;
}

function hasFailed({ status }: RawTest): boolean {
  return status === 'failed';
}

function lineFeeder(reader: OutputReader): (chunk: Buffer) => void {
  const decoder = new StringDecoder();
  let unfinished = '';
  return (chunk) => {
    const lines = decoder.write(chunk).split('\n');
    lines[0] = unfinished.length < LONGEST_LINE ? unfinished + lines[0] : unfinished;
    unfinished = lines.pop() ?? '';
    for (const line of lines) {
      const plain = line.includes('\u001b') ? stripVTControlCharacters(line) : line;
      reader.read(plain.endsWith('\r') ? plain.slice(0, -1) : plain);
    }
  };
}

/** A runner that we read in another way may also print TAP or write JUnit XML, which would count its tests twice. */
function withoutEchoes(reports: RunnerReport[]): RunnerReport[] {
  const isGeneric = ({ runner }: RunnerReport): boolean => runner === 'tap' || runner === 'junit';
  const specific = reports.filter((report) => !isGeneric(report));
  if (specific.length === 0 || specific.length === reports.length) return reports;
  const titles = new Set(specific.flatMap(({ tests }) => tests.map(({ name = '' }) => name.split(' > ').at(-1))));
  const endsInTitle = ({ name = '' }: RawTest): boolean =>
    [...name.slice(0, 500).matchAll(/^|[ /:]/g)].some((gap) => titles.has(name.slice(gap.index + gap[0].length)));
  const hasFileFailure = specific.some(({ tests }) => tests.some((test) => test.wholeFile && hasFailed(test)));
  const isEcho = ({ tests, unknown }: RunnerReport): boolean => {
    const sample = tests.slice(0, 50);
    // A file that does not load has no title to compare.
    const isOnlyFileFailures = hasFileFailure && tests.every(hasFailed);
    return !unknown && (isOnlyFileFailures || 2 * sample.filter(endsInTitle).length >= sample.length);
  };
  return reports.filter((report) => !isGeneric(report) || !(report.isMissing || isEcho(report)));
}

function resultsOf(reports: RunnerReport[], root: string, mask: Mask): TestResult[] {
  const failures = new FailureReader(root, mask);
  const results: TestResult[] = [];
  /** For each file, how often each name was taken. */
  const taken = new Map<string | undefined, Map<string, number>>();
  for (const { folder, tests } of reports) {
    const paths = new Map<string | undefined, string | undefined>();
    for (const test of tests) {
      const { status, wholeFile } = test;
      if (test.file && !paths.has(test.file)) {
        paths.set(test.file, portableRelative(root, resolve(folder, test.file)) || '.');
      }
      const failure = status === 'failed' ? failures.read(test, folder) : undefined;
      const file = paths.get(test.file) ?? (wholeFile && failure?.place?.replace(/:\d+$/, ''));
      const title = shortLine(failures.withoutRoot(test.name ?? file ?? 'the test files'));
      if (!taken.has(file)) taken.set(file, new Map());
      const name = numbered(title, taken.get(file) as Map<string, number>);
      results.push({ name, ...(file && { file }), status, ...(wholeFile && { wholeFile }), ...failure });
    }
  }
  return results;
}

/** `adds`, then `adds (2)`, passing over a number that some test has in its own name. */
function numbered(title: string, counts: Map<string, number>): string {
  let name = title;
  let count = counts.get(title) ?? 1;
  while (counts.has(name)) name = `${title} (${++count})`;
  counts.set(name, 1).set(title, count);
  return name;
}

function shortLine(text: string): string {
  const line = /\p{Cc}/u.test(text) ? stripVTControlCharacters(text).replace(/\p{Cc}+/gu, ' ') : text;
  return line.length > 300 ? `${line.slice(0, 300)}...` : line;
}
