import {
  count,
  countDistinct,
  hop,
  job,
  json,
  kafka,
  max,
  min,
  session,
  sum,
  t,
  when,
  type Columns,
  type Environment,
  type Expression,
} from 'gstream-gpu';
import { HOP_RECORDS, type CaseName } from './cases.js';

/*
 * Record `i` has the time `i` ms, and `earlier` is a random number below `i`. After the first `STORED` records, each
 * job holds about that many rows. Every result has `at`, which is about the last record that it waited for.
 */
const Event = t.row({ i: t.int32, earlier: t.int32, ts: t.timestamp });
type KeyOf = (event: Columns<{ i: 'int32'; earlier: 'int32' }>) => Expression<'int32' | 'decimal'>;

const { BENCH_CASE, BENCH_STORED, BENCH_INPUT = 'events', BENCH_OUTPUT = 'results' } = process.env;
const STORED = Number(BENCH_STORED);
const HOP_KEYS = 100;
const HOP_USERS = 1_000_003;
const ROWS_PER_KEY = 10;
/** A prime, so that the customers, who are every tenth key, are in all of them. */
const COUNTRIES = 199;

const oneKey: KeyOf = ({ i }) => i.mul(0);
const ownKey: KeyOf = ({ i }) => i;
/** A new key while the state is filled, and then a random one of those. */
const storedKey: KeyOf = ({ i, earlier }) => when(i.lt(STORED), i).otherwise(earlier.mod(STORED));
const output = kafka(BENCH_OUTPUT, json());

function events(env: Environment, keyOf: KeyOf, outOfOrderMs = 0) {
  return env
    .from(kafka(BENCH_INPUT, json(Event)), { eventTime: 'ts', outOfOrder: `${outOfOrderMs}ms` })
    .select((event) => ({ key: keyOf(event), i: event.i, earlier: event.earlier }));
}

/** The left side has the rows to store. With one key, the right side has one row, and otherwise the new ones. */
function join(env: Environment, hasOneKey: boolean): void {
  const all = events(env, hasOneKey ? oneKey : storedKey);
  all
    .filter(({ i }) => (hasOneKey ? i.gt(0) : i.lt(STORED)))
    .join(
      all.filter(({ i }) => (hasOneKey ? i.eq(0) : i.ge(STORED))),
      { on: { key: 'key' } },
    )
    .select(({ left, right }) => ({ at: hasOneKey ? left.i : right.i }))
    .filter(({ at }) => at.ge(STORED))
    .to(output);
}

function over(env: Environment, keyOf: KeyOf): void {
  events(env, keyOf)
    .keyBy('key')
    .over({ range: `${STORED}ms` }, ({ i, earlier }) => ({ at: max(i), top: max(earlier) }))
    .filter(({ at }) => at.ge(STORED))
    .to(output);
}

/** Each key's timer fires `timerMs` after its first row. */
function timers(env: Environment, keyOf: KeyOf, timerMs: number, outOfOrderMs: number): void {
  events(env, keyOf, outOfOrderMs)
    .keyBy('key')
    .process({
      state: t.row({ first: t.int32 }),
      output: t.row({ at: t.int32 }),
      onRow({ i }, context) {
        if (context.state) return;
        context.state = { first: i };
        context.setTimer(i + timerMs);
      },
      onTimer(time, context) {
        context.emit({ at: time.getTime() + outOfOrderMs });
        context.state = undefined;
      },
    })
    .to(output);
}

function hopping(env: Environment, isDistinct: boolean): void {
  events(env, ({ earlier }) => earlier.mod(HOP_KEYS))
    .keyBy('key')
    .window(hop({ size: `${HOP_RECORDS}ms`, slide: '10s' }))
    .aggregate(({ i, earlier }) => {
      const user = earlier.mod(HOP_USERS);
      return { at: max(i), users: isDistinct ? countDistinct(user) : sum(user.cast(t.int64)) };
    })
    .to(output);
}

/** A table of changes: each record after the first `STORED` updates a random row. */
function changes(env: Environment, groups: number) {
  return events(env, storedKey)
    .keyBy('key')
    .keepLast()
    .select(({ key, i, earlier }) => ({ group: key.mod(groups), at: i, earlier }));
}

