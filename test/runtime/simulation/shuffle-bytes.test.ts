import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { wideBytes } from '../../../src/data/narrow-table.js';
import { KeyedOperator } from '../../../src/operators/core/keyed-operator.js';
import { KeyedTask } from '../../../src/runtime/lane/keyed-task.js';
import { decodeWatermarks, encodeWatermarks } from '../../../src/runtime/lane/watermark-message.js';
import { isKind, unsealJson, versionIn } from '../../../src/state/envelope.js';
import { JOBS } from './jobs.js';
import { Scenario } from './scenario.js';
import type { Pod } from './world/world.js';

/** Collects the values that shuffle topics are sent from now on. */
function watchShuffle(world: Scenario): Uint8Array[] {
  const values: Uint8Array[] = [];
  const produce = world.broker.produce.bind(world.broker);
  world.broker.produce = (producer, to, messages) => {
    if (to.topic.includes('.window-')) values.push(...messages.map(({ value }) => value));
    produce(producer, to, messages);
  };
  return values;
}

/** Likewise what the lanes that start from now on write to Redis. */
function watchRedis({ redis }: Scenario): Uint8Array[] {
  const values: Uint8Array[] = [];
  const clientOf = redis.client.bind(redis);
  redis.client = (host) => {
    const client = clientOf(host);
    const write = client.write.bind(client);
    client.write = (scope, name, bytes) => {
      values.push(bytes);
      return write(scope, name, bytes);
    };
    return client;
  };
  return values;
}

const watermarksIn = (values: Uint8Array[]) => values.filter((value) => isKind('watermarks', value));

test('a watermark message says of each task just what it was given', () => {
  const task = fc.record({
    partition: fc.nat(20),
    watermarkMs: fc.constantFrom(-(2 ** 52), 1_893_456_000_001, 2 ** 52),
    senders: fc.constantFrom(21, 22),
  });
  const property = fc.property(
    fc.string({ unit: 'grapheme' }),
    fc.uniqueArray(task, { selector: ({ partition }) => partition, maxLength: 21, size: 'max' }),
    (stage, tasks) => {
      const read = decodeWatermarks(encodeWatermarks({ stage, tasks }), 'It');
      expect({ ...read, tasks: read.tasks.toSorted((a, b) => a.partition - b.partition) }).toEqual({
        stage,
        tasks: tasks.toSorted((a, b) => a.partition - b.partition),
      });
    },
  );
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('tasks that agree take no more bytes than one', () => {
  const bytesOf = (senders: number) => {
    const tasks = Array.from({ length: senders }, (_, partition) => ({ partition, watermarkMs: 5, senders }));
    return encodeWatermarks({ stage: 'operator window-1', tasks: tasks.reverse() }).length;
  };
  expect(bytesOf(128)).toBe(bytesOf(1));
});

test('the metric counts every byte of blocks and watermarks that the shuffle is sent', async () => {
  const world = new Scenario({ pair: JOBS.twoWindows, start: { maxParallelism: 3 } });
  const values = watchShuffle(world);
  const lane = world.startLane();
  await world.flow(3000);
  await world.finish();
  expect(watermarksIn(values).length).toBeGreaterThan(0);
  expect(lane.engine.metrics.snapshot().shuffleBytes).toBe(Buffer.concat(values).length);
});

test('a task takes in about one batch of rows at a time, however many of its blocks a fetch brings', async () => {
  const world = new Scenario({ start: { maxParallelism: 1 }, sizes: { batchBytes: 600, blockBytes: 200 } });
  const process = vi.spyOn(KeyedOperator.prototype, 'process');
  const accept = vi.spyOn(KeyedTask.prototype, 'accept');
  world.feed(400);
  world.startLane();
  await world.finish();
  const taken = process.mock.calls.map(([all]) => all.reduce((sum, { table }) => sum + wideBytes(table), 0));
  expect(Math.max(...taken)).toBeLessThan(600 + 200);
  expect(accept.mock.calls.some(([{ records }], at) => accept.mock.results[at].value < records.count)).toBe(
    true,
  );
});

/** Makes it join as release 0.1.0 does: with no profile, and deaf to the others'. */
function asOldRelease(pod: Pod): Pod {
  const { log } = pod.services;
  const membershipOf = log.membership.bind(log);
  log.membership = (spec) => {
    const membership = membershipOf(spec);
    const join = membership.join.bind(membership);
    membership.join = async (owned) => ({ ...(await join(owned)), profiles: [] });
    return membership;
  };
  return pod;
}

test('during a rolling upgrade, watermarks and blocks keep their old formats until the last old pod has gone', async () => {
  const world = new Scenario({ pair: JOBS.twoWindows, start: { maxParallelism: 4 } });
  const values = watchShuffle(world);
  const checkpoints = watchRedis(world);
  const blockVersions = () =>
    [values, checkpoints].map((all) => [...new Set(all.filter((it) => isKind('block', it)).map(versionIn))]);
  const old = asOldRelease(world.startLane());
  await world.flow(2000);
  const upgraded = world.startLane();
  await world.flow(4000);
  expect(upgraded.engine.metrics.snapshot().shuffleBytes).toBeGreaterThan(0);
  for (const message of watermarksIn(values)) {
    expect(versionIn(message)).toBe(1);
    expect(unsealJson('watermarks', message, 'It')).toEqual(decodeWatermarks(message, 'It'));
  }
  expect(blockVersions()).toEqual([[1], [1]]);

  old.stop.abort();
  await world.flow(3000);
  values.length = checkpoints.length = 0;
  await world.flow(2000);
  expect(blockVersions()).toEqual([[2], [2]]);
  expect(new Set(watermarksIn(values).map(versionIn))).toEqual(new Set([2]));
  await world.finish();
});
