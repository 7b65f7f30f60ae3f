import type { ColumnPair, RangeEnds, RangeSearch, RowRanges, Side } from '../../compute/backend.js';
import { scoped } from '../../compute/scope.js';
import type { GpuBatch } from '../batch.js';
import type { DeviceBuffer } from '../buffer-pool.js';
import type { GpuContext } from '../context.js';
import { describeColumn } from './column.js';
import { withIntegers } from './copy-columns.js';
import { kernelsOf } from './kernels.js';

const { searchRows } = kernelsOf(['search-rows.wgsl', 'column.wgsl', 'compare.wgsl'], ['searchRows']);
/** As in search-rows.wgsl. */
const MAX_PAIRS = 510;
const PADDING = [0, 0];

/** Where a search writes its counts, and how many of the keys' planes it copies to the start of the same buffer. */
interface Target {
  readonly buffer: DeviceBuffer;
  readonly firstCountWord: number;
  readonly planes: number;
}

export function search(
  context: GpuContext,
  batch: GpuBatch,
  sorted: GpuBatch,
  pairs: readonly ColumnPair[],
  side: Side,
): GpuBatch {
  const { planes } = batch.layout;
  return withIntegers(context, batch, ({ words: buffer }) => {
    const target = { buffer, firstCountWord: planes * batch.rows, planes };
    countBefore(context, { keys: batch, sorted }, { [side]: pairs }, target);
  });
}

/** A dispatch for each search, or one for each end if the keys are very wide, and one round trip for them all. */
export function searchRanges(
  context: GpuContext,
  searches: readonly RangeSearch<GpuBatch>[],
  { least, greatest }: RangeEnds,
): Promise<RowRanges[]> {
  return scoped(async (own) => {
    const firstWords = [0];
    for (const [index, { keys }] of searches.entries()) firstWords.push(firstWords[index] + 2 * keys.rows);
    const words = firstWords[searches.length];
    const buffer = own(context.allocate(4 * words));
    for (const [index, each] of searches.entries()) {
      const target = { buffer, firstCountWord: firstWords[index], planes: 0 };
      if (least.length + greatest.length <= MAX_PAIRS) {
        countBefore(context, each, { left: least, right: greatest }, target);
      } else {
        const firstCountWord = firstWords[index] + each.keys.rows;
        countBefore(context, each, { left: least }, target);
        countBefore(context, each, { right: greatest }, { ...target, firstCountWord });
      }
    }
    const counts = await context.read([{ buffer, firstWord: 0, words }]);
    return searches.map(({ keys: { rows } }, index) => ({
      starts: counts.subarray(firstWords[index], firstWords[index] + rows),
      ends: counts.subarray(firstWords[index] + rows, firstWords[index + 1]),
    }));
  });
}

/** Writes a count for each key, for one side or for the left and then the right. */
function countBefore(
  context: GpuContext,
  { keys, sorted }: RangeSearch<GpuBatch>,
  { left, right }: Partial<Record<Side, readonly ColumnPair[]>>,
  { buffer, firstCountWord, planes }: Target,
): void {
  const { rows, stride, firstRow } = keys;
  const pairs = [...(left ?? []), ...(right ?? [])];
  const leftThreads = left ? rows : 0;
  const threads = leftThreads + (right ? rows : 0);
  const params = [rows, sorted.rows, threads, leftThreads, pairs.length, left?.length ?? 0];
  params.push(firstCountWord, planes, stride, firstRow, ...PADDING);
  for (const [column, other] of pairs)
    params.push(...describeColumn(keys, { column }), ...describeColumn(sorted, { column: other }));
  context.dispatch(searchRows, [keys.words, keys.heap, sorted.words, sorted.heap, buffer], params, threads);
}
