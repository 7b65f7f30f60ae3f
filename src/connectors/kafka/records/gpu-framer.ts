import { scoped } from '../../../compute/scope.js';
import { BLOB_HEAD_BYTES } from '../../../data/blob.js';
import { valueWords } from '../../../data/layout.js';
import { TOMBSTONE } from '../../../data/records.js';
import type { DeviceBuffer } from '../../../gpu/buffer-pool.js';
import { byteKernel } from '../../../gpu/byte-kernel.js';
import { loadWgsl, type Kernel } from '../../../gpu/kernel.js';
import { orderByPart } from '../../../gpu/primitives/reorder.js';
import { exclusiveScan, SATURATED_SUM } from '../../../gpu/primitives/scan.js';
import { scopedSync } from '../../../gpu/primitives/scoped-sync.js';
import { FOR_HOST, MAX_ROW_BYTES, type GpuRecords } from '../../../gpu/records.js';
import type { Framer, FramingPlan } from '../../../ports/framing.js';
import { wordOfExact } from '../../../scalars/words.js';
import { GpuLz4Compressor } from '../compression/gpu-lz4-compressor.js';
import type { Compression } from '../compression/names.js';
import { FramedBatch, type BatchFacts } from './framed-batch.js';
import { HEADER_BYTES } from './layout.js';

const Step = {
  ASSIGN_BUCKETS: 0,
  BOUND_SIZES: 1,
  MARK_BATCH_STARTS: 2,
  NUMBER_BATCHES: 3,
  MEASURE_RECORDS: 4,
  LIST_BATCHES: 5,
  WRITE_RECORDS: 6,
} as const;
const NO_COLUMN = -1;
const NOTE_TABLES = 6;
const WORDS_PER_BATCH = 7;
/** Within what a topic accepts by default, and the size of a pooled buffer. */
const MAX_BATCH_BYTES = 1 << 20;
/** A record of more than this share of a batch gets its own. */
const LARGE_SHARE = 1 / 8;
/** How many batches are expected, beyond one for each partition. More than that take another round trip. */
const USUAL_BATCHES = 1024;
/**
 * Compressed batches cannot be joined, so each plan's take a request of their own. Smaller plans, and those of
 * smaller batches, are joined and compressed by the host.
 */
const MIN_COMPRESSED_BYTES = { IN_ALL: 1 << 20, PER_BATCH: 16 << 10 } as const;

let kernel: Kernel | undefined;

function buildKernel(): Kernel {
  const constants = { NO_COLUMN, WORDS_PER_BATCH, TOMBSTONE, FOR_HOST, MAX_ROW_BYTES, BLOB_HEAD_BYTES };
  return byteKernel('record framer', loadWgsl(import.meta.url, 'write-records.wgsl'), {
    ...Step,
    ...constants,
  });
}

interface PlannedBatch extends BatchFacts {
  /** -1 for the rows that are left to the host. */
  readonly partition: number;
}

export interface TopicWriting {
  /** If it is known yet. The producer cuts a batch again if it turns out too large. */
  readonly maxBatchBytes: number | undefined;
  readonly compression: Compression;
}

export function gpuFramer(settingsOf: (topic: string) => TopicWriting): Framer {
  const compressors = new Map<string, GpuLz4Compressor>();
  return {
    async plan(records, topic, partitions) {
      const { maxBatchBytes = Infinity, compression } = settingsOf(topic);
      if (compression === 'lz4' && !compressors.has(topic))
        compressors.set(topic, new GpuLz4Compressor((records as GpuRecords).context));
      const limit = Math.min(maxBatchBytes, MAX_BATCH_BYTES);
      const plan = new GpuFramingPlan(records as GpuRecords, partitions, limit, compressors.get(topic));
      try {
        await plan.prepare();
        return plan;
      } catch (error) {
        plan.release();
        throw error;
      }
    },
  };
}

/** Runs the steps of write-records.wgsl. */
class GpuFramingPlan implements FramingPlan {
  bytes = 0;
  private batches: PlannedBatch[] = [];
  private readonly params: readonly number[];
  private readonly notes: DeviceBuffer;
  /** Each slot's row, and where its record starts. */
  private order: DeviceBuffer | undefined;
  private starts: DeviceBuffer | undefined;

  constructor(
    private readonly records: GpuRecords,
    private readonly partitions: number,
    maxBatchBytes: number,
    private readonly compressor: GpuLz4Compressor | undefined,
  ) {
    this.params = paramsOf(records, partitions, maxBatchBytes);
    this.notes = records.context.allocate(4 * NOTE_TABLES * (records.count + 1));
  }

