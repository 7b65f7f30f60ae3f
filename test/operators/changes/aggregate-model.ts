import fc from 'fast-check';
import { expect } from 'vitest';
import type { Backend } from '../../../src/compute/backend.js';
import type { RunOptions } from '../../support/run-job.js';
import { changelog, debezium, folded, KEY, put, remove, run } from './support.js';

interface Row {
  readonly id: number;
  readonly g: number;
  readonly n: number | null;
  readonly s: string;
  /** Eighths, so that a plain sum is exact too. */
  readonly x: number;
}

const present = (rows: readonly Row[]) => rows.flatMap(({ n }) => n ?? []);
const total = (values: readonly number[]) => (values.length > 0 ? values.reduce((a, b) => a + b) : null);
const least = (values: readonly number[]) => (values.length > 0 ? Math.min(...values) : null);

const AGGREGATES: readonly [sql: string, type: string, model: (rows: readonly Row[]) => unknown][] = [
  ['COUNT(*)', 'BIGINT', (rows) => rows.length],
  ['SUM(n)', 'INT', (rows) => total(present(rows))],
  ['MIN(n)', 'INT', (rows) => least(present(rows))],
  [
    'MAX(s)',
    'STRING',
    (rows) =>
      rows
        .map(({ s }) => s)
        .sort()
        .at(-1),
  ],
  ['MIN(n) FILTER (WHERE x > 0)', 'INT', (rows) => least(present(rows.filter(({ x }) => x > 0)))],
  ['COUNT(DISTINCT n)', 'BIGINT', (rows) => new Set(present(rows)).size],
  ['SUM(x)', 'DOUBLE', (rows) => total(rows.map(({ x }) => x))],
  ['SUM(DISTINCT x)', 'DOUBLE', (rows) => total([...new Set(rows.map(({ x }) => x))])],
];

export const SQL = `${debezium('t', `id INT, g INT, n INT, s STRING NOT NULL, x DOUBLE NOT NULL, ${KEY}`)}
${debezium('out', `g INT, ${AGGREGATES.map(([, type], at) => `a${at} ${type}`).join(', ')}`)}
INSERT INTO out SELECT g, ${AGGREGATES.map(([sql]) => sql).join(', ')} FROM t GROUP BY g`;

/** Group 0 grows large. Then its extremes are deleted one after another, and at last every row goes. */
function changesOf(seed: number, size: number): (Row | number)[] {
  const row = fc.record({
    id: fc.nat(size),
    g: fc.constantFrom(0, 0, 0, 0, 1, 2),
    n: fc.option(fc.integer({ min: -size, max: size })),
    s: fc.nat(size).map(String),
    x: fc.integer({ min: -99, max: 99 }).map((eighths) => eighths / 8),
  });
  const random = fc.sample(fc.oneof({ arbitrary: row, weight: 5 }, fc.nat(size)), {
    seed,
    numRuns: 2 * size,
    unbiased: true,
  });
  const byValue = [...tableAfter(random).values()].sort((a, b) => (a.n ?? size) - (b.n ?? size));
  return [...random, ...byValue.map(({ id }) => id), ...random.slice(0, 20)];
}

function tableAfter(changes: readonly (Row | number)[]) {
  const table = new Map<number, Row>();
  for (const change of changes) {
    if (typeof change === 'number') table.delete(change);
    else table.set(change.id, change);
  }
  return table;
}

/** Each group must go through just the results that the model has after each chunk. */
export async function expectModelsResults(backend: Backend, seed: number, size: number, options: RunOptions) {
  const changes = changesOf(seed, size);
  const records = changes.map((change) => (typeof change === 'number' ? remove(change) : put(change)));
  const written = changelog(await run(backend, SQL, { t: [records] }, options));
  folded(written);
  const { chunkRecords = 1 } = options;
  for (const group of [0, 1, 2]) {
    const expected: unknown[][] = [];
    let last: unknown[] | undefined;
    for (let end = chunkRecords; end < changes.length + chunkRecords; end += chunkRecords) {
      const rows = [...tableAfter(changes.slice(0, end)).values()].filter(({ g }) => g === group);
      const result = rows.length > 0 ? [group, ...AGGREGATES.map(([, , model]) => model(rows))] : undefined;
      if (JSON.stringify(result) === JSON.stringify(last)) continue;
      expected.push(...(last ? [['-', ...last]] : []), ...(result ? [['+', ...result]] : []));
      last = result;
    }
    expect(written.filter(([, g]) => g === group)).toEqual(expected);
  }
}
