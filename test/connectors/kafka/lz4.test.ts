import fc from 'fast-check';
import { compressFrameSync, decompressFrameSync } from 'lz4-napi';
import { expect, test } from 'vitest';
import { lz4Codec } from '../../../src/connectors/kafka/compression/lz4.js';
import { xxhash32 } from '../../../src/connectors/kafka/compression/xxhash32.js';
import { hex } from '../../support/values.js';

const [LINKED, INDEPENDENT, WITH_SIZE] = [0x40, 0x60, 0x68];

function inflate(frame: Buffer) {
  const inflation = lz4Codec.inflation(frame);
  const memory = Buffer.alloc(inflation.maxBytes + 32, '#');
  const size = inflation.runInto(memory.subarray(16, -16));
  expect(`${memory.subarray(0, 16)}${memory.subarray(-16)}`).toBe('#'.repeat(32));
  return memory.subarray(16, 16 + size);
}

/** With blocks of up to 64 KiB. */
function frameOf(flags: number, blocks: Buffer[], contentSize = '') {
  const descriptor = Buffer.concat([Buffer.of(flags, 0x40), hex(contentSize)]);
  const sized = blocks.flatMap((block) => [Buffer.from(Uint32Array.of(block.length).buffer), block]);
  const checksum = Buffer.of(xxhash32(descriptor) >>> 8);
  return Buffer.concat([hex('04224d18'), descriptor, checksum, ...sized, Buffer.alloc(4)]);
}

/** Repeats at every short distance, of bytes that often spell NaN. */
const content = fc
  .array(
    fc.tuple(
      fc.array(fc.oneof(fc.constantFrom(0, 1, 0x7f, 0xf0, 0xf7, 0xff), fc.nat(255)), {
        maxLength: 24,
        size: 'max',
      }),
      fc.oneof(fc.constant(1), fc.nat(40)),
    ),
    { maxLength: 20 },
  )
  .map((pieces) => Buffer.from(pieces.flatMap(([bytes, times]) => Array(times).fill(bytes).flat())));

test('what the library compresses inflates, with or without checksums', () => {
  const property = fc.property(content, fc.boolean(), (bytes, sums) =>
    inflate(compressFrameSync(bytes, { blockChecksums: sums, contentChecksum: sums })).equals(bytes),
  );
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('a damaged frame gives what the library makes of it, or is refused', () => {
  const outcomes = { accepted: 0, refused: 0 };
  const property = fc.property(content, fc.nat(), fc.nat(255), (bytes, at, byte) => {
    const frame = compressFrameSync(bytes);
    frame[at % frame.length] = byte;
    let inflated;
    try {
      inflated = inflate(frame);
    } catch (error) {
      outcomes.refused++;
      return (error as Error).name !== 'AssertionError';
    }
    outcomes.accepted++;
    return inflated.equals(decompressFrameSync(frame));
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
  expect(Math.min(outcomes.accepted, outcomes.refused)).toBeGreaterThan(100);
});

test('a match reaches into the block before only if they are linked, and never out of its frame', () => {
  const blocks = [hex('40 61626364'), hex('00 0400 10 65')];
  expect(String(inflate(frameOf(LINKED, blocks)))).toBe('abcdabcde');
  expect(() => inflate(frameOf(INDEPENDENT, blocks))).toThrow();
  expect(() => inflate(Buffer.concat(blocks.map((block) => frameOf(LINKED, [block]))))).toThrow();
  expect(() => inflate(frameOf(LINKED, [hex('10 61 0000 10 62')]))).toThrow('no distance');
});

test('the header is checked, and the sizes that it declares', () => {
  const blocks = [hex('20 6162')];
  expect(String(inflate(frameOf(WITH_SIZE, blocks, '0200000000000000')))).toBe('ab');
  expect(() => inflate(frameOf(WITH_SIZE, blocks, '0300000000000000'))).toThrow('declares');
  expect(() => inflate(frameOf(INDEPENDENT | 1, blocks))).toThrow('unknown');
  expect(() => inflate(frameOf(INDEPENDENT, blocks).fill(0, 6, 7))).toThrow("header's checksum");
  const overlong = hex(`1f 61 0100 ${'ff'.repeat(257)} 00 10 62`);
  expect(() => inflate(frameOf(LINKED, [overlong, overlong]))).toThrow();
});
