import type { Node } from '@vscode/tree-sitter-wasm';
import { COMPONENT, scriptsIn } from './components.ts';

/** How to break one language's code on purpose. Node kinds are in `node-kinds.ts`, since grammars mostly share them. */
export interface Language {
  /** As in `tree-sitter-<name>.wasm`. */
  name: string;
  files: RegExp;
  /** For a file that is only partly code. */
  codeIn?(text: string): string;
  /** A statement that ends this function at once, with the emptiest value of its type. */
  leave(fn: Node): string;
  /** A statement that fails on the spot. */
  crash: string;
  /**
   * A statement behind a constant condition. What it hides still counts as used and as reachable, so it compiles.
   * Left out where blocks have no braces: there code is replaced, and `nothing` is the empty statement.
   */
  guarded?(condition: boolean, statement: string): string;
  nothing?: string;
  /** A condition that is never true. */
  never(condition: string): string;
  /** Goes before the code, to keep a linter or a type checker in the test script from failing first. */
  header?: string;
  /** Its tests fail to load only when the code does not build. */
  isCompiled?: boolean;
  /** Signs of a file that deletes files, starts processes or uses the network. */
  harmful: RegExp;
}

const typeOf = (fn: Node, field: string): string => fn.childForFieldName(field)?.text ?? '';

/** `values` has the value for each type that matches a pattern. */
function emptyValue(type: string, values: Record<string, string>): string {
  return Object.entries(values).find(([pattern]) => RegExp(`^(?:${pattern})$`).test(type))?.[1] ?? 'null';
}

const C_LIKE = {
  guarded: (condition: boolean, statement: string) => `if (${condition}) { ${statement.replace(/;$/, '')}; }`,
  never: (condition: string) => `(false && (${condition}))`,
};

const WITHOUT_PARENTHESES = {
  guarded: (condition: boolean, statement: string) => `if ${condition} { ${statement.replace(/;$/, '')}; };`,
  never: (condition: string) => `false && (${condition})`,
};

