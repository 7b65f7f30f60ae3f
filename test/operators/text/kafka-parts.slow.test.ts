import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { jobFile } from '../../e2e/support/rig.js';
import { scenario } from '../../e2e/support/scenario.js';
import { produceLines } from '../../support/services.js';
import { onTopics } from './support.js';

const PATIENCE_MS = 300_000;

scenario('two lanes cluster each window together, and give the rows of one part', async (rig) => {
  rig.job = jobFile('clusters-in-parts');
  await rig.createTopics(
    ['posts', 'whole', 'divided'].map((name) => ({ topic: rig.topic(name), numPartitions: 2 })),
  );
  const until = (what: string, isMet: () => unknown) =>
    rig.until(what, async () => (await isMet()) || sleep(300), PATIENCE_MS);
  const pod = rig.start([
    ...['--backend', 'gpu', '--lanes', '2', '--max-parallelism', '2'],
    ...['--session-timeout', '20s', '--transaction-timeout', '30s'],
  ]);
  await until('each lane has a part', () => {
    const generation = Math.max(...pod.assignments.map((assigned) => assigned.generation));
    const holders = pod.assignments.filter(
      (assigned) =>
        assigned.generation === generation && assigned.tasks.some((task) => task.includes('.divided/')),
    );
    return holders.length === 2;
  });

  // Two windows, and a post in each partition that closes them.
  const posts = onTopics(200, 4).texts.map((text, id) => ({ id, text, ts: 10 * id }));
  for (const partition of [0, 1]) {
    const rows = [...posts.filter(({ id }) => id % 2 === partition), { id: -1, text: '', ts: 2000 }];
    await produceLines(
      rig.topic('posts'),
      partition,
      rows.map((row) => JSON.stringify(row)),
    );
  }
  for (const name of ['whole', 'divided'])
    await until(`the ${name} windows are out`, async () => (await rig.read(name)).length >= posts.length);
  expect(await pod.stop()).toBe(0);

  const whole = (await rig.read('whole')).sort();
  expect(whole).toHaveLength(posts.length);
  expect(new Set(whole.map((line) => JSON.parse(line).cluster)).size).toBeGreaterThan(1);
  expect((await rig.read('divided')).sort()).toEqual(whole);
});
