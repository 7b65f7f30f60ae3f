import { fileFramingOf } from '../../../connectors/file/framing.js';
import { LINES, type FileFraming } from '../../../connectors/file/line-framing.js';
import { openLineWriter, type LineWriter } from '../../../connectors/file/line-writer.js';
import { PartitionWriter } from '../../../connectors/file/partition-writer.js';
import { TableWriter } from '../../../connectors/file/table-writer.js';
import { partitionOfKey } from '../../../connectors/kafka/partitioner.js';
import { selectRecords, type PackedRecords } from '../../../data/packed-records.js';
import { packValues, type PackedValues } from '../../../data/records.js';
import type { Write } from '../../../ports/log.js';
import { isPacked, toMessages } from '../../../ports/records.js';
import { writtenTopicOf } from '../../../topology/database-sinks.js';
import { invalidJob } from '../../../topology/invalid-job.js';
import { describeLocation, holds, type Location } from '../../../topology/locations.js';
import { isPartitioned } from '../../../topology/partitioned-files.js';
import {
  consumersOf,
  destinationsOf,
  stagesOf,
  type Plan,
  type Sink,
  type Stage,
} from '../../../topology/plan.js';
import type { Output } from '../outbox.js';
import { addedValues, FinalTable } from './final-table.js';
import { inOrderFor, sortFieldsAt } from './sort-lines.js';

/** The outputs that go to Kafka. `partitionCounts` has each topic that they name. */
export function topicWrites(
  outputs: readonly Output[],
  partitionCounts: ReadonlyMap<string, number>,
  stagingJob?: string,
): Write[] {
  return outputs.flatMap(({ to, partition, records }): Write[] => {
    const topic = writtenTopicOf(to, stagingJob);
    if (topic === undefined) return [];
    const count = partitionCounts.get(topic) as number;
    if (partition !== 'byKey') return [{ topic, partition: partition % count, records }];
    if (!isPacked(records)) throw new Error('Only packed records are placed by their keys.');
    const { bytes, starts, lengths } = records.keys as PackedValues;
    const indexes = Array.from({ length: count }, (): number[] => []);
    for (let index = 0; index < records.count; index++)
      indexes[partitionOfKey(bytes, count, starts[index], starts[index] + lengths[index])].push(index);
    return indexes.flatMap((own, index) =>
      own.length > 0 ? [{ topic, partition: index, records: selectRecords(records, own) }] : [],
    );
  });
}

function isTable(location: Location): boolean {
  return location.kind === 'stdout' && location.asTable === true && process.stdout.isTTY;
}

/** Other sinks may write lines to the terminal that a table goes to. */
function writerNameOf(location: Location): string {
  return isTable(location) ? 'table' : describeLocation(location);
}

interface Destination {
  readonly location: Location;
  readonly framing: FileFraming;
}

/**
 * The files and stdout, by the names of their writers. Sinks may share one only if they would write the same header.
 */
function destinationsByWriter(plan: Plan): Map<string, Destination> {
  const sinks = consumersOf(stagesOf(plan), 'sink');
  const destinations = new Map<string, Destination>();
  for (const location of destinationsOf(plan)) {
    if (!holds(location, 'lines')) continue;
    const name = writerNameOf(location);
    const sharers = sinks.filter((sink) => sink.location === location);
    const framings = sharers.map(({ value }) => fileFramingOf(value.codec, value.rowType));
    const isForDeadLetters = plan.badRecords.kind === 'deadLetter' && plan.badRecords.location === location;
    for (const framing of isForDeadLetters ? [...framings, LINES] : framings) {
      if (destinations.get(name)?.framing.header.equals(framing.header) === false) {
        throw invalidJob(
          `Rows with different columns or formats go to ${name}, which can have one header. Give each its own file.`,
        );
      }
      destinations.set(name, { location, framing });
    }
  }
  return destinations;
}

/** Writes the outputs that go to files and stdout. A job that ends replaces its files; one on Kafka appends. */
export class FileDestinations {
  private readonly destinations: ReadonlyMap<string, Destination>;
  private readonly sinks: ReadonlyMap<Location, Sink>;
  private writers: Map<string, LineWriter> | undefined;
  /** By the sink's own location object, as two sinks may share a file. */
  private readonly finalTables = new Map<Location, FinalTable>();

