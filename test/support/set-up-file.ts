/** Runs before each test file. `npm test` runs many files in one process, which each must leave as it found it. */
import { afterAll, expect, vi } from 'vitest';

// Vitest does this too, but undoes it after a process's first file. A real exit would end the whole run.
process.exit = (code) => {
  throw new Error(`process.exit unexpectedly called with "${code}"`);
};

const environment = { ...process.env };

afterAll(() => {
  vi.restoreAllMocks();
  // Vitest keeps every mock, and with it the arguments of its calls.
  vi.clearAllMocks();
  vi.useRealTimers();
  vi.unstubAllEnvs();
  vi.unstubAllGlobals();
  const changed = Object.keys({ ...environment, ...process.env }).filter(
    (name) => process.env[name] !== environment[name],
  );
  expect(changed, 'variables that were set without vi.stubEnv').toEqual([]);
});
