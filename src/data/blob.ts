import { flatten } from './flatten.js';
import { layoutOf, viewPlanesOf } from './layout.js';
import { plain, type CollectionType, type ColumnType, type DataType, type RowType } from './types.js';

/*
 * An array or a map is one view into the heap, of a blob. This is a stored format. An empty collection has no
 * bytes. Any other begins at any byte, and is made of little-endian words and then bytes:
 *
 *   count    1 word
 *   cells    `count` times the same number of words: one cell for each element, or for each key and its value
 *   bytes    those of the strings, bytes and collections in the cells, in the cells' order, with no gaps
 *
 * A cell is a row of `entryType`, with its words side by side as `layout.ts` orders them. Everything in it is
 * stored as if nullable, so types that differ only in that have the same blobs. Views count from the blob's
 * start, and an empty one is 0, 0. A map's keys are distinct, and ascend by their bytes. So a blob can be
 * moved, and equal collections have equal bytes.
 */
export const BLOB_HEAD_BYTES = 4;

/** What a cell holds, as declared: an array's `element`, or a map's `key` and `value`. */
export function declaredEntryType({ kind, element }: CollectionType): RowType {
  const fields =
    kind === 'array'
      ? [{ name: 'element', type: element }]
      : [
          { name: 'key', type: plain('string') },
          { name: 'value', type: element },
        ];
  return { kind: 'row', nullable: false, fields };
}

/** What a cell holds, as stored. */
export function entryType(type: CollectionType): RowType {
  return withNullableFields(declaredEntryType(type));
}

function withNullableFields<T extends DataType>(type: T): T {
  if (type.kind !== 'row') return type;
  const fields = type.fields.map(({ name, type: field }) => ({
    name,
    type: { ...withNullableFields(field), nullable: true },
  }));
  return { ...type, fields };
}

export interface CellLayout {
  /** The columns of `flatten(entryType)`, and the first word of each. */
  readonly types: readonly ColumnType[];
  readonly firstWords: readonly number[];
  readonly words: number;
  /** The first word of each view. */
  readonly views: readonly number[];
}

const layouts = new WeakMap<CollectionType, CellLayout>();

export function cellLayoutOf(type: CollectionType): CellLayout {
  const known = layouts.get(type);
  if (known) return known;
  const types = flatten(entryType(type)).map((leaf) => leaf.type);
  const { firstPlanes, planes } = layoutOf(types);
  const views = viewPlanesOf(types);
  const layout = { types, firstWords: firstPlanes, words: planes, views };
  layouts.set(type, layout);
  return layout;
}

export function wordAt(bytes: Uint8Array, at: number): number {
  return (bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16) | (bytes[at + 3] << 24)) >>> 0;
}

export function cellCount(bytes: Uint8Array, start: number, length: number): number {
  return length === 0 ? 0 : wordAt(bytes, start);
}

/** Cells stored in planes, like a table's rows, but with their own stride. */
export interface CellPlanes {
  readonly words: Uint32Array;
  readonly stride: number;
  readonly heap: Uint8Array;
}

/** Makes blobs of one type, each in place of the last. */
export class BlobPacker {
  bytes = Buffer.alloc(0);
  private readonly layout: CellLayout;
  private readonly order: number[] = [];

  constructor(private readonly type: CollectionType) {
    this.layout = cellLayoutOf(type);
  }

  /** Returns the blob's length. Of a map's cells with one key, the last is kept. */
  pack(cells: CellPlanes, count: number): number {
    if (count === 0) return 0;
    const { words, stride, heap } = cells;
    const { views, words: cellWords } = this.layout;
    const order = this.orderOf(cells, count);
    let end = BLOB_HEAD_BYTES + 4 * cellWords * order.length;
    let length = end;
    for (const cell of order) for (const view of views) length += words[(view + 1) * stride + cell];
    if (length > this.bytes.length) this.bytes = Buffer.alloc(2 * length);

    const { bytes } = this;
    let at = bytes.writeUInt32LE(order.length);
    for (const cell of order) {
      for (let word = 0; word < cellWords; word++)
        bytes.writeUInt32LE(words[word * stride + cell], at + 4 * word);
      for (const view of views) {
        const start = words[view * stride + cell];
        const size = words[(view + 1) * stride + cell];
        bytes.writeUInt32LE(size === 0 ? 0 : end, at + 4 * view);
        for (let byte = 0; byte < size; byte++) bytes[end++] = heap[start + byte];
      }
      at += 4 * cellWords;
    }
    return length;
  }

  private orderOf(cells: CellPlanes, count: number): readonly number[] {
    const { order } = this;
    order.length = count;
    for (let cell = 0; cell < count; cell++) order[cell] = cell;
    if (this.type.kind === 'array') return order;
    order.sort((a, b) => compareKeys(cells, a, b));
    return order.filter(
      (cell, place) => place === count - 1 || compareKeys(cells, cell, order[place + 1]) !== 0,
    );
  }
}

function compareKeys({ words, stride, heap }: CellPlanes, a: number, b: number): number {
  const shared = Math.min(words[stride + a], words[stride + b]);
  for (let byte = 0; byte < shared; byte++) {
    const difference = heap[words[a] + byte] - heap[words[b] + byte];
    if (difference !== 0) return difference;
  }
  return words[stride + a] - words[stride + b];
}
