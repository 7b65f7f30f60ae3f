import { JOBS } from './jobs.js';
import { isManifest, manifestOf, Scenario } from './scenario.js';
import type { Mishap } from './world/host.js';
import { Random } from './world/random.js';
import { INPUT, SETTINGS, type Pod } from './world/world.js';

export const COMMIT_CYCLE = ['has', 'list', 'write', 'send', 'commitOffsets', 'commit', 'remove', 'purge'];
const OTHER_CALLS = ['fetch', 'join', 'sync', 'committedOffsets', 'read', 'producer', 'offsetRanges'];
const MAX_LANES = 3;

/** Calls `happened` once it has really struck, with the call that it struck at. */
type Fault = (world: Scenario, happened: (detail?: string) => void) => void;

function atSomeCall(act: (pod: Pod, world: Scenario) => Mishap | void): Fault {
  return (world, happened) => {
    const { random } = world;
    const call = random.oneIn(5) ? 'commit' : random.pick(random.oneIn(3) ? OTHER_CALLS : COMMIT_CYCLE);
    world.trap(call, (pod) => {
      happened(call);
      return act(pod, world);
    });
  };
}

function atOnce(act: (world: Scenario) => void): Fault {
  return (world, happened) => {
    act(world);
    happened();
  };
}

function forAWhile(set: (world: Scenario, isOn: boolean) => void): Fault {
  return atOnce((world) => {
    set(world, true);
    world.time.after(world.random.int(200, 3000), () => set(world, false));
  });
}

function kill({ host }: Pod): void {
  host.isDead = true;
}

function loseWrites({ redis, random }: Scenario): void {
  redis.loseLast(random.int(200, SETTINGS.settleMs - 200));
}

export const FAULTS: Record<string, Fault> = {
  'lane added': (world, happened) => {
    if (world.running.length >= MAX_LANES) return;
    world.startLane();
    happened();
  },
  'lane stopped': atSomeCall(({ stop }) => stop.abort()),
  'lane killed': atSomeCall(kill),
  'lane killed awaiting reply': atSomeCall(() => 'killed awaiting reply'),
  'lane frozen': atSomeCall(({ host }, { random }) =>
    host.freeze(random.int(1, 5) * SETTINGS.sessionTimeoutMs),
  ),
  'device lost': atSomeCall(({ device }) => void (device.isLost = true)),
  'request lost': atSomeCall(() => 'request lost'),
  'request delayed': atSomeCall(() => 'request delayed'),
  'reply lost': atSomeCall(() => 'reply lost'),
  'log down': forAWhile(({ broker }, isOn) => (broker.isDown = isOn)),
  'leader moves': atOnce(({ broker, random, time }) => {
    random.pick([...broker.topics.values()].flat()).leaderlessUntilMs = time.nowMs + random.int(200, 3000);
  }),
  'store down': forAWhile(({ redis }, isOn) => (redis.isDown = isOn)),
  'store full': forAWhile(({ redis }, isOn) => (redis.isFull = isOn)),
  'store loses writes': atOnce(loseWrites),
  'store loses writes as a lane dies': atSomeCall((pod, world) => {
    loseWrites(world);
    kill(pod);
  }),
  'store loses writes, and lanes die later': atOnce((world) => {
    loseWrites(world);
    world.time.after(2 * SETTINGS.settleMs, () => {
      world.running.forEach(kill);
      world.startLane();
    });
  }),
  'offsets expire': atOnce(({ broker }) => broker.expireOffsets()),
  'job topic compacted': atOnce(({ broker }) => broker.topics.get('gstream.simulated.job')?.[0].compact()),
  'partition added': (world, happened) => {
    if (!world.latenessDependsOnTiming) return;
    const [topic, { length }] = world.random.pick(
      [...world.broker.topics].filter(([name]) => name.startsWith(INPUT)),
    );
    world.broker.growTopic(topic, length + 1);
    happened();
  },
  'topic added': (world, happened) => {
    if (!world.latenessDependsOnTiming || !world.readsPattern) return;
    // Its name may sort before or after those that there are.
    world.broker.growTopic(`${INPUT}-${world.random.int(0, 99)}`, world.random.int(1, 2));
    happened();
  },
};

/** The branches that show in what lanes log. */
export const LOGGED_BRANCHES = {
  'kept state': /"kept":[1-9]/,
  'rebuild from anchor': /Rebuilding it from offset [1-9]/,
  'rebuild from start': /Rebuilding it from offset 0/,
  backpressure: /pausing the input/,
};

export function scenarioOf(seed: number): Scenario {
  const random = new Random(~seed);
  const pair = random.oneIn(10)
    ? JOBS.stateless
    : random.pick(Object.values(JOBS).filter((one) => one !== JOBS.stateless));
  const dependsOnTiming = pair.showsAllLateness && random.oneIn(2);
  // The pattern also matches the job's sinks and its own topics, which must be passed over.
  const topics = random.pick([INPUT, INPUT, [INPUT, `${INPUT}-50`], /./, /./]);
  const world = new Scenario({
    seed,
    topics,
    pair,
    eventTime: { idleAfter: dependsOnTiming && !random.oneIn(3) ? '600ms' : 'never' },
    partitions: random.int(1, 3),
    start: { maxParallelism: random.int(1, 3) },
    settings: { maxShuffleLag: random.pick([6, 2048, 2048]) },
    sizes: { rowsPerFiring: random.pick([4, 64]), transactionBytes: random.pick([600, 65_536]) },
    deviceBytes: random.pick([6000, 2 ** 20, 2 ** 20]),
  });
  if (topics !== INPUT) world.broker.growTopic(`${INPUT}-50`, 1);
  world.latenessDependsOnTiming = dependsOnTiming;
  world.broker.fetchOffsets = random.pick([3, 10, 50]);
  return world;
}

/** Feeds a job while faults strike, lets the faults end, and checks what it has committed. */
export async function runSchedule(world: Scenario): Promise<void> {
  const { random, reached } = world;
  // A few kinds to a run, so that they recur and meet.
  const kinds = Array.from({ length: random.int(2, 5) }, () => random.pick(Object.keys(FAULTS)));
  world.feed(random.pick([0, 0, 40]));
  for (let lanes = random.int(1, 2); lanes > 0; lanes--) world.startLane();
  for (let round = 0; round < 12; round++) {
    world.feed(random.int(0, 12), random.oneIn(2) ? [0] : undefined);
    if (random.oneIn(2)) {
      const kind = random.pick(kinds);
      FAULTS[kind](world, (call) => reached.add(kind).add(`${kind} at ${call}`));
    }
    await world.pass(random.int(100, 900));
    if (world.running.every(({ stop }) => stop.signal.aborted)) world.startLane();
    if (world.partitions.some((_, at) => world.commitOf(at)?.metadata.includes('"isIdle":true')))
      reached.add('idle partition');
  }
  world.clearTraps();
  await world.finish();
  noteBranches(world);
}

function noteBranches({ trace, reached, pods, redis }: Scenario): void {
  const text = trace.join('\n');
  for (const [branch, pattern] of Object.entries(LOGGED_BRANCHES))
    if (pattern.test(text)) reached.add(branch);
  if (pods.some(({ engine }) => engine.metrics.snapshot().restores)) reached.add('restore');
  if (
    redis.journal.some(
      ({ name, after }) => after && isManifest(name) && manifestOf(after).tables[0].length > 1,
    )
  )
    reached.add('shard split');
}
