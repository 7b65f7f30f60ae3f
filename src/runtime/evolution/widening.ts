import {
  haveSameShape,
  isCollection,
  type ColumnType,
  type Field,
  type RowType,
  type Value,
} from '../../data/types.js';

type AnyType = ColumnType | RowType;

/** Whether `to` has room for every value of `from`: it may allow more nulls, and its rows may add nullable fields. */
export function widensTo(from: AnyType, to: AnyType): boolean {
  if (from.nullable && !to.nullable) return false;
  if (isCollection(from) && isCollection(to))
    return from.kind === to.kind && widensTo(from.element, to.element);
  if (from.kind !== 'row' || to.kind !== 'row') return haveSameShape(from, to);
  return (
    from.fields.every(({ name }) => to.fields.some((field) => field.name === name)) &&
    to.fields.every(({ name, type }) => {
      const before = from.fields.find((field) => field.name === name);
      return before ? widensTo(before.type, type) : type.nullable;
    })
  );
}

type Convert = (value: Value) => Value;

/** For types where `widensTo` holds. */
export function widening(from: AnyType, to: AnyType): Convert {
  if (from.kind === 'row' && to.kind === 'row') {
    const sources = to.fields.map(({ name }) => from.fields.findIndex((field) => field.name === name));
    return rearranging(from.fields, to.fields, sources);
  }
  if (!isCollection(from) || !isCollection(to)) return (value) => value;
  const convert = widening(from.element, to.element);
  if (from.kind === 'array') return (value) => value && (value as Value[]).map(convert);
  return (value) =>
    value && new Map([...(value as Map<string, Value>)].map(([key, one]) => [key, convert(one)]));
}

/** Converts a row. `sources` has, for each new field, the index of its old one, or -1 for null. */
export function rearranging(
  from: readonly Field[],
  to: readonly Field[],
  sources: readonly number[],
): Convert {
  const converts = sources.map((source, at) =>
    source < 0 ? undefined : widening(from[source].type, to[at].type),
  );
  return (row) =>
    row && converts.map((convert, at) => (convert ? convert((row as Value[])[sources[at]]) : null));
}
