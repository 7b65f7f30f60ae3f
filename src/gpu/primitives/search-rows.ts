import type { ColumnPair, Side } from '../../compute/backend.js';
import type { GpuBatch } from '../batch.js';
import type { GpuContext } from '../context.js';
import { describeColumn } from './column.js';
import { withIntegers } from './copy-columns.js';
import { kernelsOf } from './kernels.js';

const { searchRows } = kernelsOf(['search-rows.wgsl', 'column.wgsl', 'compare.wgsl'], ['searchRows']);

export function search(
  context: GpuContext,
  batch: GpuBatch,
  sorted: GpuBatch,
  pairs: readonly ColumnPair[],
  side: Side,
): GpuBatch {
  return withIntegers(context, batch, (target) => {
    const params = [
      batch.rows,
      sorted.rows,
      Number(side === 'left'),
      pairs.length,
      batch.layout.planes,
      batch.stride,
      batch.firstRow,
      0,
    ];
    for (const [column, other] of pairs) {
      params.push(...describeColumn(batch, { column }), ...describeColumn(sorted, { column: other }));
    }
    context.dispatch(
      searchRows,
      [batch.words, batch.heap, sorted.words, sorted.heap, target.words],
      params,
      batch.rows,
    );
  });
}
