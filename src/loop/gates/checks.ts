import {
  blockedByKnownFailures,
  greenRuns,
  hasWitnessedCheck,
  lastRunOf,
  nothingNewFails,
  quickChecks,
  reportedVerification,
  resultOf,
  runnableChecks,
  runOn,
  showsNothingNew,
  wasOnlyCounted,
  wentGreen,
} from '../check-status.ts';
import { comparisonOn } from '../comparison.ts';
import { agentMayDrop, type Check, isAgentsCheck, isScored } from '../contract.ts';
import type { CheckRun } from '../evidence.ts';
import { bestScore } from '../limits.ts';
import { resumeCommand, traitsOf } from '../mode.ts';
import type { ProofRecord } from '../proof-record.ts';
import type { Loop } from '../state.ts';
import { counted, oneLine, present, shellWord, someOf } from '../text.ts';
import { type Observation, sinceEdit } from '../tree.ts';
import { closed, type Evidence, evidence, type FormatCommand, type GateResult, type GateRule, unmet } from './gate.ts';
import { isReadOnly } from './read-only.ts';

const COMMAND_NOT_FOUND = 127;

export const checksGate: GateRule = {
  name: 'checks',
  meaning: () => 'the checks pass',
  applies: () => true,
  evaluate(loop, seen) {
    const { tree, fingerprintError, wrongCheckout } = seen;
    const { checks } = loop.contract;
    const verify = (cmd: FormatCommand): string =>
      roundInstruction(loop, cmd, cmd('verify')) ?? `run ${cmd('verify')}.`;
    if (tree === null) return unmet(`no fingerprint: ${fingerprintError}`, 'verify', verify);
    if (wrongCheckout) return unmet('not judged in this checkout', 'verify', verify);
    if (checks.length === 0) return reportedChecks(loop, tree);
    const known = blockedByKnownFailures(loop, tree);
    const lacking = checks.filter((check) => !showsNothingNew(loop, check, tree) && !(known && check.final));
    if (lacking.length === 0 && runnableChecks(loop).length === 0) return reportedChecks(loop, tree);
    if (lacking.length === 0) return known ? knownFailures(loop, known) : greenChecks(loop, tree);
    const states = lacking.map((it) => `\`${it.command}\`${inFolder(it.folder)} ${stateOf(loop, it.command, seen)}`);
    const detail = someOf(states, 2);
    if (tree === loop.baseline.tree && loop.runs.length === 0 && quickChecks(loop).length > 0) {
      const instruction = (cmd: FormatCommand): string =>
        `run ${cmd('verify')} before any edit, to learn what fails already.`;
      return unmet(detail, 'first-verify', instruction);
    }
    const failure = lacking
      .flatMap(({ command }) => runOn(loop, command, tree) ?? [])
      .find((it) => !nothingNewFails(loop, it));
    return failure
      ? unmet(detail, 'fix', (cmd) => fixInstruction(loop, failure, cmd))
      : unmet(detail, 'verify', verify);
  },
  evidence(loop, tree) {
    const found = loop.contract.checks.flatMap((check) => checkEvidence(loop, check, tree));
    const reported = reportedVerification(loop, tree);
    const best = bestScore(loop);
    const result = `verification ${reported?.status === 'pass' ? 'passed' : 'failed'}`;
    if (reported) found.push(evidence(false, present(result, reported.summary).join(': ')));
    if (best) found.push(evidence(Boolean(best.command), `best score ${best.score}, in round ${best.round}`));
    return found;
  },
};

function stateOf(loop: Loop, command: string, seen: Observation): string {
  const { tree } = seen;
  const [run, voided] = [runOn(loop, command, tree), loop.voids.get(command)];
  if (nothingNewFails(loop, run)) return `has ${greenRuns(loop, command, tree)} of ${loop.contract.repeat} green runs`;
  if (run) return resultOf(run);
  if (voided) return `does not count, as ${someOf(voided.files)} changed while it ran`;
  if (loop.staleAfterInstall.has(command)) return 'has not run since the installed dependencies changed';
  const last = lastRunOf(loop, command);
  return last ? `has not run ${sinceEdit(seen, last.at)}` : 'has not run';
}

function greenChecks(loop: Loop, tree: string): GateResult {
  const comparison = comparisonOn(loop, tree);
  if (loop.baseline.stored && !comparison?.complete && tree !== loop.baseline.tree) {
    return unmet('green, but not yet compared with the baseline', 'verify', (cmd) => `run ${cmd('verify')}.`);
  }
  // A turn's loop asks for no report. Its one line says that nothing was proven.
  if (!hasWitnessedCheck(loop, tree) && loop.mode !== 'always') return onlyOldFailures(loop, tree);
  const allowed = comparison?.known.count ? `, with ${counted(comparison.known.count, 'known failure')}` : '';
  return closed(`${counted(runnableChecks(loop).length, 'check')} passed (witnessed)${allowed}`);
}

/** Every check is as red as it was, and no test passes. Those failures may well be the task. */
function onlyOldFailures(loop: Loop, tree: string): GateResult {
  if (reportedVerification(loop, tree)) return reportedChecks(loop, tree);
  return unmet('every check fails as it did before, so nothing is proven', 'verify', (cmd) => {
    return `if those failures are your task, fix them and run ${afterWork(loop, cmd)}. If not, ${addCheck(cmd)}`;
  });
}

