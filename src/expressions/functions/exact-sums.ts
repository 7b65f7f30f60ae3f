import { plain, type ColumnType } from '../../data/types.js';
import { exact, multiply, type Exact } from '../../scalars/exact.js';
import { highWordOfFloat, lowWordOfFloat } from '../../scalars/float.js';
import { strictSignature, type Definition } from '../definition.js';
import { strict } from '../implementation.js';

/*
 * Sums from which a value can be taken out again, with no trace left. Integers and decimals add up exactly as they
 * are. Doubles are sorted by exponent into *bands* of 64 doublings, and each is a whole number of its band's *units*.
 * The sums of the bands are so integers too. Infinities and NaN have bands of their own, which count them.
 */

const INT192: ColumnType = { kind: 'int192', nullable: false };
/** Puts the sizes from 2^-24 up to 2^40 into one band, so that most sums need only that one. */
const BAND_OFFSET = 25;
const BAND_OF_ZERO = 16;
/** The band of minus infinity is the next one. */
const BAND_OF_INFINITY = 34;
const BAND_OF_NAN = 36;
/** A double is its significand times 2 to the power of its exponent field less this. */
const EXPONENT_BIAS = 1075;

function exponentField(value: number): number {
  return (highWordOfFloat(value) >>> 20) & 0x7ff;
}

function placeInBands(value: number): number {
  return Math.max(exponentField(value), 1) + BAND_OFFSET;
}

function bandOf(value: number): number {
  if (Number.isNaN(value)) return BAND_OF_NAN;
  if (!Number.isFinite(value)) return BAND_OF_INFINITY + Number(value < 0);
  return value === 0 ? BAND_OF_ZERO : placeInBands(value) >> 6;
}

function unitsOf(value: number): Exact {
  if (!Number.isFinite(value)) return 1;
  const high = (highWordOfFloat(value) & 0xfffff) + (exponentField(value) > 0 ? 0x100000 : 0);
  const magnitude = BigInt(high * 2 ** 32 + lowWordOfFloat(value)) << BigInt(placeInBands(value) & 63);
  return exact(value < 0 ? -magnitude : magnitude);
}

function floatOf(units: Exact, band: Exact): number {
  if (band >= BAND_OF_INFINITY) return [Infinity, -Infinity, NaN][Number(band) - BAND_OF_INFINITY];
  // In two steps, as the whole power may be too small or too large for a double.
  const root = 2 ** ((64 * Number(band) - BAND_OFFSET - EXPONENT_BIAS) / 2);
  return Number(units) * root * root;
}

function isSum({ kind }: ColumnType): boolean {
  return kind === 'int64' || kind === 'int128' || kind === 'int192';
}

function ofDouble(type: ColumnType, js: (value: number) => Exact, wgsl: string): Definition {
  return {
    takes: 'a float64',
    arity: 1,
    resolve: (args) => (args[0].type.kind === 'float64' ? strictSignature(args, type) : undefined),
    implement: () => strict<number>({ js, wgsl: (value) => `${wgsl}(${value})` }),
  };
}

export const EXACT_SUMS: Readonly<Record<string, Definition>> = {
  floatBand: ofDouble(plain('int32'), bandOf, 'f64_band'),
  floatUnits: ofDouble(INT192, unitsOf, 'f64_units'),
  floatOfUnits: {
    takes: 'a sum of units and their band',
    arity: 2,
    resolve: (args) => (args[0].type.kind === 'int192' ? strictSignature(args, plain('float64')) : undefined),
    implement: () =>
      strict<Exact>({ js: floatOf, wgsl: (units, band) => `f64_from_units(${units}, ${band})` }),
  },
  /** A sum's type has room for any of its values times an `int64`. */
  weigh: {
    takes: 'a part of a sum and an int64',
    arity: 2,
    resolve: (args) =>
      isSum(args[0].type) && args[1].type.kind === 'int64' ? strictSignature(args, args[0].type) : undefined,
    implement: ({ type }) =>
      strict<Exact>({
        js: multiply,
        wgsl: (part, weight) => {
          if (type.kind === 'int64') return `u64_multiply_wide(${part}, ${weight}).xy`;
          if (type.kind === 'int128') return `i128_weigh(${part}, ${weight})`;
          return `i192_multiply(${part}, i192_from_i64(${weight}))`;
        },
      }),
  },
  isZeroSum: {
    takes: 'a sum',
    arity: 1,
    resolve: (args) => (isSum(args[0].type) ? strictSignature(args, plain('boolean')) : undefined),
    implement: ({ args: [{ type }] }) =>
      strict<Exact>({
        js: (sum) => sum === 0,
        wgsl: (sum) => `${{ int64: 'u64', int128: 'u128' }[type.kind as string] ?? 'i192'}_is_zero(${sum})`,
      }),
  },
};
