import { narrowTable, widenTables } from '../compute/cpu/narrow.js';
import { layoutOf } from '../data/layout.js';
import type { NarrowTable } from '../data/narrow-table.js';
import type { Table } from '../data/table.js';
import type { ColumnType } from '../data/types.js';
import { corrupt, HEADER_BYTES, isKind, sealInPlace, unseal, versionIn } from './envelope.js';

/*
 * A block is stored rows. Its payload begins with their number and that of their planes, each a little-endian u32.
 *
 * Version 1 is *wide*, for savepoints, spilled runs and messages between parts. The planes' words follow, and then the
 * heap.
 *
 * Version 2 is *narrow*, for the shuffle and the checkpoints of other runs. One or more narrow tables follow, each as:
 *
 *   u32  rows
 *   u32  the heap's length
 *   for each plane: u32 base, u8 width, and width * rows bytes
 *   the heap
 */
const WIDE = 1;
const NARROW = 2;
const COUNTS_BYTES = 8;
const BODY_START = HEADER_BYTES + COUNTS_BYTES;
const FRAME_BYTES = 5;

/** Its body is dirty. */
function allocateBlock(types: readonly ColumnType[], rows: number, bodyBytes: number): Buffer {
  const bytes = Buffer.allocUnsafeSlow(BODY_START + bodyBytes);
  bytes.writeUInt32LE(rows, HEADER_BYTES);
  bytes.writeUInt32LE(layoutOf(types).planes, HEADER_BYTES + 4);
  return bytes;
}

/** A wide block. */
export function encodeBlock({ types, rows, words, heap }: Table): Buffer {
  const block = allocateBlock(types, rows, words.byteLength + heap.length);
  new Uint32Array(block.buffer, BODY_START, words.length).set(words);
  block.set(heap, BODY_START + words.byteLength);
  return sealInPlace('block', block, WIDE);
}

/** At least the size of a block's rows once they are decoded, going by its header alone. */
export function mostDecodedBytes(bytes: Uint8Array): number {
  if (!isKind('block', bytes) || versionIn(bytes) === WIDE || bytes.length < BODY_START) return bytes.length;
  const counts = new DataView(bytes.buffer, bytes.byteOffset + HEADER_BYTES);
  return bytes.length + 4 * counts.getUint32(0, true) * counts.getUint32(4, true);
}

/** What so many rows of these planes add to a narrow block, apart from their heap. */
export function narrowBytes({ planes }: NarrowTable, rows: number): number {
  return planes.reduce((sum, { width }) => sum + FRAME_BYTES + width * rows, COUNTS_BYTES);
}

/** A narrow block with a copy of one or more tables. */
export function encodeNarrowBlock(tables: readonly NarrowTable[]): Buffer {
  const block = allocateBlock(
    tables[0].types,
    tables.reduce((sum, { rows }) => sum + rows, 0),
    tables.reduce((sum, table) => sum + narrowBytes(table, table.rows) + table.heap.length, 0),
  );
  let at = BODY_START;
  const append = (bytes: Uint8Array): void => {
    block.set(bytes, at);
    at += bytes.length;
  };
  for (const { rows, planes, heap } of tables) {
    at = block.writeUInt32LE(heap.length, block.writeUInt32LE(rows, at));
    for (const { base, width, bytes } of planes) {
      at = block.writeUInt8(width, block.writeUInt32LE(base, at));
      append(bytes);
    }
    append(heap);
  }
  return sealInPlace('block', block, NARROW);
}

/** The rows of a block of either version, sharing no memory with it. `what` names the block in errors. */
export function decodeBlock(bytes: Uint8Array, types: readonly ColumnType[], what: string): Table {
  return versionIn(bytes) === WIDE
    ? viewWideBlock(new Uint8Array(bytes), types, what)
    : widenTables(decodeNarrow(bytes, types, what));
}

/** The rows of a wide block that begins on a word, where they lie. */
export function viewWideBlock(bytes: Uint8Array, types: readonly ColumnType[], what: string): Table {
  const rows = payloadOf(bytes, types, what).readUInt32LE(0);
  const words = new Uint32Array(bytes.buffer, bytes.byteOffset + BODY_START, layoutOf(types).planes * rows);
  return { types, rows, words, heap: bytes.subarray(BODY_START + words.byteLength) };
}

/** The rows of a block of either version as narrow tables, which may share memory with the block. */
export function decodeNarrow(bytes: Uint8Array, types: readonly ColumnType[], what: string): NarrowTable[] {
  if (versionIn(bytes) === WIDE) return [narrowTable(decodeBlock(bytes, types, what))];
  const payload = payloadOf(bytes, types, what);
  const length = layoutOf(types).planes;
  let at = COUNTS_BYTES;
  const skip = (count: number): number => (at += count) - count;
  const take = (count: number): Uint8Array =>
    new Uint8Array(payload.buffer, payload.byteOffset + skip(count), count);
  const tables: NarrowTable[] = [];
  while (at < payload.length) {
    const [rows, heapBytes] = [payload.readUInt32LE(skip(4)), payload.readUInt32LE(skip(4))];
    const planes = Array.from({ length }, () => {
      const [base, width] = [payload.readUInt32LE(skip(4)), payload[skip(1)]];
      return { base, width, bytes: take(width * rows) };
    });
    tables.push({ types, rows, planes, heap: take(heapBytes) });
  }
  return tables;
}

function payloadOf(bytes: Uint8Array, types: readonly ColumnType[], what: string): Buffer {
  const payload = unseal('block', bytes, what);
  if (payload.readUInt32LE(4) !== layoutOf(types).planes)
    throw corrupt(what, "its columns are not this operator's");
  return payload;
}
