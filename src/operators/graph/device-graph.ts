import { scoped, type Own } from '../../compute/scope.js';
import type { ColumnType } from '../../data/types.js';
import type { GpuBatch } from '../../gpu/batch.js';
import type { GpuContext } from '../../gpu/context.js';
import { number } from '../../gpu/primitives/copy-columns.js';
import { listEdges, type Adjacency } from './adjacency.js';
import { makeDense } from './dense-ids.js';

/** A graph that never changes. A vertex is known by its index: its place in the order of the ids. */
export interface DeviceGraph {
  readonly context: GpuContext;
  /** The ids and their indexes, in a tight batch. */
  readonly vertices: GpuBatch;
  /** How many of them, from the first, steps go through: all, unless this is one part of a graph. */
  readonly owned: number;
  readonly edgeTypes: readonly ColumnType[];
  /** The same object, if the graph is undirected. */
  readonly outgoing: Adjacency;
  readonly incoming: Adjacency;
}

export interface Edges {
  /** The source and the target, of one kind. A row with one null adds only the other vertex. */
  readonly ends: GpuBatch;
  /** What else is known of each edge, if anything, in columns of fixed size. */
  readonly columns: GpuBatch;
  readonly isDirected: boolean;
}

/** Lets a profile time the parts of some work. */
export type Watch = <T>(part: string, work: () => Promise<T>) => Promise<T>;
export const UNWATCHED: Watch = (_, work) => work();

/** Borrows the edges during the call. The graph lives as long as the scope of `keep`. */
export function buildGraph(
  context: GpuContext,
  { ends, columns, isDirected }: Edges,
  keep: Own,
  watch = UNWATCHED,
): Promise<DeviceGraph> {
  return scoped(async (own) => {
    const dense = await watch('dense ids', () => makeDense(context, ends, own));
    const list = { ends: dense.ends, vertices: dense.ids.rows, columns };
    const listBy = (end: 'source' | 'target' | 'both'): Promise<Adjacency> =>
      watch('adjacency', () => listEdges(context, list, end, keep));
    const outgoing = await listBy(isDirected ? 'source' : 'both');
    const incoming = isDirected ? await listBy('target') : outgoing;
    return {
      context,
      vertices: keep(number(context, dense.ids)),
      owned: dense.ids.rows,
      edgeTypes: columns.types,
      outgoing,
      incoming,
    };
  });
}
