import { GpuBatch } from '../batch.js';
import type { DeviceBuffer } from '../buffer-pool.js';
import type { GpuContext } from '../context.js';
import { stepsOf } from './kernels.js';
import { exclusiveScan } from './scan.js';
import { scopedSync } from './scoped-sync.js';

const STEPS = stepsOf(['move-rows.wgsl'], ['copy', 'gather', 'number', 'compact']);

/** Fills the target's first planes, which are the source's. */
export function moveRows(
  context: GpuContext,
  how: keyof typeof STEPS,
  source: GpuBatch,
  guide: DeviceBuffer,
  target: GpuBatch,
  firstGuideWord = 0,
): void {
  const threads = how === 'gather' ? target.rows : source.rows;
  STEPS[how](
    context,
    [source.words, guide, target.words],
    [
      threads,
      source.layout.planes,
      source.stride,
      source.firstRow,
      target.stride,
      target.firstRow,
      firstGuideWord,
    ],
    threads,
  );
}

/** The rows that the first `count` words of `indexes` name. Shares the heap. */
export function gather(context: GpuContext, batch: GpuBatch, indexes: DeviceBuffer, count: number): GpuBatch {
  const result = GpuBatch.allocate(context, batch.types, count, batch.heap);
  moveRows(context, 'gather', batch, indexes, result);
  return result;
}

/** The rows whose word in `flags` is 1 rather than 0, in order, given that there are `count` of them. Shares the heap. */
export function compact(context: GpuContext, batch: GpuBatch, flags: DeviceBuffer, count: number): GpuBatch {
  if (count === batch.rows) return batch.slice(0, count);
  return scopedSync((own) => {
    const positions = own(exclusiveScan(context, flags, batch.rows));
    const result = GpuBatch.allocate(context, batch.types, count, batch.heap);
    if (count > 0) moveRows(context, 'compact', batch, positions, result);
    return result;
  });
}
