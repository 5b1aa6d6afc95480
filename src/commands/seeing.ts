import { audit as auditLoop, listLoops } from '../actions/inspect.ts';
import { locate } from '../actions/locate.ts';
import { OpenLoop } from '../actions/open-loop.ts';
import { PRUNE_AFTER_DAYS, prune } from '../actions/prune.ts';
import { command } from '../cli/command.ts';
import { isTerminal, screen } from '../cli/terminal.ts';
import { oneOf, wholeNumber } from '../config/flags.ts';
import { EXIT, UsageError } from '../loop/refusal.ts';
import { counted, lines, someOf } from '../loop/text.ts';
import { statusJson, summaryJson } from '../views/json.ts';
import { receipt } from '../views/user/receipt.ts';
import { htmlReport } from '../views/user/report/html.ts';
import { markdownReport } from '../views/user/report/markdown.ts';
import { reportOf } from '../views/user/report/report.ts';
import { statusText } from '../views/user/status.ts';
import { loopTable } from '../views/user/status-line.ts';
import { plainMoment, timeline, timelineLines } from '../views/user/timeline.ts';

export const list = command({
  name: 'list',
  summary: 'show every loop in the workspace',
  loopless: true,
  flags: {
    prune: { names: ['--prune'], help: 'remove old ended loops, with their logs' },
    olderThan: {
      names: ['--older-than'],
      help: `days after which an ended loop is old (default ${PRUNE_AFTER_DAYS})`,
      value: wholeNumber('30', 0),
    },
  },
  examples: ['list', 'list --prune --older-than 30'],
  run({ flags, caller }) {
    if (flags.olderThan !== undefined && !flags.prune) {
      throw new UsageError('--older-than goes with --prune. Example: list --prune --older-than 30');
    }
    const pruned = flags.prune && prune(caller, flags.olderThan);
    const { ledgers, unreadable } = listLoops(caller.cwd);
    const loops = ledgers.map(({ loop }) => loop);
    const table = loops.length > 0 ? loopTable(loops, Date.now(), screen()) : 'There is no loop here.';
    return {
      screen: lines(pruned && prunedText(pruned, flags.olderThan), table),
      json: { loops: loops.map((loop) => summaryJson(loop, Date.now())), pruned },
      warning: lines(...unreadable.map(({ cause }) => cause)),
    };
  },
});

function prunedText(ids: string[], days = PRUNE_AFTER_DAYS): string {
  if (ids.length > 0) return `Removed ${counted(ids.length, 'loop')}: ${someOf(ids, 10)}`;
  return days > 0 ? `No loop ended ${counted(days, 'day')} ago or more; --older-than sets that.` : 'No loop has ended.';
}

export const progress = command({
  name: 'progress',
  summary: "show a loop's timeline",
  examples: ['progress'],
  run({ caller }) {
    const { loop, entries } = locate(caller, { looking: true });
    const events = timeline(entries);
    const shown = isTerminal() ? timelineLines(events, screen()) : events.map(plainMoment);
    return { screen: shown.join('\n'), json: { id: loop.id, events } };
  },
});

export const report = command({
  name: 'report',
  summary: 'print what was done, and its evidence',
  flags: {
    format: {
      names: ['--format'],
      help: 'md (the default, for a pull request), json or html',
      value: oneOf('format', ['md', 'json', 'html']),
    },
  },
  examples: ['report', 'report --format html > /tmp/report.html'],
  run({ flags: { format = 'md' }, caller }) {
    const { situation, loop, ledger, seen } = new OpenLoop(
      locate(caller, { looking: true }),
      caller.cwd,
    ).enforceLimits();
    const content = reportOf(situation);
    const moments = timeline(ledger.entries);
    const json = { ...content, timeline: moments };
    if (format === 'json') return { json, screen: JSON.stringify(json, null, 2) };
    return { json, screen: format === 'md' ? markdownReport(content) : htmlReport(content, loop, moments, seen.now) };
  },
});

export const audit = command({
  name: 'audit',
  summary: 'exit 0 only if the loop passed on this tree',
  examples: ['audit', 'audit --id tests --json'],
  run({ caller }) {
    const { situation, tree, passed } = auditLoop(caller);
    const { loop } = situation;
    const story = loop.ending ? receipt(loop, loop.ending) : statusText(situation);
    const stale = loop.status === 'passed' && !passed && 'Not proven: the tree has changed since the loop passed.\n';
    return {
      text: lines(stale, story),
      json: {
        ...statusJson(situation),
        passed,
        tree,
        passed_tree: loop.status === 'passed' ? loop.ending?.standing?.tree : null,
      },
      exit: passed ? EXIT.fine : EXIT.open,
    };
  },
});
