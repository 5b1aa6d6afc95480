// Dependencies that have a type, as in beads: {"depends_on_id": "bd-1", "type": "blocks"}.
import type { Node } from 'jsonc-parser';
import { canonical, fieldsOf, firstText } from './fields.ts';

const TARGET = ['dependsOnId'];
const PARENT = 'parentchild';
/** The other types, such as `related` and `discovered-from`, order nothing. */
const BLOCKING = ['blocks', 'waitsfor', 'conditionalblocks'];

export const isLink = (node: Node): boolean => firstText(node, TARGET) !== undefined;

/** What each record waits for: its blockers, those of its parent, and its own children. */
export function linkedIds(records: Node[]): Map<Node, string[]> {
  const idOf = (record: Node): string => firstText(record, ['id']) ?? '';
  const blockers = new Map(records.map((record) => [idOf(record), targetsOf(record, BLOCKING)]));
  const children = new Map(records.map((record) => [idOf(record), new Set<string>()]));
  for (const record of records)
    for (const parent of targetsOf(record, [PARENT])) children.get(parent)?.add(idOf(record));
  return new Map(
    records.map((record) => {
      const id = idOf(record);
      const inherited = targetsOf(record, [PARENT]).flatMap(
        (parent) => blockers.get(parent)?.filter((other) => !children.get(parent)?.has(other)) ?? [],
      );
      const awaited = [...(children.get(id) ?? [])].filter((child) => !blockers.get(child)?.includes(id));
      return [record, [...targetsOf(record, BLOCKING), ...inherited, ...awaited]];
    }),
  );
}

function targetsOf(record: Node, types: string[]): string[] {
  return fieldsOf(record, ['dependencies'])
    .flatMap(({ value }) => value.children ?? [])
    .filter((link) => types.includes(canonical(firstText(link, ['type', 'depType']) ?? 'blocks')))
    .flatMap((link) => firstText(link, TARGET) ?? []);
}
