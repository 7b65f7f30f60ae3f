/**
 * Takes batches through a job's steps, in the same way for lanes, scratch runs and tests.
 * - A *pipe* is a run of stateless steps, compiled into one program. Its rows go on to sinks, shuffles or further
 *   steps.
 * - A *chunk* is consecutive records of one partition or file. A batch is decoded from one or more.
 * - Every row carries *origin* columns, so that a row which fails can be traced to its record or key, the *culprit*.
 * - The *outbox* holds all output until the next commit.
 */
import type { Backend, Batch, Evaluation } from '../../compute/backend.js';
import { takeRows } from '../../compute/cpu/rows.js';
import { scoped } from '../../compute/scope.js';
import { columnReader, type Table } from '../../data/table.js';
import { INT32 } from '../../operators/core/input-row.js';
import { ROLES } from '../../operators/changes/old-rows.js';
import type { KeyedOperator, Progress } from '../../operators/core/keyed-operator.js';
import type { DeviceResult, HostResult, HostStep } from '../../operators/core/steps.js';
import type { Activity } from '../../ports/metrics.js';
import { recordCount } from '../../ports/records.js';
import { describeLocation, holds } from '../../topology/locations.js';
import {
  consumersOf,
  nameOfStage,
  stagesOf,
  type Consumer,
  type Host,
  type KeyedStage,
  type Pipe,
  type Plan,
  type Renumber,
  type Sink,
} from '../../topology/plan.js';
import { BadRecords } from './bad-records.js';
import type { Engine } from './engine.js';
import { LateRows, type LateServices } from './late-rows.js';
import { CopyCounter } from './copy-counter.js';
import type { Block, BlockLayout } from './cut-blocks.js';
import { KeyOrigins, type Origins } from './origins.js';
import { Outbox } from './outbox.js';
import { ShuffleWriter } from './shuffle-writer.js';
import { SinkWriter, type Topics } from './sink/sink-writer.js';

export interface ShuffleTransport {
  readonly partitions: number;
  send(to: KeyedStage, input: number, block: Block): void;
}

/** Runs batches through a job's stateless steps, to its outbox and its shuffles. */
export class Dataflow {
  readonly outbox = new Outbox();
  readonly badRecords: BadRecords;
  readonly lateRows: LateRows;
  private readonly backend: Backend;
  private readonly sinks: ReadonlyMap<Sink, SinkWriter>;
  private readonly shuffles: ReadonlyMap<KeyedStage, readonly ShuffleWriter[]>;
  private readonly copyCounters: ReadonlyMap<Renumber, CopyCounter>;

  constructor(
    private readonly engine: Engine,
    transport: ShuffleTransport,
    services: LateServices,
  ) {
    const { plan, memory, sizes, metrics } = engine;
    this.backend = memory.backend;
    this.badRecords = new BadRecords(plan, this.outbox, metrics);
    this.lateRows = new LateRows(engine, this.badRecords, services);
    if (plan.audit.isSensitive) this.backend.clearOnRelease?.();
    this.sinks = sinkWritersOf(plan);
    this.copyCounters = new Map(
      consumersOf(stagesOf(plan), 'renumber').map((step) => [step, new CopyCounter(this.backend)]),
    );
    const shuffles = consumersOf(stagesOf(plan), 'shuffle');
    const layoutOf = (stage: KeyedStage): BlockLayout => ({
      partitions: transport.partitions,
      blockBytes: sizes.blockBytes,
      keepsKeysWhole:
        stage.yields === 'weights' && shuffles.some(({ to, isWeighted }) => to === stage && isWeighted),
    });
    const writersTo = (stage: KeyedStage): ShuffleWriter[] =>
      stage.operator.tables.map(
        (table, input) =>
          new ShuffleWriter(this.backend, table, layoutOf(stage), memory.chunkBytes, (block) =>
            transport.send(stage, input, block),
          ),
      );
    this.shuffles = new Map(plan.keyed.map((stage) => [stage, writersTo(stage)]));
  }

