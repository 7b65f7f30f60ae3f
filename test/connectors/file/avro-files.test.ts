import { readFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { deflateRawSync } from 'node:zlib';
import { crc32 } from '@node-rs/crc32';
import { Encoder } from '@toondepauw/node-zstd';
import avsc from 'avsc';
import { compressSync } from 'snappy';
import { expect, test } from 'vitest';
import { fileFramingOf } from '../../../src/connectors/file/framing.js';
import { openLineWriter } from '../../../src/connectors/file/line-writer.js';
import { GStreamError } from '../../../src/data/errors.js';
import { packValues } from '../../../src/data/records.js';
import { t } from '../../../src/data/schema.js';
import { avro } from '../../../src/formats/avro/avro.js';
import { encode } from '../../formats/support.js';
import { scratchPath } from './scratch.js';
import { rowsOf } from './support.js';

const FORMAT = avro(t.row({ name: t.string, id: t.int64 }));
const SCHEMA = {
  type: 'record',
  name: 'User',
  fields: [
    { name: 'id', type: 'int' },
    { name: 'tags', type: { type: 'array', items: 'string' } },
    { name: 'name', type: 'string' },
  ],
};
const USERS = Array.from({ length: 500 }, (_, id) => ({ id, tags: ['a'], name: `user ${id}` }));
const long = (value: number) => avsc.Type.forSchema('long').toBuffer(value);

const COMPRESSORS = {
  null: (data) => data,
  deflate: deflateRawSync,
  snappy: (data) =>
    Buffer.concat([compressSync(data), Buffer.from(crc32(data).toString(16).padStart(8, '0'), 'hex')]),
  zstandard: (data) => new Encoder(3).encodeSync(data),
  xz: (data) => data,
};

function container(codec: string, users = USERS) {
  const codecs = { [codec]: (data, done) => done(null, COMPRESSORS[codec](data)) };
  const encoder = new avsc.streams.BlockEncoder(SCHEMA as never, {
    codec,
    codecs,
    blockSize: 900,
    writeHeader: 'always',
  });
  return buffer(Readable.from(users).pipe(encoder));
}

test.each(['null', 'deflate', 'snappy', 'zstandard'])(
  "reads avsc's %s blocks by their own schema",
  async (codec) => {
    for (const groupBytes of [100, 1 << 20])
      expect(await rowsOf(await container(codec), FORMAT, { groupBytes })).toEqual(
        USERS.map(({ name, id }) => [name, BigInt(id)]),
      );
  },
);

test('avsc reads what two writers have added to one file', async () => {
  const path = scratchPath('users.avro');
  const { codec, rowType } = FORMAT;
  const users = Array.from({ length: 30_000 }, (_, id) => ({ name: `user number ${id}`, id }));
  for (const part of [users.slice(0, 3), users.slice(3)]) {
    const writer = await openLineWriter(path, 'append', fileFramingOf(codec, rowType!));
    await writer.write(
      packValues(
        encode(
          codec,
          rowType!,
          part.map(({ name, id }) => ({ name, id: BigInt(id) })),
        ).records,
      ),
    );
    await writer.close();
  }
  const read = [];
  for await (const user of avsc.createFileDecoder(path)) read.push({ ...user });
  expect(JSON.stringify(read)).toBe(JSON.stringify(users));

  const before = readFileSync(path);
  const other = avro(t.row({ id: t.int64 }));
  await expect(openLineWriter(path, 'append', fileFramingOf(other.codec, other.rowType!))).rejects.toThrow(
    'it has other columns',
  );
  expect(readFileSync(path).equals(before)).toBe(true);
});

async function withBlock(codec: string, count: number, size: number, data = Buffer.alloc(0)) {
  const header = await container(codec, []);
  return Buffer.concat([header, long(count), long(size), data, header.subarray(-16)]);
}

const bomb = deflateRawSync(Buffer.alloc(129 << 20), { level: 1 });

test.each([
  ['claims more than 128 MiB', () => withBlock('null', 1, 2 ** 40)],
  ['claims more than 128 MiB', () => withBlock('deflate', 1, bomb.length, bomb)],
  ['claims more than 128 MiB', () => withBlock('snappy', 1, 9, Buffer.from('ffffffff0f00000000', 'hex'))],
  ['the file ends inside it', () => withBlock('null', 1, 2 ** 20)],
  ['does not end where its size says', () => withBlock('null', 1, 2, Buffer.alloc(3))],
  ['claims 1099511627776 records in 3 bytes', () => withBlock('null', 2 ** 40, 3, Buffer.alloc(3))],
  ['holds more than its 1 records', () => withBlock('null', 1, 6, Buffer.alloc(6))],
  ['compressed with "xz"', () => container('xz')],
  ['does not begin as an Avro container', async () => '{"id": 1}'],
])('says "%s" (%#)', async (words, make) => {
  await expect(rowsOf(await make(), FORMAT)).rejects.toThrow(words);
});

test('a schema that the row cannot be read from names the file and the field', async () => {
  await expect(rowsOf(await container('null'), avro(t.row({ age: t.int32 })))).rejects.toThrow(
    /^Cannot read .*input: .*"age"/,
  );
});

test('any damaged byte gives rows or an explanation', async () => {
  const whole = await container('snappy', USERS.slice(0, 5));
  let refused = 0;
  for (let at = 0; at < whole.length; at++) {
    const damaged = Buffer.from(whole);
    damaged[at] ^= 0x85;
    await rowsOf(damaged, FORMAT).catch((error) => {
      expect(error).toBeInstanceOf(GStreamError);
      refused++;
    });
  }
  expect(refused).toBeGreaterThan(0.9 * whole.length);
});
