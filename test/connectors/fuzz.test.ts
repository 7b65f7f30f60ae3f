// What holds many records: Kafka's batches, and files. These are read on the host.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { deflateRawSync, gzipSync } from 'node:zlib';
import { crc32 } from '@node-rs/crc32';
import { Encoder } from '@toondepauw/node-zstd';
import avsc from 'avsc';
import { compressSync } from 'snappy';
import { afterAll, expect } from 'vitest';
import { temporaryFolder } from '../../scripts/services/cleanup.js';
import { COMPRESSIONS } from '../../src/connectors/kafka/compression/names.js';
import { compressBatch } from '../../src/connectors/kafka/records/compressed-batches.js';
import { Field, HEADER_BYTES } from '../../src/connectors/kafka/records/layout.js';
import { readPartitions } from '../../src/connectors/kafka/records/read-partitions.js';
import { NO_PRODUCER, seal, writeBatches } from '../../src/connectors/kafka/records/write-batches.js';
import { valueAt } from '../../src/data/records.js';
import { avro, csv, json, t, text } from '../../src/index.js';
import type { Random } from '../support/random.js';
import { readRows } from './file/support.js';
import { avroRecord } from '../formats/debezium-support.js';
import {
  BINARY_PIECES,
  brokenJson,
  fuzz,
  mutated,
  pick,
  several,
  TEXT_PIECES,
  unlessRefused,
} from '../support/fuzz.js';

function batchOf(random: Random, baseOffset: number): Buffer {
  const messages = several(1 + random(6), (index) => ({
    key: random(2) === 0 ? undefined : Buffer.from(`key ${index}`),
    value: index > 0 && random(5) === 0 ? null : Buffer.from('value '.repeat(20 + random(9))),
    headers: random(2) === 0 ? undefined : { trace: 'abc' },
    timestampMs: random(2e9),
  }));
  const [batch] = writeBatches([messages], {
    ...NO_PRODUCER,
    topic: 't',
    maxBatchBytes: 1e6,
    timeMs: 0,
  }).batches;
  batch.writeBigInt64BE(BigInt(baseOffset));
  return batch;
}

/** All that a job can ask of each record. */
async function recordsIn(...batches: Buffer[]) {
  const part = {
    from: { topic: 't', partition: 0, offset: 0 },
    batches: Buffer.concat(batches),
    aborted: [],
  };
  const [{ records }] = await readPartitions([part], Infinity, (size) => Buffer.alloc(size));
  const hex = (bytes: Uint8Array | null) => bytes && Buffer.from(bytes).toString('hex');
  return several(records.count, (at) => {
    expect(hex(valueAt(records.keys(), at))).toBe(hex(records.keyAt(at)));
    const headers = records.headersAt(at).map(({ name, value }) => [name, hex(value)]);
    return [
      records.offsetAt(at),
      records.timestampAt(at),
      hex(records.keyAt(at)),
      hex(valueAt(records, at)),
      headers,
    ].join();
  });
}

for (const compression of COMPRESSIONS) {
  fuzz(`Kafka batches, with the codec ${compression}`, 150, async (random, tally) => {
    const [first, middle, last] = [0, 100, 2 ** 40].map((offset) => batchOf(random, offset));
    const spoilt = (batch: Buffer, from: number, to = batch.length) => {
      const changed = mutated(random, batch.subarray(from, to), BINARY_PIECES);
      const fitted = to < batch.length ? Buffer.concat([changed], to - from) : changed;
      // The checksum is right, as if the producer had meant it.
      const whole = Buffer.concat([batch.subarray(0, from), fitted, batch.subarray(to)]);
      whole.writeInt32BE(whole.length - Field.LEADER_EPOCH, Field.LENGTH);
      return seal(whole);
    };
    const compressed = (batch: Buffer) => compressBatch(batch, compression);
    const broken = await pick(random, [
      async () => spoilt(await compressed(middle), HEADER_BYTES),
      async () => spoilt(await compressed(middle), Field.ATTRIBUTES, HEADER_BYTES),
      () => compressed(spoilt(middle, HEADER_BYTES)),
    ])();
    const found = await unlessRefused(() => recordsIn(first, broken, last));
    tally(found ? 'accepted' : 'refused');
    if (!found) return;
    const [before, after] = [await recordsIn(first), await recordsIn(last)];
    expect([found.slice(0, before.length), found.slice(-after.length)]).toEqual([before, after]);
  });
}

const User = t.row({ id: t.int64, name: t.string, total: t.decimal(10, 2).nullable(), ts: t.timestamp });
const USERS = several(12, (id) => ({
  id,
  name: id % 3 ? `Zoë ${id}` : 'a, "b"',
  total: id * 1.25,
  ts: 1e12 + id,
}));
const folder = temporaryFolder('fuzz');
const PATH = join(folder.path, 'input');
afterAll(() => folder.remove());

