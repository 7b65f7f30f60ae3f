import { isCollection, type ColumnType } from './types.js';

/*
 * Rows are stored as planes of 32-bit words, the same on the host and on the device: word `w` of row `r`
 * is at `w * stride + r`. A column takes consecutive planes:
 *
 *   boolean                       1   0 or 1
 *   int32, float32                1
 *   int64, float64, timestamp     2   low word first
 *   decimal (unscaled), int128    4   two's complement, low word first
 *   int192                        6
 *   string, bytes                 2   byte offset into the batch's heap, byte length
 *   array, map                    2   the same, of a blob: see `blob.ts`
 *
 * A nullable column has one more plane after those: 1 for a value, 0 for null. The words of a null are
 * zero and every NaN is the canonical quiet one, so equal values have equal words.
 */
const VALUE_WORDS: Record<ColumnType['kind'], number> = {
  boolean: 1,
  int32: 1,
  float32: 1,
  int64: 2,
  float64: 2,
  timestamp: 2,
  string: 2,
  bytes: 2,
  array: 2,
  map: 2,
  decimal: 4,
  int128: 4,
  int192: 6,
};

export function valueWords(type: ColumnType): number {
  return VALUE_WORDS[type.kind];
}

export function isInHeap(type: ColumnType): boolean {
  return type.kind === 'string' || type.kind === 'bytes' || isCollection(type);
}

export interface Layout {
  /** The first plane of each column. */
  readonly firstPlanes: readonly number[];
  readonly planes: number;
}

export function layoutOf(types: readonly ColumnType[]): Layout {
  let planes = 0;
  const firstPlanes = types.map((type) => {
    const first = planes;
    planes += valueWords(type) + (type.nullable ? 1 : 0);
    return first;
  });
  return { firstPlanes, planes };
}

/** The first plane of each column whose bytes lie in the heap. It holds the offsets, and the next plane the lengths. */
export function viewPlanesOf(types: readonly ColumnType[]): number[] {
  return layoutOf(types).firstPlanes.filter((_, column) => isInHeap(types[column]));
}
