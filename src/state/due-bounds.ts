import type { Backend, Batch } from '../compute/backend.js';
import { columnStart } from '../compute/cpu/rows.js';
import { scoped } from '../compute/scope.js';
import { layoutOf } from '../data/layout.js';
import { wordsOfPlane, type NarrowTable } from '../data/narrow-table.js';
import { tableToRows, type Table } from '../data/table.js';
import type { DueBounds, Run } from './run.js';

/** The value of a non-null `int64` column, plus a delay. Without a column it is the same for every row. */
export interface Instant<Column = number> {
  readonly column?: Column;
  readonly plusMs: number;
}

/** A row matters to no span that ends before `first`, and is not due after `last`. */
export interface RowBounds<Column = number> {
  readonly first: Instant<Column>;
  readonly last: Instant<Column>;
}

/** The instants after `from`, up to and including `to`. */
export interface Span {
  readonly from: number;
  readonly to: number;
}

const WORD = 2 ** 32;

export function meetsSpan({ firstDueMs, lastDueMs }: DueBounds, { from, to }: Span): boolean {
  return firstDueMs <= to && lastDueMs > from;
}

/** Reads a non-null `int64` column that holds safe integers. */
export function instantReader(table: Table, column: number): (row: number) => number {
  const { rows, words } = table;
  const low = columnStart(table, column);
  return (row) => (words[low + rows + row] | 0) * WORD + words[low + row];
}

/** Each table has rows. */
export function boundsOfTables(tables: readonly NarrowTable[], { first, last }: RowBounds): DueBounds {
  let [least, greatest] = [Infinity, -Infinity];
  for (const table of tables) {
    const ofFirst = extremesOf(table, first.column);
    least = Math.min(least, ofFirst.least);
    greatest = Math.max(
      greatest,
      (last.column === first.column ? ofFirst : extremesOf(table, last.column)).greatest,
    );
  }
  return { firstDueMs: least + first.plusMs, lastDueMs: greatest + last.plusMs };
}

function extremesOf(table: NarrowTable, column: number | undefined): { least: number; greatest: number } {
  if (column === undefined) return { least: 0, greatest: 0 };
  const plane = layoutOf(table.types).firstPlanes[column];
  const isConstant = table.planes[plane].width + table.planes[plane + 1].width === 0;
  const [lows, highs] = [plane, plane + 1].map((at) =>
    wordsOfPlane(isConstant ? { ...table, rows: 1 } : table, at),
  );
  let [least, greatest] = [Infinity, -Infinity];
  for (let row = 0; row < lows.length; row++) {
    const instant = (highs[row] | 0) * WORD + lows[row];
    if (instant < least) least = instant;
    if (instant > greatest) greatest = instant;
  }
  return { least, greatest };
}

/** `batch` has rows. */
export function boundsOfBatch(
  backend: Backend,
  batch: Batch,
  { first, last }: RowBounds,
): Promise<DueBounds> {
  return scoped(async (own) => {
    const columns = own(backend.project(batch, [first.column ?? 0, last.column ?? 0]));
    const [extremes] = tableToRows(await backend.read(own(await backend.aggregate(columns, ['min', 'max']))));
    const [firstDueMs, lastDueMs] = [first, last].map(
      ({ column, plusMs }, end) => (column === undefined ? 0 : Number(extremes[end])) + plusMs,
    );
    return { firstDueMs, lastDueMs };
  });
}

export function unionOfBounds(runs: readonly Run[]): DueBounds {
  return {
    firstDueMs: runs.reduce((least, run) => Math.min(least, run.due.firstDueMs), Infinity),
    lastDueMs: runs.reduce((greatest, run) => Math.max(greatest, run.due.lastDueMs), -Infinity),
  };
}
