/**
 * A *backend* holds batches of rows and computes with them: on the GPU, or in typed arrays on the CPU. Its operations,
 * such as sort, aggregate and search, are the *primitives* that all operators are written in. A batch is *owned* by
 * whoever must release it, and *borrowed* by anyone else. A *scope* releases the batches that it owns when it ends.
 */
import type { NarrowTable } from '../data/narrow-table.js';
import type { Table } from '../data/table.js';
import type { ColumnType } from '../data/types.js';
import type { Program } from '../expressions/program.js';

/** Immutable rows that a backend holds. Whoever receives one from a primitive must release it, once. */
export interface Batch {
  readonly types: readonly ColumnType[];
  readonly rows: number;
  /** The size of its planes and of its heap, which other batches may share. */
  readonly bytes: number;
  release(): void;
}

export interface Evaluation {
  /** The outputs of the rows that passed every step, in order. */
  readonly batch: Batch;
  /** How many rows the `counted` filters dropped. */
  readonly counted: number;
  /** The input rows that failed, in order, each with a reason that names the expression. */
  readonly failures?: { readonly rows: Table; readonly reasons: readonly string[] };
}

/**
 * Folds a column's values, ignoring nulls; null if there are none. The result has the column's type.
 * `sum` takes `int64`, `int128` or `int192` (the caller picks one too wide to overflow) or `float64`.
 * `min` and `max` take any type: strings by their bytes, floats with -0 below 0 and NaN above all.
 * `tie` columns follow a `min` or `max` and extend its comparison (nulls least): all come from one row.
 * Where the `min` or `max` is null, so are they, or zero if they cannot be.
 */
export type Reducer = 'sum' | 'min' | 'max' | 'tie';

/** Values order as for `min` and `max`. Nulls are the least, unless `nullsGreatest`. */
export interface SortKey {
  readonly column: number;
  readonly descending?: boolean;
  readonly nullsGreatest?: boolean;
}

/** A column of one batch, and the column of another to compare it with. */
export type ColumnPair = readonly [number, number];

export type Side = 'left' | 'right';

/** Some rows of a batch, by their numbers. */
export interface Selection<Rows = Batch> {
  readonly batch: Rows;
  readonly numbers: Uint32Array;
}

/** How each row of some keys names a range of sorted rows. Pairs are as in `search`, and both ends are included. */
export interface RangeEnds {
  readonly least: readonly ColumnPair[];
  readonly greatest: readonly ColumnPair[];
}

export interface RangeSearch<Rows = Batch> {
  readonly keys: Rows;
  readonly sorted: Rows;
}

/** Range `i` has the rows from `starts[i]` up to `ends[i]`. Ranges may overlap, and be in any order. */
export interface RowRanges {
  readonly starts: Uint32Array;
  readonly ends: Uint32Array;
}

export type SemiJoinType = 'semi' | 'anti';

export interface RunningMaxSpec {
  /** A `timestamp` column. Nulls, and values above `ceilingMs`, do not count. */
  readonly column: number;
  readonly ceilingMs: number;
  /**
   * Consecutive ranges that cover the batch. The maximum starts afresh from each one's seed. A range may have no rows.
   */
  readonly segments: readonly { readonly rows: number; readonly seedMs: number }[];
}

/**
 * The columnar primitives that operators are written in. Both backends give the same rows in the same
 * order, up to rounding in float sums. Arguments are borrowed, and may be released as soon as the call
 * has returned or resolved. Every primitive takes an empty batch.
 */
export interface Backend {
  readonly kind: 'gpu' | 'cpu';
  /** The most bytes that a batch's planes, or its heap, may take. More is LIMIT_EXCEEDED. */
  readonly maxBufferBytes: number;
  /** Batches not yet released. */
  readonly liveBatches: number;

