import { isDeepStrictEqual } from 'node:util';
import { expect } from 'vitest';
import { destinationsOf, topicsOf } from '../../src/topology/plan.js';
import { World, type WorldOptions } from '../runtime/simulation/world/world.js';
import {
  messageOf,
  recordedInputs,
  rowsOf,
  type Output,
  type Recording,
  type StoredPartition,
} from './recordings.js';

const SIZES = {
  batchBytes: 2 ** 20,
  batchRows: 1024,
  rowsPerFiring: 1024,
  blockBytes: 2 ** 16,
  transactionBytes: 2 ** 20,
};

/** A simulated cluster with the topics that the release's jobs read. */
export class ReleasedWorld extends World {
  constructor(options: WorldOptions) {
    super({ sizes: SIZES, deviceBytes: 2 ** 26, ...options });
    this.time.awaitsFiles = true;
    this.broker.fetchOffsets = 1000;
    for (const partition of recordedInputs()) this.loadPartition(partition);
  }

  /** Puts into Kafka and Redis what the release left there. */
  load({ group, offsets, jobTopic, shuffles, redis }: Recording): void {
    for (const partition of [jobTopic, ...shuffles]) this.loadPartition(partition);
    this.broker.setOffsets(group, offsets);
    for (const [key, fields] of Object.entries(redis)) {
      for (const [name, bytes] of Object.entries(fields))
        this.redis.put(key.slice('gstream:'.length), name, Buffer.from(bytes, 'base64'));
    }
  }

  /** Lets the job finish, and stops it. With what was written `before`, its rows must be those of `whole`. */
  async expectOutput(before: Output, whole: Output): Promise<void> {
    const isDone = () => isDeepStrictEqual(rowsOf(before, this.output()), rowsOf(whole));
    for (let waitedMs = 0; waitedMs < 30_000 && !isDone(); waitedMs += 1000) await this.pass(1000);
    await this.pass(1000);
    await this.stopAll();
    expect(rowsOf(before, this.output())).toEqual(rowsOf(whole));
  }

  output(): Output {
    const text = (bytes) => (bytes ? Buffer.from(bytes).toString() : null);
    return Object.fromEntries(
      topicsOf(destinationsOf(this.plan)).map((topic) => [
        topic.slice(this.plan.name.length + 1),
        this.broker.topics
          .get(topic)
          .flatMap((partition) => partition.read())
          .map(({ key, value }) => ({ key: text(key), value: text(value) })),
      ]),
    );
  }

  private loadPartition(stored: StoredPartition): void {
    this.broker.growTopic(stored.topic, stored.partition + 1);
    const partition = this.broker.partition(stored);
    for (const record of stored.records) {
      partition.highWatermark = record.offset;
      partition.append(messageOf(record), record.timestampMs);
    }
    [partition.start, partition.highWatermark] = [stored.start, stored.end];
  }
}
