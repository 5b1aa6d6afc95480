import { present } from '../../loop/text.ts';
import { either, QUOTED, REGEX, type Toolchain } from './toolchain.ts';

export const ruby: Toolchain = {
  language: {
    files: /(?:(?:^|\/)(?:test|spec)_[^/]*|_(?:test|spec))\.rb$/,
    tokens: {
      comment: /#.*|^=begin\b[\s\S]*?(?:^=end\b|$(?![\s\S]))/,
      literal: either(/<<[-~]['"]?(?<fence>[A-Z_]+)\b[\s\S]*?(?:^[ \t]*\k<fence>$|$(?![\s\S]))/, QUOTED, REGEX),
    },
    cases: [/\bdef\s+(test_NAME)/, /(?<![\w.])(?:[xf]?(?:it|specify|example|scenario)|test|should)[ (]\s*(TEXT)/],
    groups: /(?<![\w.])(?:(?:RSpec\.)?[xf]?(?:describe|context)|class|def)[ (]\s*(TEXT|NAME)/,
    skipsNext: /(?<![\w.])[xf](?:it|specify|example|scenario|describe|context)(?=[ (])/,
    skipsWithin:
      /\b(?:skip|pending|omit)\b(?<=(?:^|[;{])[ \t]*\w+)(?! *[=.:])|\b(?:skip|focus|pending)\b(?<=\b(?:it|describe|context)\b.{0,300},\s*:?\w+)/,
  },
  runners: {
    rspec: { program: /^(?:rspec|rake)$/, files: /^\.rspec$/ },
    rake: { program: /^rake$/, files: /^Rakefile$/ },
    rubocop: { program: /^rubocop$/, files: /^\.rubocop.*\.yml$/ },
  },
  checks: /^(?:rspec|rubocop|rake (?:test|spec))\b/,
  tests: {
    rspec: /^(?:rspec|rake spec)\b/,
    minitest: /^(?:(?:rake|rails) test|minitest|ruby .*(?:test|spec)\S*\.rb)\b/,
  },
  suppressions: { files: /\.(?:rb|rake)$/, marker: /# *(?:rubocop|standard) *: *(?:disable|todo)\b|# *:nocov:/ },
  testSupport: /(?:^|\/)(?:spec|rails|test)_helper\.rb$/,
  findChecks(folder) {
    const run = folder.has('Gemfile') ? 'bundle exec ' : '';
    const hasTests = folder.has('test');
    const tests = present(
      (folder.has('.rspec') || folder.at('spec').hasMatch(/^spec_helper\.rb$|_spec\.rb$/)) && `${run}rspec`,
      hasTests && folder.has('bin/rails') && 'bin/rails test',
      hasTests && folder.has('Rakefile') && `${run}rake test`,
    );
    const lint = present(
      folder.has('.standard.yml') && `${run}standardrb`,
      folder.has('.rubocop.yml') && `${run}rubocop`,
    );
    return [tests, lint];
  },
};
