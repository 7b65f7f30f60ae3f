import { readFileSync } from 'node:fs';
import avsc from 'avsc';
import fc from 'fast-check';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { scoped } from '../../src/compute/scope.js';
import { flatten } from '../../src/data/flatten.js';
import { packValues, sliceValues } from '../../src/data/records.js';
import { tableFromRows } from '../../src/data/table-builder.js';
import { tableToRows } from '../../src/data/table.js';
import { plain } from '../../src/data/types.js';
import { call } from '../../src/expressions/call.js';
import { column, literal } from '../../src/expressions/tree.js';
import { GpuValues } from '../../src/gpu/values.js';
import { debeziumAvro, debeziumJson, json, kafka, t } from '../../src/index.js';
import { compressedBatch } from '../connectors/kafka/records/batches.js';
import { readResponse } from '../connectors/kafka/records/support.js';
import { BACKEND_KINDS, useBackends } from '../support/backends.js';
import { framed, MockRegistry } from '../support/mock-registry.js';
import { planOf, runJob } from '../support/run-job.js';
import * as dbz from './debezium-support.js';
import { decimalBytes } from '../support/values.js';
import { base64, change, decimalSchema, envelope, timeSchema, wrapped } from './debezium-support.js';

const backends = useBackends();
const Card = t.row({ id: t.int64, limit: t.decimal(10, 2), since: t.timestamp.nullable() });
const SCHEMA = { id: { type: 'int64' }, limit: decimalSchema(2), since: timeSchema('MicroTimestamp') };
const insert = (row: object) => change('c', null, row);

/** As a fetch leaves them in the GPU's memory. */
async function onDevice(own, values: (Buffer | null)[]) {
  const batches = [
    compressedBatch(
      'lz4',
      0,
      values.map((value) => ({ value })),
    ),
  ];
  const [{ records }] = await readResponse(backends.gpu.context, own, [{ batches }]);
  expect(records).toBeInstanceOf(GpuValues);
  return records as unknown as GpuValues;
}

function decoderOf(backend, { codec, rowType }, { registries = undefined, metadata = [] } = {}) {
  const request = { rowType, wanted: [...flatten(rowType).keys()], keyColumns: [0], metadata };
  const decoder = codec.changes.decoder(backend, request, registries);
  return async (own, values) => {
    const cut = Math.min(2, values.count);
    const chunks = [sliceValues(values, 0, cut), sliceValues(values, cut, values.count)];
    for (const chunk of chunks) await decoder.prepare(chunk);
    const { batch, rejections, hostDecoded } = await decoder.decode(chunks);
    const rows = tableToRows(await backend.read(own(batch)));
    const at = request.wanted.length;
    expect(rows.map((row) => row[at])).toEqual(rows.map((row) => row[at] as number).sort((a, b) => a - b));
    expect(new Set(rejections.map(({ record }) => record)).size).toBe(rejections.length);
    const results = Array.from({ length: values.count }, (_, record) => {
      const rejection = rejections.find((it) => it.record === record);
      if (rejection) return rejection.reason ?? 'tombstone';
      return rows.filter((row) => row[at] === record).flatMap((row) => row.toSpliced(at, 1));
    });
    return Object.assign(results, { hostDecoded });
  };
}

/**
 * For each record, its rows without their number, or why it has none. The first column is the key. The GPU must give
 * the same for records that only it has read.
 */
function decode(backend, format, records, options?) {
  const read = decoderOf(backend, format, options);
  const bytes = records.map((record) => record && Buffer.from(record));
  return scoped(async (own) => {
    const results = await read(own, packValues(bytes));
    if (backend.kind === 'gpu') expect(await read(own, await onDevice(own, bytes))).toEqual(results);
    return results;
  });
}

async function resultsOf(...args: Parameters<typeof decode>) {
  return [...(await decode(...args))];
}

