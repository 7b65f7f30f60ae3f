import { describe, expect, it } from 'vitest';
import { CpuBackend } from '../../../src/compute/cpu/backend.js';
import { NO_WATERMARK } from '../../../src/data/time.js';
import { json, kafka, t } from '../../../src/index.js';
import { KeyedOperator } from '../../../src/operators/core/keyed-operator.js';
import { ALL_HASHES } from '../../../src/state/hash-range.js';
import { StateMemory } from '../../../src/state/state-memory.js';
import { planJob } from '../../../src/topology/planner/planner.js';
import { planSql, records, table } from '../../sql/support.js';
import { planOf, runJob, runLogical } from '../../support/run-job.js';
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

    const query = (select: string, columns = 'n BIGINT') =>
      `${table('t', 'id INT, x INT, f DOUBLE')}${table('out', `id INT, ${columns}, ${KEY}`)}INSERT INTO out ${select}`;
    const withX = (...xs: number[]) => ({ t: [records(...xs.map((x) => ({ id: 1, x, f: x / 10 })))] });

    it.each([undefined, 2])(
      'gets a key only when what it selects changes (restores: %s)',
      async (restoreEvery) => {
        const sql = query('SELECT id, MAX(x) / 10 + COUNT(*) / 100 FROM t GROUP BY id');
        expect(upserts(await run(cpu, sql, withX(5, 3, 7, 12, 12, 19, 20), { restoreEvery }))).toEqual([
          [1, 0],
          [1, 1],
          [1, 2],
        ]);
      },
    );

    it('compares nothing if it gets a count of all rows, which always changes', () => {
      const compares = (sql: string) => planJob(planSql(sql)).keyed[0].operator.unfold !== undefined;
      const counts = ['*', 'x', 'DISTINCT x'].map((it) =>
        query(`SELECT id, COUNT(${it}) FROM t GROUP BY id`),
      );
      expect([...counts, HAVING].map(compares)).toEqual([false, true, true, true]);
    });

    it('reports a row that fails once, and writes the next', async () => {
      const plan = planSql(query('SELECT id, 12 / SUM(x) FROM t GROUP BY id'));
      const inputs = { 'topic t': withX(1, -1, 1, 0).t };
      const result = await runLogical(cpu, { ...plan, badRecords: { kind: 'skip' } }, inputs, {
        chunkRecords: 1,
      });
      expect([upserts(result), result.counters.badRecords]).toEqual([
        [
          [1, 12],
          [1, 12],
        ],
        1,
      ]);
    });

    it('gets one tombstone for a group with a TTL, and none for a new or an expired one', async () => {
      const sql = `SET 'table.exec.state.ttl' = '5 s';${query('SELECT id, SUM(x) FROM t GROUP BY id HAVING SUM(x) BETWEEN 2 AND 3')}`;
      const rows = [1, 1, 0, 5, 1].map((x) => ({ id: 1, x }));
      const pause = Array(6).fill({ id: 2, x: 0 });
      const input = [records(...rows, ...pause, { id: 1, x: 1 }, { id: 1, x: 2 })];
      expect(upserts(await run(cpu, sql, { t: input }, { roundMs: 1000, restoreEvery: 5 }))).toEqual([
        [1, 2],
        ['delete', 1],
        [1, 3],
      ]);
    });

    describe('with a filter on a sum of floats', () => {
      const sql = query(
        'SELECT id, SUM(f) FROM t GROUP BY id HAVING SUM(f) BETWEEN 0.15 AND 0.45',
        's DOUBLE',
      );
      const input = withX(1, 0, 1, 0, 2, 1, ...Array(20).fill(1));
      const expected = [
        [1, 0.2],
        [1, 0.4],
        ['delete', 1],
      ];

      it('gets one tombstone', async () => expect(upserts(await run(cpu, sql, input))).toEqual(expected));

      it('may get it again after a restart, but not in between', async () => {
        const result = await run(cpu, sql, input, { restoreEvery: 20 });
        expect(result.restores).toBeGreaterThan(0);
        expect(upserts(result)).toEqual([...expected, ...Array(result.restores).fill(['delete', 1])]);
      });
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

describe('an upsert sink after a keep-last', () => {
  const Order = t.row({ id: t.int32, status: t.string, ts: t.timestamp });
  const lastOf = (steps, ttl?: '10ms') => (env) =>
    steps(
      env
        .from(kafka('in', json(Order)), { eventTime: 'ts' })
        .keyBy('id')
        .keepLast({ ttl }),
    ).to(kafka('out'));
  const statuses = (rows) => rows.select(({ id, status }) => ({ id, status }));
  const open = (rows) => statuses(rows.filter(({ status }) => status.ne('done')));
  const inputOf = (...rows: [number, string, number?][]) => [
    rows.map(([id, status, ts], at) => JSON.stringify({ id, status, ts: ts ?? at })),
  ];
  const input = inputOf(
    [1, 'done'],
    [1, 'done'],
    [1, 'a'],
    [1, 'a'],
    [1, 'b'],
    [1, 'done'],
    [1, 'done'],
    [1, 'b'],
  );

  it.each([{}, { chunkRecords: 1 }, { chunkRecords: 3, restoreEvery: 3, sizes: { rowsPerFiring: 1 } }])(
    'gets each change once (%j)',
    async (options) => {
      expect(upserts(await runJob(cpu, lastOf(open), input, options))).toEqual([
        [1, 'a'],
        [1, 'b'],
        ['delete', 1],
        [1, 'b'],
      ]);
      expect(
        upserts(await runJob(cpu, lastOf(statuses), input, options)).map(([, status]) => status),
      ).toEqual(['done', 'a', 'b', 'done', 'b']);
    },
  );

  it('gets a record that was sent twice once, from no state if it has the time', async () => {
    const whole = lastOf((rows) => rows);
    const written = upserts(
      await runJob(cpu, whole, inputOf([1, 'a', 5], [1, 'a', 5], [1, 'a', 6]), { chunkRecords: 1 }),
    );
    expect(written.map(([, , ts]) => ts.slice(-4))).toEqual(['005Z', '006Z']);
    expect(planOf(whole).keyed[0].operator.tables[0].retainMs).toBe(0);
  });

  it('gets a tombstone for a key that the TTL has let it forget', async () => {
    const rows = inputOf([1, 'a', 0], [2, 'a', 50], [2, 'a', 51], [1, 'done', 60], [1, 'done', 61]);
    expect(upserts(await runJob(cpu, lastOf(open, '10ms'), rows, { chunkRecords: 1 }))).toEqual([
      [1, 'a'],
      [2, 'a'],
      ['delete', 1],
    ]);
  });

  it('trusts only the rows that were kept since its cursor or its savepoint began to say so', () => {
    const plan = planOf(lastOf(open)).keyed[0].operator;
    const memory = new StateMemory(cpu, { deviceBytes: 2 ** 20, hostBytes: 0, spillDirectory: '' });
    const start = { memory, range: ALL_HASHES, shards: undefined, rowsPerFiring: 1, batchRows: 1 };
    const since = (cursor, firedRanges = []) =>
      new KeyedOperator(plan, { ...start, cursor, firedRanges }).cursor.retention?.since;
    const [done, target] = [7, 9].map((at) => ({ at, watermarkMs: at, clockMs: 0 }));
    const retention = { name: plan.retention, since: 3 };
    expect(since(undefined)).toBe(NO_WATERMARK);
    expect(since({ done, retention })).toBe(3);
    expect(since({ done, retention: { ...retention, name: 'another TTL' } })).toBe(7);
    expect(since({ done, round: { target, hash: 0, skip: 1 } })).toBe(9);
    expect(since(undefined, [{ ...ALL_HASHES, doneThrough: 7 }])).toBe(7);
    expect(since(undefined, [{ ...ALL_HASHES, doneThrough: 7, retention }])).toBe(3);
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
