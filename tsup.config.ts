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
  clean: true,
  silent: true,
});
