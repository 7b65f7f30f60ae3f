import { expect, onTestFinished, test, vi } from 'vitest';
import { count, kafka } from '../../../src/index.js';
import { KeyedTask } from '../../../src/runtime/lane/keyed-task.js';
import { JOBS } from './jobs.js';
import { FIRST_EVENT_MS, Scenario } from './scenario.js';
import { INPUT, type Pod } from './world/world.js';

function commitsOf({ calls }: Pod): number {
  return calls.filter((call) => call === 'commit').length;
}

async function twoStages(commitIntervalMs: number): Promise<{ world: Scenario; lanes: Pod[] }> {
  const world = new Scenario({ pair: JOBS.twoWindows, settings: { commitIntervalMs } });
  const lanes = [world.startLane(), world.startLane()];
  await world.pass(3000);
  return { world, lanes };
}

test('a result waits for one interval, however many stages it crosses', async () => {
  const { world } = await twoStages(5000);
  world.event(0, FIRST_EVENT_MS);
  for (const partition of [0, 1]) world.event(partition, FIRST_EVENT_MS + 60_000);
  await world.until('the second stage has fired', () => world.output('rollups').length > 0, 5000);
});

test('the end of a backlog waits for no interval', async () => {
  const world = new Scenario({ pair: JOBS.twoWindows, settings: { commitIntervalMs: 60_000 } });
  for (let key = 0; key < 100; key++) world.event(0, FIRST_EVENT_MS, `key-${key}`);
  for (const partition of [0, 1]) world.event(partition, FIRST_EVENT_MS + 60_000);
  world.startLane();
  await world.until('the second stage has fired', () => world.output('rollups').length >= 200, 5000);
});

test('lanes that keep hurrying each other commit within their budget', async () => {
  const { world, lanes } = await twoStages(8000);
  const before = lanes.map(commitsOf);
  await world.flow(16_000);
  for (const [index, lane] of lanes.entries())
    expect(commitsOf(lane) - before[index]).toBeLessThanOrEqual(8 + 2 * 4);
});

test('a lane with a backlog commits no sooner than its interval', async () => {
  const world = new Scenario({
    pair: JOBS.twoWindows,
    settings: { commitIntervalMs: 1000 },
    sizes: { transactionBytes: Infinity },
  });
  world.broker.fetchOffsets = 2;
  world.feed(2000);
  const lane = world.startLane();
  await world.pass(4000);
  expect(lane.engine.metrics.snapshot().recordsIn).toBeLessThan(1500);
  expect(world.output('totals')).not.toEqual([]);
  expect(commitsOf(lane)).toBeLessThanOrEqual(4);
});

test('a lane with a backlog fires a task once an interval, however often it commits', async () => {
  const world = new Scenario({
    // A running total is due with every block.
    pair: {
      ...JOBS.tumbling,
      build: (events) =>
        events
          .keyBy('key')
          .aggregate(() => ({ rows: count() }))
          .to(kafka('totals')),
    },
    settings: { commitIntervalMs: 1000 },
    sizes: { transactionBytes: 20, rowsPerFiring: 10_000 },
  });
  world.broker.fetchOffsets = 8;
  world.feed(8000);
  const firings = vi.spyOn(KeyedTask.prototype, 'fire');
  onTestFinished(() => firings.mockRestore());
  const lane = world.startLane();
  await world.pass(4000);
  expect(lane.engine.metrics.snapshot().recordsIn).toBeLessThan(8000);
  expect(world.output('totals')).not.toEqual([]);
  const ofOneTask = firings.mock.contexts.filter((task) => (task as KeyedTask).partition === 0);
  expect(commitsOf(lane)).toBeGreaterThan(20);
  // One at the start, and one in each interval.
  expect(ofOneTask.length).toBeLessThanOrEqual(1 + 4);
});

test('a commit does not wait for a slow fetch', async () => {
  const world = new Scenario({ pair: JOBS.stateless });
  const lane = world.startLane();
  await world.pass(2000);
  const { log } = lane.services;
  const fetch = log.fetch.bind(log);
  log.fetch = async (positions, limits) => {
    if (positions.some(({ topic, offset }) => topic === INPUT && offset > 0)) await lane.host.sleep(60_000);
    return fetch(positions, limits);
  };
  world.feed(6, [0]);
  await world.until('the input is committed', () => world.commitOf(0)?.offset === 6, 1000);
});

test("commits that a full outbox forces do not use up a partition's lead over a slow peer", async () => {
  const world = new Scenario({
    pair: JOBS.twoWindows,
    settings: { commitIntervalMs: 5000 },
    sizes: { transactionBytes: 20 },
  });
  const [quick, slow] = [world.startLane(), world.startLane()];
  slow.device.delayMs = 100;
  await world.pass(3000);
  world.feed(400);
  await world.until('the slow lane has committed a backlog', () => commitsOf(slow) > 2);
  slow.device.delayMs = 60_000;
  const isRead = (partition: number): boolean =>
    world.commitOf(partition)?.offset === world.partitions[partition].highWatermark;
  await world.until('the quick lane has read its partition', () => [0, 1].some(isRead), 5000);
  expect(commitsOf(quick)).toBeGreaterThan(10);
});
