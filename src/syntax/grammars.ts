/** How one language is parsed, and what its grammar calls things. */
export interface Grammar {
  /** As in `tree-sitter-<name>.wasm`. */
  name: string;
  files: RegExp;
  /** A query. It captures a `@path`, a path `@relative` to the file, or the parts of a `@dotted` name. */
  imports: string;
  /** Node kinds. A statement that asserts by keyword counts as a call. */
  calls: string[];
  functions: string[];
}

const ECMASCRIPT = {
  imports: `(_ source: (string (string_fragment) @path))
    (call_expression function: _ @_f arguments: (arguments . (string (_) @path)) (#any-of? @_f "require" "import"))`,
  calls: ['call_expression'],
  functions: ['function_declaration', 'function_expression', 'arrow_function', 'method_definition'],
};

const GRAMMARS: Grammar[] = [
  { name: 'javascript', files: /\.(?:[cm]?js|jsx)$/, ...ECMASCRIPT },
  { name: 'typescript', files: /\.(?:[cm]?ts|vue|svelte)$/, ...ECMASCRIPT },
  { name: 'tsx', files: /\.tsx$/, ...ECMASCRIPT },
  {
    name: 'python',
    files: /\.py$/,
    imports: `(import_statement name: [(dotted_name) @dotted (aliased_import name: (_) @dotted)])
      (import_from_statement module_name: (_) @dotted)
      (import_from_statement module_name: (_) @dotted name: [(dotted_name) @dotted (aliased_import name: (_) @dotted)])`,
    calls: ['call', 'assert_statement', 'with_statement'],
    functions: ['function_definition'],
  },
  {
    name: 'go',
    files: /\.go$/,
    imports: '(import_spec path: (_ (_) @path))',
    calls: ['call_expression'],
    functions: ['function_declaration', 'method_declaration'],
  },
  {
    name: 'ruby',
    files: /\.rb$/,
    imports: `(call method: _ @_f arguments: (_ (string (_) @path)) (#any-of? @_f "require" "load" "autoload"))
      (call method: _ @_f arguments: (_ (string (_) @relative)) (#eq? @_f "require_relative"))`,
    calls: ['call'],
    functions: ['method', 'singleton_method'],
  },
  // In these two, a class of the same package needs no import.
  {
    name: 'php',
    files: /\.php$/,
    imports: `(qualified_name) @dotted (namespace_use_declaration (namespace_name) @dotted (_ (_ . (name) @dotted)))
      ((string_content) @relative (#match? @relative "[.]php$")) ((name) @relative (#match? @relative "^[A-Z]"))`,
    calls: ['function_call_expression', 'member_call_expression', 'scoped_call_expression'],
    functions: ['function_definition', 'method_declaration'],
  },
  {
    name: 'java',
    files: /\.java$/,
    imports: `(import_declaration (scoped_identifier) @dotted) (import_declaration "static" (_ scope: (_) @dotted))
      (type_identifier) @relative (_ object: (identifier) @relative)`,
    calls: ['method_invocation', 'assert_statement'],
    functions: ['method_declaration'],
  },
];

export const grammarOf = (path: string): Grammar | undefined => GRAMMARS.find(({ files }) => files.test(path));
