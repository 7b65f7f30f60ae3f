import { SchemaRegistry as OtherClient } from '@kafkajs/confluent-schema-registry';
import avsc from 'avsc';
import { afterEach, beforeEach, describe, expect, it } from 'vitest';
import { sketchAvro } from '../../src/cli/peek/avro-sketch.js';
import { typeOf } from '../../src/cli/peek/sketch.js';
import { packValues } from '../../src/data/records.js';
import { t } from '../../src/data/schema.js';
import type { DataType, RowType } from '../../src/data/types.js';
import { parseSchema } from '../../src/formats/avro/schema.js';
import type { Codec } from '../../src/formats/format.js';
import { avro, confluentAvro, confluentJson, job, json, kafka } from '../../src/index.js';
import { TestDriver } from '../../src/testing/index.js';
import { seededRandom } from '../support/random.js';
import { flattenRow, type NestedRow } from '../support/arbitraries.js';
import { useBackends } from '../support/backends.js';
import { framed, MockRegistry } from '../support/mock-registry.js';
import { SchemaMaker, recordOf } from './avro-schemas.js';
import { seededValue } from './avro-values.js';
import { withRegistries, writeRegistered } from './registry-support.js';
import {
  allColumns,
  countRare,
  damaged,
  decodeOnBoth,
  resultsOf,
  rowTypeOf,
  type RecordValue,
} from './support.js';

const backends = useBackends();
let registry: MockRegistry;
beforeEach(async () => void (registry = await MockRegistry.start()));
afterEach(() => registry.close());

const online = (codec: Codec, registries = registry.registries) => withRegistries(codec, registries);
const write = (codec: Codec, rowType: RowType, rows: NestedRow[], subject?: string) =>
  writeRegistered(codec, registry.registries, rowType, rows, subject);

function written(schema: object | string, value: unknown) {
  const id = registry.add('in-value', JSON.stringify(schema));
  return framed(id, avsc.Type.forSchema(schema as avsc.Schema, { wrapUnions: true }).toBuffer(value));
}

async function readV(type: Parameters<typeof t.array>[0], records: RecordValue[], schema?: object) {
  const codec = online(confluentAvro({ schema }).codec);
  const outcome = await decodeOnBoth(backends, codec, rowTypeOf(t.row({ v: type })), records);
  expect(outcome.hostDecoded).toBe(outcome.rejections.filter(({ reason }) => reason).length);
  return resultsOf(outcome);
}

/** avsc's value as the tests' rows have it. */
function fromAvsc(type: DataType, value, isInCollection = false) {
  if (value === null) return null;
  switch (type.kind) {
    case 'row': {
      const fields = type.fields.map((it) => [it.name, fromAvsc(it.type, value[it.name], isInCollection)]);
      return isInCollection ? fields.map(([, it]) => it) : Object.fromEntries(fields);
    }
    case 'array':
      return value.map((it) => fromAvsc(type.element, it, true));
    case 'map':
      return new Map(Object.entries(value).map(([key, it]) => [key, fromAvsc(type.element, it, true)]));
    case 'int64':
      return BigInt(value);
    case 'float32':
      return Math.fround(value);
    case 'bytes':
      return new Uint8Array(value);
    default:
      return value;
  }
}

