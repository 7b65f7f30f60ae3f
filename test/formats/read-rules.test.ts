import avsc from 'avsc';
import { describe, expect, it, vi } from 'vitest';
import { t } from '../../src/data/schema.js';
import { avro } from '../../src/formats/avro/avro.js';
import { csv } from '../../src/formats/csv/csv.js';
import { json, jsonCodec } from '../../src/formats/json/json.js';
import { raw, text } from '../../src/formats/text/raw.js';
import { seededRandom } from '../support/random.js';
import { BACKEND_KINDS, useBackends } from '../support/backends.js';
import { chunksOf, decodeOnBoth, encode, resultsOf, rowTypeOf } from './support.js';

const backends = useBackends();
const TIME_MS = 1_772_409_510_000;

const rowOf = (type) => rowTypeOf(t.row({ v: type }));
const holding = (value: string) => `{"v":${value}}`;
const refused = (reason: string) => expect.stringMatching(new RegExp(`^refused: .*${reason}`));

/** The codec, as a source that knows this much uses it. */
function told(codec, context) {
  return { ...codec, decoder: (...args) => codec.decoder(...args, undefined, context) };
}

async function read(codec, type, records) {
  const outcome = await decodeOnBoth(backends, codec, rowOf(type), records);
  return { results: resultsOf(outcome), hostDecoded: outcome.hostDecoded };
}

function avroOf(type, values, options = {}) {
  const schema = { type: 'record', name: 'R', fields: [{ name: 'v', type }] };
  const writer = avsc.Type.forSchema(schema as never, { wrapUnions: true });
  return { codec: avro({ schema, ...options }).codec, records: values.map((v) => writer.toBuffer({ v })) };
}

describe('an object or an array as a string', () => {
  it('stays on the GPU in its common forms', async () => {
    const value = String.raw`{ "a" : [ 1.50, -2.000, 0.001, 100, null ], "\u00e9 ]" : "\/\n\"\\ \ud83d\ude00" }`;
    expect(await read(json().codec, t.string, [value, '[]'].map(holding))).toEqual({
      results: [String.raw`{"a":[1.5,-2.0,0.001,100,null],"é ]":"/\n\"\\ 😀"}`, '[]'],
      hostDecoded: 0,
    });
    expect(await read(json().codec, t.array(t.string), [holding('[ {"a": "]"}, [ [1] ], "b" ]')])).toEqual({
      results: [['{"a":"]"}', '[[1]]', 'b']],
      hostDecoded: 0,
    });
  });

  it('loses no digit and no repeated key, and holds only text', async () => {
    const values = ['[0.12345678901234567890123, 1e99999]', '{"a":1,"a":2}', String.raw`["\ud800"]`];
    expect((await read(json().codec, t.string, values.map(holding))).results).toEqual([
      '[0.12345678901234567890123,1e99999]',
      '{"a":1,"a":2}',
      refused('lone surrogate'),
    ]);
  });

  it('means what was written, whatever its spacing and notation', async () => {
    const random = seededRandom(1);
    const pick = (...choices: string[]) => choices[random(choices.length)];
    const repeated = (make: () => string) => Array.from({ length: random(4) }, make);
    const string = () =>
      `"${repeated(() => pick('a', ' ', '}', 'é', '1.0', '\\"', '\\\\', '\\u0041', '\\u001f', '\\t')).join('')}"`;
    const number = () =>
      pick('', '-') +
      pick('0', '7', '1200', '12345678') +
      pick('', '.0', '.50', '.0010', '.00025') +
      pick('', '', '', 'e2', 'E-3');
    const value = (depth: number): string =>
      pick('', ' ', '\n') +
      [
        () => `[${repeated(() => value(depth + 1))}]`,
        () => `{${repeated(() => `${string()} :${value(depth + 1)}`)}}`,
        string,
        number,
        () => pick('true', 'false', 'null'),
      ][depth === 0 ? random(2) : depth > 2 ? 2 + random(3) : random(5)]();
    const values = Array.from({ length: 1000 }, () => value(0));
    const meaning = (written) => JSON.stringify(JSON.parse(written));
    const { results } = await read(json().codec, t.string, values.map(holding));
    expect(results.map(meaning)).toEqual(values.map(meaning));
  });
});

