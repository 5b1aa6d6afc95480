import { either, QUOTED, RAW_TRIPLE_QUOTED, SLASH_COMMENT, type Toolchain } from './toolchain.ts';

export const csharp: Toolchain = {
  language: {
    files: /(?:(?:^|[/.])\w*(?:[Tt]ests?|Specs?)\/.*|(?:Tests?|Specs?|Fixture|Facts))\.cs$/,
    tokens: { comment: SLASH_COMMENT, literal: either(RAW_TRIPLE_QUOTED, /@\$?"(?:[^"]|"")*"/, QUOTED) },
    cases: [
      /[[,]\s*(?:Fact|Theory|Test|TestCase|TestCaseSource|(?:Data)?TestMethod)\b(?:ARGS|(?![[,]\s*(?:Fact|Theory|Test|DataTest))[^{};()])*?\b(?:void|\w*Task|public\s+\w+)\s+(NAME)\s*[(<]/,
    ],
    groups: /\b(?:class|void|Task)\s+(NAME)/,
    skipsNext:
      /\b(?:Ignore|Explicit)(?=\s*[(\],])(?<=\[(?:[^\][;]{0,300},)?\s*\w+)|\b(?:Skip|Ignore)\s*=(?<=\[(?:Fact|Theory|InlineData|TestCase)\([^\]]{0,500})/,
    skipsWithin: /\bAssert\.(?:Ignore|Inconclusive|Skip\w*)\(/,
  },
  runners: { dotnet: { program: /^dotnet$/, files: /\.runsettings$|^xunit\.runner\.json$/ } },
  checks: /^dotnet test\b/,
  suppressions: { files: /\.cs$/, marker: /#pragma warning disable\b|#nullable disable\b|\bSuppressMessage\(/ },
  findChecks: (folder) => (folder.hasMatch(/\.slnx?$|[Tt]ests?\.csproj$/) ? [['dotnet test']] : []),
};
