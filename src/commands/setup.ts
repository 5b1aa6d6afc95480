import { createInterface } from 'node:readline';
import { type Call, command, type Outcome } from '../cli/command.ts';
import { say } from '../cli/output.ts';
import { isTerminal, screen } from '../cli/terminal.ts';
import { anyText, type FlagTable, flag, option } from '../config/flags.ts';
import { alwaysText } from '../install/always.ts';
import { type Diagnosis, diagnose } from '../install/doctor.ts';
import { offerFirstConfig } from '../install/first-config.ts';
import { asksBeforeVerify } from '../install/host-changes.ts';
import {
  applyInstall,
  applyUninstall,
  type InstallPlan,
  type InstallRequest,
  installTargets,
  planInstall,
  planUninstall,
} from '../install/plan.ts';
import { installedText, installPlanJson, installPlanText, problemsText, uninstalledText } from '../install/report.ts';
import { HOST_IDS, namedHosts, projectRoot } from '../install/targets.ts';
import { lines, printable } from '../loop/text.ts';
import { commandName } from '../support/paths.ts';
import { EXIT, Refusal, UsageError } from '../support/refusal.ts';
import { fitLines, paint } from '../views/user/screen.ts';

const HOST = {
  ...option('--host', `only these: ${HOST_IDS}`, anyText('list', 'claude,codex')),
  repeats: true,
} as const;
const SHARED = {
  host: HOST,
  project: flag('--project', "this project's settings, not your own"),
  dryRun: flag('--dry-run', 'show the diff and change nothing'),
  yes: flag('--yes, -y', 'ask nothing'),
} satisfies FlagTable;

const VERIFY_QUESTION =
  '`verify` runs the checks that the agent names, which can be any command.\n' +
  'A loop that runs alone needs it. Let the agent run it without asking? [y/N] ';

export const install = command({
  name: 'install',
  summary: 'add the hooks and the /ralph skill to your coding agents',
  loopless: true,
  flags: {
    ...SHARED,
    allowVerify: flag('--allow-verify', 'let the agent run verify without asking'),
    noAllowVerify: flag('--no-allow-verify', 'take that back'),
    always: flag('--always', 'judge every turn that changes code in this project'),
    noAlways: flag('--no-always', 'take that back'),
    force: flag('--force', 'set aside your skill of the same name, or downgrade'),
  },
  examples: [
    'install',
    'install --host claude,codex --allow-verify',
    'install --always',
    'install --project --dry-run',
  ],
  async run(call) {
    const { flags } = call;
    if (flags.always && flags.noAlways) throw new UsageError('Give --always or --no-always, not both.');
    const always = flags.noAlways ? false : flags.always;
    if (always !== undefined && call.caller.actor === 'agent')
      throw new Refusal(
        `Only the user can switch that. In a terminal, they run: ${commandName()} install --${always ? '' : 'no-'}always`,
      );
    if (flags.allowVerify && flags.noAllowVerify)
      throw new UsageError('Give --allow-verify or --no-allow-verify, not both.');
    const allowVerify = flags.noAllowVerify ? false : flags.allowVerify;
    const request: InstallRequest = { ...requestOf(call), force: flags.force, allowVerify, always };
    if (flags.dryRun) return dryRun(planInstall(request));
    if (isInteractive(call)) {
      if (allowVerify === undefined && installTargets(request).some(asksBeforeVerify))
        request.allowVerify = (await ask(VERIFY_QUESTION, false)) || undefined;
      await confirm(planInstall(request));
    }
    const done = applyInstall(planInstall(request));
    const askUser = isInteractive(call) ? (question: string) => ask(question, false).catch(() => false) : undefined;
    const config = flags.project && (await offerFirstConfig(projectRoot(request.cwd), askUser));
    const judging = always !== undefined && (alwaysText(request.cwd) ?? 'Only `/ralph` begins a loop here.');
    return outcomeOf(done, fitted(lines(installedText(done), config, judging)));
  },
});

export const uninstall = command({
  name: 'uninstall',
  summary: 'remove what install added; loops and plans stay',
  loopless: true,
  flags: SHARED,
  examples: ['uninstall', 'uninstall --project --dry-run'],
  async run(call) {
    const request = requestOf(call);
    if (call.flags.dryRun) return dryRun(planUninstall(request));
    if (isInteractive(call)) await confirm(planUninstall(request));
    const done = applyUninstall(planUninstall(request));
    return outcomeOf(done, fitted(uninstalledText(done, request.cwd)));
  },
});

export const doctor = command({
  name: 'doctor',
  summary: 'check that the hooks and a sample loop run here, and name the fix if not',
  loopless: true,
  flags: { host: HOST },
  examples: ['doctor', 'doctor --host codex --json'],
  run({ flags, caller, commandsWith }) {
    const diagnoses = diagnose(caller.cwd, commandsWith('reads', 'records'), flags.host && namedHosts(flags.host));
    const checks = diagnoses.map(({ id, name, problems, warnings }) => ({
      id,
      name,
      ok: problems.length === 0,
      problems,
      warnings,
    }));
    const ok = checks.every((check) => check.ok);
    const text = fitted(diagnoses.flatMap(diagnosisLines).join('\n'));
    const coloured = text.replace(/^[✓✗]/gm, (mark) => paint(screen(), mark === '✓' ? 'good' : 'bad', mark));
    return { screen: coloured, json: { ok, checks }, exit: ok ? EXIT.fine : EXIT.open };
  },
});

function diagnosisLines({ name, found, problems, warnings = [] }: Diagnosis): string[] {
  if (problems.length === 0) return [`✓ ${name}: ${found}`, ...warnings.map((it) => `  - Warning: ${it}`)];
  return [`✗ ${name}`, ...problems.flatMap(({ problem, fix }) => [`  - ${problem}`, `    ${fix}`])];
}

/** A pipe gets whole lines, to search. */
function fitted(text: string): string {
  return isTerminal() ? fitLines(text, screen()) : printable(text);
}

function requestOf({ flags, caller: { cwd }, commandsWith }: Call<typeof SHARED>): InstallRequest {
  const hosts = flags.host && namedHosts(flags.host);
  return { cwd, allowed: commandsWith('reads', 'records'), hosts, project: flags.project };
}

function dryRun(plan: InstallPlan): Outcome {
  return outcomeOf(plan, `${installPlanText(plan, true)}\n\nThis was a dry run: nothing was changed.`, true);
}

function outcomeOf(plan: InstallPlan, text: string, isDryRun = false): Outcome {
  const warning = problemsText(plan);
  return { text, warning, json: installPlanJson(plan, isDryRun), exit: warning ? EXIT.refused : EXIT.fine };
}

function isInteractive({ flags, json }: Call<typeof SHARED>): boolean {
  return !flags.yes && !json && process.stdin.isTTY && process.stdout.isTTY;
}

/** The caller plans again afterwards, because a host may have written to its settings while we waited. */
async function confirm(plan: InstallPlan): Promise<void> {
  if (plan.runtime.length === 0 && plan.hosts.every(({ changes }) => changes.length === 0)) return;
  say(installPlanText(plan, false));
  if (!(await ask('\nGo ahead? [Y/n] ', true))) throw new Refusal('Nothing was changed.');
}

async function ask(question: string, byDefault: boolean): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin });
  process.stdout.write(question);
  for await (const line of terminal) {
    terminal.close();
    return line.trim() === '' ? byDefault : /^y(es)?$/i.test(line.trim());
  }
  throw new Refusal('Nothing was changed.');
}
