import { layoutOf } from '../../data/layout.js';
import {
  constantPlane,
  narrowPlane,
  wordsOfPlane,
  type NarrowPlane,
  type NarrowTable,
} from '../../data/narrow-table.js';
import { call } from '../../expressions/call.js';
import { ARRIVAL, ARRIVED_AT, UNSTAMPED } from './definition.js';
import type { Frame } from './frame.js';
import type { NamedType } from './program-builder.js';

/** A block as it reaches a task. Both numbers follow from the shuffle's log, and never decrease. */
export interface Arrival {
  readonly input: number;
  readonly table: NarrowTable;
  readonly position: number;
  readonly clockMs: number;
}

const WORD = 2 ** 32;
const UNSTAMPED_HIGH = UNSTAMPED / WORD;

/** The block's rows with their arrival filled in, where a savepoint has not already. */
export function stamped({ table, position, clockMs }: Arrival, columns: readonly NamedType[]): NarrowTable {
  const { firstPlanes } = layoutOf(table.types);
  const planes = [...table.planes];
  for (const [name, value] of [
    [ARRIVAL, position],
    [ARRIVED_AT, Math.floor(clockMs)],
  ] as const) {
    const low = firstPlanes[columns.findIndex((column) => column.name === name)];
    planes.splice(low, 2, ...stampedPlanes(table, low, value));
  }
  return { ...table, planes };
}

function stampedPlanes(table: NarrowTable, low: number, value: number): NarrowPlane[] {
  const words = [value, Math.floor(value / WORD)];
  const { base, width } = table.planes[low + 1];
  if (width === 0)
    return base === UNSTAMPED_HIGH ? words.map(constantPlane) : table.planes.slice(low, low + 2);
  const [lows, highs] = [low, low + 1].map((plane) => wordsOfPlane(table, plane));
  for (let row = 0; row < table.rows; row++)
    if (highs[row] === UNSTAMPED_HIGH) [lows[row], highs[row]] = words;
  return [lows, highs].map(narrowPlane);
}

/** Moves every position back, which keeps the order of the rows and which of them arrived together. */
export function movedBack(rows: Frame, distance: number): Promise<Frame> {
  return rows.compute((cells, bind) => ({
    set: { [ARRIVAL]: call('subtract', cells[ARRIVAL], bind(distance)) },
  }));
}
