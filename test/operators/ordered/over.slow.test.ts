import { afterEach, expect, it, vi } from 'vitest';
import { CpuBackend } from '../../../src/compute/cpu/backend.js';
import { call } from '../../../src/expressions/call.js';
import { int64 } from '../../../src/operators/core/input-row.js';
import { useBackends } from '../../support/backends.js';
import { AGGREGATES, DISTINCT, over } from './over-model.js';
import { run, VALUE } from './support.js';

const backends = useBackends();
const ALL_ROWS = { unit: 'rows', preceding: Infinity } as const;
const eventsOf = (length: number, valueOf: (id: number) => number | null) =>
  Array.from({ length }, (_, id) => ({ id, key: 'a', value: valueOf(id), label: '', ms: id }));

afterEach(() => void vi.restoreAllMocks());

it.each([
  ['a sum', AGGREGATES[0]],
  ['a distinct count', DISTINCT[0]],
])('does as little work for %s after 30,000 rows of a key as after 3,000', async (_, aggregate) => {
  const usualWork = async (stored: number) => {
    const evaluate = vi.spyOn(CpuBackend.prototype, 'evaluate');
    const work: number[] = [];
    const inspect = () => {
      work.push(evaluate.mock.calls.reduce((rows, [batch]) => rows + batch.rows, 0));
      evaluate.mockClear();
    };
    // Half of the rows have one value.
    const partitions = [eventsOf(stored + 210, (id) => (id % 2) * id)];
    const options = { firstChunkRecords: stored, chunkRecords: 10, inspect };
    await run(new CpuBackend(), over(ALL_ROWS, [aggregate]), { partitions, options });
    return work.sort((a, b) => a - b)[work.length >> 1];
  };
  expect(await usualWork(30_000)).toBeLessThan(2 * (await usualWork(3000)));
});

it.each([
  ['cpu', { restoreEvery: 13 }],
  ['cpu', { budget: { deviceBytes: 2 ** 15, hostBytes: 0 } }],
  ['gpu', {}],
] as const)(
  'counts distinct values with different filters from a summary, on the %s (%j)',
  async (kind, more) => {
    const events = eventsOf(300, (id) => (id % 11 === 0 ? null : (id * id) % 53));
    const filtered = { ...DISTINCT[0], name: 'small', filter: call('less', VALUE, int64(20)) };
    const options = { firstChunkRecords: 100, chunkRecords: 10, sizes: { batchRows: 1000 }, ...more };
    const operator = over(ALL_ROWS, [AGGREGATES[0], DISTINCT[0], filtered]);
    const { rows } = await run(backends[kind], operator, { partitions: [events], options });
    expect(rows.map(({ total, values, small }) => [total, values, small])).toEqual(
      events.map((_, at) => {
        const values = events.slice(0, at + 1).flatMap(({ value }) => value ?? []);
        const total = at === 0 ? null : values.reduce((sum, value) => sum + value);
        return [total, new Set(values).size, new Set(values.filter((value) => value < 20)).size];
      }),
    );
  },
);
