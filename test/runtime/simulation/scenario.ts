import { deepStrictEqual, ok, strictEqual } from 'node:assert';
import type { Cursor } from '../../../src/operators/core/keyed-operator.js';
import type { CommittedOffset, TopicPartition } from '../../../src/ports/log.js';
import { unsealJson } from '../../../src/state/envelope.js';
import { runsOf, type Manifest } from '../../../src/state/manifest.js';
import type { Topics } from '../../../src/topology/kafka-endpoint.js';
import { jobOf, JOBS, OUT_OF_ORDER_MS, TUMBLING, type JobPair, type TimeOptions } from './jobs.js';
import { openEnds, withWatermarks, type Event, type Input, type Total } from './model.js';
import type { Partition } from './world/partition.js';
import { START_MS } from './world/timeline.js';
import { INPUT, World, type Pod, type WorldOptions } from './world/world.js';

export const GROUP = 'gstream.simulated.0';
export const FIRST_EVENT_MS = START_MS - 3_600_000;

const KEPT_CHECKPOINTS = 3;

export function isManifest(objectName: string): boolean {
  return objectName.split('-').length === 2;
}

export function manifestOf(bytes: Uint8Array): Manifest {
  return unsealJson('manifest', bytes, 'A manifest') as Manifest;
}

export interface ScenarioOptions extends Omit<WorldOptions, 'job'> {
  readonly pair?: JobPair;
  readonly eventTime?: TimeOptions;
  /** What the job reads. The input is every topic whose name begins with `INPUT`. */
  readonly topics?: Topics;
}

/** A world with a job, the input that it was given, and the checks of its output. */
export class Scenario extends World {
  /** Idleness or added partitions may make records late that their own partition would not. */
  latenessDependsOnTiming = false;
  eventTimeMs = FIRST_EVENT_MS;
  readonly readsPattern: boolean;
  private readonly pair: JobPair;
  private readonly seen = new Map<Partition, TopicPartition>();
  private readonly inputs: Input[][] = [];
  private readonly partitionsAtStart: number;
  private ids = 0;

  constructor({ pair = JOBS.tumbling, eventTime, topics, ...options }: ScenarioOptions = {}) {
    super({ ...options, job: jobOf(pair, eventTime, topics) });
    this.readsPattern = topics instanceof RegExp;
    this.pair = pair;
    this.partitionsAtStart = this.partitions.length;
  }

  /** Of all input topics, in the order that they were first seen here. */
  get partitions(): Partition[] {
    for (const [topic, all] of this.broker.topics) {
      if (topic.startsWith(INPUT)) all.forEach((log, partition) => this.seen.set(log, { topic, partition }));
    }
    return [...this.seen.keys()];
  }

  get shuffles(): Partition[] {
    return [...this.broker.topics].flatMap(([name, all]) => (name.includes('.window-') ? all : []));
  }

  /** With no topic, of one of `partitions`. */
  commitOf(partition: number, topic?: string): CommittedOffset | undefined {
    const task = topic === undefined ? this.seen.get(this.partitions[partition]) : { topic, partition };
    return task && this.broker.committedOffset(GROUP, task);
  }

  append(partition: number, input: Input): void {
    (this.inputs[partition] ??= []).push(input);
    const value = Buffer.from(typeof input === 'string' ? input : JSON.stringify(input));
    this.partitions[partition].append({ value }, this.time.nowMs);
  }

  event(partition: number, ts: number, key = 'a'): void {
    this.append(partition, { id: this.ids++, key, value: this.random.int(-20, 99), ts });
  }

  /** Events that move on in time, some out of order, some late, and a few records that do not decode. */
  feed(count: number, partitions = this.live): void {
    const { random } = this;
    for (let made = 0; made < count; made++) {
      const partition = random.pick(partitions);
      const behindMs = random.oneIn(6) ? random.int(0, 60) * 100 : 0;
      this.eventTimeMs += random.int(0, 2) * 100;
      if (random.oneIn(25)) this.append(partition, `broken ${this.ids++}`);
      else this.event(partition, this.eventTimeMs - behindMs, `key-${random.int(0, 15)}`);
    }
  }

  /** A steady trickle for this long. */
  async flow(durationMs: number): Promise<void> {
    for (let passedMs = 0; passedMs < durationMs; passedMs += 200) {
      this.feed(4);
      await this.pass(200);
    }
  }

  /** The committed records of a topic, sorted. */
  output(topic: string): string[] {
    const entries = (this.broker.topics.get(topic) ?? []).flatMap((partition) => partition.read());
    return entries.map(({ value }) => String(value)).sort();
  }

