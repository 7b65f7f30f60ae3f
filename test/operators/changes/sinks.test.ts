import { describe, expect, it } from 'vitest';
import { CpuBackend } from '../../../src/compute/cpu/backend.js';
import { planJob } from '../../../src/topology/planner/planner.js';
import { planSql, records, table } from '../../sql/support.js';
import { changelog, debezium, KEY, put, remove, run, upserts } from './support.js';

const cpu = new CpuBackend();
const ORDERS = debezium('t', `id INT, customer INT, status STRING, ${KEY}`);
const order = (id: number, customer: number, status: string) => put({ id, customer, status });
const signaturesOf = (sql: string) => planJob(planSql(sql)).keyed.map(({ operator }) => operator.signature);

describe('an upsert sink', () => {
  it('gets a key only when its row changes, and a tombstone only for a key that it has', async () => {
    const sql = `${ORDERS}${table('out', `id INT, customer INT, ${KEY}`)}INSERT INTO out SELECT id, customer FROM t WHERE status <> 'draft'`;
    const changes = [
      order(1, 7, 'draft'),
      order(1, 8, 'draft'),
      order(1, 8, 'paid'),
      order(1, 8, 'sent'),
      order(1, 9, 'sent'),
      order(1, 9, 'draft'),
      remove(1),
    ];
    const result = await run(cpu, sql, { t: [changes] }, { sizes: { rowsPerFiring: 1 } });
    expect(upserts(result)).toEqual([
      [1, 8],
      [1, 9],
      ['delete', 1],
    ]);
    expect(signaturesOf(sql)).toHaveLength(1);
  });

  it('shows the row that changed last, of several with its key', async () => {
    const sql = `${ORDERS}${table('out', `id INT, latest INT, ${KEY}`)}INSERT INTO out SELECT customer, id FROM t`;
    const changes = [order(5, 7, ''), order(1, 7, ''), order(3, 7, ''), remove(1), remove(3), remove(5)];
    for (const restoreEvery of [undefined, 2])
      expect(upserts(await run(cpu, sql, { t: [changes] }, { restoreEvery }))).toEqual([
        [7, 5],
        [7, 1],
        [7, 3],
        [7, 5],
        ['delete', 7],
      ]);
  });

  describe('after a running aggregate', () => {
    const totals = (having: string) =>
      `${table('t', 'id INT, x DOUBLE')}${table('out', `id INT, n BIGINT, ${KEY}`)}INSERT INTO out SELECT id, COUNT(*) FROM t GROUP BY id ${having}`;
    const HAVING = totals('HAVING COUNT(*) BETWEEN 2 AND 3');

    it('gets one tombstone when a group leaves its HAVING', async () => {
      const rows = records(...Array(6).fill({ id: 1 }));
      expect(upserts(await run(cpu, HAVING, { t: [rows] }, { restoreEvery: 3 }))).toEqual([
        [1, 2],
        [1, 3],
        ['delete', 1],
      ]);
    });

    it('gets one tombstone when a group of many distinct values leaves it', async () => {
      const sql = totals('HAVING COUNT(DISTINCT x) < 350 AND AVG(id) = 1');
      const rows = records(...Array.from({ length: 500 }, (_, x) => ({ id: 1, x })));
      const written = upserts(
        await run(cpu, sql, { t: [rows] }, { firstChunkRecords: 280, chunkRecords: 30 }),
      );
      expect(written).toEqual([
        [1, 280],
        [1, 310],
        [1, 340],
        ['delete', 1],
      ]);
    });

    it('leaves the stored state as it is without HAVING', () => {
      expect(signaturesOf(HAVING)).toEqual(signaturesOf(totals('')));
    });

    it('can have another key', async () => {
      const sql = `${table('t', 'k INT')}${table('out', `id BIGINT, k INT, ${KEY}`)}INSERT INTO out SELECT COUNT(*), k FROM t GROUP BY k`;
      const written = upserts(await run(cpu, sql, { t: [records({ k: 9 }, { k: 9 })] }));
      expect([written[0], ...written.slice(1).sort()]).toEqual([
        [1, 9],
        [2, 9],
        ['delete', 1],
      ]);
    });
  });
});

describe('a changelog', () => {
  it('has a record for each copy of a row, through a union and UNNEST', async () => {
    const sql = `${debezium('t', `id INT, tags ARRAY<STRING>, ${KEY}`)}${table('s', 'tag STRING')}${debezium('out', 'tag STRING')}
      INSERT INTO out SELECT tag FROM t CROSS JOIN UNNEST(tags) AS u (tag) UNION ALL SELECT tag FROM s`;
    const topics = { t: [[put({ id: 1, tags: ['a', 'a'] }), remove(1)]], s: [records({ tag: 'a' })] };
    expect(changelog(await run(cpu, sql, topics)).join(' ')).toBe('+,a +,a +,a -,a -,a');
  });

  it('has the primary key as its key', async () => {
    const sql = `${ORDERS}${debezium('out', `id INT, n BIGINT, ${KEY}`)}INSERT INTO out SELECT customer, COUNT(*) FROM t GROUP BY customer`;
    const { messages } = await run(cpu, sql, { t: [[order(1, 7, ''), order(2, 7, '')]] });
    expect(
      messages('topic out').map(({ key, value }) => `${Buffer.from(key!)} ${Buffer.from(value!)}`),
    ).toEqual([
      '{"id":7} {"before":null,"after":{"id":7,"n":1},"op":"c"}',
      '{"id":7} {"before":{"id":7,"n":1},"after":null,"op":"d"}',
      '{"id":7} {"before":null,"after":{"id":7,"n":2},"op":"c"}',
    ]);
  });
});
