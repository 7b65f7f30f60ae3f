import { isInHeap } from '../../data/layout.js';
import { blobOf } from '../../data/table-builder.js';
import { columnReader } from '../../data/table.js';
import { isCollection, type ColumnType, type Value } from '../../data/types.js';
import { exact, type Exact } from '../../scalars/exact.js';
import { Fault } from '../../scalars/faults.js';
import { textOf, viewOf } from '../../scalars/strings.js';
import type { View } from '../../scalars/view.js';
import type { Implementation, Scalar } from '../implementation.js';
import type { CallExpr } from '../tree.js';

export interface ValueFunction<A> {
  readonly mayFail?: boolean;
  /** How many arguments, from the first, make the result null by being null. All, unless given. */
  readonly strictArguments?: number;
  readonly js: (args: A) => Value | Fault;
}

/** A host function over whole JavaScript strings, arrays and maps. That is easier to write than one over views, and slower. */
export function onValues<A extends (Value | undefined)[]>(
  { args, type }: Pick<CallExpr, 'args' | 'type'>,
  { mayFail = false, strictArguments = Infinity, js }: ValueFunction<A>,
): Implementation {
  return {
    mayFail,
    builds: isInHeap(type),
    js: (getters) => (row) => {
      const values = getters.map((get, index) => valueOf(args[index].type, get(row)));
      if (values.some((value, index) => value === null && index < strictArguments)) return null;
      const result = js(values as A);
      return result instanceof Fault ? result : scalarOf(type, result);
    },
  };
}

function valueOf(type: ColumnType, scalar: Scalar | null): Value {
  if (scalar === null) return null;
  if (type.kind === 'int64' || type.kind === 'decimal') return BigInt(scalar as Exact);
  if (typeof scalar !== 'object') return scalar;
  if (type.kind === 'string') return textOf(scalar);
  const words = Uint32Array.of(scalar.start, scalar.length, 1);
  return columnReader({ types: [type], rows: 1, words, heap: scalar.bytes }, 0)(0);
}

function scalarOf(type: ColumnType, value: Value): Scalar | null {
  if (typeof value === 'bigint') return exact(value);
  if (typeof value === 'string') return viewOf(value);
  if (value === null || typeof value !== 'object') return value;
  const bytes = isCollection(type) ? blobOf(type, value) : (value as Uint8Array);
  return { bytes, start: 0, length: bytes.length } satisfies View;
}
