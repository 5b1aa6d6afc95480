// The YAML at the top of a Markdown file, which may make the whole file one task.
import { lines } from '../../../loop/text.ts';
import { fieldsOf, firstText } from '../fields.ts';
import type { TaskItem } from '../format.ts';
import { contentOf, flagOf, idsUnder, isSkipped, KEYS, priorityOf, progressOf, statusOf } from '../record.ts';
import type { RecordFile } from '../record-list.ts';
import { RecordWriter } from '../record-writer.ts';

const FRONT_MATTER =
  /^(---[^\S\r\n]*[\r\n]+(?:#.*[\r\n]+)*[\w"'-]+:[\s\S]*?[\r\n])(?:---|\.\.\.)[^\S\r\n]*(?=[\r\n]|$)/;

/** The YAML from the start of the file, so that its offsets hold, and where the Markdown begins. */
export function splitFrontMatter(text: string): { yaml?: string; end: number } {
  const [whole = '', yaml] = FRONT_MATTER.exec(text) ?? [];
  return { yaml, end: whole.length };
}

export function describesTask({ root }: RecordFile, hasDescription: boolean): boolean {
  if (fieldsOf(root, [...KEYS.id, ...KEYS.status, ...KEYS.criteria]).length > 0) return true;
  return Boolean(firstText(root, KEYS.title)) && (hasDescription || Boolean(firstText(root, KEYS.description)));
}

/** The front matter has the last word on what both say. */
export function withFrontMatter(body: TaskItem, { root, editor }: RecordFile): TaskItem {
  const stated = contentOf(root, body.content.title);
  const { title, description = body.content.description } = stated;
  const criteria = [
    ...(fieldsOf(root, KEYS.criteria).length > 0 ? stated.criteria : []),
    ...body.content.criteria.filter((it) => it !== body.content.title),
  ];
  const details = lines(stated.description && body.content.description, body.content.details, stated.details);
  const priority = priorityOf(root);
  const hasMark = Boolean(flagOf(root) ?? statusOf(root));
  const writer = new RecordWriter([root], editor);
  return {
    id: firstText(root, KEYS.id) ?? body.id,
    content: {
      title,
      ...(description && { description }),
      ...(details && { details }),
      criteria: criteria.length > 0 ? criteria : [title],
      ...(priority !== undefined && { priority }),
      ...(stated.phase !== undefined && { phase: stated.phase }),
      dependsOn: [],
    },
    // They name other files, which may be archived or not part of this loop.
    mayDependOn: [...idsUnder(root, [...KEYS.dependsOn, ...KEYS.mayDependOn]), ...body.mayDependOn],
    progress: hasMark ? progressOf(root) : body.progress,
    skipped: body.skipped || isSkipped(root),
    mark: (mark) => [...(hasMark ? writer.mark(root, { ...mark, approval: undefined }) : []), ...body.mark(mark)],
  };
}
