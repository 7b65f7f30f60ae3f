import { gzipSync } from 'node:zlib';
import { Encoder } from '@toondepauw/node-zstd';
import fc from 'fast-check';
import { compressFrameSync } from 'lz4-napi';
import { compressSync } from 'snappy';
import { describe, expect, test } from 'vitest';
import { COMPRESSIONS } from '../../src/connectors/kafka/compression/names.js';
import { planInflation } from '../../src/connectors/kafka/records/compressed-batches.js';
import { Slab } from '../../src/connectors/kafka/records/slab.js';
import { hasCode } from '../../src/data/errors.js';
import { expectFailure } from './connector-support.js';

const MIB = 1 << 20;
const TEXT = Buffer.from(Array.from({ length: 300 }, (_, index) => `{"id":${index * 7919}}`).join());
const XERIAL_HEADER = Buffer.from('82534e41505059000000000100000001', 'hex');

const repeated = (bytes: Buffer, times: number) => Buffer.concat(Array<Buffer>(times).fill(bytes));
const zstd = (bytes: Buffer) => new Encoder(1).encodeSync(bytes);

function xerialBlock(bytes: Buffer) {
  const block = compressSync(bytes);
  const size = Buffer.alloc(4);
  size.writeUInt32BE(block.length);
  return Buffer.concat([size, block]);
}

async function inflate(codec: string, bytes: Buffer) {
  const codecId = COMPRESSIONS.indexOf(codec as never) & 7;
  const run = {
    baseOffset: 7,
    baseTimeMs: 0,
    isBrokerTime: false,
    codecId,
    bytes,
    start: 0,
    end: bytes.length,
    count: 1,
  };
  const inflation = planInflation({ topic: 't', partition: 0 }, run);
  await inflation.begin?.();
  inflation.finish?.(new Slab(0, (size) => Buffer.allocUnsafeSlow(size)));
  expect(run.end).toBeLessThanOrEqual(inflation.maxBytes);
  return run.bytes.subarray(run.start, run.end);
}

const SAMPLES = [
  ['gzip', gzipSync(TEXT)],
  ['snappy', compressSync(TEXT)],
  [
    'snappy',
    Buffer.concat([XERIAL_HEADER, xerialBlock(TEXT.subarray(0, 999)), xerialBlock(TEXT.subarray(999))]),
  ],
  ['lz4', compressFrameSync(TEXT, { blockChecksums: true, contentChecksum: true })],
  ['zstd', zstd(TEXT)],
] as const;

describe.each(SAMPLES)('%s (sample %#)', (codec, sample) => {
  test('inflates, and is corrupt if cut short', async () => {
    expect((await inflate(codec, sample)).equals(TEXT)).toBe(true);
    for (const size of [3, 20, sample.length - 1])
      await expectFailure(inflate(codec, sample.subarray(0, size)), 'CORRUPT_DATA', codec, 'offset 7');
  });

  test('survives damage', async () => {
    const position = fc.oneof(fc.nat(24), fc.nat(sample.length - 1));
    const property = fc.asyncProperty(
      fc.array(fc.tuple(position, fc.nat(255)), { minLength: 1, maxLength: 3 }),
      async (edits) => {
        const damaged = Buffer.from(sample);
        for (const [at, byte] of edits) damaged[at] = byte;
        await inflate(codec, damaged).catch((error: unknown) => {
          if (!hasCode(error, 'CORRUPT_DATA', 'LIMIT_EXCEEDED')) throw error;
        });
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 300 });
  });
});

test.each([
  ['lz4', compressFrameSync(TEXT)],
  ['zstd', zstd(TEXT)],
])('%s reads several frames, and skips what is to be skipped', async (codec, frame) => {
  const skippable = Buffer.from('5f2a4d1802000000abcd', 'hex');
  expect((await inflate(codec, Buffer.concat([frame, skippable, frame]))).equals(repeated(TEXT, 2))).toBe(
    true,
  );
});

test("lz4's checksums are checked", async () => {
  for (const options of [{ blockChecksums: true }, { contentChecksum: true }]) {
    const frame = compressFrameSync(Buffer.from('too short to shrink'), options);
    frame[frame.indexOf('short')] ^= 1;
    await expectFailure(inflate('lz4', frame), 'CORRUPT_DATA', 'checksum is wrong');
  }
});

test('many small lz4 blocks are not taken for a bomb', async () => {
  const bytes = await inflate('lz4', repeated(compressFrameSync(TEXT), 2500));
  expect(bytes.equals(repeated(TEXT, 2500))).toBe(true);
});

describe('beyond the limit', () => {
  const zeros = Buffer.alloc(4 * MIB);
  test.each([
    ['gzip', () => repeated(gzipSync(zeros), 1000)],
    ['snappy', () => Buffer.concat([XERIAL_HEADER, repeated(xerialBlock(zeros), 33)])],
    ['snappy', () => Buffer.from('ffffffff0f00', 'hex')],
    ['lz4', () => repeated(compressFrameSync(zeros), 1000)],
    ['zstd', () => repeated(zstd(zeros), 1000)],
    ['zstd', () => repeated(zstd(zeros), 33)],
  ])('%s is refused in bounded memory (case %#)', async (codec, bomb) => {
    await expectFailure(inflate(codec, bomb()), 'LIMIT_EXCEEDED', 'over 128 MiB', 'batch.size');
    expect(process.resourceUsage().maxRSS * 1024).toBeLessThan(1000 * MIB);
  });

  test('a size that understates is not believed', async () => {
    const snappy = Buffer.concat([Buffer.of(9), compressSync(zeros).subarray(4)]);
    await expectFailure(inflate('snappy', snappy), 'CORRUPT_DATA');
    // It declares one byte, then repeats a byte 128 Ki times in each of 40,000 blocks.
    const blocks = repeated(Buffer.from('02001000', 'hex'), 40_000);
    const frame = Buffer.concat([Buffer.from('28b52ffd2001', 'hex'), blocks, Buffer.from('010000', 'hex')]);
    await expectFailure(inflate('zstd', frame), 'LIMIT_EXCEEDED');
  });
});

test('an unknown codec is refused by its number', async () => {
  await expectFailure(inflate('brotli', TEXT), 'UNSUPPORTED', 'codec 7');
});
