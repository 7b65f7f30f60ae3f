import { describe, expect, it, onTestFinished } from 'vitest';
import { avg, count, graphAlgorithm, lit, max, min, sum, t, when } from '../../../src/index.js';
import { bestGroupSize, predictedUtilisation } from '../../../src/operators/graph/group-size.js';
import { useBackends } from '../../support/backends.js';
import { seeded, type Edge } from './references.js';
import { edgesOf, runGraph } from './support.js';

const backends = useBackends();
const state = t.row({ a: t.int32, b: t.int32.nullable(), x: t.float64.nullable() });
const edge = t.row({ weight: t.float64 });

function run(edges: Edge[], steps: (graph) => Promise<unknown>, result?) {
  const algorithm = graphAlgorithm({ state, edge, result, run: async (graph) => void (await steps(graph)) });
  return runGraph(backends.gpu, algorithm, edges);
}

const path = (length: number) =>
  edgesOf(...Array.from({ length }, (_, at): [number, number] => [at, at + 1]));

it('holds a subset as a queue while it is sparse and as flags when dense, and takes either', async () => {
  const seen: unknown[] = [];
  const rows = await run(path(999), async (graph) => {
    for (const limit of [3, 500]) {
      const subset = await graph.vertexFilter(graph.vertices, (vertex) => vertex.id.lt(limit));
      const few = await graph.vertexFilter(subset, (vertex) => vertex.id.lt(2));
      const next = await graph.edgeFilter(subset, (from) => from.id.gt(0));
      await graph.edgeMap(subset, (_, to) => ({ a: max(to.a.add(limit)) }));
      const { last } = await graph.vertexMap(next, (vertex) => ({ last: max(vertex.id) }));
      seen.push(
        [subset, few, next].map(({ form, size }) => `${form} ${size}`),
        last,
      );
    }
  });
  expect(seen).toEqual([['queue 3', 'queue 2', 'queue 2'], 3, ['flags 500', 'queue 2', 'flags 499'], 500]);
  expect([0, 1, 3, 4, 500, 501].map((vertex) => rows[vertex].a)).toEqual([0, 503, 503, 500, 500, 0]);
});

it('reads string literals beside the flags of a subset', async () => {
  const edges = ['b', 'c', 'd'].map((target) => ({ source: 'a', target, weight: 1 }));
  const rows = await run([...edges, { source: 'b', target: 'c', weight: 1 }], async (graph) => {
    const first = await graph.vertexFilter(graph.vertices, (vertex) => vertex.id.eq('a'));
    expect(first.form).toBe('flags');
    await graph.edgeMap(first, (_, to) => ({ a: sum(when(to.id.eq('c'), 7).otherwise(1)) }));
  });
  expect(rows.map(({ a }) => a)).toEqual([0, 1, 7, 1]);
});

it('shows every expression of a call the state from before it, and leaves a field that is sent nothing', async () => {
  const rows = await run(edgesOf([1, 2], [2, 3], [1, 3]), async (graph) => {
    await graph.vertexMap(graph.vertices, (vertex) => ({ a: vertex.id, b: vertex.inDegree }));
    await graph.vertexMap(graph.vertices, (vertex) => ({ a: vertex.b, b: vertex.a }));
    await graph.edgeMap(graph.vertices, (from) => ({ a: sum(from.b), b: count().filter(from.a.eq(1)) }));
  });
  expect(rows.map(({ a, b }) => [a, b])).toEqual([
    [0, 1],
    [1, 2],
    [3, 1],
  ]);
});

it('gives null as the total of no vertices, and 0 as their count', async () => {
  let totals;
  await run(path(1), async (graph) => {
    const none = await graph.vertexFilter(graph.vertices, (vertex) => vertex.id.lt(0));
    totals = await graph.vertexMap(none, (vertex) => ({ size: count(), least: min(vertex.id) }));
  });
  expect(totals).toEqual({ size: 0n, least: null });
});

