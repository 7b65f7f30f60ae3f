import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { MAX_RECORD_BYTES } from '../../src/data/limits.js';
import { t, type Shape, type Type } from '../../src/data/schema.js';
import type { Value } from '../../src/data/types.js';
import { avro } from '../../src/formats/avro/avro.js';
import { useBackends } from '../support/backends.js';
import { decimalBytes } from '../support/values.js';
import { oracleOf } from './avro-oracle.js';
import { decodeOnBoth, encode, resultsOf, rowTypeOf } from './support.js';

const backends = useBackends();
const UUID = '00112233-4455-6677-8899-aabbccddeeff';
const FIXED_UUID = { type: 'fixed', name: 'Id', size: 16, logicalType: 'uuid' };
const UUID_BYTES = Buffer.from(UUID.replaceAll('-', ''), 'hex');

const logical = (type: string, logicalType: string, more = {}) => ({ type, logicalType, ...more });
const decimal = (precision: number, scale: number) => logical('bytes', 'decimal', { precision, scale });
const schemaOf = (type: unknown) => ({ type: 'record', name: 'Test', fields: [{ name: 'v', type }] });
const outOfRange = (type: string) => `refused: field "v" is out of range for ${type}`;

function read(writer: unknown, type: Type<Shape>, values: readonly unknown[]) {
  const oracle = oracleOf(schemaOf(writer));
  const records = values.map((v) => oracle.toBuffer({ v }));
  return decodeOnBoth(
    backends,
    avro({ schema: schemaOf(writer) }).codec,
    rowTypeOf(t.row({ v: type })),
    records,
  );
}

describe('reading', () => {
  it.each<[string, unknown, Type<Shape>, unknown[], Value[]]>([
    [
      'a date',
      logical('int', 'date'),
      t.timestamp,
      [20_513, -1, 2 ** 31 - 1],
      [Date.UTC(2026, 2, 1), Date.UTC(1969, 11, 31), outOfRange('timestamp')],
    ],
    ['a date as its days', logical('int', 'date'), t.int32, [20_513], [20_513]],
    ['a time in milliseconds', logical('int', 'time-millis'), t.int32, [86_399_999], [86_399_999]],
    ['a time in microseconds', logical('long', 'time-micros'), t.int64, [86_399_999_999n], [86_399_999_999n]],
    ['local milliseconds', logical('long', 'local-timestamp-millis'), t.timestamp, [-5n], [-5]],
    ['local microseconds', logical('long', 'local-timestamp-micros'), t.timestamp, [-5n], [-1]],
    [
      'nanoseconds',
      logical('long', 'timestamp-nanos'),
      t.timestamp,
      [1772409510123999999n, -1n, -1_000_000n, -(2n ** 63n)],
      [1772409510123, -1, -1, -9223372036855],
    ],
    [
      "Debezium's microseconds",
      { type: 'long', 'connect.name': 'io.debezium.time.MicroTimestamp' },
      t.timestamp,
      [1999n],
      [1],
    ],
    [
      "Debezium's zoned times",
      { type: 'string', 'connect.name': 'io.debezium.time.ZonedTimestamp' },
      t.timestamp,
      ['1970-01-01T01:00:00.123456+01:00', 'infinity', ''],
      [123, ...Array(2).fill('refused: field "v" is not a valid timestamp')],
    ],
    ['a UUID in a string', logical('string', 'uuid'), t.string, [UUID], [UUID]],
    [
      'a UUID in a fixed',
      [FIXED_UUID, 'null'],
      t.string.nullable(),
      [UUID_BYTES, null, Buffer.alloc(16, 0xf9)],
      [UUID, null, 'f9f9f9f9-f9f9-f9f9-f9f9-f9f9f9f9f9f9'],
    ],
    ['an invalid decimal as its bytes', decimal(2, 3), t.bytes, [Buffer.of(1)], [Uint8Array.of(1)]],
    [
      'a decimal at a smaller scale',
      decimal(9, 3),
      t.decimal(3, 1),
      [1249n, 1250n, -1250n, -49n, 99_950n].map(decimalBytes),
      [12n, 13n, -13n, 0n, outOfRange('decimal(3, 1)')],
    ],
  ])('%s, on the GPU', async (_, writer, type, values, expected) => {
    const outcome = await read(writer, type, values);
    expect(resultsOf(outcome)).toEqual(expected);
    expect(outcome.hostDecoded).toBe(outcome.rejections.length);
  });

  it('several UUIDs of a record, and those of an array', async () => {
    const writer = {
      type: 'record',
      name: 'Ids',
      fields: Object.entries({ a: FIXED_UUID, b: 'Id', c: { type: 'array', items: 'Id' } }).map(
        ([name, type]) => ({
          name,
          type,
        }),
      ),
    };
    const [zero, ZERO] = [Buffer.alloc(16), UUID.replaceAll(/\w/g, '0')];
    const { rows, hostDecoded } = await read(
      writer,
      t.row({ a: t.string, b: t.string, c: t.array(t.string) }),
      [
        { a: UUID_BYTES, b: zero, c: [] },
        { a: zero, b: UUID_BYTES, c: [] },
        { a: zero, b: zero, c: [UUID_BYTES, zero] },
      ],
    );
    expect(rows).toEqual([
      [UUID, ZERO, [], 0],
      [ZERO, UUID, [], 1],
      [ZERO, ZERO, [UUID, ZERO], 2],
    ]);
    expect(hostDecoded).toBe(1);
  });

  it.each([
    [0, 38],
    [2, 3],
    [10, 4],
    [30, 2],
    [60, 0],
  ])('decimals of any width from the scale %i at the scale %i', async (from, to) => {
    const anyWidth = fc.integer({ min: 0, max: 64 }).chain((digits) => {
      const limit = 10n ** BigInt(digits);
      return fc.oneof(fc.bigInt(-limit, limit), fc.constantFrom(limit - 1n, -limit, limit / 2n));
    });
    const values = [-(2n ** 127n), 2n ** 127n - 1n, 0n, ...fc.sample(anyWidth, { seed: 13, numRuns: 400 })];
    // By way of the digits, as on paper.
    const expected = values.map((value) => {
      const digits = '0'.repeat(70) + String(value).replace('-', '') + '0'.repeat(to + 1);
      const size = BigInt(digits.slice(0, -from - 1)) + BigInt(digits.at(-from - 1)! >= '5');
      return size >= 10n ** 38n ? outOfRange(`decimal(38, ${to})`) : value < 0n ? -size : size;
    });
    const outcome = await read(decimal(65, from), t.decimal(38, to), values.map(decimalBytes));
    expect(resultsOf(outcome)).toEqual(expected);
    const isLeft = (value: bigint, at: number) =>
      typeof expected[at] === 'string' || BigInt.asIntN(128, value) !== value;
    expect(outcome.hostDecoded).toBe(values.filter(isLeft).length);
  });
});

