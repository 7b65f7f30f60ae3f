import avsc from 'avsc';
import fc from 'fast-check';
import { afterAll, beforeAll, expect } from 'vitest';
import type { Backend } from '../../src/compute/backend.js';
import { scoped } from '../../src/compute/scope.js';
import { tableToRows } from '../../src/data/table.js';
import type { RowType } from '../../src/data/types.js';
import type { Decoder } from '../../src/formats/decoder.js';
import type { Codec } from '../../src/formats/format.js';
import * as api from '../../src/index.js';
import { t } from '../../src/index.js';
import * as dbz from './debezium-support.js';
import type { Random } from '../support/random.js';
import { decimalBytes } from '../support/values.js';
import { JsonStylist } from './json-text.js';
import { allColumns, anyCase, chunksOf, encode, rowTypeOf } from './support.js';
import { anyLeafType, anyRow, anyRowType, plainName } from '../support/arbitraries.js';
import { useBackends } from '../support/backends.js';
import { framed, MockRegistry } from '../support/mock-registry.js';
import { BINARY_PIECES, brokenJson, fuzz, mutated, pick, reshaped, several } from '../support/fuzz.js';
import { TEXT_PIECES, type Tally } from '../support/fuzz.js';

const MUTANTS = 150;
const backends = useBackends();
let registry: MockRegistry;
beforeAll(async () => void (registry = await MockRegistry.start()));
afterAll(() => registry.close());

interface Subject {
  open(backend: Backend): Decoder;
  /** The column that holds a record's number. */
  readonly numberAt: number;
  readonly valid: readonly Buffer[];
  spoil(record: Buffer): Buffer;
}

/** By record: its rows, and why it was refused. */
function decode(backend: Backend, { open, numberAt }: Subject, records: readonly Buffer[]) {
  return scoped(async (own) => {
    const [decoder, chunks] = [open(backend), chunksOf(records)];
    for (const chunk of chunks) await decoder.prepare?.(chunk);
    const { batch, rejections } = await decoder.decode(chunks);
    const results = records.map(() => ({ rows: [] as unknown[], reasons: [] as unknown[] }));
    for (const row of tableToRows(await backend.read(own(batch))))
      results[row[numberAt] as number].rows.push(row.toSpliced(numberAt, 1));
    for (const { record, reason } of rejections) results[record].reasons.push(reason);
    return results;
  });
}

/** Each spoilt record has one fate, the same on both backends, and the valid records around it keep theirs. */
async function check(subject: Subject, tally: Tally) {
  const { valid, spoil } = subject;
  const alone = await decode(backends.cpu, subject, valid);
  expect(alone.flatMap(({ reasons }) => reasons)).toEqual([]);
  const records = several(MUTANTS, (at) => valid[at % valid.length]).flatMap((one) => [spoil(one), one]);
  const [host, gpu] = [
    await decode(backends.cpu, subject, records),
    await decode(backends.gpu, subject, records),
  ];
  for (const [at, result] of host.entries()) {
    const what = JSON.stringify(records[at].toString('latin1'));
    expect(gpu[at], what).toEqual(result);
    expect(Math.sign(result.rows.length) + result.reasons.length, what).toBe(1);
    if (at % 2 === 1) expect(result, what).toEqual(alone[(at >> 1) % valid.length]);
    else tally(result.rows.length > 0 ? 'accepted' : 'refused');
  }
}

function reading(codec: Codec, rowType: RowType, wanted = allColumns(rowType)) {
  const { registries } = registry;
  return { open: (backend) => codec.decoder(backend, rowType, wanted, registries), numberAt: wanted.length };
}

const sample = <T>(random: Random, values: fc.Arbitrary<T>) =>
  fc.sample(values, { seed: random(2 ** 31), numRuns: 1 })[0];
const cases = anyCase(anyRowType(plainName, 2, anyLeafType(plainName)), 6);

fuzz('JSON', 8, (random, tally) => {
  const { rowType, wanted, rows } = sample(random, cases);
  const valid = rows.map((row) => Buffer.from(new JsonStylist(random).record(rowType, row)));
  const spoil = (record) => brokenJson(random, record);
  return check({ ...reading(api.json().codec, rowType, wanted), valid, spoil }, tally);
});

fuzz('Avro', 8, (random, tally) => {
  const { rowType, wanted, rows } = sample(random, cases);
  const { codec } = api.avro();
  const spoil = (record) => mutated(random, record, BINARY_PIECES);
  return check(
    { ...reading(codec, rowType, wanted), valid: encode(codec, rowType, rows).records, spoil },
    tally,
  );
});

// prettier-ignore
const SCHEMA_PARTS = [
  '"null"', '"int"', '"long"', '"bytes"', '"double"', '"string"', '"Row"', '"fixed"', '"enum"', '"decimal"', '"uuid"', '"date"', '"constructor"',
  'null', '-1', '0', '1e9', '0.5', '[]', '{}', '["null"]', '["null","Row"]', '[["int"]]', '{"type":"array","items":"null"}',
  '{"type":"fixed","name":"F","size":0}', '{"type":"fixed","name":"F","size":4294967296}', '{"type":"enum","name":"E","symbols":[]}',
  '{"type":"record","name":"R","fields":[]}', '{"type":"record","name":"R","fields":[{"name":"r","type":"R"}]}',
];