describe('a time that is a number', () => {
  it.each([
    ['seconds', ['1772409510', '"1772409510.1239"', '-0.0001', '1.7724095100e9'], [0, 123, -1 - TIME_MS, 0]],
    ['millis', ['1772409510', '1772409510000.9'], [1_772_409_510 - TIME_MS, 0]],
    ['micros', ['1772409510123999', '-1', '5'], [123, -1 - TIME_MS, -TIME_MS]],
    ['nanos', ['1772409510123999999', '"2026-03-01T23:58:30Z"'], [123, 0]],
  ] as const)('is read in %s, rounded down, on the GPU', async (epoch, values, lateByMs) => {
    expect(
      await read(told(json({ epoch }).codec, { timeColumns: [0] }), t.timestamp, values.map(holding)),
    ).toEqual({
      results: lateByMs.map((ms) => TIME_MS + ms),
      hostDecoded: 0,
    });
  });

  it('is a bad event time if it looks like another unit, or like a date', async () => {
    const bad = [
      '1772409510',
      '"1772409510"',
      '1772409510.5',
      '1772409510000000',
      '20260301235830',
      '"20260301"',
    ];
    const good = ['1772409510000', '86400000', '"1970-01-21T12:20:09.510Z"'];
    const { results } = await read(
      told(json().codec, { timeColumns: [0] }),
      t.timestamp,
      [...bad, ...good].map(holding),
    );
    expect(results).toEqual([
      ...bad.map(() => refused("{ epoch: 'seconds' }")),
      TIME_MS,
      86_400_000,
      1_772_409_510,
    ]);
  });

  it.each(BACKEND_KINDS)(
    'gets one warning in another column, on the %s, and then costs nothing',
    async (kind) => {
      const warn = vi.fn();
      const decoder = json().codec.decoder(backends[kind], rowOf(t.array(t.timestamp)), [0], undefined, {
        warn,
      });
      const records = chunksOf(Array(9).fill(holding('[1772409510]')));
      const outcomes = [await decoder.decode(records), await decoder.decode(records)];
      for (const { batch } of outcomes) batch.release();
      expect(outcomes.map(({ batch }) => batch.rows)).toEqual([9, 9]);
      expect(outcomes[1].hostDecoded).toBe(0);
      expect(warn.mock.calls).toEqual([[expect.stringMatching(/"v\[\]".*looks like seconds.*epoch/)]]);
    },
  );

  it("is treated alike in Avro's plain long, but a logical type keeps its own unit", async () => {
    const plain = avroOf('long', [1_772_409_510, TIME_MS]);
    expect((await read(told(plain.codec, { timeColumns: [0] }), t.timestamp, plain.records)).results).toEqual(
      [refused('looks like seconds'), TIME_MS],
    );
    const seconds = avroOf('long', [1_772_409_510, -1, 2 ** 52], { epoch: 'seconds' });
    expect(await read(seconds.codec, t.timestamp, seconds.records)).toEqual({
      results: [TIME_MS, -1000, refused('out of range')],
      hostDecoded: 1,
    });
    const logical = avroOf({ type: 'long', logicalType: 'timestamp-millis' }, [1_772_409_510], {
      epoch: 'seconds',
    });
    expect((await read(logical.codec, t.timestamp, logical.records)).results).toEqual([1_772_409_510]);
  });

  it('keeps every digit of nanoseconds in CSV', async () => {
    const { results } = await read(csv({ epoch: 'nanos' }).codec, t.timestamp, ['1772409510000999999', '-1']);
    expect(results).toEqual([TIME_MS, -1]);
  });

  it('is not written in one unit to be read in another', () => {
    const { codec } = json({ timestamps: 'epoch', epoch: 'seconds' });
    expect(() => codec.encoder(rowOf(t.timestamp))).toThrow('is for reading');
    expect(() => json({ epoch: 'days' as never })).toThrow('Use seconds, millis, micros, nanos');
  });
});

