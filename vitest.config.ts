import { availableParallelism } from 'node:os';
import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

/** The subfolders of test/connectors/kafka work on bytes alone, and need no broker. */
const NEED_SERVICES = ['test/connectors/{kafka,redis}/*.test.ts', 'test/{e2e,scripts/services}/**/*.test.ts'];

/** Too long for `npm test`, which is to end within ten minutes on two cores. */
const SLOW = 'test/**/*.slow.test.ts';

const source = (path: string): string => fileURLToPath(new URL(`src/${path}`, import.meta.url));
// An alias also matches as a prefix, so the longer one comes first.
const resolve = {
  alias: { 'gstream-gpu/testing': source('testing/index.ts'), 'gstream-gpu': source('index.ts') },
};
const timeouts = { testTimeout: 120_000, hookTimeout: 120_000 };

// A project's set-up runs only when one of its files does.
export default defineConfig({
  test: {
    pool: 'forks',
    // The default leaves a core free, which on two is half of them.
    maxWorkers: availableParallelism(),
    globalSetup: 'test/support/global-setup-adapter.ts',
    projects: [
      {
        resolve,
        test: {
          ...timeouts,
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: [...NEED_SERVICES, SLOW],
        },
      },
      {
        resolve,
        test: {
          ...timeouts,
          name: 'services',
          // After the others, whose shader compilation would starve these tests' short session timeouts.
          sequence: { groupOrder: 1 },
          include: NEED_SERVICES,
          exclude: [SLOW],
          globalSetup: 'test/support/global-setup-services.ts',
        },
      },
      {
        resolve,
        test: {
          testTimeout: 300_000,
          hookTimeout: 300_000,
          name: 'slow',
          sequence: { groupOrder: 2 },
          include: [SLOW],
          globalSetup: 'test/support/global-setup-services.ts',
        },
      },
    ],
  },
});
