import { inspect, types } from 'node:util';
import { flatten } from '../../data/flatten.js';
import { columnValues, tableFromRows } from '../../data/table-builder.js';
import type { Table } from '../../data/table.js';
import {
  MAX_TIMESTAMP_MS,
  MIN_TIMESTAMP_MS,
  type DataType,
  type DecimalType,
  type RowType,
  type Value,
} from '../../data/types.js';

const MAX_SHOWN_LENGTH = 60;
const MAX_REASON_LENGTH = 1000;

const EXPECTED: Readonly<Record<Exclude<DataType['kind'], 'decimal'>, string>> = {
  boolean: 'a boolean',
  int32: 'an integer of 32 bits',
  int64: 'a bigint of 64 bits or a safe integer',
  float32: 'a number in the range of a float32',
  float64: 'a number',
  timestamp: 'a Date in the years 1 to 9999',
  string: 'a string of well-formed Unicode',
  bytes: 'a Uint8Array',
  array: 'an array',
  map: 'a Map with strings as keys',
  row: 'an object',
};

/** The row types of which `warnOfLostFields` has warned. */
const warned = new WeakSet<RowType>();

/** A user's function did something that it may not. */
export class Misuse extends Error {}

/** Why a record failed in a user's function. It may become a Kafka header, so it is kept short. */
export function reasonOf(functionName: string, error: unknown): string {
  const thrown = types.isNativeError(error) ? `${error.name}: ${error.message}` : show(error);
  const reason = error instanceof Misuse ? `: ${error.message}` : ` threw ${thrown}`;
  return (functionName + reason).slice(0, MAX_REASON_LENGTH);
}

export function refusePromise(result: unknown): void {
  if (!types.isPromise(result)) return;
  // The record fails either way, and an unhandled rejection would end the process.
  result.catch(() => undefined);
  throw new Misuse('the function must not be async; use lookup() for that');
}

export function show(value: unknown): string {
  const text = inspect(value, { depth: 0, breakLength: Infinity });
  return text.length > MAX_SHOWN_LENGTH ? `${text.slice(0, MAX_SHOWN_LENGTH)}…` : text;
}

/** A checked copy, in which a row is the list of its fields' values. `path` names it in a `Misuse`. */
export function fromPlain(type: DataType, plain: unknown, path: string): Value {
  const isAbsent = plain === null || plain === undefined;
  if (isAbsent && type.nullable) return null;
  const value = isAbsent ? undefined : convert(type, plain, path);
  if (value !== undefined) return value;
  const expected =
    type.kind === 'decimal'
      ? `a string that fits decimal(${type.precision}, ${type.scale})`
      : EXPECTED[type.kind];
  throw new Misuse(`${path} must be ${expected}, but is ${plain === undefined ? 'missing' : show(plain)}`);
}

/** A table of rows that `fromPlain` gave. */
export function tableOf(rowType: RowType, rows: readonly Value[]): Table {
  return tableFromRows(
    flatten(rowType).map(({ type }) => type),
    rows.map((row) => columnValues(rowType, row)),
  );
}

/** Undefined if it does not fit. */
function convert(type: DataType, plain: unknown, path: string): Value | undefined {
  switch (type.kind) {
    case 'boolean':
      return typeof plain === 'boolean' ? plain : undefined;
    case 'int32':
      return typeof plain === 'number' && (plain | 0) === plain ? plain | 0 : undefined;
    case 'int64':
      if (typeof plain === 'bigint') return BigInt.asIntN(64, plain) === plain ? plain : undefined;
      return Number.isSafeInteger(plain) ? BigInt(plain as number) : undefined;
    case 'float32':
      return typeof plain === 'number' && Number.isFinite(Math.fround(plain)) === Number.isFinite(plain)
        ? Math.fround(plain)
        : undefined;
    case 'float64':
      return typeof plain === 'number' ? plain : undefined;
    case 'decimal':
      return typeof plain === 'string' ? unscaledOf(type, plain) : undefined;
    case 'timestamp':
      return types.isDate(plain) && isTimestamp(plain.getTime()) ? plain.getTime() : undefined;
    case 'string':
      return isText(plain) ? plain : undefined;
    case 'bytes':
      return types.isUint8Array(plain) ? new Uint8Array(plain) : undefined;
    case 'array':
      if (!Array.isArray(plain)) return undefined;
      return Array.from(plain, (element, index) => fromPlain(type.element, element, `${path}[${index}]`));
    case 'map':
      if (!types.isMap(plain) || ![...plain.keys()].every(isText)) return undefined;
      return new Map(
        [...(plain as Map<string, unknown>)].map(([key, it]) => [
          key,
          fromPlain(type.element, it, `${path}[${JSON.stringify(key)}]`),
        ]),
      );
    case 'row':
      // A promise or a Map has no fields, so every nullable one would be null.
      if (typeof plain !== 'object' || Array.isArray(plain) || plain instanceof Map) return undefined;
      if (plain instanceof Promise) refusePromise(plain);
      warnOfLostFields(type, plain as Record<string, unknown>, path);
      return type.fields.map(({ name, type: fieldType }) =>
        fromPlain(fieldType, (plain as Record<string, unknown>)[name], `${path}.${name}`),
      );
  }
}

/**
 * A result often has more fields than its type, as `{ ...row }` does. That is likely a mistake only in a state, or if a
 * field of the type is missing too. The extra fields are not named, as a name might be sensitive data.
 */
function warnOfLostFields(type: RowType, plain: Record<string, unknown>, path: string): void {
  const { fields } = type;
  const missing = fields.find((field) => field.type.nullable && !(field.name in plain));
  if ((!missing && !path.startsWith('state')) || warned.has(type)) return;
  if (Object.keys(plain).every((key) => fields.some(({ name }) => name === key))) return;
  warned.add(type);
  const names = fields.map(({ name }) => name).join(', ');
  const remedy = missing
    ? `It also lacks "${missing.name}", which is therefore null. Check the spelling, or set that field to null.`
    : 'To keep them from one call to the next, add them to the type.';
  process.emitWarning(
    `A step's ${path.replace(/\[.*\]/, '[…]')} has fields that its type (${names}) lacks, and they are dropped. ${remedy}`,
    {
      code: 'GSTREAM_FIELDS_DROPPED',
    },
  );
}

export function isTimestamp(timeMs: number): boolean {
  return Number.isInteger(timeMs) && timeMs >= MIN_TIMESTAMP_MS && timeMs <= MAX_TIMESTAMP_MS;
}

function isText(plain: unknown): plain is string {
  return typeof plain === 'string' && !/\p{Surrogate}/u.test(plain);
}

/** Never rounds. */
function unscaledOf({ precision, scale }: DecimalType, text: string): bigint | undefined {
  const match = /^([+-]?)(\d+)(?:\.(\d+))?$/.exec(text);
  if (!match) return undefined;
  const [, sign, whole, fraction = ''] = match;
  const digits = (whole + fraction.slice(0, scale).padEnd(scale, '0')).replace(/^0+(?=\d)/, '');
  return digits.length > precision || /[1-9]/.test(fraction.slice(scale)) ? undefined : BigInt(sign + digits);
}
