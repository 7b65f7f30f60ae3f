import { layoutOf, viewPlanesOf } from '../../data/layout.js';
import { constantPlane, narrowPlane, widenPlane, type NarrowTable } from '../../data/narrow-table.js';
import type { Table } from '../../data/table.js';
import { checkBufferBytes, MAX_BUFFER_BYTES } from '../limits.js';
import { allocateTable, concatTables } from './rows.js';

/** May share memory with the table. */
export function narrowTable(table: Table): NarrowTable {
  const { types, rows, words } = table;
  const viewPlanes = viewPlanesOf(types);
  const planes = Array.from({ length: layoutOf(types).planes }, (_, plane) =>
    rows === 0 || viewPlanes.includes(plane)
      ? constantPlane(0)
      : narrowPlane(words.subarray(plane * rows, (plane + 1) * rows)),
  );
  return { types, rows, planes, heap: viewPlanes.length > 0 ? concatTables([table]).heap : new Uint8Array() };
}

/** A copy of the rows of one or more tables, in their order. */
export function widenTables(tables: readonly NarrowTable[]): Table {
  const { types } = tables[0];
  const rows = tables.reduce((sum, table) => sum + table.rows, 0);
  const heapBytes = tables.reduce((sum, { heap }) => sum + heap.length, 0);
  checkBufferBytes(heapBytes, MAX_BUFFER_BYTES);
  const wide = allocateTable(types, rows, new Uint8Array(heapBytes));
  const { words, heap } = wide;
  let [firstRow, heapStart] = [0, 0];
  for (const table of tables) {
    for (const [at, plane] of table.planes.entries())
      widenPlane(plane, words.subarray(at * rows + firstRow, at * rows + firstRow + table.rows));
    heap.set(table.heap, heapStart);
    firstRow += table.rows;
    heapStart += table.heap.length;
  }
  const viewPlanes = viewPlanesOf(types);
  for (let row = 0, used = 0; used < heapBytes && row < rows; row++) {
    for (let view = 0; view < viewPlanes.length; view++) {
      const at = viewPlanes[view] * rows + row;
      if (words[at + rows] > 0) words[at] = used;
      used += words[at + rows];
    }
  }
  return wide;
}
