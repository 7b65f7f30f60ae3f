import { scoped, type Own } from '../../compute/scope.js';
import type { DeviceBuffer } from '../../gpu/buffer-pool.js';
import type { DeviceGraph } from './device-graph.js';
import { graphKernels } from './kernels.js';

const KERNELS = graphKernels(['subset.wgsl', 'marks.wgsl'], ['list_marked', 'mark_queued']);
/** As in marks.wgsl. */
export const FACT_WORDS = 4;
/** A subset is a queue while it and its edges are at most this share of all vertices and edges. */
const MAX_QUEUE_DENSITY = 1 / 20;

/** Some of a graph's vertices, and how many edges lead out of them. Whoever receives one releases its buffer. */
export type Subset =
  | { readonly form: 'all'; readonly size: number; readonly edges?: undefined; readonly buffer?: undefined }
  | {
      readonly form: 'queue' | 'flags';
      readonly size: number;
      readonly edges: number;
      readonly buffer: DeviceBuffer;
    };

/** Whether so many vertices and edges make a queue, in a graph with so many in all. */
export function isSparse(work: number, whole: number): boolean {
  return work <= Math.floor(MAX_QUEUE_DENSITY * whole);
}

function flagWords({ vertices }: DeviceGraph): number {
  return Math.ceil(vertices.rows / 32);
}

/** A flag array with no vertex marked. */
export function newMarks(graph: DeviceGraph): DeviceBuffer {
  return graph.context.allocateZeroed(4 * (FACT_WORDS + flagWords(graph)));
}

export function emptySubset({ context }: DeviceGraph): Subset {
  return { form: 'queue', size: 0, edges: 0, buffer: context.emptyBuffer.retain() };
}

/** The flags of a subset, for the scope of `own`; none if it has every vertex. */
export function flagsOf(graph: DeviceGraph, subset: Subset, own: Own): DeviceBuffer | undefined {
  if (subset.form !== 'queue') return subset.buffer;
  const marks = own(newMarks(graph));
  const buffers = [graph.outgoing.degrees, marks, subset.buffer];
  graph.context.dispatch(KERNELS.mark_queued, buffers, [subset.size], subset.size);
  return marks;
}

/** The marked vertices, in the form that suits their density. One round trip, whose facts go to `check` first. */
export function subsetOf(
  graph: DeviceGraph,
  marks: DeviceBuffer,
  check: (facts: Uint32Array) => void,
): Promise<Subset> {
  return scoped(async (own) => {
    const { context, vertices, outgoing } = graph;
    const whole = vertices.rows + outgoing.entryCount;
    const capacity = Math.min(vertices.rows, Math.floor(MAX_QUEUE_DENSITY * whole));
    const listed = own(context.allocate(4 * capacity));
    const words = flagWords(graph);
    context.dispatch(KERNELS.list_marked, [outgoing.degrees, marks, listed], [words, capacity], words);
    const facts = await context.read([{ buffer: marks, firstWord: 0, words: FACT_WORDS }]);
    check(facts);
    const [size, edges] = facts;
    if (size === 0) return emptySubset(graph);
    if (!isSparse(size + edges, whole)) return { form: 'flags', size, edges, buffer: marks.retain() };
    const queue = context.allocate(4 * size);
    context.copy({ buffer: listed, firstWord: 0, words: size }, queue, 0);
    return { form: 'queue', size, edges, buffer: queue };
  });
}
