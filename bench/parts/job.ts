import { job, json, kafka, shortestPaths, t, tumble } from 'gstream-gpu';

const Edge = t.row({ source: t.int64, target: t.int64, weight: t.float64, ts: t.timestamp });

export default job('bench-parts', (env) => {
  env
    .from(kafka(env.param('input'), json(Edge)), { eventTime: 'ts', idleAfter: 'never' })
    .window(tumble('1m'))
    .apply(shortestPaths({ source: 0, parts: Number(env.param('parts')) }))
    .select(({ vertex, value }) => ({ vertex, value }))
    .to(kafka(env.param('output'), json()));
});
