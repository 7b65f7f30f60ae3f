import { GStreamError } from '../../data/errors.js';
import { isCollection, type DataType, type RowType } from '../../data/types.js';

/** What a row type leaves open about its Avro schema. */
export interface Derivation {
  /** The record's full name. A nested row's is that of its parent, "_" and its field's. */
  readonly name: string;
  /** Whether a timestamp stands for a day. It goes by the identity of the type object. */
  readonly isDate: (type: DataType) => boolean;
}

const PLAIN_DERIVATION: Derivation = { name: 'Row', isDate: () => false };
const AVRO_NAME = /^[A-Za-z_][A-Za-z0-9_]*$/;

export const DERIVED_TYPES = {
  boolean: 'boolean',
  int32: 'int',
  int64: 'long',
  float32: 'float',
  float64: 'double',
  string: 'string',
  bytes: 'bytes',
  timestamp: { type: 'long', logicalType: 'timestamp-millis' },
};

/** The Avro schema of a row type, as JSON. Names follow paths, so that adding a field renames no record. */
export function deriveSchema(rowType: RowType, { name, isDate } = PLAIN_DERIVATION): object {
  const taken = new Set<string>();

  function recordOf(row: RowType, fullName: string): object {
    // The paths `a.b` and `a_b` would share a name.
    while (taken.has(fullName)) fullName += '_';
    taken.add(fullName);
    const fields = row.fields.map((field) => fieldOf(field.name, field.type, `${fullName}_${field.name}`));
    const dot = fullName.lastIndexOf('.');
    const namespace = dot < 0 ? {} : { namespace: fullName.slice(0, dot) };
    return { type: 'record', name: fullName.slice(dot + 1), ...namespace, fields };
  }

  function fieldOf(name: string, type: DataType, recordName: string): object {
    if (!AVRO_NAME.test(name)) {
      throw new GStreamError(
        'INVALID_JOB',
        `"${name}" cannot name an Avro field. Rename it with ASCII letters, digits and "_", and no digit first.`,
      );
    }
    return { name, type: orNull(type, recordName), ...(type.nullable && { default: null }) };
  }

  function orNull(type: DataType, recordName: string): string | object {
    return type.nullable ? ['null', typeOf(type, recordName)] : typeOf(type, recordName);
  }

  function typeOf(type: DataType, recordName: string): string | object {
    if (type.kind === 'row') return recordOf(type, recordName);
    if (isCollection(type))
      return {
        type: type.kind,
        [type.kind === 'array' ? 'items' : 'values']: orNull(type.element, recordName),
      };
    if (isDate(type)) return { type: 'int', logicalType: 'date' };
    if (type.kind !== 'decimal') return DERIVED_TYPES[type.kind];
    return { type: 'bytes', logicalType: 'decimal', precision: type.precision, scale: type.scale };
  }

  return recordOf(rowType, name);
}
