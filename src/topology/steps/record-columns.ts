import type { RowShape } from '../../data/schema.js';
import { holdsSensitive } from '../../data/sensitive.js';
import { isChangeMetadata } from '../../formats/changes.js';
import { Format, keyCodecOf } from '../../formats/format.js';
import { METADATA_TYPES, sourceRowType, type Metadata, type SourceSpec } from '../endpoint-specs.js';
import type { Endpoint } from '../endpoints.js';
import { invalidJob } from '../invalid-job.js';
import { KafkaSource } from '../kafka-endpoint.js';

type Added = Pick<SourceSpec, 'keyRow' | 'metadata' | 'sensitive'>;

const KINDS = Object.keys(METADATA_TYPES).filter((kind) => kind !== 'processingTime');

/** The columns that `kafka()`'s third argument adds to a source's values. */
export function recordColumnsOf(
  source: Endpoint<RowShape>,
  { codec, valueType }: Pick<SourceSpec, 'codec' | 'valueType'>,
): Added {
  if (!(source instanceof KafkaSource)) return { metadata: [] };
  const { key, metadata: given = {} } = source.columns;
  const added = { keyRow: key && keyRowOf(key), metadata: metadataOf(given) };
  const ofChange = added.metadata.find(({ kind }) => isChangeMetadata(kind));
  if (ofChange && !codec.changes)
    throw invalidJob(
      `Only Debezium's formats have the metadata '${ofChange.kind}', and ${codec.name} is none.`,
    );
  const rowType = sourceRowType({ valueType, ...added });
  const names = rowType.fields.map(({ name }) => name);
  const repeated = names.find((name, at) => names.indexOf(name) < at);
  if (repeated !== undefined) {
    throw invalidJob(
      `The column "${repeated}" is in more than one of a record's value, key and metadata. Take it from one.`,
    );
  }
  // A key usually repeats some field, and nothing says which.
  const wholeKeys = added.metadata.filter(({ kind }) => kind === 'key' || kind === 'keyBytes');
  return { ...added, sensitive: holdsSensitive(rowType) ? wholeKeys.map(({ name }) => name) : [] };
}

function keyRowOf(format: Format<RowShape>): SourceSpec['keyRow'] {
  if (!(format instanceof Format) || !format.rowType) {
    throw invalidJob(
      "kafka()'s key takes a format with a row type, as in { key: json(t.row({ id: t.int64 })) }. For a plain string, use { metadata: { id: 'key' } }.",
    );
  }
  const { codec, rowType } = format;
  return { codec: keyCodecOf(codec), rowType };
}

function metadataOf(given: unknown): SourceSpec['metadata'] {
  if (typeof given !== 'object' || given === null || Array.isArray(given))
    throw invalidJob("kafka()'s metadata names each column, as in { metadata: { sentAt: 'timestamp' } }.");
  return Object.entries(given).map(([name, kind]) => {
    if (KINDS.includes(kind as string)) return { name, kind: kind as Metadata };
    throw invalidJob(`There is no metadata ${JSON.stringify(kind)}. A record has: ${KINDS.join(', ')}.`);
  });
}
