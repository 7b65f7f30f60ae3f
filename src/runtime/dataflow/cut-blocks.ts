import type { Backend, Batch } from '../../compute/backend.js';
import { scoped } from '../../compute/scope.js';
import { NarrowSlicer, wordsOfPlane, type NarrowTable } from '../../data/narrow-table.js';
import { encodeNarrowBlock, narrowBytes } from '../../state/block.js';
import { ALL_HASHES, divideRange, HASH_COLUMN } from '../../state/hash-range.js';
import { splitByHash } from '../../state/split-by-hash.js';

export interface Block {
  readonly partition: number;
  readonly rows: number;
  readonly bytes: Buffer;
}

export interface BlockLayout {
  readonly partitions: number;
  /** The most that a block's rows may take, narrow or wide. One row may take more. */
  readonly blockBytes: number;
  /** Whether blocks end between keys, so that the two halves of an update arrive together. */
  readonly keepsKeysWhole?: boolean;
}

/** Shuffle partition `p` takes the `p`th of equal ranges of key hashes. */
export function cutIntoBlocks(
  backend: Backend,
  batch: Batch,
  { partitions, blockBytes, keepsKeysWhole }: BlockLayout,
): Promise<Block[]> {
  return scoped(async (own) => {
    // Half a block of rows needs no cut, even where narrowing only adds bytes.
    const isSorted = keepsKeysWhole === true && batch.bytes > blockBytes / 2;
    const rows = isSorted ? own(backend.sort(batch, [{ column: HASH_COLUMN }])) : batch;
    const split = own(await splitByHash(backend, rows, divideRange(ALL_HASHES, partitions)));
    return backend.lendNarrow(split.batch, (whole) => {
      const cutter = new Cutter(whole, blockBytes, isSorted);
      return split.parts.flatMap(({ start, end }, partition) =>
        cutter.cut(start, end).map((it) => ({ partition, rows: it.rows, bytes: encodeNarrowBlock([it]) })),
      );
    });
  });
}

class Cutter {
  private readonly slicer: NarrowSlicer;
  private readonly hashes: Uint32Array | undefined;

  /** If the rows are in order of hash, only a key that fills a block is cut. */
  constructor(
    private readonly table: NarrowTable,
    private readonly maxBytes: number,
    isSorted: boolean,
  ) {
    this.slicer = new NarrowSlicer(table);
    this.hashes = isSorted ? wordsOfPlane(table, HASH_COLUMN) : undefined;
  }

  cut(start: number, end: number): NarrowTable[] {
    const { hashes } = this;
    const pieces: NarrowTable[] = [];
    for (let from = start; from < end;) {
      const limit = this.endOfFitting(from, end);
      let to = limit;
      while (hashes && to < end && to > from && hashes[to - 1] === hashes[to]) to--;
      if (to === from) to = limit;
      pieces.push(this.slicer.slice(from, to));
      from = to;
    }
    return pieces;
  }

  private endOfFitting(from: number, end: number): number {
    const { table, slicer } = this;
    let [fits, tooFar] = [from + 1, end + 1];
    while (tooFar - fits > 1) {
      const middle = (fits + tooFar) >>> 1;
      const rows = middle - from;
      const planeBytes = Math.max(4 * table.planes.length * rows, narrowBytes(table, rows));
      if (planeBytes + slicer.heapBytes(from, middle) <= this.maxBytes) fits = middle;
      else tooFar = middle;
    }
    return fits;
  }
}
