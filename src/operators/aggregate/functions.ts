import { GStreamError } from '../../data/errors.js';
import { describeType, plain, withNullable, type ColumnType, type ScalarType } from '../../data/types.js';
import { finishAverage, finishSum } from '../../expressions/call.js';
import { describeExpr } from '../../expressions/describe.js';
import { column, type Expr } from '../../expressions/tree.js';
import { isNumeric } from '../../expressions/type-rules.js';
import { INT64, int64, ORDER_COLUMNS } from '../core/input-row.js';
import type { AggregateCall, AggregateName } from './aggregate-call.js';
import { counting, extreme, nullOf, onlyIf, positional, summing, type Fold } from './folds.js';
import { finishList, isList, listTypeOf, type ListFunction } from './lists.js';
import { spread } from './variance.js';

export const FOLDS: Readonly<Record<Exclude<AggregateName, 'percentile' | ListFunction>, Fold>> = {
  count: { accumulators: (argument) => [counting(argument)], finish: ([count]) => count },
  sum: {
    accumulators: (argument) => [summing(argument)],
    finish: ([sum], type) => finishSum(sum, type as ScalarType),
  },
  min: extreme('min'),
  max: extreme('max'),
  avg: {
    accumulators: (argument) => [summing(argument), counting(argument)],
    finish: ([sum, count], type) => finishAverage(sum, count, type as ScalarType),
  },
  varPop: spread({ isSample: false, isRoot: false }),
  varSamp: spread({ isSample: true, isRoot: false }),
  stddevPop: spread({ isSample: false, isRoot: true }),
  stddevSamp: spread({ isSample: true, isRoot: true }),
  first: positional('min'),
  last: positional('max'),
};

/** These take any type. All but `count` give the same result with DISTINCT as without. */
const OF_ANY_TYPE: readonly AggregateName[] = ['count', 'min', 'max', 'first', 'last'];

/** Stands for a row's position where only types matter. */
export const ANY_POSITION: readonly Expr[] = [INT64, ...ORDER_COLUMNS.map(({ type }) => type)].map((type) =>
  column(0, 'position', type),
);

/** Whether the aggregate needs the values that it has seen, and not just a few columns. */
export function keepsValues({ function: name, isDistinct = false }: AggregateCall): boolean {
  return (
    name === 'percentile' || isList(name) || (isDistinct && (name === 'count' || !OF_ANY_TYPE.includes(name)))
  );
}

/** Whether its result depends on the order of the rows. */
export function dependsOnOrder({ function: name }: AggregateCall): boolean {
  return ['first', 'last', 'listAgg', 'arrayAgg'].includes(name);
}

/** Null where the filter does not hold. */
export function filteredArgument({ argument = int64(1), filter }: AggregateCall): Expr {
  return filter ? onlyIf(filter, argument) : argument;
}

export function describeAggregate({ function: name, argument, isDistinct }: AggregateCall): string {
  return `${name}(${isDistinct ? 'distinct ' : ''}${argument ? describeExpr(argument) : ''})`;
}

/** Throws INVALID_JOB for an aggregate that cannot be computed. */
export function resultTypeOf(aggregate: AggregateCall): ColumnType {
  const problem = problemWith(aggregate);
  if (problem) throw new GStreamError('INVALID_JOB', `${describeAggregate(aggregate)} ${problem}.`);
  const argument = filteredArgument(aggregate);
  if (aggregate.function === 'percentile') return plain('float64', argument.type.nullable);
  if (isList(aggregate.function)) {
    const list = listTypeOf(aggregate.function, argument.type);
    return withNullable(
      list,
      argument.type.nullable && finishList(aggregate.function, nullOf(list)).type.nullable,
    );
  }
  const fold = FOLDS[aggregate.function];
  const accumulators = fold.accumulators(argument, ANY_POSITION).map(({ initial }) => initial);
  return fold.finish(accumulators, argument.type).type;
}

function problemWith({
  function: name,
  argument,
  filter,
  isDistinct,
  fraction,
}: AggregateCall): string | undefined {
  if (filter && filter.type.kind !== 'boolean')
    return `needs a boolean as its filter, but ${describeExpr(filter)} is ${describeType(filter.type)}`;
  if (!argument) return name === 'count' && !isDistinct ? undefined : 'needs an argument';
  if (isList(name)) {
    const kind = name === 'arrayAgg' ? 'array' : 'string';
    return argument.type.kind === kind ? undefined : `needs a ${kind}, not ${describeType(argument.type)}`;
  }
  if (!OF_ANY_TYPE.includes(name) && !isNumeric(argument.type))
    return `needs a number, not ${describeType(argument.type)}`;
  if (name !== 'percentile') return undefined;
  if (isDistinct) return 'is not supported: a percentile is of all values';
  const isFraction = typeof fraction === 'number' && fraction >= 0 && fraction <= 1;
  return isFraction ? undefined : `needs a fraction from 0 to 1, such as 0.99, not ${String(fraction)}`;
}
