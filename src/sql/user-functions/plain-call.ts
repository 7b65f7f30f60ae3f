import {
  collection,
  describeType,
  eitherOf,
  withNullable,
  type DataType,
  type LeafType,
  type Value as HostValue,
} from '../../data/types.js';
import { customCall } from '../../expressions/call.js';
import { elementOf } from '../../expressions/elements.js';
import { onValues } from '../../expressions/js/on-values.js';
import { int32, ORDERED_COPIES } from '../../operators/core/input-row.js';
import { fromPlain, Misuse, reasonOf, refusePromise, show } from '../../operators/host/from-plain.js';
import { toPlain } from '../../operators/host/to-plain.js';
import { Fault } from '../../scalars/faults.js';
import type { FunctionSpec } from '../../topology/sql-functions.js';
import { scalar, type Value } from '../values/value.js';

type PlainSpec = Extract<FunctionSpec, { run: unknown }>;

/** Takes a value's columns off the front of `columns`. */
function gathered(type: DataType, columns: HostValue[]): HostValue {
  if (type.kind !== 'row') return columns.shift() as HostValue;
  const isPresent = !type.nullable || columns.shift() === true;
  const fields = type.fields.map((field) => gathered(field.type, columns));
  return isPresent ? fields : null;
}

function rowsOf(output: DataType, result: unknown): HostValue[] {
  if (typeof result !== 'object' || result === null || !(Symbol.iterator in result))
    throw new Misuse(`the result must be an array or another iterable, but is ${show(result)}`);
  const rows: HostValue[] = [];
  for (const row of result as Iterable<unknown>) {
    // The limit stops a generator that never ends.
    if (rows.push(fromPlain(output, row, `result[${rows.length}]`)) > ORDERED_COPIES)
      throw new Misuse(`one row may have at most ${ORDERED_COPIES} results`);
  }
  return rows;
}

/** A call of plain TypeScript. A table function gives its rows as an array. `args` have the shapes of the input. */
export function plainCall(
  name: string,
  { kind, input, output, run, isDeterministic }: PlainSpec,
  args: readonly Value[],
): Value {
  // A column cannot be a row, so that is wrapped in an array too.
  const isRow = kind === 'scalar' && output.kind === 'row';
  const type = kind === 'table' || isRow ? collection('array', output) : (output as LeafType);
  const isSkippable = args.some((arg, at) => arg.type.nullable && !input[at].nullable);
  const mayHoldNulls = input.map(
    (it, at) => describeType(eitherOf(it, withNullable(args[at].type, false))) !== describeType(it),
  );
  const js = (columns: HostValue[]): HostValue | Fault => {
    const values = args.map((arg) => gathered(arg.type, columns));
    if (values.some((value, at) => value === null && !input[at].nullable)) return null;
    try {
      const plains = values.map((value, at) => toPlain(input[at], value));
      for (const [at, plain] of plains.entries())
        if (mayHoldNulls[at]) fromPlain(input[at], plain, `argument ${at + 1}`);
      const result = run(...plains);
      refusePromise(result);
      if (kind === 'table') return rowsOf(output, result);
      const value = fromPlain(output, result, 'the result');
      return isRow ? [value] : value;
    } catch (error) {
      return new Fault('USER_FUNCTION', reasonOf(name, error));
    }
  };
  const signature = {
    args: args.flatMap(({ columns }) => columns),
    type: withNullable(type, type.nullable || isSkippable),
  };
  const implementation = {
    ...onValues(signature, { mayFail: true, strictArguments: 0, js }),
    isNondeterministic: !isDeterministic,
  };
  const expr = customCall(name, signature, implementation);
  return isRow ? elementOf(expr, int32(1)) : scalar(expr);
}