describe('generated schemas', () => {
  const rowTypeFor = (schema: object) => typeOf(sketchAvro(parseSchema(schema)), '', []) as RowType;

  it("are resolved as avsc resolves them, from Confluent's framing, four writers to a batch", async () => {
    const random = seededRandom(11);
    const maker = new SchemaMaker(random);
    const other = new OtherClient({ host: registry.url });
    const seen = { rows: 0, onGpu: 0, damagedAccepted: 0, damagedRefused: 0 };
    for (let round = 0; round < 60; round++) {
      const schema = maker.record();
      const [reader, rowType] = [avsc.Type.forSchema(schema), rowTypeFor(schema)];
      const writers = Array.from({ length: 4 }, () => {
        const own = maker.writerFor(schema);
        const type = avsc.Type.forSchema(own);
        return { type, id: registry.add('in-value', own), resolver: reader.createResolver(type) };
      });
      const records: Buffer[] = [];
      const expected: unknown[] = [];
      for (let record = 0; record < 16; record++) {
        const { type, id, resolver } = writers[random(4)];
        records.push(await other.encode(id, seededValue(type, random)));
        const value = reader.fromBuffer(records[record].subarray(5), resolver);
        expected.push([...flattenRow(rowType, fromAvsc(rowType, value)), record]);
      }
      const codec = online(confluentAvro({ schema }).codec);
      const { rows, rejections, hostDecoded } = await decodeOnBoth(backends, codec, rowType, records);
      expect({ rows, rejections }).toEqual({ rows: expected, rejections: [] });
      expect(hostDecoded).toBe(countRare({ rowType, wanted: allColumns(rowType), rows: [], seed: 0 }, rows));
      seen.rows += rows.length;
      seen.onGpu += rows.length - hostDecoded;

      const broken = damaged(records[0].subarray(5, 200), Uint8Array.of(0, 1, 2, 3, 0x80, 0xff), random);
      const mixed = broken.flatMap((payload) => [framed(writers[random(4)].id, payload), records[1]]);
      const outcome = await decodeOnBoth(backends, codec, rowType, mixed);
      expect(outcome.rejections.filter(({ record }) => record % 2 === 1)).toEqual([]);
      seen.damagedRefused += outcome.rejections.length;
      seen.damagedAccepted += broken.length - outcome.rejections.length;
    }
    for (const [kind, count] of Object.entries({ ...maker.changes, ...seen }))
      expect(count, kind).toBeGreaterThan(20);
    expect(seen.onGpu).toBeGreaterThan(seen.rows / 2);
  });

  it("are written so that Confluent's framing reads back, by a given schema or a derived one", async () => {
    const random = seededRandom(12);
    const maker = new SchemaMaker(random);
    const other = new OtherClient({ host: registry.url });
    for (let round = 0; round < 40; round++) {
      const schema = maker.record();
      const [type, rowType] = [avsc.Type.forSchema(schema), rowTypeFor(schema)];
      const rows = Array.from({ length: 5 }, () =>
        fromAvsc(rowType, type.fromBuffer(type.toBuffer(seededValue(type, random)))),
      );
      const { codec } = confluentAvro(round % 2 === 0 ? { schema } : {});
      const records = await write(codec, rowType, rows, `out-${round}`);
      const values = await Promise.all(records.map((record) => other.decode(record)));
      expect(values.map((value) => fromAvsc(rowType, value))).toEqual(rows);
      if (round % 2 === 0) expect(registry.versionsOf(`out-${round}`)).toEqual([schema]);
    }
  });
});

