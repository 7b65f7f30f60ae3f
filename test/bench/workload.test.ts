import { expect, test } from 'vitest';
import { START_MS } from '../../bench/bid-writers.js';
import { PARTITIONS, type ResultRow, Workload } from '../../bench/workload.js';
import { valueAt } from '../../src/data/records.js';

test("the benchmark's check takes the true aggregate of its records, and no other", () => {
  const workload = new Workload(20_003);
  const totals = new Map<string, ResultRow>();
  let records = 0;
  for (let partition = 0; partition < PARTITIONS; partition++) {
    const values = workload.generate(partition, 0, workload.records);
    for (let index = 0; index < values.count; index++, records++) {
      const { auction, price, ts } = JSON.parse(Buffer.from(valueAt(values, index)!).toString());
      if (price <= 100) continue;
      const window_start = new Date(ts - (ts % 10_000)).toISOString();
      const { bids = 0, top = 0 } = totals.get(window_start + auction) ?? {};
      totals.set(window_start + auction, {
        auction,
        window_start,
        bids: bids + 1,
        top: Math.max(top, price),
      });
    }
  }
  expect(records).toBe(20_003);

  const [first, ...rest] = totals.values();
  const check = (rows: ResultRow[]) => () => workload.check('engine', rows);
  expect(check([first, ...rest])).not.toThrow();
  expect(check(rest)).toThrow(`gave ${rest.length} of ${totals.size} rows`);
  expect(check([first, first, ...rest])).toThrow('twice');
  expect(check([{ ...first, top: first.top + 1 }, ...rest])).toThrow(`a top of ${first.top}`);
  expect(check([{ ...first, auction: 1 }, ...rest])).toThrow('no such row');
});

const bidsIn = (workload, partition, start = 0, end = workload.records) => {
  const values = workload.generate(partition, start, end);
  return Array.from({ length: values.count }, (_, index) =>
    JSON.parse(Buffer.from(valueAt(values, index)!).toString()),
  );
};
const partitions = Array.from({ length: PARTITIONS }, (_, partition) => partition);

test('a record is the same whichever part of the workload is made', () => {
  expect(bidsIn(new Workload(800), 3, 400, 480)).toEqual(bidsIn(new Workload(800), 3).slice(50, 60));
});

test('a workload that covers its keys has every one', () => {
  const workload = new Workload(1000, { keys: 1000, coversKeys: true });
  const keys = partitions.flatMap((partition) => bidsIn(workload, partition).map(({ auction }) => auction));
  expect(new Set(keys).size).toBe(1000);
});

test('a window closes with the record that takes its partition four seconds past its end', () => {
  const workload = new Workload(8000);
  const firsts = partitions.map(
    (partition) =>
      partition + PARTITIONS * bidsIn(workload, partition).findIndex(({ ts }) => ts >= START_MS + 34_000),
  );
  expect(partitions.map((partition) => workload.recordThatCloses(2, partition))).toEqual(firsts);
  expect(workload.recordThatCloses(workload.windows - 1, 0)).toBeUndefined();
});

test.each([1, 11])('the shares of %i windows make up the expected rows', (windows) => {
  const workload = new Workload(9000, { keys: 50, windows });
  const shares = partitions.flatMap((share) => [...workload.rows(share, PARTITIONS)]);
  expect(shares).toHaveLength(50 * windows);
  expect(() => workload.check('the shares', shares)).not.toThrow();
});
