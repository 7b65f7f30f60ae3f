/**
 * A database is a store of rows outside Kafka, which jobs write to and look rows up in. Rows and keys cross this port
 * as JSON objects. A call fails with DATABASE_UNAVAILABLE (close the connection, and try a new one) or DATABASE_REFUSED.
 */
import type { RowType } from '../data/types.js';

/** What a job takes a table to be. */
export interface TableShape {
  readonly rowType: RowType;
  /** The fields that identify a row. A sink without any only appends. */
  readonly key: readonly string[];
}

export interface SinkRow {
  readonly offset: number;
  readonly key: Uint8Array | null;
  /** Null deletes the key's row. */
  readonly value: Uint8Array | null;
}

/** The rows of a stream from one offset up to another. A stream is any sequence of rows that has a name. */
export interface RowBatch {
  readonly stream: string;
  readonly from: number;
  readonly to: number;
  readonly rows: readonly SinkRow[];
}

export interface Refusal {
  readonly offset: number;
  readonly reason: string;
}

/** What the database remembers of a stream. */
export interface StoredOffset {
  /** All rows before it have been written or refused. */
  readonly offset: number;
  /** The refusals of the last batch. They are stored so that a crash before they are reported does not lose them. */
  readonly refusals: readonly Refusal[];
}

export interface DatabaseWriter {
  /** Creates the table or key for offsets, if it is missing. Opening a writer alone changes nothing. */
  prepare(): Promise<void>;
  storedOffset(stream: string): Promise<StoredOffset | undefined>;
  /** Does nothing if the stream has an offset. */
  beginStream(stream: string, offset: number): Promise<void>;
  /**
   * Writes the rows together with the offset `to`. Fails with FENCED unless the stored offset is `from`.
   * If `onRefusal` throws, neither that row nor a later one is written.
   */
  write(batch: RowBatch, onRefusal: (refusal: Refusal) => void): Promise<readonly Refusal[]>;
  endStream(stream: string): Promise<void>;
  /** Also ends a call that is under way. Never rejects. */
  close(): Promise<void>;
}

/** A key's rows, or why they cannot be read. */
export type Found = readonly string[] | { readonly reason: string };

/** The results are in the order of the keys, which differ from each other and hold no null. */
export type FindRows = (keys: readonly string[]) => Promise<Found[]>;

export interface DatabaseReader {
  readonly find: FindRows;
  close(): Promise<void>;
}
