import { layoutOf, viewPlanesOf } from '../data/layout.js';
import { sliceTable, tableBytes, type Table } from '../data/table.js';
import type { ColumnType } from '../data/types.js';
import { corrupt, HEADER_BYTES, sealInPlace, unseal } from './envelope.js';

/*
 * A block is a table as stored in a shuffle topic, a checkpoint, a savepoint or a spill file. Its payload:
 *
 *   0  u32  rows
 *   4  u32  planes
 *   8  u32[planes * rows], then the heap
 */
const WORDS_START = HEADER_BYTES + 8;

/** For a table that was cut or decoded here, the block that it lies in. Encoding it so copies nothing. */
const blocks = new WeakMap<Table, { readonly bytes: Buffer; isSealed: boolean }>();

/** Its words and heap are dirty. */
function allocateInBlock(types: readonly ColumnType[], rows: number, heapBytes: number): Table {
  const { planes } = layoutOf(types);
  const bytes = Buffer.allocUnsafeSlow(WORDS_START + 4 * planes * rows + heapBytes);
  bytes.writeUInt32LE(rows, HEADER_BYTES);
  bytes.writeUInt32LE(planes, HEADER_BYTES + 4);
  return tableIn(bytes, types, false);
}

/** `bytes` is the whole of its buffer, so the words are aligned. */
function tableIn(bytes: Buffer, types: readonly ColumnType[], isSealed: boolean): Table {
  const rows = bytes.readUInt32LE(HEADER_BYTES);
  const words = new Uint32Array(bytes.buffer, WORDS_START, layoutOf(types).planes * rows);
  const table = { types, rows, words, heap: new Uint8Array(bytes.buffer, WORDS_START + words.byteLength) };
  blocks.set(table, { bytes, isSealed });
  return table;
}

/** May share memory with the table, so it is not to be changed. */
export function encodeBlock(table: Table): Buffer {
  const block = blocks.get(table);
  if (!block) {
    const copy = allocateInBlock(table.types, table.rows, table.heap.length);
    copy.words.set(table.words);
    copy.heap.set(table.heap);
    return encodeBlock(copy);
  }
  if (!block.isSealed) sealInPlace('block', block.bytes);
  block.isSealed = true;
  return block.bytes;
}

/** For a table's only owner. If the table lies in a block, that gets a new checksum when it is next encoded. */
export function wordsToEdit(table: Table): Uint32Array {
  const block = blocks.get(table);
  if (block) block.isSealed = false;
  return table.words;
}

/** The bytes of a block whose checksum and columns are right. */
export interface CheckedBlock {
  readonly bytes: Uint8Array;
  readonly rows: number;
}

/** `what` names the block in errors. */
export function checkBlock(bytes: Uint8Array, types: readonly ColumnType[], what: string): CheckedBlock {
  const payload = unseal('block', bytes, what);
  if (payload.readUInt32LE(4) !== layoutOf(types).planes)
    throw corrupt(what, "its columns are not this operator's");
  return { bytes, rows: payload.readUInt32LE(0) };
}

/** The table shares no memory with `bytes`. */
export function decodeBlock(bytes: Uint8Array, types: readonly ColumnType[], what: string): Table {
  return joinBlocks([checkBlock(bytes, types, what)], types);
}

/** A copy of the rows of one or more blocks, in their order. */
export function joinBlocks(parts: readonly CheckedBlock[], types: readonly ColumnType[]): Table {
  if (parts.length === 1) {
    const copy = Buffer.allocUnsafeSlow(parts[0].bytes.length);
    copy.set(parts[0].bytes);
    return tableIn(copy, types, true);
  }
  const { planes } = layoutOf(types);
  const viewPlanes = viewPlanesOf(types);
  const heaps = parts.map(({ bytes, rows }) => bytes.subarray(WORDS_START + 4 * planes * rows));
  const total = parts.reduce((sum, { rows }) => sum + rows, 0);
  const joined = allocateInBlock(
    types,
    total,
    heaps.reduce((sum, { length }) => sum + length, 0),
  );
  const { words } = joined;
  // A fetched block may begin at any byte, so its words are copied as bytes.
  const wordBytes = new Uint8Array(words.buffer, words.byteOffset, words.byteLength);
  let [firstRow, heapStart] = [0, 0];
  for (const [at, { bytes, rows }] of parts.entries()) {
    for (let plane = 0; plane < planes; plane++) {
      const start = WORDS_START + 4 * plane * rows;
      wordBytes.set(bytes.subarray(start, start + 4 * rows), 4 * (plane * total + firstRow));
    }
    for (const plane of viewPlanes) {
      const first = plane * total + firstRow;
      for (let view = first; view < first + rows; view++)
        if (words[view + total] > 0) words[view] += heapStart;
    }
    joined.heap.set(heaps[at], heapStart);
    firstRow += rows;
    heapStart += heaps[at].length;
  }
  return joined;
}

/** A copy of the rows from `start` up to `end`, in tables of at most `maxBytes` (or of one row). */
export function cutTable(table: Table, start: number, end: number, maxBytes: number): Table[] {
  const rowsPerPiece = Math.max(1, Math.floor((maxBytes * table.rows) / tableBytes(table)));
  const pieces: Table[] = [];
  for (let from = start; from < end; from += rowsPerPiece) {
    const piece = sliceTable(table, from, Math.min(from + rowsPerPiece, end), allocateInBlock);
    // Long strings may crowd into one piece.
    const fits = piece.rows === 1 || tableBytes(piece) <= maxBytes;
    pieces.push(...(fits ? [piece] : cutTable(piece, 0, piece.rows, maxBytes)));
  }
  return pieces;
}
