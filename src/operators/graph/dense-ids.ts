import { scoped, type Own } from '../../compute/scope.js';
import { withNullable } from '../../data/types.js';
import { GpuBatch } from '../../gpu/batch.js';
import { sizeClass, type DeviceBuffer } from '../../gpu/buffer-pool.js';
import type { GpuContext } from '../../gpu/context.js';
import { describeColumn } from '../../gpu/primitives/column.js';
import { project } from '../../gpu/primitives/copy-columns.js';
import { sort } from '../../gpu/primitives/reorder.js';
import { INT32 } from '../core/input-row.js';
import { graphKernels } from './kernels.js';

const KERNELS = graphKernels(
  ['dense-ids.wgsl', '../../gpu/primitives/column.wgsl', '../../gpu/primitives/compare.wgsl'],
  ['insert', 'list_ids', 'rank_slots'],
);
const { renumber } = graphKernels(['renumber.wgsl'], ['renumber']);
/** Most graphs have far fewer vertices than edges, and a small table stays in the cache. */
const FIRST_EDGES_PER_SLOT = 4;
const GROWTH = 4;

export interface DenseIds {
  /** One column: the distinct ids, ascending. */
  readonly ids: GpuBatch;
  /** The row in `ids` of each source, then of each target; all ones for a null. */
  readonly ends: DeviceBuffer;
}

/** Replaces each end but a null with the word that it numbers. */
export function renumberEnds(
  context: GpuContext,
  ends: DeviceBuffer,
  edges: number,
  numbers: DeviceBuffer,
): void {
  context.dispatch(renumber, [numbers, ends], [2 * edges], 2 * edges);
}

/** `edges` has the source and the target, of one kind. The results go to `keep`. */
export function makeDense(context: GpuContext, edges: GpuBatch, keep: Own): Promise<DenseIds> {
  return scoped(async (own) => {
    const { rows, words, heap } = edges;
    const ends = keep(context.allocate(8 * rows));
    const columns = [0, 1].flatMap((column) => describeColumn(edges, { column }));
    const params = (slots: number, vertices: number): number[] => [...columns, rows, slots - 1, vertices];
    for (let slots = sizeClass(Math.ceil(rows / FIRST_EDGES_PER_SLOT)); ; slots *= GROWTH) {
      const table = own(context.allocateZeroed(4 * slots));
      const claims = own(context.allocateZeroed(4 * (1 + slots / 2)));
      context.dispatch(
        KERNELS.insert,
        [words, heap, table, claims, ends],
        params(slots, slots / 2),
        2 * rows,
      );
      const [vertices] = await context.read([{ buffer: claims, firstWord: 0, words: 1 }]);
      if (vertices > slots / 2) continue;

      const found = params(slots, vertices);
      const listed = own(
        GpuBatch.allocate(context, [INT32, withNullable(edges.types[0], false)], vertices, heap),
      );
      context.dispatch(KERNELS.list_ids, [words, heap, table, claims, listed.words], found, vertices);
      const sorted = own(sort(context, listed, [{ column: 1 }]));
      context.dispatch(KERNELS.rank_slots, [sorted.words, heap, table, claims, ends], found, vertices);
      renumberEnds(context, ends, rows, table);
      return { ids: keep(project(context, sorted, [1])), ends };
    }
  });
}
