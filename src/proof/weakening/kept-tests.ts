// The old tests of changed files that are still there and no weaker, with the same set-up, under any title or file name.
import type { KeptTests } from '../verdict/tree-change.ts';
import { compareFiles, type FileEdit, type ParsedChange } from './parsed-change.ts';

export async function keptTests(parsed: ParsedChange): Promise<KeptTests> {
  const added = parsed.changes.flatMap(({ kind, path }) => (kind === 'added' ? path : []));
  const kept: KeptTests = { cases: [], files: [] };
  for (const { kind, path } of parsed.changes) {
    const old = (await parsed.base.parsed(path))?.cases ?? [];
    if (old.length === 0) continue;
    const edits: FileEdit[] = [];
    for (const heir of kind === 'deleted' ? added : [path]) {
      const edit = await (heir === path ? parsed.editOf(path) : compareFiles(parsed, path, heir));
      if (edit?.keepsSetUp) edits.push(edit);
    }
    const isKept = (at: number): boolean => edits.some(({ cases }) => (cases[at]?.fate ?? 'rewritten') !== 'rewritten');
    const lost = new Set(old.flatMap(({ name }, at) => (isKept(at) ? [] : name)));
    kept.cases.push(...old.flatMap(({ name }) => (lost.has(name) ? [] : { path, name })));
    if (lost.size === 0) kept.files.push(path);
  }
  return kept;
}
