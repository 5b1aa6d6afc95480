import { defineConfig } from 'tsup';

export default defineConfig({
  entry: ['src/entrypoints/*.ts'],
  // CommonJS starts faster than ESM, and several bundled libraries call `require`.
  format: 'cjs',
  target: 'node20',
  // cosmiconfig would pull in the TypeScript compiler for script configs, which we refuse anyway.
  noExternal: [/^(?!typescript$)/],
  external: ['typescript'],
  loader: { '.md': 'text', '.html': 'text', '.css': 'text' },
  minify: true,
  esbuildOptions(options) {
    // The lock and the atomic write load these two for their asynchronous forms. We use the synchronous ones,
    // which clean up after themselves, and the two would add a fifth of Node's start-up to every hook.
    options.alias = { 'graceful-fs': 'node:fs', 'signal-exit': './src/support/no-exit-hooks.cts' };
  },
  clean: true,
  silent: true,
});
