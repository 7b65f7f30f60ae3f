import { BlobPacker, cellLayoutOf, entryType, type CellPlanes } from './blob.js';
import { layoutOf, valueWords } from './layout.js';
import type { Table } from './table.js';
import type { CollectionType, ColumnType, DataType, RowType, Value } from './types.js';

const WORD = 2 ** 32;
const CANONICAL_NAN_32 = 0x7fc00000;
const CANONICAL_NAN_64_HIGH = 0x7ff80000;
const scratch = new DataView(new ArrayBuffer(8));

/** Builds a table of at most `capacity` rows from values. Each cell is set at most once; unset is null. */
export class TableBuilder {
  private readonly words: Uint32Array;
  private readonly firstPlanes: readonly number[];
  private readonly planes: number;
  private heap = Buffer.alloc(0);
  private heapUsed = 0;
  /** By column. */
  private readonly blobWriters: (BlobWriter | undefined)[] = [];

  constructor(
    private readonly types: readonly ColumnType[],
    readonly capacity: number,
  ) {
    ({ firstPlanes: this.firstPlanes, planes: this.planes } = layoutOf(types));
    this.words = new Uint32Array(this.planes * capacity);
  }

  set(row: number, column: number, value: Value): void {
    if (value === null) return;
    const { words, capacity } = this;
    const type = this.types[column];
    const low = this.firstPlanes[column] * capacity + row;
    if (type.nullable) words[low + valueWords(type) * capacity] = 1;
    switch (type.kind) {
      case 'boolean':
      case 'int32':
        words[low] = Number(value);
        return;
      case 'timestamp':
        words[low] = value as number;
        words[low + capacity] = Math.floor((value as number) / WORD);
        return;
      case 'float32':
        scratch.setFloat32(0, value as number);
        words[low] = Number.isNaN(value) ? CANONICAL_NAN_32 : scratch.getUint32(0);
        return;
      case 'float64':
        if (Number.isNaN(value)) {
          words[low + capacity] = CANONICAL_NAN_64_HIGH;
          return;
        }
        scratch.setFloat64(0, value as number);
        return this.setScratch(low);
      case 'int64':
        scratch.setBigInt64(0, value as bigint);
        return this.setScratch(low);
      case 'string':
      case 'bytes':
        return this.setInHeap(low, value as string | Uint8Array);
      case 'array':
      case 'map':
        return this.setInHeap(low, (this.blobWriters[column] ??= new BlobWriter(type)).write(value));
      default:
        for (let word = 0; word < valueWords(type); word += 2) {
          scratch.setBigInt64(0, (value as bigint) >> BigInt(32 * word));
          this.setScratch(low + word * capacity);
        }
    }
  }

  /** The first `rows` rows. The builder must not be used afterwards. */
  finish(rows = this.capacity): Table {
    const { words, capacity } = this;
    for (let plane = 1; rows < capacity && plane < this.planes; plane++) {
      words.copyWithin(plane * rows, plane * capacity, plane * capacity + rows);
    }
    const heap = new Uint8Array(this.heap.buffer, this.heap.byteOffset, this.heapUsed);
    return { types: this.types, rows, words: words.subarray(0, this.planes * rows), heap };
  }

  /** Lends what has been set, and then unsets the first `rows` rows, which must be all of it. */
  drain<T>(rows: number, use: (cells: CellPlanes) => T): T {
    const { words, capacity, heap } = this;
    const result = use({ words, stride: capacity, heap });
    for (let plane = 0; plane < this.planes; plane++)
      for (let row = 0; row < rows; row++) words[plane * capacity + row] = 0;
    this.heapUsed = 0;
    return result;
  }

  private setScratch(low: number): void {
    this.words[low] = scratch.getUint32(4);
    this.words[low + this.capacity] = scratch.getUint32(0);
  }

  private setInHeap(low: number, value: string | Uint8Array): void {
    const length = Buffer.byteLength(value);
    if (length === 0) return;
    if (this.heapUsed + length > this.heap.length) {
      const larger = Buffer.alloc(2 * (this.heapUsed + length));
      this.heap.copy(larger, 0, 0, this.heapUsed);
      this.heap = larger;
    }
    if (typeof value === 'string') this.heap.write(value, this.heapUsed);
    else this.heap.set(value, this.heapUsed);
    this.words[low] = this.heapUsed;
    this.words[low + this.capacity] = length;
    this.heapUsed += length;
  }
}

/** Makes the blobs of one type in memory that it reuses, as a `process` has two for each key in each firing. */
class BlobWriter {
  private readonly entry: RowType;
  private readonly packer: BlobPacker;
  private cells: TableBuilder | undefined;

  constructor(private readonly type: CollectionType) {
    this.entry = entryType(type);
    this.packer = new BlobPacker(type);
  }

  /** The next call overwrites the bytes. */
  write(value: Value): Uint8Array {
    const { type, packer } = this;
    const entries =
      type.kind === 'map'
        ? [...(value as ReadonlyMap<string, Value>)]
        : (value as readonly Value[]).map((element) => [element]);
    const count = entries.length;
    if (!this.cells || this.cells.capacity < count)
      this.cells = new TableBuilder(cellLayoutOf(type).types, count);
    const { cells } = this;
    entries.forEach((fields, row) =>
      columnValues(this.entry, fields).forEach((cell, column) => cells.set(row, column, cell)),
    );
    const length = cells.drain(count, (planes) => packer.pack(planes, count));
    return new Uint8Array(packer.bytes.buffer, packer.bytes.byteOffset, length);
  }
}

/** The bytes of an array or a map that is not null. */
export function blobOf(type: CollectionType, value: Value): Uint8Array {
  return new BlobWriter(type).write(value);
}

/** Adds the values of the columns that a value takes. */
export function columnValues(type: DataType, value: Value, values: Value[] = []): Value[] {
  if (type.kind !== 'row') values.push(value);
  else {
    const fields = value as readonly Value[] | null;
    if (type.nullable) values.push(fields !== null);
    type.fields.forEach((field, index) => columnValues(field.type, fields?.[index] ?? null, values));
  }
  return values;
}

export function tableFromRows(types: readonly ColumnType[], rows: readonly (readonly Value[])[]): Table {
  const builder = new TableBuilder(types, rows.length);
  rows.forEach((values, row) => values.forEach((value, column) => builder.set(row, column, value)));
  return builder.finish();
}
