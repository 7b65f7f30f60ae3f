import type { Batch } from '../../../src/compute/backend.js';
import { scoped, type Own } from '../../../src/compute/scope.js';
import type { RowShape } from '../../../src/data/schema.js';
import { plain, type ColumnType } from '../../../src/data/types.js';
import type { GpuBackend } from '../../../src/gpu/backend.js';
import { GpuBatch } from '../../../src/gpu/batch.js';
import type { GpuContext } from '../../../src/gpu/context.js';
import {
  buildGraph,
  UNWATCHED,
  type DeviceGraph,
  type Edges,
  type Watch,
} from '../../../src/operators/graph/device-graph.js';
import type { GraphLogic } from '../../../src/topology/graph/algorithm.js';
import { rowOf } from '../../../src/topology/steps/place.js';
import type { WindowFunction } from '../../../src/topology/steps/whole-window.js';
import { uploadMapped } from '../transfers.js';
import type { EdgeList } from './inputs.js';

const ID = plain('int32');
const WEIGHT = plain('float64');
const INPUT = rowOf([
  { name: 'source', type: ID },
  { name: 'target', type: ID },
  { name: 'weight', type: WEIGHT },
]);
const CHUNK_WORDS = 2 ** 23;

export type Algorithm = Pick<WindowFunction<never, RowShape>, 'logicFor'>;

/** `fill` writes the words of a plane, from some row on. */
async function uploadPlanes(
  context: GpuContext,
  types: readonly ColumnType[],
  rows: number,
  fill: (chunk: Uint32Array, plane: number, firstRow: number) => void,
  own: Own,
): Promise<GpuBatch> {
  const batch = own(GpuBatch.allocate(context, types, rows));
  for (let plane = 0; plane < batch.layout.planes; plane++) {
    for (let firstRow = 0; firstRow < rows; firstRow += CHUNK_WORDS) {
      const words = Math.min(CHUNK_WORDS, rows - firstRow);
      await uploadMapped(context, 4 * CHUNK_WORDS, {
        fill: (memory) => fill(new Uint32Array(memory, 0, words), plane, firstRow),
        use: (buffer) => context.copy({ buffer, firstWord: 0, words }, batch.words, plane * rows + firstRow),
      });
    }
  }
  return batch;
}

export async function uploadEdges(
  context: GpuContext,
  { count, ends }: EdgeList,
  weights: Float64Array | undefined,
  own: Own,
): Promise<Edges> {
  const copyEnds = (chunk: Uint32Array, plane: number, firstRow: number): void =>
    chunk.set(ends.subarray(plane * count + firstRow, plane * count + firstRow + chunk.length));
  const halves = new Uint32Array((weights ?? new Float64Array()).buffer);
  const splitWeights = (chunk: Uint32Array, plane: number, firstRow: number): void => {
    for (let row = 0; row < chunk.length; row++) chunk[row] = halves[2 * (firstRow + row) + plane];
  };
  return {
    ends: await uploadPlanes(context, [ID, ID], count, copyEnds, own),
    columns: await uploadPlanes(context, weights ? [WEIGHT] : [], count, splitWeights, own),
    isDirected: true,
  };
}

/** The graph goes to `keep`. */
export function loadGraph(
  context: GpuContext,
  edges: EdgeList,
  weights: Float64Array | undefined,
  keep: Own,
  watch: Watch = UNWATCHED,
): Promise<DeviceGraph> {
  return scoped(async (own) =>
    buildGraph(context, await watch('upload', () => uploadEdges(context, edges, weights, own)), keep, watch),
  );
}

/** What a job's operator does with a window, once that is a graph. */
export function runOnGraph(
  backend: GpuBackend,
  algorithm: Algorithm,
  graph: DeviceGraph,
  watch?: Watch,
): Promise<Batch> {
  return logicOf(algorithm).runOn(backend, graph, watch);
}

export function logicOf(algorithm: Algorithm): GraphLogic {
  return algorithm.logicFor(INPUT, []) as GraphLogic;
}
