import { audit as auditLoop, inspect, listLoops } from '../../actions/inspect.ts';
import { locate } from '../../actions/locate.ts';
import { EXIT } from '../../loop/refusal.ts';
import { receipt } from '../../views/receipt.ts';
import { statusText } from '../../views/status.ts';
import { statusJson, summaryJson } from '../../views/status-json.ts';
import { lines, oneLine } from '../../views/text.ts';
import { timeline, timelineMarkdown } from '../../views/timeline.ts';
import { command } from '../command.ts';

export const status = command({
  name: 'status',
  summary: 'show the gates, the budget and the next step',
  flags: { allowWorktreeChange: { names: ['--allow-worktree-change'], help: 'look from another worktree or branch' } },
  examples: ['status'],
  run({ flags, caller }) {
    const work = inspect(caller, flags);
    if (!work) return { text: 'There is no loop here. Begin one with: /ralph <task>', json: { exists: false } };
    return { text: statusText(work.situation), json: statusJson(work.situation) };
  },
});

export const list = command({
  name: 'list',
  summary: 'show every loop in the workspace',
  loopless: true,
  examples: ['list'],
  run({ caller }) {
    const { ledgers, unreadable } = listLoops(caller.cwd);
    const rows = ledgers.map(({ loop }) => `${loop.id}  ${loop.status}  ${oneLine(loop.contract.task, 60)}`);
    return {
      text: lines(...rows) || 'There is no loop here.',
      json: { loops: ledgers.map(({ loop }) => summaryJson(loop, Date.now())) },
      warning: lines(...unreadable.map(({ cause }) => cause)),
    };
  },
});

export const progress = command({
  name: 'progress',
  summary: "show a loop's timeline",
  examples: ['progress'],
  run({ caller }) {
    const { loop, entries } = locate(caller, { looking: true });
    return { text: timelineMarkdown(entries), json: { id: loop.id, events: timeline(entries) } };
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
