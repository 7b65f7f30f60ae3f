/**
 * How rows are held in memory. A *table* is a batch of rows on the host, and a *column* is one field of each row, with
 * nested rows flattened. A column is stored as *planes*, arrays of one 32-bit word for each row. Strings, bytes, arrays
 * and maps are *views*: an offset and a length in the table's *heap*. An array or a map is stored there as a *blob*,
 * with a *cell* for each element. `layout.ts` and `blob.ts` have the bytes.
 */
import { BLOB_HEAD_BYTES, cellCount, cellLayoutOf, entryType, wordAt } from './blob.js';
import { layoutOf, valueWords, viewPlanesOf } from './layout.js';
import { isCollection, type CollectionType, type ColumnType, type DataType, type Value } from './types.js';

/** Rows in host memory, in the planes of `layout.ts` with a stride of `rows`. Never changed once built. */
export interface Table {
  readonly types: readonly ColumnType[];
  readonly rows: number;
  readonly words: Uint32Array;
  readonly heap: Uint8Array;
}

const WORD = 2 ** 32;
const scratch = new DataView(new ArrayBuffer(8));
const utf8 = new TextDecoder('utf-8', { ignoreBOM: true });

export function tableBytes(table: Table): number {
  return table.words.byteLength + table.heap.byteLength;
}

/** A function from a row number to that row's value in one column. */
export function columnReader(table: Table, column: number): (row: number) => Value {
  const { words, rows } = table;
  const type = table.types[column];
  const first = layoutOf(table.types).firstPlanes[column] * rows;
  const read = isCollection(type) ? collectionReader(table, column) : valueReader(table, type, first);
  if (!type.nullable) return read;
  const validity = first + valueWords(type) * rows;
  return (row) => (words[validity + row] === 0 ? null : read(row));
}

function valueReader({ words, heap, rows }: Table, type: ColumnType, low: number): (row: number) => Value {
  const high = low + rows;
  const view = (row: number): Uint8Array =>
    heap.subarray(words[low + row], words[low + row] + words[high + row]);
  switch (type.kind) {
    case 'boolean':
      return (row) => words[low + row] !== 0;
    case 'int32':
      return (row) => words[low + row] | 0;
    case 'timestamp':
      return (row) => (words[high + row] | 0) * WORD + words[low + row];
    case 'float32':
      return (row) => {
        scratch.setUint32(0, words[low + row]);
        return scratch.getFloat32(0);
      };
    case 'float64':
    case 'int64':
      return (row) => {
        scratch.setUint32(0, words[high + row]);
        scratch.setUint32(4, words[low + row]);
        return type.kind === 'int64' ? scratch.getBigInt64(0) : scratch.getFloat64(0);
      };
    case 'string':
      return (row) => utf8.decode(view(row));
    case 'bytes':
      return view;
    default: {
      const top = valueWords(type) - 1;
      return (row) => {
        let value = BigInt(words[low + top * rows + row] | 0);
        for (let word = top - 1; word >= 0; word--)
          value = (value << 32n) | BigInt(words[low + word * rows + row]);
        return value;
      };
    }
  }
}

/** The cells of all the collections in one column. */
export interface Entries {
  /** The columns of `flatten(entryType)`, over the same heap. */
  readonly table: Table;
  /** Row `r` has the entries from `firsts[r]` up to `firsts[r + 1]`. */
  readonly firsts: Uint32Array;
}

export function entriesOf({ types, rows, words, heap }: Table, column: number): Entries {
  const cell = cellLayoutOf(types[column] as CollectionType);
  const starts = layoutOf(types).firstPlanes[column] * rows;
  const firsts = new Uint32Array(rows + 1);
  for (let row = 0; row < rows; row++) {
    firsts[row + 1] = firsts[row] + cellCount(heap, words[starts + row], words[starts + rows + row]);
  }
  const total = firsts[rows];
  const planes = new Uint32Array(cell.words * total);
  for (let row = 0; row < rows; row++) {
    const start = words[starts + row];
    for (let entry = firsts[row], at = start + BLOB_HEAD_BYTES; entry < firsts[row + 1]; entry++) {
      for (let word = 0; word < cell.words; word++, at += 4) planes[word * total + entry] = wordAt(heap, at);
      for (const view of cell.views)
        if (planes[view * total + entry] !== 0) planes[view * total + entry] += start;
    }
  }
  return { table: { types: cell.types, rows: total, words: planes, heap }, firsts };
}

