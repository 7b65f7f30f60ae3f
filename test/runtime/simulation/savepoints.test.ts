import { expect, test } from 'vitest';
import { checkJob } from '../../../src/runtime/operations/prepare-job.js';
import { JOBS } from './jobs.js';
import { saveAndKill } from './save.js';
import { Scenario } from './scenario.js';

async function savedWhileRunning(seed: number): Promise<{ world: Scenario; savepointPath: string }> {
  const world = new Scenario({
    seed,
    pair: seed % 2 === 0 ? JOBS.twoWindows : JOBS.hopping,
    sizes: { rowsPerFiring: 4, transactionBytes: 600 },
  });

  world.startLane();
  world.startLane();
  await world.flow(4000);
  world.feed(100);
  await world.pass(world.random.int(0, 600));
  const savepointPath = await saveAndKill(world);
  world.feed(30);
  return { world, savepointPath };
}

test.each([1, 2, 3, 4, 5, 6])(
  'a savepoint taken under load restores at another parallelism (seed %i)',
  async (seed) => {
    const { world, savepointPath } = await savedWhileRunning(seed);
    const start = { savepointPath, maxParallelism: seed <= 3 ? 5 : 1 };
    world.startLane({ start });
    await world.until('it is restored', () => !world.broker.topics.has('gstream.simulated.0.window-1'));
    await world.finish();
  },
);

test('a savepoint applies once, however many pods start or restart with it', async () => {
  const { world, savepointPath } = await savedWhileRunning(7);
  const start = { savepointPath, maxParallelism: 3 };
  world.startLane({ start });
  world.startLane({ start });
  await world.flow(8000);
  await world.stopAll();
  world.startLane({ start });
  await world.finish();
  expect(world.logged(/restored the savepoint/)).toHaveLength(1);
});

test('a check says that the job must stop first, and refuses a shuffle topic that is too small', async () => {
  const { world, savepointPath } = await savedWhileRunning(8);
  const verdictOf = async (maxParallelism: number) => {
    let verdict = '';
    const checker = world.spawn(async ({ engine, services, stop }) => {
      await services.log.createTopic({
        name: 'gstream.simulated.1.window-1',
        partitions: 2,
        kind: 'retained',
      });
      const options = { savepointPath, maxParallelism, startFrom: 'earliest' } as const;
      verdict = await checkJob(services, engine.plan, options, stop.signal).catch(({ message }) => message);
    });
    await world.until('it has checked', () => checker.hasEnded);
    return verdict;
  };
  // The killed lanes are in the group until their sessions end.
  expect(await verdictOf(2)).toMatch(/^is running, and can start from this savepoint once/);
  await world.pass(60_000);
  expect(await verdictOf(2)).toBe('can start from this savepoint');
  expect(await verdictOf(3)).toContain('has 2 partitions, and needs 3');
});
