import { isInHeap } from '../../../data/layout.js';
import type { ColumnType } from '../../../data/types.js';
import { constantInteger } from '../../../expressions/signatures.js';
import type { CallExpr } from '../../../expressions/tree.js';
import { isFloat, isInteger, scaleOf } from '../../../expressions/type-rules.js';
import { finishHash, HASH_SEED, hashWord, NULL_WORD } from '../../../scalars/hash.js';
import { highWord } from '../../words.js';

/** An expression's values for a block of rows. NaN is null, 0 is false and 1 is true. */
export type Vector = Float64Array;

/**
 * Computes a function for `count` rows. Where the function would fail, it must give a number outside its type's
 * range. Each function has its own loop, as a shared one would make a call for every row.
 */
export type VectorFunction = (count: number, out: Vector, ...args: Vector[]) => void;

/** These evaluate an argument after the first only if they need it. */
export const LAZY_FUNCTIONS: ReadonlySet<string> = new Set(['and', 'or', 'coalesce', 'if']);

const FAULT = Infinity;

const copy: VectorFunction = (count, out, a) => {
  for (let at = 0; at < count; at++) out[at] = a[at] + 0;
};

const SUMS: Partial<Record<string, VectorFunction>> = {
  add(count, out, a, b) {
    for (let at = 0; at < count; at++) out[at] = a[at] + b[at];
  },
  subtract(count, out, a, b) {
    for (let at = 0; at < count; at++) out[at] = a[at] - b[at];
  },
};

const multiply: VectorFunction = (count, out, a, b) => {
  for (let at = 0; at < count; at++) out[at] = a[at] * b[at];
};

const ON_FLOATS: Partial<Record<string, VectorFunction>> = {
  ...SUMS,
  multiply,
  divide(count, out, a, b) {
    for (let at = 0; at < count; at++) out[at] = b[at] === 0 ? FAULT : a[at] / b[at];
  },
};

/** The quotient of two safe integers never rounds across an integer. */
const ON_INTEGERS: Partial<Record<string, VectorFunction>> = {
  ...SUMS,
  multiply,
  divide(count, out, a, b) {
    for (let at = 0; at < count; at++) out[at] = b[at] === 0 ? FAULT : Math.trunc(a[at] / b[at]);
  },
  least(count, out, a, b) {
    for (let at = 0; at < count; at++) out[at] = Math.min(a[at], b[at]);
  },
  greatest(count, out, a, b) {
    for (let at = 0; at < count; at++) out[at] = Math.max(a[at], b[at]);
  },
  floorDivide(count, out, a, b) {
    for (let at = 0; at < count; at++) out[at] = b[at] === 0 ? FAULT : Math.floor(a[at] / b[at]);
  },
  modulo(count, out, a, b) {
    for (let at = 0; at < count; at++) out[at] = b[at] === 0 ? FAULT : a[at] % b[at];
  },
};

const ON_ANY_TYPE: Partial<Record<string, VectorFunction>> = {
  not(count, out, a) {
    for (let at = 0; at < count; at++) out[at] = 1 - a[at];
  },
  and(count, out, a, b) {
    for (let at = 0; at < count; at++) out[at] = a[at] === 0 || b[at] === 0 ? 0 : a[at] * b[at];
  },
  or(count, out, a, b) {
    for (let at = 0; at < count; at++) out[at] = a[at] === 1 || b[at] === 1 ? 1 : a[at] + b[at];
  },
  isNull(count, out, a) {
    for (let at = 0; at < count; at++) out[at] = Number.isNaN(a[at]) ? 1 : 0;
  },
  assertNotNull(count, out, a) {
    for (let at = 0; at < count; at++) out[at] = Number.isNaN(a[at]) ? FAULT : a[at];
  },
  coalesce(count, out, a, b) {
    for (let at = 0; at < count; at++) out[at] = Number.isNaN(a[at]) ? b[at] : a[at];
  },
  if(count, out, condition, a, b) {
    for (let at = 0; at < count; at++) out[at] = condition[at] === 1 ? a[at] : b[at];
  },
};

/** By comparison: its result where the left side is less, equal and greater. */
const TRUTHS: Partial<Record<string, readonly number[]>> = {
  less: [1, 0, 0],
  lessOrEqual: [1, 1, 0],
  equal: [0, 1, 0],
  notEqual: [1, 0, 1],
  greaterOrEqual: [0, 1, 1],
  greater: [0, 0, 1],
};

function compare(count: number, out: Vector, a: Vector, b: Vector, truths: readonly number[]): void {
  const [ifLess, ifEqual, ifGreater] = truths;
  for (let at = 0; at < count; at++) {
    if (a[at] < b[at]) out[at] = ifLess;
    else if (a[at] > b[at]) out[at] = ifGreater;
    else out[at] = a[at] === b[at] ? ifEqual : NaN;
  }
}

const hashIntegers: VectorFunction = (count, out, ...args) => {
  for (let at = 0; at < count; at++) {
    let hash = HASH_SEED;
    for (const arg of args) {
      const value = arg[at];
      if (Number.isNaN(value)) hash = hashWord(hash, NULL_WORD);
      else hash = hashWord(hashWord(hash, value | 0), highWord(value) | 0);
    }
    out[at] = finishHash(hash);
  }
};

function isWhole(type: ColumnType): boolean {
  return isInteger(type) || type.kind === 'timestamp';
}

/** Undefined for a call that is evaluated a row at a time. */
export function vectorFunctionOf({ name, args, type }: CallExpr): VectorFunction | undefined {
  const types = args.map((arg) => arg.type);
  if (isInHeap(type) || types.some(isInHeap)) return undefined;
  const hasOneScale = types.every((other) => scaleOf(other) === scaleOf(types[0]));
  const truths = TRUTHS[name];
  if (truths) return hasOneScale ? (count, out, a, b) => compare(count, out, a, b, truths) : undefined;
  switch (name) {
    case 'cast':
    case 'tryCast':
    case 'promote':
      return isWhole(types[0]) && (isWhole(type) || type.kind === 'float64') ? copy : undefined;
    case 'toTimestampLtz':
      return isWhole(types[0]) && constantInteger(args, 1, 3) === 3 ? copy : undefined;
    case 'keyHash':
      return types.every(isWhole) ? hashIntegers : undefined;
  }
  if (ON_ANY_TYPE[name]) return ON_ANY_TYPE[name];
  if (isWhole(type)) return types.every(isWhole) ? ON_INTEGERS[name] : undefined;
  if (type.kind === 'float64') return types.every(isFloat) ? ON_FLOATS[name] : undefined;
  return type.kind === 'decimal' && hasOneScale && type.scale === scaleOf(types[0]) ? SUMS[name] : undefined;
}
