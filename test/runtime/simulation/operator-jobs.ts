import { count, countDistinct, json, kafka, last, min, session, sum, t, tumble } from '../../../src/index.js';
import { INPUT } from './world/world.js';

export const SECOND_INPUT = 'others';
const Event = t.row({ id: t.int64, key: t.string, value: t.int64, ts: t.timestamp });
const TIME = { eventTime: 'ts', outOfOrder: '500ms', idleAfter: 'never' };
const stream = (env, topic = INPUT) =>
  env.from(kafka(topic, json(Event)), TIME).filter(({ key }) => key.ne('last'));
const table = (env, options) => env.table(kafka(SECOND_INPUT, json(Event)), { key: ['key'], ...options });
const totals = ({ value }) => ({ rows: count(), total: sum(value) });
const ids = ({ left, right }) => ({ left: left.id, right: right.id });
const on = { key: 'key' };

/** A small job for each family of operators. */
export const RESULTS = {
  sessions: (env) =>
    stream(env)
      .keyBy('key')
      .window(session('1s'))
      .aggregate(({ value }) => ({ kinds: countDistinct(value), latest: last(value) })),
  'top of a union': (env) =>
    stream(env)
      .union(stream(env, SECOND_INPUT))
      .keyBy('key')
      .window(tumble('2s'))
      .aggregate(totals)
      .top(2, { orderBy: { total: 'desc', key: 'asc' } }),
  over: (env) => stream(env).keyBy('key').over({ rows: 2 }, totals),
  'keep first': (env) => stream(env).keyBy('key').keepFirst(),
  'running totals': (env) => stream(env).keyBy('key').aggregate(totals),
  'interval join': (env) =>
    stream(env)
      .intervalJoin(stream(env, SECOND_INPUT), { on, type: 'full', between: ['-1s', '2s'] })
      .select(ids),
  'regular join': (env) => stream(env).join(stream(env, SECOND_INPUT), { on }).select(ids),
  'enrichment as of event time': (env) =>
    stream(env).enrich(table(env, TIME), { on, type: 'left', asOf: 'eventTime' }).select(ids),
  'windows after enrichment from a loaded table': (env) =>
    stream(env)
      .enrich(table(env), { on, asOf: 'latest' })
      .select(({ right }) => right)
      .window(tumble('2s'))
      .aggregate(totals),
};

/** Jobs of weighted rows. An edit carries none of their state over, so their signatures are never taken apart. */
export const VIEWS = {
  'totals of a table and of last rows': (env) =>
    stream(env)
      .keyBy('key')
      .keepLast()
      .union(table(env).changes())
      .select(({ value }) => ({ value, odd: value.mod(2) }))
      .keyBy('odd')
      .aggregate(({ value }) => ({ least: min(value), kinds: countDistinct(value) })),
};
