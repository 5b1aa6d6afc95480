import { existsSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { ApprovedPlan } from '../loop/contract.ts';
import type { NewStory } from '../loop/events.ts';
import { findStory, unmetDependencies } from '../loop/story.ts';
import { someOf } from '../loop/text.ts';
import { findPlan } from '../plans/plan-pair.ts';
import { type Prd, type PrdStory, readPrd } from '../plans/prd-read.ts';
import { STATE_FOLDER } from '../support/paths.ts';
import { Refusal, UsageError } from '../support/refusal.ts';
import { resolveTyped } from '../support/typed-path.ts';
import type { Terms } from './contract.ts';

export const DEFAULT_PRD = `${STATE_FOLDER}/prd.json`;

/** The task, and the stories that come with it from a PRD or a plan. */
export interface StorySource {
  task: string;
  stories: NewStory[];
  prd?: { path: string; content: Prd };
  plan?: ApprovedPlan;
  /** What the plan gives as its outcome and its checks. */
  outcome?: string;
  checks?: string[];
}

export function storySource(task: string, terms: Terms): StorySource {
  const { prd, reopen, trustDone } = terms.flags;
  if (reopen && trustDone) throw new UsageError('Give --reopen or --trust-done, not both. Example: --prd --reopen');
  if (prd === true || prd === DEFAULT_PRD) refuseFileAsTask(task.trim(), terms.cwd);
  if (prd) return fromPrd(task, prdFile(terms), terms);
  if (reopen || trustDone) throw new UsageError('--reopen and --trust-done go with --prd. Example: --prd --reopen');
  if (terms.mode === 'verifier') return { task, stories: [] };

  // A launch hint quotes its task.
  const found = findPlan(terms.root, task.trim().replace(/^(["“])(.*)["”]$/s, '$2'));
  return found ? { task: found.plan.task, ...found } : { task, stories: [] };
}

/** `--prd TODO` must not arm the default PRD, with TODO as its task. */
function refuseFileAsTask(task: string, cwd: string): void {
  const path = resolve(cwd, task);
  if (!existsSync(path) || !statSync(path).isFile()) return;
  throw new UsageError(`${task} is a file, but was read as the task. To take its stories, write: --prd ./${task}`);
}

/** Hosts complete the name of a file after an `@`. */
export function prdFile({ flags, cwd, root }: Terms): string {
  return typeof flags.prd === 'string' && flags.prd !== DEFAULT_PRD
    ? resolveTyped(cwd, existsSync(resolve(cwd, flags.prd)) ? flags.prd : flags.prd.replace(/^@/, ''))
    : resolve(root, DEFAULT_PRD);
}

function fromPrd(task: string, path: string, { flags }: Terms): StorySource {
  const content = readPrd(path);
  const unapproved = content.stories.filter((story) => story.done && !story.approved).map((story) => story.id);
  if (unapproved.length > 0 && !flags.reopen && !flags.trustDone) {
    throw new Refusal(
      `${path} marks ${someOf(unapproved, 10)} as done, with no architect's approval. ` +
        'Add --reopen to do them again, or --trust-done to keep them, labelled reported.',
    );
  }
  const arriving = ({ done, approved, ...spec }: PrdStory): NewStory => {
    if (!done || (!approved && flags.reopen)) return spec;
    return { ...spec, arrivedDone: approved ? 'approved' : 'trusted' };
  };
  const fallback = content.goal ?? 'Complete the stories of the PRD';
  return { task: task.trim() ? task : fallback, stories: content.stories.map(arriving), prd: { path, content } };
}

/** For `run --story`. The stories that it depends on must be done already. */
export function singleStory(stories: NewStory[], id: string): NewStory {
  const story = findStory(stories, id);
  const left = stories.filter((it) => !it.arrivedDone);
  const open = left.map((it) => it.id);
  if (stories.length === 0) throw new UsageError('--story goes with --prd. Example: --prd prd.json --story US-002');
  if (!story || story.arrivedDone)
    throw new Refusal(
      `${story ? `${id} is done already` : `There is no story ${id}`}. Open: ${someOf(open, 8) || 'none'}.`,
    );
  const waitsFor = unmetDependencies(story, left);
  if (waitsFor.length > 0) throw new Refusal(`${story.id} depends on ${someOf(waitsFor)}. Finish that first.`);
  return story;
}