  /** Closes every window, waits for the job to go quiet, stops it, and holds its output to the model's. */
  async finish(): Promise<void> {
    for (const partition of this.live) this.event(partition, START_MS, 'last');
    await this.until('the input is read and every window has fired', () => this.isDone());
    await this.until('the shuffle is purged and the store swept', () => this.isTidy(), 30_000);
    await this.stopAll();
    for (const [topic, rows] of Object.entries(this.expected()))
      deepStrictEqual(this.output(topic), rows, `The topic ${topic} differs from the model's.`);
    for (const { host, device, services, hasEnded } of this.pods) {
      if (!hasEnded || device.isLost) continue;
      strictEqual(device.liveBatches, 0, `${host.name} leaked batches.`);
      strictEqual(services.log.liveFetches, 0, `${host.name} leaked fetches.`);
    }
  }

  private isDone(): boolean {
    const jobTopic = this.broker.topics.get('gstream.simulated.job')?.[0];
    jobTopic?.compact();
    const commits = (jobTopic?.read() ?? [])
      .filter(({ key, value }) => value && String(key).startsWith('commit/'))
      .map(({ value }) => JSON.parse(String(value)) as CommittedOffset);
    const isDone = ({ topic, partition, offset, metadata }: CommittedOffset): boolean =>
      topic.startsWith(INPUT)
        ? offset === this.broker.topics.get(topic)?.[partition].highWatermark
        : (JSON.parse(metadata) as { cursor: Cursor }).cursor.done.at >= START_MS - OUT_OF_ORDER_MS;
    return commits.filter(isDone).length === this.live.length + this.shuffles.length;
  }

  /** Those of `partitions` whose topic has not been deleted. */
  private get live(): number[] {
    const existing = new Set([...this.broker.topics.values()].flat());
    return this.partitions.flatMap((log, at) => (existing.has(log) ? [at] : []));
  }

  private isTidy(): boolean {
    const { shuffles, redis } = this;
    const isSwept = (objects: Map<string, Uint8Array>): boolean => {
      const manifests = [...objects].filter(([name]) => isManifest(name));
      const named = new Set(
        manifests.flatMap(([, bytes]) => runsOf(manifestOf(bytes)).map(({ name }) => name)),
      );
      return manifests.length <= KEPT_CHECKPOINTS && objects.size === manifests.length + named.size;
    };
    return (
      shuffles.every(({ start, highWatermark }) => start === highWatermark) &&
      [...redis.scopes.values()].every(isSwept)
    );
  }

  private expected(): Record<string, string[]> {
    const late = new Set(this.latenessDependsOnTiming ? this.output('late') : []);
    ok(this.pair.showsAllLateness || !this.latenessDependsOnTiming);
    const timed = this.inputs.flatMap((partition) => withWatermarks(partition, OUT_OF_ORDER_MS));
    const isLate = ({ id }: Event): boolean => late.has(JSON.stringify({ id }));
    const rows = timed.map((row) => (isLate(row) ? { ...row, watermarkMs: Infinity } : row));
    // Where a partition was added, its first watermark can also make rows late, and those are no dead letters.
    const dead = new Set(this.output('dead'));
    const idleLate = timed
      .filter((row) => isLate(row) && openEnds(row, TUMBLING).length > 0)
      .map(({ watermarkMs: _, ...event }) => JSON.stringify(event))
      .filter((record) => dead.has(record) || this.partitions.length === this.partitionsAtStart);
    const topics = Object.entries(this.pair.model(rows, START_MS - OUT_OF_ORDER_MS));
    return {
      ...Object.fromEntries(
        topics.map(([topic, all]) => [topic, all.map((row) => JSON.stringify(row)).sort()]),
      ),
      dead: [...this.inputs.flat().filter((input) => typeof input === 'string'), ...idleLate].sort(),
    };
  }
}

/** A job that one lane has run for long enough to have an anchor. */
export async function underWay(options?: ScenarioOptions): Promise<{ world: Scenario; lane: Pod }> {
  const world = new Scenario(options);
  const lane = world.startLane();
  await world.flow(3000);
  return { world, lane };
}

export function restoresOf({ engine }: Pod): number {
  return engine.metrics.snapshot().restores ?? 0;
}

/** The ends of the windows that have been written, in milliseconds after the first event. */
export function fired(world: Scenario): number[] {
  const ends = world.output('totals').map((row) => (JSON.parse(row) as Total).window_end - FIRST_EVENT_MS);
  return [...new Set(ends)].sort((a, b) => a - b);
}
