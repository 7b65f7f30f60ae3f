import { GStreamError } from '../../data/errors.js';
import type { Assignment, Membership, Position, Producer } from '../../ports/log.js';
import { stagingTopicOf } from '../../topology/database-sinks.js';
import { topicsOf, type Sink } from '../../topology/plan.js';
import { assignPartitions } from '../cluster/assignor.js';
import { Backoff, isTransient } from '../cluster/services.js';
import { countPartitions } from '../cluster/topics.js';
import type { Output } from '../dataflow/outbox.js';
import { FileDestinations, topicWrites } from '../dataflow/sink/destinations.js';
import type { LaneContext } from '../lane/task.js';
import { DatabaseSink } from './database-sink.js';
import { StagedPartition } from './staged-partition.js';

const FETCH = { maxWaitMs: 250, minBytes: 1, maxBytesPerPartition: 2 ** 20 };
const REBALANCE_TIMEOUT_MS = 60_000;

/**
 * Copies one staging topic to its database, beside the lane's loop. The lanes share the topic's partitions through a
 * consumer group of the topic's name, so that adding or removing a sink does not disturb the job's own group.
 */
export class Delivery {
  private readonly topic: string;
  private readonly sink: DatabaseSink;
  private readonly membership: Membership;
  private readonly files: FileDestinations;
  private readonly halted = new AbortController();
  private producer: Producer | undefined;
  private assignment: Assignment | undefined;
  private partitions: readonly StagedPartition[] | undefined;
  private settling: { readonly sinceMs: number; readonly positions: readonly Position[] } | undefined;
  private stage: 'running' | 'askedToFinish' | 'finishing' = 'running';

  constructor(
    private readonly context: LaneContext,
    sink: Sink,
    private readonly laneTransactionalId: string,
  ) {
    const { engine, services, settings } = context;
    const topic = (this.topic = stagingTopicOf(engine.plan.name, sink.location));
    this.sink = new DatabaseSink(engine, sink);
    this.files = new FileDestinations(engine.plan, 'append');
    this.membership = services.log.membership({
      group: topic,
      protocol: 'gstream-delivery',
      topics: [topic],
      sessionTimeoutMs: settings.sessionTimeoutMs,
      rebalanceTimeoutMs: REBALANCE_TIMEOUT_MS,
      assign: async (members) => assignPartitions(members, await countPartitions(services.log, [topic])),
    });
  }

  /** Runs until it has finished or is halted. Rejects only with an error that no retry can cure. */
  async run(): Promise<void> {
    const { engine, services } = this.context;
    const { signal } = this.halted;
    const backoff = new Backoff(services);
    try {
      while (!signal.aborted) {
        try {
          if (await this.advance()) return;
          backoff.reset();
          engine.metrics.watch?.databaseAnswers(this.sink.name);
        } catch (error) {
          if (!isTransient(error)) throw error;
          this.partitions = this.settling = undefined;
          engine.metrics.watch?.fault(error, this.sink.name);
          if (!this.halted.signal.aborted) await backoff.after(error, signal);
        }
      }
      services.logger.warn(
        {},
        `Rows for ${this.sink.name} may still wait in the topic ${this.topic}. They are written when the job runs.`,
      );
    } finally {
      await this.halt();
      await this.files.close();
    }
  }

  /** Makes `run` end once all that the lane has committed so far is delivered, or is another lane's to deliver. */
  finish(): void {
    this.stage = 'askedToFinish';
  }

  async halt(): Promise<void> {
    this.halted.abort();
    await Promise.all([this.sink.writer.close(), this.membership.leave()]);
  }

