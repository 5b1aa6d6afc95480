import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { HOSTS } from '../../../src/hosts/table.ts';

const PAGE = '../../../docs/hosts.md';

function table(columns) {
  const rows = [Object.keys(columns), Object.keys(columns).map(() => '---')];
  for (const host of HOSTS) rows.push(Object.values(columns).map((cell) => cell(host)));
  return rows.map((cells) => `| ${cells.join(' | ')} |\n`).join('');
}

const code = (text) => (text ? `\`${text}\`` : '');

const TABLES = {
  hosts: table({
    Host: ({ name }) => name,
    Type: ({ invocation }) => code(invocation),
    Review: ({ witnessesReview }) => (witnessesReview ? 'Witnessed' : 'Reported'),
    'Iterations before the host stops it': ({ facts }) => facts.cap,
    'Left to you': ({ setup }) => setup.userStep ?? 'Nothing',
    Basis: ({ facts }) => (facts.ranOn ? `Run on ${facts.ranOn}` : 'Built from its docs; never run'),
  }),
  files: table({
    '`--host`': ({ id }) => code(id),
    'Your hooks': ({ setup }) => code(`~/${setup.folders.user}/${setup.hooksFile}`),
    'With `--project`': ({ setup }) => code(`${setup.folders.project}/${setup.hooksFile}`),
    'Variable that moves yours': ({ setup }) => code(setup.folders.variable?.split('/')[0]),
  }),
};

// `npx vitest run test/unit/hosts/docs.test.ts --update` rewrites them.
test('the tables of docs/hosts.md match the host data', async () => {
  const page = readFileSync(new URL(PAGE, import.meta.url), 'utf8');
  const current = page.replace(/(<!-- generated: (\w+) -->\n)(?:\|.*\n)*/g, (_, mark, name) => mark + TABLES[name]);
  for (const generated of Object.values(TABLES)) expect(current).toContain(generated);
  await expect(current).toMatchFileSnapshot(PAGE);
});
