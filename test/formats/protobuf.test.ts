import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { toBinary } from '@bufbuild/protobuf';
import { timestampFromMs, TimestampSchema } from '@bufbuild/protobuf/wkt';
import protobufjs from 'protobufjs';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { packValues } from '../../src/data/records.js';
import { MAX_TIMESTAMP_MS, MIN_TIMESTAMP_MS } from '../../src/data/types.js';
import { protobuf, t } from '../../src/index.js';
import { flattenRow } from '../support/arbitraries.js';
import { useBackends } from '../support/backends.js';
import { framed } from '../support/mock-registry.js';
import { hex } from '../support/values.js';
import { expectAsOnHost } from './gpu-encoding.js';
import { decodeOnBoth, encode, resultsOf, rowTypeOf } from './support.js';

const backends = useBackends();
const IMPORTS = [
  'google/protobuf/timestamp',
  'google/protobuf/wrappers',
  'google/type/date',
  'confluent/type/decimal',
]
  .map((name) => `import "${name}.proto";`)
  .join(' ');
const ENUM = 'enum E { A = 0; B = 5; }';
const proto3 = (body: string) => `syntax = "proto3"; ${IMPORTS} message M { ${body} }`;
const proto2 = (body: string) => `syntax = "proto2"; message M { ${body} }`;
/** As the field 1. */
const nested = (bytes: Uint8Array) =>
  Buffer.from(protobufjs.Writer.create().uint32(10).bytes(bytes).finish());

/** By record, the field `v` or the reason. */
async function read(schema: string, type, records: (string | Buffer)[], options = {}) {
  const { codec } = protobuf({ schema, ...options });
  const values = records.map((one) => (typeof one === 'string' ? hex(one) : one));
  const outcome = await decodeOnBoth(backends, codec, rowTypeOf(t.row({ v: type })), values);
  return Object.defineProperty(resultsOf(outcome), 'onHost', { value: outcome.hostDecoded });
}

/** By row, its bytes or the reason. The GPU must agree. */
async function write(schema: string, fields, rows) {
  const [{ codec }, rowType] = [protobuf({ schema }), rowTypeOf(t.row(fields))];
  const { records, failures } = encode(codec, rowType, rows);
  const encoder = codec.encoder(rowType);
  const flat = rows.map((row) => flattenRow(rowType, row));
  if (encoder.onGpu) await expectAsOnHost(backends, encoder, rowType, flat);
  return rows.map((_, at) => failures.find(({ row }) => row === at)?.reason ?? records.shift()!);
}

const writeValues = (schema: string, type, values: unknown[]) =>
  write(
    schema,
    { v: type },
    values.map((v) => ({ v })),
  );

