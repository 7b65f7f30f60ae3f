import { crc32c } from '@node-rs/crc32';
import { GStreamError } from '../../../data/errors.js';
import type { Position, TopicPartition } from '../../../ports/log.js';
import type { FetchAnswer } from '../protocol/fetch.js';
import { partitionName } from '../protocol/partitions.js';
import { readInt64 } from '../protocol/reader.js';
import { Attribute, Field, HEADER_BYTES, MAGIC, UNCOUNTED_BYTES } from './layout.js';
import { RecordCursor } from './record-cursor.js';

export const MIN_RECORD_BYTES = 7;
const ABORT_MARKER = 0;

/** The wanted records of one batch: `count` of them in `bytes`, from `start` up to `end`. */
export interface RecordRun {
  readonly baseOffset: number;
  readonly baseTimeMs: number;
  /** The broker has stamped the batch, and the records' own times do not count. */
  readonly isBrokerTime: boolean;
  /** How the batch was compressed; 0 if not. */
  readonly codecId: number;
  bytes: Buffer;
  start: number;
  end: number;
  count: number;
}

export function corruptBatch(partition: TopicPartition, offset: number, problem: string): GStreamError {
  return new GStreamError(
    'CORRUPT_DATA',
    `The record batch at offset ${offset} in ${partitionName(partition)} is corrupt: ${problem}. ` +
      "Check the leader's disk, or move the partition's leadership to a sound replica.",
  );
}

/** One partition's part of a fetch response. */
export interface PartitionBytes extends Pick<FetchAnswer, 'batches' | 'aborted'> {
  readonly from: Position;
  /** The bytes are in memory that a device has lent. */
  readonly isLent?: boolean;
}

/** Undefined for a batch that is not all there: the broker cuts its response at the limit, wherever that falls. */
function endOfBatch(bytes: Buffer, start: number): number | undefined {
  if (start + Field.CRC > bytes.length) return undefined;
  const end = start + UNCOUNTED_BYTES + bytes.readInt32BE(start + Field.LENGTH);
  return end > bytes.length ? undefined : end;
}

/**
 * Checks the whole batches in a fetch response, and hands those with committed data to `pick`,
 * while the checksum has them in the cache. Returns the next offset. With `checkLater`, checksums are the caller's
 * to compare, and nothing counts until it has.
 */
export function selectBatches(
  { from, batches: bytes, aborted }: PartitionBytes,
  pick: (run: RecordRun) => void,
  checkLater?: (start: number, end: number, checksum: number) => void,
): number {
  const upcoming = aborted.toSorted((a, b) => b.firstOffset - a.firstOffset);
  const abortedProducers = new Set<number>();
  let nextOffset = from.offset;
  for (let start = 0, end; (end = endOfBatch(bytes, start)) !== undefined; start = end) {
    const baseOffset = readInt64(bytes, start + Field.BASE_OFFSET);
    checkHeader(from, baseOffset, bytes, start, end);
    const checksum = bytes.readUInt32BE(start + Field.CRC);
    if (checkLater) checkLater(start + Field.ATTRIBUTES, end, checksum);
    else if (checksum !== checksumOf(bytes, start + Field.ATTRIBUTES, end))
      throw corruptBatch(from, baseOffset, 'its checksum does not match');
    const attributes = bytes.readInt16BE(start + Field.ATTRIBUTES);
    const lastOffset = baseOffset + bytes.readInt32BE(start + Field.LAST_OFFSET_DELTA);
    const producerId = readInt64(bytes, start + Field.PRODUCER_ID);
    const count = bytes.readInt32BE(start + Field.COUNT);
    const isBrokerTime = (attributes & Attribute.LOG_APPEND_TIME) !== 0;
    const baseTimeMs = readInt64(bytes, start + (isBrokerTime ? Field.MAX_TIME : Field.FIRST_TIME));
    const codecId = attributes & Attribute.CODEC;
    const run = {
      baseOffset,
      baseTimeMs,
      isBrokerTime,
      codecId,
      bytes,
      start: start + HEADER_BYTES,
      end,
      count,
    };

    while (upcoming.length > 0 && upcoming[upcoming.length - 1].firstOffset <= lastOffset) {
      abortedProducers.add(upcoming[upcoming.length - 1].producerId);
      upcoming.pop();
    }
    if (attributes & Attribute.CONTROL) {
      if (isAbortMarker(from, run)) abortedProducers.delete(producerId);
    } else if (count !== 0 && !(attributes & Attribute.TRANSACTIONAL && abortedProducers.has(producerId))) {
      pick(run);
    }
    nextOffset = Math.max(nextOffset, lastOffset + 1);
  }
  return nextOffset;
}

/** Reads the next record of `run`. */
export function step(cursor: RecordCursor, partition: TopicPartition, run: RecordRun): void {
  if (!cursor.next(run.end)) throw corruptBatch(partition, run.baseOffset, 'a record overruns its bounds');
}

function checkHeader(from: Position, baseOffset: number, bytes: Buffer, start: number, end: number): void {
  const magic = bytes[start + Field.MAGIC];
  if (magic < MAGIC && end > start + Field.CRC) {
    throw new GStreamError(
      'UNSUPPORTED',
      `Offset ${baseOffset} in ${partitionName(from)} has message format ${magic}, from before Kafka 0.11. ` +
        'Start after such records, or copy them to a new topic.',
    );
  }
  if (magic !== MAGIC || end < start + HEADER_BYTES)
    throw corruptBatch(from, baseOffset, 'its header is malformed');
}

function checksumOf({ buffer, byteOffset }: Buffer, start: number, end: number): number {
  return crc32c(new Uint8Array(buffer, byteOffset + start, end - start));
}

/** A control record's key is `version:int16 type:int16`. Compaction can leave a control batch empty. */
function isAbortMarker(from: Position, run: RecordRun): boolean {
  if (run.count === 0) return false;
  const cursor = new RecordCursor(run.bytes);
  cursor.position = run.start;
  step(cursor, from, run);
  const key = cursor.key();
  if (key === null || key.length < 4)
    throw corruptBatch(from, run.baseOffset, 'its control record has no type');
  return ((key[2] << 8) | key[3]) === ABORT_MARKER;
}

/** For an uncompressed run. The first batch may begin before the offset that was asked for. */
export function trimRun(from: Position, run: RecordRun): void {
  if (run.count < 0 || run.count * MIN_RECORD_BYTES > run.end - run.start)
    throw corruptBatch(from, run.baseOffset, `it cannot hold ${run.count} records`);
  if (run.baseOffset >= from.offset) return;
  const cursor = new RecordCursor(run.bytes);
  for (cursor.position = run.start; run.count > 0; run.count--) {
    step(cursor, from, run);
    if (run.baseOffset + cursor.offsetDelta() >= from.offset) return;
    run.start = cursor.position;
  }
}