describe('writing', () => {
  it.each<[string, unknown, Type<Shape>, Value[], unknown[]]>([
    [
      'a date',
      logical('int', 'date'),
      t.timestamp,
      [-86_400_000, 86_400_000, 1],
      [-1, 1, 'has a time of day, which an Avro date cannot hold'],
    ],
    [
      'nanoseconds',
      logical('long', 'timestamp-nanos'),
      t.timestamp,
      [-5, Date.UTC(2263, 0)],
      [-5_000_000n, "is out of range for the Avro schema's timestamp-nanos"],
    ],
    [
      'a zoned time',
      { type: 'string', 'connect.name': 'io.debezium.time.ZonedTimestamp' },
      t.timestamp,
      [5],
      ['1970-01-01T00:00:00.005Z'],
    ],
    [
      'a fixed UUID',
      FIXED_UUID,
      t.string,
      [UUID.toUpperCase(), `g${UUID.slice(1)}`],
      [UUID_BYTES, 'is not a UUID'],
    ],
    ['a UUID', logical('string', 'uuid'), t.string, [UUID, 'x'], [UUID, 'is not a UUID']],
    [
      'a decimal at a larger scale',
      decimal(5, 3),
      t.decimal(9, 1),
      [-999n, 1000n],
      [decimalBytes(-99_900n), "is out of range for the Avro schema's decimal(5, 3)"],
    ],
  ])('%s', (_, writer, type, values, expected) => {
    const schema = schemaOf(writer);
    const { records, failures } = encode(
      avro({ schema }).codec,
      rowTypeOf(t.row({ v: type })),
      values.map((v) => ({ v })),
    );
    expect([
      ...records.map((record) => oracleOf(schema).fromBuffer(record).v),
      ...failures.map(({ reason }) => reason.replace('field "v" ', '')),
    ]).toEqual(expected);
  });
});

describe('limits', () => {
  it('refuses a value above the limit on size, and spares its neighbours', async () => {
    const values = [1, MAX_RECORD_BYTES, 2].map((size) => Buffer.alloc(size, 1));
    expect(resultsOf(await read('bytes', t.bytes, values))).toEqual([
      Uint8Array.of(1),
      `refused: the value has ${MAX_RECORD_BYTES + 4} bytes, and the limit is 16 MiB`,
      Uint8Array.of(1, 1),
    ]);
  });

  it('refuses a small array that would decode to a huge one', async () => {
    const wide = t.row(
      Object.fromEntries(Array.from({ length: 100 }, (_, at) => [`f${at}`, t.decimal(9, 0).nullable()])),
    );
    const items = { type: 'record', name: 'Item', fields: [{ name: 'on', type: 'boolean' }] };
    expect(
      resultsOf(await read({ type: 'array', items }, t.array(wide), [Array(40_000).fill({ on: true })])),
    ).toEqual(['refused: field "v" takes more than 64 MiB once decoded']);
  });
});
