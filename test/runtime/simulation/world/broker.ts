import { GStreamError } from '../../../../src/data/errors.js';
import type { CommittedOffset, Generation, Message, TopicPartition } from '../../../../src/ports/log.js';
import { Group } from './group.js';
import type { Network, Server } from './host.js';
import { Partition, type Outcome } from './partition.js';

interface Transaction extends Outcome {
  readonly partitions: Set<Partition>;
  readonly offsets: Map<string, CommittedOffset>;
}

export interface ProducerId {
  readonly id: string;
  readonly epoch: number;
  readonly timeoutMs: number;
}

function keyOf(group: string, { topic, partition }: TopicPartition): string {
  return `${group} ${topic} ${partition}`;
}

/** A Kafka cluster's state and rules. Clients reach it through `SimulatedLog`. */
export class Broker implements Server {
  readonly downCode = 'LOG_UNAVAILABLE';
  isDown = false;
  readonly topics = new Map<string, Partition[]>();
  /** The most offsets that one fetch covers in a source or shuffle partition. */
  fetchOffsets = 8;
  private readonly groups = new Map<string, Group>();
  private readonly offsets = new Map<string, CommittedOffset>();
  private readonly expired = new Set<string>();
  private readonly epochs = new Map<string, number>();
  /** By transactional id, until all its markers are written. */
  private readonly transactions = new Map<string, Transaction>();

  constructor(
    private readonly network: Network,
    private readonly reach: (branch: string) => void,
  ) {}

  /** Creates the topic if need be. */
  growTopic(name: string, count: number): void {
    const partitions = this.topics.get(name) ?? [];
    while (partitions.length < count) partitions.push(new Partition());
    this.topics.set(name, partitions);
  }

  partition({ topic, partition }: TopicPartition): Partition {
    const found = this.topics.get(topic)?.[partition];
    if (!found) throw new GStreamError('TOPIC_MISSING', `There is no ${topic}/${partition}.`);
    return found;
  }

  group(name: string): Group {
    const group = this.groups.get(name) ?? new Group(this.network.time);
    this.groups.set(name, group);
    return group;
  }

  committedOffset(group: string, partition: TopicPartition, stable = false): CommittedOffset | undefined {
    const key = keyOf(group, partition);
    if (stable && [...this.transactions.values()].some(({ offsets }) => offsets.has(key)))
      throw new GStreamError('LOG_UNAVAILABLE', 'A commit is undecided.');
    if (stable && !this.offsets.has(key) && this.expired.has(key)) this.reach('job-topic fallback');
    return this.offsets.get(key);
  }

  /** As if the group had committed them. */
  setOffsets(group: string, offsets: readonly CommittedOffset[]): void {
    for (const offset of offsets) this.offsets.set(keyOf(group, offset), offset);
  }

  expireOffsets(group = ''): void {
    for (const key of [...this.offsets.keys()].filter((name) => name.startsWith(group))) {
      this.offsets.delete(key);
      this.expired.add(key);
    }
  }

  /** Fences the id's producer and settles its transaction. */
  newEpoch(id: string): number {
    const transaction = this.transactions.get(id);
    if (transaction?.state === 'open') transaction.state = 'aborted';
    if (transaction) this.complete(id, transaction);
    const epoch = (this.epochs.get(id) ?? 0) + 1;
    this.epochs.set(id, epoch);
    return epoch;
  }

  produce(producer: ProducerId, to: TopicPartition, messages: readonly Message[]): void {
    const transaction = this.transactionOf(producer);
    const partition = this.partition(to);
    transaction.partitions.add(partition);
    for (const message of messages) partition.append(message, this.network.time.nowMs, transaction);
  }

  commitOffsets(producer: ProducerId, generation: Generation, offsets: readonly CommittedOffset[]): void {
    const transaction = this.transactionOf(producer);
    this.checkGeneration(generation);
    for (const offset of offsets) transaction.offsets.set(keyOf(generation.group, offset), offset);
  }

  checkGeneration(generation: Generation): void {
    if (this.group(generation.group).isCurrent(generation)) return;
    this.reach('fenced commit');
    throw new GStreamError('FENCED', 'The generation has passed.');
  }

  /** As in Kafka, the reply does not wait for the markers, and they land in any order. */
  commit(producer: ProducerId): void {
    const { time, random } = this.network;
    const transaction = this.transactionOf(producer);
    transaction.state = 'committed';
    const spreadMs = random.oneIn(10) ? 300 : 10;
    for (const partition of transaction.partitions)
      time.after(random.int(0, spreadMs), () => partition.mark(transaction));
    time.after(spreadMs, () => this.complete(producer.id, transaction));
  }

  private transactionOf({ id, epoch, timeoutMs }: ProducerId): Transaction {
    if (epoch !== this.epochs.get(id)) throw new GStreamError('FENCED', 'The producer has been replaced.');
    const last = this.transactions.get(id);
    if (last?.state === 'open') return last;
    if (last) this.complete(id, last);
    const transaction: Transaction = { state: 'open', partitions: new Set(), offsets: new Map() };
    this.transactions.set(id, transaction);
    this.network.time.after(timeoutMs, () => {
      if (transaction.state !== 'open') return;
      this.reach('transaction timeout');
      this.newEpoch(id);
    });
    return transaction;
  }

  private complete(id: string, transaction: Transaction): void {
    if (this.transactions.get(id) !== transaction) return;
    this.transactions.delete(id);
    for (const partition of transaction.partitions) partition.mark(transaction);
    if (transaction.state !== 'committed') return;
    for (const [key, offset] of transaction.offsets) {
      this.offsets.set(key, offset);
      const { cursor } = JSON.parse(offset.metadata) as { cursor?: { round?: object } };
      if (cursor?.round) this.reach('mid-firing commit');
    }
  }
}
