// The names that a file imports, and where from.
import { allIn, isString, type Shape } from '../../syntax/shape.ts';

export interface Import {
  /** Its name in this file. */
  name: string;
  /** How it is picked from the module, such as `a as b`. */
  picked: string;
  /** As the import graph writes it. */
  source: string;
}

const KINDS = /^(?:import_(?:from_)?statement|import_declaration|namespace_use_declaration|using_directive)$/;
const REQUIRE = /^(?:const|let|var) ([^=]+)= require\((['"])([^'"]+)\2\)((?:\.\w+)*);?$/;
const FROM = /^import (?:type )?([^'"]*?)\s*from\s*['"](.*)['"]/s;

/** A statement that does nothing but import names. One that only runs a module, or takes all that it has, is none. */
export function isImport(statement: Shape): boolean {
  const { kind, text, parent } = statement;
  // In a class, PHP's `use` adds a trait.
  const isRustUse = kind === 'use_declaration' && !allIn(statement).some((it) => it.kind === 'name');
  const isDeclaration = KINDS.test(kind) && !/^import\s*['"]|import \*$|\s[_.] "/.test(text);
  return parent !== undefined && (isDeclaration || isRustUse || REQUIRE.test(text));
}

export function importsIn(root: Shape): Import[] {
  return root.parts.filter(isImport).flatMap((statement) => {
    const text = statement.text.replace(/(?:\s\/\/|#).*(?<!['"];?)$/gm, '');
    const [, declared, , required = '', field] = REQUIRE.exec(text) ?? [];
    if (declared) return listed(declared, required).map((it) => ({ ...it, picked: it.picked + field }));
    const [, clause, from = ''] = FROM.exec(text) ?? [];
    if (clause) return listed(clause, from);
    const specs = allIn(statement).filter(({ kind }) => kind === 'import_spec');
    return specs.length > 0 ? specs.map(goImport) : dotted(text);
  });
}

function listed(list: string, source: string): Import[] {
  const items = list.replace(/\btype /g, '').split(/[,(){}]/);
  return items.flatMap((item) => {
    const name = /([\w$]+)[\s;]*$/.exec(item)?.[1];
    return name ? { name, picked: item.match(/[\w$*.:\\]+/g)?.join(' ') ?? '', source } : [];
  });
}

function goImport({ parts }: Shape): Import {
  const source = parts.find(isString)?.text.slice(1, -1) ?? '';
  return {
    name: parts.length > 1 ? (parts[0]?.text ?? '') : source.replace(/\/v\d+$/, '').replace(/.*\//, ''),
    picked: '',
    source,
  };
}

/** Python's `from a.b import c`, Rust's `use a::{b, c}`, and a whole name after `import` or `use`. */
function dotted(text: string): Import[] {
  const [, dots = '', from = '', group = '', list = ''] =
    /^(?:from (\.*)(\S*) import|\w+ (?:(\S+)\{)?)(.*)/s.exec(text) ?? [];
  const up = dots ? `./${'../'.repeat(dots.length - 1)}` : '';
  const source = up + from.replaceAll('.', '/');
  return listed(list, source).map((it) => ({ ...it, picked: group + it.picked }));
}
