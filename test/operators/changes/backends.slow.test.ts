import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { CpuBackend } from '../../../src/compute/cpu/backend.js';
import { table } from '../../sql/support.js';
import { useBackends } from '../../support/backends.js';
import { CountingBackend } from '../../support/counting-backend.js';
import { expectModelsResults } from './aggregate-model.js';
import { change, changelog, debezium, folded, KEY, put, remove, run, truncate, upserts } from './support.js';

const backends = useBackends();

describe("aggregates give a model's results", () => {
  it('in small steps', () => expectModelsResults(backends.cpu, 2, 300, { chunkRecords: 4 }));
  it('through restores', () =>
    expectModelsResults(backends.cpu, 3, 400, { chunkRecords: 20, restoreEvery: 11 }));
  it('when state has spilled', () =>
    expectModelsResults(backends.cpu, 4, 600, {
      chunkRecords: 60,
      budget: { deviceBytes: 2 ** 16, hostBytes: 2 ** 16 },
    }));
  it('on the GPU', () => expectModelsResults(backends.gpu, 5, 250, { chunkRecords: 50 }));
});

it('gives the same bits for sums of any doubles on both backends, so that a job may change its backend', async () => {
  const doubles = fc.sample(fc.double({ noNaN: true, noDefaultInfinity: true }), {
    seed: 6,
    numRuns: 600,
    unbiased: true,
  });
  const changes = doubles.flatMap((x, id) =>
    [x, -x / 3, x / 2 ** (id % 70)].map((each) => change('c', null, { g: id, x: each })),
  );
  const sql = `${debezium('t', 'g INT, x DOUBLE')}${debezium('out', 'g INT, s DOUBLE')}INSERT INTO out SELECT g, SUM(x) FROM t GROUP BY g`;
  const sumsOn = async (kind: 'cpu' | 'gpu') =>
    changelog(await run(backends[kind], sql, { t: [changes] }, { chunkRecords: Infinity }));
  const sums = await sumsOn('gpu');
  expect(sums).toEqual(await sumsOn('cpu'));
  for (const [, id, sum] of sums as [string, number, number][]) {
    const x = doubles[id];
    const plain = x - x / 3 + x / 2 ** (id % 70);
    if (Number.isFinite(plain) && typeof sum === 'number')
      expect(Math.abs(sum - plain)).toBeLessThanOrEqual(Math.abs(plain) * 1e-15);
  }
});

it('fills gaps, applies a truncate and writes upserts under another key on the GPU', async () => {
  const sql = `${debezium('t', `id INT, name STRING, n INT, ${KEY}`)}${table('out', `id STRING, n INT, ${KEY}`)}INSERT INTO out SELECT name, n FROM t`;
  const changes = [
    put({ id: 1, name: 'a', n: 1 }),
    put({ id: 1, name: '__debezium_unavailable_value', n: 2 }),
    truncate(),
    put({ id: 2, name: 'b', n: 3 }),
    remove(2),
  ];
  expect(upserts(await run(backends.gpu, sql, { t: [changes] }))).toEqual([
    ['a', 1],
    ['a', 2],
    ['delete', 'a'],
    ['b', 3],
    ['delete', 'b'],
  ]);
});

it.each([
  [
    'an aggregate',
    'SELECT id, MAX(n) FROM t GROUP BY id HAVING MAX(n) BETWEEN 2 AND 3 AND SUM(n * 0.5e0) > 0',
  ],
  [
    'a keep-last',
    'SELECT id, n FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY id ORDER BY ts DESC) AS r FROM t) WHERE r = 1 AND n BETWEEN 2 AND 3',
  ],
])('writes only the changes of %s on the GPU', async (_, query) => {
  const sql = `${table('t', 'id INT, n INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts')}${table('out', `id INT, n INT, ${KEY}`)}INSERT INTO out ${query}`;
  const rows = [1, 2, 2, 3, 4, 5].map((n, at) => JSON.stringify({ id: 1, n, ts: `2026-01-01 00:00:0${at}` }));
  expect(upserts(await run(backends.gpu, sql, { t: [rows] }))).toEqual([
    [1, 2],
    [1, 3],
    ['delete', 1],
  ]);
});

it('does as little work for a change to a group of 100,000 rows as to one of 10,000', async () => {
  const sql = `${debezium('t', `id INT, n INT, ${KEY}`)}${debezium('out', 'low INT, kinds BIGINT, total BIGINT')}
    INSERT INTO out SELECT MIN(n), COUNT(DISTINCT n), SUM(CAST(n AS BIGINT)) FROM t`;
  const STEPS = 21;
  const usualWork = async (size: number) => {
    const backend = new CountingBackend();
    const rounds: number[] = [];
    const stored = Array.from({ length: size }, (_, id) => put({ id, n: id }));
    const minimums = Array.from({ length: STEPS }, (_, id) => remove(id));
    const result = await run(
      backend,
      sql,
      { t: [[...stored, ...minimums]] },
      { firstChunkRecords: size, inspect: () => rounds.push(backend.rows) },
    );
    expect(JSON.parse(folded(changelog(result))[0]).slice(0, 2)).toEqual([STEPS, size - STEPS]);
    const work = rounds.slice(1).map((rows, at) => rows - rounds[at]);
    return work.sort((a, b) => a - b)[STEPS >> 1];
  };
  expect(await usualWork(100_000)).toBeLessThan(2 * (await usualWork(10_000)));
});

it.each(['cpu', 'gpu'])('restores a group that fits a buffer only once, on the %s', async (kind) => {
  const columns = 'low INT, high STRING, kinds BIGINT, halves DOUBLE, median DOUBLE';
  const sql = `${debezium('t', `id INT, n INT, ${KEY}`)}${debezium('out', columns)}
    INSERT INTO out SELECT MIN(n), MAX(CAST(n AS STRING)), COUNT(DISTINCT n), SUM(DISTINCT CAST(n AS DOUBLE) / 2),
      PERCENTILE(n, 0.5) FROM t`;
  const stored = Array.from({ length: 4000 }, (_, id) => put({ id, n: id % 3000 }));
  const input = { t: [[...stored, ...Array.from({ length: 1200 }, (_, id) => remove(id))]] };
  const options = { chunkRecords: 400, restoreEvery: 5 };
  const small = Object.create(backends[kind], { maxBufferBytes: { value: 2 ** 21 } });
  const expected = changelog(await run(new CpuBackend(), sql, input, options));
  expect(JSON.parse(folded(expected)[0]).slice(0, 3)).toEqual([0, '999', 2800]);
  expect(folded(changelog(await run(small, sql, input, options)))).toEqual(folded(expected));
});
