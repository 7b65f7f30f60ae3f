import { expect, test } from 'vitest';
import { QuotaBudget } from '../../../src/runtime/lane/quota-budget.js';

const MIB = 2 ** 20;
const TIMEOUT_MS = 10_000;

/** A lane whose broker makes it wait for every byte, at the rate given to `send`. */
function lane() {
  const clock = { timeMs: 0, nowMs: () => clock.timeMs };
  const budget = new QuotaBudget(clock, { transactionBytes: 16 * MIB, batchBytes: 32 * MIB }, TIMEOUT_MS);
  const send = (bytes: number, bytesPerSecond: number) => {
    const [startedAtMs, durationMs] = [clock.timeMs, (1000 * bytes) / bytesPerSecond];
    const outcome = durationMs < budget.timeoutMsFor(bytes) ? 'committed' : 'failed';
    if (durationMs > 0) budget.noteThrottle({ quota: 'produce', clientId: 'test', durationMs });
    budget.learn(bytes, startedAtMs, outcome);
    clock.timeMs += durationMs + 10;
    return outcome;
  };
  return { clock, budget, send };
}

test('changes nothing without a produce throttle', () => {
  const { budget, send } = lane();
  budget.noteThrottle({ quota: 'fetch', clientId: 'test', durationMs: 5000 });
  send(100 * MIB, Infinity);
  expect(budget).toMatchObject({ transactionBytes: 16 * MIB, fetchBytes: Infinity, waitMs: 0 });
  expect(budget.timeoutMsFor(100 * MIB)).toBe(TIMEOUT_MS);
});

test.each([MIB / 16, MIB, 4 * MIB])('settles near a quarter of the timeout at %d bytes a second', (rate) => {
  const { budget, send } = lane();
  const outcomes = Array.from({ length: 40 }, () => send(budget.transactionBytes, rate));
  expect(outcomes.slice(2)).not.toContain('failed');
  expect(budget.transactionBytes / rate).toBeGreaterThan(2);
  expect(budget.transactionBytes / rate).toBeLessThan(3.2);
});

test('gives output that cannot be split a timeout that lets it through', () => {
  const { send } = lane();
  const outcomes = Array.from({ length: 6 }, () => send(100 * MIB, MIB));
  expect(outcomes.slice(2)).toEqual(Array(4).fill('committed'));
});

test('lets a job that writes little fetch freely again, and forgets a quota that has gone', () => {
  const { clock, budget, send } = lane();
  send(1000, MIB);
  expect(budget.fetchBytes).toBeLessThan(MIB);
  for (let commits = 0; commits < 12; commits++) send(1000, Infinity);
  expect(budget.fetchBytes).toBe(Infinity);
  clock.timeMs += 301_000;
  expect(budget.transactionBytes).toBe(16 * MIB);
});
