import { expect, it, vi } from 'vitest';
import { laneEnvironment, superviseLanes } from '../../src/runtime/supervisor.js';

it("neither a job's own messages nor a fault in monitoring stop a pod", async () => {
  const stop = new AbortController();
  const logger = { debug: vi.fn(), info: vi.fn(), warn: vi.fn(), error: vi.fn() };
  const reported = vi.fn(() => {
    stop.abort();
    throw new Error('A broken ledger.');
  });
  await superviseLanes({
    entry: new URL('support/chatty-lane.mjs', import.meta.url),
    requests: [{}],
    logger,
    stop: stop.signal,
    listener: { started: vi.fn(), crashed: vi.fn(), reported },
  });
  expect(reported.mock.calls).toEqual([[0, 'ours']]);
  expect(logger.warn.mock.calls).toEqual([[{ lane: 0 }, expect.stringContaining('A broken ledger.')]]);
});

it('no lane is told to start before all are ready', async () => {
  const stop = new AbortController();
  const reports: unknown[] = [];
  const reported = (_: number, report: unknown): void => {
    if (reports.push(report) === 4) stop.abort();
  };
  await superviseLanes({
    entry: new URL('support/starting-lane.mjs', import.meta.url),
    requests: [{ delayMs: 0 }, { delayMs: 300 }],
    logger: { debug: vi.fn(), info: vi.fn(), warn: vi.fn(), error: vi.fn() },
    stop: stop.signal,
    listener: { started: vi.fn(), crashed: vi.fn(), reported },
  });
  expect(reports).toEqual(['ready', 'ready', 'started', 'started']);
});

it("a lane asks for huge pages, ahead of the user's tunables so that those win", () => {
  expect(laneEnvironment({ A: 'b' })).toEqual({ A: 'b', GLIBC_TUNABLES: 'glibc.malloc.hugetlb=1' });
  expect(laneEnvironment({ GLIBC_TUNABLES: 'glibc.malloc.hugetlb=0' }).GLIBC_TUNABLES).toBe(
    'glibc.malloc.hugetlb=1:glibc.malloc.hugetlb=0',
  );
});
