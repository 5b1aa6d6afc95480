import { expect, test } from 'vitest';
import { findChecks } from '../../../src/checks/find-checks.ts';
import { sandbox } from '../../support/fresh.ts';

const npm = (scripts, more = {}, folder = '') => ({ [`${folder}package.json`]: JSON.stringify({ scripts, ...more }) });
const empty = (...names) => Object.fromEntries(names.map((name) => [name, '\n']));
const WORKSPACE = { workspaces: ['packages/*'] };

function found(files, from = '.') {
  const box = sandbox().write(files);
  const checks = findChecks({ worktree: box.project, folder: box.path(from) });
  return checks.map(({ command, folder }) => (folder ? `${folder}: ${command}` : command));
}

test.each([
  [
    npm({ test: 'jest', typecheck: 'tsc', lint: 'eslint .', build: 'vite build' }),
    ['npm test', 'npm run typecheck', 'npm run lint'],
  ],
  [npm({ test: 'echo "Error: no test specified" && exit 1', lint: 'echo ok' }), []],
  [npm({ test: 'jest --watch', 'test:ci': 'jest' }), ['npm run test:ci']],
  [npm({ lint: 'run-s lint:js', 'lint:js': 'eslint --fix .', 'lint:check': 'eslint .' }), ['npm run lint:check']],
  [npm({ test: 'npm run lint && mocha', lint: 'eslint .' }), ['npm test']],
  [{ 'package.json': '{broken', test: 'a file' }, []],
  [npm({ test: 'npm run test:unit && playwright test', 'test:unit': 'jest', tsc: 'tsc' }), ['npm run test:unit']],
  [{ ...npm({ test: 'jest' }, WORKSPACE), ...empty('LICENSE', 'public/_redirects') }, ['npm test']],
  [npm({ test: 'react-scripts test' }), ['npm test -- --watchAll=false']],
  [{ 'package.json': '\uFEFF{\r\n"scripts": {"test": "jest"}}', ...empty('yarn.lock') }, ['yarn test']],
  [npm({ test: 'vitest' }, { packageManager: 'bun@1.2.0' }), ['bun run test']],
  [{ ...npm({}, WORKSPACE), ...npm({ test: 'jest' }, {}, 'packages/a/') }, ['npm run test --workspaces --if-present']],
  [
    { ...npm({}), ...empty('pnpm-workspace.yaml', 'pnpm-lock.yaml'), ...npm({ test: 'jest' }, {}, 'apps/a/') },
    ['pnpm -r run test'],
  ],
  [{ ...npm({ lint: 'turbo run lint' }, WORKSPACE), ...npm({ lint: 'eslint --fix' }, {}, 'packages/a/') }, []],
  [
    {
      ...npm({ test: 'jest' }, {}, 'web/'),
      ...npm({ test: 'jest' }, {}, 'api/'),
      ...npm({ test: 'jest' }, {}, 'examples/'),
    },
    ['api: npm test', 'web: npm test #2'],
  ],
  [
    { 'pyproject.toml': '[tool.pytest.ini_options]\n[tool.ruff]\n[tool.mypy]\n', ...empty('uv.lock') },
    ['uv run pytest', 'uv run mypy .', 'uv run ruff check --no-fix'],
  ],
  [empty('tests/test_a.py', '.venv/bin/python'), ['.venv/bin/pytest']],
  [empty('manage.py', 'tests/test_a.py'), ['python3 manage.py test']],
  [{ ...empty('go.mod'), Makefile: 'test:\n\tdocker compose up\n' }, ['go test ./...', 'go vet ./...']],
  [{ 'Cargo.toml': '[workspace]\n' }, ['cargo test --workspace']],
  [empty('pom.xml', 'mvnw'), ['./mvnw test']],
  [empty('build.gradle.kts', 'gradlew'), ['./gradlew test']],
  [
    { ...empty('Gemfile', '.rspec', '.rubocop.yml'), ...npm({ build: 'esbuild' }) },
    ['bundle exec rspec', 'bundle exec rubocop'],
  ],
  [empty('Gemfile', 'Rakefile', 'bin/rails', 'test/a_test.rb'), ['bin/rails test']],
  [empty('phpunit.xml.dist', 'phpstan.neon'), ['php vendor/bin/phpunit', 'php vendor/bin/phpstan analyse']],
  [empty('App.sln'), ['dotnet test']],
  [{ Makefile: 'check:\n\t./run-tests\nlint:\n\tshellcheck a\n' }, ['make check', 'make lint']],
])('%j has the checks %j', (files, checks) => {
  expect(found(files)).toEqual(checks);
});

test('a package has its own checks with the manager of its workspace, and a plain folder those above it', () => {
  const files = { ...npm({ test: 'jest' }), ...npm({ test: 'ava' }, {}, 'a/'), ...empty('pnpm-lock.yaml', 'src/b.js') };

  expect(found(files, 'a')).toEqual(['pnpm test']);
  expect(found(files, 'src')).toEqual(['.: pnpm test']);
});
