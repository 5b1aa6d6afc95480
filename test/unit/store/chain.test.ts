import fc from 'fast-check';
import { expect, test } from 'vitest';
import { EMPTY_CHAIN, extend, mend } from '../../../src/store/chain.ts';

const chains = fc.array(fc.string({ unit: 'binary' }), { minLength: 1, maxLength: 8 }).map((reasons) =>
  extend(
    EMPTY_CHAIN,
    reasons.map((reason) => ({ type: 'wait-asked', reason })),
    new Date(0),
  ),
);

/** Cuts a stretch out of a text, and puts something else there. */
const damage = fc
  .tuple(fc.nat(), fc.nat(200), fc.oneof(fc.string({ unit: 'binary' }), fc.constantFrom('\n', '}', '"sum":')))
  .map(([position, length, filling]) => (text) => {
    const at = position % text.length;
    return text.slice(0, at) + filling + text.slice(at + length);
  });

test('any events survive a round trip, also once an editor has saved the file with CRLF or a BOM', () => {
  const property = fc.property(chains, (chain) => {
    expect(mend(chain.text, '')).toEqual(chain);
    expect(mend(`\ufeff${chain.text.replaceAll('\n', '\r\n')}`, '')).toEqual(chain);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('damage to either file loses nothing', () => {
  const property = fc.property(chains, damage, (chain, spoil) => {
    expect(mend(spoil(chain.text), chain.text)).toEqual(chain);
    expect(mend(chain.text, spoil(chain.text))).toEqual(chain);
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

test('damage with no copy leaves the lines before it, and invents none', () => {
  const property = fc.property(chains, damage, (chain, spoil) => {
    const spoilt = spoil(chain.text);
    const { entries } = mend(spoilt, '');
    const lines = chain.text.split('\n');
    const intact = spoilt.split('\n').findIndex((line, index) => line !== lines[index]);
    expect(entries).toEqual(chain.entries.slice(0, entries.length));
    expect(entries.length).toBeGreaterThanOrEqual(Math.min(intact, chain.entries.length));
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

test('lines that were checked before change nothing in the result', () => {
  const add = (chain, reason) => extend(chain, [{ type: 'wait-asked', reason }], new Date(0));
  const checked = add(EMPTY_CHAIN, 'one');
  const { text } = add(checked, 'two');
  for (const ledger of [text, text.slice(0, -9), text.replace('one', 'won'), ''])
    for (const copy of ['', checked.text, text]) expect(mend(ledger, copy, checked)).toEqual(mend(ledger, copy));
});
