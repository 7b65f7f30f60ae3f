import { crc32c } from '@node-rs/crc32';
import { GStreamError } from '../../../data/errors.js';
import { sliceValues, spanBytes, type PackedValues } from '../../../data/records.js';
import type { Write } from '../../../ports/log.js';
import type { ProducerEpoch } from '../protocol/transactions.js';
import { batchMemory } from './batch-memory.js';
import { Bodies } from './encode-bodies.js';
import { Attribute, Field, HEADER_BYTES, MAGIC, UNCOUNTED_BYTES } from './layout.js';
import { SpacedValues } from './spaced-values.js';
import { bareBodyBytes, recordBytes, writeBareStart, writeRecordStart } from './write-record.js';

/** Readers fetch whole batches, so only a single large record makes a larger one. */
const TARGET_BATCH_BYTES = 4 << 20;
/** A batch costs a request, so fewer bytes are better copied into one with their neighbours. */
const MIN_IN_PLACE_BYTES = 128 << 10;
const SEQUENCE_MODULUS = 2 ** 31;

/** For batches outside any transaction. */
export const NO_PRODUCER = { producerId: -1, epoch: -1, sequence: 0 } as const;

interface Source {
  readonly records: PackedValues | Bodies;
  readonly timesMs?: Float64Array;
}

interface Piece extends Source {
  readonly start: number;
  readonly end: number;
}

interface BatchPlan {
  /** Records to copy, or values that are a whole batch where they lie. */
  readonly contents: Piece[] | SpacedValues;
  readonly count: number;
  readonly size: number;
  readonly firstTimeMs: number;
  readonly maxTimeMs: number;
}

export interface BatchOptions extends ProducerEpoch {
  readonly topic: string;
  readonly maxBatchBytes: number;
  readonly sequence: number;
  readonly timeMs: number;
}

/**
 * Encodes one partition's writes as batches (see layout.ts), which are lent by `batchMemory`. `SpacedValues` are
 * used up.
 */
export function writeBatches(
  writes: readonly Write['records'][],
  options: BatchOptions,
): { batches: Buffer[]; nextSequence: number } {
  const planner = new BatchPlanner(options);
  for (const records of writes) planner.add(records);
  const copied = planner.copied.map((values) => values.take());
  let nextSequence = options.sequence;
  const batches = planner.finish().map((plan) => {
    const { contents } = plan;
    const batch = Array.isArray(contents) ? copyPieces(contents, plan, options.timeMs) : contents.frame();
    writeHeader(batch, plan, { ...options, sequence: nextSequence });
    nextSequence = (nextSequence + plan.count) % SEQUENCE_MODULUS;
    return batch;
  });
  for (const bytes of copied) batchMemory.give(bytes);
  return { batches, nextSequence };
}

export function recordCount(records: Write['records']): number {
  return 'count' in records ? records.count : records.length;
}

function toSource(records: Write['records'], nowMs: number): Source {
  if ('count' in records) return { records };
  const hasTimes = records.some(({ timestampMs }) => timestampMs !== undefined);
  const timesMs = hasTimes
    ? Float64Array.from(records, ({ timestampMs }) => timestampMs ?? nowMs)
    : undefined;
  return { records: new Bodies(records), timesMs };
}

/** Fills each batch as far as the limit allows. */
class BatchPlanner {
  /** Those that cannot be a batch where they lie. */
  readonly copied: SpacedValues[] = [];
  private readonly plans: BatchPlan[] = [];
  private pieces: Piece[] = [];
  private count = 0;
  private size = HEADER_BYTES;
  private firstTimeMs = 0;
  private maxTimeMs = 0;

  constructor(private readonly options: BatchOptions) {}

  add(records: Write['records']): void {
    const { maxBatchBytes, timeMs } = this.options;
    if (records instanceof SpacedValues) {
      const { count, bytes } = records;
      if (MIN_IN_PLACE_BYTES <= bytes.length && bytes.length <= maxBatchBytes) {
        this.closeBatch();
        this.plans.push({
          contents: records,
          count,
          size: bytes.length,
          firstTimeMs: timeMs,
          maxTimeMs: timeMs,
        });
        return;
      }
      this.copied.push(records);
    }
    const source = toSource(records, timeMs);
    for (let start = 0; start < recordCount(records);) {
      const end = this.fill(source, start, recordCount(records));
      if (end > start) this.pieces.push({ ...source, start, end });
      if (end < recordCount(records)) this.closeBatch();
      start = end;
    }
  }

  finish(): BatchPlan[] {
    this.closeBatch();
    return this.plans;
  }

