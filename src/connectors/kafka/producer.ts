import type { CommittedOffset, Generation, Producer, TopicPartition, Write } from '../../ports/log.js';
import { recordCount } from '../../ports/records.js';
import type { Admin } from './admin.js';
import type { BatchSender } from './batch-sender.js';
import { accept, type Cluster } from './cluster.js';
import type { Compression } from './compression/names.js';
import { brokerError, throwWorst, Unanswered, unavailable } from './faults.js';
import type { Leaders } from './leaders.js';
import type { Coordinated } from './protocol/admin.js';
import { Code } from './protocol/common.js';
import { partitionName } from './protocol/partitions.js';
import {
  addOffsetsRequest,
  addPartitionsRequest,
  commitOffsetsRequest,
  commitRequest,
  initProducerIdRequest,
  type PartitionBatch,
  type Transactor,
} from './protocol/transactions.js';
import type { PartitionAnswer, Request } from './protocol/request.js';
import { compressBatch } from './records/compressed-batches.js';
import { isCompressed, writeBatches } from './records/write-batches.js';

interface Services {
  readonly cluster: Cluster;
  readonly leaders: Leaders;
  readonly admin: Admin;
  readonly sender: BatchSender;
  readonly compressionOf: (topic: string) => Compression;
}

interface PartitionWrites extends TopicPartition {
  readonly records: Write['records'][];
}

export async function openProducer(
  services: Services,
  transactionalId: string,
  timeoutMs: number,
): Promise<Producer> {
  const { cluster } = services;
  const subject = { kind: 'transactional id', id: transactionalId } as const;
  const { producerId, epoch } = await cluster.retry(() =>
    cluster.askCoordinator(subject, initProducerIdRequest(transactionalId, timeoutMs), accept()),
  );
  return new KafkaProducer(services, subject, { transactionalId, producerId, epoch }, timeoutMs);
}

/** Sends run in order, and so do offset commits, side by side. A commit waits for both. */
class KafkaProducer implements Producer {
  private sends: Promise<unknown> = Promise.resolve();
  private offsetCommits: Promise<unknown> = Promise.resolve();
  /** The coordinator takes one change to a transaction at a time. */
  private enlistments: Promise<unknown> = Promise.resolve();
  private failure?: { readonly error: unknown };
  /** When the brokers will abort the open transaction. */
  private deadlineMs: number | undefined;
  private readonly enlistedPartitions = new Set<string>();
  private readonly enlistedGroups = new Set<string>();
  private readonly sequences = new Map<string, number>();
  private readonly batchLimits = new Map<string, number>();

  constructor(
    private readonly services: Services,
    private readonly subject: Coordinated,
    private readonly transactor: Transactor,
    private readonly timeoutMs: number,
  ) {}

  send(writes: readonly Write[]): Promise<void> {
    const partitions = groupWrites(writes);
    return (this.sends = this.after(this.sends, async () => {
      await this.learnBatchLimits(partitions);
      const deadlineMs = (this.deadlineMs ??= performance.now() + this.timeoutMs);
      const batches = partitions.map((partition) => this.encode(partition));
      const [queues] = await Promise.all([
        Promise.all(batches.map((queue) => this.compress(queue))),
        this.enlistPartitions(partitions),
      ]);
      await this.services.sender.send(this.transactor.transactionalId, queues, deadlineMs);
    }));
  }

  commitOffsets(generation: Generation, offsets: readonly CommittedOffset[]): Promise<void> {
    return (this.offsetCommits = this.after(this.offsetCommits, async () => {
      if (offsets.length === 0) return;
      await this.enlistGroup(generation.group);
      const request = commitOffsetsRequest(this.transactor, generation, offsets);
      await this.askAtMostOnce({ kind: 'group', id: generation.group }, request, (answers, resource) =>
        this.checkPartitions(request.apiName, answers, resource),
      );
    }));
  }

  commit(): Promise<void> {
    const earlier = Promise.all([this.sends, this.offsetCommits]);
    return (this.sends = this.offsetCommits =
      this.after(earlier, async () => {
        this.deadlineMs = undefined;
        if (this.enlistedPartitions.size + this.enlistedGroups.size === 0) return;
        await this.askAtMostOnce(this.subject, commitRequest(this.transactor), accept());
        this.enlistedPartitions.clear();
        this.enlistedGroups.clear();
      }));
  }

  /** Runs `work` after `earlier`. Once a call has failed, every later one fails with the same error. */
  private async after(earlier: Promise<unknown>, work: () => Promise<void>): Promise<void> {
    try {
      await earlier;
      if (this.failure) throw this.failure.error;
      this.services.cluster.closed.throwIfAborted();
      await work();
    } catch (error) {
      this.failure ??= { error };
      throw error;
    }
  }

