import { END_OF_TIME, NO_WATERMARK } from '../data/time.js';
import type { Arrival } from '../operators/core/arrivals.js';
import type { OperatorPlan } from '../operators/core/definition.js';
import { KeyedOperator, type OperatorStart, type Progress } from '../operators/core/keyed-operator.js';
import type { FetchedRecords } from '../ports/log.js';
import { decodeNarrow } from '../state/block.js';
import { ALL_HASHES } from '../state/hash-range.js';
import { sendersOf, typesSentTo, type KeyedStage, type SourceStage, type Stage } from '../topology/plan.js';
import { Dataflow, type ShuffleTransport } from './dataflow/dataflow.js';
import type { Engine } from './dataflow/engine.js';
import { Ingest } from './dataflow/source/ingest.js';
import type { LateServices } from './dataflow/late-rows.js';
import type { SourceChunk } from './dataflow/origins.js';
import type { Topics } from './dataflow/sink/sink-writer.js';
import type { Output } from './dataflow/outbox.js';

interface LocalTask {
  readonly operator: KeyedOperator;
  readonly senders: readonly (readonly Stage[])[];
  readonly inbox: Arrival[];
}

export interface BoundedServices extends LateServices {
  /** Into how many blocks a shuffle's rows are cut by key. Default: 1. They all go to the stage's one task. */
  readonly blocksPerShuffle?: number;
  deliver(outputs: readonly Output[]): Promise<void>;
  createOperator?(plan: OperatorPlan, start: OperatorStart): KeyedOperator;
}

/**
 * A job's stages in one process, one task for each keyed stage, with shuffle blocks handed over in
 * memory. It takes no checkpoints: this is for input that ends.
 */
export class BoundedRun {
  private readonly dataflow: Dataflow;
  private readonly ingests: ReadonlyMap<SourceStage, Ingest>;
  private readonly tasks: ReadonlyMap<KeyedStage, LocalTask>;
  private readonly watermarksMs = new Map<Stage, number>();
  private position = 0;
  private clockMs = 0;

  constructor(
    private readonly engine: Engine,
    private readonly services: BoundedServices,
  ) {
    const { plan, memory, sizes } = engine;
    const transport: ShuffleTransport = {
      partitions: services.blocksPerShuffle ?? 1,
      send: (to, input, { bytes }) => {
        for (const table of decodeNarrow(bytes, typesSentTo(to, input), 'A new block'))
          this.tasks.get(to)?.inbox.push({ input, table, ...this.tick() });
      },
    };
    this.dataflow = new Dataflow(engine, transport, services);
    this.ingests = new Map(
      plan.sources.map((source) => [source, new Ingest(engine, source, this.dataflow, services.logger)]),
    );
    const start = {
      memory,
      range: ALL_HASHES,
      shards: undefined,
      cursor: undefined,
      firedRanges: [],
      ...sizes,
    };
    const create = (stage: KeyedStage): KeyedOperator =>
      services.createOperator?.(stage.operator, start) ?? new KeyedOperator(stage.operator, start);
    this.tasks = new Map(
      plan.keyed.map((stage) => [
        stage,
        { operator: create(stage), senders: sendersOf(plan, stage), inbox: [] },
      ]),
    );
  }

  /** Registers the sinks' schemas. It can be tried again. */
  open(topics?: Topics): Promise<void> {
    return this.dataflow.open(topics);
  }

  /** Fetches the schemas of records from Kafka, before they are processed. */
  prepare(source: SourceStage, records: FetchedRecords): Promise<void> {
    return (this.ingests.get(source) as Ingest).prepare(records);
  }

  async process(source: SourceStage, chunks: readonly SourceChunk[]): Promise<void> {
    await (this.ingests.get(source) as Ingest).process(chunks, this.services.clock.nowMs());
  }

  /**
   * Delivers all that follows from the input so far, given the least watermark of the source's partitions.
   * An operator emits nothing until each source that feeds it has advanced, so load a table before that.
   */
  async advance(source: SourceStage, watermarkMs: number): Promise<void> {
    this.watermarksMs.set(source, watermarkMs);
    await this.runStages(this.engine.plan.keyed);
    await this.flush();
  }

  /** Each time that output is delivered, the stage's rows up to this time have all been delivered. */
  watermarkOf(stage: Stage): number {
    return this.watermarksMs.get(stage) ?? NO_WATERMARK;
  }

  end(source: SourceStage): Promise<void> {
    return this.advance(source, END_OF_TIME);
  }

  async release(): Promise<void> {
    this.dataflow.lateRows.warn({ isLast: true });
    this.dataflow.discard();
    for (const { operator } of this.tasks.values()) await operator.release();
  }

  private tick(): { position: number; clockMs: number } {
    this.clockMs = Math.max(this.clockMs, this.services.clock.nowMs());
    return { position: this.position++, clockMs: this.clockMs };
  }

  private async runStages(stages: readonly KeyedStage[]): Promise<void> {
    for (const [index, stage] of stages.entries()) {
      const { operator, senders, inbox } = this.tasks.get(stage) as LocalTask;
      await this.dataflow.flush();
      await operator.process(inbox.splice(0));
      if (!senders.flat().every((sender) => this.watermarksMs.has(sender))) continue;
      const watermarksMs = senders.map((group) =>
        Math.min(...group.map((sender) => this.watermarksMs.get(sender) as number)),
      );
      const progress: Progress = { watermarksMs, ...this.tick() };
      while (operator.isBehind(progress)) {
        await this.dataflow.fire(stage, 0, operator, progress);
        if (this.dataflow.outbox.bytes >= this.engine.sizes.transactionBytes) await this.flush();
        // A long firing must not pile up in the inboxes after it.
        for (const later of stages.slice(index + 1)) {
          const task = this.tasks.get(later) as LocalTask;
          if (task.inbox.length > 0) await task.operator.process(task.inbox.splice(0));
        }
      }
      this.watermarksMs.set(stage, operator.outputWatermarkMs);
    }
  }

  private async flush(): Promise<void> {
    await this.engine.memory.backend.verify();
    await this.services.deliver(this.dataflow.outbox.take());
  }
}
