import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readProjectFile } from '../../support/tree-reader.ts';
import {
  type CheckPlace,
  findFiles,
  type OutputReader,
  type RawTest,
  type RunnerReport,
  withLine,
} from './runner-report.ts';

/** One test program: a crate's unit tests, a file under tests/, or its doc tests. */
interface Binary {
  /** From its package's folder. */
  source: string;
  crate: string;
  tests: Map<string, Partial<RawTest>>;
  expected?: number;
  hasEnded?: boolean;
}

const BINARY = /^ +Running (?:unittests )?(.+?\.rs) \((?:.*[\\/])?(\w+)-\w+(?:\.exe)?\)$|^ +Doc-tests (\S+)$/;
const VERBOSE_BINARY = /[`' ](\/[^'=]{1,500}\/deps\/\w+-[\da-f]{16})[`' ]/;
const TEST =
  /\btest (\S+|.{1,300}? \(line \d+\))(?: - (?:should panic|compile(?: fail)?))? \.\.\. (ok$|FAILED$|ignored)?/;
const STATUSES = { ok: 'passed', FAILED: 'failed', ignored: 'skipped' } as const;

/** Reads what `cargo test` prints. */
export class CargoReader implements OutputReader {
  readonly signs = ['\nrunning ', 'could not compile `'];
  private readonly binaries: Binary[] = [];
  private readonly notes: Pick<RunnerReport, 'partial' | 'otherFailure' | 'unknown'> = {};
  private failing: Partial<RawTest> | undefined;
  /** The status of the tests in the closing list that is being read. */
  private listing: RawTest['status'] | undefined;
  private compilerErrors = '';
  private isInError = false;

  constructor(
    private readonly place: CheckPlace,
    private readonly scripts: string,
  ) {}

  read(line: string): void {
    const [, source = 'src/lib.rs', crate, documented] = BINARY.exec(plainHeading(line).slice(0, 1000)) ?? [];
    const name = crate ?? documented;
    const binary = this.binaries.at(-1);
    const count = /^running (\d+) tests?$/.exec(line)?.[1];
    if (name) this.binaries.push({ source, crate: name, tests: new Map() });
    else if (/^error: (?:doc)?test failed, to rerun/.test(line))
      this.notes.partial = 'cargo stops at the first test program that fails';
    else if (/^error: \d+ targets? failed/.test(line)) delete this.notes.partial;
    else if (count && binary && binary.expected === undefined) binary.expected = Number(count);
    else if (binary && !binary.hasEnded) this.readTests(line, binary);
    // Since edition 2024 doc tests run in two groups, merged and standalone, under one heading.
    else if (count && binary) this.binaries.push({ ...binary, tests: new Map(), expected: +count, hasEnded: false });
    else if (count) this.notes.unknown = 'cargo test ran with --quiet, so it named no test';
    else this.readCompiler(line);
  }

  private readTests(line: string, binary: Binary): void {
    const { tests } = binary;
    const [, name, word] = (!this.failing && TEST.exec(line.slice(-1000))) || [];
    const heading = tests.get(/^---- (.*) stdout ----$/.exec(line)?.[1] ?? '');
    if (line.startsWith('test result: ') && (!this.failing || this.listing)) {
      binary.hasEnded = true;
      this.failing = this.listing = undefined;
      if (tests.size === 0 && binary.expected) this.notes.unknown = 'cargo test ran with --quiet, so it named no test';
    } else if (name) tests.set(name, { status: word ? STATUSES[word as 'ok'] : undefined });
    else if (heading) [this.failing, this.listing] = [heading, undefined];
    else if (line === 'failures:') this.listing = 'failed';
    else if (line === 'successes:') this.listing = 'passed';
    // With --nocapture a test's output parts its name from its result, but the closing list still names the failures.
    else if (this.listing) Object.assign(tests.get(line.trim()) ?? {}, { status: this.listing });
    else if (this.failing) this.failing.error = withLine(this.failing.error ?? '', line);
  }

  private readCompiler(line: string): void {
    const crate = /^error: could not compile `([^`]+)`/.exec(line)?.[1];
    if (/^\S/.test(line) && !/^\d/.test(line)) this.isInError = line.startsWith('error');
    if (!crate && this.isInError && this.compilerErrors.length < 2000) this.compilerErrors += `${line}\n`;
    // Under `cargo build` or `cargo clippy` this is no result of any test.
    if (!crate || !this.compilerErrors || !/\bcargo (?:\+\S+ )?t(?:est)?\b/.test(this.scripts)) return;
    const failure: RawTest = { status: 'failed', wholeFile: true, error: this.compilerErrors };
    this.binaries.push({ source: 'Cargo.toml', crate, tests: new Map([['', failure]]), hasEnded: true });
    this.notes.partial = `${crate} does not compile`;
    this.compilerErrors = '';
  }

  async finish(): Promise<RunnerReport[]> {
    if (this.binaries.length === 0 && !this.notes.unknown) return [];
    const { root, folder } = this.place;
    const packages = (await findFiles(root, ['**/Cargo.toml', '!**/target/**'])).map((file) => ({
      names:
        readProjectFile(file)
          .replaceAll('-', '_')
          .match(/(?<=^name *= *")\w+/gm) ?? ([] as string[]),
      home: dirname(file),
    }));
    let home = folder;
    const tests = this.binaries.flatMap(({ source, crate, tests, hasEnded }) => {
      // A file under tests/ does not name its package. It comes after that package's unit tests.
      const holders = packages.filter((it) => existsSync(join(it.home, source)));
      home =
        (
          holders.find(({ names }) => names.includes(crate.replaceAll('-', '_'))) ??
          holders.find((it) => it.home === home) ??
          holders[0]
        )?.home ?? folder;
      if (!hasEnded) this.notes.otherFailure = `the tests of ${source} ended before they had finished`;
      return [...tests].flatMap(([title, test]): RawTest[] => {
        const [, documented, item = title] = /^(.+?\.rs) - (.*?) ?\(line \d+\)$/.exec(title) ?? [];
        const file = documented ? ([root, folder].find((it) => existsSync(join(it, documented))) ?? home) : home;
        const name = documented ? `${item} (doc test)`.trim() : title.replaceAll('::', ' > ') || undefined;
        const status = test.status ?? (hasEnded ? 'passed' : undefined);
        const error = test.error?.replace(/^(thread '.*') \(\d+\)/gm, '$1');
        return status ? [{ ...test, name, status, error, file: join(file, documented ?? source) }] : [];
      });
    });
    return [{ runner: 'cargo', folder, tests, ...this.notes }];
  }
}

/** With --verbose, a heading has the test program's path alone. The dependency file beside it names the source first. */
function plainHeading(line: string): string {
  const program = /^ +Running `/.test(line) && VERBOSE_BINARY.exec(line)?.[1];
  const source = program && /: (\S+\.rs)/.exec(readProjectFile(`${program}.d`))?.[1];
  return source ? ` Running ${source} (${program})` : line;
}
