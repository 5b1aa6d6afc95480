import { either, QUOTED, type Toolchain } from './toolchain.ts';

export const go: Toolchain = {
  language: {
    files: /_test\.go$/,
    tokens: { comment: /\/\/(?!go:build).*|\/\*[\s\S]*?(?:\*\/|$(?![\s\S]))/, literal: either(QUOTED, /`[^`]*`/) },
    cases: [/\bfunc\s+(?:ARGS\s*)?((?!TestMain\b)(?:Test|Fuzz|Example)NAME?)\s*\(/, /\bt\.Run\(\s*(TEXT)/],
    groups: /\bfunc\s+(?:ARGS\s*)?(NAME)\(/,
    skipsWithin: /\b(?:t|f|tb|T\(\))\.Skip(?:f|Now)?\(|^\/\/go:build\s+(?:ignore|never|skip)\b/,
  },
  runners: { golangci: { program: /^golangci-lint$/, files: /^\.golangci\./ } },
  checks: /^(?:go (?:test|vet)|golangci-lint)\b/,
  tests: { go: /^(?:go test|gotestsum)\b/ },
  suppressions: { files: /\.go$/, marker: /\/\/ ?(?:nolint|lint:(?:file-)?ignore|#nosec)\b/ },
  findChecks(folder) {
    const lint = folder.hasMatch(/^\.golangci\./) ? 'golangci-lint run' : 'go vet ./...';
    return folder.has('go.mod') ? [['go test ./...'], [lint]] : [];
  },
};