describe.each(BACKEND_KINDS)('on the %s', (kind) => {
  it('reads snapshots, inserts, updates and deletes, and none on the host', async () => {
    const card = (id: number, limit: bigint) => ({ id, limit: base64(limit), since: -1_500 });
    const results = await decode(backends[kind], debeziumJson(Card), [
      wrapped(SCHEMA, envelope('r', null, card(1, 12345n))),
      wrapped(SCHEMA, envelope('c', null, { ...card(2, -1n), since: null })),
      wrapped(SCHEMA, envelope('u', card(1, 12345n), card(1, 128n))),
      wrapped(SCHEMA, envelope('u', { id: 1 }, card(3, 5n))),
      wrapped(SCHEMA, envelope('d', { id: 2, limit: null }, null)),
      null,
      '{"schema":null,"payload":null}',
    ]);
    expect([...results]).toEqual([
      [1n, 12345n, -2, true],
      [2n, -1n, null, true],
      [1n, 128n, -2, true],
      [1n, 0n, null, false, 3n, 5n, -2, true],
      [2n, 0n, null, false],
      'tombstone',
      'tombstone',
    ]);
    expect(results.hostDecoded).toBe(0);
  });

  it("follows each record's own schema, wherever it stands", async () => {
    const variable = { type: 'struct', name: 'io.debezium.data.VariableScaleDecimal' };
    const first = wrapped(SCHEMA, envelope('c', null, { id: 1, limit: base64(150n), since: 2_000_999 }));
    const { schema, payload } = JSON.parse(first);
    const records = [
      first,
      wrapped(
        { ...SCHEMA, limit: variable, since: timeSchema('Date', 'int32') },
        envelope('c', null, { id: 2, limit: { scale: 4, value: base64(-12350n) }, since: -1 }),
      ),
      JSON.stringify({ payload, schema }, null, 2),
      first.replace(/}$/, ' } '),
      first.slice(0, -30),
    ];
    expect(await resultsOf(backends[kind], debeziumJson(Card), records)).toEqual([
      [1n, 150n, 2000, true],
      [2n, -124n, -86_400_000, true],
      [1n, 150n, 2000, true],
      [1n, 150n, 2000, true],
      expect.stringMatching(/JSON/),
    ]);
  });

  it('reads decimals of any bytes and scale as BigInt does', async () => {
    const unscaled = fc
      .integer({ min: 1, max: 255 })
      .chain((bits) => fc.bigInt(-(2n ** BigInt(bits)), 2n ** BigInt(bits) - 1n));
    const scale = fc.oneof(fc.integer({ min: -40, max: 90 }), fc.integer());
    const cases = fc.sample(fc.tuple(unscaled, scale), { seed: 5, numRuns: 1500 });
    const types = [plain('bytes'), plain('int32'), plain('int32')];
    const [bytes, scales, number] = types.map((type, at) => column(at, 'x', type));
    const sizes = [38, 6].map((size) => literal(size, plain('int32')));
    const program = {
      inputs: types,
      steps: [],
      outputs: [number, call('decimalFromBytes', bytes, scales, ...sizes)],
    };
    const expected = cases.flatMap(([value, from], at) => {
      const digits = BigInt(Math.max(-200, Math.min(200, 6 - from)));
      const size = value < 0n ? -value : value;
      const scaled = digits >= 0n ? size * 10n ** digits : (size + 10n ** -digits / 2n) / 10n ** -digits;
      return scaled < 10n ** 38n ? [[at, value < 0n ? -scaled : scaled]] : [];
    });
    const backend = backends[kind];
    const table = tableFromRows(
      types,
      cases.map(([value, from], at) => [decimalBytes(value), from, at]),
    );
    const found = await scoped(async (own) =>
      backend.read(own((await backend.evaluate(own(backend.upload(table)), program)).batch)),
    );
    expect(tableToRows(found)).toEqual(expected);
    expect(expected.filter(([, value]) => value !== 0n).length).toBeGreaterThan(200);
  });

  it('reads Avro by each writer schema, in one batch', async () => {
    const registry = await MockRegistry.start();
    onTestFinished(() => registry.close());
    const time = (name: string, type = 'long') => [
      'null',
      { type, 'connect.name': `io.debezium.time.${name}` },
    ];
    const variable = dbz.avroRecord('io.debezium.data.VariableScaleDecimal', {
      scale: 'int',
      value: 'bytes',
    });
    const record = (limitType, limit, sinceType, since, op = 'c') => {
      const schema = dbz.avroEnvelope({ id: 'long', limit: limitType, since: sinceType });
      const row = { id: 1, limit, since };
      const value = op === 'd' ? envelope(op, row, null) : envelope(op, null, row);
      return framed(
        registry.add('cards-value', schema),
        avsc.Type.forSchema(schema as never).toBuffer(value),
      );
    };
    const decimal = { type: 'bytes', logicalType: 'decimal', precision: 9, scale: 1 };
    const records = [
      record(decimal, decimalBytes(-15n), time('MicroTimestamp'), 2_000_999),
      record(variable, { scale: 3, value: decimalBytes(1505n) }, time('Date', 'int'), 2),
      record('string', '7.25', time('NanoTimestamp'), 3_000_000),
      record(decimal, decimalBytes(0n), time('MicroTimestamp'), null, 'd'),
      record('string', '7.25', ['null', 'long'], 5),
      framed(99, 'x'),
    ];
    const { registries } = registry;
    expect(await resultsOf(backends[kind], debeziumAvro(Card), records, { registries })).toEqual([
      [1n, -150n, 2000, true],
      [1n, 151n, 172_800_000, true],
      [1n, 725n, 3, true],
      [1n, 0n, null, false],
      expect.stringContaining('does not give its unit'),
      expect.stringContaining('not in the registry'),
    ]);
  });
});

