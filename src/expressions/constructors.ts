// The expressions that begin with a function and not with a column: constants, collections and choices.
import { Type, type ArrayShape, type MapShape } from '../data/schema.js';
import { call } from './call.js';
import {
  Expression,
  scalarTypeOf,
  toExprs,
  type Condition,
  type KindOf,
  type OfKind,
  type Operand,
} from './expression.js';
import type { JsValue, JsValueOf, Kind, LiteralKind, NullOf } from './kinds.js';
import { literalBeside, literalOf } from './literals.js';

/** A constant. Without a type, a whole number is an int32, a bigint an int64 and a fraction a decimal. */
export function lit<const V extends JsValue>(value: V): Expression<LiteralKind<V>>;
export function lit<K extends Kind>(value: null, type: Type<K>): Expression<K | null>;
export function lit<K extends Kind>(
  value: JsValueOf<K> | (K extends 'decimal' ? string : never),
  type: Type<K>,
): Expression<Exclude<K, null>>;
export function lit(value: unknown, type?: unknown): unknown {
  return new Expression(
    type === undefined ? literalBeside(value) : literalOf(value, scalarTypeOf(type, 'lit')),
  );
}

/** Any result of `when`. */
type Result = OfKind<Kind> | JsValue | null;

/** The kinds of the expressions among `R`; JS values take theirs from these. */
type Anchor<R> = [Extract<R, OfKind<Kind>>] extends [never]
  ? 'int32'
  : Widest<Extract<R, OfKind<Kind>>['kind']>;
type Widest<K, N = Exclude<K, null>> = 'float64' extends N
  ? 'float64'
  : 'float32' extends N
    ? 'decimal' extends N
      ? 'float64'
      : 'float32'
    : 'decimal' extends N
      ? 'decimal'
      : 'int64' extends N
        ? 'int64'
        : N;
type Merged<R, K = KindOf<R, Anchor<R>>> = Extract<Widest<K> | NullOf<K>, Kind>;
type NextResult<R> = [R] extends [null] ? Result : Operand<Merged<R>> | null;

export function arrayOf<const R extends Result[]>(...elements: R): Expression<ArrayShape<Merged<R[number]>>> {
  return new Expression(call('arrayOf', ...toExprs(elements)));
}

export function mapOf<const R extends Record<string, Result>>(
  entries: R,
): Expression<MapShape<Merged<R[keyof R]>>> {
  const values = toExprs(Object.values(entries));
  return new Expression(
    call('mapOf', ...Object.keys(entries).flatMap((key, index) => [literalBeside(key), values[index]])),
  );
}

/** The branches of a `when` so far. It becomes an expression with `otherwise`. */
export interface Branches<R> {
  when<const N extends NextResult<R>>(condition: Condition, result: N): Branches<R | N>;
  otherwise<const N extends NextResult<R>>(result: N): Expression<Merged<R | N>>;
}

/** The result of the first branch whose condition is true. No other result is evaluated. */
export function when<const R extends Result>(condition: Condition, result: R): Branches<R> {
  return branches([condition], [result]);
}

function branches<R>(conditions: readonly unknown[], results: readonly unknown[]): Branches<R> {
  return {
    when: (condition, result) => branches([...conditions, condition], [...results, result]),
    otherwise: (result) => {
      const exprs = toExprs([...results, result]);
      return new Expression(
        exprs.reduceRight((rest, then, index) => call('if', ...toExprs([conditions[index]]), then, rest)),
      );
    },
  };
}
