import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { t, type Shape, type Type } from '../../src/data/schema.js';
import type { Value } from '../../src/data/types.js';
import { avro } from '../../src/formats/avro/avro.js';
import { deriveSchema } from '../../src/formats/avro/derive.js';
import { seededRandom } from '../support/random.js';
import { anyLeafType, anyRowType, flattenRow, plainName, type NestedRow } from '../support/arbitraries.js';
import { useBackends } from '../support/backends.js';
import { decimalBytes } from '../support/values.js';
import { oracleOf, toAvsc } from './avro-oracle.js';
import { recordOf } from './avro-schemas.js';
import {
  anyCase,
  countRare,
  damaged,
  decodeAmongNeighbours,
  decodeOnBoth,
  encode,
  expectedRows,
  resultsOf,
  rowTypeOf,
  type Case,
  type RecordValue,
} from './support.js';

const backends = useBackends();
const TELLING_BYTES = Uint8Array.of(0, 1, 2, 3, 0x7f, 0x80, 0xfe, 0xff);
const MICROS = { type: 'long', logicalType: 'timestamp-micros' };
const SUIT = { type: 'enum', name: 'Suit', symbols: ['HEARTS', 'SPADES'] };
const FIXED_DECIMAL = {
  type: 'fixed',
  name: 'Money',
  size: 20,
  logicalType: 'decimal',
  precision: 6,
  scale: 2,
};
const LIST = recordOf({ next: ['null', 'List'] }, 'List');

function long(value: bigint | number) {
  return [...oracleOf({ type: 'long' }).toBuffer(BigInt(value))];
}

function writtenByAvsc({ rowType, rows }: Case) {
  const oracle = oracleOf(deriveSchema(rowType), true);
  return rows.map((row) => oracle.toBuffer(toAvsc(rowType, oracle, row)));
}

function read(schema: object, type: Type<Shape>, records: readonly RecordValue[]) {
  return decodeOnBoth(backends, avro({ schema }).codec, rowTypeOf(t.row({ v: type })), records);
}

async function readValues(writer: unknown, type: Type<Shape>, values: readonly unknown[]) {
  const schema = recordOf({ v: writer });
  const oracle = oracleOf(schema);
  const outcome = await read(
    schema,
    type,
    values.map((v) => oracle.toBuffer({ v })),
  );
  expect(outcome.hostDecoded).toBe(outcome.rejections.length);
  return resultsOf(outcome);
}

describe('a derived schema', () => {
  const { codec } = avro();
  const rowTypes = anyRowType(plainName, 2, anyLeafType());

  it('reads what avsc writes, on the GPU, and writes the same bytes', async () => {
    const property = fc.asyncProperty(anyCase(rowTypes, 20), async (testCase) => {
      const { rowType, rows, wanted } = testCase;
      const records = writtenByAvsc(testCase);
      const outcome = await decodeOnBoth(backends, codec, rowType, records, wanted);
      expect(outcome).toEqual({
        rows: expectedRows(testCase),
        rejections: [],
        hostDecoded: countRare(testCase, outcome.rows),
      });
      expect(encode(codec, rowType, rows)).toEqual({ records, failures: [] });
    });
    await fc.assert(property, { seed: 5, numRuns: 100, endOnFailure: true });
  });

  it('judges damaged records alike on both backends, and spares their neighbours', async () => {
    const seen = { accepted: 0, refused: 0 };
    const property = fc.asyncProperty(anyCase(rowTypes, 1), async (testCase) => {
      const [whole] = writtenByAvsc(testCase);
      const broken = damaged(whole, TELLING_BYTES, seededRandom(testCase.seed));
      const { rows, rejections, hostDecoded } = await decodeAmongNeighbours(
        backends,
        codec,
        testCase,
        whole,
        broken,
      );
      expect(hostDecoded).toBe(rejections.length + countRare(testCase, rows));
      // The cuts come first, and none is a record.
      expect(rejections.filter(({ record }) => record < 2 * whole.length)).toHaveLength(whole.length);
      seen.refused += rejections.length - whole.length;
      seen.accepted += broken.length - rejections.length;
    });
    await fc.assert(property, { seed: 6, numRuns: 60, endOnFailure: true });
    expect(Math.min(seen.accepted, seen.refused)).toBeGreaterThan(500);
  });
});

