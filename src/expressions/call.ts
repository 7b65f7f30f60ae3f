import { GStreamError } from '../data/errors.js';
import { describeType, plain, withNullable, type ColumnType, type ScalarType } from '../data/types.js';
import { strictSignature, type Signature } from './definition.js';
import { describeExpr } from './describe.js';
import { conversion } from './functions/casts.js';
import { DEFINITIONS, implementationOf } from './functions/index.js';
import { accumulatorType, averageType, sumType } from './functions/sums.js';
import type { Implementation } from './implementation.js';
import { literal, type CallExpr, type Expr } from './tree.js';
import { haveSameValues, isInteger } from './type-rules.js';

export { KEY_HASH_VERSION } from '../scalars/hash.js';

/** Arguments that a function's type rule refuses. SQL words this in its own terms. */
export class ArgumentMismatch extends GStreamError {
  constructor(
    message: string,
    /** As in `Definition`. */
    readonly takes: string,
  ) {
    super('INVALID_JOB', message);
  }
}

/** Applies a function's type rule, and casts numeric arguments as it needs. */
export function call(name: string, ...args: Expr[]): Expr {
  const definition = DEFINITIONS.get(name);
  if (!definition) throw new GStreamError('INVALID_JOB', `There is no function "${name}".`);
  const { arity } = definition;
  if (arity === 'chain' && args.length > 0 && args.length !== 2) {
    return args.reduce((left, right) => call(name, left, right));
  }
  const hasArity = arity === 'any' || args.length === (arity === 'chain' ? 2 : arity);
  const signature = hasArity ? definition.resolve(args) : undefined;
  if (signature) {
    const result: CallExpr = { op: 'call', name, ...signature };
    // Refuses a bad pattern, unit or time zone here, where the caller knows its place in the job.
    implementationOf(result);
    return result;
  }
  const attempt = describeExpr({ op: 'call', name, args, type: plain('boolean') });
  const given = args.map((arg) => describeType(arg.type)).join(' and ') || 'nothing';
  throw new ArgumentMismatch(
    `Cannot compute ${attempt}: ${name} takes ${definition.takes}, but was given ${given}.`,
    definition.takes,
  );
}

/** A call of a function that the engine does not list, such as a user's. Its name is in capitals. */
export function customCall(name: string, signature: Signature, implementation: Implementation): Expr {
  return { op: 'call', name, ...signature, implementation };
}

/** The result is nullable if `expr` is, whatever `type` says. */
export function cast(expr: Expr, type: ColumnType): Expr {
  return haveSameValues(expr.type, type)
    ? expr
    : converted('cast', expr, withNullable(type, expr.type.nullable));
}

/** Like `cast`, but null where that would fail. */
export function tryCast(expr: Expr, type: ColumnType): Expr {
  return converted('tryCast', expr, withNullable(type, true));
}

function converted(name: string, expr: Expr, type: ColumnType): Expr {
  const result: CallExpr = { op: 'call', name, args: [expr], type };
  if (conversion(expr.type, type)) return result;
  throw new GStreamError(
    'INVALID_JOB',
    `Cannot compute ${describeExpr(result)}: ${describeType(expr.type)} does not convert to that. Numbers convert to each other, booleans to and from integers, timestamps to and from int64, and all of those to and from strings.`,
  );
}

/** Whether some row could fail in this expression. */
export function canFail(expr: Expr): boolean {
  return expr.op === 'call' && (implementationOf(expr).mayFail || expr.args.some(canFail));
}

/** The sum of values of type `of`, from the total of their `widen`. Messages call it what they call `accumulator`. */
export function finishSum(accumulator: Expr, of: ScalarType): Expr {
  checkAccumulator(accumulator, of);
  return { op: 'call', name: 'finishSum', ...strictSignature([accumulator], sumType(of)) };
}

/** Like `finishSum`, for the average of `count` values. */
export function finishAverage(accumulator: Expr, count: Expr, of: ScalarType): Expr {
  checkAccumulator(accumulator, of);
  if (!isInteger(count.type)) throw new Error(`A count cannot be ${describeType(count.type)}.`);
  const { args, type } = strictSignature([accumulator, count], averageType(of));
  return { op: 'call', name: 'finishAverage', args: [...args, literal(null, withNullable(of, true))], type };
}

function checkAccumulator(accumulator: Expr, of: ScalarType): void {
  if (accumulatorType(of)?.kind === accumulator.type.kind) return;
  throw new Error(`${describeType(accumulator.type)} is not the accumulator of ${describeType(of)}.`);
}
