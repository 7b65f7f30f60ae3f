import { expect, onTestFinished, test, vi } from 'vitest';
import { GpuBackend } from '../../src/gpu/backend.js';

/** No adapter here has uncached memory, so the clock says what reading takes: eight tries of each kind in turn. */
async function loansWhenReadingTakes(mappedMs: number[], ownMs: number) {
  const backend = await GpuBackend.open();
  onTestFinished(() => backend.close());
  const ticks = [...mappedMs, ...Array<number>(8).fill(ownMs)].flatMap((ms) => [0, ms]);
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => ticks.shift() ?? NaN);
  const loans = [0, 1].map(() => backend.context.loans.lend(2 ** 20, () => undefined));
  clock.mockRestore();
  return loans.map((loan) => loan?.memory().byteLength);
}

test('memory that the host reads slowly is never lent to a socket', async () => {
  expect(await loansWhenReadingTakes(Array<number>(8).fill(2.7), 0.003)).toEqual([undefined, undefined]);
});

test('a few slow tries, as on a busy machine, do not stop the lending', async () => {
  expect(await loansWhenReadingTakes([9, 4, 4, 0.005, 4, 4, 4, 4], 0.003)).toEqual([2 ** 20, 2 ** 20]);
});
