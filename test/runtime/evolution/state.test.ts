import { expect, test } from 'vitest';
import * as g from '../../../src/index.js';
import { checkJob } from '../../../src/runtime/operations/prepare-job.js';
import { saveAndKill } from '../simulation/save.js';
import { INPUT, World } from '../simulation/world/world.js';

const { t } = g;
const Event = t.row({ key: t.string, n: t.int32, ts: t.timestamp });

const jobOf = (build) =>
  g.job('evolving', (env) => {
    const rows = env.from(g.kafka(INPUT, g.json(Event)), { eventTime: 'ts', idleAfter: 'never' });
    build(rows.keyBy('key')).to(g.kafka('out'));
  });

class Upgrading extends World {
  constructor(build) {
    super({ job: jobOf(build), partitions: 1 });
    this.startLane();
  }

  /** Each is a key, a number and a time in seconds. */
  async send(...events) {
    for (const [key, n = 0, seconds = 0] of events) {
      const value = Buffer.from(JSON.stringify({ key, n, ts: new Date(seconds * 1000) }));
      this.broker.topics.get(INPUT)[0].append({ value }, this.time.nowMs);
    }
    await this.pass(2000);
  }

  async upgrade(build) {
    const savepointPath = await saveAndKill(this);
    this.startLane({ job: jobOf(build), start: { savepointPath, maxParallelism: 3 } });
    await this.until('it is restored', () => this.logged(/restored the savepoint/).length > 0);
  }

  rowsOf(key) {
    const all = this.broker.topics.get('out').flatMap((partition) => partition.read());
    return all.map(({ value }) => JSON.parse(String(Buffer.from(value)))).filter((row) => row.key === key);
  }
}

const counting = (ttl?) => (rows) => rows.aggregate(() => ({ rows: g.count() }), { ttl });

test('a running total takes new aggregates that cannot be null, and check says from when they count', async () => {
  const edited = (rows) =>
    rows.aggregate(({ n, key }) => ({
      total: g.count(),
      low: g.min(n),
      high: g.max(n),
      mean: g.avg(n),
      first: g.first(n),
      last: g.last(n),
      name: g.max(key),
    }));
  const world = new Upgrading(counting());
  await world.send(['up', 1], ['down', 1]);
  const savepointPath = await saveAndKill(world);
  let verdict;
  const checker = world.spawn(async ({ engine, services, stop }) => {
    verdict = await checkJob(
      services,
      engine.plan,
      { savepointPath, maxParallelism: undefined, startFrom: 'earliest' },
      stop.signal,
    );
  }, jobOf(edited));
  await world.until('it is checked', () => checker.hasEnded);
  expect(verdict).toContain('In aggregate-1, the aggregate high is new, and counts from the upgrade on.\n');
  expect(verdict).toContain('the aggregate total carries on from the saved rows');

  world.startLane({ job: jobOf(edited), start: { savepointPath } });
  await world.send(['up', 5, 1], ['up', 7, 2], ['down', -5, 3]);
  await world.pass(8000);
  expect(world.rowsOf('up').at(-1)).toEqual({
    key: 'up',
    total: 3,
    low: 5,
    high: 7,
    mean: 6,
    first: 5,
    last: 7,
    name: 'up',
  });
  expect(world.rowsOf('down').at(-1)).toMatchObject({
    total: 2,
    low: -5,
    high: -5,
    mean: -5,
    first: -5,
    last: -5,
  });
});

test.each(['1h', undefined])('a TTL that grows to %s brings back no total that had expired', async (ttl) => {
  const world = new Upgrading(counting('20s'));
  await world.send(['expired'], ['restarted'], ['restarted']);
  await world.pass(22_000);
  await world.send(['restarted']);
  await world.upgrade(counting(ttl));
  await world.pass(25_000);
  await world.send(['expired'], ['restarted']);
  expect(['expired', 'restarted'].map((key) => world.rowsOf(key).at(-1).rows)).toEqual([1, 2]);
});

test.each(['1h', undefined])(
  'a TTL that shrinks from %s keeps a total whole until it expires',
  async (ttl) => {
    const world = new Upgrading(counting(ttl));
    await world.send(['busy'], ['idle']);
    await world.pass(22_000);
    await world.send(['busy']);
    await world.upgrade(counting('20s'));
    await world.send(['busy'], ['idle']);
    await world.pass(3000);
    expect(['busy', 'idle'].map((key) => world.rowsOf(key).at(-1).rows)).toEqual([3, 1]);
  },
);