  /** Registers the sinks' schemas. It can be tried again, and must have succeeded before any row comes. */
  async open(topics?: Topics): Promise<void> {
    const { registries } = this.engine;
    for (const sink of this.sinks.values()) {
      if (registries) await sink.register(registries);
      sink.useTopics(topics);
    }
  }

  async run(pipe: Pipe, input: Batch, origins: Origins, parameters?: readonly number[]): Promise<void> {
    await scoped(async (own) => {
      const { batch, counted, failures } = await this.backend.evaluate(input, pipe.program, parameters);
      own(batch);
      await this.lateRows.report({ pipe, input, parameters }, counted, origins);
      // The program's own reasons quote no values; those of a column may.
      const isValueFree = pipe.reasonColumn === undefined;
      this.reportFailures(
        withOwnReasons(withoutOldRows(failures, pipe), pipe),
        origins,
        pipe.originColumns,
        isValueFree,
      );
      if (batch.rows === 0) return;
      for (const consumer of pipe.consumers) await this.consume(consumer, batch, origins);
    });
  }

  reportFailures(
    failures: Evaluation['failures'],
    origins: Origins,
    originColumns: readonly number[],
    isValueFree = true,
  ): void {
    failures?.reasons.forEach((reason, row) =>
      this.badRecords.report(reason, () => origins.culprit(failures.rows, originColumns, row), {
        isValueFree,
      }),
    );
  }

  /** Emits one bounded piece of what is due in an operator. */
  async fire(
    stage: KeyedStage,
    partition: number,
    operator: KeyedOperator,
    progress: Progress,
  ): Promise<void> {
    const results = await operator.fire(progress);
    if (results) await scoped((own) => this.run(stage.root, own(results), new KeyOrigins(stage, partition)));
  }

  /** Sends what the shuffles hold back. A sender's watermark may follow only after this. */
  async flush(): Promise<void> {
    for (const writer of [...this.shuffles.values()].flat()) await writer.flush();
    this.lateRows.warn();
  }

  /** Forgets everything that has not been taken. */
  discard(): void {
    for (const writer of [...this.shuffles.values()].flat()) writer.release();
    this.outbox.take();
  }

  private async consume(consumer: Consumer, batch: Batch, origins: Origins): Promise<void> {
    const { backend } = this;
    switch (consumer.kind) {
      case 'pipe':
        return this.run(consumer, batch, origins);
      case 'shuffle': {
        const writer = (this.shuffles.get(consumer.to) as ShuffleWriter[])[consumer.input];
        this.engine.metrics.watch?.flow('shuffle', nameOfStage(consumer.to), batch.rows);
        return this.during('shuffle', () => writer.add(batch));
      }
      case 'host':
        return this.runOpaque(consumer, batch, origins);
      case 'expand':
        for await (const copies of backend.expand(batch, 0, this.engine.sizes.batchRows)) {
          await scoped((own) => this.run(consumer.next, own(copies), origins));
        }
        return;
      case 'renumber': {
        const counter = this.copyCounters.get(consumer) as CopyCounter;
        return scoped(async (own) => this.run(consumer.next, own(await counter.counted(batch)), origins));
      }
      case 'reduce':
        return scoped(async (own) =>
          this.run(consumer.next, own(await backend.aggregate(batch, consumer.reducers)), origins),
        );
      case 'sink':
        return this.write(consumer, batch, origins);
    }
  }

  private async write(sink: Sink, batch: Batch, origins: Origins): Promise<void> {
    const { metrics } = this.engine;
    const count = (rows: number): void => {
      metrics.add('recordsOut', rows);
      metrics.watch?.flow('sink', describeLocation(sink.location), rows);
    };
    if (holds(sink.location, 'nothing') && !this.engine.keepsAllRows) return count(batch.rows);
    const writer = this.sinks.get(sink) as SinkWriter;
    const outputs = await this.during('encode', () =>
      writer.encode(this.backend, batch, origins, this.badRecords, this.engine.sizes.minGpuSinkRows),
    );
    for (const output of outputs) {
      this.outbox.add(output);
      count(recordCount(output.records));
    }
  }

