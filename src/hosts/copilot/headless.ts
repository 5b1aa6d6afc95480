import * as z from 'zod/mini';
import { firstOf, type Headless, unlessGiven, when } from '../headless.ts';

/** Its rules can name a subcommand only of `git`. */
function ruleFor(command: string): string {
  return command.startsWith('git ') ? `shell(${command})` : `shell(${command.split(' ')[0]}:*)`;
}

export const copilotHeadless: Headless = {
  program: 'copilot',
  reportsCost: false,
  args: ({ edits, commands }, own) => [
    ...[...new Set(commands.map(ruleFor)), ...(edits ? ['write'] : [])].map((rule) => `--allow-tool=${rule}`),
    ...['--output-format', 'json'],
    ...unlessGiven(own, /^--no-ask-user/, '--no-ask-user'),
    ...own,
  ],
  parse: firstOf(
    when({ type: z.literal('assistant.message'), data: z.object({ content: z.string() }) }, ({ data }) => ({
      message: data.content,
      error: undefined,
      httpStatus: undefined,
    })),
    when(
      { type: z.literal('session.error'), data: z.object({ message: z.string(), statusCode: z.optional(z.number()) }) },
      ({ data }) => ({ error: data.message, httpStatus: data.statusCode }),
    ),
  ),
};
