// Where a test's old form cannot be run, only its text tells whether an edit could have made it easier to pass.
// So we list the edits that cannot, and take any other for one that may.
import { languageOf } from '../checks/toolchains/table.ts';
import { digest } from '../support/digest.ts';
import { grammarOf } from '../syntax/grammars.ts';
import { caseSpansIn } from './case-spans.ts';
import { gistOf, gistOfLines, type Line, outlineOf, withoutNewBlocks } from './outline.ts';

const ASSERTS =
  /^\s*(?![\w.]+ = )(?:await |self\.|\$this->|t\.)?(?:assert|expect(?!ed|\.(?!soft|poll))|require\.|refute)/i;
/** One that only runs a file of the project is a statement like any other. */
const IMPORT = /^\s*(?:import|from|use|require(?:_relative)?) (?!['"][.@~])|= require\(/;
const LONG_IMPORT = /^(?:import (?:type |\w+, )?\{[^}]*\}|const \{[^}]*\} = require|(?:from \S+ )?import \([^)]*\))/gm;
const GROUP =
  /^\s*(?:\w+\.)?(?:describe|context|suite|test|it)(?:\.(?:describe|each|for|concurrent|serial|sequential|skip|skipIf|runIf|only|todo))*[ (]/;
const CLASS = /^[\w ]*\b(?:class|module|mod) \w/;
const DECORATOR = /^\s*(?:@|#?\[\w)/;
const STRING = /(['"`]).*?\1/g;
const DECLARED =
  /^\s*(?:(?:export|default|pub|public|private|protected|static|final|void|async|const|let!?|var|function|def|func|fn|class|type|interface)[ (*]+:?)+(?:\w+ \*?\w+\) )?([\w$]+)/;
const ASSIGNED = /^\s*(?:(?:self|this|cls|exports|module\.exports)\.|\$this->|@)?([\w$]+) :?= /;
const SNAPSHOT_START = /^(?=exports\[|# name: )/m;
const HOOK_NAME = /^(?:set_?up|tear_?down|before|after|pytest_|TestMain$|init$)/i;
const ROOT_HOOK = /^(?:before|after)(?:Each)?\(/;
const MOCKS = /spyOn|\.mock\(|patch\b|\bstub|autouse/;

/** Names of files, without folder or extension. */
export interface Modules {
  /** The helpers that the change wrote or edited. */
  helpers?: string[];
  /** All that it added, to which code may have moved. */
  added?: string[];
}

/** A case may gain assertions, and anything after its last old line. */
export function mayWeakenCase(before: string, after: string): boolean {
  const old = outlineOf(before);
  const rest = withoutNewBlocks(outlineOf(after), old, ({ text }) => ASSERTS.test(text));
  const oldGist = gistOfLines(old);
  let start = '';
  for (const line of rest) if (start.length < oldGist.length) start += gistOfLines([line]);
  return start !== oldGist;
}

/**
 * A helper, or what a test file has beside its cases, may gain assertions, new names and groups of tests.
 */
export function mayWeakenSupport(path: string, before: string, after: string, modules: Modules = {}): boolean {
  if (!grammarOf(path) && !languageOf(path)) return mayWeakenData(before, after);
  const [oldCases = [], newCases = []] = [before, after].map((text) => caseSpansIn(path, text).map(({ name }) => name));
  const shared = new Set(oldCases.filter((name) => newCases.includes(name)));
  const [old, now] = [besideCases(path, before, shared), besideCases(path, after, shared)];
  if (swapsImport(old, now, modules)) return true;
  const [oldCode, newCode] = [withoutImports(old), withoutImports(now)];
  if (gistOfLines(untitled(oldCode)) === gistOfLines(untitled(newCode))) return false;

  const oldNames = new Set(old.flatMap(({ text }) => wordsOf(text)));
  const isHarmless = (line: Line, added: Line[]): boolean => {
    const { text, parent } = line;
    if (GROUP.test(text) || ASSERTS.test(text)) return true;
    const listed = /exports? (?:= )?\{/.test(parent?.text ?? '') ? /^\s*([\w$]+),?$/.exec(text) : null;
    const name = (DECLARED.exec(text) ?? ASSIGNED.exec(text) ?? listed)?.[1];
    // Within an old hook or function, even a declaration runs for the old tests.
    const isOutside = !parent || listed !== null || GROUP.test(parent.text) || CLASS.test(parent.text);
    if (name) return isOutside && !oldNames.has(name) && !HOOK_NAME.test(name) && !MOCKS.test(text);
    if (!DECORATOR.test(text) || text.includes('autouse')) return false;
    const decorated = newCode.slice(newCode.indexOf(line) + 1).find((it) => it.parent === parent);
    return decorated !== undefined && added.includes(decorated);
  };
  return gistOfLines(withoutNewBlocks(newCode, oldCode, isHarmless)) !== gistOfLines(oldCode);
}

/** Only a new snapshot is harmless. One more line in a seed or an expected output may be just what a test lacked. */
function mayWeakenData(before: string, after: string): boolean {
  const now = new Set(after.split(SNAPSHOT_START).map(gistOf));
  return before.split(SNAPSHOT_START).some((entry) => !now.has(gistOf(entry)));
}

/** Such a case may give up on seeing the copy's address for a server, with no try that we could see. */
export const mayReturnEarly = (body: string): boolean => /\bif\b.*\n?.*\breturn\b|\breturn (?:if|unless) /.test(body);

/** The hooks that stand in no group. */
export function rootHooksIn(code: string): string {
  const isInOne = (line: Line): boolean => (line.parent ? isInOne(line.parent) : ROOT_HOOK.test(line.text));
  return gistOfLines(outlineOf(code).filter(isInOne));
}

/** A new group may bring a set-up of its own to the cases that move into it. */
export function hasSameSetUp(path: string, before: string, after: string, modules: Modules): boolean {
  const groupsIn = (code: string): number => besideCases(path, code).filter(({ text }) => GROUP.test(text)).length;
  return groupsIn(after) <= groupsIn(before) && !mayWeakenSupport(path, before, after, modules);
}

/** Each import is on one line. The `marked` cases leave a line each, so that a move into another group shows. */
function besideCases(path: string, text: string, marked = new Set<string>()): Line[] {
  const lines = text.split('\n');
  for (const { name, start, end } of caseSpansIn(path, text)) {
    const indent = /^\s*/.exec(lines[start] ?? '')?.[0];
    lines.fill('', start, end);
    if (marked.has(name)) lines[start] = `${indent}it _${digest(name)}`;
  }
  return outlineOf(lines.join('\n').replace(LONG_IMPORT, (it) => it.replaceAll('\n', ' ')));
}

const withoutImports = (lines: Line[]): Line[] => lines.filter(({ text }) => !IMPORT.test(text));
const untitled = (lines: Line[]): Line[] =>
  lines.map(({ text }) => ({ text: GROUP.test(text) ? text.replace(STRING, '') : text }));
const wordsOf = (text: string): string[] => text.replace(STRING, '').match(/[\w$]+/g) ?? [];

/** An old name now comes from another module, and not because that moved. */
function swapsImport(old: Line[], now: Line[], { helpers = [], added = [] }: Modules): boolean {
  const oldSources = sourcesOfNames(old);
  const nameOf = (source: string): string => source.replace(/\.[cm]?[jt]sx?$/, '').replace(/.*[./]/, '');
  return [...sourcesOfNames(now)].some(([name, source]) => {
    const oldSource = oldSources.get(name) ?? source;
    if (oldSource === source) return false;
    const isNamed = (it: string): boolean => source.includes(it);
    return helpers.some(isNamed) || !(nameOf(oldSource) === nameOf(source) || added.some(isNamed));
  });
}

/** For each name that is imported, the module that it comes from. */
function sourcesOfNames(lines: Line[]): Map<string, string> {
  const pairs = lines.flatMap(({ text }): [string, string][] => {
    const [, quoted, dotted] = (IMPORT.test(text) && /['"](.*?)['"]|^from (\S+)/.exec(text)) || [];
    const source = quoted ?? dotted;
    const names = wordsOf(text.replace(/^from \S+|\b(?:import|from|as|type|const|let|var|require)\b/g, ''));
    return source ? names.map((name) => [name, source]) : [];
  });
  return new Map(pairs);
}
