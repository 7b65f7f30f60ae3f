import type { Expr } from '../../expressions/tree.js';

export type AggregateName =
  | 'count'
  | 'sum'
  | 'min'
  | 'max'
  | 'avg'
  | 'varPop'
  | 'varSamp'
  | 'stddevPop'
  | 'stddevSamp'
  | 'first'
  | 'last'
  | 'percentile'
  /** Joins strings. */
  | 'listAgg'
  /** Joins arrays. Each value comes as an array of one element, so a null value is kept. */
  | 'arrayAgg'
  /** A map from each string to how often it was met. */
  | 'collect';

export interface AggregateCall {
  readonly function: AggregateName;
  /** Only `count` may have none. Nulls are ignored. */
  readonly argument: Expr | undefined;
  /** Only rows where this is true count. */
  readonly filter?: Expr;
  readonly isDistinct?: boolean;
  /** Of `first`, `last` and lists: whether a partition's rows count in their own order, and not in that of their times. */
  readonly isByArrival?: boolean;
  /** Of `percentile`, from 0 to 1. */
  readonly fraction?: number;
  /** Of `listAgg`; a comma unless given. */
  readonly separator?: string;
}

export interface NamedAggregate extends AggregateCall {
  readonly name: string;
}
