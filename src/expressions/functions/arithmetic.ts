import { plain, type ColumnType, type DecimalType } from '../../data/types.js';
import { roundedQuotient, shift } from '../../scalars/decimal.js';
import * as exact from '../../scalars/exact.js';
import type { Exact } from '../../scalars/exact.js';
import { DECIMAL_OVERFLOW, DIVISION_BY_ZERO, INTEGER_OVERFLOW, OUT_OF_RANGE } from '../../scalars/faults.js';
import { strictSignature, type Definition } from '../definition.js';
import { strict, type Implementation } from '../implementation.js';
import type { CallExpr, Expr } from '../tree.js';
import {
  adjustedDecimal,
  asDecimal,
  decimalType,
  isFloat,
  isInteger,
  isNumeric,
  MIN_ADJUSTED_SCALE,
  scaleOf,
  wholeDigits,
} from '../type-rules.js';
import { bigShift, bigTo, i64Within, integer } from '../wgsl/syntax.js';
import { floatRounding, promote, unifyKinds } from './casts.js';

/** An operator's WGSL functions are `i64_NAME`, `f64_NAME` and `decimal_NAME`. */
interface Operator {
  readonly name: string;
  readonly divides?: boolean;
  readonly onIntegers: (a: Exact, b: Exact) => Exact;
  readonly onFloats: (a: number, b: number) => number;
  /** Given only if it differs from `onIntegers`. */
  readonly onDecimals?: (a: Exact, b: Exact) => Exact;
  readonly decimalType: (a: DecimalType, b: DecimalType) => DecimalType;
  /** By how many digits to shift each operand before the operation, and its result after. */
  readonly decimalShifts: (a: number, b: number, result: number) => readonly [number, number, number];
}

const aligned: Operator['decimalShifts'] = (a, b, result) => {
  const scale = Math.max(a, b);
  return [scale - a, scale - b, result - scale];
};

const sumType: Operator['decimalType'] = (a, b) =>
  adjustedDecimal(Math.max(wholeDigits(a), wholeDigits(b)) + 1, Math.max(a.scale, b.scale));

function arithmetic(operator: Operator): Definition {
  return {
    takes: 'two numbers',
    arity: 2,
    resolve: ([left, right]) => {
      const args = isNumeric(left.type) ? unifyKinds(left, right) : undefined;
      if (!args) return undefined;
      const [a, b] = args.map((arg) => arg.type);
      if (a.kind === 'decimal') return strictSignature(args, operator.decimalType(a, asDecimal(b)));
      return strictSignature(args, operator.name === 'modulo' && isInteger(a) ? right.type : a);
    },
    implement: (call) => {
      if (call.type.kind === 'decimal') return onDecimals(operator, call);
      if (isInteger(call.type)) return onIntegers(operator, call);
      const round = floatRounding(call.type);
      return strict<number>({
        js: (a, b) => round.js(operator.onFloats(a, b)),
        wgsl: (a, b) => round.wgsl(`f64_${operator.name}(${a}, ${b})`),
      });
    },
  };
}

function positiveLiteral(expr: Expr): bigint | undefined {
  if (expr.op !== 'literal' || (typeof expr.value !== 'number' && typeof expr.value !== 'bigint'))
    return undefined;
  return expr.value > 0 ? BigInt(expr.value) : undefined;
}

function onIntegers(
  operator: Pick<Operator, 'name' | 'divides' | 'onIntegers'>,
  call: CallExpr,
): Implementation {
  const { name, divides = false, onIntegers: js } = operator;
  const check = exact.rangeCheck(call.type, INTEGER_OVERFLOW);
  const divisor = divides ? positiveLiteral(call.args[1]) : undefined;
  if (divisor !== undefined) {
    const reciprocal = integer((2n ** 64n - 1n) / divisor, 64);
    return strict({ js, wgsl: (a, b) => `i64_${name}(${a}, ${b}, ${reciprocal})` });
  }
  return strict<Exact>({
    mayFail: true,
    js: (a, b) => (divides && b === 0 ? DIVISION_BY_ZERO : check(js(a, b))),
    wgsl: (a, b) =>
      i64Within(
        `i64_${name}(${a}, ${b}${divides ? `, i64_reciprocal(${b})` : ''})`,
        call.type,
        INTEGER_OVERFLOW,
      ),
  });
}

