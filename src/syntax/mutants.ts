import type { Node } from '@vscode/tree-sitter-wasm';
import type { Language } from './languages.ts';
import {
  BLOCKS,
  branchOf,
  CASES,
  CATCHES,
  childrenOf,
  FUNCTIONS,
  fieldOf,
  IFS,
  isInlineTest,
  lineOf,
  mayBeLeftOutOfBuild,
  nameOf,
  nodesOf,
  OPERATIONS,
  outwardFrom,
  RETURNS,
  STATEMENTS,
  statementsOf,
  TERNARIES,
  VALUES,
} from './node-kinds.ts';
import { parse } from './parse.ts';

type Range = [start: number, end: number];
type Edit = { range: Range; text: string };

/** One way to break a file. Its words read: "no test fails when <subject> at <place> <effect>". */
export interface Mutant {
  line: number;
  subject: string;
  effect: string;
  /** What tells most is tried first: 0 is a whole function, 1 a branch, and 2 a statement or a value. */
  rank: 0 | 1 | 2;
  /** The function that it is in, if that has a name. */
  within?: string;
  /** The build may not have this code, and then no test could catch it. */
  isConditional: boolean;
  edit: Edit;
  /** The code that it switches off. If it survives, so would every mutant in there. */
  covers: Range;
}

/** Where to look: on these lines, or anywhere in the functions that `isWanted` accepts. */
export type Scope = { lines: Set<number> } | { isWanted(name: string): boolean };

/** What one rule makes of a node. */
type Proposal = (Pick<Mutant, 'subject' | 'effect'> & { edit?: Edit; covers?: Node }) | undefined;

