// Record batches written from the protocol's description, in every codec and framing.
import { constants, gzipSync } from 'node:zlib';
import { crc32c } from '@node-rs/crc32';
import { Encoder } from '@toondepauw/node-zstd';
import fc from 'fast-check';
import { compressFrameSync } from 'lz4-napi';
import { compressSync } from 'snappy';
import {
  Field,
  HEADER_BYTES,
  MAGIC,
  UNCOUNTED_BYTES,
} from '../../../../src/connectors/kafka/records/layout.js';
import { noise } from '../../../support/noise.js';

export interface TestRecord {
  key?: Buffer | null;
  value: Buffer | null;
  timeDeltaMs?: number;
  headers?: [Buffer, Buffer | null][];
}

function varint(value: number) {
  const bytes: number[] = [];
  let rest = value < 0 ? -2 * value - 1 : 2 * value;
  for (; rest > 0x7f; rest = Math.floor(rest / 128)) bytes.push(0x80 | (rest % 128));
  return Buffer.from([...bytes, rest]);
}

const field = (bytes?: Buffer | null) => (bytes ? [varint(bytes.length), bytes] : [varint(-1)]);

export function recordBytes(records: readonly TestRecord[]) {
  return Buffer.concat(
    records.flatMap(({ key, value, timeDeltaMs = 0, headers = [] }, index) => {
      const fields = [
        ...field(key),
        ...field(value),
        varint(headers.length),
        ...headers.flat().flatMap(field),
      ];
      return field(Buffer.concat([Buffer.of(0), varint(timeDeltaMs), varint(index), ...fields]));
    }),
  );
}

export function batchOf(baseOffset: number, count: number, content: Buffer, attributes = 0, timeMs = 1.7e12) {
  const batch = Buffer.concat([Buffer.alloc(HEADER_BYTES), content]);
  batch.writeBigInt64BE(BigInt(baseOffset), Field.BASE_OFFSET);
  batch.writeInt32BE(batch.length - UNCOUNTED_BYTES, Field.LENGTH);
  batch[Field.MAGIC] = MAGIC;
  batch.writeInt16BE(attributes, Field.ATTRIBUTES);
  batch.writeInt32BE(count - 1, Field.LAST_OFFSET_DELTA);
  batch.writeBigInt64BE(BigInt(timeMs), Field.FIRST_TIME);
  batch.writeBigInt64BE(BigInt(timeMs + 99), Field.MAX_TIME);
  batch.writeInt32BE(count, Field.COUNT);
  batch.writeUInt32BE(crc32c(batch.subarray(Field.ATTRIBUTES)), Field.CRC);
  return batch;
}

function xerial(bytes: Buffer) {
  const parts: Buffer[] = [Buffer.from('82534e41505059000000000100000001', 'hex')];
  for (let at = 0; at < bytes.length; at += 1500) {
    const [size, block] = [Buffer.alloc(4), compressSync(bytes.subarray(at, at + 1500))];
    size.writeUInt32BE(block.length);
    parts.push(size, block);
  }
  return Buffer.concat(parts);
}

/** As Java's stream writes it: with a window of 2 MiB, and no size. */
function zstdWithoutSize(bytes: Buffer) {
  const frame = new Encoder(3).encodeSync(bytes);
  const hasWindow = !(frame[4] & 0x20);
  const blocksAt = 5 + Number(hasWindow) + [Number(!hasWindow), 2, 4, 8][frame[4] >> 6];
  return Buffer.concat([frame.subarray(0, 4), Buffer.of(0, 11 << 3), frame.subarray(blocksAt)]);
}

/** By name: the codec's number, and how to compress. */
export const FRAMINGS = {
  none: [0, (bytes) => bytes],
  gzip: [1, (bytes) => gzipSync(bytes)],
  'gzip in many blocks': [1, (bytes) => gzipSync(bytes, { memLevel: 1 })],
  'gzip with fixed codes': [1, (bytes) => gzipSync(bytes, { strategy: constants.Z_FIXED })],
  'gzip with no matches': [1, (bytes) => gzipSync(bytes, { strategy: constants.Z_HUFFMAN_ONLY })],
  'gzip stored': [1, (bytes) => gzipSync(bytes, { level: 0 })],
  snappy: [2, (bytes) => compressSync(bytes)],
  'snappy in xerial blocks': [2, xerial],
  lz4: [3, (bytes) => compressFrameSync(bytes)],
  'lz4 with a checksum': [3, (bytes) => compressFrameSync(bytes, { contentChecksum: true })],
  'zstd at level 1': [4, (bytes) => new Encoder(1).encodeSync(bytes)],
  'zstd at level 7': [4, (bytes) => new Encoder(7).encodeSync(bytes)],
  'zstd with no size': [4, zstdWithoutSize],
} satisfies Record<string, [number, (bytes: Buffer) => Buffer]>;

export type FramingName = keyof typeof FRAMINGS;

export function compressedBatch(
  name: FramingName,
  baseOffset: number,
  records: TestRecord[],
  attributes = 0,
) {
  const [codecId, compress] = FRAMINGS[name];
  return batchOf(baseOffset, records.length, compress(recordBytes(records)), attributes | codecId);
}

export const jsonRecords = (count: number, first = 0): TestRecord[] =>
  Array.from({ length: count }, (_, at) => first + at).map((id) => ({
    value: Buffer.from(
      JSON.stringify({ id, price: (id * 7919) % 100_003, url: `https://example.com/${id ** 3}` }),
    ),
  }));

const NOISE = noise(5000);
/** Text, runs and noise, which each take other paths through a codec. */
const bytes = fc.oneof(
  fc.string({ unit: 'grapheme', maxLength: 6 }).map((text) => Buffer.from(text)),
  fc.nat(999).map((id) => jsonRecords(1, id)[0].value!),
  fc
    .tuple(fc.nat(3000), fc.string({ minLength: 1, maxLength: 3 }))
    .map(([size, fill]) => Buffer.alloc(size, fill)),
  fc.tuple(fc.nat(4000), fc.nat(300)).map(([start, size]) => NOISE.subarray(start, start + size)),
);
const headerName = fc.constantFrom('', 'a', 'ab', 'b', 'é', 'trace').map((name) => Buffer.from(name));

export const anyRecord: fc.Arbitrary<TestRecord> = fc.record({
  key: fc.option(bytes),
  value: fc.option(bytes),
  timeDeltaMs: fc.oneof(fc.nat(200), fc.integer({ min: -(2 ** 47), max: 2 ** 47 })),
  headers: fc.array(fc.tuple(headerName, fc.option(bytes)), { maxLength: 4 }),
});
