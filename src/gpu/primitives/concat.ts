import { scoped } from '../../compute/scope.js';
import { viewPlanesOf } from '../../data/layout.js';
import { GpuBatch } from '../batch.js';
import type { GpuContext } from '../context.js';
import { stepsOf } from './kernels.js';
import { moveRows } from './move-rows.js';
import { exclusiveScan } from './scan.js';

const { listLengths, copyBytes, repoint } = stepsOf(
  ['pack-heap.wgsl', 'search.wgsl'],
  ['listLengths', 'copyBytes', 'repoint'],
);
const PADDING = [0, 0, 0];

/** A tight copy of the batches' rows and bytes, also of one batch. One round trip if they have a heap. */
export function concat(context: GpuContext, batches: readonly GpuBatch[]): Promise<GpuBatch> {
  return scoped(async (own) => {
    const { types } = batches[0];
    const firstRows = [0];
    batches.forEach((batch, index) => firstRows.push(firstRows[index] + batch.rows));
    const rows = firstRows[batches.length];
    const joined = own(GpuBatch.allocate(context, types, rows));
    const { emptyBuffer } = context;
    batches.forEach((batch, index) => {
      moveRows(
        context,
        'copy',
        batch,
        emptyBuffer,
        own(joined.slice(firstRows[index], firstRows[index + 1])),
      );
    });
    const viewPlanes = viewPlanesOf(types);
    const views = rows * viewPlanes.length;
    if (views === 0) return joined.slice(0, rows);

    const oldHeaps = batches.map((batch) => own(batch.heap.retain()));
    const planeParams = viewPlanes.flatMap((plane) => [plane, 0, 0, 0]);
    const params = (startByte = 0, endByte = 0): number[] => [
      rows,
      viewPlanes.length,
      startByte,
      endByte,
      ...PADDING,
      ...planeParams,
    ];
    const { words } = joined;
    const lengths = own(context.allocate(4 * views));
    listLengths(context, [words, emptyBuffer, emptyBuffer, lengths], params(), views);
    const offsets = own(exclusiveScan(context, lengths, views));
    const firstBytes = await context.read(
      firstRows.map((row) => ({ buffer: offsets, firstWord: row * viewPlanes.length, words: 1 })),
    );
    const heap = own(context.allocate(firstBytes[batches.length]));
    oldHeaps.forEach((oldHeap, index) => {
      const [start, end] = firstBytes.subarray(index, index + 2);
      const threads = Math.ceil(end / 4) - Math.floor(start / 4);
      copyBytes(context, [words, offsets, oldHeap, heap], params(start, end), threads);
    });
    repoint(context, [words, offsets, emptyBuffer, heap], params(), views);
    return new GpuBatch(context, types, rows, { words, stride: rows, firstRow: 0, heap });
  });
}
