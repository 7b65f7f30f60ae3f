import type { PackedValues } from '../../src/data/records.js';
import type { Digest } from './digest.js';

/** One record batch of a table's topic. The next piece may overwrite its bytes. */
export interface Piece {
  readonly table: string;
  readonly values: PackedValues;
}

/** A query's input and its answer, each in as many shares as a topic has partitions. */
export interface Dataset {
  pieces(partition: number): Iterable<Piece>;
  expected(share: number): Digest;
}

export interface Contest {
  readonly name: string;
  /** A script in which `${TABLE}` stands for each table's options, and `${results}` for the sink's. */
  readonly script: string;
  readonly tables: readonly string[];
  readonly format: 'json' | 'avro';
  readonly compression: 'none' | 'lz4';
  /** Sized so that a run takes seconds on a GPU, and the short one no more on Flink. */
  readonly records: { readonly long: number; readonly short: number };
  dataset(records: number): Dataset;
}
