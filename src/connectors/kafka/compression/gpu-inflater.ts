/*
 * Inflates many record batches at once on the GPU. The host reads each one's framing, and so knows its *blocks*. A
 * thread parses each block (inflate.wgsl), and then a thread for every four bytes copies them (resolve.wgsl).
 * Whatever the GPU refuses is the host's to inflate, or to find fault with.
 */
import type { Own } from '../../../compute/scope.js';
import type { DeviceBuffer } from '../../../gpu/buffer-pool.js';
import type { GpuContext } from '../../../gpu/context.js';
import { crc32, Polynomial } from '../../../gpu/crc32.js';
import { loadWgsl, type Kernel } from '../../../gpu/kernel.js';
import { scopedSync } from '../../../gpu/primitives/scoped-sync.js';
import type { Block, Framing } from './codec.js';
import type { Compression } from './names.js';

/** One thread parses a block, which for a larger one takes longer than the host would. */
const MAX_BLOCK_BYTES = 256 << 10;
/** Of a batch that is not compressed, but lies among some that are. */
const STORED_BLOCK_BYTES = 4096;
/** More than a large GPU runs at once would only cost scratch. */
const MAX_WORKERS = 8192;
/** As in inflate.wgsl. */
const BLOCK_WORDS = 6;
const REFUSED = 0xffffffff;

type Checksums = (context: GpuContext, bytes: DeviceBuffer, bounds: number[]) => Promise<Uint32Array>;

interface Parser {
  readonly kernel: Kernel;
  readonly scratchWords: number;
  /** Of inflated bytes. */
  readonly checksums?: Checksums;
}

function kernelOf(...files: string[]): Kernel {
  return { label: files[0], source: loadWgsl(import.meta.url, ...files) };
}

const RESOLVE = kernelOf('resolve.wgsl');
const XXHASH32 = kernelOf('xxhash32.wgsl');
const LZ4: Parser = { kernel: kernelOf('lz4.wgsl', 'inflate.wgsl'), scratchWords: 0, checksums: xxhash32 };
const PARSERS: Readonly<Record<Compression, Parser>> = {
  // Every parser copies stored blocks.
  none: LZ4,
  lz4: LZ4,
  snappy: { kernel: kernelOf('snappy.wgsl', 'inflate.wgsl'), scratchWords: 0 },
  gzip: {
    kernel: kernelOf('gzip.wgsl', 'inflate.wgsl'),
    scratchWords: 704,
    checksums: (context, bytes, bounds) => crc32(context, Polynomial.IEEE, bytes, bounds),
  },
  zstd: { kernel: kernelOf('zstd.wgsl', 'zstd-tables.wgsl', 'inflate.wgsl'), scratchWords: 3968 },
};

export interface CompressedBatch {
  readonly compression: Compression;
  readonly framing: Framing;
}

export function storedFraming(start: number, end: number): Framing {
  const blocks: Block[] = [];
  for (let at = start; at < end; at += STORED_BLOCK_BYTES) {
    const size = Math.min(STORED_BLOCK_BYTES, end - at);
    blocks.push({ start: at, end: at + size, isStored: true, size });
  }
  return { blocks };
}

function limitOf({ maxBlockBytes = Infinity }: Framing): number {
  return Math.min(maxBlockBytes, MAX_BLOCK_BYTES);
}

/** Whether the GPU should inflate a batch, going by the sizes that it declares or that have been measured. */
export function suitsGpu(framing: Framing): boolean {
  const limit = limitOf(framing);
  return framing.blocks.every(({ start, end, size = 0 }) => end - start <= MAX_BLOCK_BYTES && size <= limit);
}

/** Call it once the blocks have been measured. Undefined if the host should inflate the batch. */
export function inflatedSize(framing: Framing): number | undefined {
  const size = framing.blocks.reduce((sum, block) => sum + (block.size as number), 0);
  return suitsGpu(framing) && size === (framing.contentBytes ?? size) ? size : undefined;
}

/** The blocks that one kernel is to parse. */
class BlockList {
  readonly blocks: Block[] = [];
  /** By block. */
  readonly batchNumbers: number[] = [];
  private readonly words: number[] = [];

  constructor(readonly parser: Parser) {}

  add(batchNumber: number, block: Block, outputStart: number, room: number, windowStart: number): void {
    this.blocks.push(block);
    this.batchNumbers.push(batchNumber);
    const { start, end, isStored } = block;
    this.words.push(start, end, outputStart, outputStart + room, windowStart, Number(isStored));
  }

