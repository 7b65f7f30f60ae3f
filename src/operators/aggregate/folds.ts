import type { Reducer } from '../../compute/backend.js';
import { withNullable, type ColumnType } from '../../data/types.js';
import { call } from '../../expressions/call.js';
import { literal, type Expr } from '../../expressions/tree.js';
import { isFloat } from '../../expressions/type-rules.js';
import { int64 } from '../core/input-row.js';

/** One column of an aggregate in progress. */
export interface Accumulator {
  /** What one row contributes. */
  readonly initial: Expr;
  readonly reducer: Reducer;
  /** A value of the same type that adds nothing. Not needed where folding `initial` in twice does no harm. */
  readonly nothing?: Expr;
}

/** How an aggregate is worked out by reducing columns, in any order and grouping. */
export interface Fold {
  /** `position` orders the rows: a time, then `ORDER_COLUMNS`. */
  accumulators(argument: Expr, position: readonly Expr[]): Accumulator[];
  finish(accumulators: readonly Expr[], argumentType: ColumnType): Expr;
}

export function nullOf(type: ColumnType): Expr {
  return literal(null, withNullable(type, true));
}

export function onlyIf(condition: Expr, value: Expr): Expr {
  return call('if', condition, value, nullOf(value.type));
}

export function counting(argument: Expr): Accumulator {
  const [zero, one] = [int64(0), int64(1)];
  const isAlwaysThere = argument.op === 'literal' && argument.value !== null;
  return {
    initial: isAlwaysThere ? one : call('if', call('isNull', argument), zero, one),
    reducer: 'sum',
    nothing: zero,
  };
}

export function summing(argument: Expr): Accumulator {
  const { type } = argument;
  const zero = isFloat(type) ? -0 : type.kind === 'int32' ? 0 : 0n;
  return {
    initial: call('widen', argument),
    reducer: 'sum',
    nothing: call('widen', literal(type.nullable ? null : zero, type)),
  };
}

export function extreme(reducer: 'min' | 'max'): Fold {
  return { accumulators: (initial) => [{ initial, reducer }], finish: ([best]) => best };
}

/** The value of the row with the least or the greatest position, among those that have one. */
export function positional(reducer: 'min' | 'max'): Fold {
  return {
    accumulators: (argument, [time, ...order]) => [
      {
        initial: argument.type.nullable
          ? call('if', call('isNull', argument), nullOf(time.type), time)
          : time,
        reducer,
      },
      ...[...order, argument].map((initial): Accumulator => ({ initial, reducer: 'tie' })),
    ],
    finish: (accumulators) => accumulators[accumulators.length - 1],
  };
}
