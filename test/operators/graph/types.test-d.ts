import {
  bfs,
  connectedComponents,
  count,
  graphAlgorithm,
  json,
  kafka,
  min,
  shortestPaths,
  sum,
  t,
  tumble,
  type Environment,
} from 'gstream-gpu';
import { expectTypeOf, it } from 'vitest';

declare const env: Environment;

const Call = t.row({ source: t.string, target: t.string.nullable(), seconds: t.int32, ts: t.timestamp });
const windows = env.from(kafka('calls', json(Call)), { eventTime: 'ts' }).window(tumble('1m'));

it("gives results the input's kind of id", () => {
  expectTypeOf(windows.apply(bfs({ source: 'a' })).shape.vertex).toEqualTypeOf<'string'>();
  expectTypeOf(windows.apply(bfs({ source: 'a' })).shape.value).toEqualTypeOf<'int32' | null>();
  expectTypeOf(windows.apply(connectedComponents()).shape.value).toEqualTypeOf<'string'>();
  // @ts-expect-error -- there is no weight
  windows.apply(shortestPaths({ source: 'a' }));
});

it('types the callbacks of an algorithm', () => {
  const talked = windows.apply(
    graphAlgorithm({
      state: t.row({ heard: t.int64, first: t.int32.nullable() }),
      edge: t.row({ seconds: t.int32 }),
      async run(graph) {
        await graph.edgeMap(graph.vertices, (from, _to, edge) => ({
          heard: sum(edge.seconds),
          first: min(from.index),
        }));
        const totals = await graph.vertexMap(graph.vertices, (v) => ({
          heard: v.heard.add(1),
          size: count(),
        }));
        expectTypeOf(totals).toEqualTypeOf<{ size: bigint | null }>();
        // @ts-expect-error -- an edge's value needs an aggregate
        await graph.edgeMap(graph.vertices, (from) => ({ heard: from.heard }));
        // @ts-expect-error -- a string is no int64
        await graph.vertexMap(graph.vertices, (v) => ({ heard: v.id }));
        // @ts-expect-error -- there is no such field
        await graph.vertexMap(graph.vertices, (v) => ({ herd: v.heard }));
      },
      result: (vertex, idAt) => ({ heard: vertex.heard, caller: idAt(vertex.first) }),
    }),
  );
  expectTypeOf(talked.shape.heard).toEqualTypeOf<'int64'>();
  expectTypeOf(talked.shape.caller).toEqualTypeOf<'string' | null>();

  const plain = graphAlgorithm({ state: t.row({ seen: t.boolean }), run: () => Promise.resolve() });
  expectTypeOf(windows.apply(plain).shape.seen).toEqualTypeOf<'boolean'>();
});
