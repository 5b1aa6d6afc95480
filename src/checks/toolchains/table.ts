import { csharp } from './csharp.ts';
import { go } from './go.ts';
import { javascript } from './javascript.ts';
import { jvm } from './jvm.ts';
import { php } from './php.ts';
import { python } from './python.ts';
import { ruby } from './ruby.ts';
import { rust } from './rust.ts';
import type { Language, Runner, Toolchain } from './toolchain.ts';

/** They serve any language. */
export const TASK_RUNNERS: Toolchain = {
  runners: {
    just: { program: /^just$/, files: /^\.?[Jj]ustfile$/ },
    task: { program: /^task$/, files: /^Taskfile\.ya?ml$/ },
  },
  checks: /^(?:make|just|task) (?:test|lint|check)\b/,
  findChecks(folder) {
    const makefile = folder.read('Makefile');
    const targets = (...names: string[]): string[] =>
      names.filter((name) => RegExp(`^${name} *:(?!=)`, 'm').test(makefile)).map((name) => `make ${name}`);
    return [targets('test', 'check'), targets('lint')];
  },
};

export const TOOLCHAINS: Toolchain[] = [javascript, rust, go, python, jvm, ruby, php, csharp, TASK_RUNNERS];
export const RUNNERS: Record<string, Runner> = Object.assign({}, ...TOOLCHAINS.map(({ runners }) => runners));

/** Stands behind every check. */
export const OUR_CONFIG = { name: 'ralph-hooks', files: /^\.ralph-hooksrc(?:\.(?:json|ya?ml))?$/ };

export function languageOf(path: string): Language | undefined {
  return TOOLCHAINS.find(({ language }) => language?.files.test(path))?.language;
}

/** Each marker that silences a linter or a type checker, with the rest of its line. */
export function suppressionsIn(path: string, text: string): string[] {
  const marker = TOOLCHAINS.find(({ suppressions }) => suppressions?.files.test(path))?.suppressions?.marker;
  const found = marker && text.match(RegExp(`(?:${marker.source}).{0,80}`, `g${marker.flags}`));
  return (found ?? []).map((it) => it.trim());
}