describe('reading', () => {
  it('sets aside, with the reason, each record that cannot be read', async () => {
    const records = [
      written(recordOf({ v: 'int' }), { v: 1 }),
      written(recordOf({ w: 'int' }), { w: 1 }),
      written(recordOf({ v: 'string' }), { v: 'x' }),
      framed(registry.add('p', 'syntax = "proto3";', { schemaType: 'PROTOBUF' }), '\0'),
      framed(registry.add('j', {}, { schemaType: 'JSON' }), '{}'),
      framed(registry.add('bad', { type: 'integer' }), '\0'),
      framed(99, '\0'),
      framed(2 ** 32 - 1, '\0'),
      '{"v":1}',
      Buffer.of(0, 0, 0),
      null,
      written(recordOf({ a: 'string', v: ['null', 'long'] }), { a: '', v: { long: 2 } }),
    ];
    expect(await readV(t.int64, records)).toEqual([
      1n,
      'refused: field "v" is not in the writer\'s schema, and is neither nullable nor given a default (schema id 2)',
      'refused: field "v" holds string, which cannot be read as int64 (schema id 3)',
      expect.stringContaining('the schema id 4 is Protobuf: read it with confluentProtobuf()'),
      expect.stringContaining('the schema id 5 is a JSON Schema: read it with confluentJson()'),
      expect.stringContaining('the schema id 6 cannot be used. The Avro schema is not valid'),
      'refused: the schema id 99 is not in the registry',
      'refused: the schema id -1 is not in the registry',
      expect.stringContaining("does not begin with the Schema Registry's magic byte"),
      expect.stringContaining('has 3 bytes, too few'),
      'refused: undefined',
      2n,
    ]);
  });

  it('asks about an id not for each record, and gives up on a flood of unknown ones', async () => {
    const { codec } = confluentAvro();
    const rowType = rowTypeOf(t.row({ v: t.int32 }));
    const pair = [written(recordOf({ v: 'int' }), { v: 1 }), framed(99, '\0')];
    const { rows } = await decodeOnBoth(backends, online(codec), rowType, Array(500).fill(pair).flat());
    expect(rows).toHaveLength(500);
    expect(registry.requests.sort()).toEqual([1, 99, 99].map((id) => `GET /schemas/ids/${id}`));

    const empty = () => ({ schemaOf: async () => undefined }) as never;
    const flood = packValues(Array.from({ length: 1001 }, (_, id) => framed(id, '')));
    await expect(codec.decoder(backends.cpu, rowType, [0], empty).prepare!(flood)).rejects.toMatchObject({
      code: 'LIMIT_EXCEEDED',
    });
  });

  it('takes more schemas in a batch than it keeps between batches', async () => {
    const ids = Array.from({ length: 300 }, (_, index) => 1000 - 3 * index);
    const schemaOf = async (id: number) => {
      const pad = { type: 'fixed', name: 'Pad', size: id % 7 };
      return { type: 'AVRO', text: JSON.stringify(recordOf({ pad, v: 'boolean' })), references: [] };
    };
    const rowType = rowTypeOf(t.row({ v: t.boolean }));
    const decoder = confluentAvro().codec.decoder(backends.gpu, rowType, [0], () => ({ schemaOf }) as never);
    for (const some of [ids, ids.slice(-5), ids.slice(0, 50)]) {
      const values = packValues(some.map((id) => framed(id, Buffer.alloc((id % 7) + 1))));
      await decoder.prepare!(values);
      const { batch, hostDecoded } = await decoder.decode([values]);
      batch.release();
      expect([batch.rows, hostDecoded]).toEqual([some.length, 0]);
    }
  });

  it('never makes a bad record of one whose schema it has not asked for', async () => {
    const rowType = rowTypeOf(t.row({ v: t.int32 }));
    const decoder = confluentAvro().codec.decoder(backends.cpu, rowType, [0], registry.registries);
    const values = packValues([written(recordOf({ v: 'int' }), { v: 1 })]);
    registry.fault = 503;
    await expect(decoder.prepare!(values)).rejects.toMatchObject({ code: 'REGISTRY_UNAVAILABLE' });
    await expect(decoder.decode([values])).rejects.toThrow('before it was prepared');
  });

  it('follows references, and reads a union of records whose arrays differ', async () => {
    const ints = { type: 'array', items: 'Unit' };
    const unit = { type: 'enum', name: 'Unit', symbols: ['KG', 'LB'] };
    const refer = (...names: string[]) => ({
      references: names.map((name) => ({ name, subject: name, version: 1 })),
    });
    registry.add('Unit', unit);
    registry.add('A', recordOf({ v: ints }, 'A'), refer('Unit'));
    registry.add('B', recordOf({ u: 'Unit', v: { type: 'array', items: 'string' } }, 'B'), refer('Unit'));
    registry.add('C', recordOf({ w: 'int' }, 'C'));
    const id = registry.add('in-value', ['A', 'B', 'C'], refer('A', 'B', 'C'));
    const payloads = [Buffer.of(0, 4, 2, 0, 0), Buffer.of(2, 0, 2, 2, 0x78, 0), Buffer.of(4, 0)];
    expect(
      await readV(
        t.array(t.string),
        payloads.map((payload) => framed(id, payload)),
      ),
    ).toEqual([['LB', 'KG'], ['x'], expect.stringContaining('field "v" is not in the writer\'s schema')]);
  });

  it("refuses a symbol that the reader's enum has no place for", async () => {
    const withSymbols = (...symbols: string[]) => recordOf({ v: { type: 'enum', name: 'E', symbols } });
    const records = ['A', 'B'].map((v) => written(withSymbols('B', 'A'), { v }));
    expect(await readV(t.string, records, withSymbols('A'))).toEqual([
      'A',
      'refused: field "v" has a symbol that the reader\'s enum lacks (schema id 1)',
    ]);
  });

  it("reads a bare value as a row's only field, and ignores a writer's invalid default", async () => {
    const sloppy = { ...recordOf({}), fields: [{ name: 'v', type: ['null', 'string'], default: 'null' }] };
    const records = [written('string', 'key'), framed(registry.add('s', sloppy), Buffer.of(2, 2, 0x78))];
    expect(await readV(t.string, records)).toEqual(['key', 'x']);
  });

  it('takes a namespace that only Java allows', async () => {
    const fields = { a: { type: 'enum', name: 'E', symbols: ['X', 'Y'] }, v: ['null', 'my-db.2024.E'] };
    const id = registry.add('s', { ...recordOf(fields), namespace: 'my-db.2024' });
    expect(await readV(t.string, [framed(id, Buffer.of(0, 2, 2))])).toEqual(['Y']);
  });

  it('reads framed JSON on the GPU', async () => {
    const id = registry.add('j', { type: 'object' }, { schemaType: 'JSON' });
    const records = [
      framed(id, '{"v":[1,2]}'),
      framed(id, '{"v":'),
      written('int', 1),
      framed(id, '{"v":[]}'),
    ];
    const rowType = rowTypeOf(t.row({ v: t.array(t.int32) }));
    const outcome = await decodeOnBoth(backends, online(confluentJson().codec), rowType, records);
    expect(resultsOf(outcome)).toEqual([
      [1, 2],
      expect.stringMatching(/invalid JSON.*\(schema id 1\)/),
      expect.stringContaining('the schema id 2 is Avro: read it with confluentAvro()'),
      [],
    ]);
    expect(outcome.hostDecoded).toBe(2);
  });

  it.each([json(), avro()])('is told by a plain format that the records are framed', async ({ codec }) => {
    const outcome = await decodeOnBoth(backends, codec, rowTypeOf(t.row({ v: t.int32 })), [
      framed(7, '{"v":1}'),
    ]);
    expect(outcome.rejections[0].reason).toContain(
      "Registry's framing, with the schema id 7: read it with confluentAvro()",
    );
  });
});

