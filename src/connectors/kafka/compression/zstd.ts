import { Decoder, Encoder } from '@toondepauw/node-zstd';
import {
  blockOf,
  isWorthAThread,
  MAX_INFLATED_BATCH_BYTES,
  part,
  skippableFrameBytes,
  TooLarge,
  wordAt,
  type CompressionCodec,
} from './codec.js';

/*
 * The library has no limit, and Java's frames declare no size, so the blocks are counted here.
 *
 *     frame: magic:uint32 flags:int8 [window:int8] [dictionary:1-4] [contentSize:1-8] block... [checksum:int32]
 *     block: (size:21 type:2 isLast:1) content
 */
const MAGIC = 0xfd2fb528;
const Flag = { DICTIONARY: 0x03, CHECKSUM: 0x04, RESERVED: 0x08, NO_WINDOW: 0x20 } as const;
const BlockType = { REPEATED_BYTE: 1, COMPRESSED: 2 } as const;
const MAX_BLOCK_BYTES = 128 << 10;
/** The library refuses a frame that asks for more. */
const MAX_WINDOW_BYTES = 2 ** 27;
/** Kafka's default. */
const LEVEL = 3;
/** A compressed block counts as full, which it need not be. The true size is checked afterwards. */
const MAX_COUNTED_BYTES = 2 * MAX_INFLATED_BATCH_BYTES;

export const zstdCodec: CompressionCodec = {
  compress: (input) => new Encoder(LEVEL).encode(input),
  inflation(input) {
    const maxBytes = countBlocks(input);
    if (maxBytes > MAX_COUNTED_BYTES) throw new TooLarge();
    const run = (): Buffer => new Decoder().decodeSync(input);
    const runOnThread = (): Promise<Buffer> => new Decoder().decode(input);
    return { maxBytes, run, ...(isWorthAThread(input) && { runOnThread }) };
  },
  framing(input) {
    const { flags, windowBytes, contentBytes, end } = readHeader(input, 0);
    if (flags & (Flag.DICTIONARY | Flag.CHECKSUM | Flag.RESERVED) || windowBytes > MAX_WINDOW_BYTES)
      return undefined;
    // Each of zstd's own blocks needs the tables of those before it, so to the GPU they are one.
    return { blocks: [blockOf(input.subarray(end), contentBytes)], maxBlockBytes: windowBytes };
  },
};

interface Header {
  readonly flags: number;
  /** How far back a match may reach, at the least. */
  readonly windowBytes: number;
  readonly contentBytes: number | undefined;
  readonly end: number;
}

function readHeader(input: Buffer, start: number): Header {
  if (wordAt(input, start) !== MAGIC) throw new Error('it is no Zstandard frame');
  const flags = input[start + 4];
  const hasWindow = !(flags & Flag.NO_WINDOW);
  const sizeAt = start + 5 + Number(hasWindow) + [0, 1, 2, 4][flags & Flag.DICTIONARY];
  const size = part(input, sizeAt, [Number(!hasWindow), 2, 4, 8][flags >> 6]);
  const stated = size.reduceRight((sum, byte) => 256 * sum + byte, 0) + (size.length === 2 ? 256 : 0);
  return {
    flags,
    windowBytes: hasWindow ? 2 ** (10 + (input[start + 5] >> 3)) : stated,
    contentBytes: size.length > 0 ? stated : undefined,
    end: sizeAt + size.length,
  };
}

function countBlocks(input: Buffer): number {
  let maxBytes = 0;
  for (let at = 0; at < input.length;) {
    const skipped = skippableFrameBytes(input, at);
    if (skipped !== undefined) {
      at += skipped;
      continue;
    }
    const { flags, end } = readHeader(input, at);
    at = end;
    for (let isLast = false; !isLast;) {
      const field = part(input, at, 3).readUIntLE(0, 3);
      const [size, type] = [field >> 3, (field >> 1) & 3];
      maxBytes += type === BlockType.COMPRESSED ? MAX_BLOCK_BYTES : size;
      at += 3 + (type === BlockType.REPEATED_BYTE ? 1 : size);
      isLast = (field & 1) === 1;
    }
    if (flags & Flag.CHECKSUM) at += 4;
  }
  return maxBytes;
}
