import { expect } from 'vitest';
import { preloading } from './support/pod.js';
import { COMMIT_STEPS } from './support/proxy.js';
import { scenario } from './support/scenario.js';

const GPU = ['--backend', 'gpu'];

scenario('kill -9 at each step of the commit cycle', async (rig) => {
  await rig.setUp();
  let { pod, proxy } = await rig.startBehindProxy();
  await rig.settled([pod]);
  rig.load.start(rig.partitions);
  for (const step of COMMIT_STEPS) {
    await rig.flowing();
    const held = await rig.within(`a commit is ${step}`, proxy.hold(step));
    if (step === 'before EndTxn') {
      // Nothing takes this pod's place, so its transaction has to time out.
      await pod.kill();
      ({ pod, proxy } = await rig.startBehindProxy());
    } else {
      await rig.provoke(pod, /Restarting a lane.*SIGKILL/, () => pod.signalLane(0, 'SIGKILL'));
    }
    held.cut();
  }
  await rig.expectExactOutput();
});

scenario('on the GPU, kill -9 in mid-stream and a lost device', async (rig) => {
  const first = await rig.begin({}, GPU);
  expect(first.log[0].backend).toBe('gpu');
  expect(await first.kill()).toBe('SIGKILL');

  const second = rig.start(GPU, preloading('lose-device'));
  await rig.flowing();
  await rig.provoke(second, /Restarting a lane. The GPU was lost/, () => second.signalLane(0, 'SIGUSR2'));
  await rig.expectExactOutput();
  expect(second.said(/finished/).at(-1)?.restores).toBeGreaterThan(0);
});
