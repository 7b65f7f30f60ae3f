import { setImmediate } from 'node:timers/promises';
import { tmpdir } from 'node:os';
import { expect, onTestFinished, test, vi } from 'vitest';
import { GpuBackend } from '../../../src/gpu/backend.js';
import { json, kafka, t } from '../../../src/index.js';
import { runLane } from '../../../src/runtime/lane/run-lane.js';
import { prepareJob } from '../../../src/runtime/operations/prepare-job.js';
import { StateMemory } from '../../../src/state/state-memory.js';
import { JOBS } from './jobs.js';
import { Scenario } from './scenario.js';
import { INPUT, SETTINGS, type Pod } from './world/world.js';

/** Runs a lane on a real device until it asks to join or ends, and gives the kernels that it has compiled by then. */
async function startOnGpu(
  world: Scenario,
  tamper?: (pod: Pod) => void,
): Promise<{ lane: Pod; kernels: string }> {
  const backend = await GpuBackend.open();
  onTestFinished(() => backend.close());
  const compile = vi.spyOn(backend.context.device, 'createComputePipeline');
  const memory = new StateMemory(backend, {
    deviceBytes: 2 ** 20,
    hostBytes: Infinity,
    spillDirectory: tmpdir(),
  });
  world.trap('join', ({ host }) => void (host.isDead = true));
  const lane = world.spawn(async ({ engine, services, stop }) => {
    const start = { maxParallelism: 2, startFrom: 'earliest' as const, savepointPath: undefined };
    await prepareJob(services, engine.plan, start, stop.signal);
    await runLane({ engine: { ...engine, memory }, services, settings: SETTINGS }, 'gpu', stop.signal);
  });
  tamper?.(lane);
  while (!lane.host.isDead && !lane.hasEnded) await world.pass(1).then(() => setImmediate());
  expect(backend.liveBatches).toBe(0);
  return { lane, kernels: compile.mock.calls.map(([{ label }]) => label).join() };
}

test('a lane compiles its kernels before it joins, and leaves no trace of the records that it used', async () => {
  const world = new Scenario();
  world.feed(20);
  world.append(0, 'broken');
  const { lane, kernels } = await startOnGpu(world);
  for (const kernel of ['decoder', 'accumulate', 'partition', 'merge', 'encoder'])
    expect(kernels).toContain(kernel);
  expect(lane.engine.metrics.snapshot()).toEqual({});
  expect(lane.services.log.liveFetches).toBe(0);
  world.startLane();
  await world.finish();
});

test('a lane that is told to stop meanwhile compiles no more', async () => {
  const world = new Scenario();
  world.feed(20);
  const { lane, kernels } = await startOnGpu(world, (pod) => {
    const fetch = pod.services.log.fetch.bind(pod.services.log);
    pod.services.log.fetch = (positions, limits) => {
      if (positions.some(({ topic }) => topic === INPUT)) pod.stop.abort();
      return fetch(positions, limits);
    };
  });
  expect([lane.hasEnded, kernels, lane.services.log.liveFetches]).toEqual([true, '', 0]);
});

test("a user's function is given no record for that", async () => {
  const step = vi.fn(() => ({ id: 0 }));
  const build = (events: Parameters<typeof JOBS.stateless.build>[0]): void =>
    void events.map(t.row({ id: t.int64 }), step).to(kafka('ids', json()));
  const world = new Scenario({ pair: { ...JOBS.stateless, build } });
  world.feed(20);
  await startOnGpu(world);
  expect(step).not.toHaveBeenCalled();
});
