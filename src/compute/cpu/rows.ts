import { layoutOf, viewPlanesOf } from '../../data/layout.js';
import type { Table } from '../../data/table.js';
import type { ColumnType } from '../../data/types.js';
import { checkBufferBytes, MAX_BUFFER_BYTES } from '../limits.js';

/** Below this, a loop copies bytes faster than a call does. */
const SHORT_COPY_BYTES = 48;

/** A table of zeros, to be filled. */
export function allocateTable(
  types: readonly ColumnType[],
  rows: number,
  heap: Uint8Array,
  allocate = (words: number): Uint32Array => new Uint32Array(words),
): Table {
  const words = layoutOf(types).planes * rows;
  checkBufferBytes(4 * words, MAX_BUFFER_BYTES);
  return { types, rows, words: allocate(words), heap };
}

/** The index in `words` of the first row's first word in a column. */
export function columnStart(table: Table, column: number): number {
  return layoutOf(table.types).firstPlanes[column] * table.rows;
}

/** A view of a column's planes. */
export function columnWords(table: Table, column: number): Uint32Array {
  const first = columnStart(table, column);
  return table.words.subarray(first, first + layoutOf([table.types[column]]).planes * table.rows);
}

/** Copies the rows from `start` up to `end` into the target's first planes. */
export function copyRows(source: Table, start: number, end: number, target: Table, targetRow: number): void {
  const { planes } = layoutOf(source.types);
  for (let plane = 0; plane < planes; plane++) {
    const first = plane * source.rows;
    target.words.set(source.words.subarray(first + start, first + end), plane * target.rows + targetRow);
  }
}

/** Fills the target's first planes with the source's rows that `indexes` names. */
export function gatherRows(source: Table, indexes: Uint32Array, target: Table): Table {
  const { planes } = layoutOf(source.types);
  const { words, rows } = target;
  gatherPlanes(source.words, source.rows, indexes.subarray(0, rows), words.subarray(0, planes * rows));
  return target;
}

/** The rows that `indexes` names, over the same heap. */
export function takeRows(table: Table, indexes: Uint32Array): Table {
  return gatherRows(table, indexes, allocateTable(table.types, indexes.length, table.heap));
}

/** Fills each plane of `to` with the words that `indexes` names in the same plane of `from`. */
export function gatherPlanes(
  from: Uint32Array,
  fromRows: number,
  indexes: Uint32Array,
  to: Uint32Array,
): void {
  const rows = indexes.length;
  for (let source = 0, target = 0; target < to.length; source += fromRows, target += rows)
    for (let row = 0; row < rows; row++) to[target + row] = from[source + indexes[row]];
}

/** A copy of the tables' rows, with a heap of just their bytes. */
export function concatTables(tables: readonly Table[]): Table {
  const { types } = tables[0];
  const viewPlanes = viewPlanesOf(types);
  let rows = 0;
  let heapBytes = 0;
  for (const table of tables) {
    rows += table.rows;
    for (const plane of viewPlanes) {
      const lengths = (plane + 1) * table.rows;
      for (let row = 0; row < table.rows; row++) heapBytes += table.words[lengths + row];
    }
  }
  checkBufferBytes(heapBytes, MAX_BUFFER_BYTES);
  const joined = allocateTable(types, rows, new Uint8Array(heapBytes));
  const { words, heap } = joined;
  let firstRow = 0;
  let used = 0;
  for (const table of tables) {
    copyRows(table, 0, table.rows, joined, firstRow);
    const oldHeap = table.heap;
    for (let row = firstRow; row < firstRow + table.rows; row++) {
      for (const plane of viewPlanes) {
        const offset = words[plane * rows + row];
        const length = words[(plane + 1) * rows + row];
        if (length > SHORT_COPY_BYTES) heap.set(oldHeap.subarray(offset, offset + length), used);
        else for (let byte = 0; byte < length; byte++) heap[used + byte] = oldHeap[offset + byte];
        words[plane * rows + row] = length === 0 ? 0 : used;
        used += length;
      }
    }
    firstRow += table.rows;
  }
  return joined;
}
