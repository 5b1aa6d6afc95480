import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: 'product',
          include: ['test/**/*.test.ts'],
          exclude: ['test/real-hosts/**', 'test/runners/**', 'test/stress/**'],
          testTimeout: 120_000,
          // The state under test is in child processes and temporary folders, so files can share a worker.
          isolate: false,
        },
      },
      {
        test: { name: 'stress', include: ['test/stress/*.test.ts'], testTimeout: 300_000 },
      },
      {
        test: { name: 'hosts', include: ['test/real-hosts/**/*.test.ts'], testTimeout: 300_000 },
      },
    ],
    // Tests wait on child processes, so every core gets a worker.
    maxWorkers: '100%',
  },
});
