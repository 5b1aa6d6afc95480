import { packageScripts } from './package-scripts.ts';
import { either, QUOTED, REGEX, SLASH_COMMENT, type Toolchain } from './toolchain.ts';

/** The lookahead makes a `${}` atomic: it is never tried again as plain text. */
const TEMPLATE =
  /`(?<!\\`)(?:[^`\\$]|\\[\s\S]|(?=(?<hole>\$(?:\{(?:[^{}`]|\{[^{}]*\}|`(?:[^`\\]|\\[\s\S])*`)*\})?))\k<hole>)*`/;

export const javascript: Toolchain = {
  language: {
    files:
      /(?:(?:^|\/)(?:(?:tests?|specs?|__tests__|e2e)\/.*|test(?:[-_.][^/]*)?)|[-_.](?:test|spec|cy)s?)\.[cm]?[jt]sx?$/i,
    tokens: { comment: SLASH_COMMENT, literal: either(QUOTED, TEMPLATE, REGEX) },
    cases: [
      /(?<![\w$.])(?:[xf]?it|x?test|specify|(?:t|tap|Deno|QUnit)\.test)(?:\s*\.(?:(?:each|for|skipIf|runIf|if)(?:<[^()]{0,300}>)?\s*(?:ARGS|TEXT)|skip|only|todo|fixme|concurrent|sequential|serial|failing|fails|expectFailure)){0,8}\s*\(\s*(TEXT|NAME(?=\s*,(?!\s*TEXT)))/,
    ],
    groups: /(?<![\w$.])(?:[xf]?describe|x?context|suite|test\.describe)(?:\s*\.\w+(?:ARGS)?){0,8}\s*\(\s*(TEXT|NAME)/,
    skipsNext:
      /\?\s*(?:(?:it|test|describe)\s*:\s*\w+\.skip\b|(?:it|test|describe)\.skip\s*:\s*\w+)|(?<![\w$.])(?:(?:x(?:it|test|describe|context)|f(?:it|describe))(?=\.each|\s*\(\s*TEXT)|(?:it|test|specify|describe|context|suite|tap|QUnit)(?:\s*\.\w+){0,8}?\s*\.(?:skipIf|runIf|skip|only|todo|fixme|failing|fails|expectFailure)\b(?!\s*\(\s*(?:\)|(?!\s|TEXT)[^(),]*,\s*TEXT\s*(?:,\s*)?\))))/,
    skipsWithin:
      /\b(?:this|context|test)\.(?:skip|fixme)(?=\(\s*(?:\)|(?!\s|TEXT)[^(),]*,\s*TEXT\s*(?:,\s*)?\)))|\b(?:t|ctx)\.(?:skip|todo)\(|\b(?:skip|only|todo|expectFailure)(?<=\b(?:it|test|describe|suite)\(\s*TEXT\s*,\s*\{[^{}]{0,300})\s*:(?!\s*false)/,
  },
  runners: {
    jest: { program: /^(?:jest|react-scripts)$/, files: /^jest\.config\./, manifestKey: 'jest' },
    vitest: {
      program: /^vitest$/,
      files: /^vitest\.(?:config|workspace)\./,
      shared: { files: /^vite\.config\./, part: /\btest\s*:\s*\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}/g },
    },
    mocha: { program: /^_?mocha$/, files: /^(?:\.mocharc\.|mocha\.opts$)/, manifestKey: 'mocha' },
    bun: { program: /^bun$/, files: /^bunfig\.toml$/ },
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
  },
  checks: /^(?:(?:npm|pnpm|yarn|bun|deno|node) (?:run )?-*(?:test|lint|check)|jest|vitest|mocha|eslint|tsc)\b/,
  tests: {
    'node:test': /^(?:node|tsx) (?:.* )?(?:--test|(?=\S*(?:test|spec))\S*\.[cm]?[jt]s)(?: |$)/,
    vitest: /^vitest\b/,
    jest: /^(?:jest|react-scripts test|node .*\bjest)\b/,
    mocha: /^_?mocha\b/,
    bun: /^bun test\b/,
  },
  suppressions: {
    files: /\.(?:[cm]?[jt]sx?|vue|svelte|astro|css)$/,
    marker:
      /\b(?:(?:es|ox|style)lint-disable|(?:biome|prettier|deno-lint)-ignore|(?:istanbul|[cv]8) ignore)\b|@ts-(?:ignore|expect-error|nocheck)\b/,
  },
  testSupport:
    /(?:^|[/.])(?:(?:jest|vitest|mocha|tests?)[-_.]?(?:global[-_.]?)?(?:setup|teardown)|setup[-_.]?(?:tests?|jest|vitest))\.[cm]?[jt]sx?$/i,
  findChecks: packageScripts,
};