  /** Gives whether it has finished. */
  private async advance(): Promise<boolean> {
    // A rebalance after the lane's last commit gives every partition to a lane that will see that commit.
    if (this.stage === 'askedToFinish') [this.stage, this.assignment] = ['finishing', undefined];
    if (!this.assignment || this.membership.mustRejoin) {
      const owned = this.assignment?.partitions ?? [];
      this.assignment = this.partitions = this.settling = undefined;
      this.assignment = await this.membership.join(owned);
    }
    const partitions = (this.partitions ??= await this.open(this.assignment));
    const { clock } = this.context.services;
    if (partitions.length === 0) {
      if (this.stage === 'running') await clock.sleep(FETCH.maxWaitMs, this.halted.signal);
    } else {
      await this.deliverNext(partitions);
      await this.purgeSettled(partitions);
    }
    return (
      this.stage === 'finishing' && partitions.every(({ offset, endWhenOpened }) => offset >= endWhenOpened)
    );
  }

  private async open({ partitions }: Assignment): Promise<StagedPartition[]> {
    const { services, settings } = this.context;
    const { log, logger } = services;
    if (partitions.length === 0) return [];
    await this.sink.writer.connect();
    // Opening the producer aborts any transaction of the dead lane that had its id. Reading the offsets would wait for
    // that.
    await this.openProducer();
    const topicId = (await log.topicIds([this.topic])).get(this.topic);
    const commits = await log.committedOffsets(this.topic, partitions, { stable: true });
    const ranges = await log.offsetRanges(partitions);
    const opened: StagedPartition[] = [];
    for (const [index, partition] of partitions.entries()) {
      const facts = { ...partition, ...ranges[index], topicId, committed: commits[index]?.offset };
      opened.push(await StagedPartition.open(this.sink, facts, settings, logger));
    }
    await this.commit(opened, []);
    return opened;
  }

  private async deliverNext(partitions: readonly StagedPartition[]): Promise<void> {
    const fetch = await this.context.services.log.fetch(partitions.map(positionOf), FETCH);
    try {
      if (fetch.outOfRange.length > 0)
        throw new GStreamError('FENCED', `The topic ${this.topic} was purged as it was read.`);
      const moved: StagedPartition[] = [];
      const deadLetters: Output[][] = [];
      for (const fetched of fetch.partitions) {
        const partition = partitions.find((own) => own.partition === fetched.partition) as StagedPartition;
        if (fetched.nextOffset <= partition.offset) continue;
        deadLetters.push(await partition.deliver(fetched));
        moved.push(partition);
      }
      if (moved.length > 0) await this.commit(moved, deadLetters.flat());
    } finally {
      fetch.release();
    }
  }

  private async openProducer(): Promise<Producer> {
    const { services, settings } = this.context;
    const id = `${this.laneTransactionalId}.${this.topic.split('.').at(-1)}`;
    return (this.producer ??= await services.log.producer(id, settings.transactionTimeoutMs));
  }

  /** The group's offsets show how far behind delivery is, and which refusals have been reported. */
  private async commit(
    partitions: readonly StagedPartition[],
    deadLetters: readonly Output[],
  ): Promise<void> {
    const producer = await this.openProducer();
    // A producer that has failed is of no more use.
    this.producer = undefined;
    if (deadLetters.length > 0) {
      await this.files.write(deadLetters);
      const counts = await countPartitions(this.context.services.log, topicsOf([deadLetters[0].to]));
      if (counts.size > 0) await producer.send(topicWrites(deadLetters, counts));
    }
    const offsets = partitions.map((partition) => ({ ...positionOf(partition), metadata: '' }));
    await producer.commitOffsets((this.assignment as Assignment).generation, offsets);
    await producer.commit();
    this.producer = producer;
  }

  /** Rows stay in the topic until the database has kept them for the settling time. */
  private async purgeSettled(partitions: readonly StagedPartition[]): Promise<void> {
    const { services, settings } = this.context;
    const nowMs = services.clock.nowMs();
    if (this.settling) {
      if (nowMs < this.settling.sinceMs + settings.settleMs) return;
      for (const partition of partitions) await partition.checkStillStored();
      await services.log.purge(this.settling.positions);
    }
    this.settling = { sinceMs: nowMs, positions: partitions.map(positionOf) };
  }
}

function positionOf({ topic, partition, offset }: Position): Position {
  return { topic, partition, offset };
}
