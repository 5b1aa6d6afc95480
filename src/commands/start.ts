import { resolve } from 'node:path';
import { amendContract, type Terms, visualTarget } from '../actions/contract.ts';
import { createLoop } from '../actions/create-loop.ts';
import { type Caller, find, locate } from '../actions/locate.ts';
import { OpenLoop } from '../actions/open-loop.ts';
import { flagWarnings } from '../actions/start-warnings.ts';
import { prdFile } from '../actions/story-source.ts';
import { hookProblems, ownerFor } from '../cli/caller.ts';
import { command, type Outcome, withNextStep } from '../cli/command.ts';
import { anyText, flag, option } from '../config/flags.ts';
import { START_INPUT, type StartInput } from '../config/inputs.ts';
import { LOOP_FLAGS, type LoopFlags, RESUME_FLAGS } from '../config/loop-flags.ts';
import { amend, userOnlyRefusal } from '../loop/amend.ts';
import { isOpen } from '../loop/ending.ts';
import { agentMayGoOn, type Mode, traitsOf } from '../loop/mode.ts';
import type { Loop } from '../loop/state.ts';
import { lines, present } from '../loop/text.ts';
import { loopById } from '../store/find.ts';
import type { Ledger } from '../store/ledger.ts';
import { isInside } from '../support/paths.ts';
import { Refusal, UsageError } from '../support/refusal.ts';
import { armedText, contractText, noHookWarning } from '../views/agent/agent-prompt.ts';
import { userMustResumeText } from '../views/ending.ts';
import { statusJson } from '../views/json.ts';
import { INTAKE_FLAGS, intakeEvents, readIntake } from './start-intake.ts';

export const start = command({
  name: 'start',
  args: '[task...]',
  summary: 'begin a loop, or add to the armed one',
  access: 'records',
  flags: {
    ...INTAKE_FLAGS,
    goal: option('--goal', 'begin a verifier loop, which `next` drives', anyText('goal', '"the tests pass"')),
    ...LOOP_FLAGS,
    manual: flag('--manual', '`next` drives the loop, even in a session'),
    dropCheck: RESUME_FLAGS.dropCheck,
  },
  examples: [
    'start "fix the parser" --verify "npm test" --max-iterations 20',
    'start --outcome "Empty input parses" --story "Parse empty input" --criterion "An empty string gives []"',
    `start ${START_INPUT.example}`,
    'start --goal "the tests pass" --max-rounds 10 --id tests',
  ],
  run({ args, flags, given, caller }) {
    const { goal, manual } = flags;
    if (args.length > 0 && goal)
      throw new UsageError('Give a task or --goal, not both. Example: --goal "the tests pass"');
    const input = readIntake(flags, given);
    const owner = ownerFor(caller);
    const mode = goal ? 'verifier' : owner && !manual ? 'hook' : 'manual';
    const task = goal ?? (args.join(' ') || (input?.task ?? ''));
    const { actor: by, cwd } = caller;
    const request: StartRequest = { task, flags: withIntake(flags, input), input, mode, by, cwd, root: cwd, owner };
    const found = find({ ...caller, id: undefined }, { looking: true, lenient: true });
    // A task takes over from the loop of a turn.
    const current = task && found?.loop.mode === 'always' ? undefined : found;
    const armed = armedLoop(caller, current, task);
    return armed ? addTo(OpenLoop.running(caller, armed), request) : create(caller, current, request);
  },
});

type Flags = LoopFlags & { dropCheck?: string[]; manual?: true };

interface StartRequest extends Terms {
  task: string;
  flags: Flags;
  input?: StartInput;
}

/** The intake's checks and references count as if they were flags. */
function withIntake(flags: Flags, input: StartInput | undefined): Flags {
  const visual = typeof input?.visual === 'object' ? input.visual : {};
  return {
    ...flags,
    verify: [...(flags.verify ?? []), ...(input?.checks ?? [])],
    image: [...(flags.image ?? []), ...(visual.reference_images ?? [])],
    imagesDir: flags.imagesDir ?? visual.images_dir,
    url: flags.url ?? visual.url,
  };
}

