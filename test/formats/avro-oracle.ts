import avsc from 'avsc';
import type { DataType, Value } from '../../src/data/types.js';
import { fieldOf, type NestedRow } from '../support/arbitraries.js';
import { decimalBytes } from '../support/values.js';

const BIGINT_LONG = avsc.types.LongType.__with({
  fromBuffer: (bytes: Buffer) => bytes.readBigInt64LE(),
  toBuffer: (value: bigint) => Buffer.from(BigInt64Array.of(value).buffer),
  fromJSON: BigInt,
  toJSON: Number,
  isValid: (value: unknown) => typeof value === 'bigint',
  compare: (left: bigint, right: bigint) => Number(left > right) - Number(left < right),
});

/** avsc's type for a schema, with longs as bigints. */
export function oracleOf(schema: object, wrapUnions = false): avsc.Type {
  const typeHook = (part: unknown) =>
    part === 'long' || (part as { type?: unknown }).type === 'long' ? BIGINT_LONG : undefined;
  return avsc.Type.forSchema(schema as avsc.Schema, { wrapUnions, typeHook });
}

/** The value as avsc takes it for the derived schema, with unions wrapped. */
export function toAvsc(type: DataType, avro: avsc.Type, value: Value | NestedRow): unknown {
  if (value === null) return null;
  if (type.nullable) {
    const branch = (avro as avsc.types.WrappedUnionType).types[1];
    return {
      [type.kind === 'int64' || type.kind === 'timestamp' ? 'long' : branch.branchName!]: toAvsc(
        { ...type, nullable: false },
        branch,
        value,
      ),
    };
  }
  switch (type.kind) {
    case 'row': {
      const { fields } = avro as avsc.types.RecordType;
      return Object.fromEntries(
        type.fields.map((field, index) => [
          field.name,
          toAvsc(field.type, fields[index].type, fieldOf(type, value, index)),
        ]),
      );
    }
    case 'array':
      return (value as Value[]).map((element) =>
        toAvsc(type.element, (avro as avsc.types.ArrayType).itemsType, element),
      );
    case 'map': {
      const values = (avro as avsc.types.MapType).valuesType as avsc.Type;
      const entries = new Map(
        [...(value as Map<string, Value>)].map(([key, element]) => [
          key,
          toAvsc(type.element, values, element),
        ]),
      );
      // A plain object would put the keys that look like numbers first.
      return new Proxy(Object.fromEntries(entries), { ownKeys: () => [...entries.keys()] });
    }
    case 'decimal':
      return decimalBytes(value as bigint);
    case 'timestamp':
      return BigInt(value as number);
    case 'bytes':
      return Buffer.from(value as Uint8Array);
    default:
      return value;
  }
}