function onDecimals(operator: Operator, { args, type }: CallExpr): Implementation {
  const { name, divides = false, onDecimals: js = operator.onIntegers } = operator;
  const [left, right, after] = operator.decimalShifts(
    scaleOf(args[0].type),
    scaleOf(args[1].type),
    scaleOf(type),
  );
  const check = exact.rangeCheck(type, DECIMAL_OVERFLOW);
  return strict<Exact>({
    mayFail: true,
    js: (a, b) =>
      divides && b === 0 ? DIVISION_BY_ZERO : check(shift(js(shift(a, left), shift(b, right)), after)),
    wgsl: (a, b) => {
      const operands = `${bigShift(`big_from_i128(${a})`, left)}, ${bigShift(`big_from_i128(${b})`, right)}`;
      return bigTo(bigShift(`decimal_${name}(${operands})`, after), type, DECIMAL_OVERFLOW);
    },
  });
}

/** Lets the operator also move a timestamp by a number of milliseconds. */
function arithmeticOrShift(operator: Operator): Definition {
  const onNumbers = arithmetic(operator);
  return {
    takes: 'two numbers, or a timestamp and an integer of milliseconds',
    arity: 2,
    resolve: ([left, right]) =>
      left.type.kind === 'timestamp' && isInteger(right.type)
        ? strictSignature([left, right], left.type)
        : onNumbers.resolve([left, right]),
    implement: (call) => {
      if (call.type.kind !== 'timestamp') return onNumbers.implement(call);
      const check = exact.rangeCheck(call.type, OUT_OF_RANGE);
      return strict<Exact>({
        mayFail: true,
        js: (a, b) => check(operator.onIntegers(a, b)),
        // A result that wraps lands far outside the range of timestamps.
        wgsl: (a, b) => i64Within(`u64_${operator.name}(${a}, ${b})`, call.type, OUT_OF_RANGE),
      });
    },
  };
}

function signFunction(
  name: string,
  onExact: (a: Exact) => Exact,
  onFloat: (a: number) => number,
): Definition {
  const implementFor = (type: ColumnType): Implementation => {
    if (isFloat(type)) return strict({ js: onFloat, wgsl: (a) => `f64_${name}(${a})` });
    if (type.kind === 'decimal') return strict({ js: onExact, wgsl: (a) => `i128_${name}(${a})` });
    const check = exact.rangeCheck(type, INTEGER_OVERFLOW);
    return strict<Exact>({
      mayFail: true,
      js: (a) => check(onExact(a)),
      wgsl: (a) => i64Within(`i64_${name}(${a})`, type, INTEGER_OVERFLOW),
    });
  };
  return {
    takes: 'a number',
    arity: 1,
    resolve: (args) => (isNumeric(args[0].type) ? strictSignature(args, args[0].type) : undefined),
    implement: ({ type }) => implementFor(type),
  };
}

export const ARITHMETIC: Record<string, Definition> = {
  add: arithmeticOrShift({
    name: 'add',
    onIntegers: exact.add,
    onFloats: (a, b) => a + b,
    decimalType: sumType,
    decimalShifts: aligned,
  }),
  subtract: arithmeticOrShift({
    name: 'subtract',
    onIntegers: exact.subtract,
    onFloats: (a, b) => a - b,
    decimalType: sumType,
    decimalShifts: aligned,
  }),
  multiply: arithmetic({
    name: 'multiply',
    onIntegers: exact.multiply,
    onFloats: (a, b) => a * b,
    decimalType: (a, b) => adjustedDecimal(wholeDigits(a) + wholeDigits(b) + 1, a.scale + b.scale),
    decimalShifts: (a, b, result) => [0, 0, result - a - b],
  }),
  divide: arithmetic({
    name: 'divide',
    divides: true,
    onIntegers: exact.quotient,
    onFloats: (a, b) => a / b,
    onDecimals: roundedQuotient,
    decimalType: (a, b) =>
      adjustedDecimal(wholeDigits(a) + b.scale, Math.max(MIN_ADJUSTED_SCALE, a.scale + b.precision + 1)),
    decimalShifts: (a, b, result) => [result + b - a, 0, 0],
  }),
  modulo: arithmetic({
    name: 'modulo',
    divides: true,
    onIntegers: exact.remainder,
    onFloats: (a, b) => a % b,
    decimalType: (a, b) => {
      const scale = Math.max(a.scale, b.scale);
      return scale === 0 ? b : decimalType(Math.min(wholeDigits(a), wholeDigits(b)) + scale, scale);
    },
    decimalShifts: aligned,
  }),
  floorDivide: {
    takes: 'two integers',
    arity: 2,
    resolve: (args) => {
      if (!args.every((arg) => isInteger(arg.type))) return undefined;
      const wide = args.map((arg) => promote(arg, plain('int64')));
      return strictSignature(wide, plain('int64'));
    },
    implement: (call) =>
      onIntegers({ name: 'floor_divide', divides: true, onIntegers: exact.floorQuotient }, call),
  },
  negate: signFunction('negate', exact.negate, (a) => -a),
  abs: signFunction('abs', exact.abs, Math.abs),
};
