import type { ScalarType, Value } from '../../../src/data/types.js';
import type { AggregateName } from '../../../src/operators/aggregate/aggregate-call.js';

// What an aggregate should give, worked out from all of its values. It shares no logic with the engine.

export interface ModelAggregate {
  readonly name: AggregateName;
  /** Which of a record's values it takes. */
  readonly value: number;
  readonly type: ScalarType;
  /** Whether only the marked records count. */
  readonly isFiltered?: boolean;
  readonly isDistinct?: boolean;
  readonly fraction?: number;
}

export const OVERFLOW = Symbol('overflow');
type Result = Value | typeof OVERFLOW;

/** Equal for equal rows, and for those alone. */
export function identify(row: readonly Value[]): string {
  const show = (value: Value) =>
    value instanceof Uint8Array ? Buffer.from(value).toString('hex') : String(value as number);
  return JSON.stringify(
    row.map((value) => (value === null ? null : Object.is(value, -0) ? '-0' : show(value))),
  );
}

/** `records` are in order of time, partition and offset. */
export function modelAggregate(
  { name, value: index, type, isFiltered, isDistinct, fraction }: ModelAggregate,
  records: readonly { readonly isMarked: boolean; readonly values: readonly Value[] }[],
): Result {
  const all = records
    .filter(({ isMarked }) => isMarked || !isFiltered)
    .map(({ values }) => values[index])
    .filter((value) => value !== null);
  if (name === 'first' || name === 'last') return all.at(name === 'first' ? 0 : -1) ?? null;
  const values = isDistinct ? [...new Map(all.map((value) => [identify([value]), value])).values()] : all;
  if (name === 'count') return BigInt(values.length);
  if (values.length === 0) return null;
  if (name === 'min' || name === 'max') return values.toSorted(compare).at(name === 'min' ? 0 : -1)!;
  if (name === 'percentile') {
    const unit = type.kind === 'decimal' ? 10 ** type.scale : 1;
    return percentileOf(
      values.map((value) => toSevenBits(Number(value) / unit)),
      fraction!,
    );
  }
  if (name.endsWith('Samp') && values.length === 1) return null;
  if (type.kind === 'float32' || type.kind === 'float64') {
    const result = ofFloats(name, values as number[]);
    return type.kind === 'float32' ? Math.fround(result) : result;
  }
  const integers = values.map((value) => BigInt(value as number | bigint));
  if (type.kind === 'decimal') {
    const result = ofDecimals(name, integers, type.scale);
    return result > -(10n ** 38n) && result < 10n ** 38n ? result : OVERFLOW;
  }
  const result = ofIntegers(name, integers);
  if (BigInt.asIntN(type.kind === 'int32' ? 32 : 64, result) !== result) return OVERFLOW;
  return type.kind === 'int32' ? Number(result) : result;
}

export function percentileOf(values: readonly number[], fraction: number): number {
  const sorted = values.toSorted((a, b) => a - b);
  const place = fraction * (sorted.length - 1);
  const [low, high, part] = [sorted[Math.floor(place)], sorted[Math.ceil(place)], place % 1];
  return low === high ? low : low * (1 - part) + high * part;
}

/** Ties do not arise: the tests' values are far from them. */
function toSevenBits(value: number): number {
  if (value === 0) return 0;
  const unit = 2 ** (Math.floor(Math.log2(Math.abs(value))) - 6);
  return Math.round(value / unit) * unit;
}

function ofFloats(name: AggregateName, values: readonly number[]): number {
  const [sum, count] = [values.reduce((a, b) => a + b), values.length];
  if (name === 'sum' || name === 'avg') return name === 'sum' ? sum : sum / count;
  const squares = values.reduce((total, value) => total + value * value, 0);
  const variance = Math.max(0, (squares - (sum * sum) / count) / (name.endsWith('Samp') ? count - 1 : count));
  return name.startsWith('stddev') ? Math.sqrt(variance) : variance;
}

const total = (values: readonly bigint[]) => values.reduce((a, b) => a + b);

function ofIntegers(name: AggregateName, values: readonly bigint[]): bigint {
  const [sum, count] = [total(values), BigInt(values.length)];
  if (name === 'sum' || name === 'avg') return name === 'sum' ? sum : sum / count;
  const squares = total(values.map((value) => value * value));
  const variance = (squares - (sum * sum) / count) / (name.endsWith('Samp') ? count - 1n : count);
  return name.startsWith('stddev') ? BigInt(Math.floor(Math.sqrt(Number(variance)))) : variance;
}

const rounded = (a: bigint, b: bigint) => (2n * a + (a < 0n ? -b : b)) / (2n * b);

/** Variances only for scales up to 3, at which products are exact. */
function ofDecimals(name: AggregateName, values: readonly bigint[], scale: number): bigint {
  const [sum, count] = [total(values), BigInt(values.length)];
  if (name === 'sum') return sum;
  if (name === 'avg') return rounded(sum * 10n ** BigInt(Math.max(6, scale) - scale), count);
  const toMillionths = 10n ** BigInt(6 - 2 * scale);
  const squares = total(values.map((value) => value * value)) * toMillionths;
  const deviations = squares - rounded(sum * sum * toMillionths, count);
  const variance = rounded(deviations, name.endsWith('Samp') ? count - 1n : count);
  return name.startsWith('stddev') ? BigInt(Math.round(Math.sqrt(Number(variance) / 1e6) * 1e6)) : variance;
}

function compare(a: Value, b: Value): number {
  if (typeof a === 'string' || a instanceof Uint8Array)
    return Buffer.compare(Buffer.from(a), Buffer.from(b as string));
  return (a as number) < (b as number) ? -1 : (a as number) > (b as number) ? 1 : 0;
}
