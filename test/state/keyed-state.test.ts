import { tmpdir } from 'node:os';
import { expect, test, vi } from 'vitest';
import type { Batch } from '../../src/compute/backend.js';
import { CpuBackend } from '../../src/compute/cpu/backend.js';
import { narrowTable } from '../../src/compute/cpu/narrow.js';
import { plain } from '../../src/data/types.js';
import { encodeNarrowBlock } from '../../src/state/block.js';
import { ALL_HASHES } from '../../src/state/hash-range.js';
import { KeyedState } from '../../src/state/keyed-state.js';
import { StateMemory } from '../../src/state/state-memory.js';

const MIB = 2 ** 20;
const TYPES = [plain('int32')];
const DUE = { due: { firstDueMs: 0, lastDueMs: 0 }, order: undefined };
const RULES = { bounds: { first: { plusMs: 0 }, last: { plusMs: 0 } }, order: undefined };

/** A chunk is 1 MiB, so a run of 1,024 keys is the least that is not small. */
function open(hostBytes = Infinity) {
  const backend = new CpuBackend();
  const memory = new StateMemory(backend, { deviceBytes: 16 * MIB, hostBytes, spillDirectory: tmpdir() });
  const compact = vi.fn((batch: Batch) => backend.aggregate(batch, []));
  const state = new KeyedState(memory, { ...RULES, compact }, [{ range: ALL_HASHES, runs: [] }]);
  return { backend, memory, state, compact };
}

function keys(first: number, rows: number) {
  const words = Uint32Array.from({ length: rows }, (_, row) => first + row);
  return narrowTable({ types: TYPES, rows, words, heap: new Uint8Array(0) });
}

test.each([
  ['large runs of new keys are merged seldom', { rows: 1024, step: 1024, otherRows: 0 }, 2, 2],
  ['large runs of the same keys are merged often', { rows: 1024, step: 0, otherRows: 0 }, 15, 20],
  ['small runs of new keys are merged often', { rows: 16, step: 16, otherRows: 0 }, 15, 20],
  ['all runs are merged often when memory is short', { rows: 1024, step: 1024, otherRows: MIB }, 15, 20],
])('%s', async (_, { rows, step, otherRows }, least, most) => {
  const { memory, state, compact } = open();
  memory.adopt(memory.backend.uploadNarrow([keys(0, otherRows)]), DUE);
  for (let run = 0; run < 140; run++) await state.insert([keys(run * step, rows)]);
  expect(compact.mock.calls.length).toBeGreaterThanOrEqual(least);
  expect(compact.mock.calls.length).toBeLessThanOrEqual(most);
  const tables = await Promise.all(state.runs.map((run) => run.read()));
  expect(new Set(tables.flatMap(({ words }) => [...words])).size).toBe(139 * step + rows);
});

test('the newest runs that fit host memory are encoded without the device', async () => {
  const { backend, memory, state } = open(300);
  const tables = [0, 100, 200].map((first) => keys(first, 100));
  for (const table of tables) await state.insert([table]);
  expect(memory.bytesIn('device')).toBe(1200);
  const reads = vi.spyOn(backend, 'lendNarrow');
  for (const [index, run] of state.runs.entries())
    expect(await run.encode()).toEqual(encodeNarrowBlock([tables[index]]));
  expect(reads).toHaveBeenCalledOnce();
  expect(state.runs.map((run) => run.originalBytes > 0)).toEqual([false, true, true]);
});

test('new rows share a run up to a quarter of a chunk', async () => {
  const { state } = open();
  await state.insert([2 ** 15, 2 ** 15, 0, 1].map((rows) => keys(0, rows)));
  expect(state.runs.map(({ rows }) => rows)).toEqual([2 ** 16, 1]);
});
