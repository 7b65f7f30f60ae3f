import { describe, expect, it } from 'vitest';
import {
  bfs,
  connectedComponents,
  count,
  graphAlgorithm,
  lit,
  max,
  min,
  pageRank,
  shortestPaths,
  sum,
  t,
  when,
} from '../../../src/index.js';
import { useBackends } from '../../support/backends.js';
import { runAsJob } from './in-parts.js';
import { components, depths, distances, skewedGraph } from './references.js';
import { edgesOf } from './support.js';

const backends = useBackends();
const run = (algorithm, edges) => runAsJob(backends.gpu, algorithm, edges);

async function expectSameInParts(algorithmIn: (parts: number) => unknown, edges) {
  const whole = await run(algorithmIn(1), edges);
  expect(whole.length).toBeGreaterThan(1);
  for (const parts of [2, 5]) expect(await run(algorithmIn(parts), edges)).toEqual(whole);
  return whole;
}

describe.each([
  { seed: 1, directed: true },
  { seed: 2, directed: false },
])('1, 2 and 5 parts give the same bits on a skewed graph: %o', ({ seed, directed }) => {
  const edges = skewedGraph(seed);

  it('bfs', async () => {
    const found = await expectSameInParts((parts) => bfs({ source: 1, directed, parts }), edges);
    expect(found).toEqual(depths(edges, 1, directed));
  });

  it('shortestPaths', async () => {
    const found = await expectSameInParts((parts) => shortestPaths({ source: 1, directed, parts }), edges);
    expect(found).toEqual(distances(edges, 1, directed));
  });

  it('pageRank', async () => {
    await expectSameInParts((parts) => pageRank({ iterations: 4, directed, parts }), edges);
  });
});

it('and the same components, with strings as ids', async () => {
  const idOf = (vertex) => (vertex === null ? null : vertex === 0 ? '' : `https://example.org/é/${vertex}`);
  const edges = skewedGraph(3).map((edge) => ({
    ...edge,
    source: idOf(edge.source),
    target: idOf(edge.target),
  }));
  expect(await expectSameInParts((parts) => connectedComponents({ parts }), edges)).toEqual(
    components(edges),
  );
});

it("a user's algorithm sees the same vertices, subsets, totals and failures in every part", async () => {
  const seen: Record<number, unknown[][]> = { 1: [], 2: [], 5: [] };
  const algorithmIn = (parts: number) =>
    graphAlgorithm({
      parts,
      state: t.row({ parent: t.int32.nullable(), heard: t.int64, width: t.float64.nullable() }),
      edge: t.row({ weight: t.float64 }),
      async run(graph) {
        const log: unknown[] = [];
        for (const limit of [-100, 4, 600]) {
          const some = await graph.vertexFilter(
            graph.vertices,
            (vertex) => vertex.index.lt(limit).and(vertex.outDegree.lt(50)),
            (vertex) => ({ width: vertex.inDegree.cast(t.float64).div(3) }),
          );
          const next = await graph.edgeFilter(
            some,
            (from, to) => from.id.lt(to.id).or(from.width.gt(to.inDegree)),
            (from, _to, edge) => ({
              parent: min(from.index),
              heard: sum(from.outDegree.add(from.inDegree)).filter(edge.weight.gt(0.2)),
              width: max(when(edge.weight.lt(from.width), edge.weight).otherwise(from.width)),
            }),
          );
          const totals = await graph.vertexMap(next, (vertex) => ({
            heard: vertex.heard.add(1),
            all: sum(vertex.width),
            last: max(vertex.id),
            few: count().filter(vertex.heard.lt(9)),
          }));
          log.push(some.size, some.form, next.size, next.form, totals);
        }
        const failing = graph.vertexFilter(graph.vertices, (vertex) => lit(1).div(vertex.index.sub(7)).lt(0));
        log.push(await failing.catch((error) => error.message));
        seen[parts].push(log);
      },
      result: (vertex, idAt) => ({
        index: vertex.index,
        out: vertex.outDegree,
        heard: vertex.heard,
        width: vertex.width,
        parent: idAt(vertex.parent),
      }),
    });
  await expectSameInParts(algorithmIn, skewedGraph(4));
  const [log] = seen[1];
  expect(log).toEqual(expect.arrayContaining(['queue', 'flags', expect.stringMatching(/division by zero/)]));
  expect([seen[2], seen[5]]).toEqual([Array(2).fill(log), Array(5).fill(log)]);
});

it('a negative cycle across parts makes the window bad', async () => {
  const edges = edgesOf([1, 2], [2, 3, 1], [3, 4, 1], [4, 2, -2.5]);
  await expect(run(shortestPaths({ source: 1, parts: 3 }), edges)).rejects.toThrow(
    /cycle of negative weight/,
  );
});
