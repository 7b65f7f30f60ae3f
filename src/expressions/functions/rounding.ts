import { MAX_DECIMAL_PRECISION, type ColumnType, type DecimalType } from '../../data/types.js';
import { decimalToFloat, floatToDecimal, shift, truncate } from '../../scalars/decimal.js';
import { exact, floorQuotient, negate, rangeCheck, type Exact } from '../../scalars/exact.js';
import { DECIMAL_OVERFLOW, INTEGER_OVERFLOW } from '../../scalars/faults.js';
import { strictSignature, type Definition } from '../definition.js';
import { IDENTITY, strict, type Implementation } from '../implementation.js';
import { constantInteger, taking } from '../signatures.js';
import { decimalType, isFloat, scaleOf, wholeDigits } from '../type-rules.js';
import { computed } from '../variadic.js';
import { bigFrom, bigShift, bigTo, choose, float64, integer, wgslType } from '../wgsl/syntax.js';
import { floatRounding } from './casts.js';

/** Flink truncates a float by way of a decimal with this scale. */
const TRUNCATION_SCALE = 18;
/** A double prints with at most this many digits. */
const DOUBLE_DIGITS = 17;
/** Rounding at a place further from the point than this gives what rounding here does. */
const FARTHEST_PLACE = { float: 400, exact: MAX_DECIMAL_PRECISION + 1 };

function roundedType(type: DecimalType, places: number): ColumnType {
  if (places >= type.scale) return type;
  const scale = Math.max(places, 0);
  return decimalType(Math.min(wholeDigits(type) + 1 + scale, MAX_DECIMAL_PRECISION), scale);
}

function roundExact(from: ColumnType, to: ColumnType, places: number, truncates: boolean): Implementation {
  const dropped = scaleOf(from) - places;
  if (dropped <= 0) return computed<[Exact]>({ js: ([a]) => a, wgsl: ([a]) => a });
  const zeros = Math.max(-places, 0);
  const fault = to.kind === 'decimal' ? DECIMAL_OVERFLOW : INTEGER_OVERFLOW;
  const check = rangeCheck(to, fault);
  return computed<[Exact]>({
    mayFail: !truncates && zeros > 0,
    js: ([a]) => check(shift(truncates ? truncate(a, dropped) : shift(a, -dropped), zeros)),
    wgsl: ([a]) => {
      const kept = `${truncates ? 'big_truncate' : 'big_round_off'}(${bigFrom(a, from)}, ${dropped}u)`;
      return bigTo(bigShift(kept, zeros), to, fault);
    },
  });
}

/** Rounds the number as it prints. Far places are rare, and left to the host. */
function roundFloat(type: ColumnType, wantedPlaces: number, truncates: boolean): Implementation {
  const places = truncates ? Math.min(wantedPlaces, TRUNCATION_SCALE) : wantedPlaces;
  const scale = truncates ? TRUNCATION_SCALE : places;
  const unchangedFrom = Number(`1e${DOUBLE_DIGITS - places}`);
  const round = floatRounding(type);
  const wgsl = ([a]: string[]): string => {
    const kept = `big_truncate(big_from_f64(${a}, ${scale}u), ${scale - places}u)`;
    const unscaled = bigTo(kept, decimalType(MAX_DECIMAL_PRECISION, 0), DECIMAL_OVERFLOW);
    const rounded = round.wgsl(`f64_from_decimal(${unscaled}, ${integer(10n ** BigInt(places), 128)})`);
    return choose(type, `u64_less(f64_abs(${a}), ${float64(unchangedFrom)})`, rounded, a);
  };
  return computed<[number]>({
    js: ([a]) => {
      if (!(Math.abs(a) < unchangedFrom)) return a;
      const kept = truncate(floatToDecimal(a, scale), scale - places);
      return round.js(places < 0 ? Number(shift(kept, -places)) : decimalToFloat(kept, places));
    },
    wgsl: places >= 0 && places <= TRUNCATION_SCALE ? wgsl : undefined,
  });
}

function toPlaces(truncates: boolean): Definition {
  return {
    ...taking({ takes: ['number'], optional: ['constant integer'] }, (args) => {
      const { type } = args[0];
      return strictSignature(
        args,
        type.kind === 'decimal' ? roundedType(type, constantInteger(args, 1, 0)) : type,
      );
    }),
    implement: ({ args, type }) => {
      const farthest = FARTHEST_PLACE[isFloat(type) ? 'float' : 'exact'];
      const places = Math.max(-farthest, Math.min(constantInteger(args, 1, 0), farthest));
      return isFloat(type)
        ? roundFloat(type, places, truncates)
        : roundExact(args[0].type, type, places, truncates);
    },
  };
}

function toWhole(up: boolean): Definition {
  return {
    ...taking({ takes: ['number'] }, (args) => {
      const { type } = args[0];
      return strictSignature(args, type.kind === 'decimal' ? decimalType(type.precision, 0) : type);
    }),
    implement: ({ args: [{ type: from }], type }) => {
      if (isFloat(type))
        return strict<number>({ js: up ? Math.ceil : Math.floor, wgsl: (a) => `f64_to_whole(${a}, ${up})` });
      const scale = scaleOf(from);
      if (scale === 0) return IDENTITY;
      const unit = exact(10n ** BigInt(scale));
      return strict<Exact>({
        js: (a) => (up ? negate(floorQuotient(negate(a), unit)) : floorQuotient(a, unit)),
        wgsl: (a) => {
          const grown = `big_grow_if_sign(${bigFrom(a, from)}, ${!up}, ${integer(BigInt(unit) - 1n, 128)})`;
          return bigTo(`big_truncate(${grown}, ${scale}u)`, type, DECIMAL_OVERFLOW);
        },
      });
    },
  };
}

const sign: Definition = {
  ...taking({ takes: ['number'] }, (args) => {
    const { type } = args[0];
    const needsRoom = type.kind === 'decimal' && wholeDigits(type) === 0;
    if (!needsRoom) return strictSignature(args, type);
    const scale = Math.min(type.scale, MAX_DECIMAL_PRECISION - 1);
    return strictSignature(args, decimalType(scale + 1, scale));
  }),
  implement: ({ type }) => {
    if (isFloat(type)) return strict<number>({ js: Math.sign, wgsl: (a) => `f64_sign(${a})` });
    const scale = scaleOf(type);
    const name = wgslType(type);
    const [minusOne, one] = [-1n, 1n].map((unit) =>
      integer(unit * 10n ** BigInt(scale), name === 'I64' ? 64 : 128),
    );
    return strict<Exact>({
      js: (a) => shift(Math.sign(Number(a)), scale),
      wgsl: (a) => {
        const order = `${name.toLowerCase()}_order(${a}, ${name}())`;
        return `select(select(${a}, ${minusOne}, ${order} < 0), ${one}, ${order} > 0)`;
      },
    });
  },
};

export const ROUNDING: Record<string, Definition> = {
  round: toPlaces(false),
  truncate: toPlaces(true),
  floor: toWhole(false),
  ceil: toWhole(true),
  sign,
};
