import type { Batch } from '../compute/backend.js';
import type { PackedValues } from '../data/records.js';

export interface Rejection {
  /** The record's number, counted through all the chunks from 0. */
  readonly record: number;
  /** Why it cannot be decoded; undefined for a tombstone. */
  readonly reason: string | undefined;
}

export interface Decoded {
  /** The good records in order: the wanted columns, then a non-null `int32` with the record's number. */
  readonly batch: Batch;
  /** Every other record, in order. */
  readonly rejections: readonly Rejection[];
  /** How many records the GPU handed to the host decoder, bad ones included. */
  readonly hostDecoded: number;
}

export interface Decoder {
  /**
   * Fetches what `decode` will need for these values, and must come before it. It has no other effect, so it can
   * be tried again. Values are decoded before the next `prepare` that follows a `decode`.
   */
  prepare?(values: PackedValues): Promise<void>;
  /** The chunks are borrowed until this resolves. Together they span at most `maxBufferBytes / 4`. */
  decode(chunks: readonly PackedValues[]): Promise<Decoded>;
}
