import { GStreamError } from '../../../../src/data/errors.js';
import { packValues } from '../../../../src/data/records.js';
import type { JobLog, ProfiledMembership } from '../../../../src/ports/job-log.js';
import type * as port from '../../../../src/ports/log.js';
import { toMessages } from '../../../../src/ports/records.js';
import type { Broker } from './broker.js';
import type { Host } from './host.js';
import { SimulatedMembership } from './membership.js';

const topicIds = new WeakMap<object, string>();
let topicsSeen = 0;

/** One process's Kafka client. */
export class SimulatedLog implements JobLog {
  /** Fetches that were delivered and not yet released. */
  liveFetches = 0;

  constructor(
    private readonly broker: Broker,
    private readonly host: Host,
  ) {}

  partitionCount(topic: string): Promise<number | undefined> {
    return this.call('partitionCount', () => this.broker.topics.get(topic)?.length);
  }

  topicNames(): Promise<string[]> {
    return this.call('topicNames', () => [...this.broker.topics.keys()].sort());
  }

  topicIds(topics: readonly string[]): Promise<Map<string, string>> {
    const idOf = (topic: string): [string, string][] => {
      const partitions = this.broker.topics.get(topic);
      if (partitions && !topicIds.has(partitions)) topicIds.set(partitions, `id-${topicsSeen++}`);
      return partitions ? [[topic, topicIds.get(partitions) as string]] : [];
    };
    return this.call('topicIds', () => new Map(topics.flatMap(idOf)));
  }

  createTopic({ name, partitions }: port.TopicSpec): Promise<void> {
    return this.call('createTopic', () => {
      if (!this.broker.topics.has(name)) this.broker.growTopic(name, partitions);
    });
  }

  deleteTopic(topic: string): Promise<void> {
    return this.call('deleteTopic', () => void this.broker.topics.delete(topic));
  }

  offsetRanges(partitions: readonly port.TopicPartition[]): Promise<port.OffsetRange[]> {
    return this.call('offsetRanges', () => partitions.map((one) => this.broker.partition(one).range));
  }

  offsetsAtTime(partitions: readonly port.TopicPartition[], timeMs: number): Promise<number[]> {
    return this.call('offsetsAtTime', () =>
      partitions
        .map((one) => this.broker.partition(one))
        .map((log) => log.read().find(({ atMs }) => atMs >= timeMs)?.offset ?? log.stable),
    );
  }

  purge(before: readonly port.Position[]): Promise<void> {
    return this.call('purge', () => before.forEach((one) => this.broker.partition(one).purge(one.offset)));
  }

  async fetch(positions: readonly port.Position[], limits: port.FetchLimits): Promise<port.Fetch> {
    const isOutOfRange = (position: port.Position): boolean => {
      const { start, highWatermark } = this.broker.partition(position);
      return position.offset < start || position.offset > highWatermark;
    };
    const isReadable = (position: port.Position): boolean =>
      !isOutOfRange(position) && this.broker.partition(position).leaderlessUntilMs <= this.host.nowMs();
    // Simulated records never come to a large `minBytes`.
    const isReady =
      limits.minBytes <= 1 && positions.some((at) => at.offset < this.broker.partition(at).stable);
    if (!isReady && limits.maxWaitMs > 0) await this.host.sleep(limits.maxWaitMs);
    const fetched = await this.call('fetch', () => ({
      outOfRange: positions.filter(isOutOfRange),
      partitions: positions.filter(isReadable).map((at) => this.read(at)),
    }));
    this.liveFetches++;
    const release = (): void => {
      this.liveFetches--;
      // A real client reuses the buffers.
      for (const { records } of fetched.partitions) records.bytes.fill(0);
    };
    return { ...fetched, release };
  }

  committedOffsets(
    group: string,
    partitions: readonly port.TopicPartition[],
    { stable }: { readonly stable: boolean },
  ): Promise<(port.CommittedOffset | undefined)[]> {
    return this.call('committedOffsets', () =>
      partitions.map((one) => this.broker.committedOffset(group, one, stable)),
    );
  }

  groupSize(group: string): Promise<number> {
    return this.call('groupSize', () => this.broker.group(group).members.size);
  }

  deleteGroup(group: string): Promise<void> {
    return this.call('deleteGroup', () => this.broker.expireOffsets(`${group} `));
  }

  membership(spec: port.GroupSpec): ProfiledMembership {
    return new SimulatedMembership(this.broker, this.host, spec);
  }

  async producer(id: string, timeoutMs: number): Promise<port.Producer> {
    const { broker } = this;
    const producer = { id, timeoutMs, epoch: await this.call('producer', () => broker.newEpoch(id)) };
    let hasFailed = false;
    const call = async (name: string, handle: () => void): Promise<void> => {
      if (hasFailed) throw new GStreamError('FENCED', 'The producer was used after a failure.');
      await this.call(name, handle).catch((error: unknown) => {
        hasFailed = true;
        throw error;
      });
    };
    return {
      send: (writes) =>
        call('send', () => writes.forEach((to) => broker.produce(producer, to, toMessages(to.records)))),
      commitOffsets: (generation, offsets) =>
        call('commitOffsets', () => broker.commitOffsets(producer, generation, offsets)),
      commit: () => call('commit', () => broker.commit(producer)),
    };
  }

  close(): Promise<void> {
    return Promise.resolve();
  }

  private call<T>(name: string, handle: () => T): Promise<T> {
    return this.host.call(this.broker, name, handle);
  }

  private read({ topic, partition, offset }: port.Position): port.FetchedPartition {
    const log = this.broker.partition({ topic, partition });
    const span = topic.endsWith('.job') ? 64 : this.broker.fetchOffsets;
    const nextOffset = Math.max(offset, Math.min(log.stable, offset + span));
    const entries = log.read(offset, nextOffset);
    const { count, bytes, starts, lengths } = packValues(entries.map(({ value }) => value));
    const offsetAt = (index: number): number => entries[index].offset;
    const keyAt = (index: number): Uint8Array | null => entries[index].key ?? null;
    const records = {
      count,
      bytes,
      starts,
      lengths,
      offsetAt,
      keyAt,
      keys: () => packValues(entries.map(({ key }) => key ?? null)),
      headersAt: () => [],
      timestampAt: (index: number) => entries[index].atMs,
    };
    return { topic, partition, nextOffset, records, ...log.range };
  }
}
