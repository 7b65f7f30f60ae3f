import { describe, expect, test } from 'vitest';
import * as g from '../../../src/index.js';
import { shapeOf } from '../../../src/runtime/cluster/job-shape.js';
import { evolve } from '../../../src/runtime/evolution/evolve.js';
import { saveAndKill } from '../simulation/save.js';
import { INPUT, World } from '../simulation/world/world.js';
import { planOf } from '../../support/run-job.js';

const { t } = g;
const Event = t.row({ key: t.string, n: t.int32, note: t.string.nullable() });

const building = (rank) => (env) => rank(env.from(g.kafka(INPUT, g.json(Event)))).to(g.kafka('out'));

class Upgrading extends World {
  constructor(rank) {
    super({ job: g.job('ranking', building(rank)), partitions: 1 });
    this.startLane();
  }

  async send(...events) {
    for (const [key, n, note = 'noted'] of events) {
      const value = Buffer.from(JSON.stringify({ key, n, note }));
      this.broker.topics.get(INPUT)[0].append({ value }, this.time.nowMs);
    }
    await this.pass(4000);
  }

  async upgrade(rank) {
    const savepointPath = await saveAndKill(this);
    this.startLane({ job: g.job('ranking', building(rank)), start: { savepointPath, maxParallelism: 3 } });
    await this.until('it is restored', () => this.logged(/restored the savepoint/).length > 0);
    await this.pass(4000);
  }

  get table() {
    const text = (bytes) => String(Buffer.from(bytes));
    const all = this.broker.topics.get('out').flatMap((partition) => partition.read());
    const latest = new Map(all.map(({ key, value }) => [text(key), value]));
    return [...latest.values()]
      .filter(Boolean)
      .map((value) =>
        Object.values(JSON.parse(text(value)))
          .map(String)
          .join(' '),
      )
      .sort();
  }
}

const plain = ({ key, n, rank }) => ({ key, n, rank });
const ofAppends =
  (ttl?, shown = plain) =>
  (rows) =>
    rows.top(2, { orderBy: { n: 'desc' }, ttl }).select(shown);
const ofChanges =
  (ttl?, shown = plain) =>
  (rows) =>
    rows
      .keyBy('key')
      .aggregate(({ n }) => ({ n: g.max(n), rows: g.count() }))
      .top(3, { orderBy: { n: 'desc' }, ttl })
      .select(shown);

test('a ranking of appends takes another column, which is null in the saved rows', async () => {
  const world = new Upgrading(ofAppends());
  await world.send(['a', 1], ['a', 5], ['a', 3]);
  await world.upgrade(ofAppends(undefined, ({ key, n, rank, note }) => ({ key, n, rank, note })));
  await world.send(['a', 9]);
  expect(world.table).toEqual(['a 5 2 null', 'a 9 1 noted']);
});

test('a ranking of changes cannot take another column, as retractions would miss their rows', () => {
  const versionOf = (rank) => ({ shape: shapeOf(planOf(building(rank))) });
  const wider = ofChanges(undefined, ({ key, rank, rows }) => ({ key, rank, rows }));
  expect(evolve(versionOf(ofChanges()), versionOf(ofChanges())).problems).toEqual([]);
  expect(evolve(versionOf(ofChanges()), versionOf(wider)).problems.join()).toContain('top-1 cannot be kept');
});

describe.each([
  ['appends', ofAppends],
  ['changes', ofChanges],
])('a ranking of %s', (_, rank) => {
  test('keeps its rows when it gains a TTL, and retracts them when they expire', async () => {
    const world = new Upgrading(rank());
    await world.send(['a', 7]);
    await world.upgrade(rank('20s'));
    await world.send(['b', 5]);
    expect(world.table).toEqual(['a 7 1', 'b 5 2']);
    await world.pass(20_000);
    await world.send(['c', 3]);
    expect(world.table).toEqual(['c 3 1']);
  });

  test.each(['1h', undefined])('brings back no expired row when its TTL becomes %s', async (ttl) => {
    const world = new Upgrading(rank('20s'));
    await world.send(['a', 7]);
    await world.pass(20_000);
    await world.send(['b', 2]);
    await world.upgrade(rank(ttl));
    await world.pass(20_000);
    await world.send(['c', 3]);
    expect(world.table).toEqual(['b 2 2', 'c 3 1']);
  });
});
