import { fileURLToPath } from 'node:url';
import { expect, vi } from 'vitest';
import { run } from '../../scripts/setup/commands.js';
import type { ErrorCode } from '../../src/data/errors.js';

export const fakeLogger = () => ({ debug: vi.fn(), info: vi.fn(), warn: vi.fn(), error: vi.fn() });

export const eventually = <T>(check: () => T | Promise<T>) =>
  vi.waitFor(check, { timeout: 40_000, interval: 25 });

export async function expectFailure(call: Promise<unknown>, code: ErrorCode, ...phrases: string[]) {
  const error = await call.then(
    () => expect.unreachable(`expected ${code}`),
    (reason: unknown) => reason as Error,
  );
  expect(error, error.message).toMatchObject({ name: 'GStreamError', code });
  for (const phrase of phrases) expect(error.message).toContain(phrase);
  return error;
}

/** Runs a TypeScript file in a process of its own, which has to end by itself. */
export function runScript(script: URL, ...args: string[]) {
  const jiti = fileURLToPath(new URL('../../node_modules/.bin/jiti', import.meta.url));
  // Starting can take a minute on a busy machine. A script that hangs waits at least 100 s.
  return run(jiti, [fileURLToPath(script), ...args], { timeoutMs: 95_000 });
}
