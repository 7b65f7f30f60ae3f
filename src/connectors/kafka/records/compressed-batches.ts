import { GStreamError, messageOf } from '../../../data/errors.js';
import { describeBytes } from '../../../data/limits.js';
import type { TopicPartition } from '../../../ports/log.js';
import {
  MAX_INFLATED_BATCH_BYTES,
  TooLarge,
  type CompressionCodec,
  type DirectInflation,
  type Framing,
  type Inflation,
} from '../compression/codec.js';
import { gzipCodec } from '../compression/gzip.js';
import { lz4Codec } from '../compression/lz4.js';
import { COMPRESSIONS, type Compression } from '../compression/names.js';
import { snappyCodec } from '../compression/snappy.js';
import { zstdCodec } from '../compression/zstd.js';
import { partitionName } from '../protocol/partitions.js';
import { Field, HEADER_BYTES } from './layout.js';
import { corruptBatch, type RecordRun } from './select-batches.js';
import type { Slab } from './slab.js';
import { seal } from './write-batches.js';

const CODECS: Readonly<Record<Exclude<Compression, 'none'>, CompressionCodec<Inflation | DirectInflation>>> =
  {
    gzip: gzipCodec,
    snappy: snappyCodec,
    lz4: lz4Codec,
    zstd: zstdCodec,
  };

/** A batch that would not shrink stays as it is, and so within its topic's limit. */
export async function compressBatch(batch: Buffer, compression: Compression): Promise<Buffer> {
  if (compression === 'none') return batch;
  const records = await CODECS[compression].compress(batch.subarray(HEADER_BYTES));
  if (HEADER_BYTES + records.length >= batch.length) return batch;
  const compressed = batch.subarray(0, HEADER_BYTES + records.copy(batch, HEADER_BYTES));
  const attributes = compressed.readInt16BE(Field.ATTRIBUTES) | COMPRESSIONS.indexOf(compression);
  compressed.writeInt16BE(attributes, Field.ATTRIBUTES);
  return seal(compressed);
}

export interface RunInflation {
  readonly maxBytes: number;
  /** The work that may go to another thread. */
  begin?(): Promise<void>;
  /** The work that is left for this thread. Afterwards the run points at its uncompressed records. */
  finish?(slab: Slab): void;
}

/** Undefined for a batch that only the host can inflate, or can say what is wrong with. */
export function framingOf({ codecId, bytes, start, end }: RecordRun): Framing | undefined {
  const compression = COMPRESSIONS.at(codecId);
  try {
    return compression && compression !== 'none'
      ? CODECS[compression].framing(bytes.subarray(start, end))
      : undefined;
  } catch {
    return undefined;
  }
}

/** How a run may be inflated on another thread. Memory that a device has lent can be taken back meanwhile. */
export type ThreadUse = 'inPlace' | 'onCopy' | 'never';

export function planInflation(
  partition: TopicPartition,
  run: RecordRun,
  threadUse: ThreadUse = 'inPlace',
): RunInflation {
  const compression = COMPRESSIONS.at(run.codecId);
  if (compression === 'none') return { maxBytes: run.end - run.start };
  const batch = (): string => `The record batch at offset ${run.baseOffset} in ${partitionName(partition)}`;
  if (!compression) {
    const remedy = `Set the producer's or the topic's compression.type to one of ${COMPRESSIONS.join(', ')}.`;
    throw new GStreamError('UNSUPPORTED', `${batch()} has the unknown codec ${run.codecId}. ${remedy}`);
  }
  const explain = (error: unknown): GStreamError =>
    error instanceof TooLarge
      ? new GStreamError(
          'LIMIT_EXCEEDED',
          `${batch()} inflates to over ${describeBytes(MAX_INFLATED_BATCH_BYTES)}. Lower the producer's batch.size, and start after this batch.`,
        )
      : corruptBatch(partition, run.baseOffset, `${compression} reports "${messageOf(error)}"`);
  try {
    const stored = run.bytes.subarray(run.start, run.end);
    const inflation = CODECS[compression].inflation(
      threadUse === 'onCopy' && compression !== 'lz4' ? Buffer.from(stored) : stored,
    );
    const { maxBytes } = inflation;
    const keep = (bytes: Buffer): void => {
      if (bytes.length > MAX_INFLATED_BATCH_BYTES) throw new TooLarge();
      Object.assign(run, { bytes, start: 0, end: bytes.length });
    };
    const runOnThread = 'run' in inflation && threadUse !== 'never' && inflation.runOnThread;
    if (runOnThread) {
      const begin = (): Promise<void> =>
        runOnThread()
          .then(keep)
          .catch((error: unknown) => Promise.reject(explain(error)));
      return { maxBytes, begin };
    }
    const finish = (slab: Slab): void => {
      try {
        if ('run' in inflation) return keep(inflation.run());
        Object.assign(
          run,
          slab.append(maxBytes, (target) => inflation.runInto(target)),
        );
      } catch (error) {
        throw explain(error);
      }
    };
    return { maxBytes, finish };
  } catch (error) {
    throw explain(error);
  }
}
