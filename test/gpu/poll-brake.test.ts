import { setImmediate as nextTurn } from 'node:timers/promises';
import { afterEach, expect, it, vi } from 'vitest';
import { PollBrake } from '../../src/gpu/poll-brake.js';

afterEach(() => vi.restoreAllMocks());

it('naps after empty turns, longer as the wait goes on, and never once it is over', async () => {
  let [nowMs, isPolling] = [0, true];
  vi.spyOn(performance, 'now').mockImplementation(() => nowMs);
  const wait = vi.spyOn(Atomics, 'wait').mockReturnValue('timed-out');
  const napsAfter = async (turnMs) => {
    wait.mockClear();
    nowMs += turnMs;
    await nextTurn();
    return wait.mock.calls.map((call) => call[3]);
  };
  new PollBrake(() => isPolling).engage();
  expect(await napsAfter(1 / 32)).toEqual([]);
  expect(await napsAfter(2 - 2 / 32)).toEqual([]);
  expect(await napsAfter(1 / 32)).toEqual([0.25]);
  expect(await napsAfter(100)).toEqual([]);
  expect(await napsAfter(1 / 32)).toEqual([1]);
  isPolling = false;
  expect(await napsAfter(1 / 32)).toEqual([]);
});
