import { expect, it } from 'vitest';
import { CpuBackend } from '../../../src/compute/cpu/backend.js';
import { records, table } from '../../sql/support.js';
import { changelog, debezium, folded, KEY, put, remove, run } from './support.js';

const cpu = new CpuBackend();
const OUT = debezium('out', 'k INT, path STRING, ns ARRAY<INT>, counts MULTISET<STRING>');
const LISTS = 'k, LISTAGG(DISTINCT s) AS path, ARRAY_AGG(n) AS ns, COLLECT(s) AS counts FROM t GROUP BY k';
const ROWS = [
  { id: 1, k: 1, s: 'b', n: 256 },
  { id: 2, k: 1, s: 'c', n: null },
  { id: 3, k: 1, s: 'a', n: 1 },
  { id: 4, k: 1, s: 'b', n: 1 },
  { id: 5, k: 2, s: null, n: 7 },
];
const finalRows = async (sql: string, input: string[]) =>
  folded(changelog(await run(cpu, sql, { t: [input] }, { restoreEvery: 5 }))).map((row) => JSON.parse(row));

it('lists the values that have not been retracted, in ascending order', async () => {
  const sql = `${debezium('t', `id INT, k INT, s STRING, n INT, ${KEY}`)}${OUT}INSERT INTO out SELECT ${LISTS}`;
  const changes = [...ROWS.map((row) => put(row)), put({ id: 6, k: 3, s: 'x' }), remove(6), remove(2)];
  expect(await finalRows(sql, changes)).toEqual([
    [1, 'a,b', [1, 1, 256], { a: 1, b: 2 }],
    [2, null, [7], {}],
  ]);
});

it('keeps the order of arrival where only its own results are retracted', async () => {
  const sql = `${table('t', 'k INT, s STRING, n INT')}${OUT}INSERT INTO out
    SELECT k, MAX(path), MAX(ns), MAX(counts) FROM (SELECT ${LISTS}) GROUP BY k`;
  expect(await finalRows(sql, records(...ROWS))).toEqual([
    [1, 'b,c,a', [256, null, 1, 1], { a: 1, b: 2, c: 1 }],
    [2, null, [7], {}],
  ]);
});
