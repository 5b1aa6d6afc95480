// Where a test's old form cannot be run, only its text tells whether an edit could have made it easier to pass.
// So all of the old text must still be there, and each addition must be of a kind that cannot.
import { memoize } from '../../support/memoize.ts';
import { allAround, allIn, isBody, isFunction, partOf, type Shape } from '../../syntax/shape.ts';
import { isImport } from './imports.ts';
import { catchesFailure, declaredIn, freeNamesIn, isAssertion, isHook, isInert } from './statements.ts';
import type { Case, TestFile } from './test-file.ts';

/** Two forms of a file, and what the rest of the change says of the names in them. */
export interface Forms {
  old: TestFile;
  now: TestFile;
  pairs: Map<Case, Case>;
  /** The change uses this name outside that declaration. If not, the name may be meant for the runner. */
  isUsed(name: string, declaration: Shape): boolean;
  /** Another old file has this name, so a fixture or a member that takes it may stand in for that one. */
  isInherited(name: string): boolean;
  /** The change declares these, so a call of one may do anything. */
  newNames: Set<string>;
}

/** These act on what stands before them: by hoisting, by catching, or by ending a test that still waits. */
const REACHES_BACK = /^(?:(?:async )?function\b|rescue\b|ensure\b|(?:done|t\.end)\()/;

export class Additions {
  private readonly titles: Set<Shape>;
  /** The statement that each old case has become. */
  private readonly heirs: Map<Shape, Shape>;
  /** Cases, and groups that only one form has. */
  private readonly apart: Set<Shape>;
  private readonly namesOf = memoize(freeNamesIn);
  private readonly forms: Forms;

  constructor(forms: Forms) {
    this.forms = forms;
    const { old, now, pairs } = forms;
    const cases = [...old.cases, ...now.cases];
    const around = (some: Case[]): Shape[] => some.flatMap(({ statement }) => allAround(statement).slice(1));
    const shared = new Set(around([...pairs].flat()));
    const ownGroups = around(cases).filter((it) => !shared.has(it) && !isBody(it) && it.parent && isBody(it.parent));
    this.titles = new Set(cases.flatMap(({ titles }) => titles));
    this.heirs = new Map([...pairs].map(([was, is]) => [was.statement, is.statement]));
    this.apart = new Set([...cases.map(({ statement }) => statement), ...ownGroups]);
  }

  /** A case may also gain anything after its last old statement. */
  keepCase({ statement: old }: Case, { statement: now }: Case): boolean {
    const lastWord = allIn(old).findLast((it) => /[a-z]/i.test(it.token ?? '')) ?? old;
    return this.keep(old, now, allAround(lastWord));
  }

  /** All that the file has beside its cases and imports. */
  keepSetUp(): boolean {
    const { old, now } = this.forms;
    return this.keep(old.root, now.root, []);
  }

  /** After the old shapes in `ends`, the case does nothing more. */
  private keep(old: Shape, now: Shape, ends: Shape[]): boolean {
    if (this.titles.has(old) && this.titles.has(now)) return true;
    const chained = withoutChainedAssertion(now);
    if (chained && this.keep(old, chained, ends)) return true;
    if (old.token || now.token) return old.token === now.token;
    if (old.kind !== now.kind) return false;
    // In another group, a case has other hooks.
    if (old.parts.some((it) => (this.heirs.get(it)?.parent ?? now) !== now)) return false;

    const oldParts = this.partsOf(old);
    const tail = ends.includes(old) ? this.tailOf(now, old) : [];
    let kept = 0;
    for (const part of this.partsOf(now)) {
      const next = oldParts[kept];
      if (next && this.keep(next, part, ends)) kept++;
      else if (!(!next && tail.includes(part)) && !this.isHarmless(part, old)) return false;
    }
    return kept === oldParts.length;
  }

  /** The statements of a function that cannot act on its old ones or its old subtests, if they come after them. */
  private tailOf(now: Shape, old: Shape): Shape[] {
    if (!isFunctionBody(now) || allAround(now).some(catchesFailure)) return [];
    const subtests = old.parts.map((it) => this.heirs.get(it));
    const start = now.parts.findLastIndex((it) => subtests.includes(it)) + 1;
    return now.parts.slice(start).filter(({ text }) => !REACHES_BACK.test(text));
  }

  private partsOf({ parts, parent }: Shape): Shape[] {
    return parts.filter((it) => !this.apart.has(it) && !(!parent && isImport(it)));
  }

  private isHarmless(added: Shape, oldBody: Shape): boolean {
    const { isUsed, isInherited, newNames } = this.forms;
    const { parent = added } = added;
    if (isExportList(parent)) return /^[\w$]+$/.test(added.text);
    if (!isBody(parent) || !isInert(added, newNames)) return false;
    if (isAssertion(added)) return !allAround(parent).some(catchesFailure);
    const names = declaredIn(added);
    const isFoundByName = added.kind === 'decorated_definition' || /class/.test(parent.parent?.kind ?? '');
    const isNew = (name: string): boolean =>
      !allAround(oldBody).some((it) => this.namesOf(it).has(name)) && !(isFoundByName && isInherited(name));
    return names.length > 0 && names.every((it) => isNew(it) && isUsed(it, added)) && !isHook(added);
  }
}

/** Go has a list of statements inside each block. */
function isFunctionBody(shape: Shape): boolean {
  const owner = allAround(shape).find((it) => isFunction(it) || !isBody(it));
  return isBody(shape) && owner !== undefined && isFunction(owner);
}

function isExportList({ kind, parent }: Shape): boolean {
  return (
    kind === 'export_clause' ||
    (kind === 'object' && /^(?:module\.exports =|export default) \{/.test(parent?.text ?? ''))
  );
}

/** Supertest asserts by one more `.expect(...)` on a request. */
function withoutChainedAssertion(call: Shape): Shape | undefined {
  const callee = partOf(call, 'function');
  if (!callee || partOf(callee, 'property')?.text !== 'expect') return undefined;
  const given = partOf(call, 'arguments')?.parts ?? [];
  return given.every((it) => isInert(partOf(it, 'body') ?? it)) ? partOf(callee, 'object') : undefined;
}
