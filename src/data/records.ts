export const TOMBSTONE = -1;

/** Many encoded values in one buffer, in ascending order, so that no object is made per record. */
export interface PackedValues {
  readonly count: number;
  readonly bytes: Uint8Array;
  readonly starts: Uint32Array;
  /** `TOMBSTONE` for a record with no value. */
  readonly lengths: Int32Array;
}

/**
 * Values that the GPU has inflated and located. Reading `bytes`, `starts` or `lengths` makes the host repeat that work,
 * so use the functions below where they suffice.
 */
export interface DeviceValues extends PackedValues {
  /** Rounded up to whole record batches. */
  readonly spanBytes: number;
  slice(start: number, end: number): DeviceValues;
  /** Makes the host read the one record batch that holds the value. */
  valueAt(index: number): Uint8Array | null;
}

export function isOnDevice(values: PackedValues): values is DeviceValues {
  return 'spanBytes' in values;
}

export function valueAt(values: PackedValues, index: number): Uint8Array | null {
  if (isOnDevice(values)) return values.valueAt(index);
  const { bytes, starts, lengths } = values;
  return lengths[index] === TOMBSTONE ? null : bytes.subarray(starts[index], starts[index] + lengths[index]);
}

/** The values from `start` up to `end`, sharing memory with the whole. */
export function sliceValues(values: PackedValues, start: number, end: number): PackedValues {
  if (isOnDevice(values)) return values.slice(start, end);
  return {
    count: end - start,
    bytes: values.bytes,
    starts: values.starts.subarray(start, end),
    lengths: values.lengths.subarray(start, end),
  };
}

/** The bytes from the first value's start to the last one's end, framing between them included. */
export function spanBytes(values: PackedValues): number {
  if (isOnDevice(values)) return values.spanBytes;
  const { count, starts, lengths } = values;
  return count === 0 ? 0 : starts[count - 1] + Math.max(lengths[count - 1], 0) - starts[0];
}

export function packValues(values: readonly (Uint8Array | null)[]): PackedValues {
  const starts = new Uint32Array(values.length);
  const lengths = Int32Array.from(values, (value) => value?.length ?? TOMBSTONE);
  for (let index = 1; index < values.length; index++) {
    starts[index] = starts[index - 1] + Math.max(lengths[index - 1], 0);
  }
  const bytes = Buffer.concat(values.filter((value) => value !== null));
  return { count: values.length, bytes, starts, lengths };
}
