import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { count, job, json, kafka, t } from '../../../src/index.js';
import { prepareJob } from '../../../src/runtime/operations/prepare-job.js';
import { saveAndKill } from './save.js';
import { INPUT, World } from './world/world.js';

// A savepoint holds rows that have reached a task and have not been fired. Their order of arrival must survive.

const OTHERS = 'others';
const Row = t.row({ key: t.string, id: t.int32 });
const KEYS = [...'abcdef'];
const on = { key: 'key' };
const pair = ({ left, right }) => ({ key: left.key, left: left.id, right: right.id });

class Backlog extends World {
  constructor(build) {
    super({
      job: job('simulated', (env) => build(env.from(kafka(INPUT, json(Row))), env).to(kafka('out'))),
      partitions: 1,
      sizes: { batchBytes: 2 ** 16, batchRows: 1024, blockBytes: 2 ** 16 },
    });
    this.broker.growTopic(OTHERS, 1);
    this.broker.fetchOffsets = 1000;
    this.time.awaitsFiles = true;
  }

  /** A row for each key and id, which take one commit together. */
  async send(topic, ...ids) {
    for (const id of ids) {
      for (const key of KEYS)
        this.broker.topics
          .get(topic)[0]
          .append({ value: Buffer.from(JSON.stringify({ key, id })) }, this.time.nowMs);
    }
    await this.pass(1000);
  }

  /** Saves the job with all that `work` sends still in its shuffle. */
  async saveUnread(work) {
    const shuffles = [...this.broker.topics]
      .filter(([name]) => /\.\d+\./.test(name))
      .flatMap(([, all]) => all);
    for (const partition of shuffles) partition.leaderlessUntilMs = Infinity;
    await work();
    await this.stopAll();
    for (const partition of shuffles) partition.leaderlessUntilMs = 0;
    return saveAndKill(this);
  }

  async restore(savepointPath, maxParallelism) {
    this.startLane({ start: { savepointPath, maxParallelism } });
    await this.pass(3000);
  }

  /** The same for every key. */
  expectRows(...rows) {
    const found = this.broker.topics.get('out').flatMap((partition) => partition.read());
    const expected = KEYS.flatMap((key) => rows.map((row) => JSON.stringify({ key, ...row })));
    expect(found.map(({ value }) => String(Buffer.from(value))).sort()).toEqual(expected.sort());
  }
}

const CASES = {
  latest: {
    build: (rows, env) =>
      rows.enrich(env.table(kafka(OTHERS, json(Row)), { key: ['key'] }), { on, asOf: 'latest' }).select(pair),
    // The small runs are merged, and their run goes behind the large one, which is newer.
    async send(world) {
      for (let id = 1; id <= 7; id++) await world.send(OTHERS, id);
      await world.send(OTHERS, ...Array.from({ length: 50 }, (_, index) => 51 + index));
      await world.send(INPUT, 200);
      const [partition] = world.broker.topics.get(OTHERS);
      for (let key = 0; key < 12; key++)
        partition.append({ value: Buffer.from(JSON.stringify({ key: `other-${key}`, id: 0 })) }, 0);
      await world.pass(1000);
    },
    rows: [{ left: 200, right: 100 }],
  },
  join: {
    build: (rows, env) => rows.join(env.from(kafka(OTHERS, json(Row))), { on, ttl: '3s' }).select(pair),
    async send(world) {
      await world.send(OTHERS, 1);
      await world.pass(5000);
      await world.send(INPUT, 2);
      await world.send(OTHERS, 3);
      await world.pass(5000);
      await world.send(OTHERS, 4);
      await world.send(INPUT, 5);
    },
    rows: [
      { left: 2, right: 3 },
      { left: 5, right: 4 },
    ],
  },
  aggregate: {
    build: (rows) => rows.keyBy('key').aggregate(() => ({ rows: count() }), { ttl: '3s' }),
    async send(world) {
      await world.send(INPUT, 1, 2, 3);
      await world.pass(5000);
      await world.send(INPUT, 4);
      await world.send(INPUT, 5);
    },
    rows: [{ rows: 3 }, { rows: 2 }],
  },
};

describe.each(Object.entries(CASES))('%s', (name, { build, send, rows }) => {
  async function saved() {
    const world = new Backlog(build);
    world.startLane();
    await world.pass(3000);
    return { world, savepointPath: await world.saveUnread(() => send(world)) };
  }

  test.each([1, 5])('keeps the order of unfired rows, restored at parallelism %i', async (parallelism) => {
    const { world, savepointPath } = await saved();
    await world.restore(savepointPath, parallelism);
    world.expectRows(...rows);
  });

  test('keeps it when it is saved again before it has fired', async () => {
    const { world, savepointPath } = await saved();
    world.spawn(({ services, engine, stop }) =>
      prepareJob(
        services,
        engine.plan,
        { savepointPath, maxParallelism: 3, startFrom: 'earliest' },
        stop.signal,
      ),
    );
    await world.pass(3000);
    await world.restore(await saveAndKill(world), 2);
    world.expectRows(...rows);
  });

  // The release wrote these files in the first test above.
  test('recovers it from a savepoint of release 0.1.0', async () => {
    const { world } = await saved();
    const path = fileURLToPath(new URL(`../../released/0.1.0/unfired-${name}.savepoint`, import.meta.url));
    await world.restore(path, 1);
    world.expectRows(...rows);
  });
});
