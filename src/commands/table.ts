import type { Command } from '../cli/command.ts';
import { brief, complete } from './complete.ts';
import { diff } from './diff.ts';
import { ARTIFACTS, planHandoff, STATE } from './documents.ts';
import { ask, block, cancel, fail, pause, resume, wait } from './end.ts';
import { hint } from './hint.ts';
import { list } from './list.ts';
import { prove } from './prove.ts';
import { rebindWorktree } from './rebind-worktree.ts';
import { record, recordVisual } from './record.ts';
import { audit, progress, report } from './report.ts';
import { rollback } from './rollback.ts';
import { check, next, tick } from './rounds.ts';
import { run } from './run.ts';
import { doctor, install, uninstall } from './setup.ts';
import { start } from './start.ts';
import { status } from './status.ts';
import { STORIES } from './story.ts';
import { verify } from './verify.ts';
import { waive } from './waive.ts';

/** Every command, as `--help` groups them. */
export const GROUPS: Record<string, Command[]> = {
  'Setting up': [install, uninstall, doctor],
  'For you': [status, hint, diff, rollback, report, prove, pause, resume, cancel, run],
  'For the agent': [start, verify, ...STORIES, record, complete, next, ask, block],
  'For you, now and then': [list, progress, audit],
  'For the agent, when told': [brief, waive, wait, fail, rebindWorktree, tick, check, recordVisual],
  Documents: [planHandoff, ...ARTIFACTS, ...STATE],
};

/** The headings that only `--help --all` shows. */
export const RARE = Object.keys(GROUPS).slice(3);

/** The first words of two-word commands. */
export const FAMILIES: Record<string, string> = {
  story: 'add, pass, block, drop, edit or list stories',
  plan: 'handoff: inspect the plan that would start',
  artifact: 'list, read or write large documents',
  state: 'read the state, or write notes to it',
};

export const OVERVIEW = {
  before: 'Keeps a coding agent working until the task is proven done, or says plainly why it is not.',
  after: `Examples:
  npx ralph-hooks install      then type /ralph <task> into your agent
  ralph-hooks status           what is done, and what is lacking
  ralph-hooks verify --help    the flags and examples of one command
  ralph-hooks --help --all     every command

Exit codes: 0 fine, 1 a check failed or gates are open, 2 usage, 3 refused,
4 a stop verdict.`,
};
