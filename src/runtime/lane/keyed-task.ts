import { allOrFirstFault } from '../../data/attempts.js';
import { GStreamError } from '../../data/errors.js';
import { wideBytes } from '../../data/narrow-table.js';
import { valueAt } from '../../data/records.js';
import type { Arrival } from '../../operators/core/arrivals.js';
import { isWithinKey, KeyedOperator, type Progress } from '../../operators/core/keyed-operator.js';
import type { CheckpointStore } from '../../ports/checkpoint-store.js';
import type {
  CommittedOffset,
  FetchedPartition,
  FetchedRecords,
  OffsetRange,
  Position,
  TopicPartition,
} from '../../ports/log.js';
import { decodeNarrow, mostDecodedBytes } from '../../state/block.js';
import { CheckpointWriter } from '../../state/checkpoint-writer.js';
import { isKind } from '../../state/envelope.js';
import { groupsWithin } from '../../state/groups-within.js';
import { ALL_HASHES, divideRange } from '../../state/hash-range.js';
import { sequenceOf } from '../../state/manifest.js';
import { totalBytes } from '../../state/run.js';
import { nameOfStage, sendersOf, typesSentTo, type KeyedStage } from '../../topology/plan.js';
import { readBlockKey } from '../cluster/block-message.js';
import { decodeMetadata, encodeMetadata, type KeyedMetadata } from '../cluster/task-metadata.js';
import { nameOf } from '../cluster/topics.js';
import type { Dataflow } from '../dataflow/dataflow.js';
import { emptyState, restoreState, WAYS_OUT, type Restored } from './restore.js';
import { StoreMailbox } from './store-mailbox.js';
import type { LaneContext, Sealed, Task } from './task.js';
import { HeardWatermarks } from './watermarks.js';

/** A quiet task still commits a few times per settling period: to rewrite lost objects and move its anchor. */
const AUDITS_PER_SETTLING = 4;

export function isCommittedWithinKey(committed: CommittedOffset | undefined): boolean {
  return committed !== undefined && isWithinKey(decodeMetadata<KeyedMetadata>(committed).cursor);
}

/** Runs a stateful operator over one shuffle partition. */
export class KeyedTask implements Task {
  readonly topic: string;
  readonly partition: number;
  readonly operator: KeyedOperator;
  offset: number;
  records = 0;
  private readonly watermarks: HeardWatermarks;
  private progress: Progress;
  private readonly checkpoints: CheckpointWriter;
  private sealed: {
    readonly offset: number;
    readonly cursor: string;
    readonly outputMs: number;
    readonly atMs: number;
  };
  private purgedBefore = 0;
  private firedAtMs = -Infinity;
  /** Of the blocks that have come since then. */
  private gatheredBytes = 0;

  static async open(
    context: LaneContext,
    stage: KeyedStage,
    task: TopicPartition,
    committed: CommittedOffset | undefined,
  ): Promise<KeyedTask> {
    const start = context.incarnation.startOf(task) as Position;
    context.engine.metrics.watch?.advance('restore');
    if (!committed) return new KeyedTask(context, stage, task, emptyState(start), undefined);
    // The checkpoint lacks the rows of what all parts had committed by then, so this lane must know of that too.
    if (stage.operator.parts) await context.jobTopic.catchUp();
    const restored = await restoreState(context, stage, start, decodeMetadata<KeyedMetadata>(committed));
    context.engine.metrics.add('restores', 1);
    return new KeyedTask(context, stage, task, restored, committed);
  }

