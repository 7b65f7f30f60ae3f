import type { TopicPartition } from '../../ports/log.js';
import { partitionName } from './protocol/partitions.js';
import { Field, UNCOUNTED_BYTES } from './records/layout.js';

/**
 * A share of a batch to add: for transaction markers, for batches that grow a little, and for the length field of a cut
 * batch.
 */
const SLACK = 1 / 16;
/** Each header costs a miss of the CPU's cache, and among more batches than this, one that is cut wastes little. */
const MAX_SAMPLED_BATCHES = 256;

interface Sample {
  readonly batchBytes: number;
  inflation: number;
}

/**
 * How much to ask of each partition, going by its last answer. A broker cuts its answer at the limit, and the
 * batch that it cuts is sent for nothing, as are those that would inflate beyond the limit.
 */
export class FetchSizes {
  private readonly samples = new Map<string, Sample>();

  within(partition: TopicPartition, limitBytes: number): number {
    const sample = this.samples.get(partitionName(partition));
    if (!sample) return limitBytes;
    const batches = Math.max(1, Math.floor(limitBytes / sample.inflation / sample.batchBytes));
    return Math.min(limitBytes, Math.ceil((batches + SLACK) * sample.batchBytes));
  }

  noteBatches(partition: TopicPartition, batches: Buffer): void {
    const name = partitionName(partition);
    const batchBytes = largestBatchBytes(batches);
    if (batchBytes > 0)
      this.samples.set(name, { batchBytes, inflation: this.samples.get(name)?.inflation ?? 1 });
  }

  /** After `noteBatches`. */
  noteInflation(partition: TopicPartition, inflation: number): void {
    const sample = this.samples.get(partitionName(partition));
    if (sample) sample.inflation = inflation;
  }
}

/** One that is cut short counts too. */
function largestBatchBytes(batches: Buffer): number {
  let largest = 0;
  for (
    let start = 0, seen = 0;
    seen < MAX_SAMPLED_BATCHES && start + UNCOUNTED_BYTES <= batches.length;
    seen++
  ) {
    const size = UNCOUNTED_BYTES + batches.readUInt32BE(start + Field.LENGTH);
    largest = Math.max(largest, size);
    start += size;
  }
  return largest;
}