const LOGGING =
  /^(?:await |void )?(?:(?:this|self)\.|\$this->|[$@_])?(?:console|log(?:ger|ging)?|slog|tracing|warnings|debug|warn|print(?:ln|f)?|e?println|write(?:ln)?!\(f|(?:click\.|typer\.)s?echo|puts|error_log|Rails\.logger|System\.(?:out|err)|fmt\.Print\w*|(?:process|sys)\.std(?:out|err))\b(?!\s*=)/i;
const MESSAGE = /^(?:throw|raise)\b|^(?:new )?[\w.\\]*(?:Error|Exception|Errorf)\(/;
/** The body of a function such as `getDisplayName`. A test of it would only repeat the text. */
const ONLY_TEXT = /^\{?\s*(?:return |=> )?(?:'[^'\n]+'|"[^"\n#$]+");?\s*\}?$/;
const CRASHES = 'is made to crash';
const CONSTRUCTOR = /^(?:constructor|__init__|initialize|__construct)$/;
/** No test run makes these true. */
const NEVER_IN_TESTS = /TYPE_CHECKING|__name__|require\.main|import\.meta\.main/;
/** No test should pin how long a wait is. */
const TUNING = /time|delay|interval|sleep|_ms\b|version/i;
/** Values in these are types, or settings of a tool. */
const NOT_RUN = /type(?!of)|^(?:attribute_item|attribute_list|decorator|annotation|enum_declaration)$/;
const OPPOSITES = new Map(
  ['+ -', '* /', '== !=', '=== !==', '< >=', '> <=', 'true false', 'True False'].flatMap((pair) => {
    const [one = '', other = ''] = pair.split(' ');
    return [
      [one, other],
      [other, one],
    ];
  }),
);

/** At most one mutant a line, beside a function's own. Undefined when the text does not parse. */
export function mutantsIn(language: Language, text: string, scope: Scope): Promise<Mutant[] | undefined> {
  return parse(language, language.codeIn?.(text) ?? text, (root) =>
    root.hasError ? undefined : new Mutator(language, scope, language.harmful.test(text)).mutantsOf(root),
  );
}

const shortened = (text: string): string => text.replace(/\s+/g, ' ').replace(/(?<=^.{40}).{4,}/, '...');
const rangeOf = (node: Node): Range => [node.startIndex, node.endIndex];
const replacing = (node: Node, text: string): Edit => ({ range: rangeOf(node), text });
const isFunction = ({ type }: Node): boolean => FUNCTIONS.includes(type);
const isBlock = (node: Node | null | undefined): boolean => BLOCKS.includes(node?.type ?? '');
const onlyLogs = (body: Node | undefined): boolean =>
  statementsOf(body).length > 0 && statementsOf(body).every(({ text }) => LOGGING.test(text));
const isLogic = (node: Node): boolean =>
  !outwardFrom(node).some((it) => NOT_RUN.test(it.type) || (!isBlock(it) && MESSAGE.test(it.text)));

class Mutator {
  /** In a `harmful` file, broken code must not run on, so each mutant crashes on the spot. */
  constructor(
    private readonly language: Language,
    private readonly scope: Scope,
    private readonly harmful: boolean,
  ) {}

  mutantsOf(root: Node): Mutant[] {
    const rules: [Mutant['rank'], string[], (node: Node) => Proposal][] = [
      [0, FUNCTIONS, this.emptied],
      [1, [...IFS, ...TERNARIES], this.neverTrue],
      [1, [...CATCHES, ...CASES], this.neverEntered],
      [2, this.harmful ? [] : STATEMENTS, this.leftOut],
      [2, this.harmful ? [] : OPERATIONS, this.swapped],
      [2, this.harmful ? [] : VALUES, this.changed],
      [2, RETURNS, this.neverReached],
    ];
    const found = new Map<string, Mutant>();
    for (const [rank, kinds, rule] of rules) {
      for (const node of kinds.length > 0 ? nodesOf(root, kinds) : []) {
        const [line, place] = [lineOf(node), `${lineOf(node)} ${rank === 0}`];
        const proposal = !found.has(place) && this.isInScope(node) ? rule.call(this, node) : undefined;
        if (!proposal?.edit) continue;
        const within = outwardFrom(node).filter(isFunction).map(nameOf).find(Boolean);
        found.set(place, {
          ...proposal,
          edit: proposal.edit,
          covers: rangeOf(proposal.covers ?? node),
          line,
          rank,
          within,
          isConditional: mayBeLeftOutOfBuild(node),
        });
      }
    }
    return [...found.values()];
  }

  private isInScope(node: Node): boolean {
    const { scope } = this;
    const [first, last] = [
      lineOf(node),
      ((isFunction(node) ? node : fieldOf(node, 'condition'))?.endPosition ?? node.startPosition).row + 1,
    ];
    const isAsked =
      'lines' in scope
        ? Array.from({ length: last - first + 1 }).some((_, offset) => scope.lines.has(first + offset))
        : outwardFrom(node).some((it) => isFunction(it) && scope.isWanted(nameOf(it) ?? ''));
    const isLogged = (it: Node): boolean =>
      IFS.includes(it.type)
        ? onlyLogs(branchOf(it).body) && !fieldOf(it, 'alternative')
        : /call|invocation/.test(it.type) && LOGGING.test(it.text);
    return isAsked && !isInlineTest(node) && !outwardFrom(node).some(isLogged);
  }

  /** Makes `statement` the first thing that a body does. */
  private atStartOf(body: Node | undefined, statement: string): Edit | undefined {
    const { guarded } = this.language;
    if (!body) return undefined;
    if (!guarded) return replacing(body, body.type === 'then' ? ` then ${statement} ` : statement);
    const [inside, text] = [body.startIndex + 1, guarded(true, statement)];
    if (isBlock(body) && body.text.startsWith('{')) return { range: [inside, inside], text };
    if (body.type === 'arrow_expression_clause')
      return statement === 'return' ? undefined : replacing(body, `=> ${statement.replace(/^return /, '')}`);
    return replacing(body, `{ ${text} ${body.type.endsWith('statement') ? body.text : ''} }`);
  }

  private crashBefore(statement: Node): Edit {
    const { crash, guarded } = this.language;
    const start = statement.startIndex;
    return guarded ? { range: [start, start], text: guarded(true, crash) } : replacing(statement, crash);
  }

  private emptied(fn: Node): Proposal {
    const [name, body] = [nameOf(fn), fieldOf(fn, 'body')];
    const isCallback = !name && (outwardFrom(fn).filter(isFunction).length > 1 || !isBlock(body));
    // In Python, a body of a docstring or `...` alone declares an interface.
    const isDeclaration =
      statementsOf(body).length > 0 && statementsOf(body).every(({ text }) => /^(?:r?"""|\.\.\.$)/.test(text));
    const isLabel = childrenOf(fieldOf(fn, 'parameters')).length === 0 && ONLY_TEXT.test(body?.text ?? '');
    if (isCallback || isDeclaration || isLabel || onlyLogs(body) || CONSTRUCTOR.test(name ?? '')) return undefined;
    const subject = name ? `\`${name}\`` : 'the function';
    return this.harmful
      ? { subject, effect: CRASHES, edit: this.atStartOf(body, this.language.crash) }
      : { subject, effect: 'does nothing', edit: this.atStartOf(body, this.language.leave(fn)) };
  }

  private neverTrue(node: Node): Proposal {
    const { condition, body } = branchOf(node);
    if (!condition || onlyLogs(body) || NEVER_IN_TESTS.test(condition.text)) return undefined;
    const never = {
      effect: 'is never true',
      edit: replacing(condition, this.language.never(condition.text)),
      covers: body,
    };
    if (TERNARIES.includes(node.type))
      return this.harmful || !isLogic(node)
        ? undefined
        : { subject: `the condition \`${shortened(condition.text)}\``, ...never };
    const subject = node.type.startsWith('unless') ? 'the `unless`' : 'the `if`';
    // Rust's `if let` binds names, so it cannot be joined with another condition.
    const mustCrash = this.harmful || node.type.startsWith('unless') || condition.type.startsWith('let_');
    const crash = {
      subject: `the body of ${subject}`,
      effect: CRASHES,
      edit: this.atStartOf(body, this.language.crash),
      covers: body,
    };
    return { subject, ...(mustCrash ? crash : never) };
  }

  private neverEntered(node: Node): Proposal {
    const { crash, guarded } = this.language;
    const parts = childrenOf(node);
    const body = CATCHES.includes(node.type)
      ? parts.findLast(isBlock)
      : parts.slice(1).find((it) => !/pattern|label|clause/.test(it.type));
    if (!body || (CASES.includes(node.type) && onlyLogs(body))) return undefined;
    const isExpression = /arm|rule|conditional/.test(node.type) && !isBlock(body);
    const edit = isExpression
      ? replacing(body, crash + (body.text.endsWith(';') ? ';' : ''))
      : guarded && !body.text.startsWith('{')
        ? this.crashBefore(body)
        : this.atStartOf(body, crash);
    const keyword = node.text.match(/^(?:catch|except|rescue|when)\b/)?.[0] ?? 'case';
    return { subject: `the \`${keyword}\``, effect: CRASHES, edit };
  }

  private leftOut(node: Node): Proposal {
    const { guarded, nothing = '' } = this.language;
    const isAction =
      node.type !== 'expression_statement' ||
      /call|invocation|assignment|update|await|throw|try_expression/.test(childrenOf(node)[0]?.type ?? '');
    // A plain assignment declares its name in some languages, and leaving that out tells nothing.
    const isNeeded = /^(?:super|this)\(|^\$?\w+ *= /.test(node.text);
    if (!isAction || isNeeded || !this.isOneOfSeveral(node) || LOGGING.test(node.text)) return undefined;
    return {
      subject: 'the statement',
      effect: 'is left out',
      edit: replacing(node, guarded?.(false, node.text) ?? nothing),
    };
  }

  private swapped(node: Node): Proposal {
    const operator = node.children.find((it) => it && !it.isNamed);
    const other = OPPOSITES.get(operator?.text ?? '');
    const joinsText = operator?.text === '+' && /["'`]/.test(node.text);
    if (!operator || !other || joinsText || !isLogic(node)) return undefined;
    return {
      subject: `the \`${operator.text}\``,
      effect: `becomes \`${other}\``,
      edit: replacing(operator, other),
      covers: operator,
    };
  }

  private changed(node: Node): Proposal {
    const isNumber = /^(?:0|[1-9]\d{0,8})(?:\.\d+)?$/.test(node.text);
    const other = isNumber ? node.text.replace(/^\d+/, (whole) => String(Number(whole) + 1)) : OPPOSITES.get(node.text);
    if (!other || !isLogic(node) || TUNING.test(node.parent?.parent?.text.slice(0, 120) ?? '')) return undefined;
    return { subject: `the \`${node.text}\``, effect: `becomes \`${other}\``, edit: replacing(node, other) };
  }

  /** A `return` in an `else`, or after a guard, may be reached by no test while the function as a whole is. */
  private neverReached(node: Node): Proposal {
    const statement = node.parent?.type === 'expression_statement' ? node.parent : node;
    if (!this.isOneOfSeveral(statement)) return undefined;
    return { subject: 'the `return`', effect: CRASHES, edit: this.crashBefore(statement) };
  }

  /** The only statement of a function or a branch is covered by their mutants. An `else` has none. */
  private isOneOfSeveral(statement: Node): boolean {
    const outward = outwardFrom(statement);
    const [block, owner] = [
      outward.slice(1).findLast((_, at, all) => all.slice(0, at + 1).every(isBlock)),
      outward.slice(1).find((it) => !isBlock(it)),
    ];
    const isElse =
      block?.type === 'else' || owner?.type === 'else_clause' || fieldOf(owner, 'alternative')?.id === block?.id;
    return block !== undefined && outward.some(isFunction) && (isElse || statementsOf(block).length > 1);
  }
}