  private constructor(
    private readonly context: LaneContext,
    readonly stage: KeyedStage,
    { topic, partition }: TopicPartition,
    { offset, position, clockMs, senderWatermarksMs, shards, anchor }: Restored,
    public committed: CommittedOffset | undefined,
  ) {
    const { engine, services, settings, incarnation } = context;
    const metadata = committed && decodeMetadata<KeyedMetadata>(committed);
    [this.topic, this.partition, this.offset] = [topic, partition, offset];
    const senders = sendersOf(engine.plan, stage).map((stages) => stages.map(nameOfStage));
    this.watermarks = new HeardWatermarks(senders, senderWatermarksMs);
    this.progress = { watermarksMs: this.watermarks.leastMs, position, clockMs };
    this.operator = new KeyedOperator(stage.operator, {
      ...engine.sizes,
      memory: engine.memory,
      range: divideRange(ALL_HASHES, incarnation.record.shufflePartitions)[partition],
      shards,
      cursor: metadata?.cursor,
      firedRanges: incarnation.record.floors.filter(({ operator }) => operator === stage.id),
      mailbox: stage.operator.parts && new StoreMailbox(context, stage.id, partition, stage.operator.parts),
    });
    this.checkpoints = new CheckpointWriter(
      {
        ...services,
        store: services.store as CheckpointStore,
        metrics: engine.metrics,
        settleMs: settings.settleMs,
      },
      incarnation.checkpointScope(stage.id, partition),
      metadata ? sequenceOf(metadata.checkpoint) : 0,
      anchor,
    );
    this.sealed = this.standing();
  }

  /**
   * Whether it has lost a checkpoint, and is reading the shuffle again up to its commit. It emits and commits nothing
   * meanwhile.
   */
  get isRebuilding(): boolean {
    return this.offset < (this.committed?.offset ?? 0);
  }

  get stateBytes(): number {
    return totalBytes(this.operator.shards.flat().flatMap(({ runs }) => runs));
  }

  get hasDue(): boolean {
    return !this.isRebuilding && this.operator.isBehind(this.progress);
  }

  /**
   * Whether its next firing may wait for more rows, which then share its dispatches and round trips. It waits for at
   * most a commit interval, or half a chunk.
   */
  get mayGather(): boolean {
    const { engine, services, settings } = this.context;
    return (
      this.operator.cursor.round === undefined &&
      this.gatheredBytes < engine.memory.chunkBytes / 2 &&
      services.clock.nowMs() < this.firedAtMs + settings.commitIntervalMs
    );
  }

  /** Whether its cursor, here or as committed, stands in the way of a savepoint. */
  get blocksSavepoint(): boolean {
    return isWithinKey(this.operator.cursor) || isCommittedWithinKey(this.committed);
  }

  /**
   * Moves past about a batch of the fetched rows, and gives how many records to process. Narrow blocks can grow a hundred
   * times as they are decoded, so the fetch's own limit is not enough.
   */
  accept({ records, nextOffset }: FetchedPartition): number {
    let count = 0;
    for (let bytes = 0; count < records.count && bytes < this.context.engine.sizes.batchBytes; count++)
      bytes += mostDecodedBytes(valueAt(records, count) ?? new Uint8Array());
    this.offset = count < records.count ? records.offsetAt(count) : nextOffset;
    return count;
  }

  /** Takes the first `count` records. */
  async process(records: FetchedRecords, count: number): Promise<void> {
    const types = this.stage.operator.tables.map((_, input) => typesSentTo(this.stage, input));
    const isReplay = count > 0 && records.offsetAt(0) < (this.committed?.offset ?? 0);
    const arrivals: Arrival[] = [];
    let { position, clockMs } = this.progress;
    for (let index = 0; index < count; index++) {
      position = records.offsetAt(index);
      const message = valueAt(records, index) ?? new Uint8Array();
      const what = `The message at offset ${position} of ${nameOf(this)}`;
      if (isKind('watermarks', message)) {
        this.watermarks.hear(message, what);
        continue;
      }
      const { input, sentAtMs } = readBlockKey(records.keyAt(index), types.length, what);
      clockMs = Math.max(clockMs, sentAtMs);
      for (const table of decodeNarrow(message, types[input], what)) {
        this.records += table.rows;
        this.gatheredBytes += wideBytes(table);
        arrivals.push({ input, table, position, clockMs });
      }
    }
    await this.operator.process(arrivals, { isReplay });
    this.progress = { watermarksMs: this.watermarks.leastMs, position, clockMs };
  }

