import { describe, expect, test } from 'vitest';
import { job, json, kafka, t } from '../../../src/index.js';
import { jobOf, JOBS } from './jobs.js';
import { saveAndKill } from './save.js';
import { FIRST_EVENT_MS as T0, Scenario, fired, type ScenarioOptions } from './scenario.js';
import { INPUT, World } from './world/world.js';

const [SECOND, THIRD] = [`${INPUT}-b`, `${INPUT}-a`];
const SETS = [
  ['a list', [SECOND, INPUT]],
  ['a pattern', /./],
] as const;

/** Partition 0 is of one topic, and partition 1 of another. */
function twoTopics(options: ScenarioOptions): Scenario {
  const world = new Scenario({ partitions: 1, ...options });
  world.broker.growTopic(SECOND, 1);
  return world;
}

function append(world: Scenario, partition: number, ...timesMs: number[]): void {
  for (const timeMs of timesMs) world.event(partition, T0 + timeMs);
}

async function failureOf(world: World): Promise<string> {
  await world.time.pass(8000);
  expect(world.running).toEqual([]);
  return world.failures.splice(0)[0].message;
}

describe.each(SETS)('%s of topics', (_, topics) => {
  test("has a watermark for each topic's partitions, and windows wait for them all", async () => {
    const world = twoTopics({ topics });
    append(world, 0, 100, 9000);
    world.startLane();
    world.startLane();
    await world.pass(8000);
    expect(fired(world)).toEqual([]);
    append(world, 1, 200, 2500);
    await world.pass(3000);
    expect(fired(world)).toEqual([2000]);
    await world.finish();
    expect(world.output('late')).toEqual([]);
  });

  test('lets a quiet topic go idle', async () => {
    const world = twoTopics({ topics, eventTime: { idleAfter: '3s' } });
    append(world, 1, 100, 9000);
    world.startLane();
    await world.pass(2000);
    expect(fired(world)).toEqual([]);
    await world.pass(6000);
    expect(fired(world)).toEqual([2000]);
  });

  test('names a deleted topic, and goes on without it from a savepoint', async () => {
    const world = twoTopics({ topics });
    world.startLane();
    await world.flow(3000);
    await world.pass(2000);
    // The first of the roster, which the others rely on.
    world.broker.topics.delete(INPUT);
    const message = /^The topic events, which the job reads, has been deleted. To go on without it, take/;
    expect(await failureOf(world)).toMatch(message);
    world.startLane();
    expect(await failureOf(world)).toMatch(message);

    const savepointPath = await saveAndKill(world);
    world.feed(30);
    const rest = jobOf(JOBS.tumbling, {}, topics instanceof RegExp ? topics : SECOND);
    world.startLane({ job: rest, start: { savepointPath } });
    await world.until('it is restored', () => !world.broker.topics.has('gstream.simulated.0.window-1'));
    await world.finish();
  });
});

