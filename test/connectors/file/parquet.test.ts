import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { asyncBufferFromFile, parquetReadObjects } from 'hyparquet';
import { expect, test } from 'vitest';
import { planJob } from '../../../src/topology/planner/planner.js';
import { planSql, table } from '../../sql/support.js';
import { BACKEND_KINDS, useBackends } from '../../support/backends.js';
import { runOnDisk } from './run-on-disk.js';
import { scratchPath } from './scratch.js';

const backends = useBackends();
const at = (path: string, format: string) =>
  `WITH ('connector' = 'filesystem', 'path' = '${path}', 'format' = '${format}')`;

/** Gives the rows of each file in the folder. */
async function copy(kind: string, columns: string, lines: string[], folder: string, partitions = '') {
  const input = scratchPath('in.jsonl');
  writeFileSync(input, lines.join('\n'));
  await runOnDisk(
    backends[kind],
    planSql(`CREATE TABLE input (${columns}) ${at(input, 'json')};
      CREATE TABLE output (${columns}) ${partitions} ${at(folder, 'parquet')};
      INSERT INTO output SELECT * FROM input`),
  );
  const names = (readdirSync(folder, { recursive: true }) as string[]).filter((name) => name.includes('.'));
  const read = async (name: string) =>
    parquetReadObjects({ file: await asyncBufferFromFile(join(folder, name)), utf8: false });
  return Object.fromEntries(await Promise.all(names.map(async (name) => [name, await read(name)])));
}

test.each(BACKEND_KINDS)('values of each type are written on the %s backend', async (kind) => {
  const columns = `id INT NOT NULL, \`größe, in m\` BIGINT, ok BOOLEAN, f FLOAT, x DOUBLE, s STRING, raw BYTES, d DATE,
    ts TIMESTAMP(3), price DECIMAL(6, 2), tags ARRAY<STRING>, sizes MAP<STRING, INT>,
    place ROW<city STRING, spot ROW<lat INT NOT NULL>>, items ARRAY<ROW<sku STRING, n INT>>`;
  const full =
    `{"id":1,"größe, in m":-9223372036854775808,"ok":true,"f":1.5,"x":0.1,"s":"東京","raw":"AP8=","d":"1969-12-31",
    "ts":"2026-03-01 10:30:00.5","price":-9999.5,"tags":["a",null],"sizes":{"m":2,"s":null},
    "place":{"city":"Oslo","spot":{"lat":59}},"items":[{"sku":"k","n":null},null]}`.replaceAll('\n', '');
  const empty = '{"id":3,"s":"","tags":[],"sizes":{},"place":{},"items":[]}';
  const files = await copy(kind, columns, [full, '{"id":2}', empty], scratchPath('out'));
  const [first, ...others] = files['part-0-0.parquet'];
  expect(first).toEqual({
    id: 1,
    'größe, in m': -(2n ** 63n),
    ok: true,
    f: 1.5,
    x: 0.1,
    s: '東京',
    raw: Uint8Array.of(0, 255),
    d: new Date('1969-12-31'),
    ts: new Date('2026-03-01T10:30:00.5Z'),
    price: -9999.5,
    tags: ['a', null],
    sizes: { m: 2, s: null },
    place: { city: 'Oslo', spot: { lat: 59 } },
    // This reader gives an absent row as undefined.
    items: [{ sku: 'k', n: null }, undefined],
  });
  const given = (row: object) => JSON.stringify(row, (_, value) => value ?? undefined);
  expect(others.map(given)).toEqual(['{"id":2}', empty]);
});

test("partitions have files of their own, and a run replaces the last one's", async () => {
  const folder = scratchPath('log');
  const write = (...cities: string[]) =>
    copy(
      'cpu',
      'id INT, city STRING',
      cities.map((city, id) => JSON.stringify({ id, city })),
      folder,
      'PARTITIONED BY (city)',
    );
  expect(await write('a', 'b', 'a')).toEqual({
    'city=a/part-0-0.parquet': [{ id: 0 }, { id: 2 }],
    'city=b/part-0-1.parquet': [{ id: 1 }],
  });
  expect(await write('b')).toEqual({ 'city=b/part-0-0.parquet': [{ id: 0 }] });
});

test('tables with different columns cannot share a folder', () => {
  const folder = at(scratchPath('out'), 'parquet');
  const script = `CREATE TABLE a (n INT) ${folder}; CREATE TABLE b (m INT) ${folder};
    INSERT INTO a SELECT 1; INSERT INTO b SELECT 2`;
  expect(() => planSql(script)).toThrow('different columns');
  expect(() => planSql(script.replace('m INT', 'n INT'))).not.toThrow();
});

const TABLES = `${table('a', 'n BIGINT')} CREATE TABLE p (n BIGINT) ${at('p', 'parquet')};`;

test.each([
  [`${TABLES} SELECT * FROM p`, 'Reading Parquet'],
  [`${TABLES} INSERT INTO p SELECT COUNT(*) FROM a`, 'can only be appended to'],
  [`${TABLES} INSERT INTO a /*+ OPTIONS('format' = 'parquet') */ SELECT 1`, 'a format of files'],
])('mistake %# is explained', (script, message) => {
  expect(() => planJob(planSql(script))).toThrow(message);
});