it('finds the widest paths, as docs/reference/graphs.md does', async () => {
  const rows = await run(edgesOf([1, 2, 5], [2, 3, 4], [1, 3, 2], [3, 4, 9], [5, 1, 9]), async (graph) => {
    await graph.vertexMap(graph.vertices, () => ({ x: lit(0) }));
    let frontier = await graph.vertexFilter(
      graph.vertices,
      (vertex) => vertex.id.eq(1),
      () => ({ x: lit(Infinity, t.float64) }),
    );
    while (frontier.size > 0) {
      frontier = await graph.edgeFilter(
        frontier,
        (from, to, { weight }) => from.x.gt(to.x).and(weight.gt(to.x)),
        (from, _to, { weight }) => ({ x: max(when(weight.lt(from.x), weight).otherwise(from.x)) }),
      );
    }
  });
  expect(rows.map(({ x }) => x)).toEqual([Infinity, 5, 4, 4, 0]);
});

describe('floats', () => {
  /** Vertex `n` receives the nth list. */
  async function fold(aggregate, lists: number[][]) {
    const edges = lists.flatMap((list, target) => list.map((weight) => ({ source: 0, target, weight })));
    const rows = await run(edges, (graph) =>
      graph.edgeMap(graph.vertices, (_from, _to, { weight }) => ({ x: aggregate(weight) })),
    );
    return rows.map(({ x }) => x);
  }

  it('sum exactly and round once, at any magnitude', async () => {
    const random = seeded(1);
    const whole = () =>
      BigInt(Math.floor((random() - 0.5) * 2 ** 32)) * BigInt(Math.floor(random() * 2 ** 21));
    const cases = Array.from({ length: 120 }, (_, index) => ({
      unit: 2 ** (index * 16 - 1000 + (index % 16)),
      terms: Array.from(
        { length: index % 40 === 0 ? 1200 : 1 + (index % 9) },
        () => whole() << BigInt(Math.floor(random() * 12)),
      ),
    }));
    const found = await fold(
      sum,
      cases.map(({ unit, terms }) => terms.map((term) => Number(term) * unit)),
    );
    expect(found).toEqual(cases.map(({ unit, terms }) => Number(terms.reduce((a, b) => a + b)) * unit));
  });

  it('sum at the edges of their range', async () => {
    const { MAX_VALUE, MIN_VALUE } = Number;
    const cases: [number[], number][] = [
      [[1e16, 1, -1e16], 1],
      [[1e300, 1e-300], 1e300],
      [[MIN_VALUE, MIN_VALUE, 0], 2 * MIN_VALUE],
      [[MAX_VALUE, MAX_VALUE, -MAX_VALUE], MAX_VALUE],
      [[-MAX_VALUE, -MAX_VALUE], -Infinity],
      [[Infinity, -1], Infinity],
      [[Infinity, -Infinity], NaN],
      [[NaN, 1], NaN],
      [[0.5, -0.5], 0],
    ];
    expect(
      await fold(
        sum,
        cases.map(([terms]) => terms),
      ),
    ).toEqual(cases.map(([, total]) => total));
  });

  it('order with -0 below 0 and NaN above all', async () => {
    const lists = [
      [0, -0],
      [-1, -2, 1 + 2 ** -52, 1],
      [NaN, -Infinity, Infinity],
    ];
    expect(await fold(min, lists)).toEqual([-0, -2, -Infinity]);
    expect(await fold(max, lists)).toEqual([0, 1 + 2 ** -52, NaN]);
  });
});

