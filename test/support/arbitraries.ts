import fc from 'fast-check';
import { flatten } from '../../src/data/flatten.js';
import {
  collection,
  MAX_DECIMAL_PRECISION,
  MAX_TIMESTAMP_MS,
  MIN_TIMESTAMP_MS,
  type CollectionType,
  type DataType,
  type PlainKind,
  type RowType,
  type ScalarType,
  type Value,
} from '../../src/data/types.js';

/** A row as an object, in which a nested row is an object or null. */
export interface NestedRow {
  [name: string]: Value | NestedRow;
}

const PLAIN_KINDS: PlainKind[] = [
  'boolean',
  'int32',
  'int64',
  'float32',
  'float64',
  'timestamp',
  'string',
  'bytes',
];

export const anyScalarType: fc.Arbitrary<ScalarType> = fc.oneof(
  { weight: 6, arbitrary: fc.record({ kind: fc.constantFrom(...PLAIN_KINDS), nullable: fc.boolean() }) },
  {
    weight: 1,
    arbitrary: fc
      .tuple(fc.integer({ min: 1, max: MAX_DECIMAL_PRECISION }), fc.nat(MAX_DECIMAL_PRECISION), fc.boolean())
      .map(([precision, scale, nullable]) => ({
        kind: 'decimal' as const,
        precision,
        scale: scale % (precision + 1),
        nullable,
      })),
  },
);

/** Names that JSON, Avro and SQL all take, some of them prefixes of others. */
export const plainName = fc.stringMatching(/^[abc][ab_0]{0,3}$/);

/** Any well-formed Unicode, rich in what JSON must escape. */
export const anyString = fc.string({
  unit: fc.oneof(
    fc.string({ unit: 'binary-ascii', minLength: 1, maxLength: 1 }),
    fc.string({ unit: 'binary', minLength: 1, maxLength: 1 }),
    fc.constantFrom(...'"\\/{}[],:\nabé€😀'),
  ),
});

function anyCollectionOf(elements: fc.Arbitrary<DataType>): fc.Arbitrary<CollectionType> {
  return fc
    .tuple(fc.constantFrom('array', 'map'), elements, fc.boolean())
    .map((parts) => collection(...parts));
}

/** Mostly scalars; also collections of scalars, and a few of rows or of collections. */
export function anyLeafType(names: fc.Arbitrary<string> = plainName): fc.Arbitrary<DataType> {
  const flat = anyCollectionOf(anyScalarType);
  const rows = fc
    .tuple(anyRowType(names, 1, fc.oneof(anyScalarType, flat)), fc.boolean())
    .map(([row, nullable]) => ({ ...row, nullable }));
  return fc.oneof(
    { weight: 24, arbitrary: anyScalarType },
    { weight: 6, arbitrary: flat },
    { weight: 1, arbitrary: anyCollectionOf(fc.oneof(flat, rows)) },
  );
}

/** A row type that is not nullable, with rows nested up to `depth` deep inside it. */
export function anyRowType(
  names: fc.Arbitrary<string> = plainName,
  depth = 2,
  leaves: fc.Arbitrary<DataType> = anyScalarType,
): fc.Arbitrary<RowType> {
  const type: fc.Arbitrary<DataType> =
    depth === 0
      ? leaves
      : fc.oneof(
          { weight: 5, arbitrary: leaves },
          {
            weight: 1,
            arbitrary: fc
              .tuple(anyRowType(names, depth - 1, leaves), fc.boolean())
              .map(([row, nullable]) => ({ ...row, nullable })),
          },
        );
  return fc
    .uniqueArray(fc.record({ name: names, type }), {
      minLength: 1,
      maxLength: 6,
      selector: ({ name }) => name,
    })
    .map((fields) => ({ kind: 'row', nullable: false, fields }));
}

/** Any value of the type, its extremes and null included. */
export function anyValue(type: DataType): fc.Arbitrary<Value> {
  return type.nullable ? fc.option(anyPresentValue(type), { freq: 4 }) : anyPresentValue(type);
}

function anyPresentValue(type: DataType): fc.Arbitrary<Value> {
  switch (type.kind) {
    case 'boolean':
      return fc.boolean();
    case 'int32':
      return fc.integer();
    case 'int64':
      return fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n);
    case 'float32':
      return fc.float();
    case 'float64':
      return fc.double();
    case 'timestamp':
      return fc.integer({ min: MIN_TIMESTAMP_MS, max: MAX_TIMESTAMP_MS });
    case 'string':
      return anyString;
    case 'bytes':
      return fc.uint8Array();
    case 'array':
      return fc.array(anyValue(type.element), { maxLength: 4 });
    case 'map':
      return fc
        .array(fc.tuple(fc.oneof(plainName, anyString), anyValue(type.element)), { maxLength: 4 })
        .map(mapInKeyOrder);
    case 'row':
      return fc.tuple(...type.fields.map((field) => anyValue(field.type)));
    case 'decimal':
      return fc.bigInt(1n - 10n ** BigInt(type.precision), 10n ** BigInt(type.precision) - 1n);
  }
}

function mapInKeyOrder(entries: [string, Value][]): Map<string, Value> {
  return new Map(entries.toSorted(([a], [b]) => Buffer.compare(Buffer.from(a), Buffer.from(b))));
}

/** A field of a row, which is a list of values if it lies in a collection. */
export function fieldOf({ fields }: RowType, row: Value | NestedRow, index: number): Value | NestedRow {
  return Array.isArray(row) ? (row as Value[])[index] : (row as NestedRow)[fields[index].name];
}

export function anyRow({ fields }: RowType): fc.Arbitrary<NestedRow> {
  const values = fields.map(({ type }): fc.Arbitrary<Value | NestedRow> => {
    if (type.kind !== 'row') return anyValue(type);
    return type.nullable ? fc.option(anyRow(type), { freq: 4 }) : anyRow(type);
  });
  return fc
    .tuple(...values)
    .map((row) => Object.fromEntries(fields.map(({ name }, index) => [name, row[index]])));
}

/** The row's values in the columns of `flatten(rowType)`. */
export function flattenRow(rowType: RowType, row: NestedRow): Value[] {
  return flatten(rowType).map(({ path, isPresence }) => {
    const value = path.reduce<Value | NestedRow>(
      (parent, name) => parent && (parent as NestedRow)[name],
      row,
    );
    return isPresence ? value !== null : (value as Value);
  });
}
