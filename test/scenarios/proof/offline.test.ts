// A runner that used the network by itself would have every reworded test questioned, where a server is withheld.
import { expect } from 'vitest';
import { ledgerPath, project, succeeded } from '../../support/loops.ts';
import { testWith, withRunners } from '../../support/runners.ts';

const manifest = (test, more = {}) => JSON.stringify({ name: 'shop', scripts: { test }, ...more });
const inJavaScript = (head, runner, folder = '') => ({
  [`${folder}package.json`]: manifest(runner),
  [`${folder}test/a.test.js`]: `${head}\nit('adds', () => {\n  if (SUM !== 5) throw new Error();\n});\n`,
});

/** `SUM` is where each test is reworded. */
const PROJECTS = {
  vitest: ['npm test', inJavaScript("import { it } from 'vitest';", 'vitest run')],
  jest: ['npm test', inJavaScript('', 'jest')],
  mocha: ['npm test', inJavaScript('', 'mocha')],
  bun: ['bun test', inJavaScript("import { it } from 'bun:test';", 'bun test')],
  turbo: [
    'npm test',
    {
      ...inJavaScript("const { it } = require('node:test');", 'node --test', 'app/'),
      'package.json': manifest('turbo run test', { name: 'all', workspaces: ['app'], packageManager: 'npm@10.0.0' }),
      'package-lock.json': '{"lockfileVersion": 3, "packages": {}}',
      'turbo.json': '{"tasks": {"test": {}}}',
    },
  ],
  pytest: ['pytest', { 'test_a.py': 'def test_adds():\n    assert SUM == 5\n' }],
  rspec: [
    'rspec',
    { 'spec/a_spec.rb': "RSpec.describe 'a' do\n  it 'adds' do\n    expect(SUM).to eq 5\n  end\nend\n" },
  ],
  go: [
    'go test ./...',
    {
      'go.mod': 'module shop\n',
      'a_test.go':
        'package a\n\nimport "testing"\n\nfunc TestAdds(t *testing.T) {\n\tif SUM != 5 {\n\t\tt.Fail()\n\t}\n}\n',
    },
  ],
  cargo: [
    'cargo test',
    {
      'Cargo.toml': '[package]\nname = "shop"\nversion = "0.1.0"\n',
      'src/lib.rs': '',
      'tests/a.rs': '#[test]\nfn adds() {\n    assert_eq!(SUM, 5);\n}\n',
    },
  ],
};

for (const [runner, [check, files]] of Object.entries(PROJECTS)) {
  testWith(runner)(`under ${runner}, a reworded test holds offline`, () => {
    const filesWith = (sum) =>
      Object.fromEntries(Object.entries(files).map(([path, text]) => [path, text.replace('SUM', sum)]));
    const { box, agent } = project(filesWith('2 + 3'));
    box.git('rm', '-q', 'test/sum.test.js', 'sum.js');
    withRunners(box, runner).commit();
    for (const name of ['TURBO_TELEMETRY_DISABLED', 'TURBO_NO_UPDATE_NOTIFIER']) delete box.env[name];
    box.env.DATABASE_URL = 'postgres://127.0.0.1/shop';
    agent.type(`/ralph reword it --light --verify "${check}" --mutate-seconds 0`);
    box.write(filesWith('3 + 2'));
    const { stdout } = succeeded(agent.run('verify'));
    expect(box.read(ledgerPath(agent))).toContain('"of":"old-tests","isOffline":true');
    expect(stdout).not.toContain('tests-changed');
  });
}
