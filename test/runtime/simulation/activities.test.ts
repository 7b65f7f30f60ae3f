import { expect, test } from 'vitest';
import { LaneRecorder } from '../../../src/monitoring/collecting/lane-recorder.js';
import { totalOf } from '../../../src/monitoring/collecting/tally.js';
import { underWay } from './scenario.js';

test('the time that sending a fetch takes counts as fetching, not as waiting for schemas', async () => {
  const { world, lane } = await underWay();
  // The recorder's clock moves only while a fetch is sent.
  let sendingMs = 0;
  const recorder = new LaneRecorder(() => sendingMs);
  Object.assign(lane.engine.metrics, { watch: recorder });
  const { log } = lane.services;
  const fetch = log.fetch.bind(log);
  log.fetch = (positions, limits) => {
    sendingMs++;
    return fetch(positions, limits);
  };
  await world.flow(2000);

  const { tally } = recorder.takeReport();
  expect(sendingMs).toBeGreaterThan(0);
  expect(totalOf(tally, 'ms schemas')).toBe(0);
  expect(totalOf(tally, 'ms fetch')).toBe(sendingMs);
});
