import type { Check } from '../../loop/contract.ts';
import { inFolder } from '../../loop/gates/checks.ts';
import { counted, lines, oneLine, present, shellWord } from '../../loop/text.ts';
import { dollars, duration, nonEmptySections } from '../format.ts';

/** What a run would do. These are also the keys of `run --dry-run --json`. */
export interface RunPreview {
  host: string | null;
  command: string[];
  model: string | null;
  review_host: string | null;
  review_model: string | null;
  /** Null when we set no rule: the host's sandbox, or the user's own command, decides. */
  allowed_commands: string[] | null;
  host_args: string[];
  checks: Check[];
  gates: string[];
  /** In order. Those in one list would be worked on together. */
  stories: { id: string; title: string }[][];
  max_iterations: number;
  max_minutes: number;
  turn_minutes: number;
  max_cost: number | null;
  branch: string | null;
  jobs: number;
  keep_going: boolean;
  problems: string[];
  warnings: string[];
}

const LABEL = 13;

export function previewText(preview: RunPreview): string {
  const { host, command, model, review_host, review_model, checks, stories, max_cost, branch, jobs, problems } =
    preview;
  const budget = present(
    counted(preview.max_iterations, 'iteration'),
    `${duration(preview.max_minutes * 60_000)} (${duration(preview.turn_minutes * 60_000)} a turn)`,
    max_cost !== null && dollars(max_cost),
  );
  const order = stories.flatMap((wave, index) =>
    wave.map(({ id, title }) => `${index + 1}. ${oneLine(`${id} ${title}`, 100)}`),
  );
  const onFailure = preview.keep_going ? 'it is set aside' : 'the run ends; --keep-going would go on';
  const secondHost = review_host !== host && review_host;
  const reviewModel = review_model ?? (model && secondHost && `${secondHost}'s default`);
  const sections = nonEmptySections({
    Host: present(host ?? `your command: ${command[0]}`, secondHost && `${secondHost} for the review`),
    Model: present(model, (secondHost || review_model !== model) && reviewModel && `${reviewModel} for the review`),
    Permissions: permissions(preview),
    Checks: checks.length > 0 ? checks.map((it) => `${it.command}${inFolder(it.folder)} (${it.by})`) : ['none'],
    Gates: [preview.gates.join(', ')],
    Stories: present(...order, jobs > 1 && `${jobs} at a time, each in a copy of the project`),
    'If one fails': stories.length > 0 ? [onFailure] : [],
    Budget: [budget.join(', ')],
    Git: [branch ? `commits on ${branch}, and pushes nothing` : 'edits stay uncommitted; --commit would commit them'],
    Warnings: preview.warnings.map((warning) => warning.replace(/^Warning: /, '')),
    Problems: problems,
  });
  return lines(
    ...sections.flatMap(({ title, items }) => items.map((text, index) => (index ? '' : title).padEnd(LABEL) + text)),
    `\nThis was a dry run: nothing was started or changed.${problems.length > 0 ? ' The run would be refused.' : ''}`,
  );
}

function permissions({ host, command, allowed_commands, host_args }: RunPreview): string[] {
  if (!host) return ['whatever your command allows'];
  if (!allowed_commands) return [`set by its flags: ${command.map(shellWord).join(' ')}`];
  const others = allowed_commands.filter((it) => !it.includes('ralph-hooks '));
  return present(
    `edits files, and runs the loop's own commands, ${others.map((it) => `\`${it}\``).join(', ')}`,
    host_args.length > 0 && `your --host-arg: ${host_args.map(shellWord).join(' ')}`,
    "anything else is denied, unless the host's own settings or a --host-arg allow it",
  );
}