function collectionReader(parent: Table, column: number): (row: number) => Value {
  const type = parent.types[column] as CollectionType;
  const { table, firsts } = entriesOf(parent, column);
  let columns = 0;

  function readerOf(part: DataType): (entry: number) => Value {
    const read = columnReader(table, columns++);
    if (part.kind !== 'row') return read;
    const fields = part.fields.map((field) => readerOf(field.type));
    return (entry) => (read(entry) ? fields.map((readField) => readField(entry)) : null);
  }

  const [first, second] = entryType(type).fields.map((field) => readerOf(field.type));
  return (row) => {
    const entries = Array.from({ length: firsts[row + 1] - firsts[row] }, (_, index) => firsts[row] + index);
    if (type.kind === 'array') return entries.map((entry) => first(entry));
    return new Map(entries.map((entry) => [first(entry) as string, second(entry)]));
  };
}

/** Every row as values. For tests and rare paths: it makes an array per row. */
export function tableToRows(table: Table): Value[][] {
  const readers = table.types.map((_, column) => columnReader(table, column));
  return Array.from({ length: table.rows }, (_, row) => readers.map((read) => read(row)));
}

/** The rows in tables of at most `maxBytes` (or of one row). */
export function splitTable(table: Table, maxBytes: number): Table[] {
  if (table.rows <= 1 || tableBytes(table) <= maxBytes) return [table];
  const rowsPerPiece = Math.max(1, Math.floor((maxBytes * table.rows) / tableBytes(table)));
  const pieces: Table[] = [];
  // Long strings may crowd into one piece, which is then cut again.
  for (let from = 0; from < table.rows; from += rowsPerPiece)
    pieces.push(...splitTable(sliceTable(table, from, Math.min(from + rowsPerPiece, table.rows)), maxBytes));
  return pieces;
}

/** A copy of the rows from `start` up to `end`, with a heap that holds their bytes alone. */
export function sliceTable(table: Table, start: number, end: number): Table {
  const { types, words: oldWords, heap: oldHeap } = table;
  const { planes } = layoutOf(types);
  const rows = end - start;
  const viewPlanes = viewPlanesOf(types);
  let size = 0;
  for (const plane of viewPlanes) {
    const lengths = (plane + 1) * table.rows;
    for (let row = start; row < end; row++) size += oldWords[lengths + row];
  }
  const slice = { types, rows, words: new Uint32Array(planes * rows), heap: new Uint8Array(size) };
  const { words, heap } = slice;
  for (let plane = 0; plane < planes; plane++) {
    words.set(oldWords.subarray(plane * table.rows + start, plane * table.rows + end), plane * rows);
  }
  const runStart = startOfRun(slice, viewPlanes);
  if (runStart !== undefined) heap.set(oldHeap.subarray(runStart, runStart + size));
  let used = 0;
  for (const plane of viewPlanes) {
    const view = plane * rows;
    for (let row = 0; row < rows; row++) {
      const from = words[view + row];
      const length = words[view + rows + row];
      if (runStart === undefined)
        for (let byte = 0; byte < length; byte++) heap[used + byte] = oldHeap[from + byte];
      words[view + row] = length === 0 ? 0 : runStart === undefined ? used : from - runStart;
      used += length;
    }
  }
  return slice;
}

/** Where the views' bytes begin, if they lie end to end row by row, as in a table that was read from the GPU. */
function startOfRun({ rows, words }: Table, viewPlanes: readonly number[]): number | undefined {
  let [start, end] = [-1, -1];
  for (let row = 0; row < rows; row++) {
    for (let view = 0; view < viewPlanes.length; view++) {
      const at = viewPlanes[view] * rows + row;
      if (words[at + rows] === 0) continue;
      if (start < 0) start = end = words[at];
      if (words[at] !== end) return undefined;
      end += words[at + rows];
    }
  }
  return Math.max(start, 0);
}
