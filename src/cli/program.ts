import { CommanderError, Option, Command as Parser } from 'commander';
import { version } from '../../package.json';
import { DEFAULT_PRD } from '../actions/story-source.ts';
import {
  anyText,
  type Flag,
  type FlagTable,
  flag,
  type Given,
  option,
  readFlags,
  wholeNumber,
} from '../config/flags.ts';
import { looksLikePath } from '../config/loop-flags.ts';
import { EXIT, type ExitCode, UsageError } from '../support/refusal.ts';
import { callerOf } from './caller.ts';
import type { Access, Call, Command } from './command.ts';
import { show, showFailure } from './output.ts';

const JSON_FLAG = { json: flag('--json', 'print JSON') } satisfies FlagTable;
const LOOP_NAMING = {
  id: option('--id', "the loop (default: this session's, or the one that is open here)", anyText('name', 'tests')),
  sessionId: option('--session-id', "the session (default: the host's variable)", anyText('session', 'abc123')),
  // Only there to differ between iterations, for a host that ends a run whose tool calls repeat.
  turn: option('--turn', '', wholeNumber('1', 0)),
} satisfies FlagTable;

/** The commands under their headings in `--help`, and the words around them. */
interface CommandTable {
  groups: Record<string, Command[]>;
  /** The headings that only `--help --all` shows. */
  rare: string[];
  /** The first words of two-word commands. */
  families: Record<string, string>;
  overview: { before: string; after: string };
}

export async function main(table: CommandTable, argv: string[]): Promise<ExitCode> {
  const end = argv.includes('--') ? argv.indexOf('--') : argv.length;
  const options = normalizeOptions(argv.slice(0, end));
  const asJson = options.includes('--json');
  let exit: ExitCode = EXIT.fine;
  const showsAll = options.includes('--all') && options.every((word) => ['--help', '-h', '--all'].includes(word));
  const program = buildProgram(showsAll ? { ...table, rare: [] } : table, (code) => {
    exit = code;
  });
  try {
    const args = argv.length > 0 && !showsAll ? [...options, ...argv.slice(end)] : ['--help'];
    await program.parseAsync(args, { from: 'user' });
    return exit;
  } catch (error) {
    if (!(error instanceof CommanderError)) return showFailure(error, asJson);
    return error.exitCode === 0 ? EXIT.fine : EXIT.usage;
  }
}

/** `--json` may come first, and alone it means `start`. A word after `--prd` is its file only if it is a path. */
function normalizeOptions(options: string[]): string[] {
  const [first, ...rest] = options;
  if (first === '--json') return [...normalizeOptions(rest.length > 0 ? rest : ['start']), first];
  return options.map((word, index) => {
    return word === '--prd' && !looksLikePath(options[index + 1] ?? '') ? `--prd=${DEFAULT_PRD}` : word;
  });
}

function buildProgram({ groups, rare, families, overview }: CommandTable, onExit: (code: ExitCode) => void): Parser {
  const program = new Parser('ralph-hooks')
    .description(overview.before)
    .version(version)
    .helpCommand(false)
    .configureOutput({ outputError: () => {} })
    .addHelpText('after', `\n${overview.after}`)
    .exitOverride(usageErrors('See: ralph-hooks --help'));
  const all = Object.values(groups).flat();
  const familyOf = ({ name }: Command): string => name.replace(/ .*/, '');
  const hidden = rare.flatMap((heading) => groups[heading] ?? []).map(familyOf);
  program.configureHelp({
    visibleCommands: (parser) => parser.commands.filter((it) => parser !== program || !hidden.includes(it.name())),
  });
  // A rule for a family covers all its members, so each of them must qualify.
  const commandsWith = (...access: Access[]): string[] =>
    [...new Set(all.map(familyOf))].filter((family) =>
      all.every((it) => familyOf(it) !== family || (it.access && access.includes(it.access))),
    );
  for (const [heading, commands] of Object.entries(groups)) {
    program.commandsGroup(`${heading}:`);
    for (const command of commands) register(parentOf(command, program, families), command, commandsWith, onExit);
  }
  return program;
}

function parentOf({ name }: Command, program: Parser, families: CommandTable['families']): Parser {
  const [family = '', member] = name.split(' ');
  if (!member) return program;
  const known = program.commands.find((parser) => parser.name() === family);
  return known ?? program.command(family).description(families[family] ?? '');
}

function register(
  parent: Parser,
  command: Command,
  commandsWith: Call<FlagTable>['commandsWith'],
  onExit: (code: ExitCode) => void,
): void {
  const examples = command.examples.map((example) => `ralph-hooks ${example}`);
  const parser = parent
    .command([command.name.split(' ').at(-1), command.args].filter(Boolean).join(' '))
    .aliases(command.aliases ?? [])
    .description(command.summary)
    .addHelpText('after', `\nExamples:\n  ${examples.join('\n  ')}`)
    .exitOverride(usageErrors(`Example: ${examples[0]}`));

  const table = { ...command.flags, ...(command.loopless ? {} : LOOP_NAMING), ...JSON_FLAG };
  const given: Given[] = [];
  for (const [key, flag] of Object.entries<Flag>(table)) {
    const option = optionFor(flag);
    const typed = flag.names.find((name) => process.argv.some((word) => word.split('=')[0] === name));
    parser.addOption(option).on(`option:${option.name()}`, (raw?: string) => given.push([key, raw ?? true, typed]));
  }
  parser.action(async () => {
    const flags = readFlags(table as typeof LOOP_NAMING & typeof JSON_FLAG, given);
    const json = Boolean(flags.json);
    const call = { args: parser.args, flags: flags as object, given, caller: callerOf(flags), json, commandsWith };
    onExit(show(await command.run(call), json));
  });
}

function optionFor({ names, help, value }: Flag): Option {
  const placeholder = value ? (value.optional ? ` [${value.name}]` : ` <${value.name}>`) : '';
  return new Option(names.toReversed().join(', ') + placeholder, help).hideHelp(help === '');
}

function usageErrors(pointer: string): (error: CommanderError) => never {
  return (error) => {
    if (error.exitCode === 0 || error.code === 'commander.help') throw error;
    throw new UsageError(
      `${error.message.replace(/^error: (.)/, (_, first: string) => first.toUpperCase())}\n${pointer}`,
    );
  };
}
