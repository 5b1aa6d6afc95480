import { appendFileSync } from 'node:fs';
import { command } from '../cli/command.ts';
import { warn } from '../cli/output.ts';
import { interruption } from '../cli/terminal.ts';
import { anyText, flag, oneOf, option, positiveNumber, repeated } from '../config/flags.ts';
import { LOOP_FLAGS, PROOF_FLAGS } from '../config/loop-flags.ts';
import { FINDING_KINDS, type FindingKind } from '../loop/tree.ts';
import { proveBranch } from '../proof/branch/prove-branch.ts';
import { DEFAULT_TIMEOUT_SECONDS } from '../proof/check-runner.ts';
import { EXIT, UsageError } from '../support/refusal.ts';
import { verdictAnnotations, verdictMarkdown, verdictText } from '../views/user/prove-formats.ts';
import { activityListeners, HEARTBEAT_MS, Heartbeat } from './heartbeat.ts';

/** Files through which a step talks to GitHub. The branch's own tools must not find them. */
const STEP_FILES = ['GITHUB_STEP_SUMMARY', 'GITHUB_OUTPUT', 'GITHUB_ENV', 'GITHUB_PATH', 'GITHUB_STATE'];

const ACCEPTABLE = FINDING_KINDS.filter((kind) => kind !== 'protected') as [FindingKind, ...FindingKind[]];

export const prove = command({
  name: 'prove',
  summary: 'judge any branch against its base, with no loop',
  loopless: true,
  flags: {
    base: option('--base', 'the branch or commit that the work goes into', anyText('ref', 'main')),
    verify: LOOP_FLAGS.verify,
    protect: LOOP_FLAGS.protect,
    ...PROOF_FLAGS,
    receipt: option('--receipt', 'check the claims of this `report --format json`', anyText('file', 'receipt.json')),
    acceptWaivers: flag('--accept-waivers', "let the receipt's waivers clear findings"),
    accept: repeated('--accept', 'let findings of this kind pass', oneOf('finding', ACCEPTABLE)),
    inPlace: flag('--in-place', 'run the checks in the checkout, and not in a copy'),
    timeout: option('--timeout', `seconds for each run (default ${DEFAULT_TIMEOUT_SECONDS})`, positiveNumber('3600')),
    format: option(
      '--format',
      'text (the default), md, json or github',
      oneOf('format', ['text', 'md', 'json', 'github']),
    ),
  },
  examples: [
    'prove --base origin/main',
    'prove --base origin/main --accept tests-changed',
    'prove --base origin/main --receipt receipt.json',
  ],
  async run({ flags, caller }) {
    const { base, format = 'text', receipt, acceptWaivers, accept, inPlace, timeout } = flags;
    if (!base) throw new UsageError('--base is needed. Example: ralph-hooks prove --base origin/main');
    if (acceptWaivers && !receipt)
      throw new UsageError('--accept-waivers goes with --receipt. Example: --receipt receipt.json --accept-waivers');
    const summaryFile = process.env.GITHUB_STEP_SUMMARY;
    for (const name of STEP_FILES) delete process.env[name];

    const options = { flags, receipt, acceptWaivers, accept, inPlace, timeout, signal: interruption() };
    const heartbeat = new Heartbeat(HEARTBEAT_MS, warn);
    const listeners = activityListeners(heartbeat.onActivity);
    const verdict = await proveBranch(caller.cwd, base, { ...options, ...listeners }).finally(() => heartbeat.stop());
    const outcome = { json: verdict.json, exit: verdict.passed ? EXIT.fine : EXIT.open };
    if (format === 'text') return { ...outcome, text: verdictText(verdict) };
    if (format === 'md') return { ...outcome, screen: verdictMarkdown(verdict) };
    if (format === 'json') return { ...outcome, screen: JSON.stringify(verdict.json, null, 2) };
    if (summaryFile) appendFileSync(summaryFile, `${verdictMarkdown(verdict)}\n`);
    return { ...outcome, warning: verdictText(verdict), screen: verdictAnnotations(verdict) };
  },
});
