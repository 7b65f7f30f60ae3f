import { describe, expect, test } from 'vitest';
import { CpuBackend } from '../../../src/compute/cpu/backend.js';
import { job, kafka } from '../../../src/index.js';
import { FinalTable } from '../../../src/runtime/dataflow/sink/final-table.js';
import { runJob } from '../../support/run-job.js';
import { RESULTS, SECOND_INPUT, VIEWS } from './operator-jobs.js';
import { saveAndKill } from './save.js';
import { FIRST_EVENT_MS } from './scenario.js';
import { FAULTS } from './schedule.js';
import { START_MS } from './world/timeline.js';
import { INPUT, World } from './world/world.js';

// Each operator's own tests hold it to a naive model in one process. Here a cluster under faults must give
// what that one process gives.

const JOBS = { ...RESULTS, ...VIEWS };

class Cluster extends World {
  private readonly inputs = { [INPUT]: [[], []], [SECOND_INPUT]: [[]] };
  private readonly build;
  private readonly isTableFixed;
  private eventTimeMs = FIRST_EVENT_MS;
  private ids = 0;

  constructor(name, seed) {
    const build = (env) => JOBS[name](env).to(kafka('out'));
    super({
      seed,
      job: job('simulated', build),
      sizes: { rowsPerFiring: 6, transactionBytes: 600 },
      deviceBytes: seed % 2 ? 2 ** 20 : 12_000,
    });
    this.build = build;
    this.broker.growTopic(SECOND_INPUT, 1);
    this.broker.fetchOffsets = 10;
    // More than a few fetches' worth, so that the stream would overtake a table that was not waited for.
    this.isTableFixed = name.includes('loaded');
    if (this.isTableFixed)
      for (let row = 0; row < 120; row++) this.append(SECOND_INPUT, 0, `key-${row % 8}`, 0);
  }

  feed(records) {
    const { random } = this;
    for (let made = 0; made < records; made++) {
      this.eventTimeMs += random.int(0, 2) * 100;
      const [topic, partition] =
        this.isTableFixed || !random.oneIn(3) ? [INPUT, random.int(0, 1)] : [SECOND_INPUT, 0];
      this.append(
        topic,
        partition,
        `key-${random.int(0, 9)}`,
        this.eventTimeMs - (random.oneIn(6) ? random.int(0, 9) * 100 : 0),
      );
    }
  }

  async run(rounds, faults = []) {
    for (let round = 0; round < rounds; round++) {
      this.feed(this.random.int(0, 15));
      if (faults.length > 0 && this.random.oneIn(2)) FAULTS[this.random.pick(faults)](this, () => undefined);
      await this.pass(this.random.int(100, 900));
      if (this.running.every(({ stop }) => stop.signal.aborted)) this.startLane();
    }
    this.clearTraps();
  }

  /** Whatever the seed has brought, every operator must once be rebuilt from its shuffle. */
  async loseCheckpoints() {
    await this.run(3);
    for (const { host } of this.running) host.isDead = true;
    this.redis.loseLast(1500);
    this.startLane();
  }

  async finish() {
    for (const [topic, partitions] of Object.entries(this.inputs)) {
      for (const partition of partitions.keys()) this.append(topic, partition, 'last', START_MS);
    }
    const inputs = Object.fromEntries(
      Object.entries(this.inputs).map(([topic, partitions]) => [`topic ${topic}`, partitions]),
    );
    const expected = (await runJob(new CpuBackend(), this.build, inputs))
      .bytes('topic out')
      .map(String)
      .sort();
    for (let waitedMs = 0; waitedMs < 60_000 && this.output().join() !== expected.join(); waitedMs += 500)
      await this.pass(500);
    await this.pass(3000);
    await this.stopAll();
    await this.pass(500);
    expect(expected.length).toBeGreaterThan(1);
    expect(this.output()).toEqual(expected);
    for (const { device, hasEnded } of this.pods)
      if (hasEnded && !device.isLost) expect(device.liveBatches).toBe(0);
  }

  private append(topic, partition, key, ts) {
    const value = JSON.stringify({ id: this.ids++, key, value: this.random.int(-20, 99), ts });
    this.inputs[topic][partition].push(value);
    this.broker.topics.get(topic)[partition].append({ value: Buffer.from(value) }, this.time.nowMs);
  }

  private output() {
    const messages = this.broker.topics.get('out').flatMap((partition) => partition.read());
    if (!messages.some(({ key }) => key)) return messages.map(({ value }) => String(value)).sort();
    const final = new FinalTable();
    final.update(messages);
    return final.values.map(String).sort();
  }
}

const SEEDS = Array.from({ length: Number(process.env.OPERATOR_SEEDS ?? 4) }, (_, index) => index + 1);

describe.each(Object.keys(JOBS))('%s', (name) => {
  test('gives the same rows under faults', async () => {
    const trace = [];
    for (const seed of SEEDS) {
      const cluster = new Cluster(name, seed);
      cluster.startLane();
      cluster.startLane();
      await cluster.run(
        12,
        seed % 2 === 0 ? Object.keys(FAULTS) : ['store loses writes as a lane dies', 'lane killed'],
      );
      await cluster.loseCheckpoints();
      await cluster.finish();
      trace.push(...cluster.logged(/Rebuilding it/));
    }
    expect(trace).not.toEqual([]);
  });

  test.each([1, 5])(
    'gives the same rows across a savepoint, restored at parallelism %i',
    async (maxParallelism) => {
      const cluster = new Cluster(name, maxParallelism);
      cluster.startLane();
      await cluster.run(8);
      cluster.feed(40);
      await cluster.pass(cluster.random.int(300, 900));
      const savepointPath = await saveAndKill(cluster);
      cluster.feed(30);
      cluster.startLane({ start: { savepointPath, maxParallelism } });
      await cluster.until('it is restored', () => cluster.logged(/restored the savepoint/).length > 0);
      await cluster.finish();
    },
  );
});