function addCheck(cmd: FormatCommand): string {
  return `add a check with ${cmd('start --verify "<command>"')}. If none can apply, check the work yourself and run ${cmd('record verification "<what you saw>"')}`;
}

/** The question comes after the review, so that the work is not left half done while it waits. */
function knownFailures(loop: Loop, known: CheckRun): GateResult {
  const detail = `\`${known.command}\` ${resultOf(known)}`;
  // A plain "yes" changes no contract, so the question includes the command that does.
  const otherwise = isAgentsCheck(loop.contract, known.command)
    ? 'waive known-failures --reason "<why>"'
    : `ask ${shellWord(`May the tests that failed before stay failing? If so, type: ${resumeCommand(loop)} --allow-known-failures`)}`;
  return unmet(`${detail}, for tests that failed before your edit`, 'ask', (cmd) => {
    return `if those tests are part of your task, fix them and run ${afterWork(loop, cmd)}. If not, run ${cmd(otherwise)}.`;
  });
}

export function checkEvidence(record: ProofRecord, { command, by, folder }: Check, tree: string | null): Evidence[] {
  const run = runOn(record, command, tree) ?? lastRunOf(record, command);
  if (!run || run.cannotRun) return [];
  const known = `only for ${run.results ? 'tests that' : 'what'} failed before`;
  const result = present(
    wentGreen(record, command, tree) ? 'failed before, passes now' : resultOf(run),
    run.onlyKnown &&
      `${wasOnlyCounted(run) ? 'with no more problems than before' : known}${run.excused ? ', which is allowed' : ''}`,
    run.notRun?.length && `so ${run.notRun.join(', ')} did not run`,
    (record.contract.repeat ?? 1) > 1 && counted(greenRuns(record, command, run.tree), 'green run'),
  );
  const age = run.tree === tree ? '' : ' on an earlier tree';
  return [
    evidence(
      true,
      `\`${command}\`${inFolder(folder)} ${result.join(', ')}${age} (${by === 'found' ? 'found in the project' : `chosen by the ${by}`})`,
    ),
  ];
}

export function inFolder(folder: string | null | undefined): string {
  return folder ? ` in ${folder === '.' ? 'the top folder' : `${folder}/`}` : '';
}

/** For a check that is known only by its command, as in a run. */
export function folderOf({ contract }: Loop, command: string): string | null {
  return contract.checks.find((check) => check.command === command)?.folder ?? null;
}

/** Such as "`npm test` in web/ exited 1". A caller with little room passes the command shortened. */
export function runSummary(loop: Loop, run: CheckRun, command = run.command): string {
  return `\`${command}\`${inFolder(folderOf(loop, run.command))} ${resultOf(run)}`;
}

function reportedChecks(loop: Loop, tree: string): GateResult {
  const reported = reportedVerification(loop, tree);
  if (reported?.status === 'pass') return closed('passed (reported)');
  const detail = reported ? `failed (reported): ${reported.summary}` : 'no check, and no verification of this tree';
  const check = `check --verifier-exit <code> --note "<what failed>"${isScored(loop.contract) ? ' --score <number>' : ''}`;
  return unmet(
    detail,
    'verify',
    (cmd) => roundInstruction(loop, cmd, `your verifier and ${cmd(check)}`) ?? addCheck(cmd),
  );
}

function fixInstruction(loop: Loop, failure: CheckRun, cmd: FormatCommand): string {
  const result = runSummary(loop, failure, oneLine(failure.command, 60));
  const isOwn = loop.contract.checks.some((check) => check.command === failure.command && agentMayDrop(check));
  const drop = cmd('start --drop-check "<that check>"');
  if (isReadOnly(loop)) {
    const wayOn = isOwn ? drop : cmd('block --reason "<what you found>"');
    return `${result}, and this task is read-only. If it cannot pass without an edit, run ${wayOn}.`;
  }
  if (failure.watching) {
    return `${result}. ${isOwn ? `Run ${drop} with a --verify that runs once` : `Only the user can change it: run ${cmd('block --reason "<why>"')}`}.`;
  }
  const isMistyped = isOwn && failure.exitCode === COMMAND_NOT_FOUND;
  const orReplace = isMistyped ? ` If you mistyped it, run ${drop} with a new --verify.` : '';
  return `fix the cause (${result}), then run ${afterWork(loop, cmd)}.${orReplace}`;
}

export function afterWork(loop: Loop, cmd: FormatCommand): string {
  return traitsOf(loop).unit === 'round' ? `${cmd('next')} for a new round, and ${cmd('verify')}` : cmd('verify');
}

/** Undefined unless the loop goes by rounds. */
function roundInstruction(loop: Loop, cmd: FormatCommand, verifier: string): string | undefined {
  if (traitsOf(loop).unit !== 'round') return undefined;
  const lastChecked = Math.max(loop.records.at(-1)?.iteration ?? 0, loop.runs.at(-1)?.iteration ?? 0);
  if (lastChecked === loop.iteration) return `run ${cmd('next')} to begin round ${loop.iteration + 1}.`;
  return `make one change, then run ${verifier}.`;
}
