import { describe, expect, it } from 'vitest';
import { bfs, connectedComponents, pageRank, shortestPaths } from '../../../src/index.js';
import { useBackends } from '../../support/backends.js';
import {
  components,
  depths,
  distances,
  ranks,
  seeded,
  skewedGraph,
  type Edge,
  type Id,
} from './references.js';
import { edgesOf, runGraph } from './support.js';

const backends = useBackends();
const run = (algorithm, edges: Edge[]) => runGraph(backends.gpu, algorithm, edges);

function renamed<V extends Id>(edges: Edge<number>[], idOf: (vertex: number) => V): Edge<V>[] {
  return edges.map(({ source, target, weight }) => ({
    source: idOf(source),
    target: target === null ? null : idOf(target),
    weight,
  }));
}

describe.each([
  { seed: 1, directed: true, groupSize: undefined },
  { seed: 2, directed: false, groupSize: undefined },
  { seed: 3, directed: true, groupSize: 1 },
  { seed: 4, directed: false, groupSize: 7 },
  { seed: 5, directed: true, groupSize: 32 },
])('on a skewed graph: %o', ({ seed, directed, groupSize }) => {
  const edges = skewedGraph(seed);

  // Vertex 0 is a hub, and vertex 1 has few edges out.
  it.each([0, 1])('bfs from %i', async (source) => {
    expect(await run(bfs({ source, directed, groupSize }), edges)).toEqual(depths(edges, source, directed));
  });

  it('shortestPaths, to the last bit', async () => {
    const found = await run(shortestPaths({ source: 1, directed, groupSize }), edges);
    expect(found).toEqual(distances(edges, 1, directed));
  });

  it('pageRank', async () => {
    const found = await run(pageRank({ iterations: 4, directed, groupSize }), edges);
    const close = ({ vertex, value }) => ({ vertex, value: expect.closeTo(value, 14) });
    expect(found).toEqual(ranks(edges, 4, directed).map(close));
  });

  it('connectedComponents', async () => {
    expect(await run(connectedComponents({ groupSize }), edges)).toEqual(components(edges));
  });
});

it('gives the same ranks whatever the order of the edges and the size of a group', async () => {
  const edges = skewedGraph(6);
  const first = await run(pageRank({ iterations: 3, groupSize: 2 }), edges);
  expect(await run(pageRank({ iterations: 3, groupSize: 19 }), edges.toReversed())).toEqual(first);
});

it('tells apart int64 ids that differ only in their high words', async () => {
  const idOf = (vertex: number) => (BigInt(vertex) << 53n) + 1n;
  const edges = renamed(skewedGraph(7), idOf);
  expect(await run(bfs({ source: idOf(1) }), edges)).toEqual(depths(edges, idOf(1)));
});

it('takes strings as ids', async () => {
  const idOf = (vertex: number) => (vertex === 0 ? '' : `https://example.org/é/${vertex}`);
  const edges = renamed(skewedGraph(8), idOf);
  expect(await run(bfs({ source: idOf(1) }), edges)).toEqual(depths(edges, idOf(1)));
  expect(await run(connectedComponents(), edges)).toEqual(components(edges));
});

it('takes a graph with twice as many vertices as edges, which outgrows the first tables of ids', async () => {
  const edges = Array.from({ length: 3000 }, (_, edge) => ({
    source: 2 * edge + 1,
    target: 2 * edge,
    weight: 1,
  }));
  expect(await run(connectedComponents(), edges)).toEqual(components(edges));
});

it('reaches nothing from a source that is not in the graph, and takes a graph with no edge', async () => {
  expect(await run(bfs({ source: 3 }), edgesOf([1, 2]))).toEqual([
    { vertex: 1, value: null },
    { vertex: 2, value: null },
  ]);
  expect(await run(pageRank({ iterations: 2 }), edgesOf([4, null]))).toEqual([{ vertex: 4, value: 1 }]);
});

describe('negative weights', () => {
  it('are right where no cycle is negative, also past the checks for one', async () => {
    const random = seeded(9);
    const heights = new Map<Id | null, number>();
    const heightOf = (vertex: Id | null) =>
      heights.get(vertex) ?? heights.set(vertex, 5 * random()).get(vertex)!;
    const edges = skewedGraph(9, 300, 70).map((edge) => ({
      ...edge,
      weight: edge.weight + heightOf(edge.source) - heightOf(edge.target),
    }));
    const found = await run(shortestPaths({ source: 1 }), edges);
    expect(found).toEqual(distances(edges, 1));
    expect(found.some(({ value }) => value < 0)).toBe(true);
  });

  it('make a bad window in a cycle that the source reaches, and only then', async () => {
    const edges = edgesOf([1, 2], [2, 3, 1], [3, 2, -1.5], [3, 4]);
    await expect(run(shortestPaths({ source: 1 }), edges)).rejects.toThrow(
      /Bad window: .*cycle of negative weight/,
    );
    expect((await run(shortestPaths({ source: 4 }), edges)).map(({ value }) => value)).toEqual([
      null,
      null,
      null,
      0,
    ]);
  });

  it('show a cycle in far fewer rounds than there are vertices', async () => {
    const edges = [...skewedGraph(10, 3000), ...edgesOf([1, -20], [-20, -21, -1], [-21, -20, -1])];
    const before = backends.gpu.context.roundTrips;
    await expect(run(shortestPaths({ source: 1 }), edges)).rejects.toThrow(/cycle of negative weight/);
    expect(backends.gpu.context.roundTrips - before).toBeLessThan(100);
  });

  it('do so too for a slight cycle, beside a heavy negative edge and before a long path', async () => {
    const path = Array.from({ length: 5000 }, (_, at): [number, number] => [at + 4, at + 5]);
    const edges = edgesOf([1, 2, -1e6], [2, 3, 1], [3, 4, 1], [4, 2, -2.001], ...path);
    const before = backends.gpu.context.roundTrips;
    await expect(run(shortestPaths({ source: 1 }), edges)).rejects.toThrow(/cycle of negative weight/);
    expect(backends.gpu.context.roundTrips - before).toBeLessThan(100);
  });

  it('show no cycle where nearly all vertices get nearer in every round', async () => {
    // Each vertex is first reached straight from the source, and then by ever longer stretches of the path.
    const edges = Array.from({ length: 80 }, (_, at) =>
      edgesOf([0, at + 1, 0], [at + 1, at + 2, -0.1]),
    ).flat();
    expect(await run(shortestPaths({ source: 0 }), edges)).toEqual(distances(edges, 0));
  });
});
