import { describe, expect, test } from 'vitest';
import { JOBS } from './jobs.js';
import { FIRST_EVENT_MS, restoresOf, Scenario, underWay } from './scenario.js';
import { COMMIT_CYCLE } from './schedule.js';
import { SETTINGS } from './world/world.js';

describe('the commit cycle', () => {
  test.each(COMMIT_CYCLE)('a lane killed as it calls %s loses and repeats nothing', async (call) => {
    const { world, lane } = await underWay({ pair: JOBS.twoWindows });
    world.trap(call, () => 'killed awaiting reply');
    await world.flow(3000);
    expect(lane.host.isDead).toBe(true);
    world.startLane();
    await world.finish();
  });

  test('output is invisible until the transaction ends, and a dead one times out', async () => {
    const world = new Scenario({ pair: JOBS.stateless });
    world.feed(20);
    const lane = world.startLane();
    await world.until('the lane has joined', () => lane.calls.includes('sync'));
    world.trap('commit', ({ host }) => void (host.isDead = true));
    await world.pass(1000 + SETTINGS.transactionTimeoutMs);
    expect(world.reached).toContain('transaction timeout');
    expect(world.output('large')).toEqual([]);
    world.startLane();
    await world.finish();
  });

  test.each(['send', 'commitOffsets'])('a transaction whose %s failed is not ended', async (call) => {
    const { world, lane } = await underWay();
    world.trap(call, () => {
      lane.calls.length = 0;
      return 'reply lost';
    });
    await world.flow(2000);
    expect(lane.calls.find((name) => name === 'commit' || name === 'producer')).toBe('producer');
    await world.finish();
  });

  test.each(['request lost', 'request delayed', 'reply lost'] as const)(
    'an unanswered EndTxn (%s) forces a new epoch and a restore',
    async (mishap) => {
      const { world, lane } = await underWay();
      world.trap('commit', () => {
        lane.calls.length = 0;
        return mishap;
      });
      await world.flow(3000);
      expect(lane.calls.find((name) => name === 'send' || name === 'producer')).toBe('producer');
      expect(restoresOf(lane)).toBe(2);
      await world.finish();
    },
  );

  test.each(['isDown', 'isFull'] as const)('no transaction is open while Redis %s', async (fault) => {
    const { world, lane } = await underWay();
    world.redis[fault] = true;
    await world.flow(1000);
    lane.calls.length = 0;
    await world.flow(3 * SETTINGS.transactionTimeoutMs);
    expect(lane.calls.filter((name) => name === 'has' || name === 'list')).not.toEqual([]);
    expect(lane.calls).not.toContain('send');
    expect(world.reached).not.toContain('transaction timeout');
    world.redis[fault] = false;
    await world.finish();
    expect(restoresOf(lane)).toBe(0);
  });

  test('a long wait for Redis logs each of its causes once', async () => {
    const { world } = await underWay();
    world.redis.isDown = true;
    await world.flow(6000);
    [world.redis.isDown, world.redis.isFull] = [false, true];
    await world.flow(6000);
    expect(world.logged(/No answer to list\. Trying again/)).toHaveLength(1);
    expect(world.logged(/Redis is full\. Trying again/)).toHaveLength(1);
  });

  test('a lane that cannot commit stops reading once its output buffer is full', async () => {
    const { world, lane } = await underWay({ sizes: { transactionBytes: 200 } });
    world.redis.isDown = true;
    await world.flow(10_000);
    const { recordsIn } = lane.engine.metrics.snapshot();
    await world.flow(3000);
    expect(lane.engine.metrics.snapshot().recordsIn).toBe(recordsIn);
    world.redis.isDown = false;
    await world.finish();
  });

  test('a large firing spans transactions, and another lane carries on from its cursor', async () => {
    const world = new Scenario({ partitions: 1, sizes: { rowsPerFiring: 4, transactionBytes: 300 } });
    for (let key = 0; key < 200; key++) world.event(0, FIRST_EVENT_MS, `key-${key}`);
    world.event(0, FIRST_EVENT_MS + 9000);
    const lane = world.startLane();
    while (world.output('totals').length < 20) await world.pass(10);
    lane.host.isDead = true;
    expect(world.reached).toContain('mid-firing commit');
    expect(world.output('totals').length).toBeLessThan(100);
    world.startLane();
    await world.finish();
  });

  test('a lost device commits nothing that it has worked on', async () => {
    const { world, lane } = await underWay();
    world.trap('write', () => {
      lane.device.isLost = true;
      lane.calls.length = 0;
    });
    await world.flow(2000);
    expect(lane.hasEnded).toBe(true);
    expect(lane.calls).not.toContain('send');
    await world.finish();
  });
});

describe('a lane frozen past its session', () => {
  test('has its commit refused when it resumes', async () => {
    const { world, lane } = await underWay();
    world.trap('send', () => lane.host.freeze(2 * SETTINGS.sessionTimeoutMs));
    await world.flow(600);
    world.startLane();
    await world.flow(6000);
    expect(world.reached).toContain('fenced commit');
    await world.finish();
  });

  test("takes neither its successor's purging nor retention for lost data", async () => {
    // With no commit due when it wakes, a fetch is the first to meet the change.
    const world = new Scenario();
    const lane = world.startLane({ settings: { commitIntervalMs: 60_000 } });
    await world.flow(3000);
    await world.pass(1500);
    world.trap('fetch', () => lane.host.freeze(12_000));
    await world.pass(200);
    world.trap('heartbeat', () => 'request lost', lane);
    world.startLane();
    await world.flow(10_000);
    world.partitions[0].purge(world.commitOf(0)?.offset ?? 0);
    // With no input, the successor has no commit under way that would leave the answer undecided.
    await world.pass(4000);
    expect(world.logged(/pod-0 Another lane has taken over/)).toHaveLength(1);
    lane.stop.abort();
    await world.finish();
  });

  test("in the midst of a restore does not take its successor's sweeping for lost state", async () => {
    const { world } = await underWay();
    await world.stopAll();
    world.trap('read', ({ host }) => host.freeze(12_000));
    world.startLane();
    await world.pass(1000);
    world.startLane();
    await world.flow(9000);
    await world.pass(5000);
    expect(world.logged(/pod-1 Another lane has taken over/)).toHaveLength(1);
    await world.finish();
  });
});
