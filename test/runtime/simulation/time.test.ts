import { describe, expect, test } from 'vitest';
import { FIRST_EVENT_MS as T0, Scenario, fired } from './scenario.js';
import { START_MS } from './world/timeline.js';
import { INPUT } from './world/world.js';

function watermarkOf(world: Scenario, partition: number): number {
  const { watermarkMs = -Infinity } = JSON.parse(world.commitOf(partition)?.metadata ?? '{}') as {
    watermarkMs?: number;
  };
  return watermarkMs - T0;
}

function append(world: Scenario, partition: number, ...timesMs: number[]): void {
  for (const timeMs of timesMs) world.event(partition, T0 + timeMs);
}

describe('watermarks', () => {
  test("a record is late by its own partition's watermark, not the slowest", async () => {
    const world = new Scenario();
    append(world, 0, 9000, 100);
    append(world, 1, 100);
    world.startLane();
    await world.finish();
    expect(world.output('late')).toEqual(['{"id":1}']);
  });

  test('a window waits for every partition, also one that has never had a record', async () => {
    const world = new Scenario();
    append(world, 0, 100, 9000);
    world.startLane();
    await world.pass(10_000);
    expect(fired(world)).toEqual([]);
    append(world, 1, 2499);
    await world.pass(3000);
    expect(fired(world)).toEqual([]);
    append(world, 1, 2500);
    await world.pass(3000);
    expect(fired(world)).toEqual([2000]);
  });

  test('a time too far ahead of the clock is a bad record, and moves no watermark', async () => {
    const world = new Scenario({ partitions: 1 });
    append(world, 0, 1000);
    world.event(0, START_MS + 2 * 3_600_000);
    world.startLane();
    await world.pass(3000);
    expect(world.output('dead')).toEqual([expect.stringContaining('"id":1')]);
    expect(watermarkOf(world, 0)).toBe(500);
  });

  test('nothing is sent through the shuffle while no watermark changes', async () => {
    const world = new Scenario();
    world.feed(20);
    world.startLane();
    await world.pass(3000);
    const before = world.shuffles.map(({ highWatermark }) => highWatermark);
    await world.pass(5000);
    expect(world.shuffles.map(({ highWatermark }) => highWatermark)).toEqual(before);
  });
});

describe('idleness', () => {
  const eventTime = { idleAfter: '3s' } as const;

  test.each([1, 3])('an idle partition follows the least of its busy peers, on %i lanes', async (lanes) => {
    const world = new Scenario({ partitions: 3, eventTime });
    for (let lane = 0; lane < lanes; lane++) world.startLane();
    for (let second = 1; second <= 8; second++) {
      append(world, 0, 5000);
      append(world, 1, 9000);
      await world.pass(1000);
      if (second === 2) expect(watermarkOf(world, 2)).toBeLessThan(0);
    }
    expect(watermarkOf(world, 2)).toBe(4500);
  });

  test('when all are idle, each goes to the greatest watermark and no further', async () => {
    const world = new Scenario({ eventTime });
    append(world, 0, 100, 9000);
    append(world, 1, 3000);
    world.startLane();
    await world.pass(20_000);
    expect([watermarkOf(world, 0), watermarkOf(world, 1)]).toEqual([8500, 8500]);
    expect(fired(world)).toEqual([2000, 4000]);
  });

  test('a partition that wakes behind its advanced watermark has late records', async () => {
    const world = new Scenario({ eventTime });
    world.latenessDependsOnTiming = true;
    append(world, 0, 100, 9000);
    world.startLane();
    await world.pass(6000);
    append(world, 1, 200, 9100);
    await world.finish();
    expect(world.output('late')).toEqual(['{"id":2}']);
  });

  test('with followClock, the last window closes with no further record', async () => {
    const world = new Scenario({ eventTime: { ...eventTime, followClock: true } });
    world.event(0, START_MS + 8000);
    world.startLane();
    await world.pass(10_000);
    expect(fired(world)).toEqual([]);
    await world.pass(2500);
    expect(fired(world)).toEqual([START_MS + 10_000 - T0]);
  });

  test('a partition whose records wait behind an open transaction is not idle', async () => {
    const world = new Scenario({ eventTime });
    const open = { state: 'open' } as const;
    append(world, 0, 100, 9000);
    world.partitions[1].append({ value: Buffer.from('{}') }, START_MS, open);
    append(world, 1, 200);
    world.startLane();
    await world.pass(10_000);
    expect(fired(world)).toEqual([]);
    world.partitions[1].mark(Object.assign(open, { state: 'aborted' }));
    await world.finish();
  });

  test('a partition that cannot be fetched is not idle', async () => {
    const world = new Scenario({ eventTime });
    append(world, 0, 100, 9000);
    append(world, 1, 200);
    world.partitions[1].leaderlessUntilMs = START_MS + 10_000;
    world.startLane();
    await world.pass(9000);
    expect(fired(world)).toEqual([]);
    await world.finish();
  });

  test('an outage longer than idleAfter makes no partition with a backlog idle', async () => {
    const world = new Scenario({ eventTime });
    world.startLane();
    await world.flow(1000);
    world.broker.isDown = true;
    await world.flow(10_000);
    world.broker.isDown = false;
    await world.finish();
  });
});

describe('a backlog', () => {
  test.each([1, 2])('is read with partitions together in event time, on %i lanes', async (lanes) => {
    const world = new Scenario({ settings: { commitIntervalMs: 50 } });
    world.broker.fetchOffsets = 2;
    for (let lane = 0; lane < lanes; lane++) world.startLane();
    await world.pass(3000);
    for (let at = 0; at < 2000; at++) append(world, 0, at * 100);
    for (let at = 0; at < 200; at++) append(world, 1, at * 1000);
    await world.until('half is read', () => watermarkOf(world, 0) > 60_000);
    // Left to itself, the sparse partition would be ten times as far: at its end.
    expect(watermarkOf(world, 1) - watermarkOf(world, 0)).toBeLessThan(50_000);
    await world.finish();
  });
});

describe('an added partition', () => {
  test("starts from partition 0's last watermark, and then holds windows open", async () => {
    const world = new Scenario({ partitions: 1 });
    world.latenessDependsOnTiming = true;
    append(world, 0, 100, 5000);
    world.startLane();
    world.startLane();
    await world.pass(4000);
    world.broker.growTopic(INPUT, 2);
    append(world, 1, 200, 4600);
    await world.pass(4000);
    append(world, 0, 20_000);
    await world.pass(4000);
    expect(watermarkOf(world, 1)).toBe(4500);
    expect(fired(world)).toEqual([2000]);
    await world.finish();
    expect(world.output('late')).toEqual(['{"id":2}']);
  });
});
