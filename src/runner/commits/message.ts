import type { Story } from '../../loop/story.ts';
import { lines, oneLine } from '../../loop/text.ts';
import { UsageError } from '../../support/refusal.ts';
import type { Run } from '../run.ts';
import { takeTurn } from '../turn.ts';

const FIELD = /\{\{?(\w+)\}\}?/g;

export function requireTemplate(template = ''): void {
  const unknown = [...template.matchAll(FIELD)].find(([, name]) => name !== 'id' && name !== 'title');
  if (unknown) {
    const example = 'Example: --commit-message "feat: {title} ({id})"';
    throw new UsageError(`The commit message has ${unknown[0]}, but only {id} and {title} are filled in. ${example}`);
  }
}

export function storyMessage({ id, title, criteria }: Story, template = '{id}: {title}'): string {
  return `${subjectOf(template, id, title)}\n\n${lines(...criteria.map((it) => `- ${oneLine(it, 400)}`))}\n`;
}

/** A commit that is no story's has the loop's id. */
export function otherMessage({ loop, settings }: Run, title: string): string {
  return subjectOf(settings.commitMessage ?? '{title}', loop.id, title);
}

function subjectOf(template: string, id: string, title: string): string {
  return template.replace(FIELD, (_, name) => oneLine(name === 'id' ? id : title, 200));
}

/** Costs no iteration, since the work is done. Undefined when the agent gave none. */
export async function askForMessage(run: Run, refused: string, complaint: string): Promise<string | undefined> {
  const prompt = lines(
    '[RALPH - COMMIT MESSAGE] The work is done, but a git hook refused this commit message:',
    `\n${refused.trim()}\n`,
    complaint,
    'Change no file, and do not commit. `git log` shows messages that were accepted.',
    'Next: reply with only a commit message that the hook will accept.',
  );
  const turn = await takeTurn(run, 'agent', () => prompt);
  if (!turn || turn.failure) return undefined;
  const fenced = turn.message.match(/^```.*\n([\s\S]+?)^```/m)?.[1];
  return (fenced ?? turn.message).trim() || undefined;
}
