import { GStreamError } from '../../data/errors.js';
import { LruMap } from '../../data/lru-map.js';
import { Fault } from '../../scalars/faults.js';
import type { Expr } from '../tree.js';

const MOST_KEPT = 1024;

/** An argument, such as a regular expression or a time zone, that is costly to prepare. */
export interface Compiled<T> {
  readonly mayFail: boolean;
  of(text: string): T | Fault;
}

/** A bad constant is refused at once. Text that comes with the row fails that row with `fault`. */
export function compiled<T>(arg: Expr, compile: (text: string) => T, fault: Fault): Compiled<T> {
  if (arg.op === 'literal' && typeof arg.value === 'string') {
    const constant = compile(arg.value);
    return { mayFail: false, of: () => constant };
  }
  const known = new LruMap<string, T | Fault>();
  const attempt = (text: string): T | Fault => {
    try {
      return compile(text);
    } catch (error) {
      if (error instanceof GStreamError) return fault;
      throw error;
    }
  };
  return {
    mayFail: true,
    of(text) {
      const result = known.get(text) ?? attempt(text);
      known.set(text, result);
      known.trimTo(MOST_KEPT);
      return result;
    },
  };
}