const ECMASCRIPT = {
  ...C_LIKE,
  leave: () => 'return',
  crash: "throw new Error('mutant')",
  header: '// @ts-nocheck\n/* eslint-disable */\n',
  harmful:
    /['"](?:node:)?(?:child_process|net|https?2?|dgram|tls|execa|rimraf|del|shelljs|zx|axios|got|ky|undici|node-fetch|cross-spawn|ws)['"]|\b(?:rm|rmdir|unlink|remove|emptyDir)Sync\(|\b(?:rm|rmdir|unlink|emptyDir|fetch)\(|\bfse?\.remove\(|\bBun\.(?:spawn|\$)|\bDeno\.(?:remove|Command)/,
};

function goZeros(fn: Node): string {
  const result = fn.childForFieldName('result');
  if (result?.type !== 'parameter_list') return result ? `*new(${result.text})` : '';
  const parts = result.namedChildren.flatMap((part) => part ?? []);
  return parts.some((it) => typeOf(it, 'name')) ? '' : parts.map((it) => `*new(${typeOf(it, 'type')})`).join();
}

export const LANGUAGES: Language[] = [
  { name: 'javascript', files: /\.(?:[cm]?js|jsx)$/, ...ECMASCRIPT },
  { name: 'typescript', files: /(?<!\.d)\.[cm]?ts$/, ...ECMASCRIPT },
  { name: 'typescript', files: COMPONENT, ...ECMASCRIPT, header: '', codeIn: scriptsIn },
  { name: 'tsx', files: /\.tsx$/, ...ECMASCRIPT },
  {
    name: 'python',
    files: /\.py$/,
    leave: (fn) => (fn.descendantsOfType('yield').length > 0 ? 'return; yield' : 'return'),
    crash: 'raise SystemError("mutant")',
    nothing: 'pass',
    never: (condition) => `(False and (${condition}))`,
    harmful:
      /^\s*(?:import|from) (?:subprocess|socket|requests|httpx|aiohttp|urllib3|urllib\.request|http\.client|smtplib|boto3)\b|\brmtree\(|\.(?:unlink|rmdir)\(|\bos\.(?:remove\w*|system|popen|exec\w+|spawn\w+|kill)\(/m,
  },
  {
    name: 'go',
    files: /\.go$/,
    ...WITHOUT_PARENTHESES,
    leave: (fn) => `return ${goZeros(fn)}`,
    crash: 'panic("mutant")',
    isCompiled: true,
    harmful:
      /"os\/exec"|\bos\.Remove|\bnet\.(?:Dial|Listen)|\bhttp\.(?:Get|Post|Head\(|Client|DefaultClient|ListenAnd)/,
  },
  {
    name: 'rust',
    files: /\.rs$/,
    ...WITHOUT_PARENTHESES,
    leave: (fn) =>
      /^[\w:]*Result\b/.test(typeOf(fn, 'return_type')) ? 'return Ok(Default::default())' : 'return Default::default()',
    crash: 'panic!("mutant")',
    isCompiled: true,
    harmful:
      /\bremove_(?:file|dir)|\bCommand::new\(|process::Command|\b(?:Tcp(?:Stream|Listener)|UdpSocket|reqwest|ureq)\b/,
  },
  {
    name: 'java',
    files: /\.java$/,
    ...C_LIKE,
    leave: (fn) => `return ${emptyValue(typeOf(fn, 'type'), { void: '', boolean: 'false', '[a-z]+': '0' })}`,
    crash: 'throw new Error("mutant")',
    isCompiled: true,
    harmful:
      /\bFiles\.delete|\.delete\(\)|ProcessBuilder|\.exec\(|java\.net\.(?:http|Socket|HttpURL)|okhttp|RestTemplate/,
  },
  {
    name: 'ruby',
    files: /\.rb$/,
    leave: () => 'nil',
    crash: '(raise Exception, "mutant")',
    nothing: 'nil',
    never: C_LIKE.never,
    harmful:
      /FileUtils\.r(?:m|emove)|\b(?:File|Dir)\.(?:delete|unlink|rmdir)|\b(?:system|spawn|exec)(?:\(| ["'])|%x[({[]|Open3|popen|Net::|Socket\b|Faraday|HTTParty/,
  },
  {
    name: 'php',
    files: /\.php$/,
    ...C_LIKE,
    leave: (fn) =>
      `return ${emptyValue(typeOf(fn, 'return_type'), { void: '', bool: 'false', 'int|float': '0', string: "''", 'array|iterable': '[]' })}`,
    crash: "throw new \\Error('mutant')",
    harmful:
      /\b(?:unlink|rmdir|exec|shell_exec|system|passthru|proc_open|popen|curl_init|fsockopen|mail)\(|GuzzleHttp|\\Process\b/,
  },
  {
    name: 'c-sharp',
    files: /\.cs$/,
    ...C_LIKE,
    leave(fn) {
      const noValue = fn.children.some((it) => it?.text === 'async') ? /^(?:void|\w*Task)$/ : /^void$/;
      if (fn.descendantsOfType('yield_statement').length > 0) return 'yield break';
      const outs = Array.from(
        typeOf(fn, 'parameters').matchAll(/\bout [^,]*?(\w+)[,)]/g),
        ([, name]) => `${name} = default; `,
      );
      return outs.join('') + (noValue.test(typeOf(fn, 'returns')) ? 'return' : 'return default');
    },
    header: '#pragma warning disable\n',
    crash: 'throw new System.Exception("mutant")',
    isCompiled: true,
    harmful: /\b(?:File|Directory)\.Delete|\bProcess\.Start|ProcessStartInfo|HttpClient|WebClient|TcpClient|\bSocket\b/,
  },
];

export const mutableLanguageOf = (path: string): Language | undefined =>
  LANGUAGES.find(({ files }) => files.test(path));
