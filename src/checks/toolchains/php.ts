import { present } from '../../loop/text.ts';
import { parseManifest } from '../../support/tree-reader.ts';
import { either, type Toolchain } from './toolchain.ts';

const HEREDOC = /<<<['"]?(?<fence>\w+)\b[\s\S]*?(?:^[ \t]*\k<fence>\b|$(?![\s\S]))/;
/** Unlike `QUOTED`, these may span lines. */
const STRING = /"(?<!\\")(?:[^"\\]|\\[\s\S])*"|'(?<!\\')(?:[^'\\]|\\[\s\S])*'/;
/** `#[` opens an attribute. A doc comment is left up to its `@test`, which makes a test of the method below. */
const COMMENT = /\/\/.*|#(?!\[).*|\/\*(?:[\s\S]*?(?:\*\/|(?=@test\s)|$(?![\s\S])))|(?<=@test)\s[\s\S]{0,1000}?\*\//;

export const php: Toolchain = {
  language: {
    files: /(?:(?:^|\/)[Tt]ests?\/.*|Test)\.php$/,
    tokens: { comment: COMMENT, literal: either(HEREDOC, STRING) },
    cases: [
      /(?:[[,\\]\s*Test\s*[\],]|@test\b)[^{};]{0,1000}?\bfunction\s+(?!test)(NAME)/,
      /\bfunction\s+(testNAME?)\s*\(/,
      /(?<![\w$>:])(?:it|test)\(\s*(TEXT)/,
    ],
    groups: /\b(?:class|function)\s+(NAME)/,
    skipsNext: /#\[(?:[\w\\]{0,100}\\)?Requires\w+/,
    skipsWithin: /\bmarkTest(?:Skipped|Incomplete)\(/,
  },
  runners: {
    phpunit: { program: /^(?:phpunit(?:\.phar)?|pest|composer)$/, files: /^phpunit(?:\.dist)?\.xml(?:\.dist)?$/ },
    phpstan: { program: /^(?:phpstan|composer)$/, files: /^phpstan.*\.neon(?:\.dist)?$/ },
    psalm: { program: /^(?:psalm|composer)$/, files: /^psalm.*\.xml(?:\.dist)?$/ },
    phpcs: { program: /^(?:phpcs|composer)$/, files: /^\.?phpcs\.xml(?:\.dist)?$/ },
  },
  checks: /^(?:phpunit|pest|phpstan|psalm|phpcs|composer (?:run )?(?:test|lint|check))\b/,
  tests: { phpunit: /^(?:php (?:.* )?\S*)?phpunit\b/ },
  suppressions: {
    files: /\.php$/,
    marker: /@(?:phpstan-ignore|psalm-suppress|codeCoverageIgnore|codingStandardsIgnore)|\bphpcs:(?:ignore|disable)/,
  },
  findChecks(folder) {
    const { scripts } = parseManifest(folder.read('composer.json'));
    const runner = folder.has('tests/Pest.php') ? 'pest' : 'phpunit';
    return [
      present(folder.hasMatch(/^phpunit.*\.xml/) && `php vendor/bin/${runner}`, scripts.test && 'composer test'),
      present(folder.hasMatch(/^phpstan.*\.neon/) && 'php vendor/bin/phpstan analyse'),
    ];
  },
};
