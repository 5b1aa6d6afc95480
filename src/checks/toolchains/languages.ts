/**
 * How one language writes tests. The `tokens` find comments and literals, which are masked before the other patterns
 * run. In those, ARGS stands for a bracketed argument list, TEXT for a literal and NAME for an identifier.
 * A lookbehind comes after its word, or it would be tried at every character.
 */
export interface Language {
  /** Paths that may hold tests. */
  files: RegExp;
  /** Whether those are ordinary source files too. */
  inline?: boolean;
  tokens: { comment: RegExp; literal: RegExp };
  /** Each captures the name of a test case. */
  cases: RegExp[];
  /** Captures the name of anything else that a marker can belong to. */
  groups: RegExp;
  /** Skip and focus markers that stand before, or at the start of, what they mark. */
  skipsNext?: RegExp;
  /** Those that stand inside it. */
  skipsWithin?: RegExp;
}

function either(...patterns: RegExp[]): RegExp {
  return RegExp(patterns.map(({ source }) => source).join('|'));
}

const SLASH_COMMENT = /\/\/.*|\/\*[\s\S]*?\*\//;
const QUOTED = /"(?:[^"\\\n]|\\[\s\S])*"|'(?:[^'\\\n]|\\[\s\S])*'/;
const TRIPLE_QUOTED = /"""(?:[^\\]|\\[\s\S])*?"""|'''(?:[^\\]|\\[\s\S])*?'''/;
const RAW_TRIPLE_QUOTED = /"""[\s\S]*?"{3,}/;
const TEMPLATE = /`(?:\\[\s\S]|\$\{(?:[^{}`]|\{[^{}]*\}|`(?:[^`\\]|\\[\s\S])*`)*\}|[^`\\])*`/;
const REGEX = /\/(?<=(?:[(,=:[!&|?{;~]|=>|\breturn)\s*\/)(?:[^/\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*\])+\//;

export const LANGUAGES = {
  javascript: {
    files:
      /(?:(?:^|\/)(?:(?:tests?|specs?|__tests__|e2e)\/.*|test(?:[-_.][^/]*)?)|[-_.](?:test|spec|cy)s?)\.[cm]?[jt]sx?$/i,
    tokens: { comment: SLASH_COMMENT, literal: either(QUOTED, TEMPLATE, REGEX) },
    cases: [
      /(?<![\w$.])(?:[xf]?it|x?test|specify|(?:t|tap|Deno|QUnit)\.test)(?:\s*\.(?:(?:each|for|skipIf|runIf|if)(?:<[^()]*>)?\s*(?:ARGS|TEXT)|skip|only|todo|fixme|concurrent|sequential|serial|failing|fails))*\s*\(\s*(TEXT|NAME(?=\s*,(?!\s*TEXT)))/,
    ],
    groups: /(?<![\w$.])(?:[xf]?describe|x?context|suite|test\.describe)(?:\s*\.\w+(?:ARGS)?)*\s*\(\s*(TEXT|NAME)/,
    skipsNext:
      /(?<![\w$.])(?:(?:x(?:it|test|describe|context)|f(?:it|describe))(?=\.each|\s*\(\s*TEXT)|(?:it|test|specify|describe|context|suite|tap|QUnit)(?:\s*\.\w+)*?\s*\.(?:skipIf|runIf|skip|only|todo|fixme|failing|fails)\b(?!\s*\(\s*(?:\)|(?!\s|TEXT)[^(),]*,\s*TEXT\s*,?\s*\))))/,
    skipsWithin:
      /\b(?:this|context|test)\.(?:skip|fixme)(?=\(\s*(?:\)|(?!\s|TEXT)[^(),]*,\s*TEXT\s*,?\s*\)))|\b(?:t|ctx)\.(?:skip|todo)\(|\b(?:skip|only|todo)(?<=\b(?:it|test|describe|suite)\(\s*TEXT\s*,\s*\{[^{}]*)\s*:(?!\s*false)/,
  },
  python: {
    files: /(?:^|\/)(?:test[^/]*|[^/]*_tests?|conftest)\.py$/,
    tokens: { comment: /#.*/, literal: either(TRIPLE_QUOTED, QUOTED) },
    cases: [/\bdef\s+(testNAME?)\s*[([]/],
    groups: /\b(?:def|class)\s+(NAME)/,
    skipsNext: /@(?:unittest\.)?(?:skip(?:If|Unless)?|expectedFailure)\b|@(?:pytest\.)?mark\.(?:skip(?:if)?|xfail)\b/,
    skipsWithin:
      /\b(?:pytest\.(?:skip|xfail|importorskip)|skipTest|raise\s+(?:unittest\.)?SkipTest|collect_ignore\w*|pytest_ignore_collect|__test__\s*=\s*False)\b|(?<![@.])\b(?:pytest\.)?mark\.(?:skip(?:if)?|xfail)\b/,
  },
  go: {
    files: /_test\.go$/,
    tokens: { comment: /\/\/(?!go:build).*|\/\*[\s\S]*?\*\//, literal: either(QUOTED, /`[^`]*`/) },
    cases: [/\bfunc\s+(?:ARGS\s*)?((?!TestMain\b)(?:Test|Fuzz|Example)NAME?)\s*\(/, /\bt\.Run\(\s*(TEXT)/],
    groups: /\bfunc\s+(?:ARGS\s*)?(NAME)\(/,
    skipsWithin: /\b(?:t|f|tb|T\(\))\.Skip(?:f|Now)?\(|^\/\/go:build\s+(?:ignore|never|skip)\b/,
  },
  rust: {
    files: /\.rs$/,
    inline: true,
    tokens: {
      comment: SLASH_COMMENT,
      literal: /\bb?r(?<fence>#*)"[\s\S]*?"\k<fence>|"(?:[^"\\]|\\[\s\S])*"|'(?:[^'\\]|\\.[^']*)'/,
    },
    cases: [/#\[(?:\w+::)*(?:test|rstest|test_case|quickcheck|wasm_bindgen_test)\b[^{};]*?\bfn\s+(NAME)/],
    groups: /\b(?:fn|mod)\s+(NAME)/,
    skipsNext: /#\[(?:cfg_attr\([^\]]*,\s*)?ignore\b|#\[cfg\((?:any\(\)|false|FALSE)\)\]/,
  },
  jvm: {
    files: /(?:(?:^|\/)(?:tests?|\w+Test)\/.*|(?:^|\/)Test\w*|(?:Tests?|Spec|IT))\.(?:java|kt)$/,
    tokens: { comment: SLASH_COMMENT, literal: either(RAW_TRIPLE_QUOTED, QUOTED, /`[^`\n]+`/) },
    cases: [
      /@(?:\w+\.)*(?:Test|ParameterizedTest|RepeatedTest|TestFactory|Theory)\b(?:ARGS|[^{};()])*?\b(?:fun|void|\w+<[^(){};]*>)\s+(NAME|TEXT)\s*\(/,
      // JUnit 3 goes by the name. Later versions need the annotation.
      /\bpublic\s+void\s+(testNAME?)\s*\((?<!(?:\borg\.(?:junit|testng)|@Test)\b[\s\S]*?)/,
      /(?<![\w.])x?(?:test|it|should)\(\s*(TEXT)\s*\)\s*\{/,
    ],
    groups: /\b(?:class|fun|void)\s+(NAME|TEXT)/,
    skipsNext:
      /@(?:\w+\.)*(?:Disabled\w*|Ignore)\b|\benabled\s*=\s*false(?=[^{};]*\)[^{};]*\b(?:void|fun)\b)|\bx(?:test|it|should)\(/,
    skipsWithin: /\bassume(?:True|False|That)\(/,
  },
  ruby: {
    files: /(?:(?:^|\/)(?:test|spec)_[^/]*|_(?:test|spec))\.rb$/,
    tokens: {
      comment: /#.*|^=begin\b[\s\S]*?^=end\b/,
      literal: either(/<<[-~]['"]?(?<fence>[A-Z_]+)\b[\s\S]*?^[ \t]*\k<fence>$/, QUOTED, REGEX),
    },
    cases: [/\bdef\s+(test_NAME)/, /(?<![\w.])(?:[xf]?(?:it|specify|example|scenario)|test|should)[ (]\s*(TEXT)/],
    groups: /(?<![\w.])(?:(?:RSpec\.)?[xf]?(?:describe|context)|class|def)[ (]\s*(TEXT|NAME)/,
    skipsNext: /(?<![\w.])[xf](?:it|specify|example|scenario|describe|context)(?=[ (])/,
    skipsWithin:
      /\b(?:skip|pending|omit)\b(?<=(?:^|[;{])[ \t]*\w+)(?! *[=.:])|\b(?:skip|focus|pending)\b(?<=\b(?:it|describe|context)\b.*,\s*:?\w+)/,
  },
  csharp: {
    files: /(?:(?:^|[/.])\w*(?:[Tt]ests?|Specs?)\/.*|(?:Tests?|Specs?|Fixture|Facts))\.cs$/,
    tokens: { comment: SLASH_COMMENT, literal: either(RAW_TRIPLE_QUOTED, /@\$?"(?:[^"]|"")*"/, QUOTED) },
    cases: [
      /[[,]\s*(?:Fact|Theory|Test|TestCase|TestCaseSource|(?:Data)?TestMethod)\b(?:ARGS|[^{};()])*?\b(?:void|\w*Task|public\s+\w+)\s+(NAME)\s*[(<]/,
    ],
    groups: /\b(?:class|void|Task)\s+(NAME)/,
    skipsNext:
      /\b(?:Ignore|Explicit)(?=\s*[(\],])(?<=\[(?:[^\][;]*,)?\s*\w+)|\b(?:Skip|Ignore)\s*=(?<=\[(?:Fact|Theory|InlineData|TestCase)\([^\]]*)/,
    skipsWithin: /\bAssert\.(?:Ignore|Inconclusive|Skip\w*)\(/,
  },
} satisfies Record<string, Language>;

const ROWS: Language[] = Object.values(LANGUAGES);

export function languageOf(path: string): Language | undefined {
  return ROWS.find(({ files }) => files.test(path));
}