describe('a topic that comes to match', () => {
  test("is read from its start, from the first partition's watermark, and holds windows open", async () => {
    const world = new Scenario({ partitions: 1, topics: /^events/, start: { startFrom: 'latest' } });
    world.latenessDependsOnTiming = true;
    world.startLane();
    world.startLane();
    await world.pass(2000);
    append(world, 0, 100, 5000);
    await world.pass(3000);
    world.broker.growTopic(THIRD, 1);
    append(world, 1, 200, 4600);
    await world.pass(4000);
    append(world, 0, 20_000);
    await world.pass(4000);
    expect(fired(world)).toEqual([2000]);
    await world.finish();
    expect(world.output('late')).toEqual(['{"id":2}']);
  });

  test('is in a savepoint, and so is one that came while the job was stopped', async () => {
    const world = twoTopics({ topics: /^events/ });
    world.latenessDependsOnTiming = true;
    world.startLane();
    await world.flow(2000);
    world.broker.growTopic(THIRD, 2);
    await world.flow(5000);
    const savepointPath = await saveAndKill(world);
    world.broker.growTopic(`${INPUT}-c`, 1);
    append(world, 4, 100);
    world.feed(40);
    world.startLane({ start: { savepointPath, maxParallelism: 3 } });
    await world.until('it is restored', () => !world.broker.topics.has('gstream.simulated.0.window-1'));
    await world.finish();
    expect(world.output('late').length).toBeGreaterThan(0);
  });

  test('holds nothing up if it goes again before it is read', async () => {
    const world = new Scenario({ topics: /^events|^brief/ });
    const lanes = [world.startLane(), world.startLane()];
    await world.flow(3000);
    // Only the lane that does not keep the roster sees it.
    const keeper = world.logged(/assigned.*"events\/0"/).at(-1)!;
    const [first, other] = keeper.includes(lanes[0].host.name) ? lanes : lanes.toReversed();
    first.host.freeze(1300);
    world.broker.growTopic('brief', 1);
    world.trap('join', () => void world.broker.topics.delete('brief'), other);
    await world.flow(4000);
    expect(world.broker.topics.has('brief')).toBe(false);
    await world.finish();
  });
});

test('a list gains a topic through a savepoint, and not without', async () => {
  const world = new Scenario();
  world.latenessDependsOnTiming = true;
  world.startLane();
  await world.flow(4000);
  const savepointPath = await saveAndKill(world);
  world.broker.growTopic(SECOND, 1);
  world.feed(30);
  const wider = jobOf(JOBS.tumbling, {}, [INPUT, SECOND]);
  world.startLane({ job: wider });
  expect(await failureOf(world)).toMatch(
    /now reads topics events, events-b. Stop the job, take "gstream savepoint"/,
  );
  world.startLane({ job: wider, start: { savepointPath } });
  await world.until('it is restored', () => !world.broker.topics.has('gstream.simulated.0.window-1'));
  await world.finish();
});

test('rows of equal time are ordered by topic, then partition, however they are read', async () => {
  const Row = t.row({ key: t.int32, ts: t.timestamp });
  const world = new World({
    job: job('ordered', (env) =>
      env
        .from(kafka(/^events/, json(Row), { metadata: { topic: 'topic', part: 'partition' } }), {
          eventTime: 'ts',
        })
        .keyBy('key')
        .keepFirst()
        .select(({ key, topic, part }) => ({ key, topic, part }))
        .to(kafka('out')),
    ),
  });
  world.broker.growTopic(THIRD, 1);
  const [first, second, third] = [INPUT, THIRD].flatMap((topic) => world.broker.topics.get(topic)!);
  const send = (log, key: number, ts = T0) =>
    log.append({ value: Buffer.from(JSON.stringify({ key, ts })) }, 0);
  for (const key of [1, 2, 3]) send(third, key);
  world.startLane();
  await world.pass(2000);
  for (const key of [1, 2]) send(second, key);
  await world.pass(2000);
  send(first, 1);
  for (const log of [first, second, third]) send(log, 1, T0 + 1000);
  await world.pass(4000);
  const rows = world.broker.topics.get('out')!.flatMap((log) => log.read().map(({ value }) => String(value)));
  expect(rows.sort()).toEqual([
    '{"key":1,"topic":"events","part":0}',
    '{"key":2,"topic":"events","part":1}',
    '{"key":3,"topic":"events-a","part":0}',
  ]);
});

test('a pattern must match some topic, and no topic may match two', async () => {
  const world = new Scenario({ topics: /^totals|^gstream/ });
  world.startLane();
  expect(await failureOf(world)).toContain(
    "There are no topics matching /^totals|^gstream/, the job's own aside",
  );
  const Row = t.row({ id: t.int64 });
  const twice = job('twice', (env) =>
    [/^ev/, /ts$/].forEach((it) => env.from(kafka(it, json(Row))).to(kafka('late'))),
  );
  world.startLane({ job: twice });
  expect(await failureOf(world)).toContain('The topic events belongs to two sources');
});
