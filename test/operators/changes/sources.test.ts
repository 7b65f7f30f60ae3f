import { describe, expect, it } from 'vitest';
import { CpuBackend } from '../../../src/compute/cpu/backend.js';
import { timeSchema, wrapped } from '../../formats/debezium-support.js';
import { table } from '../../sql/support.js';
import { change, changelog, debezium, folded, KEY, put, remove, run, truncate } from './support.js';

const cpu = new CpuBackend();
const COLUMNS = 'id INT, name STRING';
const GAP = '__debezium_unavailable_value';

function copy(columns: string, key = `, ${KEY}`, options = '') {
  return `${debezium('t', columns + key, options)}${debezium('out', columns)}INSERT INTO out SELECT * FROM t`;
}

async function changesOf(records, sql = copy(COLUMNS), options = {}) {
  return changelog(await run(cpu, sql, { t: [records] }, options));
}

const row = (id: number, name: string | null) => ({ id, name });

describe("a table of Debezium's changes", () => {
  it('needs no before, and emits nothing for a duplicate', async () => {
    const records = [put(row(1, 'a')), put(row(1, 'b')), put(row(1, 'b')), remove(1), remove(1), remove(2)];
    expect(await changesOf(records)).toEqual([
      ['+', 1, 'a'],
      ['-', 1, 'a'],
      ['+', 1, 'b'],
      ['-', 1, 'b'],
    ]);
  });

  it('moves a row whose key changes', async () => {
    const records = [put(row(1, 'a')), change('u', row(1, 'a'), row(2, 'a'))];
    expect(folded(await changesOf(records))).toEqual(['[2,"a"]']);
  });

  it("applies a delete without a before to its record's key", async () => {
    const bare = change('d', null, null);
    const records = [
      put(row(1, 'a')),
      put(row(2, 'b')),
      { key: '{"id":1}', value: bare },
      { key: '{"id":1}', value: null },
    ];
    expect(folded(await changesOf(records))).toEqual(['[2,"b"]']);
    await expect(changesOf([bare])).rejects.toThrow(`has no "before", and its record's key cannot be read`);
  });

  it.each([1, 2, 100])(
    'keeps a value that an update left out (%i records at a time)',
    async (chunkRecords) => {
      const records = [
        put({ id: 1, a: 'a1', b: 'b1', n: 1 }),
        put({ id: 1, a: GAP, b: 'b2', n: 2 }),
        put({ id: 1, a: null, b: GAP, n: 3 }),
        put({ id: 2, a: 'x', b: 'y', n: 0 }),
        ...Array.from({ length: 30 }, (_, at) => put({ id: 1, a: GAP, b: GAP, n: 4 + at })),
      ];
      const changes = await changesOf(records, copy('id INT, a STRING, b STRING, n INT'), {
        chunkRecords,
        restoreEvery: 5,
      });
      expect(folded(changes)).toEqual(['[1,null,"b2",33]', '[2,"x","y",0]']);
    },
  );

  it.each([[[]], [[put(row(1, 'old')), remove(1)]], [[put(row(1, 'old')), truncate()]]])(
    'refuses a value that was left out of a new row (%#)',
    async (earlier) => {
      await expect(changesOf([...earlier, put(row(1, GAP))])).rejects.toThrow('REPLICA IDENTITY FULL');
    },
  );

  it.each([1, 3, 100])('is emptied by a truncate (%i records at a time)', async (chunkRecords) => {
    const old = Array.from({ length: 20 }, (_, id) => put(row(id, 'old')));
    const later = Array.from({ length: 20 }, (_, at) => put(row(3, `new ${at}`)));
    const changes = await changesOf([...old, truncate(), put(row(30, 'new')), ...later], undefined, {
      chunkRecords,
      restoreEvery: 7,
    });
    expect(folded(changes)).toEqual(['[3,"new 19"]', '[30,"new"]']);
  });

  it("orders a truncate and other partitions' changes by the database's time and log", async () => {
    const at = (ts_ms: number, lsn: number) => ({ ts_ms, lsn });
    const partitions = [
      [
        put(row(1, 'before'), at(5, 1)),
        put(row(2, 'same transaction, after'), at(10, 9)),
        put(row(3, 'after'), at(11, 10)),
      ],
      [put(row(4, 'before'), at(5, 2)), truncate(at(10, 8))],
      [
        remove(7),
        remove(7),
        put(row(5, 'before, and late'), at(6, 3)),
        put(row(6, 'same transaction'), at(10, 7)),
      ],
    ];
    const changes = changelog(await run(cpu, copy(COLUMNS), { t: partitions }));
    expect(folded(changes)).toEqual(['[2,"same transaction, after"]', '[3,"after"]']);
  });

  it('keeps its rows through a truncate that the job skips', async () => {
    const sql = copy(COLUMNS, `, ${KEY}`, ", 'debezium-json.skip' = 'truncate'");
    expect(await changesOf([put(row(1, 'a')), truncate()], sql)).toEqual([['+', 1, 'a']]);
  });

  it("reads PostgreSQL's infinities as the last and the first time", async () => {
    const schema = {
      at: timeSchema('MicroTimestamp'),
      zoned: timeSchema('ZonedTimestamp', 'string'),
      d: timeSchema('Date', 'int32'),
    };
    const record = (id: number, at: string, zoned: string, d: number) =>
      wrapped(schema, { op: 'c', after: { id, at: 'AT', zoned, d } }).replace('"AT"', at);
    const records = [
      record(1, '9223372036825200000', 'infinity', -2147472692),
      record(2, '-9223372036832400000', '-infinity', -2147472691),
    ];
    expect(await changesOf(records, copy('id INT, `at` TIMESTAMP(3), zoned TIMESTAMP(3), d DATE'))).toEqual([
      ['+', 1, '9999-12-31 23:59:59.999', '9999-12-31 23:59:59.999', '9999-12-31'],
      ['+', 2, '0001-01-01 00:00:00', '0001-01-01 00:00:00', '0001-01-01'],
    ]);
  });
});

describe('a table without a key', () => {
  const keyless = copy(COLUMNS, '');

  it('holds each row as often as it was inserted', async () => {
    const [a, b] = [row(1, 'a'), row(1, null)];
    const records = [
      change('c', null, a),
      change('c', null, a),
      change('c', null, a),
      change('u', a, b),
      change('u', b, b),
      change('d', a, null),
      null,
    ];
    for (const chunkRecords of [1, 100])
      expect(folded(await changesOf(records, keyless, { chunkRecords }))).toEqual(['[1,"a"]', '[1,null]']);
  });

  it.each([
    [put(row(1, 'a')), 'declare its PRIMARY KEY'],
    [truncate(), 'a truncate cannot be applied'],
  ])('refuses a change that does not say what it takes away (%#)', async (record, message) => {
    await expect(changesOf([record], keyless)).rejects.toThrow(message);
  });
});

it('reads upsert-kafka as a table, with tombstones', async () => {
  const sql = `${table('t', `${COLUMNS}, ${KEY}`)}${debezium('out', COLUMNS)}INSERT INTO out SELECT * FROM t`;
  const records = [
    JSON.stringify(row(1, 'a')),
    JSON.stringify(row(1, 'b')),
    { key: '{"id":1}', value: null },
  ];
  expect(await changesOf(records, sql)).toEqual([
    ['+', 1, 'a'],
    ['-', 1, 'a'],
    ['+', 1, 'b'],
    ['-', 1, 'b'],
  ]);
});
