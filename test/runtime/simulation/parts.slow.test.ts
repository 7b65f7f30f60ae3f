import { expect, test } from 'vitest';
import { hop, job, json, kafka, t } from '../../../src/index.js';
import type { Part } from '../../../src/operators/parts/part.js';
import { Incarnation } from '../../../src/runtime/cluster/incarnation.js';
import { StoreMailbox } from '../../../src/runtime/lane/store-mailbox.js';
import { countInParts } from '../../support/in-parts.js';
import { saveAndKill } from './save.js';
import { FIRST_EVENT_MS } from './scenario.js';
import { FAULTS } from './schedule.js';
import { START_MS } from './world/timeline.js';
import { INPUT, World, type Pod } from './world/world.js';

const Row = t.row({ key: t.string, text: t.string, ts: t.timestamp });
const PARTS = 3;

/** A job that gives each row the size of its key's window, which its parts work out together. */
class Cluster extends World {
  /** Called before each superstep of each part. */
  readonly hooks: { beforeStep?: (part: Part, step: number) => unknown };
  private readonly rows: { key: string; text: string; ts: number }[] = [];
  private eventTimeMs = FIRST_EVENT_MS;

  constructor(seed: number, maxParallelism = 4) {
    const hooks: Cluster['hooks'] = {};
    const build = (env) => {
      const rows = env.from(kafka(INPUT, json(Row)), { eventTime: 'ts', idleAfter: 'never' });
      rows.to(kafka('copies', json()));
      rows
        .keyBy('key')
        .window(hop({ size: '4s', slide: '2s' }))
        .apply(countInParts(PARTS, (part, step) => hooks.beforeStep?.(part, step)))
        .to(kafka('out', json({ timestamps: 'epoch' })));
    };
    super({
      seed,
      job: job('simulated', build),
      partitions: 1,
      start: { maxParallelism },
      sizes: { rowsPerFiring: 4, transactionBytes: 600 },
      deviceBytes: seed % 2 ? 2 ** 20 : 12_000,
    });
    this.hooks = hooks;
  }

  get messages(): string[] {
    return [...this.redis.scopes].flatMap(([scope, objects]) =>
      scope.endsWith(':messages') ? [...objects.keys()] : [],
    );
  }

  feed(records: number) {
    for (let made = 0; made < records; made++) {
      this.eventTimeMs += this.random.int(0, 3) * 100;
      const row = {
        key: `key-${this.random.int(0, 1)}`,
        text: String(this.rows.length),
        ts: this.eventTimeMs,
      };
      this.rows.push(row);
      this.append(row);
    }
  }

  async run(rounds: number, faults: string[] = []) {
    for (let round = 0; round < rounds; round++) {
      this.feed(this.random.int(0, 10));
      if (faults.length > 0 && this.random.oneIn(2)) FAULTS[this.random.pick(faults)](this, () => undefined);
      await this.pass(this.random.int(100, 900));
      if (this.running.every(({ stop }) => stop.signal.aborted)) this.startLane();
    }
    this.clearTraps();
  }

  /** A lane for each part. */
  async spread(): Promise<Pod[]> {
    const lanes = Array.from({ length: PARTS }, () => this.startLane());
    await this.pass(5000);
    return lanes;
  }

  /** Until some parts have committed a window's results, and the slow lane's has not. */
  async leaveOneBehind(): Promise<{ lanes: Pod[]; slow: Pod }> {
    const lanes = await this.spread();
    // The lane with the source must be quick to close the window.
    const slow = lanes.find(
      ({ host }) =>
        !this.logged(new RegExp(`${host.name} assigned`))
          .at(-1)
          .includes(INPUT),
    );
    // It reads its results from the device after its last message.
    slow.device.delayMs = 3000;
    this.feed(30);
    await this.until('some results are out', () => this.output('out').length > 0);
    expect(slow.engine.metrics.snapshot().recordsOut ?? 0).toBe(0);
    return { lanes, slow };
  }

  output(topic: string): string[] {
    return this.broker.topics
      .get(topic)
      .flatMap((partition) => partition.read().map(({ value }) => String(value)));
  }

  async finish() {
    this.append({ key: 'last', text: '', ts: START_MS });
    const copies = this.rows.flatMap((row) =>
      [-1, 0].map((slides) => ({ ...row, start: 2000 * (Math.floor(row.ts / 2000) + slides) })),
    );
    const expected = copies.map(({ key, start, text }) => {
      const total = copies.filter((other) => other.key === key && other.start === start).length;
      return JSON.stringify({ key, window_start: start, window_end: start + 4000, text, total });
    });
    await this.until('every window is out', () => this.output('out').length >= expected.length);
    await this.until('the messages are deleted', () => this.messages.length === 0);
    await this.stopAll();
    expect(this.output('out').sort()).toEqual(expected.sort());
    for (const { device, hasEnded } of this.pods)
      if (hasEnded && !device.isLost) expect(device.liveBatches).toBe(0);
  }

