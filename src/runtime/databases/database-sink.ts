/**
 * A database cannot take part in Kafka's transaction. So a job on Kafka commits a database's rows to a *staging topic*,
 * like any other output, and *delivery* then copies them from there. The database stores each partition's offset
 * together with the rows, and takes a batch only if it follows the stored offset. That makes each row count once.
 */
import type { DatabaseAccessOf, DatabaseConnector } from '../../connectors/connector.js';
import type { DatabaseWriter, Refusal, RowBatch, SinkRow, TableShape } from '../../ports/database.js';
import { databaseAt, describeLocation, type Location } from '../../topology/locations.js';
import { consumersOf, nameOfStage, stagesOf, type Plan, type Sink } from '../../topology/plan.js';
import { BadRecords } from '../dataflow/bad-records.js';
import type { Engine } from '../dataflow/engine.js';
import { Outbox, type Output } from '../dataflow/outbox.js';
import { Reconnecting } from './reconnecting.js';

/** One for each table, as sinks that share a table are alike. */
export function databaseSinksOf(plan: Plan): Sink[] {
  const sinks = consumersOf(stagesOf(plan), 'sink').filter(({ location }) => databaseAt(location));
  return [...new Map(sinks.map((sink) => [describeLocation(sink.location), sink])).values()];
}

export function openWriter(
  { location, value, key }: Sink,
  accessOf?: DatabaseAccessOf,
): Promise<DatabaseWriter> {
  const database = databaseAt(location) as DatabaseConnector<Location>;
  const shape: TableShape = {
    rowType: value.rowType,
    key: key?.rowType.fields.map(({ name }) => name) ?? [],
  };
  return database.openWriter(location, shape, accessOf?.(database.flagPrefix) ?? {});
}

/** How errors and dead letters name a row that the database refused. */
export interface RowOrigins {
  readonly partition: number;
  originAt(offset: number): Readonly<Record<string, string | number>>;
}

/** A table's connection, and what becomes of the rows that it refuses. */
export class DatabaseSink {
  readonly name: string;
  readonly writer: Reconnecting<DatabaseWriter>;
  private readonly deadLetters = new Outbox();
  private readonly badRecords: BadRecords;

  constructor(
    private readonly engine: Engine,
    sink: Sink,
  ) {
    this.name = describeLocation(sink.location);
    const sender = stagesOf(engine.plan).find((stage) => consumersOf([stage], 'sink').includes(sink));
    const metrics = (sender && engine.metrics.watch?.metricsFor(nameOfStage(sender))) ?? engine.metrics;
    this.badRecords = new BadRecords(engine.plan, this.deadLetters, metrics);
    this.writer = new Reconnecting(
      () => openWriter(sink, engine.databaseAccessOf),
      (writer) => writer.prepare(),
    );
  }

  /** If bad records stop the job, the first refused row throws before the stored offset can pass it. */
  write(batch: RowBatch, origins: RowOrigins): Promise<readonly Refusal[]> {
    const stops = this.engine.plan.badRecords.kind === 'stop';
    return this.writer.use((writer) =>
      writer.write(batch, (refusal) => void (stops && this.report([refusal], batch.rows, origins))),
    );
  }

  /** Treats the refused ones among `rows` as bad records, and gives their dead letters. */
  report(refusals: readonly Refusal[], rows: readonly SinkRow[], origins: RowOrigins): Output[] {
    if (refusals.length === 0) return [];
    const reasons = new Map(refusals.map(({ offset, reason }) => [offset, reason]));
    for (const { offset, key, value } of rows.filter((row) => reasons.has(row.offset))) {
      this.badRecords.report(
        `${this.name} refused the ${value ? 'row' : 'delete'}: ${reasons.get(offset)}`,
        () => ({
          origin: origins.originAt(offset),
          partition: origins.partition,
          record: { key, value: value ?? (key as Uint8Array) },
        }),
      );
    }
    return this.deadLetters.take();
  }
}