fuzz("Confluent's framing, with damaged schemas", 5, async (random, tally) => {
  const { rowType, wanted, rows } = sample(random, cases);
  const isAvro = random(3) > 0;
  const { codec } = isAvro ? api.confluentAvro() : api.confluentJson();
  const subject = `fuzz-${random(2 ** 31)}`;
  const encoder = await codec.register!(rowType, subject, registry.registries);
  const valid = encode({ ...codec, encoder: () => encoder }, rowType, rows).records;
  const schema = JSON.stringify(registry.versionsOf(subject)[0]);
  const ids = several(6, () => registry.add('damaged', reshaped(random, schema, SCHEMA_PARTS)));
  const spoil = (record: Buffer) => {
    const [frame, payload] = [record.subarray(0, 5), record.subarray(5)];
    if (random(3) === 0) return framed(pick(random, ids), payload);
    if (random(20) === 0) return Buffer.concat([mutated(random, frame, BINARY_PIECES), payload]);
    return Buffer.concat([
      frame,
      isAvro ? mutated(random, payload, BINARY_PIECES) : brokenJson(random, payload),
    ]);
  };
  await check({ ...reading(codec, rowType, wanted), valid, spoil }, tally);
});

const Card = t.row({ id: t.int64, name: t.string, limit: t.decimal(10, 2), since: t.timestamp.nullable() });

function changesOf(format, valid: Buffer[], spoil: Subject['spoil']): Subject {
  const request = { rowType: format.rowType, wanted: [0, 1, 2, 3], keyColumns: [0], metadata: [] };
  const { registries } = registry;
  return {
    open: (backend) => format.codec.changes.decoder(backend, request, registries),
    numberAt: 4,
    valid,
    spoil,
  };
}

function envelopes(random: Random, decimal: (unscaled: bigint) => unknown) {
  const card = () => ({
    id: random(3),
    name: 'Zoë',
    limit: decimal(BigInt(random(2e6) - 1e6)),
    since: random(2e9),
  });
  return [
    dbz.envelope('r', null, card()),
    dbz.envelope('c', null, { ...card(), since: null }),
    dbz.envelope('u', card(), card()),
    dbz.envelope('d', card(), null),
  ];
}

fuzz("Debezium's JSON", 4, (random, tally) => {
  const types = { id: { type: 'int64' }, name: { type: 'string' }, limit: dbz.decimalSchema(2) };
  const columns = { ...types, since: dbz.timeSchema('MicroTimestamp') };
  const hasOptions = random(2) === 0;
  const valid = envelopes(random, dbz.base64).map((one) =>
    Buffer.from(hasOptions && random(2) === 0 ? JSON.stringify(one) : dbz.wrapped(columns, one)),
  );
  const format = api.debeziumJson(Card, hasOptions ? { decimals: 'precise', timestamps: 'micros' } : {});
  return check(
    changesOf(format, valid, (record) => brokenJson(random, record)),
    tally,
  );
});

fuzz("Debezium's Avro", 4, (random, tally) => {
  const limit = { type: 'bytes', logicalType: 'decimal', precision: 10, scale: random(4) };
  const since = ['null', { type: 'long', 'connect.name': 'io.debezium.time.MicroTimestamp' }];
  const schema = dbz.avroEnvelope({ id: 'long', name: 'string', limit, since });
  const [id, type] = [registry.add('cards', schema), avsc.Type.forSchema(schema as avsc.Schema)];
  const ids = several(8, () =>
    registry.add('damaged', reshaped(random, JSON.stringify(schema), SCHEMA_PARTS)),
  );
  const valid = envelopes(random, decimalBytes).map((one) => framed(id, type.toBuffer(one)));
  const spoil = (record: Buffer) =>
    random(4) === 0
      ? framed(pick(random, ids), record.subarray(5))
      : framed(id, mutated(random, record.subarray(5), BINARY_PIECES));
  return check(changesOf(api.debeziumAvro(Card), valid, spoil), tally);
});

const CELLS = {
  name: t.string,
  id: t.int64,
  ratio: t.float64.nullable(),
  price: t.decimal(12, 2),
  ok: t.boolean,
};
const CSV_ROW = rowTypeOf(t.row({ ...CELLS, ts: t.timestamp, counts: t.array(t.int32), data: t.bytes }));

fuzz('CSV values', 6, (random, tally) => {
  const { codec } = api.csv(pick(random, [{}, { delimiter: '\t' }, { escape: '\\' }, { nullText: 'NA' }]));
  const valid = encode(
    codec,
    CSV_ROW,
    several(6, () => sample(random, anyRow(CSV_ROW))),
  ).records;
  const spoil = (record) => mutated(random, record, TEXT_PIECES);
  return check({ ...reading(codec, CSV_ROW), valid, spoil }, tally);
});

fuzz('raw values', 4, (random, tally) => {
  const rowType = rowTypeOf(t.row({ value: random(4) === 0 ? t.bytes : t.string }));
  const valid = ['', 'plain', 'naïve 😀 €'.repeat(1 + random(30))].map((text) => Buffer.from(text));
  const spoil = (record) => mutated(random, record, TEXT_PIECES);
  return check({ ...reading(api.text().codec, rowType), valid, spoil }, tally);
});