  private append(row: object) {
    this.broker.topics.get(INPUT)[0].append({ value: Buffer.from(JSON.stringify(row)) }, this.time.nowMs);
  }
}

/** Keeps one part from its second superstep until the result is called. */
function holdBack(cluster: Cluster, index: number): () => void {
  let release = () => {};
  const released = new Promise<void>((resolve) => (release = resolve));
  cluster.hooks.beforeStep = (part, step) => (part.index === index && step === 2 ? released : undefined);
  return release;
}

const SEEDS = Array.from({ length: Number(process.env.OPERATOR_SEEDS ?? 6) }, (_, index) => index + 1);
const MOVES = [
  'lane added',
  'lane stopped',
  'lane killed',
  'store loses writes',
  'store loses writes as a lane dies',
];

test.each(SEEDS)('parts give each result once under faults (seed %i)', async (seed) => {
  const cluster = new Cluster(seed, [4, 3, 2][seed % 3]);
  cluster.startLane();
  cluster.startLane();
  await cluster.run(14, seed % 2 === 0 ? Object.keys(FAULTS) : MOVES);
  await cluster.finish();
});

test('lanes that wait for a part keep their place in the group, and go on with their other tasks', async () => {
  const cluster = new Cluster(1);
  await cluster.spread();
  const release = holdBack(cluster, 1);
  const assignments = cluster.logged(/assigned/).length;
  cluster.feed(30);
  await cluster.pass(5000);
  cluster.feed(10);
  await cluster.pass(5000);
  expect([cluster.output('copies').length, cluster.output('out')]).toEqual([40, []]);
  expect(cluster.logged(/assigned/)).toHaveLength(assignments);
  release();
  await cluster.finish();
});

test('a part writes its messages again if the store loses them while it waits', async () => {
  const cluster = new Cluster(2);
  await cluster.spread();
  const release = holdBack(cluster, 1);
  cluster.feed(30);
  await cluster.pass(1500);
  cluster.redis.loseLast(1500);
  release();
  await cluster.finish();
  expect(cluster.logged(/Redis has lost messages/)).not.toEqual([]);
});

test.each(['runs on', 'has restarted'])(
  'a part that has committed a window and %s redoes it for one that has not',
  async (fate) => {
    const cluster = new Cluster(3);
    const { lanes, slow } = await cluster.leaveOneBehind();
    for (const { host } of fate === 'runs on' ? [slow] : lanes) host.isDead = true;
    for (const [scope, objects] of cluster.redis.scopes) if (scope.endsWith(':messages')) objects.clear();
    cluster.startLane();
    await cluster.finish();
  },
);

test('a damaged message is written again', async () => {
  const cluster = new Cluster(4);
  await cluster.spread();
  const release = holdBack(cluster, 1);
  cluster.feed(30);
  await cluster.pass(3000);
  for (const [scope, objects] of cluster.redis.scopes)
    if (scope.endsWith(':messages')) for (const bytes of objects.values()) bytes[bytes.length - 1] ^= 1;
  release();
  await cluster.finish();
  expect(cluster.logged(/Its sender will write it again/)).not.toEqual([]);
});

test.each([1, 2, 5])(
  'parts that have got unequally far carry on from a savepoint at parallelism %i',
  async (maxParallelism) => {
    const cluster = new Cluster(maxParallelism);
    await cluster.leaveOneBehind();
    const savepointPath = await saveAndKill(cluster);
    cluster.feed(20);
    for (let lane = 0; lane < 2; lane++) cluster.startLane({ start: { savepointPath, maxParallelism } });
    await cluster.finish();
  },
);

test('a large message goes in pieces, and only to a part of the same version', async () => {
  const cluster = new Cluster(1);
  const bytes = Buffer.alloc(33 * 2 ** 20, 'abcdefg');
  const address = { instant: 1, problem: 0, step: 0, from: 0, to: 1 };
  const heard = new Map<string, Uint8Array>();
  cluster.spawn(async ({ services, stop: { signal } }) => {
    const incarnation = new Incarnation('job', {
      shufflePartitions: 2,
      sourceStarts: [],
      shuffleStarts: [],
    } as never);
    const mailboxOf = (partition: number, version: string) =>
      new StoreMailbox({ services, incarnation } as never, 'apply-1', partition, { count: 2, version });
    await mailboxOf(0, 'old').send(address, { kind: 'data', bytes }, signal);
    await Promise.all(
      ['old', 'new'].map(async (version) =>
        heard.set(version, (await mailboxOf(1, version).receive(address, signal)).bytes),
      ),
    );
  });
  await cluster.pass(2000);
  expect([cluster.messages.length, [...heard.keys()], bytes.equals(heard.get('old'))]).toEqual([
    3,
    ['old'],
    true,
  ]);
});
