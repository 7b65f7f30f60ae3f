import { availableParallelism } from 'node:os';
import { basename } from 'node:path';
import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

/** The subfolders of test/connectors/kafka work on bytes alone, and need no broker. */
const NEED_SERVICES = ['test/connectors/{kafka,redis}/*.test.ts', 'test/{e2e,scripts/services}/**/*.test.ts'];

/** Too long for `npm test`, which is to end within ten minutes on two cores. */
const SLOW = 'test/**/*.slow.test.ts';

/**
 * `npm test` passes `--no-isolate`, so the files of one project share processes and load src/ once in each. These
 * mock modules or measure their whole process, so each is a project of its own.
 */
const NEED_OWN_PROCESS = ['test/connectors/codecs.test.ts', 'test/scripts/start-services.test.ts'];

const source = (path: string): string => fileURLToPath(new URL(`src/${path}`, import.meta.url));
// An alias also matches as a prefix, so the longer one comes first.
const resolve = {
  alias: { 'gstream-gpu/testing': source('testing/index.ts'), 'gstream-gpu': source('index.ts') },
};
const common = { testTimeout: 120_000, hookTimeout: 120_000, setupFiles: 'test/support/set-up-file.ts' };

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
          ...common,
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: [...NEED_SERVICES, ...NEED_OWN_PROCESS, SLOW],
        },
      },
      ...NEED_OWN_PROCESS.map((file) => ({
        resolve,
        test: { ...common, name: `unit:${basename(file, '.test.ts')}`, include: [file] },
      })),
      {
        resolve,
        test: {
          ...common,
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
