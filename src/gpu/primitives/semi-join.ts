import type { ColumnPair, SemiJoinType } from '../../compute/backend.js';
import { scoped } from '../../compute/scope.js';
import { GpuBatch } from '../batch.js';
import { sizeClass } from '../buffer-pool.js';
import type { GpuContext } from '../context.js';
import { describeColumn } from './column.js';
import { stepsOf } from './kernels.js';
import { moveRows } from './move-rows.js';
import { exclusiveScan, readTotal } from './scan.js';

const { insertKeys, probeRows } = stepsOf(
  ['semi-join.wgsl', 'column.wgsl', 'compare.wgsl'],
  ['insertKeys', 'probeRows'],
);

/** One round trip, or none if either batch is empty. The result shares the batch's heap. */
export function semiJoin(
  context: GpuContext,
  batch: GpuBatch,
  keys: GpuBatch,
  pairs: readonly ColumnPair[],
  type: SemiJoinType,
): Promise<GpuBatch> {
  return scoped(async (own) => {
    const { rows, types, heap } = batch;
    if (rows === 0 || keys.rows === 0) return batch.slice(0, type === 'semi' ? 0 : rows);
    const source = own(batch.slice(0, rows));
    const table = own(context.allocateZeroed(sizeClass(8 * keys.rows)));
    const isKept = own(context.allocate(4 * rows));
    for (const [step, side, at] of [
      [insertKeys, keys, 1],
      [probeRows, source, 0],
    ] as const) {
      const columns = pairs.flatMap((pair) => [
        ...describeColumn(side, { column: pair[at] }),
        ...describeColumn(keys, { column: pair[1] }),
      ]);
      const params = [
        side.rows,
        table.bytes / 4 - 1,
        Number(type === 'semi'),
        pairs.length,
        0,
        0,
        0,
        ...columns,
      ];
      step(context, [side.words, side.heap, keys.words, keys.heap, table, isKept], params, side.rows);
    }
    const positions = own(exclusiveScan(context, isKept, rows));
    const count = await readTotal(context, positions, rows);
    if (count === 0 || count === rows) return source.slice(0, count);
    const result = own(GpuBatch.allocate(context, types, count, heap));
    moveRows(context, 'compact', source, positions, result);
    return result.slice(0, count);
  });
}