describe('well-known types', () => {
  it('a Timestamp is a time, or a row', async () => {
    const schema = proto3('google.protobuf.Timestamp v = 1;');
    const times = [0, -1, 999, 1772409510050, MIN_TIMESTAMP_MS, MAX_TIMESTAMP_MS];
    const records = times.map((time) => nested(toBinary(TimestampSchema, timestampFromMs(time))));
    expect(await writeValues(schema, t.timestamp, times)).toEqual(records);
    const found = await read(schema, t.timestamp.nullable(), [...records, '', '0a04 10ff887a']);
    expect([found, found.onHost]).toEqual([[...times, null, 1], 0]);
    expect(await read(schema, t.timestamp, ['', '0a06 108094ebdc03', '0a0a 08ffffffffffffffff7f'])).toEqual([
      'refused: field "v" is missing, but is not nullable',
      'refused: field "v" is a Timestamp with 1000000000 nanos',
      'refused: field "v" is out of range for timestamp',
    ]);
    expect(await read(schema, t.row({ seconds: t.int64 }), ['0a02 0807'])).toEqual([7n]);
  });

  it('a Date is a day', async () => {
    const schema = proto3('repeated google.type.Date v = 1;');
    const [leapDay, bytes] = [Date.UTC(2024, 1, 29), hex('0a07 08e80f 1002 181d')];
    expect(await writeValues(schema, t.array(t.timestamp), [[leapDay], [leapDay + 1]])).toEqual([
      bytes,
      expect.stringContaining('has a time of day'),
    ]);
    const found = await read(schema, t.array(t.timestamp), [
      bytes,
      '0a07 08e70f 1002 181d',
      '0a04 1002 1801',
    ]);
    expect(found).toEqual([[leapDay], ...Array(2).fill(expect.stringContaining('is not a whole date'))]);
    expect(found.onHost).toBe(2);
  });

  it("Confluent's Decimal is rounded to the column's scale", async () => {
    const schema = proto3('confluent.type.Decimal v = 1;');
    const values = [0n, 127n, 128n, -128n, -129n, 2n ** 31n, -(2n ** 63n), 10n ** 38n - 1n];
    const records = await writeValues(schema, t.decimal(38, 2), values);
    expect(records[2]).toEqual(hex('0a08 0a020080 1026 1802'));
    const found = await read(schema, t.decimal(38, 2), records);
    expect([found, found.onHost]).toEqual([values, 0]);
    expect(await read(schema, t.decimal(4, 1), [...records.slice(0, 6), '0a00'])).toEqual([
      ...[0n, 13n, 13n, -13n, -13n],
      'refused: field "v" is out of range for decimal(4, 1)',
      0n,
    ]);
  });

  it('a wrapper is a nullable value', async () => {
    const schema = proto3('google.protobuf.StringValue v = 1;');
    const records = await writeValues(schema, t.string.nullable(), [null, '', 'a']);
    expect(records).toEqual(['', '0a00', '0a030a0161'].map(hex));
    expect(await read(schema, t.string.nullable(), records)).toEqual([null, '', 'a']);
  });
});