describe("a writer's schema", () => {
  const longs = [
    0n,
    -1n,
    2n ** 63n - 1n,
    -(2n ** 63n),
    2n ** 53n + 1n,
    2n ** 53n + 3n,
    ...fc.sample(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), { seed: 7, numRuns: 300 }),
  ];
  const floats = [
    NaN,
    -0,
    Infinity,
    2 ** -149,
    -(2 ** -127),
    2 ** -126,
    ...fc.sample(fc.float(), { seed: 8, numRuns: 300 }),
  ];
  const tie = 2n ** 60n + 2n ** 36n;

  it.each<[string, unknown, Type<Shape>, unknown[], Value[]]>([
    ['int as int64', 'int', t.int64, [-(2 ** 31)], [-(2n ** 31n)]],
    ['int as float32', 'int', t.float32, [2 ** 24 + 1, -3], [2 ** 24, -3]],
    ['long as float64', 'long', t.float64, longs, longs.map(Number)],
    [
      'long as float32',
      'long',
      t.float32,
      [tie, tie + 1n, -tie - 1n],
      [2 ** 60, 2 ** 60 + 2 ** 37, -(2 ** 60 + 2 ** 37)],
    ],
    ['float as float64', 'float', t.float64, floats, floats],
    ['string as bytes', 'string', t.bytes, ['é'], [Uint8Array.of(0xc3, 0xa9)]],
    [
      'bytes as string',
      'bytes',
      t.string,
      [Buffer.from('é'), Buffer.of(0xff)],
      ['é', 'refused: field "v" holds invalid UTF-8 or a lone surrogate'],
    ],
    ['fixed', { type: 'fixed', name: 'Two', size: 2 }, t.bytes, [Buffer.of(1, 2)], [Uint8Array.of(1, 2)]],
    [
      'a nullable enum, null last',
      [SUIT, 'null'],
      t.string.nullable(),
      ['SPADES', null, 'HEARTS'],
      ['SPADES', null, 'HEARTS'],
    ],
    [
      'micros, rounding down',
      MICROS,
      t.timestamp,
      [1772409510123999n, -1n, -1000n, 2n ** 62n],
      [1772409510123, -1, -1, 'refused: field "v" is out of range for timestamp'],
    ],
    [
      'a fixed decimal',
      FIXED_DECIMAL,
      t.decimal(4, 2),
      [
        Buffer.alloc(20, 0xff),
        Buffer.alloc(20).fill(1, 19),
        Buffer.alloc(20).fill(1, 0, 1),
        Buffer.alloc(20).fill(0x7f, 18),
      ],
      [-1n, 1n, ...Array(2).fill('refused: field "v" is out of range for decimal(4, 2)')],
    ],
    [
      'a union with branches that do not fit',
      ['null', 'string', 'int'],
      t.int32,
      [5, null, 'x'],
      [
        5,
        'refused: field "v" is null, but is not nullable',
        'refused: field "v" holds string, which cannot be read as int32',
      ],
    ],
  ])('reads %s', async (_, writer, type, values, expected) => {
    expect(await readValues(writer, type, values)).toEqual(expected);
  });

  it('matches fields by name and skips all others, whole or damaged', async () => {
    const schema = recordOf({
      tags: { type: 'map', values: { type: 'array', items: ['null', 'string', SUIT] } },
      last: 'Suit',
      list: LIST,
      nulls: { type: 'array', items: 'null' },
      first: recordOf({ flags: { type: 'array', items: 'boolean' }, id: 'long', rate: 'double' }, 'Inner'),
    });
    const whole = oracleOf(schema, true).toBuffer({
      tags: { a: [null, { string: 'x' }, { Suit: 'HEARTS' }], b: [] },
      last: 'SPADES',
      list: { next: { List: { next: null } } },
      nulls: [null, null],
      first: { flags: [true, false], id: 7n, rate: 0.5 },
    });
    const rowType = rowTypeOf(
      t.row({ first: t.row({ id: t.int64 }), absent: t.int32.nullable(), last: t.string }),
    );
    const rows = [{ first: { id: 7n }, absent: null, last: 'SPADES' }];
    const random = seededRandom(9);
    const broken = Array.from({ length: 30 }, () => damaged(whole, TELLING_BYTES, random)).flat();
    const testCase = { rowType, rows, wanted: [0, 1, 2], seed: 0 };
    const outcome = await decodeAmongNeighbours(
      backends,
      avro({ schema: JSON.stringify(schema) }).codec,
      testCase,
      whole,
      broken,
    );
    expect(outcome.rows[0]).toEqual([...flattenRow(rowType, rows[0]), 0]);
    expect(outcome.hostDecoded).toBe(outcome.rejections.length);
  });

  const arrayOf = (items: unknown) => ({ type: 'array', items });
  const nothing = recordOf({ a: 'null', b: { type: 'fixed', name: 'None', size: 0 } }, 'Nothing');
  it.each<[string, unknown, number[], string | undefined]>([
    ['a huge count of empty items', arrayOf(nothing), [...long(2n ** 62n), 0], undefined],
    ['a block with its size', arrayOf('int'), [...long(-2), ...long(2), 2, 4, ...long(1), 6, 0], undefined],
    ['a list too deep for the GPU', LIST, [...Array(100).fill(2), 0], undefined],
    ['a value of 1 MB', 'bytes', [...long(2 ** 20), ...Buffer.alloc(2 ** 20)], undefined],
    [
      'a huge count of items',
      arrayOf('int'),
      [...long(2n ** 31n), 0],
      'field "x" runs past the end of the record',
    ],
    ['a list without end', LIST, [...Array(5000).fill(2), 0], 'field "x" is nested more than 1000 deep'],
    ['a negative length', 'string', long(-1), 'field "x" has a negative length'],
    ['a length that wraps', 'string', long(2 ** 32), 'field "x" runs past the end of the record'],
    [
      'an overlong integer',
      'long',
      [...Array(9).fill(0x80), 2],
      'field "x" has an integer of more than 64 bits',
    ],
    ['a long for an int', 'int', long(2 ** 31), 'field "x" is out of range for an Avro int'],
    ['a wrong boolean', 'boolean', [2], 'field "x" has the byte 2 for a boolean'],
    ['a wrong branch', ['null', 'int'], long(2), 'field "x" has no union branch 2'],
    ['a wrong symbol', SUIT, long(-1), 'field "x" has no enum symbol -1'],
    ['trailing bytes', 'null', [0], 'the Avro record ends at byte 1, but the value has 2'],
  ])('meets %s', async (_, skipped, bytes, reason) => {
    const outcome = await read(recordOf({ x: skipped, v: 'int' }), t.int32, [
      Buffer.from([...bytes, ...long(9)]),
      null,
    ]);
    expect(resultsOf(outcome)).toEqual([reason ? `refused: ${reason}` : 9, 'refused: undefined']);
  });

  it('writes by the schema, and sets aside the rows that it cannot hold', () => {
    const schema = recordOf({
      suit: [SUIT, 'null'],
      at: MICROS,
      cost: FIXED_DECIMAL,
      count: 'long',
      note: ['null', 'string'],
    });
    Object.assign(schema, {
      fields: [...schema.fields, { name: 'origin', type: 'string', default: 'here' }],
    });
    const row = t.row({
      count: t.int32.nullable(),
      cost: t.decimal(9, 2),
      at: t.timestamp,
      suit: t.string.nullable(),
    });
    const good: NestedRow = { count: -4, cost: -129n, at: -5, suit: 'SPADES' };
    const rows = [
      { ...good, suit: 'CLUBS' },
      good,
      { ...good, count: null },
      { ...good, cost: 10n ** 6n },
      { ...good, suit: null },
    ];
    const { records, failures } = encode(avro({ schema }).codec, rowTypeOf(row), rows);
    const cost = Buffer.concat([Buffer.alloc(18, 0xff), decimalBytes(-129n)]);
    const written = { suit: 'SPADES', at: -5000n, cost, count: -4n, note: null, origin: 'here' };
    expect(records.map((record) => oracleOf(schema).fromBuffer(record))).toEqual([
      written,
      { ...written, suit: null },
    ]);
    expect(failures).toEqual([
      { row: 0, reason: 'field "suit" is not a symbol of its Avro enum' },
      { row: 2, reason: 'field "count" is null, which the Avro schema does not allow' },
      { row: 3, reason: 'field "cost" is out of range for the Avro schema\'s decimal(6, 2)' },
    ]);
  });
});

