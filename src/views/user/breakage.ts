import { resultOf } from '../../loop/check-status.ts';
import { folderOf, inFolder } from '../../loop/gates/checks.ts';
import type { Loop } from '../../loop/state.ts';
import { counted, oneLine, present } from '../../loop/text.ts';
import { whatBroke } from '../../loop/what-broke.ts';
import { gistOf } from '../../support/failure-line.ts';

// How the status, the receipt and the reports word what broke.

const MAX_LINES = 4;
/** This many breakages are shown in full. Each further one gets one test, with one line of its message. */
const MAX_IN_FULL = 3;

/** The key `what_broke` of `status --json` and of the report. */
export interface BreakageJson {
  story: string | null;
  command: string;
  exit_code: number | null;
  /** Such as "`npm test` exited 1". */
  summary: string;
  tests: { name: string; file: string | null; place: string | null; message: string }[];
  test_count: number;
  output: string;
  log: string;
}

export function breakageJson(loop: Loop): BreakageJson[] {
  return whatBroke(loop).map((it) => ({
    story: it.story ?? null,
    command: it.command,
    exit_code: it.exitCode,
    summary: `\`${it.command}\`${inFolder(folderOf(loop, it.command))} ${resultOf(it)}`,
    tests: it.tests.map(({ name, file = null, place = null, message = '' }) => ({ name, file, place, message })),
    test_count: it.testCount,
    output: gistOf(it.output, MAX_LINES).join('\n'),
    log: it.log,
  }));
}

export interface BreakageText {
  title: string;
  summary: string;
  /** Not yet safe to print: each view escapes them in its own way. */
  details: string[];
  log: string;
}

export function breakageTexts(all: BreakageJson[]): BreakageText[] {
  return all.map(({ story, summary, tests, test_count, output, log }, index) => {
    const shown = tests.slice(0, index < MAX_IN_FULL ? 3 : 1);
    const named = shown.flatMap(({ name, file, place, message }) => {
      const where = place ?? file;
      const said = present(...message.split('\n')).slice(0, index < MAX_IN_FULL ? MAX_LINES : 1);
      return [`✗ ${oneLine(name, 200)}${where && where !== name ? ` (${where})` : ''}`, ...said.map((it) => `  ${it}`)];
    });
    const rest = test_count - shown.length;
    const more = rest > 0 && (shown.length > 0 ? `and ${counted(rest, 'more test')}` : counted(rest, 'test'));
    const title = story === null ? 'What broke:' : `What broke in ${oneLine(story, 100)}:`;
    return { title, summary, details: present(...named, more, ...output.split('\n')), log };
  });
}
