import { allOrFirstFault } from '../../data/attempts.js';
import { GStreamError } from '../../data/errors.js';
import type { Generation, Write } from '../../ports/log.js';
import { nameOfStage, stagesFedBy, stagesOf } from '../../topology/plan.js';
import { isTransient, persist } from '../cluster/services.js';
import { isRemade, topicIdsOf } from '../cluster/topic-ids.js';
import { partitionsOf } from '../cluster/topics.js';
import { topicWrites, type FileDestinations } from '../dataflow/sink/destinations.js';
import type { Output } from '../dataflow/outbox.js';
import { noticingFaults } from './noticing-faults.js';
import { SourceTask } from './source-task.js';
import type { LaneContext, Sealed } from './task.js';
import type { Transactions } from './transactions.js';
import { encodeWatermarks, encodeWatermarksV1 } from './watermark-message.js';

/** What one transaction holds. */
export interface Epoch {
  readonly sealed: readonly Sealed[];
  readonly outputs: readonly Output[];
  readonly outputBytes: number;
  /**
   * The generation under which the tasks' offsets were read. The broker refuses the commit if they have moved since.
   */
  readonly generation: Generation;
  readonly partitionCounts: ReadonlyMap<string, number>;
  /** Whether a pod of release 0.1.0 is in the group, and must be able to read what is sent. */
  readonly hasOldPeer: boolean;
}

/**
 * Commits epochs under one producer, one at a time, while the lane works on the next. The transaction
 * opens only when all is ready, so none stays open across a wait. After a failure nobody knows what was
 * committed: the lane must drop its state, and this committer with it.
 */
export class Committer {
  private inFlight: Promise<void> | undefined;
  private failure: { readonly error: unknown } | undefined;

  constructor(
    private readonly context: LaneContext,
    private readonly transactions: Transactions,
    private readonly files: FileDestinations,
    private readonly stop: AbortSignal,
  ) {}

  get isBusy(): boolean {
    return this.inFlight !== undefined;
  }

  get hasFailed(): boolean {
    return this.failure !== undefined;
  }

  /** Call `settle` first. */
  begin(epoch: Epoch): void {
    this.inFlight = this.commit(epoch)
      .finally(() => Promise.all(epoch.sealed.map(async (part) => part.release?.())))
      .catch((error: unknown) => {
        this.failure = { error };
        this.context.engine.metrics.watch?.commitFailed(error);
      })
      .finally(() => (this.inFlight = undefined));
  }

  /** Never rejects. */
  async whenIdle(): Promise<void> {
    await this.inFlight;
  }

  /** Waits for the commit in flight, and throws if any has failed. */
  async settle(): Promise<void> {
    await this.inFlight;
    if (this.failure) throw this.failure.error;
  }

  private async commit(epoch: Epoch): Promise<void> {
    const { sealed, outputs, outputBytes, generation, partitionCounts, hasOldPeer } = epoch;
    const { engine, services, jobTopic, incarnation } = this.context;
    engine.metrics.watch?.committing(outputBytes);
    const startedAtMs = services.clock.nowMs();
    const offsets = await persist(services, this.stop, () =>
      noticingFaults(engine.metrics.watch, allOrFirstFault(sealed.map((part) => part.prepare(hasOldPeer)))),
    );
    const checkpointMs = services.clock.nowMs() - startedAtMs;
    await allOrFirstFault([engine.memory.backend.verify(), this.checkTopicsUnchanged(sealed)]);
    // Files take no part in the transaction. Written first, they may repeat lines but never lack any.
    await this.files.write(outputs);
    const writes = [
      ...topicWrites(outputs, partitionCounts, engine.plan.name),
      ...this.watermarkWrites(sealed, hasOldPeer),
      jobTopic.commitWrite(offsets, incarnation.record.number),
    ];
    await this.transactions.commit(writes, generation, offsets);
    sealed.forEach(({ task }, index) => (task.committed = offsets[index]));
    engine.metrics.add('commits', 1);
    engine.metrics.watch?.committed(services.clock.nowMs() - startedAtMs, checkpointMs);
    await allOrFirstFault(sealed.map(async (part) => part.tidy?.())).catch((error: unknown) => {
      if (!isTransient(error)) throw error;
      services.logger.warn(
        { code: error.code },
        `${error.message} Old checkpoints stay until the next commit.`,
      );
    });
  }

  /**
   * A fetch names its topic but not the topic's id. Only a check after the fetch shows that the topic was not
   * recreated.
   */
  private async checkTopicsUnchanged(sealed: readonly Sealed[]): Promise<void> {
    const { engine, services } = this.context;
    const sources = sealed.flatMap(({ task }) => (task instanceof SourceTask && task.topicId ? [task] : []));
    const ids = await persist(services, this.stop, () =>
      noticingFaults(engine.metrics.watch, topicIdsOf(services.log, sources)),
    );
    const remade = sources.find((task) => isRemade(task, ids));
    // The lane then goes back to its last commit, and decides there whether it may go on.
    if (remade) throw new GStreamError('FENCED', `The topic ${remade.topic} was made again as it was read.`);
  }

  /** One message for each shuffle partition, after the blocks that it vouches for. */
  private watermarkWrites(sealed: readonly Sealed[], hasOldPeer: boolean): Write[] {
    const { engine, incarnation } = this.context;
    const encode = hasOldPeer ? encodeWatermarksV1 : encodeWatermarks;
    return stagesOf(engine.plan).flatMap((stage) => {
      const news = sealed.flatMap(({ task, watermark }) =>
        task.stage === stage && watermark ? [watermark] : [],
      );
      if (news.length === 0) return [];
      const value = encode({ stage: nameOfStage(stage), tasks: news });
      // With the transaction's marker, each takes two offsets.
      const offsets = 2 * incarnation.record.shufflePartitions;
      for (const to of stagesFedBy(stage)) engine.metrics.watch?.shuffled(nameOfStage(to), 0, offsets);
      const writes = stagesFedBy(stage)
        .flatMap(({ id }) => partitionsOf(incarnation.shuffleTopic(id), incarnation.record.shufflePartitions))
        .map((partition) => ({ ...partition, records: [{ value }] }));
      engine.metrics.add('shuffleBytes', value.length * writes.length);
      return writes;
    });
  }
}
