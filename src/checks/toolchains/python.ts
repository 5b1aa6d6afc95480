import { present } from '../../loop/text.ts';
import type { Folder } from './folder.ts';
import { type Choices, either, QUOTED, type Runner, type Toolchain } from './toolchain.ts';

const TRIPLE_QUOTED = /"""(?<!\\""")(?:[^\\]|\\[\s\S])*?"""|'''(?<!\\''')(?:[^\\]|\\[\s\S])*?'''/;

export const python: Toolchain = {
  language: {
    files: /(?:^|\/)(?:test[^/]*|[^/]*_tests?|conftest)\.py$/,
    tokens: { comment: /#.*/, literal: either(TRIPLE_QUOTED, QUOTED) },
    cases: [/\bdef\s+(testNAME?)\s*[([]/],
    groups: /\b(?:def|class)\s+(NAME)/,
    skipsNext: /@(?:unittest\.)?(?:skip(?:If|Unless)?|expectedFailure)\b|@(?:pytest\.)?mark\.(?:skip(?:if)?|xfail)\b/,
    skipsWithin:
      /\b(?:pytest\.(?:skip|xfail|importorskip)|skipTest|raise\s+(?:unittest\.)?SkipTest|collect_ignore\w*|pytest_ignore_collect|__test__\s*=\s*False)\b|(?<![@.])\b(?:pytest\.)?mark\.(?:skip(?:if)?|xfail)\b/,
  },
  runners: {
    pytest: { program: /^(?:py\.?test|tox)$/, files: /^\.?pytest\.(?:ini|toml)$/, shared: pythonSections('pytest') },
    tox: { program: /^tox$/, shared: pythonSections('tox|testenv') },
    mypy: { program: /^mypy$/, files: /^\.?mypy\.ini$/, shared: pythonSections('mypy') },
    ruff: { program: /^ruff$/, files: /^\.?ruff\.toml$/, shared: pythonSections('ruff') },
    flake8: { program: /^flake8$/, files: /^\.flake8$/, shared: pythonSections('flake8') },
  },
  checks: /^(?:pytest|unittest|tox|mypy|flake8|ruff check)\b/,
  tests: {
    pytest: /^py\.?test\b/,
    unittest: /^(?:unittest|django(?:-admin)? test)\b|\bmanage\.py test\b|^python[\d.]* (?:-\S+ )*\S*test\S*\.py\b/,
  },
  suppressions: {
    files: /\.pyi?$/,
    marker:
      /# *(?:(?:(?:ruff|flake8): *)?noqa|(?:type|pyright|mypy|ty): *ignore|pylint: *(?:disable|skip-file)|pragma: *no cover|nosec)\b/i,
  },
  testSupport: /(?:^|\/)conftest\.py$/,
  findChecks: pythonChecks,
};

function pythonSections(names: string): Runner['shared'] {
  const part = RegExp(`^\\[+(?:tool[.:])?(?:${names})\\b.*(?:\\n(?!\\[|deps\\b| +[\\w.-]+ *[<>=~]=).*)*`, 'gm');
  return { files: /^(?:pyproject\.toml|setup\.cfg|tox\.ini)$/, part };
}

function pythonChecks(folder: Folder): Choices[] {
  const config = ['pyproject.toml', 'setup.cfg', 'tox.ini'].map((name) => folder.read(name)).join('\n');
  const hasSection = (tool: string): boolean => RegExp(`^\\[(?:tool[.:])?${tool}\\b`, 'm').test(config);
  const manager = ['uv', 'poetry', 'pdm'].find((name) => folder.upward.some((it) => it.has(`${name}.lock`)));
  const environment = ['.venv', 'venv'].find((name) => folder.has(`${name}/bin/python`));
  const run = manager ? `${manager} run ` : environment ? `${environment}/bin/` : '';
  const namesPytest = (config + folder.read('requirements.txt') + folder.read('requirements-dev.txt')).includes(
    'pytest',
  );
  const hasTests = ['.', 'test', 'tests'].some((it) => folder.at(it).hasMatch(/^(?:test_.*|.*_test|conftest)\.py$/));
  const tests = present(
    (namesPytest || folder.has('pytest.ini')) && `${run}pytest`,
    folder.has('manage.py') && `${run}python3 manage.py test`,
    hasTests && `${run}pytest`,
  );
  // Without `files`, mypy must be told what to check.
  const mypy = /^files *=/m.test(config + folder.read('mypy.ini')) ? 'mypy' : 'mypy .';
  const lint = present(
    (hasSection('ruff') || folder.has('ruff.toml', '.ruff.toml')) && `${run}ruff check --no-fix`,
    (hasSection('flake8') || folder.has('.flake8')) && `${run}flake8`,
  );
  return [tests, present((hasSection('mypy') || folder.has('mypy.ini')) && run + mypy), lint];
}
