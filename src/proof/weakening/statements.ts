// What a statement of a test file does, as far as its text tells.
import { allIn, isBody, isCall, isFunction, isStatement, namesIn, partOf, type Shape } from '../../syntax/shape.ts';

const ASSERTS =
  /^(?:await |self\.|self::|\$this->|t\.)?(?:[aA]ssert|refute|expect\s*[({]|expect\.(?:soft|poll)|require\.)|^t\.(?:Error|Fatal)/;
/** Calls that only read or build a value, by the last word of their name. */
const READS =
  /^(?:json|text|len|str|int|list|sorted|isinstance|keys|values|entries|items|count|exists|size|includes|contains|startsWith|map|filter|find|some|every|join|repeat|encode|decode|parse|stringify|String|Number|Date|fn|fixture|eq|be|include|match|(?:is|has|have|be|to)[A-Z_]\w*)$/;
const CHANGES = /assignment(?!_pattern)|^(?:update_expression|inc_statement|dec_statement|delete|del)$/;
const JUMPS = ['return', 'break', 'continue', 'next'];
const DECLARES =
  /declarat|definition|_item$|_spec$|^(?:assignment(?:_expression)?|class|module|method|property_element|expression_statement|export_statement)$/;
const FIELDS = ['property', 'attribute', 'key', 'field'];
const OWN_FIELD = /^(?:self|this|cls|exports|module\.exports|\$this)(?:\.|->)([\w$]+)$/;
const HOOK_NAME =
  /^(?:(?:async)?(?:set_?up|tear_?down|before|after)(?:_?(?:all|each|class|module|method|function|suite|test|data|before|after|setup|teardown))*|pytest\w*|mochaHooks|TestMain|init|__\w+__)$/i;
const HOOK_MARK = /^(?:@|#?\[)[^{]*?(?:autouse|\bname=|\b(?:Before|After|SetUp|TearDown|Mock|Spy|Rule|Override))/;

const SHARED_HOOK = /^(?:(?:before|after)(?:Each|All)?\(|func (?:init|TestMain)\(|RSpec\.configure)/;
const PATCH = /^(?:\w+ \w+ = |\w+ = )?[\w.]*\b(?:stub|patch|spyOn|setattr)\b/;
const FIELD_ASSIGNMENT = /^(?!module\.exports )\w+[.[][^\s(]* = /;

const calleeOf = (call: Shape): string =>
  /\w+[?!]?$/.exec(partOf(call, 'function', 'method', 'name', 'constructor', 'macro')?.text ?? '')?.[0] ?? '';

/** The names that a statement declares. Setting a field of someone else's object declares none. */
export function declaredIn(shape: Shape): string[] {
  if (shape.kind === 'call') return /^let\(:(\w+)\)/.exec(shape.text)?.slice(1) ?? [];
  if (!DECLARES.test(shape.kind)) return [];
  const target = partOf(shape, 'name', 'left', 'pattern', 'property');
  if (!target) return shape.parts.flatMap(declaredIn);
  const isField = allIn(target).some(({ kind }) => /member|attribute|subscript|selector|reference|call/.test(kind));
  return isField ? (OWN_FIELD.exec(target.text)?.slice(1) ?? []) : namesIn(target);
}

/** The names that it uses or declares, but for the fields of other objects and the locals of its functions. */
export function freeNamesIn(shape: Shape): Set<string> {
  const { field = '', parts, parent } = shape;
  if (FIELDS.includes(field) && parts.length === 0 && !OWN_FIELD.test(parent?.text ?? '')) return new Set();
  const names = new Set(parts.length > 0 ? parts.flatMap((it) => [...freeNamesIn(it)]) : namesIn(shape));
  const isLocal = (it: Shape): boolean => it.kind !== 'call' && !/^\W*(?:self|this|cls)\b/.test(it.text);
  const locals = isFunction(shape) ? (partOf(shape, 'body')?.parts ?? []).filter(isLocal).flatMap(declaredIn) : [];
  for (const name of locals) names.delete(name);
  return names;
}

/** A runner calls it unasked. */
export function isHook(declaration: Shape): boolean {
  const head = declaration.text.split(/\bdef /)[0] ?? '';
  return HOOK_MARK.test(head) || declaredIn(declaration).some((name) => HOOK_NAME.test(name));
}

/** Running it changes nothing. A call of one of the `unknown` names may, whatever that name suggests. */
export function isInert(statement: Shape, unknown = new Set<string>()): boolean {
  // A function's body runs only where the function is passed to a call.
  const check = (shape: Shape, isPassed: boolean): boolean => {
    if ((isFunction(shape) && !isPassed) || (shape.kind === 'call' && declaredIn(shape).length > 0)) return true;
    if (isCall(shape) && (unknown.has(calleeOf(shape)) || !(onlyReads(shape) || (isPassed && isGetter(shape)))))
      return false;
    if ((JUMPS.includes(shape.kind) && !isPassed) || (CHANGES.test(shape.kind) && !isOwnAssignment(shape)))
      return false;
    return shape.parts.every((it) => check(it, isPassed || isCall(shape)));
  };
  return check(statement, false);
}

function onlyReads(call: Shape): boolean {
  return READS.test(calleeOf(call)) || ASSERTS.test(call.text) || /^expect\.(?:any|\w+ing\b)/.test(call.text);
}

/** Ruby and Java read an attribute by a call. */
const isGetter = ({ text }: Shape): boolean => /\.(?:\w+\??|get[A-Z]\w*\(\))$/.test(text);

function isOwnAssignment(shape: Shape): boolean {
  const stands = isStatement(shape) || shape.parent?.kind === 'expression_statement';
  return stands && (declaredIn(shape).length > 0 || /^module\.exports =/.test(shape.text));
}

/** In Go it is an `if` around a failure. */
export function isAssertion(statement: Shape): boolean {
  const isInner = (it: Shape): boolean => it !== statement && it.kind.endsWith('_statement');
  const branch = statement.kind === 'if_statement' ? allIn(statement).filter(isInner) : [statement];
  return branch.every((it) => ASSERTS.test(it.text) && declaredIn(it).length === 0);
}

/** What fails in here may be just what the test expects. */
export function catchesFailure(shape: Shape): boolean {
  return !isBody(shape) && (/^(?:try\b|begin\b|with .*raises)/i.test(shape.text) || ASSERTS.test(shape.text));
}

/** The calls by which a runner replaces a module for the whole file, wherever they stand. */
export const moduleMocksIn = (root: Shape): Shape[] =>
  allIn(root).filter((it) => isCall(it) && /^(?:(?:vi|jest)\.mock|mock\.module)\(/.test(it.text));

/** What a file does, as it loads, to the tests of any file in the same process. */
export function sharedSetUpIn(root: Shape): Shape[] {
  const setsField = (it: Shape): boolean => FIELD_ASSIGNMENT.test(it.text) && declaredIn(it).length === 0;
  return root.parts.filter((it) => SHARED_HOOK.test(it.text) || PATCH.test(it.text) || setsField(it));
}
