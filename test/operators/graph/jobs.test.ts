import { describe, expect, it } from 'vitest';
import {
  bfs,
  file,
  graphAlgorithm,
  job,
  json,
  kafka,
  lit,
  min,
  pageRank,
  shortestPaths,
  t,
  tumble,
} from '../../../src/index.js';
import { TestDriver } from '../../../src/testing/index.js';
import { useBackends } from '../../support/backends.js';
import { planOf, runJob } from '../../support/run-job.js';

const backends = useBackends();
const Edge = t.row({ net: t.int32, source: t.int32, target: t.int32, weight: t.float64, ts: t.timestamp });
const edges = (env) => env.from(kafka('edges', json(Edge)), { eventTime: 'ts' });

it("makes a graph of each key's window, and a dead letter of one with a negative cycle", async () => {
  const lines = [
    [1, 1, 2, 0.5, 0],
    [2, 1, 2, -1, 0],
    [2, 2, 1, 0.5, 500],
    [1, 2, 3, 0.25, 999],
    [2, 3, 1, 1, 1000],
  ].map(([net, source, target, weight, ts]) => JSON.stringify({ net, source, target, weight, ts }));
  const { rows, messages } = await runJob(
    backends.gpu,
    (env) => {
      env.deadLetters(kafka('dead'));
      edges(env)
        .keyBy('net')
        .window(tumble('1s'))
        .apply(shortestPaths({ source: 1 }))
        .to(kafka('out', json()));
    },
    [lines],
  );
  expect(
    rows('topic out').map(({ net, window_end, vertex, value }) => [
      net,
      Date.parse(window_end),
      vertex,
      value,
    ]),
  ).toEqual([
    [1, 1000, 1, 0],
    [1, 1000, 2, 0.5],
    [1, 1000, 3, 0.75],
    [2, 2000, 1, 0],
    [2, 2000, 3, null],
  ]);
  const letters = messages('topic dead').map((letter) =>
    JSON.stringify(letter, (_, value) => (value?.type === 'Buffer' ? Buffer.from(value).toString() : value)),
  );
  expect(letters).toEqual([expect.stringMatching(/cycle of negative weight/)]);
});

it('gives nothing for a window whose rows name no vertex', async () => {
  const Ends = t.row({ source: t.int32.nullable(), target: t.int32.nullable() });
  const { rows } = await runJob(
    backends.gpu,
    (env) =>
      env
        .from(file('/edges', json(Ends)))
        .apply(pageRank())
        .to(kafka('out', json())),
    [['{}']],
  );
  expect(rows('topic out')).toEqual([]);
});

describe('refuses, before any data', () => {
  const state = t.row({ value: t.int32 });
  const run = async () => undefined;
  const applying =
    (work, columns = {}) =>
    (env) =>
      env
        .from(file('edges.jsonl', json(t.row({ source: t.int64, target: t.int64, ...columns }))))
        .apply(work())
        .to(file('out.jsonl', json()));

  it.each<[RegExp, (env) => void]>([
    [/both be int32, int64 or string, but are int64 and string/, applying(pageRank, { target: t.string })],
    [/no column "weight"/, applying(() => shortestPaths({ source: 1 }))],
    [
      /"weight" is float64, but weight is string/,
      applying(() => shortestPaths({ source: 1 }), { weight: t.string }),
    ],
    [/ids are int64, but the source to start from is a string/, applying(() => bfs({ source: '1' }))],
    [/needs the id of a vertex/, applying(() => bfs({} as never))],
    [/groupSize must be a whole number from 1 to 32, not 33/, applying(() => pageRank({ groupSize: 33 }))],
    [/damping must be from 0 to 1/, applying(() => pageRank({ damping: 85 }))],
    [/no option "rounds"/, applying(() => pageRank({ rounds: 3 } as never))],
    [/"name" is string/, applying(() => graphAlgorithm({ run, state: t.row({ name: t.string }) }))],
    [/Every vertex has a field "id"/, applying(() => graphAlgorithm({ run, state: t.row({ id: t.int32 }) }))],
    [
      /whole column/,
      applying(() => graphAlgorithm({ run, state, result: (v, idAt) => ({ x: idAt(v.value).isNull() }) })),
    ],
  ])('%s', (message, build) => {
    expect(() => planOf(build)).toThrow(message);
  });
});

describe('an algorithm is tried when the job starts', () => {
  async function start(run) {
    const algorithm = graphAlgorithm({ state: t.row({ label: t.int32 }), run });
    const build = (env) => void edges(env).window(tumble('1s')).apply(algorithm).to(kafka('out', json()));
    await (await TestDriver.start(job('test', build))).close();
  }
  const spread = (graph, subset) => graph.edgeFilter(subset, (from, to) => from.label.lt(to.label));

  it.each<[RegExp, (graph) => Promise<unknown>]>([
    [/no column "lable"/, (graph) => graph.vertexFilter(graph.vertices, (vertex) => vertex.lable.gt(0))],
    [
      /vertexMap's callback fails: .*increase is not a function/,
      (graph) => graph.vertexMap(graph.vertices, (vertex) => ({ label: vertex.label.increase(1) })),
    ],
    [/ended before one of its steps/, async (graph) => void spread(graph, graph.vertices)],
    [/run\(\) fails: graph.edgesMap is not a function/, (graph) => graph.edgesMap()],
    [
      /cannot build strings/,
      (graph) => graph.vertexFilter(graph.vertices, (vertex) => vertex.id.cast(t.string).eq('1')),
    ],
    [
      /edgeMap\(\) cannot set "other"/,
      async (graph) => {
        for (let frontier = graph.vertices; frontier.size > 0;) frontier = await spread(graph, frontier);
        await graph.edgeMap(graph.vertices, (from) => ({ other: min(from.label) }));
      },
    ],
  ])('and refused for %s', async (message, run) => {
    await expect(start(run)).rejects.toMatchObject({
      code: 'INVALID_JOB',
      message: expect.stringMatching(message),
    });
  });

  it.each<[string, (graph) => Promise<unknown>]>([
    ['throws', () => Promise.reject(new Error('too few vertices'))],
    [
      'does not end',
      async (graph) => {
        for (;;) await spread(graph, graph.vertices).catch(() => undefined);
      },
    ],
    [
      'makes a bad expression',
      async (graph) => {
        const { size } = await spread(graph, graph.vertices);
        await graph.vertexMap(graph.vertices, () => ({ label: lit(1 / (size - 1), t.int32) }));
      },
    ],
  ])('but not refused if on made-up numbers it %s', async (_, run) => {
    await expect(start(run)).resolves.toBeUndefined();
  });
});
