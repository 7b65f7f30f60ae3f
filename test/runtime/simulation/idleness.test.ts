import { describe, expect, test } from 'vitest';
import type { Counter } from '../../../src/ports/metrics.js';
import { JOBS } from './jobs.js';
import { FIRST_EVENT_MS as T0, Scenario, type ScenarioOptions } from './scenario.js';

const eventTime = { idleAfter: '10s' } as const;
const PARTITIONS = [0, 1, 2, 3];

function total(world: Scenario, counter: Counter): number {
  return world.pods.reduce((sum, { engine }) => sum + (engine.metrics.snapshot()[counter] ?? 0), 0);
}

/** A row a second, in order. */
function send(world: Scenario, partition: number, fromSecond: number, toSecond = fromSecond + 1): void {
  for (let second = fromSecond; second < toSecond; second++) world.event(partition, T0 + 1000 * second);
}

async function flowing(lanes: number, options: ScenarioOptions = {}): Promise<Scenario> {
  const world = new Scenario({ partitions: 4, eventTime, ...options });
  for (let lane = 0; lane < lanes; lane++) world.startLane();
  for (let second = 0; second < 4; second++) {
    for (const partition of PARTITIONS) send(world, partition, second);
    await world.pass(1000);
  }
  return world;
}

async function sendBacklogsInTurn(world: Scenario, fromSecond = 4): Promise<void> {
  for (const partition of PARTITIONS) {
    send(world, partition, fromSecond, fromSecond + 15);
    await world.pass(2000);
  }
}

describe('when the whole source pauses, and its partitions wake one by one, no row is late', () => {
  test.each([
    [15, 1],
    [15, 4],
    [8, 1],
    [8, 3],
  ])('after %i s, on %i lanes', async (pauseSeconds, lanes) => {
    const world = await flowing(lanes);
    for (const fromSecond of [4, 19]) {
      await world.pass(1000 * pauseSeconds);
      await sendBacklogsInTurn(world, fromSecond);
    }
    await world.finish();
    expect(total(world, 'lateRecords')).toBe(0);
  });

  test('if the first wakes while the job is stopped', async () => {
    const world = await flowing(2);
    await world.pass(15_000);
    await world.stopAll();
    world.startLane();
    world.startLane();
    await sendBacklogsInTurn(world);
    await world.finish();
    expect(total(world, 'lateRecords')).toBe(0);
  });

  test('if Kafka was down', async () => {
    const world = await flowing(1);
    world.broker.isDown = true;
    await world.pass(15_000);
    world.broker.isDown = false;
    await sendBacklogsInTurn(world);
    await world.finish();
    expect(total(world, 'lateRecords')).toBe(0);
  });
});

test.each([1, 3, 7, 10, 12])(
  'an empty partition goes idle beside one with a record every %i s',
  async (gap) => {
    const world = new Scenario({ eventTime });
    world.startLane();
    world.startLane();
    for (let second = 0; second < 36; second += gap) {
      send(world, 0, second);
      await world.pass(1000 * gap);
    }
    expect(world.output('totals').length).toBeGreaterThan(1);
  },
);

describe('a row that only idleness made late', () => {
  /** Partition 1 has got to second 3, and idleness has moved its watermark to that of second 20. */
  async function moved(options: ScenarioOptions = {}): Promise<Scenario> {
    const world = new Scenario({ eventTime, ...options });
    world.latenessDependsOnTiming = true;
    send(world, 0, 20);
    send(world, 1, 3);
    world.startLane();
    await world.pass(15_000);
    return world;
  }
  const deadTimes = (world: Scenario) => world.output('dead').map((row) => JSON.parse(row).ts - T0);

  test.each(['tumbling', 'twoWindows'] as const)('is told from other late rows: %s', async (name) => {
    const world = await moved({ pair: JOBS[name] });
    // The rows at seconds 0 and 5 are late by their own partition's rows.
    for (const second of [0, 4, 9, 5, 30]) send(world, 1, second);
    await world.finish();
    expect(deadTimes(world)).toEqual([4000, 9000]);
    const counters = ['lateRecords', 'idleLateRecords', 'badRecords'] as const;
    expect(counters.map((counter) => total(world, counter))).toEqual([4, 2, 0]);
    expect(world.logged(/Dropped 2 rows of topic events as late, only because.*idleAfter/)).toHaveLength(1);
    expect(world.logged(/Dropped 2 rows of topic events as late\..*outOfOrder/)).toHaveLength(1);
  });

  test('for only some of its hopping windows gets a warning, and is no dead letter', async () => {
    const world = await moved({ pair: JOBS.hopping });
    // Windows end at odd seconds, so only the second of these misses none.
    for (const second of [18, 19]) send(world, 1, second);
    await world.pass(2000);
    expect(world.logged(/Left 1 row of topic events out of some.*idleAfter.*"offset":1/)).toHaveLength(1);
    expect([total(world, 'lateRecords'), deadTimes(world)]).toEqual([0, []]);
  });

  test('is still known after a restart', async () => {
    const world = await moved();
    send(world, 1, 9);
    await world.pass(2000);
    await world.stopAll();
    for (const second of [5, 10]) send(world, 1, second);
    world.startLane();
    await world.finish();
    expect(deadTimes(world)).toEqual([9000, 10_000]);
  });
});

test('late rows get a warning at once, then one a minute, and the warnings count them all', async () => {
  const world = new Scenario({ partitions: 1 });
  send(world, 0, 100);
  world.startLane();
  await world.pass(3000);
  for (let round = 0; round < 10; round++) {
    send(world, 0, 0);
    await world.pass(7000);
  }
  const counts = () => world.logged(/as late/).map((line) => Number(/Dropped (\d+)/.exec(line)?.[1]));
  expect(counts()).toEqual([1, 8]);
  await world.finish();
  expect(counts()).toEqual([1, 8, 1]);
});
