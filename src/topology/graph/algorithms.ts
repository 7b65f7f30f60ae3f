import { checkOptionNames } from '../../data/option-names.js';
import { t, type RowShape } from '../../data/schema.js';
import { lit, when } from '../../expressions/constructors.js';
import { count, min, sum } from '../aggregate-functions.js';
import { invalidJob } from '../invalid-job.js';
import { checkCount } from '../steps/aggregation.js';
import { WindowFunction } from '../steps/whole-window.js';
import { graphAlgorithm, type GraphLogic, type GraphOptions } from './algorithm.js';
import type { Edges, IdOf } from './types.js';

// Apart from the checks of their options, these use only what users have.

/** A row for each vertex, in order of id. */
type ValuePerVertex<
  S extends Edges,
  Value extends 'int32' | 'int64' | 'float64' | 'string' | null,
> = WindowFunction<S, { vertex: IdOf<S>; value: Value }>;

interface SearchOptions extends GraphOptions {
  /** The id of the vertex to start from. In a window without it, no vertex is reached. */
  readonly source: number | bigint | string;
}

/** When `shortestPaths` starts to look for a sign of a negative cycle: a power of two. */
const FIRST_WATCHED_ROUND = 16;

function checkSearch(options: SearchOptions, name: string): void {
  checkOptionNames(options, ['source', 'directed', 'groupSize', 'parts'], name);
  const { source } = options;
  if (typeof source !== 'string' && typeof source !== 'bigint' && !Number.isSafeInteger(source))
    throw invalidJob(`${name} needs the id of a vertex to start from, as in { source: 1 }.`);
}

/** The algorithms are written for ids of every kind, and their results have the input's. `run` closes over `options`. */
function forAnyIds<S extends RowShape, R extends RowShape>(
  { logicFor }: Pick<WindowFunction<Edges, RowShape>, 'logicFor'>,
  options: Partial<Pick<SearchOptions, 'source'>> & { iterations?: number; damping?: number } = {},
): WindowFunction<S, R> {
  return new WindowFunction((input, keys) => {
    const logic = logicFor(input, keys) as GraphLogic;
    const { source } = options;
    logic.division &&= {
      ...logic.division,
      version: [logic.division.version, ...Object.values(options)].join(),
    };
    const { kind } = logic.rowType.fields[0].type;
    if (source === undefined || (typeof source === 'string') === (kind === 'string')) return logic;
    throw invalidJob(`The vertices' ids are ${kind}, but the source to start from is a ${typeof source}.`);
  });
}

/** Breadth-first search: the fewest edges from `source` to each vertex, or null if there is no path. */
export function bfs<S extends Edges>(options: SearchOptions): ValuePerVertex<S, 'int32' | null> {
  checkSearch(options, 'bfs()');
  const { source, ...graphOptions } = options;
  return forAnyIds(
    graphAlgorithm({
      ...graphOptions,
      state: t.row({ value: t.int32.nullable() }),
      async run(graph) {
        let frontier = await graph.vertexFilter(graph.vertices, (vertex) => vertex.id.eq(source));
        for (let depth = 0; frontier.size > 0; depth++) {
          await graph.vertexMap(frontier, () => ({ value: lit(depth, t.int32) }));
          const next = await graph.edgeFilter(frontier, (_, to) => to.value.isNull());
          frontier.release();
          frontier = next;
        }
      },
    }),
    { source },
  );
}

/**
 * Bellman-Ford: the least total `weight` from `source` to each vertex, or null if there is no path. Weights may be
 * negative, but not null. A window in which `source` reaches a cycle of negative weight is a bad record.
 */
export function shortestPaths<
  S extends Edges & { weight: 'int32' | 'int64' | 'float32' | 'float64' | 'decimal' | null },
