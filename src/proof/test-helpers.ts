import { posix } from 'node:path';
import type { TreeReader } from '../support/tree-reader.ts';
import { grammarOf } from '../syntax/grammars.ts';
import type { ImportGraph } from '../syntax/import-graph.ts';
import type { Outline, Span } from '../syntax/outline.ts';

const FRAMEWORKS =
  'node:test|vitest|jest|mocha|chai|sinon|nock|msw|testing|testing-library|pytest|unittest|rspec|minitest|PHPUnit|junit|mockito';
const FRAMEWORK = RegExp(`^(?:@|org/)?(?:${FRAMEWORKS})(?:/|$)`);
const COMPARISON =
  '(?:is|are|deep|almost|_)*(?:same|equals?|eq|close|near|approx|matches)(?:_?(?:to|as|enough|equal))?';
const COMPARES = RegExp(`^${COMPARISON}\\??$`, 'i');
const HINT = RegExp(
  `\\b(?:${FRAMEWORKS}|vi\\.|beforeEach|beforeAll|afterEach|afterAll|assert|expect|throw|raise|${COMPARISON}\\b)`,
  'i',
);
const FRAMEWORK_GLOBAL = /^(?:(?:jest|vi|RSpec)\.|(?:before|after)(?:Each|All)\(|expect\(.*\)\.(?:to|not))/;
const ASSERTS = /\b(?:assert|expect(?!ed))/i;
const THROWS = /\b(?:throw|raise)\b/;
const ASSERTION = /^(?:\$?\w+(?:\.|->|::))?(?:assert|expect(?!ed)|refute)|^t\.(?!test|run)|^with .*raises/i;
const GO_TEST = /\btesting\.(?:T|TB)\b/;
const CASE = /^(?:(?:it|test|specify)(?:\.each)?[ (]|(?:\w+ )*(?:def|func|function) test|@Test)/i;

/** Spares most files the parser. */
export const mayBeHelper = (path: string, reader: TreeReader): boolean =>
  grammarOf(path) !== undefined && HINT.test(reader.read(path));

/**
 * Tells a helper from a library's source, by how `tests` use it. A helper uses a test framework, or a call to it is
 * a case's assertion, or it only compares values for one. A library may do any of these, but is itself under test.
 */
export async function isHelperOf(
  tests: string[],
  path: string,
  graph: ImportGraph,
  reader: TreeReader,
): Promise<boolean> {
  const { imports, functions } = await graph.outline(path);
  // A file that only re-exports is judged by what it imports.
  const files = [path, ...(functions.length > 0 ? [] : imports.flatMap((it) => graph.resolve(it, path)))];
  const own = await Promise.all(files.filter((file) => mayBeHelper(file, reader)).map(graph.outline));
  if (own.length === 0) return false;
  const text = files.map((file) => reader.read(file)).join('\n');
  const names = new Set([posix.parse(path).name, ...own.flatMap((it) => it.functions.map(({ name }) => name))]);
  const uses = (await Promise.all(tests.map(graph.outline))).flatMap((test) => {
    const assertions = assertionsIn(test);
    const calls = test.calls.filter(({ name }) => name && names.has(name));
    return calls.map((it) => ({
      ...it,
      asserts: assertions.includes(it),
      isTested: assertions.some((outer) => contains(outer, it)),
    }));
  });
  const tested = uses.filter(({ isTested }) => isTested);
  if (tested.length > 0 && (await isSubjectOf(tests, files, graph))) return false;
  const usesFramework = ({ imports, calls }: Outline): boolean =>
    imports.some((it) => FRAMEWORK.test(it)) || calls.some((it) => FRAMEWORK_GLOBAL.test(it.head));
  if (own.some(usesFramework)) return true;
  if (tested.length > 0) return uses.every(({ name, argumentCount }) => COMPARES.test(name) && argumentCount >= 2);
  // In a module's own test, a case may well end with a plain call to it.
  if (!uses.some(({ head }) => ASSERTION.test(head)) && (await hasOwnTest(tests, files, graph))) return false;
  // A function that only throws is more likely a validator, unless it has two values to compare.
  const leastArguments = ASSERTS.test(text) ? 1 : THROWS.test(text) ? 2 : Infinity;
  const withResult = new Set(uses.filter(({ isStatement }) => !isStatement).map(({ name }) => name));
  return uses.some((it) => it.asserts && it.argumentCount >= leastArguments && !withResult.has(it.name));
}

/** A test is named after one of the files, or there is nothing else of the project that it could test. */
export async function isSubjectOf(tests: string[], files: string[], graph: ImportGraph): Promise<boolean> {
  if (tests.some((test) => files.some((file) => stemOf(file) === stemOf(test)))) return true;
  const imported = await Promise.all([...tests, ...files].map(graph.importsOf));
  return imported.every((paths) => [...paths].every((path) => files.includes(path) || tests.includes(path)));
}

/** A test is named after one of the files, and imports no other of that name. */
export async function hasOwnTest(tests: string[], files: string[], graph: ImportGraph): Promise<boolean> {
  for (const test of tests) {
    const namesakes = [...(await graph.importsOf(test))].filter((path) => stemOf(path) === stemOf(test));
    if (namesakes.length > 0 && namesakes.every((path) => files.includes(path))) return true;
  }
  return false;
}

function stemOf(path: string): string {
  const { name } = posix.parse(path);
  return name.replace(/^test_|[._]?(?:test|spec)$/i, '').toLowerCase();
}

/** Go's tests need no import for a file of their own package, so its functions must tell: most take a `testing.T`. */
export async function isGoHelper(path: string, graph: ImportGraph, reader: TreeReader): Promise<boolean> {
  if (!path.endsWith('.go') || !GO_TEST.test(reader.read(path))) return false;
  if (reader.read(path.replace(/\.go$/, '_test.go'))) return false;
  const { functions } = await graph.outline(path);
  return functions.filter(({ head }) => GO_TEST.test(head)).length > functions.length / 2;
}

/** In a case with no assertion that we know, the last statement that passes an argument is taken for one. */
function assertionsIn({ calls, functions }: Outline): Span[] {
  const known = calls.filter(({ head }) => ASSERTION.test(head));
  const statements = calls.filter((it) => it.isStatement && it.argumentCount > 0);
  const cases = [...calls, ...functions].filter(({ head }) => CASE.test(head));
  const bare = cases.filter((it) => !known.some((assertion) => contains(it, assertion)));
  return [...known, ...bare.flatMap((it) => statements.findLast((statement) => contains(it, statement)) ?? [])];
}

const contains = (outer: Span, inner: Span): boolean => outer.start < inner.start && inner.end <= outer.end;
