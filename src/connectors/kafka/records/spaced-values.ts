import type { PackedValues } from '../../../data/records.js';
import { batchMemory } from './batch-memory.js';
import { HEADER_BYTES } from './layout.js';
import { bareBodyBytes, recordBytes, writeBareStart } from './write-record.js';

/** Within what a topic accepts by default. */
const MAX_BATCH_BYTES = 1_000_000;

/**
 * Values that lie where a record batch would have them, so that they are sent without a copy. Whoever makes them
 * fills `bytes`. They can be sent only once, and their memory is reused after that.
 */
export class SpacedValues implements PackedValues {
  private isTaken = false;

  private constructor(
    readonly count: number,
    readonly bytes: Buffer,
    readonly starts: Uint32Array,
    readonly lengths: Int32Array,
  ) {}

  /** Room for values of these lengths, none a tombstone's, in as many batches as they need. */
  static *layOut(lengths: Int32Array): Generator<SpacedValues> {
    const starts = new Uint32Array(lengths.length);
    for (let first = 0; first < lengths.length;) {
      const { end, size } = placeBatch(lengths, starts, first);
      const bytes = batchMemory.take(size);
      yield new SpacedValues(end - first, bytes, starts.subarray(first, end), lengths.subarray(first, end));
      first = end;
    }
  }

  /** The memory, which is then the caller's. */
  take(): Buffer {
    if (this.isTaken) throw new Error('Values were sent again after their memory was given away.');
    this.isTaken = true;
    return this.bytes;
  }

  /** Takes the memory and fills the gaps, which gives a batch but for its header. */
  frame(): Buffer {
    const { count, lengths } = this;
    const batch = this.take();
    let position = HEADER_BYTES;
    for (let index = 0; index < count; index++) {
      position = writeBareStart(batch, position, 0, index, lengths[index]) + lengths[index];
      batch[position++] = 0; // header count
    }
    return batch;
  }
}

/** Sets the starts of as many values from `first` on as fit a batch, and of at least one. */
function placeBatch(lengths: Int32Array, starts: Uint32Array, first: number): { end: number; size: number } {
  let size = HEADER_BYTES;
  let end = first;
  for (; end < lengths.length; end++) {
    const next = size + recordBytes(0, end - first, bareBodyBytes(lengths[end]));
    if (next > MAX_BATCH_BYTES && end > first) break;
    // Only the header count follows the value.
    starts[end] = next - 1 - lengths[end];
    size = next;
  }
  return { end, size };
}