describe("records in the GPU's memory", () => {
  const card = (id: number) => envelope('c', null, { id, limit: base64(150n), since: null });
  const bare = (id: number) => JSON.stringify(card(id));
  const withSchema = (id: number) => wrapped(SCHEMA, card(id));
  const rescaled = (id: number) => wrapped({ ...SCHEMA, limit: decimalSchema(1) }, card(id));
  const row = (id: bigint, limit = 150n) => [id, limit, null, true];

  it.each([
    ['bare', [bare(1), null, bare(2), bare(3)], [row(1n), 'tombstone', row(2n), row(3n)], false],
    ['with a known schema', [withSchema(1), null, withSchema(2)], [row(1n), 'tombstone', row(2n)], false],
    [
      'with a bad payload',
      [withSchema(1).replace('"id":1', '"id":x')],
      [expect.stringContaining('JSON')],
      false,
    ],
    [
      'with another schema than the last fetch',
      [rescaled(1), rescaled(2)],
      [row(1n, 1500n), row(2n, 1500n)],
      false,
    ],
    ['with two schemas', [rescaled(1), withSchema(2)], [row(1n, 1500n), row(2n)], true],
    ['bare and with a schema', [bare(1), withSchema(2)], [row(1n), row(2n)], true],
    ['with spaces around', [`${withSchema(1)}\n`, ` ${bare(2)}`], [row(1n), row(2n)], true],
    ['with the payload first', [JSON.stringify({ payload: card(1), schema: null })], [row(1n)], true],
    ['with no payload', [wrapped(SCHEMA, null)], ['tombstone'], true],
  ])('%s', (_, records, expected, needsHost) =>
    scoped(async (own) => {
      const read = decoderOf(backends.gpu, debeziumJson(Card, { decimals: 'precise' }));
      await read(own, packValues([Buffer.from(withSchema(0))]));
      const values = await onDevice(
        own,
        records.map((record) => record && Buffer.from(record)),
      );
      const onHost = vi.spyOn(values.records, 'onHost');
      expect([...(await read(own, values))]).toEqual(expected);
      expect(onHost.mock.calls.length > 0).toBe(needsHost);
    }),
  );
});

