import { expect, test } from 'vitest';
import { StartBarrier } from '../../../src/runtime/start-barrier.js';
import { Scenario } from './scenario.js';
import { Host } from './world/host.js';

function lineFor(lanes: number): { line: StartBarrier; isOpenAfter: (waitMs: number) => Promise<boolean> } {
  const world = new Scenario();
  const line = new StartBarrier(lanes, new Host('pod', world));
  let isOpen = false;
  void line.opened.then(() => (isOpen = true));
  return { line, isOpenAfter: (waitMs) => world.pass(waitMs).then(() => isOpen) };
}

test('lanes start when the last is ready, however long the first took', async () => {
  const { line, isOpenAfter } = lineFor(3);
  expect(await isOpenAfter(60_000)).toBe(false);
  for (const lane of [0, 2, 2]) line.reach(lane);
  expect(await isOpenAfter(1000)).toBe(false);
  line.reach(1);
  expect(await isOpenAfter(0)).toBe(true);
});

test('a lane that hangs as it starts holds the others up for five seconds', async () => {
  const { line, isOpenAfter } = lineFor(2);
  line.reach(1);
  expect(await isOpenAfter(4999)).toBe(false);
  expect(await isOpenAfter(1)).toBe(true);
});
