import { columnStart } from '../../compute/cpu/rows.js';
import type { Table } from '../../data/table.js';
import { call } from '../../expressions/call.js';
import { wordsToEdit } from '../../state/block.js';
import { ARRIVAL, ARRIVED_AT, UNSTAMPED } from './definition.js';
import type { Frame } from './frame.js';
import type { NamedType } from './program-builder.js';

/** A block as it reaches a task, which keeps its table. Both numbers follow from the shuffle's log, and never decrease. */
export interface Arrival {
  readonly input: number;
  readonly table: Table;
  /** The block's own rows, if it shares the table with its neighbours. */
  readonly share?: { readonly start: number; readonly end: number };
  readonly position: number;
  readonly clockMs: number;
}

const WORD = 2 ** 32;

/** Fills in the arrival of the block's rows, where a savepoint has not already. */
export function stamp({ table, share, position, clockMs }: Arrival, columns: readonly NamedType[]): void {
  const { rows } = table;
  const { start = 0, end = rows } = share ?? {};
  const words = wordsToEdit(table);
  for (const [name, value] of [
    [ARRIVAL, position],
    [ARRIVED_AT, Math.floor(clockMs)],
  ] as const) {
    const low = columnStart(
      table,
      columns.findIndex((column) => column.name === name),
    );
    const high = Math.floor(value / WORD);
    for (let row = start; row < end; row++) {
      if (words[low + rows + row] !== UNSTAMPED / WORD) continue;
      words[low + row] = value;
      words[low + rows + row] = high;
    }
  }
}

/** Moves every position back, which keeps the order of the rows and which of them arrived together. */
export function movedBack(rows: Frame, distance: number): Promise<Frame> {
  return rows.compute((cells, bind) => ({
    set: { [ARRIVAL]: call('subtract', cells[ARRIVAL], bind(distance)) },
  }));
}
