// The old tests of changed files that are still there word for word, with the same set-up, under any title or file name.
import { languageOf } from '../checks/toolchains/table.ts';
import type { Tree } from '../git/snapshot.ts';
import { caseSpansIn } from './case-spans.ts';
import { gistOf } from './outline.ts';
import { changedTexts } from './test-edits.ts';
import type { KeptTests } from './verdict/tree-change.ts';
import { hasSameSetUp, type Modules } from './weakening.ts';

interface Case {
  name: string;
  /** Without its title. */
  body: string;
}

export function keptTests(base: Tree, final: Tree, modules: Modules): KeptTests {
  const files = changedTexts(base, final, languageOf);
  const added = files.filter(({ before }) => !before);
  const kept: KeptTests = { cases: [], files: [] };
  for (const file of files) {
    const { path, before } = file;
    const old = casesIn(path, before);
    if (old.length === 0) continue;
    const heirs = (file.after ? [file] : added).filter((it) => hasSameSetUp(it.path, before, it.after, modules));
    const now = heirs.flatMap((it) => casesIn(it.path, it.after));
    const retitled = new Set(without(now, old).map(({ body }) => body));
    const lost = new Set(without(old, now).flatMap(({ name, body }) => (retitled.has(body) ? [] : name)));
    kept.cases.push(...old.flatMap(({ name }) => (lost.has(name) ? [] : { path, name })));
    if (lost.size === 0) kept.files.push(path);
  }
  return kept;
}

function casesIn(path: string, text: string): Case[] {
  const lines = text.split('\n');
  return caseSpansIn(path, text).map(({ name, start, end }) => ({
    name,
    body: gistOf(lines.slice(start, end).join('').replace(name, '')),
  }));
}

function without(cases: Case[], others: Case[]): Case[] {
  const keyOf = ({ name, body }: Case): string => `${name}\0${body}`;
  const keys = new Set(others.map(keyOf));
  return cases.filter((it) => !keys.has(keyOf(it)));
}
