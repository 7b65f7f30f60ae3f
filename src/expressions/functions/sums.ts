import { MAX_DECIMAL_PRECISION, plain, type ColumnType } from '../../data/types.js';
import { roundedQuotient, shift } from '../../scalars/decimal.js';
import { add, quotient, rangeCheck, type Exact } from '../../scalars/exact.js';
import { DECIMAL_OVERFLOW, DIVISION_BY_ZERO, INTEGER_OVERFLOW, type Fault } from '../../scalars/faults.js';
import { strictSignature, type Definition } from '../definition.js';
import { IDENTITY, strict, type DeviceImplementation, type Implementation } from '../implementation.js';
import type { CallExpr } from '../tree.js';
import { decimalType, isFloat, isInteger, MIN_ADJUSTED_SCALE, scaleOf } from '../type-rules.js';
import { bigFrom, bigShift, bigTo } from '../wgsl/syntax.js';
import { floatRounding } from './casts.js';

/** The type in which values of `type` are summed, if they can be. */
export function accumulatorType(type: ColumnType): ColumnType | undefined {
  if (isFloat(type)) return plain('float64');
  if (isInteger(type)) return { kind: 'int128', nullable: false };
  return type.kind === 'decimal' ? { kind: 'int192', nullable: false } : undefined;
}

export function sumType(of: ColumnType): ColumnType {
  return of.kind === 'decimal' ? decimalType(MAX_DECIMAL_PRECISION, of.scale) : of;
}

export function averageType(of: ColumnType): ColumnType {
  return of.kind === 'decimal'
    ? decimalType(MAX_DECIMAL_PRECISION, Math.max(MIN_ADJUSTED_SCALE, of.scale))
    : of;
}

function overflowOf(type: ColumnType): Fault {
  return type.kind === 'decimal' ? DECIMAL_OVERFLOW : INTEGER_OVERFLOW;
}

export const widen: Definition = {
  takes: 'a number',
  arity: 1,
  resolve: (args) => {
    const type = accumulatorType(args[0].type);
    return type && strictSignature(args, type);
  },
  implement: ({ type }) => {
    if (isFloat(type)) return IDENTITY;
    return strict({
      js: (a) => a,
      wgsl: (a) => (type.kind === 'int128' ? `i128_from_i64(${a})` : `i192_from_i128(${a})`),
    });
  },
};

export const addWidened: Definition = {
  takes: 'two results of widen, of integers or of decimals',
  arity: 2,
  resolve: (args) => {
    const [a, b] = args.map(({ type }) => type.kind);
    return a === b && (a === 'int128' || a === 'int192') ? strictSignature(args, args[0].type) : undefined;
  },
  implement: ({ type }) =>
    strict({
      js: add,
      wgsl: (a, b) =>
        type.kind === 'int128' ? `u128_subtract(${a}, i128_negate(${b}))` : `i192_add(${a}, ${b})`,
    }),
};

export function implementSum({ args: [sum], type }: CallExpr): Implementation {
  if (isFloat(type)) return strict(floatRounding(type));
  const fault = overflowOf(type);
  return strict({
    mayFail: true,
    js: rangeCheck(type, fault),
    wgsl: (a) => bigTo(bigFrom(a, sum.type), type, fault),
  });
}

/** A third argument, a null literal of the averaged type, tells the scale of the sum. */
export function implementAverage({ args: [sum, count, averaged], type }: CallExpr): Implementation {
  const average = isFloat(type)
    ? floatAverage(type)
    : exactAverage(sum.type, count.type, averaged.type, type);
  return {
    mayFail: average.mayFail,
    js: (args) => average.js(args.slice(0, 2)),
    wgsl: (args, ...rest) => average.wgsl(args.slice(0, 2), ...rest),
  };
}

function floatAverage(type: ColumnType): DeviceImplementation {
  const round = floatRounding(type);
  return strict<Exact>({
    js: (a, b) => round.js(Number(a) / Number(b)),
    wgsl: (a, b) => round.wgsl(`f64_divide(${a}, f64_from_i64(${b}))`),
  });
}

function exactAverage(
  sum: ColumnType,
  count: ColumnType,
  averaged: ColumnType,
  type: ColumnType,
): DeviceImplementation {
  const fault = overflowOf(type);
  const check = rangeCheck(type, fault);
  const digits = scaleOf(type) - scaleOf(averaged);
  const [js, wgsl] =
    type.kind === 'decimal' ? [roundedQuotient, 'decimal_divide'] : [quotient, 'big_quotient'];
  return strict<Exact>({
    mayFail: true,
    js: (a, b) => (b === 0 ? DIVISION_BY_ZERO : check(js(shift(a, digits), b))),
    wgsl: (a, b) => bigTo(`${wgsl}(${bigShift(bigFrom(a, sum), digits)}, ${bigFrom(b, count)})`, type, fault),
  });
}