  constructor(
    private readonly plan: Plan,
    private readonly mode: 'replace' | 'append',
  ) {
    this.destinations = destinationsByWriter(plan);
    this.sinks = new Map(consumersOf(stagesOf(plan), 'sink').map((sink) => [sink.location, sink]));
  }

  /** The first call opens the files, so a job that cannot read its input leaves the last run's output alone. */
  async write(outputs: readonly Output[]): Promise<void> {
    this.writers ??= await this.open();
    for (const { to, partition, records } of outputs) {
      if (!holds(to, 'lines')) continue;
      if (isPartitioned(to)) {
        await this.writerOf(to).write(records as PackedRecords);
      } else if (partition === 'byKey' && this.mode === 'replace') {
        const table = this.finalTables.get(to) ?? new FinalTable(this.sinks.get(to));
        this.finalTables.set(to, table);
        table.update(toMessages(records));
      } else if (isPacked(records) && !records.keys) {
        await this.writerOf(to).write(records);
      } else {
        await this.writerOf(to).write(packValues(addedValues(toMessages(records), this.sinks.get(to) ?? {})));
      }
    }
  }

  /** Once the input has ended. */
  async finish(): Promise<void> {
    // Each branch of a union has a table of its own, and those with one ORDER BY are sorted together.
    const results = new Map<object, { to: Location; lines: Uint8Array[] }>();
    for (const [to, { values }] of this.finalTables) {
      const result = sortFieldsAt(to) ?? to;
      results.set(result, { to, lines: [...(results.get(result)?.lines ?? []), ...values] });
    }
    for (const { to, lines } of results.values())
      await this.writerOf(to).write(packValues(await inOrderFor(to, lines)));
    for (const [, { marks }] of this.partitionWriters) await marks?.markAll();
  }

  /** Marks the partitions' folders that have become whole. All rows up to a stage's watermark must have been written. */
  async markFolders(nowMs: number, watermarkOf: (stage: Stage) => number): Promise<void> {
    if (this.mode === 'replace') return;
    for (const [name, { marks }] of this.partitionWriters) {
      if (!marks?.areOwed) continue;
      const writing = stagesOf(this.plan).filter((stage) =>
        consumersOf([stage], 'sink').some(({ location }) => writerNameOf(location) === name),
      );
      await marks.markDue({ nowMs, watermarkMs: Math.min(...writing.map(watermarkOf)) });
    }
  }

  /** For a lane that has been given tasks, whose last lane may have died before it marked their folders. */
  async adoptUnmarkedFolders(): Promise<void> {
    const hasMarks = ({ location }: Destination): boolean =>
      isPartitioned(location) && location.partitioning.mark !== undefined;
    if (![...this.destinations.values()].some(hasMarks)) return;
    await this.write([]);
    for (const [, writer] of this.partitionWriters) await writer.adoptUnmarked();
  }

  async close(): Promise<void> {
    for (const writer of this.writers?.values() ?? []) await writer.close();
  }

  private get partitionWriters(): [string, PartitionWriter][] {
    return [...(this.writers ?? [])].filter(
      (entry): entry is [string, PartitionWriter] => entry[1] instanceof PartitionWriter,
    );
  }

  private writerOf(location: Location): LineWriter {
    return this.writers?.get(writerNameOf(location)) as LineWriter;
  }

  private async open(): Promise<Map<string, LineWriter>> {
    const writers = new Map<string, LineWriter>();
    for (const [name, { location, framing }] of this.destinations) {
      if (isPartitioned(location)) {
        const { value } = this.sinks.get(location) as Sink;
        writers.set(name, await PartitionWriter.open(location, this.mode, value));
        continue;
      }
      const lines = await openLineWriter(
        location.kind === 'file' ? location.path : undefined,
        this.mode,
        framing,
      );
      writers.set(name, isTable(location) ? new TableWriter(lines) : lines);
    }
    return writers;
  }
}
