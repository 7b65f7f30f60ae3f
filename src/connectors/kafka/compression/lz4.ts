import { compressFrame } from 'lz4-napi';
import {
  blockOf,
  checkEnd,
  MAX_INFLATED_BATCH_BYTES,
  part,
  skippableFrameBytes,
  TooLarge,
  viewOf,
  wordAt,
  type CompressionCodec,
  type DirectInflation,
} from './codec.js';
import { inflateBlock, measureBlock } from './lz4-block.js';
import { xxhash32 } from './xxhash32.js';

/*
 * The library inflates only into fresh memory, whose page faults and collection cost more than the work itself.
 *
 *     frame: magic:uint32 flags:int8 blockSize:int8 [contentSize:int64] [dictionary:int32] checksum:int8
 *            (size:uint32 block [checksum:int32])... 0:uint32 [checksum:int32]
 */
const MAGIC = 0x184d2204;
const Flag = { CONTENT_CHECKSUM: 0x04, CONTENT_SIZE: 0x08, BLOCK_CHECKSUM: 0x10, INDEPENDENT: 0x20 } as const;
/** Of the flags and the block size: version 1, no dictionary, no reserved bit, and blocks of 64 KiB or more. */
const FIXED_BITS = { MASK: 0xc3cf, VALUE: 0x4040 } as const;
const STORED = 0x8000_0000;
const MAX_RATIO = 255;

interface Block {
  readonly bytes: Buffer;
  readonly isStored: boolean;
  readonly checksum: number | undefined;
}

interface Frame {
  readonly blocks: readonly Block[];
  readonly maxBlockBytes: number;
  /** Whether a match may reach into the blocks before its own. */
  readonly isLinked: boolean;
  readonly contentBytes: number | undefined;
  readonly checksum: number | undefined;
}

export const lz4Codec: CompressionCodec<DirectInflation> = {
  compress: (input) => compressFrame(input),
  inflation(input) {
    const frames = new FrameReader(input).readAll();
    const rough = sizeOf(frames, (bytes) => MAX_RATIO * bytes.length);
    const maxBytes = rough > MAX_INFLATED_BATCH_BYTES ? sizeOf(frames, measureBlock) : rough;
    if (maxBytes > MAX_INFLATED_BATCH_BYTES) throw new TooLarge();
    const runInto = (target: Buffer): number =>
      frames.reduce((size, frame) => size + inflateFrame(frame, target.subarray(size)), 0);
    return { maxBytes, runInto };
  },
  framing(input) {
    const frames = new FrameReader(input).readAll();
    if (frames.length !== 1 || frames[0].blocks.some(({ checksum }) => checksum !== undefined))
      return undefined;
    const { blocks, maxBlockBytes, isLinked, contentBytes, checksum } = frames[0];
    return {
      blocks: blocks.map(({ bytes, isStored }) => blockOf(bytes, undefined, isStored)),
      maxBlockBytes,
      isLinked,
      contentBytes,
      checksum,
    };
  },
};

/** `measure` gives the most that a compressed block can inflate to. */
function sizeOf(frames: readonly Frame[], measure: (bytes: Buffer) => number): number {
  let size = 0;
  for (const { blocks, maxBlockBytes } of frames) {
    for (const { bytes, isStored } of blocks)
      size += isStored ? bytes.length : Math.min(maxBlockBytes, measure(bytes));
  }
  return size;
}

function inflateFrame(frame: Frame, target: Buffer): number {
  let size = 0;
  for (const { bytes, isStored, checksum } of frame.blocks) {
    verify(bytes, checksum, "a block's");
    const first = frame.isLinked ? 0 : size;
    const window = target.subarray(first, size + frame.maxBlockBytes);
    if (isStored) size += bytes.copy(part(target, size, bytes.length));
    else size = first + inflateBlock(viewOf(bytes), viewOf(window), size - first);
  }
  if (size !== (frame.contentBytes ?? size)) throw new Error('it is not of the size that it declares');
  verify(target.subarray(0, size), frame.checksum, "the content's");
  return size;
}

function verify(bytes: Buffer, checksum: number | undefined, whose: string): void {
  if (checksum !== undefined && xxhash32(bytes) !== checksum) throw new Error(`${whose} checksum is wrong`);
}

/** Of headers that state no size, by their two bytes. A producer writes the same for every batch. */
const plainHeaderChecksums = new Map<number, number>();

class FrameReader {
  private at = 0;

  constructor(private readonly input: Buffer) {}

  readAll(): Frame[] {
    const frames: Frame[] = [];
    while (this.at < this.input.length) {
      const skipped = skippableFrameBytes(this.input, this.at);
      if (skipped === undefined) frames.push(this.frame());
      else this.at += skipped;
    }
    return frames;
  }

  private frame(): Frame {
    if (this.word() !== MAGIC) throw new Error('it is no LZ4 frame');
    const start = this.at;
    const [flags, blockSize] = [this.byte(), this.byte()];
    const descriptor = (flags << 8) | blockSize;
    if ((descriptor & FIXED_BITS.MASK) !== FIXED_BITS.VALUE)
      throw new Error('it has an unknown version or options');
    const contentBytes = flags & Flag.CONTENT_SIZE ? Number(this.take(8).readBigUInt64LE()) : undefined;
    const headerChecksum =
      plainHeaderChecksums.get(descriptor) ?? (xxhash32(this.input.subarray(start, this.at)) >>> 8) & 0xff;
    if (contentBytes === undefined) plainHeaderChecksums.set(descriptor, headerChecksum);
    if (this.byte() !== headerChecksum) throw new Error("the header's checksum is wrong");
    const maxBlockBytes = 1 << (8 + 2 * (blockSize >> 4));
    const wordIf = (flag: number): number | undefined => (flags & flag ? this.word() : undefined);
    const blocks: Block[] = [];
    for (let field; (field = this.word()) !== 0;) {
      const bytes = this.take(field % STORED);
      if (bytes.length > maxBlockBytes) throw new Error('a block is too large');
      blocks.push({ bytes, isStored: field >= STORED, checksum: wordIf(Flag.BLOCK_CHECKSUM) });
    }
    const isLinked = !(flags & Flag.INDEPENDENT);
    return { blocks, maxBlockBytes, isLinked, contentBytes, checksum: wordIf(Flag.CONTENT_CHECKSUM) };
  }

  private byte(): number {
    checkEnd(this.input, ++this.at);
    return this.input[this.at - 1];
  }

  private word(): number {
    this.at += 4;
    return wordAt(this.input, this.at - 4);
  }

  private take(size: number): Buffer {
    const bytes = part(this.input, this.at, size);
    this.at += size;
    return bytes;
  }
}