test.each([
  // The row kept at 12 s holds others back, and neither the duplicate at 18 s nor the row at 0 s does.
  ['10s', '5s', [0, 12, 21, 27, 33]],
  ['10s', '20s', [0, 12, 33]],
  [undefined, '25s', [0, 27]],
])(
  'a deduplication whose TTL goes from %s to %s counts from the row that it last kept',
  async (before, after, kept) => {
    const world = new Upgrading((rows) => rows.keepFirst({ ttl: before }));
    const send = async (...times) => {
      for (const seconds of times) await world.send(['a', seconds, seconds]);
    };
    await send(0, 12, 18);
    await world.send(['clock', 0, 20]);
    await world.upgrade((rows) => rows.keepFirst({ ttl: after }));
    await send(21, 27, 33);
    await world.send(['clock', 0, 40]);
    expect(
      world
        .rowsOf('a')
        .map(({ n }) => n)
        .sort((a, b) => a - b),
    ).toEqual(kept);
  },
);

const pairs = (measures, options?) => (rows) =>
  rows.match('a x*? b', { define: { a: ({ n }) => n.eq(1), b: ({ n }) => n.eq(2) }, measures, ...options });
const sumOf = ({ x }) => ({ total: x.aggregate(({ n }) => g.sum(n)) });

test('a pattern keeps its partial matches while its measures read the same values', async () => {
  const world = new Upgrading(pairs(sumOf));
  await world.send(['k', 1, 1], ['k', 10, 2], ['k', 20, 3]);
  await world.upgrade(pairs((match) => ({ twice: sumOf(match).total.mul(2) }), { maxPartialMatches: 5 }));
  await world.send(['k', 2, 4], ['end', 0, 5]);
  await world.until('the match is out', () => world.rowsOf('k').length > 0);
  expect(world.rowsOf('k')).toEqual([{ key: 'k', twice: 60 }]);
});

test('check refuses to keep the state of an edited pattern', async () => {
  const world = new Upgrading(pairs(sumOf));
  await world.send(['k', 1, 1]);
  const savepointPath = await saveAndKill(world);
  let refusal;
  const checker = world.spawn(
    async ({ engine, services, stop }) => {
      const start = { savepointPath, maxParallelism: undefined, startFrom: 'earliest' };
      refusal = await checkJob(services, engine.plan, start, stop.signal).catch((error) => error.message);
    },
    jobOf(pairs(sumOf, { within: '1m' })),
  );
  await world.until('it is checked', () => checker.hasEnded);
  expect(refusal).toMatch(/was pattern \(a x\*\? b\) define .* is now .* within 1m .*--drop-state match-1/);
});

test('a lag keeps its rows when it loses a column', async () => {
  const world = new Upgrading((rows) => rows.lag(({ n }) => ({ odd: n.mod(2), twice: n.mul(2) })));
  await world.send(['k', 1, 1], ['end', 0, 2]);
  await world.upgrade((rows) => rows.lag(({ n }) => ({ twice: n.mul(2) })));
  await world.send(['k', 3, 3], ['k', 4, 4], ['end', 0, 5]);
  await world.until('the rows are out', () => world.rowsOf('k').length >= 3);
  expect(world.rowsOf('k').slice(1)).toMatchObject([{ twice: 2 }, { twice: 6 }]);
});

test('a list keeps its values and their order when another is added before it', async () => {
  const world = new Upgrading((rows) => rows.aggregate(({ n }) => ({ values: g.arrayAgg(n) })));
  await world.send(['k', 9, 1], ['k', 3, 2]);
  await world.upgrade((rows) =>
    rows.aggregate(({ n, key }) => ({ keys: g.listAgg(key, { distinct: true }), values: g.arrayAgg(n) })),
  );
  await world.send(['k', 5, 3]);
  await world.until('the update is out', () => world.rowsOf('k').at(-1).keys);
  expect(world.rowsOf('k').at(-1)).toEqual({ key: 'k', keys: 'k', values: [9, 3, 5] });
});