  /** Gives each block's size, or `REFUSED`. Without `sources`, it only measures. */
  parse(context: GpuContext, input: DeviceBuffer, sources?: DeviceBuffer): Promise<Uint32Array> {
    const { kernel, scratchWords } = this.parser;
    const blocks = this.words.length / BLOCK_WORDS;
    const workers = Math.min(blocks, MAX_WORKERS, Math.floor(context.maxBufferBytes / (4 * scratchWords)));
    return scopedSync((own) => {
      const table = own(context.upload(new Uint32Array(this.words)));
      const sizes = own(context.allocate(4 * blocks));
      const scratch = own(context.allocate(4 * workers * scratchWords));
      const buffers = [input, table, sources ?? own(context.allocate(0)), sizes, scratch];
      const params = [blocks, workers, scratchWords, context.threadsPerWorker, Number(!sources)];
      context.dispatch(kernel, buffers, params, workers * context.threadsPerWorker);
      return context.readLater([{ buffer: sizes, firstWord: 0, words: blocks }]);
    });
  }
}

class BlockLists {
  private readonly byParser = new Map<Parser, BlockList>();

  get all(): BlockList[] {
    return [...this.byParser.values()];
  }

  of(compression: Compression): BlockList {
    const parser = PARSERS[compression];
    let list = this.byParser.get(parser);
    if (!list) this.byParser.set(parser, (list = new BlockList(parser)));
    return list;
  }
}

/** Fills in the sizes that blocks do not declare. One round trip, if there are any. */
export async function measure(
  context: GpuContext,
  input: DeviceBuffer,
  batches: readonly CompressedBatch[],
): Promise<void> {
  const lists = new BlockLists();
  batches.forEach(({ compression, framing }, number) => {
    for (const block of framing.blocks)
      if (block.size === undefined) lists.of(compression).add(number, block, 0, limitOf(framing), 0);
  });
  const sizes = await Promise.all(lists.all.map((list) => list.parse(context, input)));
  // `REFUSED` is above every limit.
  lists.all.forEach(({ blocks }, at) => blocks.forEach((block, index) => (block.size = sizes[at][index])));
}

export interface Inflated {
  readonly bytes: DeviceBuffer;
  /** The batches lie end to end: this is each one's start, and then the last one's end. */
  readonly starts: readonly number[];
  /** The numbers of the batches whose bytes must not be used. It shares the next read's round trip. */
  readonly refused: Promise<number[]>;
}

/** Each batch must have an `inflatedSize`, and four times their total must fit a buffer. */
export function inflate(
  context: GpuContext,
  own: Own,
  input: DeviceBuffer,
  batches: readonly CompressedBatch[],
): Inflated {
  const lists = new BlockLists();
  const starts = [0];
  let end = 0;
  batches.forEach(({ compression, framing }, number) => {
    for (const block of framing.blocks) {
      lists
        .of(compression)
        .add(number, block, end, block.size as number, framing.isLinked ? starts[number] : end);
      end += block.size as number;
    }
    starts.push(end);
  });
  const words = Math.ceil(end / 4);
  const bytes = own(context.allocate(end));
  const findings = scopedSync((ownNow) => {
    const sources = ownNow(context.allocate(16 * words));
    const misparsed = lists.all.map(async (list) => {
      const sizes = await list.parse(context, input, sources);
      return list.batchNumbers.filter((_, at) => sizes[at] === REFUSED || sizes[at] !== list.blocks[at].size);
    });
    context.dispatch(RESOLVE, [sources, bytes], [words], words);
    return [
      ...misparsed,
      ...lists.all.map(({ parser }) => checkContents(context, parser, batches, bytes, starts)),
    ];
  });
  return { bytes, starts, refused: Promise.all(findings).then((numbers) => numbers.flat()) };
}

/** Gives those of a parser's batches whose checksums are wrong. */
async function checkContents(
  context: GpuContext,
  parser: Parser,
  batches: readonly CompressedBatch[],
  bytes: DeviceBuffer,
  starts: readonly number[],
): Promise<number[]> {
  const numbers = [...batches.keys()].filter(
    (at) => batches[at].framing.checksum !== undefined && PARSERS[batches[at].compression] === parser,
  );
  if (numbers.length === 0) return [];
  const bounds = numbers.flatMap((at) => [starts[at], starts[at + 1]]);
  const found = await (parser.checksums as Checksums)(context, bytes, bounds);
  return numbers.filter((number, at) => found[at] !== batches[number].framing.checksum);
}

function xxhash32(context: GpuContext, bytes: DeviceBuffer, bounds: number[]): Promise<Uint32Array> {
  const ranges = bounds.length / 2;
  return scopedSync((own) => {
    const hashes = own(context.allocate(4 * ranges));
    context.dispatch(
      XXHASH32,
      [bytes, own(context.upload(new Uint32Array(bounds))), hashes],
      [ranges],
      ranges,
    );
    return context.readLater([{ buffer: hashes, firstWord: 0, words: ranges }]);
  });
}