>(options: SearchOptions): ValuePerVertex<S, 'float64' | null> {
  checkSearch(options, 'shortestPaths()');
  const { source, ...graphOptions } = options;
  return forAnyIds(
    graphAlgorithm({
      ...graphOptions,
      state: t.row({ distance: t.float64.nullable(), earlier: t.float64 }),
      edge: t.row({ weight: t.float64 }),
      async run(graph) {
        let frontier = await graph.vertexFilter(
          graph.vertices,
          (vertex) => vertex.id.eq(source),
          () => ({ distance: lit(0, t.float64) }),
        );
        let watched = graph.vertices;
        for (let round = 1; frontier.size > 0; round++) {
          // Without a cycle, a path has fewer edges than there are vertices.
          let hasCycle = round > graph.vertices.size;
          // And while there is work left, each earlier round has given some vertex its last distance: one on a
          // shortest path of more edges. So a round's vertices are looked at again after as many rounds more.
          if (round >= FIRST_WATCHED_ROUND && Number.isInteger(Math.log2(round))) {
            if (round > FIRST_WATCHED_ROUND) {
              const { unchanged } = await graph.vertexMap(watched, ({ distance, earlier }) => ({
                unchanged: count().filter(distance.eq(earlier)),
              }));
              hasCycle ||= unchanged === 0n;
            }
            watched.release();
            watched = await graph.vertexFilter(
              frontier,
              () => lit(true),
              ({ distance }) => ({ earlier: distance }),
            );
          }
          if (hasCycle) {
            throw new Error(
              'the source reaches a cycle of negative weight, so there are no shortest paths (in an undirected graph, any negative edge is one)',
            );
          }
          const next = await graph.edgeFilter(
            frontier,
            (from, to, edge) => from.distance.add(edge.weight).lt(to.distance.orElse(Infinity)),
            (from, _to, edge) => ({ distance: min(from.distance.add(edge.weight)) }),
          );
          frontier.release();
          frontier = next;
        }
      },
      result: (vertex) => ({ value: vertex.distance }),
    }),
    { source },
  );
}

/** PageRank as LDBC Graphalytics defines it: the rank of vertices with no way out is shared among all. */
export function pageRank<S extends Edges>(
  options: GraphOptions & {
    /** Default: 20. */
    readonly iterations?: number;
    /** Default: 0.85. */
    readonly damping?: number;
  } = {},
): ValuePerVertex<S, 'float64'> {
  checkOptionNames(options, ['iterations', 'damping', 'directed', 'groupSize', 'parts'], 'pageRank()');
  const { iterations = 20, damping = 0.85, ...graphOptions } = options;
  checkCount(iterations, 0, "pageRank's iterations");
  if (typeof damping !== 'number' || !(damping >= 0 && damping <= 1))
    throw invalidJob(`pageRank's damping must be from 0 to 1, not ${String(damping)}.`);
  return forAnyIds(
    graphAlgorithm({
      ...graphOptions,
      state: t.row({ rank: t.float64, share: t.float64, received: t.float64 }),
      async run(graph) {
        const { vertices } = graph;
        await graph.vertexMap(vertices, () => ({ rank: lit(1 / vertices.size, t.float64) }));
        for (let iteration = 0; iteration < iterations; iteration++) {
          const { dangling } = await graph.vertexMap(vertices, ({ rank, outDegree }) => ({
            share: when(outDegree.gt(0), rank.div(outDegree)).otherwise(0),
            dangling: sum(rank).filter(outDegree.eq(0)),
          }));
          await graph.edgeMap(vertices, (from) => ({ received: sum(from.share) }));
          const base = (1 - damping + damping * (dangling ?? 0)) / vertices.size;
          await graph.vertexMap(vertices, ({ received }) => ({ rank: received.mul(damping).add(base) }));
        }
      },
      result: (vertex) => ({ value: vertex.rank }),
    }),
    { iterations, damping },
  );
}

/** For each vertex, the least id among those that it is connected to, whichever way the edges lead. */
export function connectedComponents<S extends Edges>(
  options: Pick<GraphOptions, 'groupSize' | 'parts'> = {},
): ValuePerVertex<S, IdOf<S>> {
  checkOptionNames(options, ['groupSize', 'parts'], 'connectedComponents()');
  return forAnyIds(
    graphAlgorithm({
      ...options,
      directed: false,
      state: t.row({ label: t.int32 }),
      async run(graph) {
        await graph.vertexMap(graph.vertices, (vertex) => ({ label: vertex.index }));
        for (let frontier = graph.vertices; frontier.size > 0;) {
          const next = await graph.edgeFilter(
            frontier,
            (from, to) => from.label.lt(to.label),
            (from) => ({ label: min(from.label) }),
          );
          frontier.release();
          frontier = next;
        }
      },
      result: (vertex, idAt) => ({ value: idAt(vertex.label) }),
    }),
  );
}
