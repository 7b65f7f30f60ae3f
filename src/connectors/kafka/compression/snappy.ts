import { compress, uncompress, uncompressSync } from 'snappy';
import {
  blockOf,
  isWorthAThread,
  MAX_INFLATED_BATCH_BYTES,
  part,
  TooLarge,
  type CompressionCodec,
} from './codec.js';

/*
 * Java's clients write the xerial framing, and librdkafka one bare block.
 *
 *     framing: magic:8 version:int32 oldestVersion:int32 (size:int32 block)...
 *     block:   inflatedSize:varint element...
 */
const XERIAL_HEADER = Buffer.from('\x82SNAPPY\0\0\0\0\x01\0\0\0\x01', 'latin1');
const XERIAL_MAGIC = XERIAL_HEADER.subarray(0, 8);
const MAX_VARINT_BYTES = 5;

export const snappyCodec: CompressionCodec = {
  async compress(input) {
    const block = await compress(input);
    const size = Buffer.alloc(4);
    size.writeUInt32BE(block.length);
    return Buffer.concat([XERIAL_HEADER, size, block]);
  },
  inflation(input) {
    const blocks = blocksOf(input);
    const sizes = blocks.map(readSize);
    // The library writes no more than a block declares.
    const maxBytes = sizes.reduce((sum, { inflatedBytes }) => sum + inflatedBytes, 0);
    if (maxBytes > MAX_INFLATED_BATCH_BYTES) throw new TooLarge();
    // Elements refer back by distance, so those of several blocks in a row are one block: one call, one output.
    const whole = (): Buffer =>
      blocks.length === 1
        ? blocks[0]
        : Buffer.concat([varintOf(maxBytes), ...sizes.map(({ elements }) => elements)]);
    const run = (): Buffer => uncompressSync(whole()) as Buffer;
    const runOnThread = (): Promise<Buffer> => uncompress(whole()) as Promise<Buffer>;
    return { maxBytes, run, ...(isWorthAThread(input) && { runOnThread }) };
  },
  framing: (input) => ({
    blocks: blocksOf(input)
      .map(readSize)
      .map(({ inflatedBytes, elements }) => blockOf(elements, inflatedBytes)),
  }),
};

function blocksOf(input: Buffer): Buffer[] {
  const hasHeaderAt = (at: number): boolean =>
    input[at] === XERIAL_MAGIC[0] && XERIAL_MAGIC.equals(input.subarray(at, at + XERIAL_MAGIC.length));
  if (!hasHeaderAt(0)) return [input];
  const blocks: Buffer[] = [];
  for (let at = 0; at < input.length;) {
    if (hasHeaderAt(at)) {
      at += XERIAL_HEADER.length;
      continue;
    }
    const block = part(input, at + 4, part(input, at, 4).readUInt32BE());
    if (block.length === 0) throw new Error('a block is empty');
    blocks.push(block);
    at += 4 + block.length;
  }
  return blocks;
}

function readSize(block: Buffer): { inflatedBytes: number; elements: Buffer } {
  let inflatedBytes = 0;
  for (let at = 0; at < Math.min(block.length, MAX_VARINT_BYTES); at++) {
    inflatedBytes += (block[at] & 0x7f) * 0x80 ** at;
    if (block[at] < 0x80) return { inflatedBytes, elements: block.subarray(at + 1) };
  }
  throw new Error('a block has no size');
}

function varintOf(value: number): Buffer {
  const bytes: number[] = [];
  let rest = value;
  for (; rest > 0x7f; rest >>>= 7) bytes.push((rest & 0x7f) | 0x80);
  return Buffer.from([...bytes, rest]);
}