describe('reading', () => {
  it('an integer is a time in the unit that is given', async () => {
    const schema = proto3('sint64 v = 1;');
    expect(await read(schema, t.timestamp, ['0802', '0801'], { epoch: 'seconds' })).toEqual([1000, -1000]);
    expect(await read(schema, t.timestamp, ['08d00f', '0801'], { epoch: 'micros' })).toEqual([1, -1]);
  });

  it('a number that the enum lacks is unknown in proto2, and kept in proto3', async () => {
    const records = ['0805', '0809', '0805 0809'];
    expect(await read(proto2(`${ENUM} optional E v = 1;`), t.int32.nullable(), records)).toEqual([
      5,
      null,
      5,
    ]);
    expect(await read(proto2(`${ENUM} repeated E v = 1;`), t.array(t.string), ['0a03 050900'])).toEqual([
      ['B', 'A'],
    ]);
    const map = proto2(`${ENUM} map<string, E> v = 1;`);
    expect(await read(map, t.map(t.int32), ['0a05 0a0161 1009'])).toEqual([new Map()]);
    const fromOne = proto2('enum E { B = 1; A = 0; } map<string, E> v = 1;');
    expect(await read(fromOne, t.map(t.string), ['0a00'])).toEqual([new Map([['', 'B']])]);
    const open = proto3(`${ENUM} E v = 1;`);
    expect(await read(open, t.int32, records)).toEqual([5, 9, 9]);
    expect(await read(open, t.string, records)).toEqual(['B', 'UNRECOGNIZED', 'UNRECOGNIZED']);
  });

  it('warns of what it passes over', async () => {
    const warn = vi.fn();
    const { codec } = protobuf({ schema: proto3(`${ENUM} E v = 1;`) });
    const decoder = codec.decoder(backends.gpu, rowTypeOf(t.row({ v: t.string })), [0], undefined, { warn });
    (await decoder.decode([packValues(['0809', '0a00'].map(hex))])).batch.release();
    expect(warn.mock.calls.map(([message]) => message)).toEqual([
      expect.stringContaining('read as UNRECOGNIZED'),
      expect.stringContaining('another wire type'),
    ]);
  });

  it('required fields, groups and defaults of proto2', async () => {
    const schema = proto2('required int32 id = 2; optional group V = 1 { required int32 a = 3; }');
    const row = t.row({ a: t.int32 });
    expect(
      await read(schema, row, ['0b1807 2b2b2c2c 0c 1001', '1001', '0b18070c', '0b0c1001', '0b14']),
    ).toEqual([
      7,
      0,
      'refused: field "id" is missing, but is required',
      'refused: field "v.a" is missing, but is required',
      'refused: the value ends a group that it has not begun',
    ]);
    expect(
      await write(
        schema,
        { id: t.int32.nullable(), v: row },
        [1, null].map((id) => ({ id, v: { a: 7 } })),
      ),
    ).toEqual([hex('0b18070c 1001'), 'field "id" is null, but is required']);
    const withDefault = (value: string) => proto2(`optional int64 v = 1 [default = ${value}];`);
    const options = { readDefaultValues: true };
    expect(await read(withDefault('9223372036854775807'), t.int64.nullable(), [''], options)).toEqual([
      2n ** 63n - 1n,
    ]);
    expect(await read(withDefault('9007199254740993'), t.int64, [''])).toEqual([
      expect.stringContaining('too many digits'),
    ]);
  });

  it('an edition has presence', async () => {
    expect(
      await read('edition = "2023"; message M { int32 v = 1; }', t.int32.nullable(), ['', '0800']),
    ).toEqual([null, 0]);
  });

  it('a map may be spelt out, and a recursive message is read as deep as the row', async () => {
    const entry = 'message VEntry { option map_entry = true; string key = 1; int32 value = 2; }';
    const found = await read(proto3(`${entry} repeated VEntry v = 1;`), t.map(t.int32), [
      '0a05 1007 0a0161 0a00',
    ]);
    expect(found).toEqual([
      new Map([
        ['', 0],
        ['a', 7],
      ]),
    ]);
    const deep = t.row({ v: t.row({ n: t.int32 }) });
    expect(await read(proto3('M v = 1; int32 n = 2;'), deep, ['0a06 0a04 0a00 1009'])).toEqual([9]);
  });

  it('says what is wrong with a value', async () => {
    const records = [
      '0a05 61',
      '0a01 ff',
      '0f',
      '08 ffffffffffffffffffff01',
      framed(7, 'x'),
      '0b'.repeat(200),
    ];
    expect(await read(proto3('string v = 1;'), t.string, records)).toEqual(
      [
        'ends in the middle of a Protobuf field',
        'field "v" holds invalid UTF-8',
        'unknown wire type 7',
        'more than 10 bytes',
        'schema id 7: read it with confluentProtobuf()',
        'groups more than 100 deep',
      ].map((reason) => expect.stringContaining(reason)),
    );
  });
});

it('a row that the message cannot hold is refused', async () => {
  const refusalOf = async (body: string, type, value: unknown) =>
    (await writeValues(proto3(body), type, [value]))[0];
  expect(await refusalOf('uint32 v = 1;', t.int64, -1n)).toBe(
    'field "v" is out of range for Protobuf\'s uint32',
  );
  expect(await refusalOf(`${ENUM} E v = 1;`, t.string, 'C')).toBe('field "v" is not a value of the enum M.E');
  expect(await refusalOf('repeated int32 v = 1;', t.array(t.int32.nullable()), [null])).toContain(
    'does not allow in an array',
  );
  expect(await refusalOf('map<int32, bool> v = 1;', t.map(t.boolean), new Map([['01', true]]))).toContain(
    'is not the text of',
  );
  const either = { a: t.int32.nullable(), b: t.int32.nullable() };
  expect(
    await write(proto3('oneof o { int32 a = 1; int32 b = 2; }'), either, [
      { a: 0, b: 1 },
      { a: null, b: 0 },
    ]),
  ).toEqual(['field "b" and "a" both have a value, but are in one oneof', hex('1000')]);
});

