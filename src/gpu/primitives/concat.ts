import type { Selection } from '../../compute/backend.js';
import { scoped, type Own } from '../../compute/scope.js';
import { bytesOf } from '../../compute/words.js';
import { viewPlanesOf } from '../../data/layout.js';
import { GpuBatch } from '../batch.js';
import type { DeviceBuffer } from '../buffer-pool.js';
import type { GpuContext } from '../context.js';
import { stepsOf } from './kernels.js';
import { moveRows } from './move-rows.js';
import { exclusiveScan } from './scan.js';
import { scopedSync } from './scoped-sync.js';

const { listLengths, copyBytes, repoint } = stepsOf(
  ['pack-heap.wgsl', 'search.wgsl'],
  ['listLengths', 'copyBytes', 'repoint'],
);
const PADDING = [0, 0, 0];

type Part = GpuBatch | Selection<GpuBatch>;

/** A tight copy of the parts' rows and bytes, also of one part. One round trip if they have a heap. */
export function concat(context: GpuContext, parts: readonly Part[]): Promise<GpuBatch> {
  return scoped(async (own) => {
    const batches = parts.map((part) => ('numbers' in part ? part.batch : part));
    const { types } = batches[0];
    const firstRows = [0];
    for (const [index, part] of parts.entries())
      firstRows.push(firstRows[index] + ('numbers' in part ? part.numbers.length : part.rows));
    const rows = firstRows[parts.length];
    const joined = own(GpuBatch.allocate(context, types, rows));
    const targets = parts.map((_, index) => own(joined.slice(firstRows[index], firstRows[index + 1])));
    moveParts(context, own, parts, targets);
    const columns = viewPlanesOf(types).length;
    if (rows * columns === 0) return joined.slice(0, rows);

    const oldHeaps = batches.map((batch) => own(batch.heap.retain()));
    const packing = new HeapPacking(context, own, joined);
    const firstBytes = await context.read(
      firstRows.map((row) => ({ buffer: packing.offsets, firstWord: row * columns, words: 1 })),
    );
    const heap = own(context.allocate(firstBytes[batches.length]));
    oldHeaps.forEach((oldHeap, index) =>
      packing.copy(oldHeap, heap, firstBytes[index], firstBytes[index + 1]),
    );
    packing.repoint();
    return new GpuBatch(context, types, rows, { words: joined.words, stride: rows, firstRow: 0, heap });
  });
}

/** The numbers of all the selections go to the device in one write. */
function moveParts(
  context: GpuContext,
  own: Own,
  parts: readonly Part[],
  targets: readonly GpuBatch[],
): void {
  const numbers = parts.flatMap((part) => ('numbers' in part ? [bytesOf(part.numbers)] : []));
  const guide = numbers.length === 0 ? context.emptyBuffer : own(context.uploadAll(numbers));
  let firstGuideWord = 0;
  for (const [index, part] of parts.entries()) {
    if ('numbers' in part) {
      moveRows(context, 'gather', part.batch, guide, targets[index], firstGuideWord);
      firstGuideWord += part.numbers.length;
    } else moveRows(context, 'copy', part, context.emptyBuffer, targets[index]);
  }
}

/** Works out the offsets of a newly allocated batch whose heap has each row's values in turn. */
export function pointViewsInTurn(context: GpuContext, batch: GpuBatch): void {
  scopedSync((own) => new HeapPacking(context, own, batch).repoint());
}

/** The steps of pack-heap.wgsl, for a newly allocated batch. */
class HeapPacking {
  /** Where each view begins in the packed heap, and then where that ends. */
  readonly offsets: DeviceBuffer;
  private readonly viewPlanes: readonly number[];
  private readonly views: number;
  private readonly lengths: DeviceBuffer;

  constructor(
    private readonly context: GpuContext,
    own: Own,
    private readonly batch: GpuBatch,
  ) {
    const { emptyBuffer } = context;
    this.viewPlanes = viewPlanesOf(batch.types);
    this.views = batch.rows * this.viewPlanes.length;
    this.lengths = own(context.allocate(4 * this.views));
    listLengths(context, [batch.words, emptyBuffer, emptyBuffer, this.lengths], this.params(), this.views);
    this.offsets = own(exclusiveScan(context, this.lengths, this.views));
  }

  copy(oldHeap: DeviceBuffer, heap: DeviceBuffer, start: number, end: number): void {
    const threads = Math.ceil(end / 4) - Math.floor(start / 4);
    copyBytes(
      this.context,
      [this.batch.words, this.offsets, oldHeap, heap],
      this.params(start, end),
      threads,
    );
  }

  repoint(): void {
    const { context, batch, offsets, lengths } = this;
    repoint(context, [batch.words, offsets, context.emptyBuffer, lengths], this.params(), this.views);
  }

  private params(startByte = 0, endByte = 0): number[] {
    const planes = this.viewPlanes.flatMap((plane) => [plane, 0, 0, 0]);
    return [this.batch.rows, this.viewPlanes.length, startByte, endByte, ...PADDING, ...planes];
  }
}