describe('values', () => {
  const read = (format, records, options?) => resultsOf(backends.cpu, format, records, options);

  it.each([
    [{ decimals: 'precise', timestamps: 'micros' }, '1234', 7000, [-2_658_824n, 7]],
    [{ decimals: 'string', timestamps: 'nanos' }, '1234', 7_999_999, [123_400n, 7]],
    [
      { decimals: 'double', timestamps: 'millis', columns: { since: 'days' } },
      1.5e3,
      1,
      [150_000n, 86_400_000],
    ],
    [
      { decimals: 'variableScale', timestamps: 'iso' },
      { scale: 0, value: 'AQ==' },
      '1970-01-01T01:00:01.5+01:00',
      [100n, 1500],
    ],
    [{}, '12.34', '1970-01-01T00:00:00.123456Z', [1234n, 123]],
    [{}, 1.5, null, [150n, null]],
  ])('with no schema are read as %j says', async (options, limit, since, values) => {
    expect(await read(debeziumJson(Card, options as never), [insert({ id: 1, limit, since })])).toEqual([
      [1n, ...values, true],
    ]);
  });

  it('are not guessed at', async () => {
    const plainTime = { ...SCHEMA, since: { type: 'int64' } };
    expect(
      await read(debeziumJson(Card), [
        insert({ id: 1, limit: '1234' }),
        insert({ id: 1, limit: base64(5n) }),
        insert({ id: 1, limit: 1.5, since: 1_700_000_000_000 }),
        wrapped(plainTime, envelope('c', null, { id: 1, limit: 'AQ==', since: 5 })),
      ]),
    ).toEqual([
      ...Array(2).fill(expect.stringMatching(/^field "limit" may be digits or base64/)),
      ...Array(2).fill(expect.stringMatching(/^field "since" .* does not give its unit/)),
    ]);
  });

  it('go from a decimal to another type only whole', async () => {
    const Row = t.row({ id: t.int64, rate: t.float64, text: t.string });
    const schema = { id: decimalSchema(1), rate: decimalSchema(3), text: decimalSchema(2) };
    const row = (id: bigint) =>
      wrapped(schema, envelope('c', null, { id: base64(id), rate: base64(125n), text: base64(5n) }));
    expect(await read(debeziumJson(Row), [row(70n), row(75n)])).toEqual([
      [7n, 0.125, '0.05', true],
      expect.stringContaining('its column cannot hold'),
    ]);
  });

  it('may be nested, and come with metadata', async () => {
    const Row = t.row({ id: t.string, at: t.row({ x: t.int32 }), tags: t.array(t.string) });
    const metadata = ['changeTime', 'captureTime', 'sourceTable'];
    const records = [insert({ id: 'a', at: { x: 1 }, tags: ['b'] }), change('d', { id: 'a' }, null, 5)];
    expect(await read(debeziumJson(Row), records, { metadata })).toEqual([
      ['a', 1, ['b'], true, 1000, 1007, 'cards'],
      ['a', 0, [], false, 5, 12, 'cards'],
    ]);
  });

  it.each([
    [change('t', null, null), 'a truncate cannot be applied'],
    [change('m', null, null), 'a message is no change'],
    [change('x', null, {}), 'none of r, c, u and d'],
    ['{"id":1,"name":"a"}', "not Debezium's envelope"],
    [change('u', null, null), 'has no "after"'],
    [change('d', null, null), 'a delete has no "before"'],
    [change('d', { name: 'a' }, null), 'field "id" is missing from a delete'],
    [insert({ id: 1 }), 'field "name" is null or missing'],
    [insert({ id: 1, name: '__debezium_unavailable_value' }), 'REPLICA IDENTITY FULL'],
    ['{"schema":{"fields":[null,{"field":"after","fields":7}]},"payload":[]}', 'object'],
    ['{"schema":{oops},"payload":{}}', 'JSON'],
  ])('refuse %s', async (record, reason) => {
    const Row = t.row({ id: t.int64, name: t.string });
    expect(await read(debeziumJson(Row), [record, insert({ id: 1, name: 'a' })])).toEqual([
      expect.stringContaining(reason),
      [1n, 'a', true],
    ]);
  });
});

