import { partitionKeyCodec, type Partitioning } from '../connectors/file/partition-folders.js';
import type { PartitionedFolder } from '../connectors/file/partition-writer.js';
import { describeType, type RowType } from '../data/types.js';
import type { CsvSettings } from '../formats/csv/options.js';
import type { Codec } from '../formats/format.js';
import { isParquet } from '../formats/parquet/parquet.js';
import type { RecordKey } from './endpoint-specs.js';
import { invalidJob } from './invalid-job.js';
import { can, describeLocation, type Location } from './locations.js';
import type { SinkNode } from './logical-plan.js';

export function isPartitioned(location: Location): location is Location & PartitionedFolder {
  return location.kind === 'file' && location.partitioning !== undefined;
}

/** The partition columns as a record's key. `codec` is that of the files. */
export function partitionKeyOf(
  partitioning: Partitioning,
  rowType: RowType,
  codec: Codec,
  timePrinterOf?: CsvSettings['timePrinterOf'],
): RecordKey {
  const fields = partitioning.columns;
  if (codec.changes) throw invalidJob(`Files of ${codec.name} cannot be partitioned.`);
  for (const name of fields) {
    const type = rowType.fields.find((field) => field.name === name)?.type;
    if (!type) {
      const names = rowType.fields.map((field) => field.name).join(', ');
      throw invalidJob(`There is no column "${name}" to partition by. The rows have: ${names}.`);
    }
    if (['row', 'array', 'map'].includes(type.kind))
      throw invalidJob(`A folder's name holds a plain value, but "${name}" is ${describeType(type)}.`);
  }
  if (fields.length === rowType.fields.length)
    throw invalidJob('No column is left for the files to hold. Partition by fewer.');
  return { fields, codec: partitionKeyCodec(partitioning, timePrinterOf) };
}

export function checkPartitionedSinks(
  sinks: readonly SinkNode[],
  sources: readonly Location[],
  destinations: readonly Location[],
): void {
  const layoutOf = (location: Location): string =>
    JSON.stringify(
      isPartitioned(location) && [
        location.partitioning,
        sinks.find(({ spec }) => spec.location === location)?.spec.codec.name,
      ],
    );
  for (const { spec, inputs } of sinks) {
    const { location } = spec;
    if (!isPartitioned(location)) continue;
    const where = describeLocation(location);
    if (inputs[0].changes !== 'append') {
      throw invalidJob(
        `The folder ${location.path} can only be appended to, and these rows update earlier ones. Aggregate by window, or write them to one file.`,
      );
    }
    if (
      location.partitioning.mark?.time &&
      !inputs[0].hasTime &&
      !sources.every((source) => can(source, 'end'))
    ) {
      throw invalidJob(
        `The trigger 'partition-time' marks the folders of ${where} by the watermark, and these rows have none. Select a column that has a WATERMARK, or use 'process-time'.`,
      );
    }
    const sharers = destinations.filter((other) => describeLocation(other) === where);
    if (new Set(sharers.map(layoutOf)).size > 1)
      throw invalidJob(
        `Two sinks write to ${where}, with different partitions or formats. Give each its own.`,
      );
    const schemas = sinks
      .filter((sink) => describeLocation(sink.spec.location) === where)
      .map(parquetSchemaOf);
    if (new Set(schemas).size > 1)
      throw invalidJob(
        `Two sinks write Parquet to ${where}, with different columns. Give each its own folder.`,
      );
  }
}

/** Undefined for the other formats, whose headers are compared when their files are opened. */
function parquetSchemaOf({
  spec: { codec, omitted = [] },
  inputs: [{ rowType }],
}: SinkNode): string | undefined {
  if (!isParquet(codec)) return undefined;
  const fields = rowType.fields.filter(({ name }) => !omitted.includes(name));
  return JSON.stringify(codec.schemaOf({ ...rowType, fields }));
}
