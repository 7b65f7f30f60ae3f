import { describe, expect, test } from 'vitest';
import type { Job } from '../../../src/index.js';
import { fingerprintOf, shapeOf } from '../../../src/runtime/cluster/job-shape.js';
import { jobOf, JOBS, windowPair } from './jobs.js';
import { FIRST_EVENT_MS, GROUP, restoresOf, Scenario, underWay } from './scenario.js';
import { INPUT, planOf } from './world/world.js';

describe('the group', () => {
  test('on scaling out and in, only the tasks that move are restored', async () => {
    const { world, lane } = await underWay({ start: { maxParallelism: 6 } });
    const second = world.startLane();
    await world.flow(2000);
    expect([lane, second].map(restoresOf)).toEqual([0, 3]);
    const third = world.startLane();
    await world.flow(2000);
    expect([lane, second, third].map(restoresOf)).toEqual([0, 3, 2]);
    third.stop.abort();
    await world.flow(2000);
    expect([lane, second].map(restoresOf)).toEqual([1, 4]);
    await world.finish();
  });

  test('a stopped lane commits what it has read, and leaves the group', async () => {
    const { world, lane } = await underWay({ pair: JOBS.stateless, settings: { commitIntervalMs: 60_000 } });
    await world.pass(500);
    expect(world.commitOf(0)?.offset).toBeLessThan(world.partitions[0].highWatermark);
    await world.stopAll();
    expect(world.commitOf(0)?.offset).toBe(world.partitions[0].highWatermark);
    expect(lane.calls).toContain('leave');
  });

  test('when its offsets have expired, the job topic says where to carry on', async () => {
    const { world } = await underWay();
    await world.stopAll();
    world.broker.expireOffsets();
    world.startLane();
    await world.finish();
    expect(world.reached).toContain('job-topic fallback');
  });

  test('compaction of the job topic does not trouble a lane that is reading it', async () => {
    const { world } = await underWay();
    await world.stopAll();
    const [jobTopic] = world.broker.topics.get('gstream.simulated.job') ?? [];
    const { key, value } = jobTopic.read()[0];
    jobTopic.append({ key, value }, world.time.nowMs);
    world.trap('fetch', () => jobTopic.compact(), world.startLane());
    await world.pass(1000);
    await world.finish();
    expect(world.logged(/was compacted as it was read/)).toHaveLength(1);
  });

  test('"latest" is fixed at the first start, though the lane dies before it commits', async () => {
    const world = new Scenario({ partitions: 1, pair: JOBS.stateless, start: { startFrom: 'latest' } });
    world.partitions[0].append({ value: Buffer.from('from before the job') }, world.time.nowMs);
    world.trap('join', ({ host }) => void (host.isDead = true));
    world.startLane();
    await world.pass(2000);
    world.feed(20);
    expect(world.running).toEqual([]);
    world.startLane();
    await world.finish();
  });

  test('an incompatible pod is refused, naming the operator, and the job goes on', async () => {
    const { world } = await underWay();
    world.startLane({ job: jobOf(windowPair({ sizeMs: 3000, slideMs: 3000 })) });
    await expect(world.pass(2000)).rejects.toThrow(
      /window-1 was tumble\(2s\).*now tumble\(3s\).*Undo the change/,
    );
    world.failures.length = 0;
    await world.finish();
  });

  test('a compatible change rolls out, with old and new pods in one group', async () => {
    const { world, lane } = await underWay();
    const next = world.startLane({ job: jobOf(JOBS.tumbling, { maxAhead: '2h' }) });
    await world.flow(2000);
    expect(world.broker.group(GROUP).members.size).toBe(2);
    expect(restoresOf(next)).toBe(1);
    lane.stop.abort();
    await world.finish();
  });

  test("the group's protocol changes with windows and shuffle size, and not with other edits", () => {
    const protocolOf = (job: Job, partitions = 2) => fingerprintOf(shapeOf(planOf(job)), partitions);
    const protocol = protocolOf(jobOf(JOBS.tumbling));
    expect(protocolOf(jobOf(JOBS.tumbling, { outOfOrder: '1m' }))).toBe(protocol);
    expect(protocolOf(jobOf(JOBS.hopping))).not.toBe(protocol);
    expect(protocolOf(jobOf(JOBS.tumbling), 3)).not.toBe(protocol);
  });

  test('a lane that outstays a rebalance is put out, and comes back without repeating', async () => {
    const { world } = await underWay();
    world.redis.isDown = true;
    await world.flow(1000);
    world.startLane();
    await world.pass(62_000);
    expect([...world.broker.group(GROUP).members.keys()]).toEqual(['pod-1']);
    world.redis.isDown = false;
    await world.finish();
    expect(world.reached).toContain('fenced commit');
  });

  test('retention passing the committed offset stops the job, unless told to skip', async () => {
    const { world } = await underWay();
    await world.stopAll();
    world.feed(20, [0]);
    const { highWatermark } = world.partitions[0];
    world.partitions[0].purge(highWatermark);
    world.startLane();
    await expect(world.pass(2000)).rejects.toThrow(
      new RegExp(`of ${INPUT}/0 were deleted, probably by retention.*--skip-lost-records.*gstream reset`),
    );
    world.failures.length = 0;
    world.startLane({ settings: { skipLostRecords: true } });
    await world.pass(2000);
    expect(world.commitOf(0)?.offset).toBe(highWatermark);
  });
});

test('senders pause while a shuffle partition lags, and go on when it has caught up', async () => {
  const world = new Scenario({
    partitions: 1,
    start: { maxParallelism: 1 },
    settings: { maxShuffleLag: 10 },
  });
  world.startLane();
  world.startLane();
  await world.flow(3000);
  // Only the lane with the keyed task needs Redis.
  world.redis.isDown = true;
  await world.flow(6000);
  expect(world.logged(/pausing the input/)).not.toEqual([]);
  const { highWatermark } = world.shuffles[0];
  await world.flow(6000);
  expect(world.shuffles[0].highWatermark).toBe(highWatermark);
  expect(world.reached).not.toContain('transaction timeout');
  world.redis.isDown = false;
  await world.finish();
});

test('a key crosses the shuffle once per commit, however many records it has', async () => {
  const shuffledBytes = async (records: number) => {
    const world = new Scenario({ partitions: 1 });
    world.broker.fetchOffsets = 1000;
    for (let made = 0; made < records; made++) world.event(0, FIRST_EVENT_MS, 'hot');
    const lane = world.startLane();
    await world.until('all is read', () => world.commitOf(0)?.offset === records);
    return lane.engine.metrics.snapshot().shuffleBytes;
  };
  const forOne = await shuffledBytes(1);
  expect(forOne).toBeGreaterThan(0);
  expect(await shuffledBytes(500)).toBe(forOne);
});
