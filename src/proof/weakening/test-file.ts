// A test file or a helper, parsed: its cases, and which of them are the cases of its old form.
import {
  allAround,
  allIn,
  gistOfShape,
  isStatement,
  isString,
  partOf,
  type Shape,
  shapeOf,
} from '../../syntax/shape.ts';
import { caseSpansIn } from '../case-spans.ts';

const GROUP = /^(?:\w+\.)?[xf]?(?:describe|context|suite|test|it|Run)\b/;

export interface Case {
  name: string;
  statement: Shape;
  /** Its own title, and those of its groups. */
  titles: Shape[];
}

export interface TestFile {
  path: string;
  root: Shape;
  cases: Case[];
}

export async function testFileOf(path: string, text: string): Promise<TestFile | undefined> {
  const root = await shapeOf(path, text);
  if (!root) return undefined;
  const spans = caseSpansIn(path, text);
  const lines = new Set(spans.map(({ line }) => line));
  const onTitleLines = allIn(root).filter(({ line }) => lines.has(line));
  const cases = spans.flatMap(({ name, line }): Case[] => {
    const title = onTitleLines.find(
      (it) => it.line === line && (isString(it) ? it.text.slice(1, -1) : it.text) === name,
    );
    const around = title ? allAround(title) : [];
    const statement = around.find(isStatement);
    return title && statement ? [{ name, statement, titles: [title, ...around.flatMap(titleOf)] }] : [];
  });
  return { path, root, cases };
}

/** A string that any other call takes, such as `withRole('guest', ...)`, is no title. */
function titleOf(shape: Shape): Shape[] {
  const first = GROUP.test(shape.text) ? partOf(shape, 'arguments')?.parts[0] : undefined;
  const title = first && isString(first) ? first : partOf(shape, 'name');
  return title ? [title] : [];
}

/** For each old case, the one that it has become. Its title, its group or its body may differ, but not title and body. */
export function pairCases(old: TestFile, now: TestFile): Map<Case, Case> {
  const place = ({ titles }: Case): string => titles.map((it) => gistOfShape(it)).join();
  const body = ({ statement, titles }: Case): string => gistOfShape(statement, (it) => titles.includes(it));
  const name = (it: Case): string => it.name;
  const pairs = new Map<Case, Case>();
  const unpaired = new Set(now.cases);
  for (const parts of [[place, body], [place], [name, body], [body], [name]]) {
    const keyOf = (it: Case): string => parts.map((part) => part(it)).join('\0');
    const candidates = new Map([...unpaired].map((it) => [it, keyOf(it)]));
    for (const it of old.cases.filter((it) => !pairs.has(it))) {
      const key = keyOf(it);
      const heir = [...unpaired].find((other) => candidates.get(other) === key);
      if (heir && unpaired.delete(heir)) pairs.set(it, heir);
    }
  }
  return pairs;
}