it('makes the nearest nullable field null for a bad value, but never an event time', async () => {
  const warn = vi.fn();
  const codec = told(jsonCodec('iso', { nullsBadFields: true }), { warn, timeColumns: [5] });
  const row = t.row({
    id: t.int32,
    place: t.row({ name: t.string, x: t.int32 }).nullable(),
    counts: t.array(t.int32).nullable(),
    ts: t.timestamp.nullable(),
  });
  const records = [
    '{"id":1,"place":{"name":"a","x":""},"counts":[1,""]}',
    '{"id":""}',
    '{"id":3,"ts":"soon"}',
  ];
  const { rows, rejections } = await decodeOnBoth(backends, codec, rowTypeOf(row), records);
  expect(rows).toEqual([[1, false, null, null, null, null, 0]]);
  expect(rejections.map(({ record }) => record)).toEqual([1, 2]);
  expect(warn).toHaveBeenCalledWith(
    expect.stringContaining('"place"'),
    'field "place.x" is not a valid int32: ""',
  );
});

it('reads a union of scalars as a string', async () => {
  const decimal = { type: 'bytes', logicalType: 'decimal', precision: 5, scale: 2 };
  const union = ['null', 'string', 'boolean', 'int', 'long', 'float', 'double', decimal];
  const common = [
    null,
    { string: 'a' },
    { boolean: true },
    { boolean: false },
    { int: 0 },
    { long: -(2 ** 52) },
  ];
  const rare = [{ float: 0.1 }, { double: 2 }, { bytes: Buffer.of(0xff, 0x38) }];
  const { codec, records } = avroOf(union, [...common, ...rare]);
  expect(await read(codec, t.string.nullable(), records)).toEqual({
    results: [null, 'a', 'true', 'false', '0', '-4503599627370496', '0.1', '2.0', '-2.00'],
    hostDecoded: rare.length,
  });
  const times = [
    { type: 'int', logicalType: 'date' },
    { type: 'long', logicalType: 'timestamp-micros' },
  ];
  const map = avroOf({ type: 'map', values: ['boolean', ...times] }, [
    { a: { int: 1 }, b: { long: -1 }, c: { boolean: true } },
  ]);
  expect((await read(map.codec, t.map(t.string), map.records)).results).toEqual([
    new Map(Object.entries({ a: '1970-01-02', b: '1969-12-31T23:59:59.999999Z', c: 'true' })),
  ]);
});

it('warns of a field that is null because the Avro schema lacks it', () => {
  const warn = vi.fn();
  avroOf('int', []).codec.decoder(backends.cpu, rowTypeOf(t.row({ V: t.int32.nullable() })), [0], undefined, {
    warn,
  });
  expect(warn.mock.calls).toEqual([[expect.stringContaining('"V" is null')]]);
});

describe('keys', () => {
  it('may be one JSON scalar, though a value may not', async () => {
    const keys = told(json().codec, { isKey: true });
    expect(await read(keys, t.int64.nullable(), ['42', '"7"', 'null', '{"v":1}'])).toEqual({
      results: [42n, 7n, null, 1n],
      hostDecoded: 0,
    });
    expect((await read(keys, t.string, ['"a\\n"', ' "é" ', 'abc', '1 2', '[1]', ''])).results).toEqual([
      'a\n',
      'é',
      refused('expected a value'),
      refused('nothing after the value'),
      refused('expected an object'),
      refused('empty'),
    ]);
    expect((await read(json().codec, t.int64, ['42'])).results).toEqual([refused('expected an object')]);
  });

  it.each([
    [t.int32, -2, 'fffffffe'],
    [t.int64, 2n ** 62n + 1n, '4000000000000001'],
    [t.float32, 1.5, '3fc00000'],
    [t.float64, -1.5, 'bff8000000000000'],
    [t.boolean, true, '01'],
  ])('may be one binary number: %#', async (type, v, hex) => {
    const bytes = Buffer.from(hex, 'hex');
    expect(await read(raw().codec, type, [bytes, '123'])).toEqual({
      results: [v, refused('has 3 bytes, but a raw')],
      hostDecoded: 1,
    });
    expect(encode(raw().codec, rowOf(type), [{ v }]).records).toEqual([bytes]);
  });

  it('are binary only where that is asked for, in either order of bytes', async () => {
    const { codec } = raw({ endianness: 'little-endian' });
    const { records } = encode(codec, rowOf(t.int32), [{ v: 258 }]);
    expect(records).toEqual([Buffer.of(2, 1, 0, 0)]);
    expect((await read(codec, t.int32, records)).results).toEqual([258]);
    expect(() => text(t.row({ v: t.int32 }))).toThrow('the raw format for a binary number');
  });
});
