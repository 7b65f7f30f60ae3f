import { valueWords } from '../../../data/layout.js';
import type { Table } from '../../../data/table.js';
import type { ColumnType } from '../../../data/types.js';
import type { Getter, Scalar } from '../../../expressions/implementation.js';
import { RowFailure } from '../../../expressions/js/getter.js';
import { isFloat } from '../../../expressions/type-rules.js';
import { rangeOf } from '../../../scalars/exact.js';
import { validityOf } from '../compare.js';
import { columnWords } from '../rows.js';
import type { Vector } from './functions.js';

const WORD = 2 ** 32;

/** What becomes of a row. A counted one is dropped by a filter that counts. */
export const Verdict = { kept: 0, dropped: 1, counted: 2, undecided: 3 } as const;

/** The rows that are being evaluated together. A vector's values mean nothing for those that are no longer kept. */
export interface Block {
  first: number;
  count: number;
  verdicts: Uint8Array;
}

export type Instruction = (block: Block) => void;

/** Whether a column's words hold one plain integer, which `load` and `store` can move. */
export function isOneInteger({ kind }: ColumnType): boolean {
  return kind === 'int32' || kind === 'int64' || kind === 'timestamp' || kind === 'boolean';
}

interface Planes {
  readonly low: Uint32Array;
  readonly high: Uint32Array | undefined;
  readonly validity: Uint32Array | undefined;
}

export function planesOf(table: Table, column: number): Planes {
  const low = columnWords(table, column);
  const high = valueWords(table.types[column]) > 1 ? low.subarray(table.rows) : undefined;
  return { low, high, validity: validityOf(table, column) };
}

export function load({ first, count }: Block, { low, high, validity }: Planes, out: Vector): void {
  if (high) for (let at = 0; at < count; at++) out[at] = (high[first + at] | 0) * WORD + low[first + at];
  else for (let at = 0; at < count; at++) out[at] = low[first + at] | 0;
  if (validity) for (let at = 0; at < count; at++) if (validity[first + at] === 0) out[at] = NaN;
}

/** NaN is stored as 0, as the words of a null must be. */
export function store({ first, count }: Block, { low, high, validity }: Planes, values: Vector): void {
  for (let at = 0; at < count; at++) low[first + at] = values[at];
  if (high) for (let at = 0; at < count; at++) high[first + at] = Math.floor(values[at] / WORD);
  if (validity) for (let at = 0; at < count; at++) validity[first + at] = Number.isNaN(values[at]) ? 0 : 1;
}

/** Leaves undecided the rows whose value is not of the type, or is not held exactly. */
export function checking(type: ColumnType, values: Vector): Instruction {
  const limit = isFloat(type) ? Number.MAX_VALUE : Number.MAX_SAFE_INTEGER;
  const [min, max] = isFloat(type) ? [-limit, limit] : rangeOf(type).map(Number);
  return (block) => check(block, values, Math.max(min, -limit), Math.min(max, limit));
}

function check({ count, verdicts }: Block, values: Vector, min: number, max: number): void {
  for (let at = 0; at < count; at++)
    if ((values[at] < min || values[at] > max) && verdicts[at] === Verdict.kept)
      verdicts[at] = Verdict.undecided;
}

export function keepIfTrue({ count, verdicts }: Block, values: Vector, otherwise: number): void {
  for (let at = 0; at < count; at++)
    if (values[at] !== 1 && verdicts[at] === Verdict.kept) verdicts[at] = otherwise;
}

/** Calls `visit` for each row that is kept, and leaves undecided those for which it fails. */
export function eachKeptRow({ first, count, verdicts }: Block, visit: (row: number) => void): void {
  for (let at = 0; at < count; at++) {
    if (verdicts[at] !== Verdict.kept) continue;
    try {
      visit(first + at);
    } catch (error) {
      if (!(error instanceof RowFailure)) throw error;
      verdicts[at] = Verdict.undecided;
    }
  }
}

/** A bigint or a NaN becomes infinite, so that `checking` notices it. */
export function numberOf(value: Scalar | null): number {
  if (typeof value === 'number') return Number.isNaN(value) ? Infinity : value;
  if (typeof value === 'boolean') return value ? 1 : 0;
  return value === null ? NaN : Infinity;
}

/** Reads a vector as scalars, while `block` is in hand. */
export function vectorGetter(block: Block, type: ColumnType, values: Vector): Getter {
  const isBoolean = type.kind === 'boolean';
  // Adding 0 turns -0, which no integer may be, into 0. Adding -0 changes nothing.
  const zero = isFloat(type) ? -0 : 0;
  return (row) => {
    const value = values[row - block.first];
    if (Number.isNaN(value)) return null;
    return isBoolean ? value === 1 : value + zero;
  };
}