  async prepare(): Promise<void> {
    const { context, count, tasks } = this.records;
    scopedSync((own) => {
      const taskWords = Uint32Array.from(tasks.flatMap(({ endRecord, partition }) => [endRecord, partition]));
      const output = own(context.allocate(4 * count));
      this.run(Step.ASSIGN_BUCKETS, own(context.upload(taskWords)), output);
      this.order = orderByPart(context, this.notes, count, this.partitions + 1);
      this.run(Step.BOUND_SIZES, context.emptyBuffer, output);
      this.run(Step.MARK_BATCH_STARTS, own(exclusiveScan(context, output, count)), output);
      this.run(Step.NUMBER_BATCHES, own(exclusiveScan(context, output, count)), output);
      this.run(Step.MEASURE_RECORDS, context.emptyBuffer, output);
      this.starts = exclusiveScan(context, output, count);
    });
    this.batches = await this.readBatches(Math.min(count, this.partitions + USUAL_BATCHES));
    this.bytes = Math.min(
      SATURATED_SUM,
      this.batches.reduce((sum, { recordBytes }) => sum + recordBytes, 0),
    );
  }

  async skippedRows(): Promise<Uint32Array> {
    const [{ partition, count }] = this.batches;
    if (partition >= 0) return new Uint32Array();
    return this.records.context.read([{ buffer: this.order as DeviceBuffer, firstWord: 0, words: count }]);
  }

  frame(): ReturnType<FramingPlan['frame']> {
    const batches = this.batches.filter(({ partition }) => partition >= 0);
    return scoped(async (own) => {
      const buffer = own(this.records.context.allocate(this.bytes));
      this.run(Step.WRITE_RECORDS, this.starts as DeviceBuffer, buffer);
      const framed = await this.readBack(buffer, batches);
      return framed.map((records, at) => ({ partition: batches[at].partition, records }));
    });
  }

  release(): void {
    for (const buffer of [this.notes, this.order, this.starts]) buffer?.release();
  }

  private async readBack(buffer: DeviceBuffer, batches: readonly BatchFacts[]): Promise<FramedBatch[]> {
    const { context } = this.records;
    const { IN_ALL, PER_BATCH } = MIN_COMPRESSED_BYTES;
    if (this.compressor && this.bytes >= Math.max(IN_ALL, PER_BATCH * batches.length)) {
      const sizes = batches.map(({ recordBytes }) => recordBytes);
      return this.compressor.compress(
        context,
        buffer,
        sizes,
        (frame, at) => new FramedBatch(batches[at], 'lz4', ...frame),
      );
    }
    return context.readMapped([{ buffer, firstWord: 0, words: Math.ceil(this.bytes / 4) }], (mapped) => {
      let offset = 0;
      return batches.map(
        (batch) => new FramedBatch(batch, 'none', mapped.subarray(offset, (offset += batch.recordBytes))),
      );
    });
  }

  private async readBatches(maxBatches: number): Promise<PlannedBatch[]> {
    const { context, timeColumn } = this.records;
    const table = await scoped((own) => {
      const words = 1 + WORDS_PER_BATCH * maxBatches;
      const buffer = own(context.allocate(4 * words));
      this.run(Step.LIST_BATCHES, this.starts as DeviceBuffer, buffer, maxBatches);
      return context.read([{ buffer, firstWord: 0, words }]);
    });
    if (table[0] > maxBatches) return this.readBatches(table[0]);
    const timeAt = (at: number): number => table[at] + 2 ** 32 * table[at + 1];
    return Array.from({ length: table[0] }, (_, batch) => {
      const at = 1 + WORDS_PER_BATCH * batch;
      const times = { firstTimeMs: timeAt(at + 3), maxTimeMs: timeAt(at + 5) };
      return {
        partition: table[at] - 1,
        count: table[at + 1],
        recordBytes: table[at + 2],
        times: timeColumn === undefined ? undefined : times,
      };
    });
  }

  private run(step: number, sums: DeviceBuffer, output: DeviceBuffer, threads = this.records.count): void {
    const { context, batch, keys, values } = this.records;
    const { emptyBuffer } = context;
    context.dispatch(
      (kernel ??= buildKernel()),
      [
        batch.words,
        batch.heap,
        keys ?? emptyBuffer,
        values,
        this.order ?? emptyBuffer,
        sums,
        this.notes,
        output,
      ],
      [step, ...this.params, threads],
      threads,
    );
  }
}

/** Those between `step` and `maxBatches`. */
function paramsOf(records: GpuRecords, partitions: number, maxBatchBytes: number): number[] {
  const { batch, tasks, keys, needsKey, liveColumn, headersColumn, timeColumn, recordColumn, nowMs } =
    records;
  const startOf = (column: number | undefined): number =>
    column === undefined ? NO_COLUMN : batch.columnStart(column);
  const timeType = timeColumn === undefined ? undefined : batch.types[timeColumn];
  const timePresence = timeType?.nullable
    ? startOf(timeColumn) + valueWords(timeType) * batch.stride
    : NO_COLUMN;
  const roomBytes = Math.max(maxBatchBytes - HEADER_BYTES, 1);
  const largeBytes = Math.floor(roomBytes * LARGE_SHARE);
  return [
    [batch.rows, batch.stride, partitions, tasks.length, Number(keys !== undefined), Number(needsKey)],
    [startOf(liveColumn), startOf(headersColumn), startOf(timeColumn), timePresence, startOf(recordColumn)],
    [wordOfExact(nowMs, 0), wordOfExact(nowMs, 1), roomBytes - largeBytes, largeBytes],
  ].flat();
}
