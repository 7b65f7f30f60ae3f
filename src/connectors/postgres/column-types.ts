import type { DataType, PlainKind } from '../../data/types.js';

export interface ColumnType {
  /** Without a length or a precision. */
  readonly type: string;
  /** As it was declared. */
  readonly fullType: string;
  /** `pg_type.typcategory`: Array, Boolean, Date, Number, String, and others. */
  readonly category: string;
}

const TIMESTAMP = 'timestamp without time zone';
const INSTANT = 'timestamp with time zone';
const INTEGERS = ['smallint', 'integer', 'bigint'];

const COLUMN_TYPES: Readonly<Record<PlainKind, string>> = {
  boolean: 'boolean',
  int32: 'integer',
  int64: 'bigint',
  float32: 'real',
  float64: 'double precision',
  timestamp: 'timestamptz',
  string: 'text',
  bytes: 'bytea',
};

/** The type of a column that holds every value of a field. */
export function columnTypeFor(type: DataType): string {
  switch (type.kind) {
    case 'decimal':
      return `numeric(${type.precision}, ${type.scale})`;
    case 'timestamp':
      return timeTypeFor(type);
    case 'array':
      return fitsArray(type.element) ? `${columnTypeFor(type.element)}[]` : 'jsonb';
    case 'map':
    case 'row':
      return 'jsonb';
    default:
      return COLUMN_TYPES[type.kind];
  }
}

/** Only types from SQL have `flavor` and `digits`. A TypeScript job's times are instants. */
function timeTypeFor({ flavor, digits }: DataType & { flavor?: string; digits?: number }): string {
  if (flavor === 'DATE') return 'date';
  return flavor === undefined && digits !== undefined ? 'timestamp' : 'timestamptz';
}

/** PostgreSQL's arrays of arrays must be rectangular, and it would not decode the base64 of bytes. */
function fitsArray({ kind }: DataType): boolean {
  return !['array', 'map', 'row', 'bytes'].includes(kind);
}

function isJson({ type }: ColumnType): boolean {
  return type === 'json' || type === 'jsonb';
}

/** Whether values can pass between the two. Some may still be refused, as too large for example. */
export function suits(field: DataType, column: ColumnType): boolean {
  const { type, category } = column;
  if (field.kind === 'bytes' || type === 'bytea') return field.kind === 'bytes' && type === 'bytea';
  if (field.kind === 'string' || category === 'S' || isJson(column)) return true;
  switch (field.kind) {
    case 'boolean':
      return category === 'B';
    case 'timestamp':
      return [TIMESTAMP, INSTANT, 'date'].includes(type);
    case 'array':
      return category === 'A' && fitsArray(field.element);
    case 'map':
    case 'row':
      return false;
    default:
      return category === 'N';
  }
}

/** Whether the column would refuse every value, as each is written with a decimal point. */
export function lacksFraction(field: DataType, { type }: ColumnType): boolean {
  const hasFraction = field.kind.startsWith('float') || (field.kind === 'decimal' && field.scale > 0);
  return hasFraction && INTEGERS.includes(type);
}

/** How a field of a JSON object becomes a column's value: it is read as `type`, and goes through `convert`. */
export interface Conversion {
  readonly type: string;
  convert(expression: string): string;
}

export function conversionForWriting(field: DataType, column: ColumnType): Conversion {
  if (field.kind === 'bytes') return { type: 'text', convert: (text) => `decode(${text}, 'base64')` };
  // The text is the document, and not a string within one.
  if (field.kind === 'string' && isJson(column))
    return { type: 'text', convert: (text) => `${text}::${column.type}` };
  if (field.kind === 'timestamp' && column.type === INSTANT)
    return { type: TIMESTAMP, convert: (time) => `${time} AT TIME ZONE 'UTC'` };
  return { type: column.fullType, convert: (value) => value };
}

/** A key must not be rounded to the column's precision, or it would find another key's rows. */
export function conversionForFinding(field: DataType, column: ColumnType): Conversion {
  const isWhole = field.kind === 'int32' || field.kind === 'int64' || field.kind === 'string';
  const forIntegers = isWhole ? 'bigint' : 'numeric';
  const exact =
    column.type === 'date' ? TIMESTAMP : INTEGERS.includes(column.type) ? forIntegers : column.type;
  return conversionForWriting(field, { ...column, fullType: exact });
}

/** An expression whose JSON is what the field's decoder reads. */
export function readingOf(expression: string, field: DataType, column: ColumnType): string {
  if (field.kind === 'bytes') return `replace(encode(${expression}, 'base64'), chr(10), '')`;
  if (field.kind === 'string' && isJson(column)) return `${expression}::text`;
  if (field.kind === 'timestamp' && column.type === INSTANT) return `${expression} AT TIME ZONE 'UTC'`;
  if (field.kind === 'timestamp' && column.type === 'date') return `${expression}::timestamp`;
  if (field.kind === 'array' && column.type === 'date[]' && field.element.kind === 'timestamp')
    return `${expression}::timestamp[]`;
  const isNested = ['array', 'map', 'row'].includes(field.kind);
  return isNested && column.category === 'S' ? `${expression}::json` : expression;
}