  /** Returns the first record that does not fit. */
  private fill({ records, timesMs }: Source, start: number, end: number): number {
    const { topic, maxBatchBytes, timeMs } = this.options;
    const targetBytes = Math.min(maxBatchBytes, TARGET_BATCH_BYTES);
    const { lengths } = records;
    const isBare = !(records instanceof Bodies);
    for (let index = start; index < end; index++) {
      const recordTimeMs = timesMs ? timesMs[index] : timeMs;
      if (this.count === 0) this.firstTimeMs = recordTimeMs;
      const bodyBytes = isBare ? bareBodyBytes(lengths[index]) : lengths[index];
      const size = this.size + recordBytes(recordTimeMs - this.firstTimeMs, this.count, bodyBytes);
      if (size > targetBytes && this.count > 0) return index;
      if (size > maxBatchBytes) {
        throw new GStreamError(
          'LIMIT_EXCEEDED',
          `A record takes ${size} bytes, but topic "${topic}" accepts ${maxBatchBytes}. Raise its max.message.bytes.`,
        );
      }
      if (recordTimeMs > this.maxTimeMs) this.maxTimeMs = recordTimeMs;
      this.size = size;
      this.count++;
    }
    return end;
  }

  private closeBatch(): void {
    const { pieces, count, size, firstTimeMs, maxTimeMs } = this;
    if (count > 0) this.plans.push({ contents: pieces, count, size, firstTimeMs, maxTimeMs });
    this.pieces = [];
    this.count = 0;
    this.size = HEADER_BYTES;
    this.maxTimeMs = 0;
  }
}

function copyPieces(pieces: readonly Piece[], { size, firstTimeMs }: BatchPlan, nowMs: number): Buffer {
  const spanOf = ({ records, start, end }: Piece): number =>
    records instanceof Bodies ? 0 : spanBytes(sliceValues(records, start, end));
  // Values wait behind the batch, because only `copyWithin` copies a range without making a view of it.
  const buffer = batchMemory.take(size + pieces.reduce((most, piece) => Math.max(most, spanOf(piece)), 0));
  let position = HEADER_BYTES;
  let offsetDelta = 0;
  for (const piece of pieces) {
    const { records, timesMs, start, end } = piece;
    if (records instanceof Bodies) {
      for (let index = start; index < end; index++) {
        const timeDeltaMs = (timesMs ? timesMs[index] : nowMs) - firstTimeMs;
        position = writeRecordStart(buffer, position, timeDeltaMs, offsetDelta++, records.lengths[index]);
        position = records.write(buffer, position, index);
      }
      continue;
    }
    const { bytes, starts, lengths } = records;
    buffer.set(bytes.subarray(starts[start], starts[start] + spanOf(piece)), size);
    const shift = size - starts[start];
    const timeDeltaMs = nowMs - firstTimeMs;
    for (let index = start; index < end; index++) {
      const length = lengths[index];
      position = writeBareStart(buffer, position, timeDeltaMs, offsetDelta++, length);
      if (length > 0) {
        buffer.copyWithin(position, starts[index] + shift, starts[index] + shift + length);
        position += length;
      }
      buffer[position++] = 0; // header count
    }
  }
  return buffer.subarray(0, size);
}

function writeHeader(
  batch: Buffer,
  { count, firstTimeMs, maxTimeMs }: BatchPlan,
  { producerId, epoch, sequence }: BatchOptions,
): void {
  batch.writeBigInt64BE(0n, Field.BASE_OFFSET);
  batch.writeInt32BE(-1, Field.LEADER_EPOCH);
  batch.writeInt8(MAGIC, Field.MAGIC);
  batch.writeInt16BE(producerId === NO_PRODUCER.producerId ? 0 : Attribute.TRANSACTIONAL, Field.ATTRIBUTES);
  batch.writeInt32BE(count - 1, Field.LAST_OFFSET_DELTA);
  batch.writeBigInt64BE(BigInt(firstTimeMs), Field.FIRST_TIME);
  batch.writeBigInt64BE(BigInt(maxTimeMs), Field.MAX_TIME);
  batch.writeBigInt64BE(BigInt(producerId), Field.PRODUCER_ID);
  batch.writeInt16BE(epoch, Field.EPOCH);
  batch.writeInt32BE(producerId === NO_PRODUCER.producerId ? -1 : sequence, Field.BASE_SEQUENCE);
  batch.writeInt32BE(count, Field.COUNT);
  seal(batch);
}

/** Fills in the length and the checksum. */
export function seal(batch: Buffer): Buffer {
  batch.writeInt32BE(batch.length - UNCOUNTED_BYTES, Field.LENGTH);
  batch.writeUInt32BE(crc32c(batch.subarray(Field.ATTRIBUTES)), Field.CRC);
  return batch;
}
