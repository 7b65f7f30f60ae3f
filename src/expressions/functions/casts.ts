import { isCollection, withNullable, type ColumnType } from '../../data/types.js';
import { decimalToFloat, floatToDecimal, shift, truncate } from '../../scalars/decimal.js';
import { exact, rangeCheck, rangeOf, type Exact } from '../../scalars/exact.js';
import { OUT_OF_RANGE } from '../../scalars/faults.js';
import { integerToFloat32 } from '../../scalars/float.js';
import { IDENTITY, strict, type Implementation } from '../implementation.js';
import { literal, type Expr } from '../tree.js';
import {
  asDecimal,
  commonType,
  haveSameValues,
  isFloat,
  isInteger,
  isNumeric,
  scaleOf,
} from '../type-rules.js';
import { bigFrom, bigShift, bigTo, i64Within, integer } from '../wgsl/syntax.js';
import { parsing, printing } from './text-casts.js';

/** How a value of one type becomes one of another. Undefined if it cannot. */
export function conversion(from: ColumnType, to: ColumnType): Implementation | undefined {
  if (haveSameValues(from, to)) return IDENTITY;
  if (to.kind === 'string') return printing(from);
  if (from.kind === 'string') return parsing(to);
  if (from.kind === 'boolean' && isInteger(to)) {
    return strict<boolean>({ js: (a) => Number(a), wgsl: (a) => `I64(u32(${a}), 0u)` });
  }
  if (isInteger(from) && to.kind === 'boolean') {
    return strict<Exact>({ js: (a) => a !== 0, wgsl: (a) => `!u64_is_zero(${a})` });
  }
  if (from.kind === 'timestamp') return to.kind === 'int64' ? IDENTITY : undefined;
  if (to.kind === 'timestamp') return from.kind === 'int64' ? betweenExact(from, to) : undefined;
  if (!isNumeric(from) || !isNumeric(to)) return undefined;
  if (isFloat(to)) return toFloat(from, to);
  return isFloat(from) ? floatToExact(to) : betweenExact(from, to);
}

function betweenExact(from: ColumnType, to: ColumnType): Implementation {
  const check = rangeCheck(to, OUT_OF_RANGE);
  const digits = scaleOf(to) - scaleOf(from);
  const rescale = (a: Exact): Exact => (to.kind === 'decimal' ? shift(a, digits) : truncate(a, -digits));
  const mayFail = rangeOf(from).some((limit) => check(rescale(exact(limit))) === OUT_OF_RANGE);
  const wgsl = (a: string): string => {
    if (to.kind !== 'decimal' && from.kind !== 'decimal') return mayFail ? i64Within(a, to, OUT_OF_RANGE) : a;
    if (to.kind !== 'decimal')
      return bigTo(`big_truncate(${bigFrom(a, from)}, ${-digits}u)`, to, OUT_OF_RANGE);
    if (digits === 0 && !mayFail) return from.kind === 'decimal' ? a : `i128_from_i64(${a})`;
    return bigTo(bigShift(bigFrom(a, from), digits), to, OUT_OF_RANGE);
  };
  return strict<Exact>({ mayFail, js: digits === 0 ? check : (a) => check(rescale(a)), wgsl });
}

/** Rounds a double to the precision of a float type. */
export function floatRounding(type: ColumnType): { js: (a: number) => number; wgsl: (a: string) => string } {
  if (type.kind === 'float64') return { js: (a) => a, wgsl: (a) => a };
  return { js: Math.fround, wgsl: (a) => `f64_round_to_f32(${a})` };
}

function toFloat(from: ColumnType, to: ColumnType): Implementation {
  const round = floatRounding(to);
  if (isFloat(from)) return strict(round);
  if (from.kind === 'decimal') {
    return strict<Exact>({
      js: (a) => round.js(decimalToFloat(a, from.scale)),
      wgsl: (a) => round.wgsl(`f64_from_decimal(${a}, ${integer(10n ** BigInt(from.scale), 128)})`),
    });
  }
  if (to.kind === 'float32') return strict({ js: integerToFloat32, wgsl: (a) => `f32_from_i64(${a})` });
  return strict<Exact>({ js: (a) => Number(a), wgsl: (a) => `f64_from_i64(${a})` });
}

function floatToExact(to: ColumnType): Implementation {
  const check = rangeCheck(to, OUT_OF_RANGE);
  const convert = (a: number): Exact =>
    to.kind === 'decimal' ? floatToDecimal(a, to.scale) : exact(BigInt(Math.trunc(a)));
  return strict<number>({
    mayFail: true,
    js: (a) => (Number.isFinite(a) ? check(convert(a)) : OUT_OF_RANGE),
    wgsl: (a) =>
      to.kind === 'decimal'
        ? bigTo(`big_from_f64(${a}, ${to.scale}u)`, to, OUT_OF_RANGE)
        : i64Within(`f64_to_i64(${a})`, to, OUT_OF_RANGE),
  });
}

/** An implicit cast, which messages do not show. */
export function promote(expr: Expr, to: ColumnType): Expr {
  if (haveSameValues(expr.type, to)) return expr;
  const type = withNullable(to, expr.type.nullable);
  // Division looks for a literal divisor.
  if (
    expr.op === 'literal' &&
    typeof expr.value === 'number' &&
    isInteger(expr.type) &&
    to.kind === 'int64'
  ) {
    return literal(BigInt(expr.value), type);
  }
  return { op: 'call', name: 'promote', args: [expr], type };
}

/** Both as their common type. */
export function unify(a: Expr, b: Expr): [Expr, Expr] | undefined {
  const type = commonType(a.type, b.type);
  if (!type) return undefined;
  if (!isCollection(type)) return [promote(a, type), promote(b, type)];
  // The bytes stay as they are, but the result's elements are nullable if either's are.
  return [{ ...a, type: withNullable(type, a.type.nullable) }, b];
}

/** Like `unify`, but decimals keep their own precision and scale, so that no digit is lost. */
export function unifyKinds(a: Expr, b: Expr): [Expr, Expr] | undefined {
  if (commonType(a.type, b.type)?.kind !== 'decimal') return unify(a, b);
  return [promote(a, asDecimal(a.type)), promote(b, asDecimal(b.type))];
}
