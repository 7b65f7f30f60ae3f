import { describe, expect, test } from 'vitest';
import { COMMIT_CYCLE, FAULTS, LOGGED_BRANCHES, runSchedule, scenarioOf } from './schedule.js';
import type { Scenario } from './scenario.js';

// SIMULATION_SEEDS=1-5000 runs more schedules. SIMULATION_SEEDS=77 runs one, and prints its calls if it fails.
const [FIRST, LAST = FIRST] = (process.env.SIMULATION_SEEDS ?? '1-500').split('-').map(Number);
const SEEDS_PER_TEST = 50;

const EXPECTED = [
  ...Object.keys(FAULTS),
  ...COMMIT_CYCLE.map((call) => `lane killed at ${call}`),
  ...['request lost', 'request delayed', 'reply lost'].map((fault) => `${fault} at commit`),
  ...Object.keys(LOGGED_BRANCHES),
  ...['restore', 'fenced commit', 'mid-firing commit', 'job-topic fallback', 'transaction timeout'],
  ...['idle partition', 'shard split', 'spill to host'],
];

function faultOf(world: Scenario): Promise<string | undefined> {
  return runSchedule(world).then(
    () => undefined,
    (error: Error) => (FIRST === LAST ? `${world.trace.join('\n')}\n${error.stack}` : error.message),
  );
}

describe('under a schedule of faults, committed output equals the model', () => {
  const reached = new Set<string>();

  for (let from = FIRST; from <= LAST; from += SEEDS_PER_TEST) {
    const to = Math.min(LAST, from + SEEDS_PER_TEST - 1);
    test(`seeds ${from} to ${to}`, async () => {
      const faults: string[] = [];
      for (let seed = from; seed <= to; seed++) {
        const world = scenarioOf(seed);
        const fault = await faultOf(world);
        if (fault) faults.push(`SIMULATION_SEEDS=${seed}: ${fault}`);
        for (const branch of world.reached) reached.add(branch);
      }
      if (faults.length > 0) expect.fail(faults.join('\n'));
    });
  }

  test.runIf(LAST - FIRST >= 499)('and every fault and recovery was reached', () => {
    expect(EXPECTED.filter((branch) => !reached.has(branch))).toEqual([]);
  });
});

test('a seed replays its run exactly', async () => {
  const worlds = [scenarioOf(7), scenarioOf(7), scenarioOf(8)];
  for (const world of worlds) await runSchedule(world);
  expect(worlds[1].trace).toEqual(worlds[0].trace);
  expect(worlds[1].redis.journal).toEqual(worlds[0].redis.journal);
  expect(worlds[2].trace).not.toEqual(worlds[0].trace);
});

describe('the schedules catch a planted bug', () => {
  async function firstFault(plant: (world: Scenario) => void): Promise<string | undefined> {
    for (let seed = 1; seed <= 500; seed++) {
      const world = scenarioOf(seed);
      plant(world);
      const fault = await faultOf(world);
      if (fault) return fault;
    }
    return undefined;
  }

  test('no fencing', async () => {
    const fault = await firstFault(({ broker }) => (broker.checkGeneration = () => undefined));
    // A stale commit repeats output, or points at what its successor has purged.
    expect(fault).toMatch(/differs from the model|holds only offsets/);
  });

  test('deleting older checkpoints before the newer one has settled', async () => {
    const fault = await firstFault((world) => {
      const startLane = world.startLane.bind(world);
      world.startLane = (_, laneId) => startLane({ settings: { settleMs: 0 } }, laneId);
    });
    expect(fault).toMatch(/cannot be rebuilt/);
  });
});
