import { present } from '../../loop/text.ts';
import { SLASH_COMMENT, type Toolchain } from './toolchain.ts';

export const rust: Toolchain = {
  language: {
    files: /\.rs$/,
    inline: true,
    tokens: {
      comment: SLASH_COMMENT,
      literal:
        /\bb?r(?<fence>#*)"[\s\S]*?(?:"\k<fence>|$(?![\s\S]))|"(?<!\\")(?:[^"\\]|\\[\s\S])*"|'(?:[^'\\]|\\.[^']{0,10})'/,
    },
    cases: [/#\[(?:\w+::)*(?:test|rstest|test_case|quickcheck|wasm_bindgen_test)\b[^{};]{0,1000}?\bfn\s+(NAME)/],
    groups: /\b(?:fn|mod)\s+(NAME)/,
    skipsNext: /#\[(?:cfg_attr\([^\]]{0,300},\s*)?ignore\b|#\[cfg\((?:any\(\)|false|FALSE)\)\]/,
  },
  runners: {
    cargo: {
      program: /^cargo$/,
      files: /^(?:nextest|\.?clippy)\.toml$/,
      shared: { files: /^Cargo\.toml$/, part: /^(?:(?:doc)?test|autotests|harness) *= *false/gm },
    },
  },
  checks: /^cargo (?:test|nextest|check|clippy)\b/,
  tests: { cargo: /^cargo (?:\+\S+ )?t(?:est)?\b/ },
  suppressions: { files: /\.rs$/, marker: /#!?\[(?:allow|expect)\(/ },
  findChecks(folder) {
    const manifest = folder.read('Cargo.toml');
    const all = /^\[workspace\]/m.test(manifest) ? ' --workspace' : '';
    const lints = folder.hasMatch(/^\.?clippy\.toml$/) || manifest.includes('lints.clippy');
    return manifest ? [[`cargo test${all}`], present(lints && `cargo clippy${all}`)] : [];
  },
};
