import type { RowType } from '../../data/types.js';
import { Format, keyCodecOf } from '../../formats/format.js';
import { json } from '../../formats/json/json.js';
import { invalidJob } from '../invalid-job.js';
import { sourceRowType, type RecordKey, type SourceSpec } from '../endpoint-specs.js';
import { holds } from '../locations.js';
import { RowReference } from '../row-reference.js';

export interface KeyOptions<K extends string> {
  /** The columns that a Kafka record's key holds. */
  readonly key: readonly K[];
  /** The key's format, without a row type. Default: `json()`. */
  readonly keyFormat?: Format<undefined>;
}

export function recordKey(rowType: RowType, { key, keyFormat }: KeyOptions<string>): RecordKey {
  const names: unknown = key;
  if (!Array.isArray(names) || names.length === 0 || new Set(names).size < names.length) {
    throw invalidJob("A key is a list of different columns, as in { key: ['id'] }.");
  }
  const row = new RowReference(rowType);
  return { fields: key.map((name) => row.scalar(name, 'A key').name), codec: keyCodec(keyFormat) };
}

/** The key's codec reads, from a tombstone's key, those of its fields that a value would have given. */
export function tableKey(source: Omit<SourceSpec, 'time'>, options: KeyOptions<string>): RecordKey {
  const { location, codec, valueType, keyRow } = source;
  const key = recordKey(sourceRowType(source), options);
  const isIn = (row: RowType | undefined): boolean =>
    row?.fields.some(({ name }) => key.fields.includes(name)) ?? false;
  if (holds(location, 'records') && isIn(valueType) && isIn(keyRow?.rowType)) {
    throw invalidJob(
      `The table's key (${key.fields.join(', ')}) is partly in the records' keys and partly in their values. Take all of it from the keys.`,
    );
  }
  if (options.keyFormat) return key;
  return { ...key, codec: keyRow?.codec ?? codec.changes?.keyCodec ?? key.codec };
}

export function keyCodec(format: Format<undefined> = json()): RecordKey['codec'] {
  if (format instanceof Format && !format.rowType) return keyCodecOf(format.codec);
  throw invalidJob("keyFormat takes json() or avro() without a row type: the key's columns give that.");
}