describe('a window is bad', () => {
  const edges = edgesOf([1, 3], [2, 3]);

  it('if an expression fails', async () => {
    const steps = (graph) => graph.edgeFilter(graph.vertices, (from) => lit(1).div(from.index.sub(1)).lt(0));
    await expect(run(edges, steps)).rejects.toThrow(/Bad window: division by zero.*from\.index/);
  });

  it('if a sum does not fit its field', async () => {
    const steps = (graph) => graph.edgeMap(graph.vertices, () => ({ a: sum(lit(2 ** 30)) }));
    await expect(run(edges, steps)).rejects.toThrow('Bad window: integer overflow in a sum');
  });

  it('if its result names no vertex', async () => {
    const result = (vertex, idAt) => ({ next: idAt(vertex.index.add(1)) });
    await expect(run(edges, async () => undefined, result)).rejects.toThrow(
      /Bad window: idAt\(\) was given no index/,
    );
  });
});

it.each<[RegExp, (graph) => Promise<unknown>]>([
  [/needs min\(…\), max/, (graph) => graph.edgeMap(graph.vertices, (from) => ({ a: from.a }))],
  [/"x" is another aggregate/, (graph) => graph.edgeMap(graph.vertices, (from) => ({ x: avg(from.x) }))],
  [/cannot set "id"/, (graph) => graph.vertexMap(graph.vertices, (vertex) => ({ id: vertex.a }))],
  [
    /"a" is int32, but x is float64/,
    (graph) => graph.vertexMap(graph.vertices, (vertex) => ({ a: vertex.x })),
  ],
  [/needs a boolean/, (graph) => graph.vertexFilter(graph.vertices, (vertex) => vertex.a)],
  [
    /cannot build strings/,
    (graph) => graph.vertexFilter(graph.vertices, (vertex) => vertex.a.cast(t.string).eq('1')),
  ],
  [/first takes a subset/, (graph) => graph.vertexMap((vertex) => vertex)],
  [
    /ended before one of its steps/,
    async (graph) => void graph.vertexFilter(graph.vertices, (vertex) => vertex.id.lt(1)),
  ],
  [
    /began before the last step|ended before one of its steps/,
    (graph) =>
      Promise.all([0, 1].map((id) => graph.vertexFilter(graph.vertices, (vertex) => vertex.id.lt(id)))),
  ],
  [
    /has not been released/,
    async (graph) => {
      const subset = await graph.vertexFilter(graph.vertices, (vertex) => vertex.id.lt(1));
      subset.release();
      await graph.vertexMap(subset, () => ({}));
    },
  ],
])('stops the job for a mistake in an algorithm: %s', async (message, steps) => {
  await expect(run(path(2), steps)).rejects.toMatchObject({
    code: 'INVALID_JOB',
    message: expect.stringMatching(message),
  });
});

it('says what to do about a graph that outgrows a buffer', async () => {
  const { context } = backends.gpu;
  const { maxBufferBytes } = context;
  Object.assign(context, { maxBufferBytes: 2 ** 15 });
  onTestFinished(() => void Object.assign(context, { maxBufferBytes }));
  await expect(run(path(1000), async () => undefined)).rejects.toThrow(
    /graph of 1000 edges .* shorter windows/,
  );
});

describe('the size of a group', () => {
  const histogramOf = (countOf: (degree: number) => number) =>
    Uint32Array.from({ length: 256 }, (_, degree) => countOf(degree));

  it('is small for a grid, and larger for many or uneven edges', () => {
    expect(bestGroupSize(histogramOf((degree) => (degree === 4 ? 1000 : 0)))).toBe(1);
    expect(bestGroupSize(histogramOf((degree) => (degree === 200 ? 1000 : 0)))).toBe(8);
    expect(bestGroupSize(histogramOf((degree) => 1e6 / (1 + degree) ** 1.5))).toBeGreaterThanOrEqual(8);
  });

  it('follows from the steps of the slowest group in lockstep', () => {
    // Of two groups of 16, the slower takes 2 steps three times in four, and else 1; then 1 of overhead.
    const histogram = histogramOf((degree) => Number(degree === 8 || degree === 32));
    expect(predictedUtilisation(histogram, 16)).toBeCloseTo((2 * 20) / (32 * 2.75), 12);
  });
});
