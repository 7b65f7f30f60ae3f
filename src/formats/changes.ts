import type { PackedValues } from '../data/records.js';
import { plain, type RowType } from '../data/types.js';
import type { Decoded, Decoder, Rejection } from './decoder.js';

/** The metadata of a change. A tombstone has none. */
export const CHANGE_METADATA_TYPES = {
  changeTime: plain('timestamp', true),
  captureTime: plain('timestamp', true),
  sourceDatabase: plain('string', true),
  sourceSchema: plain('string', true),
  sourceTable: plain('string', true),
} as const;

export type ChangeMetadata = keyof typeof CHANGE_METADATA_TYPES;

/**
 * Further facts that the engine asks for in order to apply a truncate. If it does not ask, a truncate is a bad record.
 */
export const TRUNCATION_TYPES = { isTruncate: plain('boolean'), logPosition: plain('int64', true) } as const;

export type ChangeFact = ChangeMetadata | keyof typeof TRUNCATION_TYPES;

export function isChangeFact(kind: string): kind is ChangeFact {
  return isChangeMetadata(kind) || Object.hasOwn(TRUNCATION_TYPES, kind);
}

export function isChangeMetadata(kind: string): kind is ChangeMetadata {
  return Object.hasOwn(CHANGE_METADATA_TYPES, kind);
}

export interface ChangeRequest {
  readonly rowType: RowType;
  /** Ascending indexes into `flatten(rowType)`. */
  readonly wanted: readonly number[];
  /** Those of `wanted` that tell one row from another. */
  readonly keyColumns: readonly number[];
  readonly metadata: readonly ChangeFact[];
  /** The table has no key, so an update or a delete must give the whole row that it takes away. */
  readonly isKeyless?: boolean;
  /** Whether a placeholder is passed on for a later step to fill. Otherwise its record is bad. */
  readonly keepsPlaceholders?: boolean;
}

export interface ChangeRejection extends Rejection {
  /** The job has asked to pass over such records. */
  readonly isSkipped?: boolean;
  /** It is a delete with no old row. The record's key may still say which row it deletes. */
  readonly isDeleteOfKey?: boolean;
}

/**
 * The batch has the wanted columns, the record's number, whether the row is live, then the metadata. A delete
 * has only its key columns and metadata, unless the table is keyless.
 */
export interface DecodedChanges extends Decoded {
  readonly rejections: readonly ChangeRejection[];
  /** The records that delete a row. */
  readonly deletes: readonly number[];
  /** The records that change a row's key, or update a keyless table, and so give two rows: a delete, then the new row. */
  readonly moves: readonly number[];
}

export interface ChangeDecoder extends Decoder {
  decode(chunks: readonly PackedValues[]): Promise<DecodedChanges>;
}
