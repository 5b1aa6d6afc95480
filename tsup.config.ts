import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { gzipSync } from 'node:zlib';
import { defineConfig } from 'tsup';
import { LANGUAGES } from './src/syntax/languages.ts';

/** The bundles hold other people's code, so their licences ship beside them. */
async function writeLicences(): Promise<void> {
  const { inputs } = JSON.parse(readFileSync('dist/metafile-cjs.json', 'utf8'));
  rmSync('dist/metafile-cjs.json');
  const folders = Object.keys(inputs).flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []);
  const notices = [...new Set(folders)].sort().flatMap((folder) => {
    const files = readdirSync(folder).filter((name) => /^licen[cs]e/i.test(name));
    return files.map((name) => `# ${folder.split('node_modules/').at(-1)}\n\n${readFileSync(`${folder}/${name}`)}`);
  });
  writeFileSync('dist/LICENSES.txt', notices.join('\n'));
}

/** Gzipped, they are a tenth of the size. */
function writeGrammars(): void {
  for (const name of ['tree-sitter', ...LANGUAGES.map((grammar) => `tree-sitter-${grammar.name}`)]) {
    const wasm = readFileSync(`node_modules/@vscode/tree-sitter-wasm/wasm/${name}.wasm`);
    writeFileSync(`dist/${name}.wasm.gz`, gzipSync(wasm));
  }
}

export default defineConfig({
  entry: ['src/entrypoints/*.ts'],
  // CommonJS starts faster than ESM, and several bundled libraries call `require`.
  format: 'cjs',
  target: 'node20',
  // cosmiconfig would pull in the TypeScript compiler for script configs, which we refuse anyway.
  noExternal: [/^(?!typescript$)/],
  external: ['typescript'],
  loader: { '.md': 'text', '.html': 'text', '.css': 'text' },
  esbuildPlugins: [
    {
      // `file?raw` is the file's text, as it is under Vitest.
      name: 'raw',
      setup: (build) =>
        build.onLoad({ filter: /listeners|\.pl$/ }, ({ path, suffix }) =>
          suffix === '?raw' ? { contents: readFileSync(path), loader: 'text' } : undefined,
        ),
    },
    {
      // Node parses all of a bundle at each start. These libraries stay beside the bundles, and load only when needed.
      name: 'libraries-on-demand',
      setup(build) {
        build.onResolve(
          { filter: /^(?:cosmiconfig|marked|yaml|@vscode\/tree-sitter-wasm|@secretlint\/[\w-]+)$/ },
          ({ path, importer }) =>
            /[\\/]src[\\/]entrypoints[\\/]/.test(importer)
              ? undefined
              : { path: `./${basename(path)}.cjs`, external: true },
        );
      },
    },
  ],
  minify: true,
  esbuildOptions(options) {
    // The lock loads these two for its asynchronous form. We use the synchronous one,
    // which cleans up after itself, and the two would add a fifth of Node's start-up to every hook.
    options.alias = { 'graceful-fs': 'node:fs', 'signal-exit': './src/support/no-exit-hooks.cts' };
  },
  metafile: true,
  async onSuccess() {
    writeGrammars();
    await writeLicences();
  },
  clean: true,
  silent: true,
});
