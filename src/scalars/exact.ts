/**
 * This folder computes with single values, most of them both in TypeScript and in a WGSL file of the same name. An
 * *exact* is an integer of any size. A decimal is held *unscaled*: as the integer that its digits spell, without the
 * point. A *view* is a string's bytes where they lie, not decoded.
 */
import { MAX_TIMESTAMP_MS, MIN_TIMESTAMP_MS, type ColumnType } from '../data/types.js';
import type { Fault } from './faults.js';

/**
 * An integer of any size: a number (never -0) if it is safe, else a bigint. Ordinary values so avoid the
 * cost of bigints, and `===` and `<` work on any two.
 */
export type Exact = number | bigint;

const MAX_SAFE = BigInt(Number.MAX_SAFE_INTEGER);
const MIN_SAFE = -MAX_SAFE;

export function exact(value: bigint): Exact {
  return value >= MIN_SAFE && value <= MAX_SAFE ? Number(value) : value;
}

export function add(a: Exact, b: Exact): Exact {
  if (typeof a === 'number' && typeof b === 'number' && Number.isSafeInteger(a + b)) return a + b;
  return exact(BigInt(a) + BigInt(b));
}

export function negate(a: Exact): Exact {
  return typeof a === 'number' ? 0 - a : -a;
}

export function subtract(a: Exact, b: Exact): Exact {
  return add(a, negate(b));
}

export function abs(a: Exact): Exact {
  return a < 0 ? negate(a) : a;
}

// Here and below, adding 0 turns -0 into 0.
export function multiply(a: Exact, b: Exact): Exact {
  if (typeof a === 'number' && typeof b === 'number' && Number.isSafeInteger(a * b)) return a * b + 0;
  return exact(BigInt(a) * BigInt(b));
}

/** Rounds toward zero. The quotient of two safe integers never rounds across an integer. */
export function quotient(a: Exact, b: Exact): Exact {
  if (typeof a === 'number' && typeof b === 'number') return Math.trunc(a / b) + 0;
  return exact(BigInt(a) / BigInt(b));
}

/** Has the sign of `a`. */
export function remainder(a: Exact, b: Exact): Exact {
  if (typeof a === 'number' && typeof b === 'number') return (a % b) + 0;
  return exact(BigInt(a) % BigInt(b));
}

export function floorQuotient(a: Exact, b: Exact): Exact {
  if (typeof a === 'number' && typeof b === 'number') return Math.floor(a / b) + 0;
  const roundedUp = a < 0 !== b < 0 && remainder(a, b) !== 0;
  return subtract(quotient(a, b), roundedUp ? 1 : 0);
}

/** The least and greatest value of an integer, timestamp or (unscaled) decimal type. */
export function rangeOf(type: ColumnType): readonly [bigint, bigint] {
  if (type.kind === 'timestamp') return [BigInt(MIN_TIMESTAMP_MS), BigInt(MAX_TIMESTAMP_MS)];
  if (type.kind === 'decimal')
    return [1n - 10n ** BigInt(type.precision), 10n ** BigInt(type.precision) - 1n];
  const limit = type.kind === 'int32' ? 2n ** 31n : 2n ** 63n;
  return [-limit, limit - 1n];
}

/** A function that passes the values of `type`, and answers all others with `fault`. */
export function rangeCheck(type: ColumnType, fault: Fault): (value: Exact) => Exact | Fault {
  const [min, max] = rangeOf(type);
  const [roughMin, roughMax] = [Number(min), Number(max)];
  return (value) => {
    if (typeof value === 'number') return value >= roughMin && value <= roughMax ? value : fault;
    return value >= min && value <= max ? value : fault;
  };
}