  /** Prepares the firings of as many tasks as there is memory for, so that they share their round trips. */
  static async prepareFirings(due: readonly KeyedTask[]): Promise<void> {
    if (!due[0].operator.canPrepare) return;
    const ready = due.filter(({ operator }) => operator.canPrepare);
    const [tasks] = groupsWithin(ready, due[0].context.engine.memory.workBytes, (task) => task.stepBytes);
    await allOrFirstFault(tasks.map(({ operator, progress }) => operator.prepare(progress)));
  }

  /** If it has parts, keeps their supersteps going in the background. */
  async solve(): Promise<void> {
    if (!this.isRebuilding) await this.operator.solve(this.progress);
  }

  fire(dataflow: Dataflow): Promise<void> {
    [this.firedAtMs, this.gatheredBytes] = [this.context.services.clock.nowMs(), 0];
    return dataflow.fire(this.stage, this.partition, this.operator, this.progress);
  }

  seal(): Sealed | undefined {
    const { topic, partition, offset, operator, checkpoints, sealed: before } = this;
    const now = this.standing();
    const isAuditDue = now.atMs - before.atMs >= this.context.settings.settleMs / AUDITS_PER_SETTLING;
    const isUnchanged = this.committed && now.offset === before.offset && now.cursor === before.cursor;
    if (this.isRebuilding || (isUnchanged && !isAuditDue)) return undefined;
    this.sealed = now;
    const { cursor } = operator;
    const { position, clockMs } = this.progress;
    const snapshot = checkpoints.snapshot(
      { offset, position, clockMs, senderWatermarksMs: this.watermarks.snapshot() },
      operator.shards,
    );
    const senders = this.context.incarnation.record.shufflePartitions;
    return {
      task: this,
      watermark:
        this.committed && now.outputMs === before.outputMs
          ? undefined
          : { partition, watermarkMs: now.outputMs, senders },
      prepare: async (hasOldPeer) => {
        await checkpoints.write(snapshot, { hasOldPeer });
        const metadata = encodeMetadata({
          checkpoint: snapshot.id,
          anchor: checkpoints.anchor?.id ?? null,
          cursor,
        });
        return { topic, partition, offset, metadata };
      },
      tidy: async () => {
        await checkpoints.sweep(snapshot);
        await this.purge();
      },
      release: () => snapshot.release(),
    };
  }

  onOutOfRange({ start, highWatermark }: OffsetRange): void {
    throw new GStreamError(
      'STATE_LOST',
      `Operator ${this.stage.id} needs ${nameOf(this)} from offset ${this.offset}, but that holds only offsets ${start} to ${highWatermark}. Nothing but GStream may delete from that topic. ${WAYS_OUT}`,
    );
  }

  release(): Promise<void> {
    return this.operator.release();
  }

  /** About the most that a step of its firing loads: a shard, which one key can make very large, or a few small ones. */
  private get stepBytes(): number {
    const shards = this.operator.shards.flat().map(({ runs }) => totalBytes(runs));
    return Math.max(Math.min(this.stateBytes, this.context.engine.memory.chunkBytes), ...shards);
  }

  private standing(): KeyedTask['sealed'] {
    const { offset, operator } = this;
    const atMs = this.context.services.clock.nowMs();
    return { offset, cursor: JSON.stringify(operator.cursor), outputMs: operator.outputWatermarkMs, atMs };
  }

  private async purge(): Promise<void> {
    const offset = this.checkpoints.anchor?.manifest.offset ?? 0;
    if (offset <= this.purgedBefore) return;
    await this.context.services.log.purge([{ topic: this.topic, partition: this.partition, offset }]);
    this.purgedBefore = offset;
  }
}