/** The oldest row of a group is its minimum, and any may be retracted. */
function updatingAggregate(env: Environment, groups: number): void {
  changes(env, groups)
    .keyBy('group')
    .aggregate(({ at, earlier }) => ({ at: max(at), oldest: min(at), total: sum(earlier.cast(t.int64)) }))
    .to(output);
}

/** Each change enters at the top. */
function updatingTop(env: Environment, groups: number): void {
  changes(env, groups)
    .keyBy('group')
    .top(3, { orderBy: { at: 'desc' } })
    .to(output);
}

/** Revenue by country. Of ten keys in a row, the first is a customer, two are its orders, and the rest their items. */
function view(env: Environment): void {
  const all = events(env, storedKey).select(({ key, i, earlier }) => ({
    key,
    place: key.mod(ROWS_PER_KEY),
    i,
    earlier,
  }));
  const table = (first: number, last: number) =>
    all
      .filter(({ place }) => place.ge(first).and(place.le(last)))
      .keyBy('key')
      .keepLast();
  const customers = table(0, 0).select(({ key, i }) => ({ key, country: i.mod(COUNTRIES) }));
  const orders = table(1, 2).select(({ key, place, i }) => ({
    key,
    customer: key.sub(place),
    discount: i.mod(100),
  }));
  table(3, ROWS_PER_KEY - 1)
    .select(({ key, place, i, earlier }) => ({ order: key.sub(place).add(place.mod(2)).add(1), i, earlier }))
    .join(orders, { on: { order: 'key' } })
    .select(({ left, right }) => ({
      customer: right.customer,
      i: left.i,
      amount: left.earlier.sub(right.discount).cast(t.int64),
    }))
    .join(customers, { on: { customer: 'key' } })
    .select(({ left, right }) => ({ country: right.country, i: left.i, amount: left.amount }))
    .keyBy('country')
    .aggregate(({ i, amount }) => ({ at: max(i), revenue: sum(amount) }))
    .to(output);
}

const JOBS: Record<CaseName, (env: Environment) => void> = {
  aggregate: (env) =>
    void events(env, storedKey)
      .keyBy('key')
      .aggregate(({ i }) => ({ at: max(i), rows: count() }))
      .to(output),
  'aggregate-one-key': (env) =>
    void events(env, oneKey)
      .keyBy('key')
      .aggregate(({ i }) => ({ at: max(i), different: countDistinct(i) }))
      .to(output),
  join: (env) => join(env, false),
  'join-one-key': (env) => join(env, true),
  over: (env) => over(env, ({ earlier }) => earlier.mod(STORED / ROWS_PER_KEY)),
  'over-one-key': (env) => over(env, oneKey),
  sessions: (env) =>
    void events(env, ownKey)
      .keyBy('key')
      .window(session(`${STORED}ms`))
      .aggregate(({ i }) => ({ at: max(i.add(STORED)), rows: count() }))
      .to(output),
  // One session never ends. Every thousandth record has a session of its own, so that there are results.
  'sessions-one-key': (env) =>
    void events(env, ({ i }) => when(i.mod(1000).eq(0), i).otherwise(-1))
      .keyBy('key')
      .window(session('2s'))
      .aggregate(({ i }) => ({ at: max(i.add(2000)), different: countDistinct(i) }))
      .to(output),
  process: (env) => timers(env, ownKey, STORED, 0),
  // A key stores only its state, so here the rows are stored while they wait for the watermark.
  'process-one-key': (env) => timers(env, oneKey, 100, STORED),
  view,
  'updating-aggregate': (env) => updatingAggregate(env, STORED / ROWS_PER_KEY),
  'updating-aggregate-one-key': (env) => updatingAggregate(env, 1),
  'updating-top': (env) => updatingTop(env, STORED / ROWS_PER_KEY),
  'updating-top-one-key': (env) => updatingTop(env, 1),
  'hop-sum': (env) => hopping(env, false),
  'hop-distinct': (env) => hopping(env, true),
};

export default job(BENCH_OUTPUT, JOBS[BENCH_CASE as CaseName]);
