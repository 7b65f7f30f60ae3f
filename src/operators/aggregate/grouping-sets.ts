import { GStreamError } from '../../data/errors.js';
import { call } from '../../expressions/call.js';
import type { Expr } from '../../expressions/tree.js';
import { INT32, int32, int64 } from '../core/input-row.js';
import type { Expansion } from '../core/steps.js';

/*
 * A grouping set is a list of keys. To group by several sets at once, each row is copied once for each set, and
 * the keys that its set lacks are made null. One aggregate then groups by all the keys and the set's number.
 */

const MAX_GROUPING_SETS = 1024;
const MAX_ID_BITS = 63;

export function checkSetCount(count: number): void {
  if (count <= MAX_GROUPING_SETS) return;
  throw new GStreamError(
    'INVALID_JOB',
    `This makes more than ${MAX_GROUPING_SETS} grouping sets, and each row is copied for every one. List the sets that you need.`,
  );
}

/** All the keys, then all but the last, and so on down to none. */
export function rollup<Key>(keys: readonly Key[]): Key[][] {
  checkSetCount(keys.length + 1);
  return [...keys.keys(), keys.length].map((dropped) => keys.slice(0, keys.length - dropped));
}

/** Every subset of the keys. */
export function cube<Key>(keys: readonly Key[]): Key[][] {
  checkSetCount(2 ** keys.length);
  return keys.reduce<Key[][]>((sets, key) => sets.flatMap((set) => [[...set, key], set]), [[]]);
}

/** Copies each row `count` times, and adds the copy's number as a field. */
export function copyForEachSet(count: number, name: string): Expansion {
  checkSetCount(count);
  return {
    name: `${count} grouping sets`,
    needsTime: false,
    reads: [],
    added: [{ name, type: INT32 }],
    before: () => ({ count: int32(count), carried: [] }),
    after: (_, copy) => ({ columns: [copy] }),
  };
}

/** Whether the set with this number is among those that `picked` marks. */
export function isAmong(setNumber: Expr, picked: readonly boolean[]): Expr {
  const numbers = [...picked.keys()].filter((at) => picked[at]);
  const anyOf = (some: readonly number[]): Expr => {
    const [first = -1, last = first] = [some.at(0), some.at(-1)];
    if (some.length <= 1) return call('equal', setNumber, int32(first));
    if (last - first === some.length - 1)
      return call(
        'and',
        call('greaterOrEqual', setNumber, int32(first)),
        call('lessOrEqual', setNumber, int32(last)),
      );
    return call('or', anyOf(some.slice(0, some.length >> 1)), anyOf(some.slice(some.length >> 1)));
  };
  return anyOf(numbers);
}

/** SQL's GROUPING_ID, an `int64`: a bit for each key, the first highest, that is set if the set lacks the key. */
export function groupingId<Key>(
  setNumber: Expr,
  sets: readonly (readonly Key[])[],
  keys: readonly Key[],
): Expr {
  if (keys.length > MAX_ID_BITS)
    throw new GStreamError('INVALID_JOB', `A grouping id tells at most ${MAX_ID_BITS} keys apart.`);
  const bits = keys.map((key, at) => {
    const lacking = sets.map((set) => !set.includes(key));
    return call('if', isAmong(setNumber, lacking), int64(2 ** (keys.length - 1 - at)), int64(0));
  });
  return bits.reduce((sum, bit) => call('add', sum, bit));
}