describe('mistakes in the job', () => {
  const reading = (fields: Record<string, unknown>, v: Type<Shape>) => () =>
    avro({ schema: recordOf(fields) }).codec.decoderWgsl(rowTypeOf(t.row({ v })), [0]);
  const writing = (fields: Record<string, unknown>, v: Type<Shape>) => () =>
    avro({ schema: recordOf(fields) }).codec.encoder(rowTypeOf(t.row({ v })));

  it.each<[string, () => unknown]>([
    ['"unit price" cannot name an Avro field', () => avro(t.row({ 'unit price': t.int32 }))],
    ['The Avro schema is not valid', () => avro({ schema: recordOf({ v: 'integer' }) })],
    ['The Avro schema is not valid', () => avro({ schema: '{' })],
    [
      'must be a record, but is string',
      () => avro({ schema: '"string"' }).codec.encoder(rowTypeOf(t.row({ a: t.string, b: t.string }))),
    ],
    ['has no field "v"', reading({ w: 'int' }, t.int32)],
    [
      'is [null, long] in the Avro schema, which cannot be read as int32?',
      reading({ v: ['null', 'long'] }, t.int32.nullable()),
    ],
    ["cannot be written as the Avro schema's decimal(6, 2)", writing({ v: FIXED_DECIMAL }, t.decimal(6, 3))],
    [
      'is time-micros in the Avro schema',
      reading({ v: { type: 'long', logicalType: 'time-micros' } }, t.timestamp),
    ],
    ['has no field "v"', writing({ w: 'int' }, t.int32)],
    ['"w", which the Avro schema requires', writing({ v: 'int', w: 'int' }, t.int32)],
    ["cannot be written as the Avro schema's int", writing({ v: 'int' }, t.int64)],
  ])('says: %s', (message, make) => {
    expect(make).toThrow(
      expect.objectContaining({ code: 'INVALID_JOB', message: expect.stringContaining(message) }),
    );
  });
});
