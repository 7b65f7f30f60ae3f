import { decompressFrameSync } from 'lz4-napi';
import type { FramedRecords } from '../../../ports/framing.js';
import { batchMemory } from './batch-memory.js';
import { HEADER_BYTES } from './layout.js';

export interface BatchFacts {
  readonly count: number;
  /** Of the records, not compressed and without the batch's header. */
  readonly recordBytes: number;
  /** Undefined if every record has the time of sending. */
  readonly times: { readonly firstTimeMs: number; readonly maxTimeMs: number } | undefined;
}

/** A record batch that lacks only its header. Its memory is reused once it has been sent. */
export class FramedBatch implements FramedRecords {
  readonly count: number;
  readonly framedBytes: number;
  private batch: Buffer | undefined;

  /** It copies the parts, which together are the records, compressed as it is told. */
  constructor(
    readonly facts: BatchFacts,
    readonly compression: 'none' | 'lz4',
    ...parts: readonly Uint8Array[]
  ) {
    this.count = facts.count;
    this.framedBytes = parts.reduce((sum, { length }) => sum + length, HEADER_BYTES);
    this.batch = batchMemory.take(this.framedBytes);
    let position = HEADER_BYTES;
    for (const part of parts) {
      this.batch.set(part, position);
      position += part.length;
    }
  }

  /** Hands the batch's memory over to the caller. */
  take(): Buffer {
    const { batch } = this;
    if (!batch) throw new Error('A batch was sent again after its memory was given away.');
    this.batch = undefined;
    return batch;
  }

  /** The same records, not compressed. It takes this batch's place. */
  inflated(): FramedBatch {
    if (this.compression === 'none') return this;
    const batch = this.take();
    const records = decompressFrameSync(batch.subarray(HEADER_BYTES));
    batchMemory.give(batch);
    return new FramedBatch(this.facts, 'none', records);
  }
}
