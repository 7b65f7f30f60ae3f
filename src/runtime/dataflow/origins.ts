import { packValues, valueAt, type PackedValues } from '../../data/records.js';
import { columnReader, type Table } from '../../data/table.js';
import { describeTime } from '../../data/time.js';
import type { ColumnType, Value } from '../../data/types.js';
import { describeExpr } from '../../expressions/describe.js';
import { literal } from '../../expressions/tree.js';
import type { Decoder } from '../../formats/decoder.js';
import type { Header } from '../../ports/log.js';
import type { KeyedStage } from '../../topology/plan.js';
import type { Culprit } from './culprit.js';

/** What the origin columns of a stage's rows mean. */
export interface Origins {
  /** Whether the first origin column holds record numbers. `spans` needs that column only if it does. */
  readonly areRecords: boolean;
  /** A row was made by the first of these whose `endRecord` is above the row's record, or else by the last. */
  readonly tasks: readonly { readonly partition: number; readonly endRecord: number }[];
  culprit(table: Table, columns: readonly number[], row: number): Culprit;
  /** Consecutive rows that one task made. Each span starts where the last one ended. */
  spans(rows: number, records: Uint32Array): { readonly partition: number; readonly end: number }[];
}

/** A partition or a file, as its records see it. Its watermarks and `lastDeleted` are changed in place. */
export interface ChunkTask {
  readonly partition: number;
  watermarkMs: number;
  /** The watermark that its records alone would give. Set only while idleness has moved `watermarkMs` beyond that. */
  ownWatermarkMs?: number;
  /** These two are for a source of several topics. `order` ranks its partitions, in place of their numbers. */
  readonly topic?: string;
  readonly order?: number;
  /** A digest of the last record's key, if that record was a change that deleted a row. */
  lastDeleted?: string;
}

/** Consecutive records of one partition or file. */
export interface SourceChunk {
  readonly values: PackedValues;
  readonly task: ChunkTask;
  /** Takes the place of the source's decoder, as each file has its own header. Such a chunk is processed alone. */
  readonly decoder?: Decoder;
  originAt(index: number): Culprit['origin'];
  offsetAt(index: number): number;
  /** Negative where there is none. */
  timestampAt(index: number): number;
  keyAt(index: number): Uint8Array | null;
  /** The keys of all the records at once, for chunks where that is quicker than calling `keyAt` for each. */
  keys?(): PackedValues;
  headersAt?(index: number): readonly Header[];
}

export function keysOf(chunk: SourceChunk): PackedValues {
  return (
    chunk.keys?.() ?? packValues(Array.from({ length: chunk.values.count }, (_, index) => chunk.keyAt(index)))
  );
}

/** A row's origin is the number of its record, counted through a batch's chunks. */
export class RecordOrigins implements Origins {
  readonly areRecords = true;
  /** The number of each chunk's last record, plus one. */
  readonly ends: readonly number[];
  /** By record, the milliseconds that idleness has added to its watermark. Undefined if it has added none. */
  idleLeads: (() => Promise<Float64Array>) | undefined;

  constructor(readonly chunks: readonly SourceChunk[]) {
    let end = 0;
    this.ends = chunks.map(({ values }) => (end += values.count));
  }

  get tasks(): Origins['tasks'] {
    return this.chunks.map(({ task }, at) => ({ partition: task.partition, endRecord: this.ends[at] }));
  }

  chunkOf(record: number): number {
    return this.ends.findIndex((end) => record < end);
  }

  locate(record: number): { chunk: SourceChunk; index: number } {
    const at = this.chunkOf(record);
    const chunk = this.chunks[at];
    return { chunk, index: record - (this.ends[at] - chunk.values.count) };
  }

  ofRecord(number: number): Culprit {
    const { chunk, index } = this.locate(number);
    const record = {
      key: chunk.keyAt(index),
      value: valueAt(chunk.values, index) ?? new Uint8Array(),
      headers: chunk.headersAt?.(index) ?? [],
    };
    return {
      origin: chunk.originAt(index),
      partition: chunk.task.partition,
      record,
    };
  }

  culprit(table: Table, [column]: readonly number[], row: number): Culprit {
    return this.ofRecord(columnReader(table, column)(row) as number);
  }

  spans(rows: number, records: Uint32Array): { partition: number; end: number }[] {
    let row = 0;
    return this.chunks.map(({ task }, at) => {
      const endRecord = this.ends[at];
      while (row < rows && records[row] < endRecord) row++;
      return { partition: task.partition, end: row };
    });
  }
}

/** A row's origin is its key, then its window's end or its time. */
export class KeyOrigins implements Origins {
  readonly areRecords = false;

  constructor(
    private readonly stage: KeyedStage,
    private readonly partition: number,
  ) {}

  get tasks(): Origins['tasks'] {
    return [{ partition: this.partition, endRecord: 0 }];
  }

  culprit(table: Table, columns: readonly number[], row: number): Culprit {
    const { instantName } = this.stage;
    const values = columns.map((column) => columnReader(table, column)(row));
    const key = this.stage.keyNames.map(
      (name, at) => `${name} = ${show(values[at], table.types[columns[at]])}`,
    );
    return {
      origin: {
        operator: this.stage.id,
        ...(key.length > 0 && { key: `(${key.join(', ')})` }),
        ...(instantName && { [instantName]: describeTime(Number(values.at(-1))) }),
      },
      partition: this.partition,
    };
  }

  spans(rows: number): { partition: number; end: number }[] {
    return [{ partition: this.partition, end: rows }];
  }
}

function show(value: Value, type: ColumnType): string {
  return describeExpr(literal(value, type));
}
