import { loopDiff, storyDiff } from '../actions/checkpoints.ts';
import { locate } from '../actions/locate.ts';
import { OpenLoop } from '../actions/open-loop.ts';
import { storyNamed } from '../actions/stories.ts';
import { command } from '../cli/command.ts';
import { isTerminal, screen } from '../cli/terminal.ts';
import { anyText, option } from '../config/flags.ts';
import { printable } from '../loop/text.ts';
import { portableRelative } from '../support/paths.ts';
import { Refusal } from '../support/refusal.ts';
import { resolveTyped } from '../support/typed-path.ts';
import { paint, type Tone } from '../views/user/screen.ts';

export const diff = command({
  name: 'diff',
  args: '[paths...]',
  summary: 'print the change since the loop began, new files included',
  access: 'reads',
  flags: {
    story: option('--story', "one story's change, or its attempt if it is not done", anyText('story', 'US-002')),
  },
  examples: ['diff', 'diff --story US-002', 'diff src/parser.ts'],
  run({ args, flags, caller, json }) {
    const open = OpenLoop.of(locate(caller, { looking: true }), caller.cwd);
    const { id, place } = open.loop;
    const paths = args.map((it) => portableRelative(place.worktree, resolveTyped(caller.cwd, it)) || '.');
    const story = flags.story === undefined ? undefined : storyNamed(open.loop, flags.story).id;
    // The agent reads it through a pipe too, and a binary file's content would only cost it tokens.
    const options = { paths, binary: !json && !isTerminal() && caller.actor === 'user' };
    const patch = story === undefined ? loopDiff(open, options) : storyDiff(open, story, options);
    if (patch === undefined) throw new Refusal(`No work on ${story} is stored. \`progress\` lists the checkpoints.`);
    // A pipe gets it unchanged, so that `git apply` can read it.
    if (!json) process.stdout.write(isTerminal() ? coloured(patch.toString()) : patch);
    const warning = patch.length > 0 || json ? '' : 'Nothing has changed.';
    return { json: { id, story: story ?? null, diff: patch.toString() }, warning };
  },
});

const TONES: Record<string, Tone> = { '+': 'good', '-': 'bad', '@': 'quiet' };

function coloured(patch: string): string {
  const terminal = screen();
  return printable(patch).replace(/^[-+@].*/gm, (line) => paint(terminal, TONES[line.charAt(0)] ?? 'plain', line));
}
