import * as z from 'zod/mini';
import { HEADLESS_IDS } from '../hosts/table.ts';
import { copyFile, type LoopRef } from '../store/layout.ts';
import { readIfPresent, replaceFile } from '../support/files.ts';
import { parseJson } from '../support/json.ts';
import { UsageError } from '../support/refusal.ts';

export const RUN_DEFAULTS = { turnMinutes: 60, maxRetries: 12, retryWait: 5 };

const Settings = z.partial(
  z.object({
    host: z.enum(HEADLESS_IDS),
    agent: z.string(),
    hostArg: z.array(z.string()),
    model: z.string(),
    reviewHost: z.enum(HEADLESS_IDS),
    reviewModel: z.string(),
    /** What the agent ran on before a resume changed it, for the receipt. */
    earlierAgents: z.array(z.partial(z.object({ host: z.enum(HEADLESS_IDS), model: z.string() }))),
    keepGoing: z.boolean(),
    commit: z.boolean(),
    /** Where `commit` commits. It is chosen once, when the loop begins. */
    branch: z.string(),
    commitMessage: z.string(),
    jobs: z.number(),
    setup: z.string(),
    maxCost: z.number(),
    turnMinutes: z.number(),
    timeout: z.number(),
    maxRetries: z.number(),
    retryWait: z.number(),
    onEnd: z.string(),
  }),
);
/** How a loop is run, as opposed to what done means. */
export type Settings = z.infer<typeof Settings>;

/** The stories are worked on side by side, each in a copy. `--jobs 1` works in the checkout, as `--commit` does. */
export const isParallel = ({ jobs = 1 }: Settings): boolean => jobs > 1;

// They name commands that we run, so they are kept in the home folder, where a sandboxed agent cannot write.
const FILE = 'run.json';

export function saveSettings(ref: LoopRef, settings: Settings): void {
  replaceFile(copyFile(ref, FILE), JSON.stringify(settings));
}

const reviewerOf = ({ reviewHost, host, agent }: Settings): string | undefined => reviewHost ?? host ?? agent;

/** What was given now, over what the loop was last run with. One agent's flags never reach another. */
export function settingsFor(ref: LoopRef | undefined, given: Settings): Settings {
  const text = ref && readIfPresent(copyFile(ref, FILE));
  const saved = (text && Settings.safeParse(parseJson(text, copyFile(ref, FILE))).data) || {};
  const { host, agent, hostArg, model, reviewModel, maxCost, ...general } = saved;
  const changesAgent = (given.host ?? given.agent) !== undefined && (given.host !== host || given.agent !== agent);
  const kept: Settings = changesAgent ? general : { ...general, host, agent, hostArg, model, maxCost };
  const defined = Object.entries(Settings.parse(given)).filter(([, value]) => value !== undefined);
  const settings: Settings = { ...kept, ...Object.fromEntries(defined) };
  if (reviewerOf(settings) === reviewerOf(saved)) settings.reviewModel ??= reviewModel;
  if ((host ?? agent) && (settings.host !== host || settings.model !== model))
    settings.earlierAgents = [...(saved.earlierAgents ?? []), { host, model }];
  if (settings.setup && !settings.jobs)
    throw new UsageError('--setup prepares the worktrees of --jobs. Example: --jobs 3 --setup "npm ci"');
  return settings.jobs ? { ...settings, commit: true } : settings;
}
