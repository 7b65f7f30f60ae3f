import { isWorthPacking } from '../../compute/limits.js';
import { scoped, type Own } from '../../compute/scope.js';
import { isInHeap } from '../../data/layout.js';
import { plain, withNullable } from '../../data/types.js';
import { GpuBatch } from '../batch.js';
import type { DeviceBuffer } from '../buffer-pool.js';
import type { GpuContext } from '../context.js';
import { describeColumn } from './column.js';
import { concat } from './concat.js';
import { kernelsOf } from './kernels.js';
import { moveRows } from './move-rows.js';
import { scopedSync } from './scoped-sync.js';

const KERNELS = kernelsOf(['copy-columns.wgsl', 'column.wgsl'], ['copyColumns']);

interface Copy {
  /** Of the source; all unless given. */
  readonly columns?: readonly number[];
  readonly firstTargetPlane?: number;
  readonly heapShift?: number;
  readonly index?: { readonly batch: GpuBatch; readonly column: number };
}

/** The target is newly allocated. */
function copyColumns(context: GpuContext, source: GpuBatch, target: GpuBatch, copy: Copy): void {
  const {
    columns = source.types.map((_, column) => column),
    firstTargetPlane = 0,
    heapShift = 0,
    index,
  } = copy;
  const params = [
    target.rows,
    firstTargetPlane * target.rows,
    heapShift,
    columns.length,
    ...(index ? describeColumn(index.batch, index) : [0, 0, 0, 0]),
    ...columns.flatMap((column) => describeColumn(source, { column })),
  ];
  const buffers = [source.words, index?.batch.words ?? context.emptyBuffer, target.words];
  context.dispatch(KERNELS.copyColumns, buffers, params, target.rows);
}

/** Consecutive columns are a view. */
export function project(context: GpuContext, batch: GpuBatch, columns: readonly number[]): GpuBatch {
  const { rows, words, stride } = batch;
  const types = columns.map((column) => batch.types[column]);
  const heap = types.some(isInHeap) ? batch.heap : context.emptyBuffer;
  if (columns.every((column, index) => column === columns[0] + index)) {
    const firstRow = columns.length === 0 ? 0 : batch.columnStart(columns[0]);
    return new GpuBatch(context, types, rows, { words, stride, firstRow, heap });
  }
  return scopedSync((own) => {
    const result = own(GpuBatch.allocate(context, types, rows, heap));
    copyColumns(context, batch, result, { columns });
    return result.slice(0, rows);
  });
}

/** A batch with one more column, a non-null `int32`. `fill` writes all of it. */
export function withIntegers(
  context: GpuContext,
  batch: GpuBatch,
  fill: (target: GpuBatch) => void,
): GpuBatch {
  return scopedSync((own) => {
    const result = own(GpuBatch.allocate(context, [...batch.types, plain('int32')], batch.rows, batch.heap));
    fill(result);
    return result.slice(0, batch.rows);
  });
}

export function number(context: GpuContext, batch: GpuBatch): GpuBatch {
  return withIntegers(context, batch, (target) =>
    moveRows(context, 'number', batch, context.emptyBuffer, target),
  );
}

/**
 * The columns of two batches of as many rows, side by side. Both must outlive the call. A round trip only
 * if they have different heaps, and one is far larger than these rows are likely to need.
 */
export function zip(context: GpuContext, left: GpuBatch, right: GpuBatch): Promise<GpuBatch> {
  return scoped(async (own) => {
    const { rows } = left;
    const heaps = [
      ...new Set([left, right].filter(({ types }) => types.some(isInHeap)).map(({ heap }) => heap)),
    ];
    const pack = async (side: GpuBatch): Promise<GpuBatch> =>
      heaps.length === 2 && isWorthPacking(side.heap.bytes, rows) ? own(await concat(context, [side])) : side;
    const first = await pack(left);
    const second = await pack(right);
    const { heap, heapShift } =
      heaps.length === 2
        ? joinHeaps(context, first.heap, second.heap, own)
        : { heap: heaps.at(0), heapShift: 0 };
    const result = own(GpuBatch.allocate(context, [...left.types, ...right.types], rows, heap));
    moveRows(context, 'copy', first, context.emptyBuffer, result);
    copyColumns(context, second, result, { firstTargetPlane: left.layout.planes, heapShift });
    return result.slice(0, rows);
  });
}

function joinHeaps(
  context: GpuContext,
  first: DeviceBuffer,
  second: DeviceBuffer,
  own: Own,
): { heap: DeviceBuffer; heapShift: number } {
  const [firstWords, secondWords] = [first, second].map(({ bytes }) => Math.ceil(bytes / 4));
  const heap = own(context.allocate(4 * (firstWords + secondWords)));
  context.copy({ buffer: first, firstWord: 0, words: firstWords }, heap, 0);
  context.copy({ buffer: second, firstWord: 0, words: secondWords }, heap, firstWords);
  return { heap, heapShift: 4 * firstWords };
}

export function lookup(
  context: GpuContext,
  batch: GpuBatch,
  column: number,
  from: GpuBatch,
): Promise<GpuBatch> {
  return scoped((own) => {
    const types = batch.types[column].nullable
      ? from.types.map((type) => withNullable(type, true))
      : from.types;
    const found = own(GpuBatch.allocate(context, types, batch.rows, from.heap));
    copyColumns(context, from, found, { index: { batch, column } });
    return zip(context, own(batch.slice(0, batch.rows)), found);
  });
}