  /**
   * Repeats a request only if it was turned down or never sent. A copy still on its way could otherwise
   * end the next transaction, or put old offsets into it.
   */
  private async askAtMostOnce<Response>(
    subject: Coordinated,
    request: Request<Response>,
    check: (response: Response, resource: string) => void,
  ): Promise<void> {
    const { cluster } = this.services;
    await cluster.retry(() =>
      cluster.askCoordinator(subject, request, check).catch((error: unknown) => {
        throw error instanceof Unanswered ? unavailable(error) : error;
      }),
    );
  }

  private async learnBatchLimits(partitions: readonly TopicPartition[]): Promise<void> {
    const topics = new Set(
      partitions.map(({ topic }) => topic).filter((topic) => !this.batchLimits.has(topic)),
    );
    await Promise.all(
      [...topics].map(async (topic) =>
        this.batchLimits.set(topic, await this.services.admin.maxBatchBytes(topic)),
      ),
    );
  }

  private encode({ topic, partition, records }: PartitionWrites): PartitionBatch[] {
    const name = partitionName({ topic, partition });
    const { batches, nextSequence } = writeBatches(records, {
      ...this.transactor,
      topic,
      maxBatchBytes: this.batchLimits.get(topic) as number,
      sequence: this.sequences.get(name) ?? 0,
      timeMs: Date.now(),
    });
    this.sequences.set(name, nextSequence);
    return batches.map((batch) => ({ topic, partition, batch }));
  }

  private compress(queue: readonly PartitionBatch[]): Promise<PartitionBatch[]> {
    const compression = this.services.compressionOf(queue[0].topic);
    return Promise.all(
      queue.map(async (item) =>
        isCompressed(item.batch) ? item : { ...item, batch: await compressBatch(item.batch, compression) },
      ),
    );
  }

  private checkPartitions(apiName: string, answers: readonly PartitionAnswer[], resource: string): void {
    const failed = answers.filter(({ errorCode }) => errorCode !== Code.NONE);
    // Partitions that were not attempted only follow the one that is at fault.
    const causes = failed.filter(({ errorCode }) => errorCode !== Code.OPERATION_NOT_ATTEMPTED);
    throwWorst(
      (causes.length > 0 ? causes : failed).map(({ topic, partition, errorCode }) => {
        const error = brokerError(errorCode, `${partitionName({ topic, partition })} under ${resource}`);
        return this.services.cluster.explain(error, apiName, { topic, 'transactional id': this.subject.id });
      }),
    );
  }

  private async enlistPartitions(partitions: readonly TopicPartition[]): Promise<void> {
    const added = partitions.filter((partition) => !this.enlistedPartitions.has(partitionName(partition)));
    if (added.length === 0) return;
    const { cluster, leaders } = this.services;
    let unknown: PartitionAnswer | undefined;
    await this.enlist(async () => {
      // The coordinator cannot tell a deleted topic from one that it has yet to hear of.
      if (unknown) await leaders.require(unknown.topic);
      await cluster.askCoordinator(
        this.subject,
        addPartitionsRequest(this.transactor, added),
        (answers, resource) => {
          unknown = answers.find(({ errorCode }) => errorCode === Code.UNKNOWN_TOPIC_OR_PARTITION);
          this.checkPartitions('AddPartitionsToTxn', answers, resource);
        },
      );
    });
    for (const partition of added) this.enlistedPartitions.add(partitionName(partition));
  }

  private async enlistGroup(group: string): Promise<void> {
    if (this.enlistedGroups.has(group)) return;
    const { cluster } = this.services;
    const request = addOffsetsRequest(this.transactor, group);
    await this.enlist(() =>
      cluster.askCoordinator(this.subject, request, (answer, resource) =>
        accept()(answer, `group "${group}" under ${resource}`),
      ),
    ).catch((error: unknown) => {
      throw cluster.explain(error, request.apiName, { group });
    });
    this.enlistedGroups.add(group);
  }

  private enlist(attempt: () => Promise<unknown>): Promise<unknown> {
    return (this.enlistments = this.enlistments.then(() => this.services.cluster.retry(attempt)));
  }
}

function groupWrites(writes: readonly Write[]): PartitionWrites[] {
  const byPartition = new Map<string, PartitionWrites>();
  for (const write of writes.filter(({ records }) => recordCount(records) > 0)) {
    const grouped = byPartition.get(partitionName(write)) ?? { ...write, records: [] };
    grouped.records.push(write.records);
    byPartition.set(partitionName(write), grouped);
  }
  return [...byPartition.values()];
}
