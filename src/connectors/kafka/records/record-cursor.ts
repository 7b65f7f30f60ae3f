import type { PackedValues } from '../../../data/records.js';
import type { Header } from '../../../ports/log.js';

const CACHE_LINE_BYTES = 64;
const MAX_VARINT_SHIFT = 28;
const NULL_LENGTH = -1;
const NULL_ZIGZAG = 1;
/** In a varint's first two bytes, once joined: the sign, and that a third follows. */
const NEGATIVE_OR_LONG = 0x4001;

type ValueIndex = Pick<PackedValues, 'starts' | 'lengths'>;

/** Steps through the records of a batch (see layout.ts), allocating nothing. */
export class RecordCursor {
  /** Where the next record begins. */
  position = 0;
  valueStart = 0;
  valueLength = 0;
  /** Stored only so that the compiler keeps the loads. */
  prefetched = 0;
  private timeField = 0;
  private offsetField = 0;

  constructor(private readonly bytes: Buffer) {}

  /**
   * Notes the values of the records from `position` on, as those numbered from `first` up to `last`. Returns the
   * number at which it stopped, leaving to `next` a record with no value, a length of 8 KiB or more, or a fault.
   * This runs for every record that we fetch, so it works on locals and calls nothing.
   */
  noteValues(end: number, { starts, lengths }: ValueIndex, first: number, last: number): number {
    const { bytes } = this;
    let position = this.position;
    let index = first;
    for (; index < last; index++) {
      let at = position;
      let zigzag = bytes[at++];
      if (zigzag > 0x7f) zigzag = (zigzag & 0x7f) | (bytes[at++] << 7);
      const recordEnd = at + (zigzag >> 1);
      if (zigzag & NEGATIVE_OR_LONG || recordEnd > end) break;
      // The attributes, the time and the offset.
      at++;
      while (bytes[at++] > 0x7f);
      while (bytes[at++] > 0x7f);
      zigzag = bytes[at++];
      if (zigzag !== NULL_ZIGZAG) {
        if (zigzag > 0x7f) zigzag = (zigzag & 0x7f) | (bytes[at++] << 7);
        if (zigzag & NEGATIVE_OR_LONG) break;
        at += zigzag >> 1;
      }
      zigzag = bytes[at++];
      if (zigzag > 0x7f) zigzag = (zigzag & 0x7f) | (bytes[at++] << 7);
      const length = zigzag >> 1;
      if (zigzag & NEGATIVE_OR_LONG || at + length >= recordEnd) break;
      starts[index] = at;
      lengths[index] = length;
      position = recordEnd;
    }
    this.position = position;
    return index;
  }

  /**
   * Brings the bytes from `position` up to `end` into the cache. These loads overlap, where those of a walk wait
   * for memory one by one, as each record's place depends on the last one's length.
   */
  prefetch(end: number): void {
    const { bytes } = this;
    let seen = 0;
    for (let at = this.position; at < end; at += CACHE_LINE_BYTES) seen |= bytes[at];
    this.prefetched = seen;
  }

  /** Reads the record at `position`, decoding only its lengths. False if it is malformed or passes `end`. */
  next(end: number): boolean {
    const { bytes, position } = this;
    const length = readVarint(bytes, position);
    const attributes = skipVarint(bytes, position);
    if (length < 0 || length > end - attributes) return false;
    const recordEnd = attributes + length;
    const offsetField = skipVarint(bytes, attributes + 1);
    const keyField = skipVarint(bytes, offsetField);
    const keyLength = readVarint(bytes, keyField);
    const keyStart = skipVarint(bytes, keyField);
    if (keyLength < NULL_LENGTH || keyLength > recordEnd - keyStart) return false;
    const valueField = keyLength > 0 ? keyStart + keyLength : keyStart;
    const valueLength = readVarint(bytes, valueField);
    const valueStart = skipVarint(bytes, valueField);
    this.position = recordEnd;
    this.timeField = attributes + 1;
    this.offsetField = offsetField;
    this.valueStart = valueStart;
    this.valueLength = valueLength;
    // Strictly less, as the header count follows.
    return valueLength >= NULL_LENGTH && valueStart < recordEnd && valueLength < recordEnd - valueStart;
  }

  /** Unlike the other fields it may pass 32 bits. */
  timeDeltaMs(): number {
    let zigzag = 0;
    for (let at = this.offsetField - 1; at >= this.timeField; at--)
      zigzag = zigzag * 128 + (this.bytes[at] & 0x7f);
    return zigzag % 2 === 0 ? zigzag / 2 : -(zigzag + 1) / 2;
  }

  offsetDelta(): number {
    return readVarint(this.bytes, this.offsetField);
  }

  keyStart(): number {
    return skipVarint(this.bytes, skipVarint(this.bytes, this.offsetField));
  }

  keyLength(): number {
    return readVarint(this.bytes, skipVarint(this.bytes, this.offsetField));
  }

  key(): Uint8Array | null {
    const length = this.keyLength();
    const start = this.keyStart();
    return length === NULL_LENGTH ? null : this.bytes.subarray(start, start + length);
  }

  /** Undefined if they are malformed. */
  headers(): Header[] | undefined {
    const { bytes, position: recordEnd } = this;
    const countField = this.valueStart + Math.max(this.valueLength, 0);
    const headers: Header[] = [];
    let at = skipVarint(bytes, countField);
    for (let left = readVarint(bytes, countField); left > 0; left--) {
      const nameLength = readVarint(bytes, at);
      const nameStart = skipVarint(bytes, at);
      if (nameLength < 0 || nameLength >= recordEnd - nameStart) return undefined;
      const valueField = nameStart + nameLength;
      const length = readVarint(bytes, valueField);
      const start = skipVarint(bytes, valueField);
      at = start + Math.max(length, 0);
      if (length < NULL_LENGTH || at > recordEnd) return undefined;
      const name = bytes.toString('utf8', nameStart, valueField);
      headers.push({ name, value: length === NULL_LENGTH ? null : bytes.subarray(start, at) });
    }
    return at === recordEnd ? headers : undefined;
  }
}

/** One or two bytes are the rule, and take no loop. */
function readVarint(bytes: Uint8Array, start: number): number {
  let zigzag = bytes[start];
  if (zigzag > 0x7f) {
    const second = bytes[start + 1];
    zigzag = second > 0x7f ? readLongZigzag(bytes, start) : (zigzag & 0x7f) | (second << 7);
  }
  return (zigzag >>> 1) ^ ((zigzag << 31) >> 31);
}

function readLongZigzag(bytes: Uint8Array, start: number): number {
  let zigzag = 0;
  for (let shift = 0, position = start; shift <= MAX_VARINT_SHIFT; shift += 7, position++) {
    zigzag |= (bytes[position] & 0x7f) << shift;
    if (bytes[position] <= 0x7f) break;
  }
  return zigzag;
}

function skipVarint(bytes: Uint8Array, start: number): number {
  if (bytes[start] <= 0x7f) return start + 1;
  return bytes[start + 1] <= 0x7f ? start + 2 : skipLongVarint(bytes, start);
}

/** Ends with the buffer at the latest, past which every byte reads as undefined. */
function skipLongVarint(bytes: Uint8Array, start: number): number {
  let position = start;
  while (bytes[position++] > 0x7f);
  return position;
}