/** Each record's values or its reason, or else the error. How the file is cut into pieces must not matter. */
async function read(random: Random, content: Buffer, format) {
  writeFileSync(PATH, content);
  const whole = await unlessRefused(() => readRows(PATH, format));
  const inPieces = await unlessRefused(() => readRows(PATH, format, { groupBytes: 16 + random(200) }));
  expect(inPieces, JSON.stringify(content.toString('latin1'))).toEqual(whole);
  return whole;
}

const fateOf = (rows: unknown[] | undefined) => (rows?.every(Array.isArray) ? 'accepted' : 'refused');

const AVRO_CODECS = {
  null: (data: Buffer) => data,
  deflate: deflateRawSync,
  snappy: (data: Buffer) =>
    Buffer.concat([compressSync(data), Buffer.from(crc32(data).toString(16).padStart(8, '0'), 'hex')]),
  zstandard: (data: Buffer) => new Encoder(3).encodeSync(data),
};
const SCHEMA = avroRecord('User', {
  id: 'long',
  name: 'string',
  skipped: { type: 'array', items: 'int' },
  ts: 'long',
});
const [USER, LONG, METADATA] = [SCHEMA, 'long', { type: 'map', values: 'bytes' }].map((schema) =>
  avsc.Type.forSchema(schema as avsc.Schema),
);

fuzz('Avro containers', 100, async (random, tally) => {
  const [codec, compress] = pick(random, Object.entries(AVRO_CODECS));
  const layer = random(4);
  const spoil = (at: number, bytes: Buffer) => (at === layer ? mutated(random, bytes, BINARY_PIECES) : bytes);
  const schema = Buffer.from(JSON.stringify(SCHEMA));
  const metadata = {
    'avro.schema': layer === 0 ? brokenJson(random, schema) : schema,
    'avro.codec': Buffer.from(codec),
  };
  const data = Buffer.concat(USERS.map((user) => USER.toBuffer({ ...user, skipped: [1, 2] })));
  const sync = Buffer.alloc(16, 'sync');
  const block = (stored: Buffer) => [LONG.toBuffer(USERS.length), LONG.toBuffer(stored.length), stored, sync];
  const blocks = [compress(data), spoil(2, compress(spoil(1, data)))].flatMap(block);
  const content = spoil(
    3,
    Buffer.concat([Buffer.from('Obj\x01'), METADATA.toBuffer(metadata), sync, ...blocks]),
  );
  tally(fateOf(await read(random, content, avro(User))));
});

const quoted = (cell: unknown) =>
  /[",]/.test(String(cell)) ? `"${String(cell).replaceAll('"', '""')}"` : cell;
const CSV_LINES = [Object.keys(USERS[0]), ...USERS.map(Object.values)].map((cells) =>
  cells.map(quoted).join(),
);
const JSON_LINES = USERS.map((user) => JSON.stringify(user));

fuzz('text files', 150, async (random, tally) => {
  const lineEnd = pick(random, ['\n', '\r\n', '\r']);
  const [format, content] = pick<[unknown, string]>(random, [
    [csv(User), CSV_LINES.join(lineEnd)],
    [csv(User, { header: false }), CSV_LINES.slice(1).join(lineEnd)],
    [json(User), JSON_LINES.join(lineEnd)],
    [json(User), JSON.stringify(USERS, null, random(2))],
    [text(t.row({ line: t.string })), JSON_LINES.join(lineEnd)],
  ]);
  const bytes = Buffer.from(pick(random, ['', '\ufeff']) + content, random(5) === 0 ? 'utf16le' : 'utf8');
  const spoil = (whole: Buffer) => mutated(random, whole, TEXT_PIECES);
  const stored = pick(random, [
    spoil,
    spoil,
    spoil,
    (all) => gzipSync(spoil(all)),
    (all) => spoil(gzipSync(all)),
  ]);
  // The first piece shows how a text file is written, so here the size of pieces may matter.
  writeFileSync(PATH, stored(bytes));
  tally(fateOf(await unlessRefused(() => readRows(PATH, format, { groupBytes: 16 << random(10) }))));
});

fuzz('one line of JSON Lines', 30, async (random, tally) => {
  const clean = (await read(random, Buffer.from(JSON_LINES.join('\n')), json(User)))!;
  const at = 1 + random(USERS.length - 2);
  const line = brokenJson(random, Buffer.from(JSON_LINES[at]));
  const around = [`${JSON_LINES.slice(0, at).join('\n')}\n`, `\n${JSON_LINES.slice(at + 1).join('\n')}`];
  const rows = await read(
    random,
    Buffer.concat([Buffer.from(around[0]), line, Buffer.from(around[1])]),
    json(User),
  );
  const after = at + 1 - USERS.length;
  expect([rows?.slice(0, at), rows?.slice(after)], String(line)).toEqual([
    clean.slice(0, at),
    clean.slice(after),
  ]);
  tally(fateOf(rows));
});
