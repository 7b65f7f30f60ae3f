import { setTimeout as sleep } from 'node:timers/promises';
import { graphAlgorithm, job, json, kafka, lit, min, t, tumble } from 'gstream-gpu';

const Edge = t.row({ source: t.int64, target: t.int64.nullable(), weight: t.float64, ts: t.timestamp });
const name = process.env.JOB_NAME as string;
/** More than a start's trial run makes up. */
const MANY_VERTICES = 50;

const distances = graphAlgorithm({
  parts: 4,
  state: t.row({ value: t.float64.nullable() }),
  edge: t.row({ weight: t.float64 }),
  async run(graph) {
    let frontier = await graph.vertexFilter(
      graph.vertices,
      (vertex) => vertex.id.eq(1),
      () => ({ value: lit(0, t.float64) }),
    );
    for (let round = 1; frontier.size > 0; round++) {
      // So that a test can catch the job in the middle of its rounds.
      if (process.env.IS_SLOW && round > 2 && graph.vertices.size > MANY_VERTICES) await sleep(3000);
      frontier = await graph.edgeFilter(
        frontier,
        (from, to, edge) => from.value.add(edge.weight).lt(to.value.orElse(Infinity)),
        (from, _to, edge) => ({ value: min(from.value.add(edge.weight)) }),
      );
    }
  },
});

export default job(name, (env) => {
  env
    .from(kafka(`${name}-edges`, json(Edge)), { eventTime: 'ts' })
    .window(tumble('1s'))
    .apply(distances, { id: 'paths' })
    .to(kafka(`${name}-distances`, json()));
});
