import {
  BLOB_HEAD_BYTES,
  BlobPacker,
  cellCount,
  cellLayoutOf,
  wordAt,
  type CellLayout,
} from '../../data/blob.js';
import { isInHeap, layoutOf, valueWords } from '../../data/layout.js';
import type { Table } from '../../data/table.js';
import type { CollectionType, ColumnType } from '../../data/types.js';
import { ByteWriter } from '../../scalars/text/byte-writer.js';
import type { View } from '../../scalars/view.js';
import type { Scalar } from '../implementation.js';
import { cellGetter, cellSetter } from '../js/cells.js';
import type { Expr } from '../tree.js';

/* How functions read and write the cells of blobs. */

const NO_BYTES = new Uint8Array(0);

/** For an argument that the type rule has seen to be an array or a map. */
export function cellsOf({ type }: Expr): CellLayout {
  return cellLayoutOf(type as CollectionType);
}

export function countOf({ bytes, start, length }: View): number {
  return cellCount(bytes, start, length);
}

function tableOfOne(type: ColumnType): Table {
  return { types: [type], rows: 1, words: new Uint32Array(layoutOf([type]).planes), heap: NO_BYTES };
}

/** Reads one column of the cell with an index, which must be there. A view lasts until the next call. */
export function cellReader(layout: CellLayout, column: number): (blob: View, index: number) => Scalar | null {
  const table = tableOfOne(layout.types[column]);
  const { words } = table;
  const get = cellGetter(table, 0);
  const isView = isInHeap(layout.types[column]);
  return ({ bytes, start }, index) => {
    const at = start + BLOB_HEAD_BYTES + 4 * (index * layout.words + layout.firstWords[column]);
    for (let word = 0; word < words.length; word++) words[word] = wordAt(bytes, at + 4 * word);
    if (isView) words[0] += start;
    const value = get(0);
    if (isView && value !== null) (value as View).bytes = bytes;
    return value;
  };
}

/** Makes blobs of one type from scalars: `begin`, `set` every column of every cell, and `finishInto`. */
export class BlobBuilder {
  private readonly layout: CellLayout;
  private readonly packer: BlobPacker;
  private readonly heap = new ByteWriter();
  private readonly encoders: readonly ((value: Scalar | null) => Uint32Array)[];
  private words = new Uint32Array(0);
  private count = 0;

  constructor(type: CollectionType) {
    this.layout = cellLayoutOf(type);
    this.packer = new BlobPacker(type);
    const addressOf = ({ bytes, start, length }: View): number => {
      this.heap.append(bytes, start, start + length);
      return this.heap.length - length;
    };
    this.encoders = this.layout.types.map((columnType) => {
      const table = tableOfOne(columnType);
      const set = cellSetter(table, 0, { addressOf });
      return (value) => {
        set(0, value);
        return table.words;
      };
    });
  }

  begin(count: number): void {
    const size = count * this.layout.words;
    if (size > this.words.length) this.words = new Uint32Array(2 * size);
    this.count = count;
    this.heap.length = 0;
  }

  set(index: number, column: number, value: Scalar | null): void {
    const words = this.encoders[column](value);
    const first = this.layout.firstWords[column];
    for (let word = 0; word < words.length; word++)
      this.words[(first + word) * this.count + index] = words[word];
  }

  finishInto(out: ByteWriter): void {
    const { packer, words, count } = this;
    const length = packer.pack({ words, stride: count, heap: this.heap.bytes }, count);
    out.append(packer.bytes, 0, length);
  }
}

/** The WGSL for a value that begins at a word of a cell. */
export function valueInCell(type: ColumnType, blob: string, cell: string, word: number): string {
  if (isInHeap(type)) return `cell_view(${blob}, ${cell}, ${word}u)`;
  if (valueWords(type) > 1) return `cell_${valueWords(type)}_words(${cell}, ${word}u)`;
  const bits = `cell_word(${cell}, ${word}u)`;
  if (type.kind === 'boolean') return `${bits} != 0u`;
  return `${type.kind === 'int32' ? 'i64_from_i32' : 'f64_from_f32_bits'}(${bits})`;
}

/** The WGSL for a `vec4u` that begins with the words that a cell holds for a value outside the heap. */
export function wordsOfValue(type: ColumnType, value: string): string {
  if (type.kind === 'boolean') return `vec4u(u32(${value}))`;
  if (type.kind === 'float32') return `vec4u(f64_to_f32_bits(${value}))`;
  return valueWords(type) === 4 ? value : `vec4u(${value}, 0u, 0u)`;
}