  upload(table: Table): Batch;
  /** The table's heap holds only bytes that its rows use. */
  read(batch: Batch): Promise<Table>;
  /** Like `read`, for a reader that copies anyway: the table is valid only during the call. */
  lend<T>(batch: Batch, use: (table: Table) => T): Promise<T>;
  /** Likewise, with narrow planes. */
  lendNarrow<T>(batch: Batch, use: (table: NarrowTable) => T): Promise<T>;
  /** A copy of the rows of one or more tables, in their order. */
  uploadNarrow(tables: readonly NarrowTable[]): Batch;
  /** The rows from `start` up to `end`. May keep the whole batch's memory alive. */
  slice(batch: Batch, start: number, end: number): Batch;
  /** A tight copy of one or more batches or selections of the same types, sharing no memory with them. */
  concat(parts: readonly (Batch | Selection)[]): Promise<Batch>;
  /** `parameters` are safe integers. */
  evaluate(batch: Batch, program: Program, parameters?: readonly number[]): Promise<Evaluation>;
  /**
   * One row per distinct key, in order of first appearance. The last `reducers.length` columns are
   * reduced and all before them are the key, compared in full; nulls are equal.
   */
  aggregate(batch: Batch, reducers: readonly Reducer[]): Promise<Batch>;
  /**
   * Stably reorders rows into `boundaries.length + 1` parts by a non-null `int32` column: a row goes to
   * the part numbered by how many of the ascending boundaries are at or below its value.
   */
  partition(
    batch: Batch,
    column: number,
    boundaries: readonly number[],
  ): Promise<{ readonly batch: Batch; readonly counts: readonly number[] }>;
  /** Stable. */
  sort(batch: Batch, keys: readonly SortKey[]): Batch;
  /** Some of the columns, in any order, perhaps repeated. */
  project(batch: Batch, columns: readonly number[]): Batch;
  /** Appends a non-null `int32` column that numbers the rows from 0. */
  number(batch: Batch): Batch;
  /**
   * Appends a non-null `int32`: how many rows of `sorted` come before the row (`left`), or before it or
   * level with it (`right`). Each pair names a column of `batch` and one of `sorted`, alike but for
   * nullability; `sorted` is in ascending order of those, nulls least and equal.
   */
  search(batch: Batch, sorted: Batch, pairs: readonly ColumnPair[], side: Side): Batch;
  /** For each search, the range that each of its keys names. Many small searches cost far less here than one by one. */
  searchRanges(searches: readonly RangeSearch[], ends: RangeEnds): Promise<RowRanges[]>;
  /**
   * The rows that agree with some row of `keys` (`semi`), or with none (`anti`), in their order. Pairs are as in
   * `search`, and nulls are equal.
   */
  semiJoin(batch: Batch, keys: Batch, pairs: readonly ColumnPair[], type: SemiJoinType): Promise<Batch>;
  /**
   * Appends the columns of the row of `from` that an `int32` column numbers. If that column is nullable so
   * are they, and they are null where it is. Its other values must be rows of `from`.
   */
  lookup(batch: Batch, indexColumn: number, from: Batch): Promise<Batch>;
  /**
   * Appends every column of `values`, reduced over its rows from `startColumn` up to `endColumn` (non-null
   * `int32`s; a range is never empty), in about the logarithm of the range's length.
   */
  reduceRanges(
    batch: Batch,
    startColumn: number,
    endColumn: number,
    values: Batch,
    reducers: readonly Reducer[],
  ): Promise<Batch>;
  /**
   * Repeats each row as often as its non-null, non-negative `int32` column says, and appends an `int32`
   * column that numbers the copies from 0. The copies come in order, in batches of 1 to `maxRows` rows,
   * however many there are. `batch` is borrowed until the iteration ends.
   */
  expand(batch: Batch, countColumn: number, maxRows: number): AsyncIterable<Batch>;
  /**
   * Appends a non-null `int64` column: the greatest of the segment's seed and its values up to and
   * including this row. `maximaMs` has each segment's last such value; it resolves with the next read at
   * the latest, so await it after the next primitive to spare a round trip.
   */
  runningMax(
    batch: Batch,
    spec: RunningMaxSpec,
  ): { readonly batch: Batch; readonly maximaMs: Promise<readonly number[]> };

  /** From now on, device memory is zeroed as it is released. Absent where there is no device. */
  clearOnRelease?(): void;
  /** Resolves if all work so far was valid; else DEVICE_LOST or GPU_FAILED. Await it before any commit. */
  verify(): Promise<void>;
  close(): Promise<void>;
}
