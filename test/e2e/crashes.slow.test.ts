import { expect } from 'vitest';
import { preloading, type Pod } from './support/pod.js';
import { scenario } from './support/scenario.js';

scenario(
  'scaling 1 → 3 → 2 restores only the tasks that move, and SIGTERM commits and leaves',
  async (rig) => {
    // With timeouts that never strike, whatever is restored has moved, and a pod that goes has left by itself.
    rig.flags = [...rig.flags, '--session-timeout', '5m', '--transaction-timeout', '5m'];
    const first = await rig.begin();
    const pods = [first, rig.start(), rig.start()];
    for (const { tasks } of await rig.settled(pods)) expect([2, 3]).toContain(tasks.length);
    await rig.flowing();
    expect(await first.stop()).toBe(0);
    for (const { tasks } of await rig.settled(pods.slice(1))) expect(tasks).toHaveLength(4);
    await rig.flowing();
    const { windows } = await rig.expectExactOutput();

    for (const { assignments } of pods) {
      const stayed = assignments.map(
        ({ tasks }, index) => tasks.filter((task) => assignments[index - 1]?.tasks.includes(task)).length,
      );
      expect(assignments.map(({ kept }) => kept)).toEqual(stayed);
      expect(stayed.at(-1)).toBeGreaterThan(0);
    }
    const total = (counter: string, of: Pod[]) =>
      of.reduce((sum, pod) => sum + Number(pod.said(/finished/)[0][counter] ?? 0), 0);
    expect(total('restores', [first])).toBe(0);
    expect(total('restores', pods)).toBeGreaterThan(0);
    // Had a pod left without committing, another would have read its records again.
    expect(total('recordsIn', pods)).toBe((await rig.input()).length);
    expect(total('recordsOut', pods)).toBeGreaterThan(windows.length);
  },
);

scenario("a frozen pod is fenced, a commit's reply is lost, and one lane of two is killed", async (rig) => {
  const other = await rig.begin({}, ['--lanes', '2']);
  const { pod, proxy } = await rig.startBehindProxy();
  await rig.settled([other, pod], 3);

  // Its transaction has not begun, so no timeout can stop it: only the group's generation does.
  const beginning = await rig.within('a commit begins', proxy.hold('after HSET'));
  pod.signal('SIGSTOP');
  await rig.settled([other], 2);
  await rig.flowing();
  await rig.provoke(pod, /FENCED Kafka refused a request for .* under group/, () => {
    beginning.release();
    pod.signal('SIGCONT');
  });
  await rig.settled([other, pod], 3);

  const reply = await rig.within('a commit succeeds', proxy.hold('after EndTxn'));
  expect(reply.message.readInt16BE(reply.message.length - 2)).toBe(0);
  await rig.provoke(pod, /did not answer EndTxn/, reply.cut);
  await rig.flowing();

  const pidsOf = (lane: number) =>
    new Set(other.assignments.filter((line) => line.lane === lane).map(({ pid }) => pid));
  await rig.provoke(other, /Restarting a lane.*SIGKILL/, () => other.signalLane(1, 'SIGKILL'));
  await rig.until('the lane is back', () => pidsOf(1).size === 2);
  await rig.expectExactOutput();
  expect(pidsOf(0).size).toBe(1);
});

scenario('a firing outlasts the transaction timeout, and is killed half way', async (rig) => {
  const AUCTIONS = 24_000;
  const TRANSACTION_TIMEOUT_MS = 2000;
  await rig.setUp();
  const flags = ['--gpu-memory', '1Mi', '--transaction-timeout', `${TRANSACTION_TIMEOUT_MS}ms`];
  const slow = rig.start(flags, preloading('slow-firing'));
  const ts = rig.load.eventTimeMs;
  await rig.load.send(
    0,
    Array.from({ length: AUCTIONS }, (_, auction) => ({ auction, price: 500, ts })),
  );
  rig.load.start(rig.partitions);

  const firedAtMs = async () =>
    (await rig.read('windows', '%T %s'))
      .filter((line) => line.includes(`"window_start":"${new Date(ts).toISOString().slice(0, 19)}`))
      .map((line) => Number.parseInt(line));
  await rig.until('the firing begins', () => rig.watch.hasSeenOutput);
  await rig.until('it has outlasted the timeout', async () => {
    const timesMs = await firedAtMs();
    return Math.max(...timesMs) - Math.min(...timesMs) > TRANSACTION_TIMEOUT_MS;
  });
  await slow.kill();
  expect((await firedAtMs()).length).toBeLessThan(AUCTIONS);
  rig.start();
  await rig.expectExactOutput();
});
