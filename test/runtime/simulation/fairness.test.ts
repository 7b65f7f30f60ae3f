import { expect, test } from 'vitest';
import { JOBS } from './jobs.js';
import { Scenario } from './scenario.js';

test('a lane that cannot keep up still fires each of its tasks in turn', async () => {
  const world = new Scenario({ pair: JOBS.twoWindows });
  const { device } = world.startLane();
  // One firing now outlasts the time that a round gives to all of them.
  device.delayMs = 300;
  const keysOf = (topic: string) => new Set(world.output(topic).map((row) => JSON.parse(row).key));
  await world.flow(60_000);
  expect(keysOf('totals').size).toBe(16);
  expect(keysOf('rollups').size).toBe(16);
  device.delayMs = 0;
  await world.finish();
});

test("a lane's tasks wait for the device together when they fire", async () => {
  const world = new Scenario({ pair: JOBS.tumbling });
  const { device } = world.startLane();
  const aggregate = device.aggregate.bind(device);
  let [waiting, most] = [0, 0];
  device.aggregate = (batch, reducers) => {
    most = Math.max(most, ++waiting);
    return aggregate(batch, reducers).finally(() => waiting--);
  };
  await world.flow(5000);
  expect(most).toBeGreaterThan(1);
  await world.finish();
});