describe('a large value that an update left out', () => {
  // Captured from PostgreSQL 15 and Debezium 3.4.3, with binary.handling.mode as named. The record of `base64` has
  // hstore as a map and decimals as strings. Avro is by Apicurio's converter, with hstore as a map.
  const captured = (name: string) =>
    readFileSync(new URL(`debezium-captured/unchanged.${name}`, import.meta.url), 'utf8').trim();
  const [bytes, asBase64, hex] = captured('jsonl').split('\n');
  const withoutSchema = (record: string) => JSON.stringify(JSON.parse(record).payload);
  const leftOut = (name: string) => expect.stringContaining(`field "${name}" was left out of the change`);
  const strings = t.array(t.string.nullable());
  const COLUMNS = {
    c_text: t.string,
    c_jsonb: t.string,
    c_bytea: t.bytes,
    c_texts: strings,
    c_uuids: strings,
    c_byteas: t.array(t.bytes),
    c_ints: t.array(t.int32),
    c_dates: t.array(t.int32.nullable()),
    c_bigints: t.array(t.int64),
    c_hstore: t.map(t.string.nullable()),
  };
  const SOUND = {
    c_text: '__debezium_unavailable_values',
    c_jsonb: '{}',
    c_bytea: Buffer.from('__debezium_unavailable_valuE'),
    c_texts: ['__debezium_unavailable_value', 'and more'],
    c_uuids: [],
    c_byteas: [Buffer.from('_')],
    c_ints: [95, 95],
    c_dates: [...Buffer.from('__debezium_unavailable_valuE')],
    c_bigints: [95],
    c_hstore: { __debezium_unavailable_value: 'real' },
  };
  const names = Object.keys(COLUMNS);
  // One job reads all the columns, so that the GPU compiles little. Each record keeps one placeholder.
  const Doc = t.row({ id: t.int32, ...COLUMNS });

  describe.each(BACKEND_KINDS)('on the %s', (kind) => {
    it('is a bad record in JSON, in a column of any type', async () => {
      const { after } = JSON.parse(bytes).payload;
      const sent = { ...after, c_hstore: JSON.parse(asBase64).payload.after.c_hstore };
      const sound = { id: 1, ...SOUND, c_bytea: SOUND.c_bytea.toString('base64'), c_byteas: ['Xw=='] };
      const rows = [...names.map((name) => ({ ...sound, [name]: sent[name] })), sound];
      const records = rows.map((row) => change('u', null, row));
      const results = await resultsOf(backends[kind], debeziumJson(Doc), records);
      expect(results).toEqual([...names.map(leftOut), expect.arrayContaining([1, SOUND.c_text, true])]);
    });

    it('is a bad record in Avro, in a column of any type', async () => {
      const registry = await MockRegistry.start();
      onTestFinished(() => registry.close());
      const schema = JSON.parse(captured('avsc'));
      const id = registry.add('docs-value', schema);
      // The record's times in nanoseconds are beyond avsc's own longs. No column reads them.
      const long = avsc.types.LongType.__with({
        fromBuffer: (buffer) => Number(buffer.readBigInt64LE()),
        toBuffer: (value) => Buffer.from(BigInt64Array.of(BigInt(value)).buffer),
        fromJSON: Number,
        toJSON: Number,
        isValid: Number.isInteger,
        compare: (a, b) => a - b,
      });
      const type = avsc.Type.forSchema(schema, { registry: { long } });
      const payload = Buffer.from(captured('avro.base64'), 'base64');
      const update = type.fromBuffer(payload);
      const keeping = (kept: object) =>
        type.toBuffer({ ...update, after: { ...update.after, ...SOUND, ...kept } });
      const payloads = [
        payload,
        ...names.map((name) => keeping({ [name]: update.after[name] })),
        keeping({}),
      ];
      const records = payloads.map((it) => framed(id, it));
      const { registries } = registry;
      expect(await resultsOf(backends[kind], debeziumAvro(Doc), records, { registries })).toEqual([
        leftOut('c_text'),
        ...names.map(leftOut),
        expect.arrayContaining([1, SOUND.c_text, true]),
      ]);
    });
  });

  it.each([
    ['c_bytea', t.bytes, bytes],
    ['c_bytea', t.string, bytes],
    ['c_bytea', t.string, hex],
    ['c_byteas', strings, bytes],
    ['c_hstore', t.string, bytes],
    ['c_ints', t.array(t.float64), bytes],
    ['c_xml', t.string, bytes],
  ])('is a bad record however %s is declared or sent (%#)', async (name, type, record) => {
    const format = debeziumJson(t.row({ id: t.int32, [name]: type.nullable() }));
    const records = [record, withoutSchema(record)];
    expect(await resultsOf(backends.cpu, format, records)).toEqual([leftOut(name), leftOut(name)]);
  });

  it('is named as such in a decimal, and harms no job that does not read it', async () => {
    const read = (columns: object, record: string) =>
      resultsOf(backends.cpu, debeziumJson(t.row({ id: t.int32, ...columns })), [record]);
    expect(await read({ c_numeric: t.decimal(9, 2) }, withoutSchema(asBase64))).toEqual([
      leftOut('c_numeric'),
    ]);
    expect(await read({ n: t.int32 }, bytes)).toEqual([[1, 1, true]]);
  });
});

