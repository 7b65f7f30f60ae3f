import { exact } from '../../scalars/exact.js';
import { Fault } from '../../scalars/faults.js';
import { describeFault } from '../describe.js';
import { implementationOf } from '../functions/index.js';
import type { Getter, Scalar } from '../implementation.js';
import type { LiteralPool } from '../program-facts.js';
import type { CallExpr, Expr, LiteralExpr } from '../tree.js';

/** Thrown by a getter. Its message is the reason. */
export class RowFailure extends Error {}

export interface Bindings {
  readonly columns: readonly Getter[];
  readonly parameters: readonly number[];
  readonly literals: LiteralPool;
}

/** A function from a row number to the expression's value. */
export function getterOf(expr: Expr, bindings: Bindings): Getter {
  if (expr.op === 'column') return bindings.columns[expr.index];
  if (expr.op === 'call') return callGetter(expr, bindings);
  const constant =
    expr.op === 'literal' ? scalarOf(expr, bindings.literals) : bindings.parameters[expr.index] + 0;
  return () => constant;
}

function scalarOf(expr: LiteralExpr, { bytes, places }: LiteralPool): Scalar | null {
  const { value, type } = expr;
  const place = places.get(expr);
  if (place) return { bytes, start: place.start, length: place.length };
  if (typeof value === 'number' && type.kind === 'float32') return Math.fround(value);
  return typeof value === 'bigint' ? exact(value) : (value as Scalar | null);
}

function callGetter(call: CallExpr, bindings: Bindings): Getter {
  const implementation = implementationOf(call);
  const compute = implementation.js(call.args.map((arg) => getterOf(arg, bindings)));
  if (!implementation.mayFail) return compute as Getter;
  // An error is costly to make, and every row may fail.
  const failures = new WeakMap<Fault, RowFailure>();
  return (row) => {
    const result = compute(row);
    if (!(result instanceof Fault)) return result;
    const failure = failures.get(result) ?? new RowFailure(describeFault(result, call));
    failures.set(result, failure);
    throw failure;
  };
}
