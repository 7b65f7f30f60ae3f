import { describe, expect, test } from 'vitest';
import { runsOf } from '../../../src/state/manifest.js';
import type { KeyedMetadata } from '../../../src/runtime/cluster/task-metadata.js';
import { FIRST_EVENT_MS, GROUP, isManifest, manifestOf, Scenario } from './scenario.js';
import { SETTINGS } from './world/world.js';

const SHUFFLE = `${GROUP}.window-1`;
const WAYS_OUT = /Bring Redis back.*--from-savepoint.*gstream reset/;

/** One keyed task that has run for this long. */
async function runFor(durationMs: number) {
  const world = new Scenario({ start: { maxParallelism: 1 } });
  const lane = world.startLane();
  await world.flow(durationMs);
  const [objects] = world.redis.scopes.values();
  const committed = () => JSON.parse(world.commitOf(0, SHUFFLE)?.metadata ?? '') as KeyedMetadata;
  return { world, lane, objects, committed };
}

function damage(objects: Map<string, Uint8Array>, name: string): void {
  objects.set(name, Buffer.concat([objects.get(name) as Uint8Array, Buffer.from('?')]));
}

describe('checkpoints', () => {
  test('are incremental: a run is written once, however many name it', async () => {
    const { world } = await runFor(6000);
    const writes = world.redis.journal.filter(({ after }) => after);
    const runs = writes.map(({ name }) => name).filter((name) => !isManifest(name));
    const mentions = writes.flatMap(({ name, after }) =>
      after && isManifest(name) ? runsOf(manifestOf(after)) : [],
    );
    expect(new Set(runs).size).toBe(runs.length);
    expect(mentions.length).toBeGreaterThan(1.5 * runs.length);
  });

  test("list the store's objects once in a settling time, and not at every commit", async () => {
    const { world, lane } = await runFor(2000);
    lane.calls.length = 0;
    await world.flow(3 * SETTINGS.settleMs);
    const [listings, commits] = ['list', 'commit'].map(
      (call) => lane.calls.filter((name) => name === call).length,
    );
    expect(listings).toBeLessThanOrEqual(3);
    expect(commits).toBeGreaterThan(3 * listings);
  });

  test('do not stop processing while they are written', async () => {
    const { world, lane } = await runFor(2000);
    world.redis.isDown = true;
    await world.flow(1000);
    const { recordsIn = 0 } = lane.engine.metrics.snapshot();
    await world.flow(1000);
    expect(lane.engine.metrics.snapshot().recordsIn).toBeGreaterThan(recordsIn);
  });

  test('the shuffle is purged only behind a checkpoint that has settled', async () => {
    const { world, objects, committed } = await runFor(SETTINGS.settleMs);
    expect([committed().anchor, world.shuffles[0].start]).toEqual([null, 0]);

    await world.flow(SETTINGS.settleMs + 2000);
    await world.stopAll();
    const anchor = manifestOf(objects.get(committed().anchor as string) as Uint8Array);
    expect(anchor.offset).toBeGreaterThan(0);
    expect(world.shuffles[0].start).toBe(anchor.offset);
  });

  test('one that Redis has lost in part never becomes the anchor', async () => {
    const { world, objects, committed } = await runFor(1600);
    const [first] = [...objects.keys()].filter(isManifest);
    objects.delete(first);
    await world.until('there is an anchor', () => committed().anchor !== null);
    expect(committed().anchor).not.toBe(first);
    expect(objects.has(committed().anchor as string)).toBe(true);
  });

  test('orphans are swept, but nothing above the committed sequence number', async () => {
    const { world, objects } = await runFor(2000);
    objects.set('1-dead-0', Buffer.from('left by a lane that died'));
    objects.set('999-successor-0', Buffer.from('being committed by another lane'));
    await world.flow(SETTINGS.settleMs + 1000);
    expect([objects.has('1-dead-0'), objects.has('999-successor-0')]).toEqual([false, true]);
  });

  test('a quiet lane writes lost objects again, so its successor need not rebuild', async () => {
    const { world, lane, objects } = await runFor(5000);
    world.event(0, FIRST_EVENT_MS + 600_000);
    await world.pass(3 * SETTINGS.settleMs);
    objects.clear();
    await world.pass(SETTINGS.settleMs);
    lane.host.isDead = true;
    const successor = world.startLane();
    await world.finish();
    expect(successor.engine.metrics.snapshot().restores).toBe(1);
    expect(world.logged(/Rebuilding/)).toEqual([]);
  });
});

describe('when the committed checkpoint cannot be loaded', () => {
  test('after a failover, the task replays from its anchor and emits nothing twice', async () => {
    const { world } = await runFor(6000);
    await world.stopAll();
    world.redis.loseLast(1500);
    world.startLane();
    await world.finish();
    expect(world.logged(/missing from Redis.*Rebuilding it from offset [1-9]/)).toHaveLength(1);
  });

  test('because it is corrupt, the task replays from its anchor', async () => {
    const { world, objects, committed } = await runFor(6000);
    await world.stopAll();
    damage(objects, committed().checkpoint);
    world.startLane();
    await world.finish();
    expect(world.logged(/checksum does not match.*Rebuilding it from offset [1-9]/)).toHaveLength(1);
  });

  test('and the shuffle is still whole, the task replays from its start', async () => {
    const { world, objects } = await runFor(1600);
    await world.stopAll();
    objects.clear();
    world.startLane();
    await world.finish();
    expect(world.logged(/Rebuilding it from offset 0/)).toHaveLength(1);
  });

  test.each([
    [
      'Redis was wiped',
      /missing from Redis/,
      (objects: Map<string, Uint8Array>, name: string) => objects.delete(name),
    ],
    ['the older one is corrupt too', /checksum does not match/, damage],
  ])('and %s, the job stops and never starts empty', async (_, cause, spoil) => {
    const { world, objects } = await runFor(6000);
    await world.stopAll();
    for (const name of [...objects.keys()]) spoil(objects, name);
    const lane = world.startLane();
    await expect(world.pass(3000)).rejects.toMatchObject({ code: 'STATE_LOST' });
    for (const part of [/operator window-1, partition 0/, cause, WAYS_OUT])
      expect(world.failures[0].message).toMatch(part);
    expect(lane.calls).not.toContain('send');
  });
});

test('a shuffle that someone else has purged stops the job', async () => {
  const { world } = await runFor(2000);
  // Its last commit sends blocks that it has not read.
  world.trap('fetch', ({ stop }) => {
    world.feed(20);
    world.trap('fetch', () => stop.abort());
  });
  await world.pass(1000);
  await world.stopAll();
  world.shuffles[0].purge(world.shuffles[0].highWatermark);
  world.startLane();
  await expect(world.pass(3000)).rejects.toThrow(/Nothing but GStream may delete from that topic/);
  expect(world.failures[0].message).toMatch(WAYS_OUT);
});

test('state beyond the memory budget is checkpointed from disk, restored and fired', async () => {
  const world = new Scenario({ partitions: 1, deviceBytes: 16_000, hostBytes: 2000 });
  world.time.awaitsFiles = true;
  world.broker.fetchOffsets = 200;
  for (let key = 0; key < 500; key++) world.event(0, FIRST_EVENT_MS, `key-${key}`);
  const lane = world.startLane();
  await world.until('state is on disk', () => lane.engine.memory.bytesIn('disk') > 8000, 10_000);
  await world.stopAll();
  expect(lane.engine.memory.bytesIn('disk')).toBe(0);
  world.startLane();
  await world.finish();
});