describe('a table', () => {
  const Owner = t.row({ id: t.int32, name: t.string, updated: t.timestamp });
  const Use = t.row({ card: t.int32, ts: t.timestamp });
  const owner = (id: number, name: string, updated: number) => ({ id, name, updated });
  const keyed = (id: number, value: string | null, timestampMs = 9e6) => ({
    key: `{"id":${id}}`,
    value,
    timestampMs,
  });
  const CHANGES = [
    keyed(1, change('r', null, owner(1, 'ann', 10), 10)),
    keyed(2, change('c', null, owner(2, 'bob', 20), 20)),
    keyed(2, change('u', { id: 2 }, owner(3, 'bob', 30), 30)),
    keyed(4, change('c', null, owner(4, 'dee', 55), 55)),
    // A transaction that began earlier deletes a row and inserts it again.
    keyed(1, change('d', { id: 1 }, null, 40)),
    keyed(1, null),
    keyed(1, change('c', null, owner(1, 'amy', 50), 50)),
    keyed(0, change('t', null, null, 55)),
    keyed(5, change('c', null, owner(5, 'eve', 60), 60)),
    // Compaction has taken its delete.
    {
      key: JSON.stringify({ schema: dbz.struct({ id: { type: 'int32' } }), payload: { id: 4 } }),
      value: null,
    },
  ];
  const USES = [
    [1, 5],
    [1, 10],
    [2, 29],
    [2, 30],
    [3, 30],
    [1, 40],
    [1, 50],
    [4, 59],
    [4, 60],
    [1, 99],
  ];

  async function namesOf(kind, eventTime, chunkRecords: number) {
    const format = debeziumJson(Owner, { timestamps: 'millis', skip: ['truncate'] });
    const source = kafka('owners', format, { metadata: { changed: 'changeTime' } });
    const { rows, counters } = await runJob(
      backends[kind],
      (env) =>
        env
          .from(kafka('uses', json(Use)), { eventTime: 'ts' })
          .enrich(env.table(source, { key: ['id'], ...(eventTime && { eventTime, outOfOrder: '1s' }) }), {
            on: { card: 'id' },
            asOf: eventTime ? 'eventTime' : 'latest',
            type: 'left',
          })
          .select(({ left, right }) => ({ card: left.card, ms: left.ts.cast(t.int64), name: right.name }))
          .to(kafka('out')),
      { 'topic owners': [CHANGES], 'topic uses': [USES.map(([card, ts]) => JSON.stringify({ card, ts }))] },
      { chunkRecords },
    );
    expect(counters).toMatchObject({ tombstones: 1, badRecords: 1, recordsIn: 20 });
    return USES.map(([card, ms]) => rows('topic out').find((row) => row.card === card && row.ms === ms).name);
  }

  it.each([
    ['cpu', 'changed', 1],
    ['cpu', 'changed', 5],
    ['cpu', 'updated', 100],
    ['gpu', 'changed', 100],
  ])('gives each row the version of its time (%s, by %s, %i records at a time)', async (...args) => {
    expect(await namesOf(...args)).toEqual([
      null,
      'ann',
      'bob',
      null,
      'bob',
      null,
      'amy',
      'dee',
      null,
      'amy',
    ]);
  });

  it.each([1, 100])('or the latest (%i at a time)', async (chunkRecords) => {
    const names = ['amy', 'amy', null, null, 'bob', 'amy', 'amy', null, null, 'amy'];
    expect(await namesOf('cpu', undefined, chunkRecords)).toEqual(names);
  });

  it.each([
    [(env) => env.from(kafka('a', debeziumJson(Card))), 'holds changes to a table, not a stream'],
    [() => debeziumJson(Card, { columns: { id: 'days' } } as never), 'no decimal or timestamp column "id"'],
    [() => debeziumJson(Card, { timestamps: 'hours' } as never), 'cannot read timestamps as "hours"'],
    [() => debeziumJson(Card, { skip: ['delete'] } as never), 'can skip a list of these: truncate, message'],
    [() => debeziumJson(t.row({ all: t.array(t.timestamp) })), 'inside "all"'],
    [
      (env) => env.from(kafka('a', json(Card), { metadata: { at: 'changeTime' } })),
      "Only Debezium's formats",
    ],
  ])('is refused where it would be misread: %#', (build, message) => {
    expect(() => planOf(build)).toThrow(message);
  });
});
