import { storyDiff, survivorsDiff } from '../actions/checkpoints.ts';
import { locate } from '../actions/locate.ts';
import { OpenLoop } from '../actions/open-loop.ts';
import { baseHadEdits, gitTreeOf, maskOf } from '../actions/publish.ts';
import { command } from '../cli/command.ts';
import { isTerminal, screen } from '../cli/terminal.ts';
import { oneOf, option } from '../config/flags.ts';
import { placeOf } from '../git/place.ts';
import { takeSnapshot } from '../git/snapshot.ts';
import { lines } from '../loop/text.ts';
import { treeStoreOf } from '../store/trees.ts';
import { isInside } from '../support/paths.ts';
import { EXIT } from '../support/refusal.ts';
import { withoutSecretFiles } from '../support/secret-files.ts';
import { masked } from '../support/secrets.ts';
import { statusJson } from '../views/json.ts';
import { statementOf, unrepeatableClaims } from '../views/statement.ts';
import { checkpointJson, checkpointList } from '../views/user/checkpoints.ts';
import { receipt } from '../views/user/receipt.ts';
import { htmlReport } from '../views/user/report/html.ts';
import { markdownReport } from '../views/user/report/markdown.ts';
import { forPeople, reportOf } from '../views/user/report/report.ts';
import { statusText } from '../views/user/status.ts';
import { type Moment, plainMoment, timeline, timelineLines } from '../views/user/timeline.ts';

export const progress = command({
  name: 'progress',
  summary: "show a loop's timeline and checkpoints",
  access: 'reads',
  examples: ['progress'],
  run({ caller }) {
    const { ref, loop, entries } = locate(caller, { looking: true });
    const hasStart = treeStoreOf(ref, loop.place).has(loop.baseline.tree);
    const checkpoints = loop.history.checkpoints.slice(hasStart ? 0 : 1);
    const events = timeline(entries);
    const shown = isTerminal() ? timelineLines(events, screen()) : events.map(plainMoment);
    return {
      screen: [...shown, ...checkpointList(checkpoints)].join('\n'),
      json: { id: loop.id, events, checkpoints: checkpoints.map(checkpointJson) },
    };
  },
});

/** The user's messages to the agent are private, so a report leaves them out. */
const TYPED_BY_USER: Moment['type'][] = ['prompted', 'hinted', 'resumed'];

export const report = command({
  name: 'report',
  summary: 'print what was done, and its evidence',
  flags: {
    format: option(
      '--format',
      'md (the default, for a pull request), json or html',
      oneOf('format', ['md', 'json', 'html']),
    ),
  },
  examples: ['report', 'report --format html > /tmp/report.html'],
  run({ flags: { format = 'md' }, caller, json: asJson }) {
    const open = OpenLoop.of(locate(caller, { looking: true }), caller.cwd);
    const { situation, loop, ledger, seen } = open;
    const mask = maskOf(ledger);
    const content = masked(reportOf(situation), mask);
    const moments = timeline(masked(ledger.entries, mask)).filter(({ type }) => !TYPED_BY_USER.includes(type));
    if (format === 'json' || asJson) {
      const subject = { tree: content.tree, gitTree: gitTreeOf(open, content.tree) };
      const unrepeatable = unrepeatableClaims(loop, content.tree);
      const claims = { passed: loop.status === 'passed', unrepeatable, base_had_edits: baseHadEdits(open) };
      const json = {
        ...masked(statementOf(loop, subject, claims), mask),
        ...content,
        timeline: moments,
      };
      if (format === 'json') return { json, screen: JSON.stringify(json, null, 2) };
      // Scripts on this machine read the real worktree from a plain `--json`.
      return { json: { ...json, worktree: loop.place.worktree } };
    }
    if (format === 'md') return { screen: markdownReport(forPeople(content)) };
    const publicDiff = (patch?: Buffer): string => mask(withoutSecretFiles(patch?.toString() ?? ''));
    const diffs = loop.stories.map(({ id }) => publicDiff(storyDiff(open, id)));
    const untestedDiff = publicDiff(survivorsDiff(open, content.tree));
    return { screen: htmlReport(forPeople(content), loop, { moments, diffs, untestedDiff, now: seen.now }) };
  },
});

export const audit = command({
  name: 'audit',
  summary: 'exit 0 only if the loop passed on this tree',
  access: 'reads',
  examples: ['audit', 'audit --id tests --json'],
  run({ caller }) {
    const { situation, loop, seen, ledger } = OpenLoop.of(locate(caller, { looking: true }), caller.cwd);
    // What counts is the tree where the caller stands, which may be a copy or another worktree.
    const elsewhere = seen.wrongCheckout?.from === 'worktree' || !isInside(loop.place.worktree, ledger.ref.root);
    const here = (): string => placeOf(placeOf(caller.cwd).repository ? caller.cwd : ledger.ref.root).worktree;
    const tree = elsewhere ? takeSnapshot(here(), loop.baseline).tree : seen.tree;
    const passedTree = loop.status === 'passed' ? loop.ending?.standing?.tree : null;
    const passed = tree !== null && tree === passedTree;
    const stale = loop.status === 'passed' && !passed && 'Not proven: the tree has changed since the loop passed.\n';
    return {
      text: lines(stale, loop.ending ? receipt(loop, loop.ending) : statusText(situation)),
      json: { ...statusJson(situation), passed, tree, passed_tree: passedTree },
      exit: passed ? EXIT.fine : EXIT.open,
    };
  },
});