/** On an armed loop `start` only adds. Repeating its flags is harmless. */
function addTo(open: OpenLoop, request: StartRequest): Outcome {
  const terms = { ...request, root: open.ledger.ref.root };
  const { readOnly } = request.flags;
  const before = contractText(open.situation);
  const { situation } = open.add((loop) => {
    const conflict = conflictingFlag(loop, terms);
    if (conflict) {
      throw new Refusal(
        `Loop ${loop.id} is armed, so \`start\` only adds: ${conflict} is the user's to set. Run it again without that.`,
      );
    }
    const visual = visualTarget(terms) ?? (request.input?.visual ? { images: [] } : undefined);
    const asked = { ...request.flags, visual, readOnly: readOnly && ('flag' as const) };
    return [...amendContract(loop, request.by, asked), ...intakeEvents(loop, request.input, request.by)];
  });
  const warning = lines(...flagWarnings(situation.loop, request.flags));
  return { ...withNextStep(situation, contractText(situation) !== before && contractText(situation)), warning };
}

const FIXED_FLAGS = [
  'maxIterations',
  'maxMinutes',
  'stallWindow',
  'light',
  'selfReview',
  'keepPolicy',
  'plateauWindow',
] as const;

function conflictingFlag({ contract, mode }: Loop, request: StartRequest): string | undefined {
  const { flags } = request;
  const term = FIXED_FLAGS.find((key) => (flags[key] ?? contract[key]) !== contract[key]);
  return present(
    term && LOOP_FLAGS[term].names[0],
    flags.noDeslop && contract.deslop && '--no-deslop',
    flags.prd && prdFile(request) !== resolve(request.root, contract.prd?.path ?? '') && '--prd',
    request.mode === 'verifier' && mode !== 'verifier' && '--goal',
    flags.manual && mode === 'hook' && '--manual',
  )[0];
}

function create(caller: Caller, current: Ledger | undefined, request: StartRequest): Outcome {
  const { by, owner, mode, flags, input } = request;
  const predecessor = by === 'agent' ? unfinishedPredecessor(current, mode) : undefined;
  if (by === 'agent' && flags.selfReview && owner?.witnessesReview) {
    throw userOnlyRefusal(`${owner.invocation} --self-review <task>`);
  }
  // An agent that has gone into a subfolder leaves no second state folder there.
  const home =
    predecessor ?? (caller.session && current && isInside(current.loop.folder, caller.cwd) ? current : undefined);
  const visual = input?.visual ? { images: [] } : undefined;
  const { open, remarks } = createLoop({
    ...request,
    root: home?.ref.root ?? caller.cwd,
    id: caller.id,
    predecessor,
    andThen: (loop) => [
      ...amend(loop, by, { visual, allowKnownFailures: flags.allowKnownFailures }),
      ...intakeEvents(loop, input, by),
    ],
  });
  const warning = mode === 'verifier' || flags.manual ? undefined : noHookWarning(open.loop, hookProblems(caller));
  const json = { ...statusJson(open.situation), warnings: present(...remarks, warning) };
  return { text: armedText(open.situation, remarks), json, warning };
}

/** The running loop that this `start` is about, if it is about one. */
function armedLoop(caller: Caller, current: Ledger | undefined, task: string): Ledger | undefined {
  const running = current?.loop.status === 'running' ? current : undefined;
  const isHookLoop = running?.loop.mode === 'hook' && (caller.session !== undefined || caller.actor === 'agent');
  if (running && isHookLoop && caller.id && caller.id !== running.loop.id && caller.session) {
    throw new Refusal(`This session holds loop ${running.loop.id}. Finish that one, or leave out --id to add to it.`);
  }
  if (!caller.id) return running && (isHookLoop || !task || task === running.loop.contract.task) ? running : undefined;
  const ref = loopById(caller.id, caller.cwd);
  // Worktrees side by side may each use the same name.
  if (!ref || !(isInside(ref.root, caller.cwd) || ref.id === current?.loop.id)) return undefined;
  const named = locate(caller);
  const isSame = !task || task === named.loop.contract.task || !traitsOf(named.loop).namesLoop;
  if (isOpen(named.loop.status) && isSame) return named;
  const orPrune = caller.actor === 'user' ? ', or clear ended loops with `list --prune --older-than 0`' : '';
  throw new Refusal(`A loop named ${caller.id} exists already (${named.loop.status}). Choose another --id${orPrune}.`);
}

/** The loop whose terms a new one inherits, so that an agent cannot escape an ending or the hook by starting over. */
function unfinishedPredecessor(current: Ledger | undefined, mode: Mode): Ledger | undefined {
  const { ending, owner } = current?.loop ?? {};
  if (!current || !ending || ending.status === 'passed' || !owner?.hooked) return undefined;
  if (!agentMayGoOn(current.loop)) throw new Refusal(userMustResumeText(current.loop));
  if (current.loop.mode !== 'hook' || mode === 'hook' || ending.by === 'user') return current;
  throw new Refusal('A loop that follows an unfinished one keeps its gates. Start it without --goal or --manual.');
}