  private async during<T>(activity: Activity, work: () => Promise<T> | T): Promise<T> {
    const resume = this.engine.metrics.watch?.interrupt(activity);
    try {
      return await work();
    } finally {
      resume?.();
    }
  }

  private async *runOnHost(step: HostStep, input: Batch): AsyncIterable<DeviceResult> {
    const table = await this.backend.read(input);
    const find = this.engine.lookups?.get(step);
    const result = await this.during(find || step.name === 'lookup' ? 'lookup' : 'typescript', () =>
      step.run(table, find),
    );
    yield { batch: this.backend.upload(withProvenance(result)), failures: result.failures };
  }

  private async runOpaque(host: Host, batch: Batch, origins: Origins): Promise<void> {
    const { backend } = this;
    const { step, width, originColumns, next } = host;
    const columns = [...batch.types.keys()];
    await scoped(async (own) => {
      const input = own(backend.project(batch, columns.slice(0, width)));
      const carried = own(backend.project(batch, columns.slice(width)));
      const carriedOrigin = originColumns.map((column) => column - width);
      const pieces = 'dispatch' in step ? step.dispatch(backend, input) : this.runOnHost(step, input);
      for await (const { batch: results, failures } of pieces) {
        await scoped(async (ownPiece) => {
          ownPiece(results);
          if (failures.length > 0) {
            const table = await backend.read(carried);
            // A kernel can only choose among the reasons that it declares.
            const options = { isValueFree: 'dispatch' in step };
            for (const { row, reason } of failures)
              this.badRecords.report(reason, () => origins.culprit(table, carriedOrigin, row), options);
          }
          const joined = await backend.lookup(results, results.types.length - 2, carried);
          await this.run(next, ownPiece(joined), origins);
        });
      }
    }).catch((error: unknown) => this.badRecords.rethrow(error));
  }
}

/** An old row was reported when it was new. */
function withoutOldRows(failures: Evaluation['failures'], { roleColumn }: Pipe): Evaluation['failures'] {
  if (!failures || roleColumn === undefined) return failures;
  const roleAt = columnReader(failures.rows, roleColumn);
  const kept = [...failures.reasons.keys()].filter((row) => Number(roleAt(row)) !== ROLES.old);
  return {
    rows: takeRows(failures.rows, Uint32Array.from(kept)),
    reasons: kept.map((row) => failures.reasons[row]),
  };
}

function withOwnReasons(failures: Evaluation['failures'], { reasonColumn }: Pipe): Evaluation['failures'] {
  if (!failures || reasonColumn === undefined) return failures;
  const reasonAt = columnReader(failures.rows, reasonColumn);
  return {
    ...failures,
    reasons: failures.reasons.map((reason, row) => (reasonAt(row) as string | null) ?? reason),
  };
}

/** Appends each result's input row, and its number among that row's results. */
function withProvenance({ table, sourceRows }: HostResult): Table {
  const { rows } = table;
  const start = table.words.length;
  const words = new Uint32Array(start + 2 * rows);
  words.set(table.words);
  words.set(sourceRows, start);
  for (let row = 1; row < rows; row++) {
    if (sourceRows[row] === sourceRows[row - 1])
      words[start + rows + row] = words[start + rows + row - 1] + 1;
  }
  return { ...table, types: [...table.types, INT32, INT32], words };
}

export function sinkWritersOf(plan: Plan): Map<Sink, SinkWriter> {
  return new Map(consumersOf(stagesOf(plan), 'sink').map((sink) => [sink, new SinkWriter(sink)]));
}
