import { describe, expect, it } from 'vitest';
import { CpuBackend } from '../../../src/compute/cpu/backend.js';
import { records, table } from '../../sql/support.js';
import { expectModelsResults } from './aggregate-model.js';
import { changelog, debezium, folded, KEY, put, remove, run } from './support.js';

const cpu = new CpuBackend();

function over(columns: string, results: string, query: string) {
  return `${debezium('t', `id INT, ${columns}, ${KEY}`)}${debezium('out', results)}INSERT INTO out ${query}`;
}

it("gives a model's results as rows come, change and go, in small groups and a large one", () =>
  expectModelsResults(cpu, 1, 250, { chunkRecords: 25 }));

it('leaves no trace of a retracted float', async () => {
  const values = [0.1, 1e300, -1e-300, 'Infinity', 'NaN', 3e15];
  const changes = [
    ...values.map((x, id) => put({ id, x })),
    remove(4),
    remove(3),
    remove(1),
    remove(5),
    remove(0),
  ];
  const written = changelog(
    await run(cpu, over('x DOUBLE', 's DOUBLE', 'SELECT SUM(x) FROM t'), { t: [changes] }),
  );
  expect(written.flatMap(([sign, sum]) => (sign === '+' ? [sum] : []))).toEqual([
    0.1,
    1e300,
    'Infinity',
    'NaN',
    'Infinity',
    1e300,
    3e15 + 0.1,
    0.1,
    -1e-300,
  ]);
});

it('retracts from averages, variances and percentiles', async () => {
  const sql = over(
    'x DOUBLE, d DECIMAL(5, 1)',
    'a DECIMAL(38, 6), v DOUBLE, p DOUBLE',
    'SELECT AVG(d), VAR_SAMP(x), PERCENTILE(x, 0.5) FROM t',
  );
  const changes = [1, 3, 100, 5].map((x, id) => put({ id, x, d: x + 0.5 }));
  expect(folded(changelog(await run(cpu, sql, { t: [[...changes, remove(2)]] })))).toEqual(['[3.5,4,3]']);
});

it('keeps a distinct row until its last copy goes', async () => {
  const changes = [put({ id: 1, s: 'a' }), put({ id: 2, s: 'a' }), remove(1), put({ id: 2, s: null })];
  const written = changelog(
    await run(cpu, over('s STRING', 's STRING', 'SELECT DISTINCT s FROM t'), { t: [changes] }),
  );
  expect([written[0], ...written.slice(1).sort()]).toEqual([
    ['+', 'a'],
    ['+', null],
    ['-', 'a'],
  ]);
});

describe('with a TTL', () => {
  const script = (columns: string, results: string, query: string) =>
    `SET 'table.exec.state.ttl' = '3s';${table('t', columns)}${debezium('out', results)}INSERT INTO out ${query}`;
  const ofKey = (key: number, written: unknown[][]) => written.filter(([, k]) => k === key).join(' ');

  it.each([undefined, 2, 3])(
    'retracts a group that expires, which then starts afresh (restores: %s)',
    async (restoreEvery) => {
      const sql = script('k INT', 'k INT, n BIGINT', 'SELECT k, COUNT(*) FROM t GROUP BY k');
      const rows = records(...[1, 2, 1, ...Array(20).fill(2), 1].map((k) => ({ k })));
      const written = changelog(await run(cpu, sql, { t: [rows] }, { roundMs: 1000, restoreEvery }));
      expect(ofKey(1, written)).toBe('+,1,1 -,1,1 +,1,2 -,1,2 +,1,1');
      expect(folded(written)).toEqual(['[1,1]', '[2,21]']);
    },
  );

  it('forgets the values of a large group', async () => {
    const sql = script('k INT, v INT', 'k INT, n BIGINT', 'SELECT k, COUNT(DISTINCT v) FROM t GROUP BY k');
    const chunk = (k: number, first: number) =>
      Array.from({ length: 300 }, (_, at) => ({ k, v: first + at }));
    const rows = [
      chunk(1, 0),
      chunk(1, 200),
      chunk(2, 0),
      chunk(2, 0),
      chunk(2, 0),
      chunk(1, 0),
      chunk(1, 100),
    ].flat();
    const written = changelog(
      await run(cpu, sql, { t: [records(...rows)] }, { roundMs: 1000, chunkRecords: 300 }),
    );
    expect(ofKey(1, written)).toBe('+,1,300 -,1,300 +,1,500 -,1,500 +,1,300 -,1,300 +,1,400');
  });

  it("retracts a key's last row", async () => {
    const sql = script(
      'k INT, v INT, p AS PROCTIME()',
      'k INT, v INT',
      'SELECT k, v FROM t QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY p DESC) = 1',
    );
    const rows = records(...[1, 1, 2, 2, 2, 2].map((k, v) => ({ k, v })));
    expect(ofKey(1, changelog(await run(cpu, sql, { t: [rows] }, { roundMs: 1000 })))).toBe(
      '+,1,0 -,1,0 +,1,1 -,1,1',
    );
  });
});
