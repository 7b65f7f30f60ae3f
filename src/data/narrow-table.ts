import { viewPlanesOf } from './layout.js';
import type { ColumnType } from './types.js';

/*
 * Most planes vary little: null flags, the high words of integers, the lengths of strings. A *narrow* plane holds only
 * each word's distance from a base, in as few bytes as the greatest distance needs. This is frame-of-reference
 * encoding. Rows are narrow wherever the host only passes them on, because it pays for every byte there.
 */

export interface NarrowPlane {
  readonly base: number;
  /** Bytes for each row, from 0 to 4. */
  readonly width: number;
  /** Little-endian, and not aligned. */
  readonly bytes: Uint8Array;
}

/** The heap has each row's values in turn, with no gaps. So offsets follow from lengths, and their planes hold 0. */
export interface NarrowTable {
  readonly types: readonly ColumnType[];
  readonly rows: number;
  readonly planes: readonly NarrowPlane[];
  readonly heap: Uint8Array;
}

const NO_BYTES = new Uint8Array();

export function constantPlane(word: number): NarrowPlane {
  return { base: word >>> 0, width: 0, bytes: NO_BYTES };
}

/** For words between these two, taken as signed so that weights of -1 and 1 are close. */
export function frameBetween(least: number, greatest: number): Omit<NarrowPlane, 'bytes'> {
  const width = Math.ceil((32 - Math.clz32(greatest - least)) / 8);
  return { base: width === 4 ? 0 : least >>> 0, width };
}

/** The size of the same rows as a `Table`. */
export function wideBytes({ rows, planes, heap }: NarrowTable): number {
  return 4 * planes.length * rows + heap.length;
}

/** There is at least one word. The result may share memory with them. */
export function narrowPlane(words: Uint32Array): NarrowPlane {
  const rows = words.length;
  let least = words[0] | 0;
  let greatest = least;
  for (let row = 1; row < rows; row++) {
    const word = words[row] | 0;
    if (word < least) least = word;
    if (word > greatest) greatest = word;
  }
  const { base, width } = frameBetween(least, greatest);
  if (width === 0) return constantPlane(base);
  if (width === 4) return { base, width, bytes: new Uint8Array(words.buffer, words.byteOffset, 4 * rows) };
  // Each word is written whole, and the next one overwrites its spare bytes.
  const view = new DataView(new ArrayBuffer(width * rows + 3));
  for (let row = 0; row < rows; row++) view.setInt32(width * row, words[row] - least, true);
  return { base, width, bytes: new Uint8Array(view.buffer, 0, width * rows) };
}

/** Fills `words`, which has one for each row, and returns it. */
export function widenPlane({ base, width, bytes }: NarrowPlane, words: Uint32Array): Uint32Array {
  const [rows, least] = [words.length, base | 0];
  if (width === 0) words.fill(base);
  else if (width === 4) new Uint8Array(words.buffer, words.byteOffset, 4 * rows).set(bytes);
  else if (width === 1) for (let row = 0; row < rows; row++) words[row] = least + bytes[row];
  else if (width === 2)
    for (let row = 0; row < rows; row++) words[row] = least + (bytes[2 * row] | (bytes[2 * row + 1] << 8));
  else {
    for (let row = 0, at = 0; row < rows; row++, at += 3)
      words[row] = least + (bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16));
  }
  return words;
}

export function wordsOfPlane({ planes, rows }: NarrowTable, plane: number): Uint32Array {
  return widenPlane(planes[plane], new Uint32Array(rows));
}

/** Cuts a table into ranges of rows, which share its memory. */
export class NarrowSlicer {
  /** Where each row's values begin in the heap, and then where it ends. Undefined if it is empty. */
  private readonly heapStarts: Uint32Array | undefined;

  constructor(private readonly table: NarrowTable) {
    const { types, rows, planes, heap } = table;
    if (heap.length === 0) return;
    const [starts, lengths] = [new Uint32Array(rows + 1), new Uint32Array(rows)];
    for (const plane of viewPlanesOf(types)) {
      widenPlane(planes[plane + 1], lengths);
      for (let row = 0, total = 0; row < rows; row++) starts[row + 1] += total += lengths[row];
    }
    this.heapStarts = starts;
  }

  heapBytes(start: number, end: number): number {
    return this.heapStarts ? this.heapStarts[end] - this.heapStarts[start] : 0;
  }

  slice(start: number, end: number): NarrowTable {
    const { types, planes, heap } = this.table;
    return {
      types,
      rows: end - start,
      planes: planes.map((plane) => ({
        ...plane,
        bytes: plane.bytes.subarray(plane.width * start, plane.width * end),
      })),
      heap: heap.subarray(this.heapBytes(0, start), this.heapBytes(0, end)),
    };
  }
}