it('messages with long lengths inside each other', async () => {
  const type = t.row({ v: t.row({ s: t.string }) });
  const texts = [0, 122, 123, 124, 125, 126, 127, 128, 16_380, 20_000].map((length) => 'x'.repeat(length));
  const schema = proto3('M v = 1; string s = 2;');
  const records = await writeValues(
    schema,
    type,
    texts.map((s) => ({ v: { s } })),
  );
  const M = protobufjs.parse(schema).root.lookupType('M');
  expect(records.map((bytes) => M.decode(bytes as Buffer).v.v.s)).toEqual(texts);
});

describe('.proto files', () => {
  function folderWith(files: Record<string, string>) {
    const folder = mkdtempSync(join(tmpdir(), 'gstream-proto-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), text);
    }
    return folder;
  }

  it('imports are found, those of options may be missing, and a BOM and CRLF change nothing', async () => {
    const folder = folderWith({
      'shop/v1/order.proto': [
        '\ufeffsyntax = "proto3"; // An order.',
        'package shop.v1; import "shop/money.proto"; import "validate/validate.proto";',
        'import "google/protobuf/descriptor.proto"; import "google/protobuf/struct.proto";',
        'extend google.protobuf.FieldOptions { string label = 50000; }',
        'message Other { google.protobuf.Struct any = 1; }',
        'message Order { message Line { Money v = 1 [(validate.rules).message = { required: true }]; } }',
      ].join('\r\n'),
      'shop/money.proto':
        'syntax = "proto3"; package shop; import public "cents.proto"; message Money { Cents c = 1; }',
      'lib/cents.proto': 'syntax = "proto3"; message Cents { int32 n = 1; }',
    });
    const file = join(folder, 'shop/v1/order.proto');
    const Row = t.row({ v: t.row({ c: t.row({ n: t.int32 }) }) });
    for (const message of ['Order.Line', 'shop.v1.Order.Line', 'com.example.OrderProto$Order$Line']) {
      const { codec } = protobuf({ file: pathToFileURL(file), message, importPaths: [join(folder, 'lib')] });
      expect(resultsOf(await decodeOnBoth(backends, codec, rowTypeOf(Row), [hex('0a04 0a02 0807')]))).toEqual(
        [7],
      );
    }
    expect(() => protobuf({ file })).toThrow(/Cents.*not found: cents.proto, validate/);
  });

  it('mistakes are named', () => {
    const folder = folderWith({ 'a.proto': 'import "b.proto";', 'b.proto': 'import "a.proto";' });
    const planOf =
      (fields, body = 'int32 v = 1;') =>
      () =>
        protobuf({ schema: proto3(body) }).codec.decoderWgsl(rowTypeOf(t.row(fields)), [0]);
    expect(() => protobuf({ file: join(folder, 'a.proto') })).toThrow('imports itself');
    expect(() => protobuf({ file: join(folder, 'c.proto') })).toThrow(/cannot be read.*c.proto/);
    expect(() => protobuf({})).toThrow('needs the option file or schema');
    expect(() => protobuf({ schema: 'message M {\n int32 }' })).toThrow(/not a valid .proto file.*line 2/);
    expect(() => protobuf({ schema: 'message A {} message B {}' })).toThrow(/several messages.*A, B/);
    expect(planOf({ w: t.int32.nullable() })).toThrow('field "w" is not in the message M');
    expect(planOf({ v: t.string })).toThrow('field "v" is Protobuf\'s int32, which cannot be read as string');
    const writer = () =>
      protobuf({ schema: proto3('float v = 1;') }).codec.encoder(rowTypeOf(t.row({ v: t.float64 })));
    expect(writer).toThrow("cannot be written as Protobuf's float");
  });
});
