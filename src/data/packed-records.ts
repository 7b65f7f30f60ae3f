import { BLOB_HEAD_BYTES, cellCount, wordAt } from './blob.js';
import { TOMBSTONE, type PackedValues } from './records.js';

/** The size of a view, plus a word that says whether it is null. */
const FIELD_BYTES = 12;

/** Values, with the other parts of their records. A key of the length `TOMBSTONE` is no key. */
export interface PackedRecords extends PackedValues {
  readonly keys?: PackedValues;
  /** Each is the blob of a map of strings or bytes (see blob.ts), or `TOMBSTONE`. They may lie in any order. */
  readonly headers?: PackedValues;
  /** NaN for the time of sending. */
  readonly timesMs?: Float64Array;
}

/**
 * Gives `visit` the places of a record's header names and values in `headers.bytes`, by turns, with the length
 * `TOMBSTONE` for a null. Returns the number of headers.
 */
export function visitHeaders(
  { bytes, starts, lengths }: PackedValues,
  index: number,
  visit: (start: number, length: number) => void,
): number {
  const blob = starts[index];
  const count = cellCount(bytes, blob, Math.max(lengths[index], 0));
  for (let field = 0, at = blob + BLOB_HEAD_BYTES; field < 2 * count; field++, at += FIELD_BYTES)
    visit(blob + wordAt(bytes, at), wordAt(bytes, at + 8) === 0 ? TOMBSTONE : wordAt(bytes, at + 4));
  return count;
}

/** The records with these ascending numbers. They share their bytes with the whole. */
export function selectRecords(records: PackedRecords, indexes: readonly number[]): PackedRecords {
  if (indexes.length === records.count) return records;
  const count = indexes.length;
  const pick = <T extends Uint32Array | Int32Array | Float64Array>(from: T, to: T): T => {
    for (let at = 0; at < count; at++) to[at] = from[indexes[at]];
    return to;
  };
  const select = ({ bytes, starts, lengths }: PackedValues): PackedValues => ({
    count,
    bytes,
    starts: pick(starts, new Uint32Array(count)),
    lengths: pick(lengths, new Int32Array(count)),
  });
  const { keys, headers, timesMs } = records;
  return {
    ...select(records),
    keys: keys && select(keys),
    headers: headers && select(headers),
    timesMs: timesMs && pick(timesMs, new Float64Array(count)),
  };
}
