import { job, json, kafka, sum, t, tumble } from 'gstream-gpu';

const Order = t.row({ id: t.int64, note: t.string, parts: t.int64, ts: t.timestamp });
const name = process.env.JOB_NAME as string;

// Every order comes out twice: at once, and from a window of its own.
export default job(name, (env) => {
  env.deadLetters(kafka(`${name}-dead`));
  const shares = env
    .from(kafka(`${name}-orders`, json(Order)), { eventTime: 'ts', idleAfter: 'never' })
    .select(({ id, note, parts, ts }) => ({ id, note, share: id.div(parts), ts }));
  shares.select(({ id, note, share }) => ({ id, note, share })).to(kafka(`${name}-shares`));
  shares
    .keyBy('id', 'note')
    .window(tumble('1d'))
    .aggregate((order) => ({ share: sum(order.share) }), { id: 'totals' })
    .select(({ id, note, share }) => ({ id, note, share }))
    .to(kafka(`${name}-totals`));
});