describe('writing', () => {
  const rowType = rowTypeOf(t.row({ v: t.int32 }));
  const wider = {
    ...recordOf({}),
    fields: [
      { name: 'w', type: 'string', default: '' },
      { name: 'v', type: 'long' },
    ],
  };

  it('writes JSON that a validating reader of the framing accepts', async () => {
    const row = t.row({
      id: t.int64,
      at: t.timestamp,
      tags: t.map(t.array(t.string)),
      note: t.string.nullable(),
    });
    const rows = [{ id: 5n, at: 0, tags: new Map([['a', ['b']]]), note: null }];
    const [record] = await write(confluentJson({ timestamps: 'epoch' }).codec, rowTypeOf(row), rows);
    expect(await new OtherClient({ host: registry.url }).decode(record)).toEqual({
      id: 5,
      at: 0,
      tags: { a: ['b'] },
      note: null,
    });
  });

  it("writes by the subject's latest schema where it may not register", async () => {
    registry.add('own', recordOf({ v: 'int' }));
    const id = registry.add('own', wider);
    const { codec } = confluentAvro({ register: false, subject: 'own' });
    expect(await write(codec, rowType, [{ v: 1 }])).toEqual([framed(id, Buffer.of(0, 2))]);
    await expect(write(codec, rowTypeOf(t.row({ x: t.int32 })), [])).rejects.toThrow(
      'The rows cannot be written by the schema id 2 of the subject "own". The Avro schema has no field "x"',
    );
    expect(registry.requests.filter((request) => request.startsWith('POST'))).toEqual([]);
  });

  it('derives a schema that stays compatible as rows gain nullable fields', async () => {
    const inner = t.row({ v: t.int32 }).nullable();
    await write(confluentAvro().codec, rowTypeOf(t.row({ b: inner })), []);
    await write(confluentAvro().codec, rowTypeOf(t.row({ a: inner, b: inner })), []);
    expect(registry.versionsOf('out-value')).toHaveLength(2);
  });

  it('writes a key as a bare value', async () => {
    expect(await write(confluentAvro({ schema: '"long"' }).codec, rowType, [{ v: 1 }])).toEqual([
      framed(1, Buffer.of(2)),
    ]);
  });
});

it('runs in the test driver with no registry, with rows of several schemas', async () => {
  const Order = t.row({ id: t.int64, note: t.string.nullable() });
  const driver = await TestDriver.start(
    job('copy', (env) => void env.from(kafka('in', confluentAvro(Order))).to(kafka('out', confluentJson()))),
  );
  try {
    await driver.input('in', Order).send([{ id: 1n, note: 'new' }]);
    await driver.input('in', t.row({ id: t.int32 })).send([{ id: 2 }]);
    expect(await driver.output('out').rows()).toEqual([
      { id: 1n, note: 'new' },
      { id: 2n, note: null },
    ]);
  } finally {
    await driver.close();
  }
});

it.each<[string, object]>([
  ['has no option "uri". Its options are: url, subject, schema, register', { uri: '' }],
  ['url must be a URL such as', { url: 'registry:8081' }],
  ['url must hold no credentials', { url: 'https://user:hunter2@127.0.0.1' }],
  ['register must be true or false', { register: 'no' }],
])('says: %s', (message, options) => {
  expect(() => confluentAvro(options)).toThrow(message);
  expect(() => confluentAvro(options)).not.toThrow('hunter2');
});
