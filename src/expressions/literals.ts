import { inspect } from 'node:util';
import { GStreamError } from '../data/errors.js';
import {
  describeType,
  MAX_DECIMAL_PRECISION,
  plain,
  withNullable,
  type ColumnType,
  type Value,
} from '../data/types.js';
import { shortestDecimal } from '../scalars/decimal.js';
import { rangeOf } from '../scalars/exact.js';
import { literal, type LiteralExpr, type Expr } from './tree.js';
import { decimalType, isFloat, isInteger, scaleOf } from './type-rules.js';

const DECIMAL_TEXT = /^(-?\d+)(?:\.(\d+))?$/;
const LONE_SURROGATE = /\p{Surrogate}/u;

function refuse(value: unknown, problem: string): never {
  throw new GStreamError('INVALID_JOB', `The value ${inspect(value, { depth: 0 })} ${problem}.`);
}

function fits(value: bigint, type: ColumnType): boolean {
  const [min, max] = rangeOf(type);
  return value >= min && value <= max;
}

/** A JS value as a literal, with a type that suits the other operand's, if there is one. */
export function literalBeside(value: unknown, other?: ColumnType): LiteralExpr {
  return literalOf(value, fittingType(value, other));
}

function fittingType(value: unknown, other?: ColumnType): ColumnType {
  if (value === null)
    return other ?? refuse(value, 'has no type here. Give it one, as in lit(null, t.int64)');
  if (typeof value === 'boolean') return plain('boolean');
  if (typeof value === 'string') return plain('string');
  if (value instanceof Date) return plain('timestamp');
  if (value instanceof Uint8Array) return plain('bytes');
  if (typeof value !== 'number' && typeof value !== 'bigint') {
    return refuse(value, 'is not an expression, number, bigint, string, boolean, Date or Uint8Array');
  }
  if (other && isFloat(other)) return other;
  if (typeof value === 'number' && !Number.isFinite(value)) return plain('float64');
  const { unscaled, scale } = digitsOf(value);
  if (
    scale === 0 &&
    (typeof value === 'number' || other?.kind !== 'decimal' || fits(unscaled, plain('int64')))
  ) {
    if (typeof value === 'bigint' || other?.kind === 'int64') return plain('int64');
    return plain(other?.kind === 'decimal' && !fits(unscaled, plain('int32')) ? 'int64' : 'int32');
  }
  const precision = Math.max(String(unscaled).replace('-', '').length, scale);
  if (precision <= MAX_DECIMAL_PRECISION) return decimalType(precision, scale);
  return refuse(
    value,
    `needs more than ${MAX_DECIMAL_PRECISION} digits. For a float, write lit(value, t.float64)`,
  );
}

function digitsOf(value: number | bigint): { unscaled: bigint; scale: number } {
  if (typeof value === 'bigint' || Number.isSafeInteger(value)) return { unscaled: BigInt(value), scale: 0 };
  if (Number.isInteger(value)) {
    refuse(value, 'is too large for a JS number to hold exactly. Write a bigint, or lit(value, t.float64)');
  }
  const { unscaled, scale } = shortestDecimal(value);
  return { unscaled: BigInt(unscaled), scale };
}

/** A JS value as a literal of the given type. Only a float is ever rounded. */
export function literalOf(value: unknown, declared: ColumnType): LiteralExpr {
  const type = withNullable(declared, value === null);
  if (value === null) return literal(null, type);
  if (isFloat(type) && (typeof value === 'number' || typeof value === 'bigint')) {
    return literal(type.kind === 'float32' ? Math.fround(Number(value)) : Number(value), type);
  }
  if (isInteger(type) || type.kind === 'decimal') return exactLiteral(value, type);
  if (type.kind === 'boolean' && typeof value === 'boolean') return literal(value, type);
  if (type.kind === 'bytes' && value instanceof Uint8Array) return literal(Uint8Array.from(value), type);
  if (type.kind === 'string' && typeof value === 'string') {
    return LONE_SURROGATE.test(value) ? refuse(value, 'is not well-formed Unicode') : literal(value, type);
  }
  if (type.kind === 'timestamp' && value instanceof Date) {
    const ms = value.getTime();
    if (!Number.isNaN(ms) && fits(BigInt(ms), type)) return literal(ms, type);
    refuse(value, 'is not a time in the years 0001 to 9999');
  }
  return refuse(value, `is not of type ${describeType(type)}`);
}

function exactLiteral(value: unknown, type: ColumnType): LiteralExpr {
  const digits = exactDigitsOf(value, type) ?? refuse(value, `is not of type ${describeType(type)}`);
  const scaled = digits.unscaled * 10n ** BigInt(scaleOf(type));
  const unit = 10n ** BigInt(digits.scale);
  if (scaled % unit !== 0n) refuse(value, `has more decimal places than ${describeType(type)}`);
  const unscaled = scaled / unit;
  if (fits(unscaled, type)) return literal(type.kind === 'int32' ? Number(unscaled) : unscaled, type);
  const remedy = type.kind === 'int32' ? `. For an int64, write ${unscaled}n` : '';
  return refuse(value, `does not fit ${describeType(type)}${remedy}`);
}

function exactDigitsOf(value: unknown, type: ColumnType): { unscaled: bigint; scale: number } | undefined {
  if (typeof value === 'bigint' || (typeof value === 'number' && Number.isFinite(value)))
    return digitsOf(value);
  const match = type.kind === 'decimal' && typeof value === 'string' ? DECIMAL_TEXT.exec(value) : null;
  if (!match) return undefined;
  const [, whole, fraction = ''] = match;
  return { unscaled: BigInt(whole + fraction), scale: fraction.length };
}

const BLANKS: Partial<Record<ColumnType['kind'], Value>> = {
  boolean: false,
  int64: 0n,
  decimal: 0n,
  string: '',
  bytes: new Uint8Array(0),
  array: [],
  map: new Map(),
};

/** Fills a column that a row has no value for: with null if it may be null, and else with zero or nothing. */
export function blankOf(type: ColumnType): Expr {
  return literal(type.nullable ? null : (BLANKS[type.kind] ?? 0), type);
}
