/** A tool that a check may start, and where it reads its settings. */
export interface Runner {
  /** Matches the program's name. */
  program: RegExp;
  /** Names of files that belong to it alone. */
  files?: RegExp;
  /** Its key in package.json. */
  manifestKey?: string;
  /** Its part of files that it shares, where dependencies are listed too. */
  shared?: { files: RegExp; part: RegExp };
}

function pythonSections(names: string): Runner['shared'] {
  const part = RegExp(`^\\[+(?:tool[.:])?(?:${names})\\b.*(?:\\n(?!\\[|deps\\b| +[\\w.-]+ *[<>=~]=).*)*`, 'gm');
  return { files: /^(?:pyproject\.toml|setup\.cfg|tox\.ini)$/, part };
}

export const RUNNERS: Record<string, Runner> = {
  jest: { program: /^(?:jest|react-scripts)$/, files: /^jest\.config\./, manifestKey: 'jest' },
  vitest: {
    program: /^vitest$/,
    files: /^vitest\.(?:config|workspace)\./,
    shared: { files: /^vite\.config\./, part: /\btest\s*:\s*\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}/g },
  },
  mocha: { program: /^_?mocha$/, files: /^(?:\.mocharc\.|mocha\.opts$)/, manifestKey: 'mocha' },
  ava: { program: /^ava$/, files: /^ava\.config\./, manifestKey: 'ava' },
  tap: { program: /^tap$/, files: /^\.taprc$/, manifestKey: 'tap' },
  jasmine: { program: /^jasmine$/, files: /^jasmine\.(?:json|m?js)$/ },
  playwright: { program: /^playwright$/, files: /^playwright\.config\./ },
  cypress: { program: /^cypress$/, files: /^cypress\.config\./ },
  nyc: { program: /^nyc$/, files: /^(?:\.nycrc|nyc\.config\.)/, manifestKey: 'nyc' },
  c8: { program: /^c8$/, files: /^\.c8rc/, manifestKey: 'c8' },
  tsc: { program: /^(?:vue-)?tsc$/, files: /^tsconfig.*\.json$/ },
  eslint: { program: /^eslint$/, files: /^(?:\.eslint(?:rc|ignore)|eslint\.config\.)/, manifestKey: 'eslintConfig' },
  biome: { program: /^biome$/, files: /^biome\.jsonc?$/ },
  pytest: { program: /^(?:py\.?test|tox)$/, files: /^\.?pytest\.(?:ini|toml)$/, shared: pythonSections('pytest') },
  tox: { program: /^tox$/, shared: pythonSections('tox|testenv') },
  mypy: { program: /^mypy$/, files: /^\.?mypy\.ini$/, shared: pythonSections('mypy') },
  ruff: { program: /^ruff$/, files: /^\.?ruff\.toml$/, shared: pythonSections('ruff') },
  flake8: { program: /^flake8$/, files: /^\.flake8$/, shared: pythonSections('flake8') },
  golangci: { program: /^golangci-lint$/, files: /^\.golangci\./ },
  cargo: {
    program: /^cargo$/,
    files: /^(?:nextest|\.?clippy)\.toml$/,
    shared: { files: /^Cargo\.toml$/, part: /^(?:(?:doc)?test|autotests|harness) *= *false/gm },
  },
  maven: {
    program: /^mvnw?$/,
    files: /^maven\.config$/,
    shared: {
      files: /^pom\.xml$/,
      part: /<(skipTests|maven\.test\.[\w.]+|testFailureIgnore|excludes)>[\s\S]*?<\/\1>/g,
    },
  },
  gradle: {
    program: /^gradlew?$/,
    shared: {
      files: /^build\.gradle(?:\.kts)?$/,
      part: /(?:\btest|[<(]['"]?[Tt]est['"]?[>)]+)\s*\{(?:[^{}]|\{[^{}]*\})*\}|\btest\.(?:enabled|onlyIf|ignoreFailures).*/g,
    },
  },
  rspec: { program: /^(?:rspec|rake)$/, files: /^\.rspec$/ },
  rake: { program: /^rake$/, files: /^Rakefile$/ },
  rubocop: { program: /^rubocop$/, files: /^\.rubocop.*\.yml$/ },
  dotnet: { program: /^dotnet$/, files: /\.runsettings$|^xunit\.runner\.json$/ },
  just: { program: /^just$/, files: /^\.?[Jj]ustfile$/ },
  task: { program: /^task$/, files: /^Taskfile\.ya?ml$/ },
};

/** Stands behind every check. */
export const OUR_CONFIG = { name: 'ralph-hooks', files: /^\.ralph-hooksrc(?:\.(?:json|ya?ml))?$/ };
