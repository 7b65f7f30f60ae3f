import { GStreamError } from '../../data/errors.js';
import { checkOptionNames } from '../../data/option-names.js';

export function refuse(operator: string, problem: string): never {
  throw new GStreamError('INVALID_JOB', `${operator}() ${problem}.`);
}

export function checkNames(operator: string, options: unknown, known: readonly string[]): void {
  checkOptionNames(options, known, `${operator}()`);
}

/** A copy, as `float32`s. */
export function finiteFloats(operator: string, name: string, values: ArrayLike<number>): Float32Array {
  const floats = Array.isArray(values) || ArrayBuffer.isView(values) ? Float32Array.from(values) : undefined;
  if (floats?.length && floats.every(Number.isFinite)) return floats;
  return refuse(operator, `needs ${name} to be an array of finite numbers, and not an empty one`);
}
