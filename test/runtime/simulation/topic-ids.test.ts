import { describe, expect, test } from 'vitest';
import { job, json, kafka, t } from '../../../src/index.js';
import { checkJob } from '../../../src/runtime/operations/prepare-job.js';
import { range } from '../../support/values.js';
import { saveAndKill } from './save.js';
import { underWay } from './scenario.js';
import { INPUT, World, type Pod } from './world/world.js';

const copy = job('simulated', (env) => env.from(kafka(INPUT, json(t.row({ id: t.int32 })))).to(kafka('out')));
const REMADE = /^The topic events has been deleted and made again.*--skip-lost-records.*"gstream reset"/;
const flags = (given: object) => ({ start: given, settings: given });

function fill(world: World, ids: readonly number[]): void {
  const [partition] = world.broker.topics.get(INPUT)!;
  for (const id of ids) partition.append({ value: Buffer.from(JSON.stringify({ id })) }, 0);
}

function remake(world: World, ids: readonly number[], partitions = 2): void {
  world.broker.topics.delete(INPUT);
  world.broker.growTopic(INPUT, partitions);
  fill(world, ids);
}

function output(world: World): number[] {
  const records = world.broker.topics.get('out')!.flatMap((log) => log.read());
  return records.map(({ value }) => JSON.parse(String(value)).id).sort((a, b) => a - b);
}

async function failureOf(world: World): Promise<string> {
  await world.time.pass(4000);
  expect(world.running).toEqual([]);
  return world.failures.splice(0)[0].message;
}

async function afterTenRecords(prepare = (_: Pod): unknown => undefined): Promise<World> {
  const world = new World({ job: copy });
  fill(world, range(0, 10));
  prepare(world.startLane());
  await world.until('they are copied', () => output(world).length === 10);
  return world;
}

async function expectOutput(world: World, ids: readonly number[]): Promise<void> {
  await world.pass(4000);
  await world.stopAll();
  expect(output(world)).toEqual(ids);
}

describe('a topic that is made again and refilled', () => {
  test.each([false, true])(
    'stops the job, which can then read it all (offsets expired: %s)',
    async (expire) => {
      const world = await afterTenRecords();
      await world.stopAll();
      if (expire) world.broker.expireOffsets();
      remake(world, range(10, 25));
      world.startLane();
      expect(await failureOf(world)).toMatch(REMADE);
      const options = { maxParallelism: undefined, startFrom: 'earliest', savepointPath: undefined } as const;
      world.spawn(
        async ({ services, stop }) => void (await checkJob(services, world.plan, options, stop.signal)),
      );
      expect(await failureOf(world)).toMatch(REMADE);

      world.startLane(flags({ skipLostRecords: true }));
      await expectOutput(world, range(0, 25));
      world.startLane();
      await expectOutput(world, range(0, 25));
    },
  );

  test('while the job runs stops it before it commits anything of the new topic', async () => {
    const world = await afterTenRecords();
    remake(world, range(10, 25));
    expect(await failureOf(world)).toMatch(REMADE);
    expect(output(world)).toEqual(range(0, 10));
  });

  test.each([15, 25])('is read once by a running job with --skip-lost-records, up to %i', async (end) => {
    const world = await afterTenRecords();
    await world.stopAll();
    world.startLane(flags({ skipLostRecords: true }));
    await world.pass(2000);
    remake(world, range(10, end));
    await expectOutput(world, range(0, end));
  });

  test('is noticed from a savepoint, before that replaces anything', async () => {
    const world = await afterTenRecords();
    const savepointPath = await saveAndKill(world);
    remake(world, range(10, 25));
    const refused = world.startLane({ start: { savepointPath } });
    await expect(world.until('it ends', () => refused.hasEnded)).rejects.toThrow(REMADE);
    world.failures.length = 0;
    expect(world.logged(/restored the savepoint/)).toEqual([]);
    world.startLane(flags({ savepointPath, skipLostRecords: true }));
    await world.until('it is restored', () => output(world).length > 10);
    await expectOutput(world, range(0, 25));
  });

  test('goes on from the stored offsets with --keep-offsets', async () => {
    const world = await afterTenRecords();
    await world.stopAll();
    remake(world, range(0, 15));
    world.startLane(flags({ keepOffsets: true }));
    await expectOutput(world, range(0, 15));
  });

  test('must have as many partitions as before', async () => {
    const world = await afterTenRecords();
    await world.stopAll();
    remake(world, range(10, 25), 1);
    world.startLane(flags({ skipLostRecords: true }));
    expect(await failureOf(world)).toMatch(/fewer partitions.*give it 2 partitions/);
  });
});

test('offsets that were stored without an id open, and get one', async () => {
  const world = await afterTenRecords(({ services }) => (services.log.topicIds = async () => new Map()));
  await world.stopAll();
  const stored = () => world.broker.committedOffset('gstream.simulated.0', { topic: INPUT, partition: 0 });
  expect(stored()?.metadata).not.toContain('topicId');
  world.startLane();
  await expectOutput(world, range(0, 10));
  remake(world, range(10, 25));
  world.startLane();
  expect(await failureOf(world)).toMatch(REMADE);
});

test('a shuffle topic that is made again stops the job', async () => {
  const { world } = await underWay();
  await world.stopAll();
  const shuffle = 'gstream.simulated.0.window-1';
  world.broker.topics.delete(shuffle);
  world.broker.growTopic(shuffle, 2);
  world.startLane();
  expect(await failureOf(world)).toMatch(
    /window-1 held state of this job, and has been deleted and made again/,
  );
});
