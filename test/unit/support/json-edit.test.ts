import fc from 'fast-check';
import { parse } from 'jsonc-parser';
import { expect, test } from 'vitest';
import { append, applyEdits, nodeAt, remove } from '../../../src/support/json-edit.ts';

const gap = fc.constantFrom('', ' ', '\n', '\n  ', '\r\n\t', '\n\n', ' // a, "b"\n', ' /* } */ ', '\n  // c\n  ');
const member = fc.tuple(gap, fc.constantFrom('1', '"http://a"', '{}', '[1,\n2]'), gap);
const object = fc.tuple(fc.array(member, { maxLength: 3 }), gap).map(([members, last]) => {
  return `{${members.map(([before, value, after], index) => `${before}"k${index}":${value}${after}`).join(',')}${last}}`;
});
const options = { seed: 7, numRuns: 3000 };

function strictly(text) {
  const errors = [];
  const value = parse(text, errors);
  expect(errors, text).toEqual([]);
  return value;
}

test('in any layout, an added field is valid, and removing it restores every byte', () => {
  fc.assert(
    fc.property(object, (text) => {
      const added = applyEdits(text, append(text, nodeAt(text, []), [{ key: 'ours', value: { a: [1] } }]));
      expect(strictly(added)).toEqual({ ...parse(text), ours: { a: [1] } });
      expect(applyEdits(added, remove(added, nodeAt(added, ['ours'])))).toBe(text);
    }),
    options,
  );
});

test('removing any field leaves the other fields and every comment', () => {
  fc.assert(
    fc.property(object, fc.constantFrom('k0', 'k1', 'k2'), (text, key) => {
      const { [key]: gone, ...rest } = parse(text);
      fc.pre(gone !== undefined);
      const removed = applyEdits(text, remove(text, nodeAt(text, [key])));
      expect(strictly(removed)).toEqual(rest);
      expect(removed.match(/ \/[/*] /g)).toEqual(text.match(/ \/[/*] /g));
    }),
    options,
  );
});
