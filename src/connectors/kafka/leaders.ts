import { GStreamError } from '../../data/errors.js';
import type { TopicPartition } from '../../ports/log.js';
import { addressName, type Address } from '../address.js';
import type { Cluster } from './cluster.js';
import { brokerError, TransientFault, throwWorst } from './faults.js';
import { metadataRequest, type Metadata } from './protocol/admin.js';
import { Code } from './protocol/common.js';
import { partitionName } from './protocol/partitions.js';
import type { PartitionAnswer, Request } from './protocol/request.js';
import type { ConnectionPool } from './transport/connection-pool.js';

/** How long the brokers must report a known topic as missing, before we believe that it was deleted. */
const DELETION_GRACE_MS = 3000;

/** By partition; undefined while a partition has no leader. */
type TopicLeaders = readonly (Address | undefined)[];

export interface Question<Item, Answer> {
  request(items: readonly Item[]): Request<readonly Answer[]>;
  /** Error codes that count as answers. */
  readonly expected?: readonly number[];
  readonly connections?: ConnectionPool;
}

/** Knows which broker leads each partition, and puts questions to them. */
export class Leaders {
  private readonly byTopic = new Map<string, TopicLeaders>();
  /** The topics that we have seen. For one that is now reported missing, the time when that began. */
  private readonly seen = new Map<string, number | undefined>();

  constructor(private readonly cluster: Cluster) {}

  /** From fresh metadata; undefined if the topic does not exist. */
  async lookUp(topic: string): Promise<TopicLeaders | undefined> {
    this.byTopic.delete(topic);
    const metadata = await this.metadataKnowing(topic);
    if (!metadata) {
      this.confirmMissing(topic);
      return undefined;
    }
    const [{ topicErrorCode, partitionMetadata }] = metadata.topicMetadata;
    this.cluster.checkTopicCode('Metadata', topic, topicErrorCode);
    const leaders = partitionMetadata
      .toSorted((a, b) => a.partitionId - b.partitionId)
      .map(({ leader }) => metadata.brokers.find(({ nodeId }) => nodeId === leader));
    this.seen.set(topic, undefined);
    this.byTopic.set(topic, leaders);
    return leaders;
  }

  /** From fresh metadata. Fails if the topic does not exist. */
  async require(topic: string): Promise<TopicLeaders> {
    const leaders = await this.lookUp(topic);
    if (leaders) return leaders;
    const remedy = 'Create it, or check its name and --brokers.';
    throw new GStreamError('TOPIC_MISSING', `The Kafka topic "${topic}" does not exist. ${remedy}`);
  }

  /** For a topic that we have deleted ourselves. */
  forget(topic: string): void {
    this.byTopic.delete(topic);
    this.seen.delete(topic);
  }

  /** What any one broker says. */
  metadata(topic?: string): Promise<Metadata> {
    return this.cluster.withAnyBroker(async (address) => {
      const metadata = await this.cluster.connections.send(address, metadataRequest(topic));
      if (metadata.brokers.length === 0)
        throw new TransientFault(`${addressName(address)} is still starting`);
      this.cluster.learnBrokers(metadata.brokers);
      return metadata;
    });
  }

  /** Asks all the leaders at once. Adds to `answers`, by partition name, and returns what went wrong. */
  async askOnce<Item extends TopicPartition, Answer extends PartitionAnswer>(
    items: readonly Item[],
    question: Question<Item, Answer>,
    answers: Map<string, Answer>,
  ): Promise<unknown[]> {
    const { expected = [], connections = this.cluster.connections } = question;
    const faults: unknown[] = [];
    const ask = async ({ leader, led }: { leader: Address; led: Item[] }): Promise<void> => {
      const request = question.request(led);
      for (const answer of await connections.send(leader, request)) {
        const name = partitionName(answer);
        if (answer.errorCode === Code.NONE || expected.includes(answer.errorCode)) answers.set(name, answer);
        else faults.push(this.cluster.explain(brokerError(answer.errorCode, name), request.apiName, answer));
      }
    };
    const shares = await this.shareOut(items, faults);
    await Promise.all(shares.map((share) => ask(share).catch((fault: unknown) => faults.push(fault))));
    for (const item of items.filter((item) => !answers.has(partitionName(item)))) {
      this.byTopic.delete(item.topic);
      faults.push(new TransientFault(`${partitionName(item)} has no leader`));
    }
    return faults;
  }

  /** Asks until every item has its answer. An item that has one is not sent again. */
  async ask<Item extends TopicPartition, Answer extends PartitionAnswer>(
    items: readonly Item[],
    question: Question<Item, Answer>,
  ): Promise<Answer[]> {
    const distinct = [...new Map(items.map((item) => [partitionName(item), item])).values()];
    const answers = new Map<string, Answer>();
    await this.cluster.retry(async () => {
      const open = distinct.filter((item) => !answers.has(partitionName(item)));
      throwWorst(await this.askOnce(open, question, answers));
    });
    return items.map((item) => answers.get(partitionName(item)) as Answer);
  }

  private async shareOut<Item extends TopicPartition>(
    items: readonly Item[],
    faults: unknown[],
  ): Promise<{ leader: Address; led: Item[] }[]> {
    const byTopic = new Map<string, TopicLeaders>();
    await Promise.all(
      [...new Set(items.map(({ topic }) => topic))].map(async (topic) => {
        try {
          byTopic.set(topic, this.byTopic.get(topic) ?? (await this.require(topic)));
        } catch (fault) {
          faults.push(fault);
        }
      }),
    );
    const shares = new Map<string, { leader: Address; led: Item[] }>();
    for (const item of items) {
      const leader = byTopic.get(item.topic)?.[item.partition];
      if (!leader) continue;
      const share = shares.get(addressName(leader)) ?? { leader, led: [] };
      share.led.push(item);
      shares.set(addressName(leader), share);
    }
    return [...shares.values()];
  }

  /** One broker may be behind the others, so all are asked before a topic counts as unknown. */
  private async metadataKnowing(topic: string): Promise<Metadata | undefined> {
    const knows = ({ topicMetadata }: Metadata): boolean =>
      topicMetadata[0].topicErrorCode !== Code.UNKNOWN_TOPIC_OR_PARTITION;
    const first = await this.metadata(topic);
    if (knows(first)) return first;
    const others = await Promise.allSettled(
      first.brokers.map((broker) => this.cluster.connections.send(broker, metadataRequest(topic))),
    );
    return others.flatMap((other) => (other.status === 'fulfilled' ? [other.value] : [])).find(knows);
  }

  private confirmMissing(topic: string): void {
    if (!this.seen.has(topic)) return;
    const deniedSinceMs = this.seen.get(topic) ?? performance.now();
    this.seen.set(topic, deniedSinceMs);
    if (performance.now() - deniedSinceMs < DELETION_GRACE_MS) {
      throw new TransientFault(`the brokers do not know topic "${topic}" just now`);
    }
  }
}
