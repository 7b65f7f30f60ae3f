import { MAX_DECIMAL_PRECISION } from '../../data/types.js';
import { STRING_OR_NUMBER } from '../../scalars/json-document.js';
import { parseTime } from '../../scalars/text/parse-time.js';
import { sketchTime } from './avro-sketch.js';
import { decimal, mergeAll, NULL, unfit, type Sketch } from './sketch.js';

const TIME_NAME = /(^|[_-])(ts|time|timestamp|at|date)([_-]?ms)?$|[a-z](Ts|Time|Timestamp|At|Date)(Ms)?$/;
/** The years 2001 to 2096. */
const TIME_DIGITS = /^[123]\d{12}$/;
const MAX_DEPTH = 16;
/** Beyond this, a nested object's keys are taken for data. */
const MAX_ROW_FIELDS = 64;

const CONNECT_KINDS: Partial<Record<string, Sketch['kind']>> = {
  boolean: 'boolean',
  int8: 'int32',
  int16: 'int32',
  int32: 'int32',
  int64: 'int64',
  float: 'float32',
  double: 'float64',
  string: 'string',
  bytes: 'bytes',
};
const CONNECT_TIMES: Partial<Record<string, string>> = {
  'org.apache.kafka.connect.data.Date': 'date',
  'org.apache.kafka.connect.data.Timestamp': 'timestamp-millis',
};

/** The `schema` that Kafka Connect writes beside a `payload`. */
export interface ConnectSchema {
  readonly type?: string;
  readonly field?: string;
  readonly name?: string;
  readonly optional?: boolean;
  readonly parameters?: Partial<Record<string, string>>;
  readonly fields?: readonly ConnectSchema[];
  readonly items?: ConnectSchema;
  readonly values?: ConnectSchema;
}

/** The text must be valid JSON. */
export function sketchJson(text: string): Sketch {
  // JSON.parse would round long numbers and reorder keys, so each string and number becomes a string with a tag.
  const tagged = text.replace(STRING_OR_NUMBER, (token) =>
    token[0] === '"' ? `"s${token.slice(1)}` : `"n${token}"`,
  );
  return sketchOf(JSON.parse(tagged), '', 0);
}

function sketchOf(value: unknown, name: string, depth: number): Sketch {
  if (value === null) return NULL;
  if (typeof value === 'string')
    return value[0] === 's' ? sketchString(value.slice(1)) : sketchNumber(value.slice(1), name);
  if (typeof value !== 'object') return { kind: 'boolean' };
  if (depth === MAX_DEPTH) return unfit('is nested too deep to show');
  const entries = Object.entries(value);
  if (Array.isArray(value))
    return {
      kind: 'array',
      element: mergeAll(
        entries.map(([, it]) => sketchOf(it, name, depth + 1)),
        true,
      ),
    };
  const fields = entries.map(([key, it]) => [key.slice(1), sketchOf(it, key.slice(1), depth + 1)] as const);
  return { kind: 'row', fields: new Map(fields) };
}

function sketchString(text: string): Sketch {
  const bytes = Buffer.from(text);
  if (Number.isNaN(parseTime(bytes, 0, bytes.length))) return { kind: 'string' };
  return {
    kind: 'timestamp',
    flavor: /[Zz+-]/.test(text.slice('yyyy-MM-dd'.length)) ? 'TIMESTAMP_LTZ' : undefined,
  };
}

function sketchNumber(text: string, name: string): Sketch {
  if (!/^-?\d{1,38}$/.test(text)) return { kind: Number.isFinite(Number(text)) ? 'float64' : 'string' };
  if (BigInt.asIntN(64, BigInt(text)) !== BigInt(text)) return decimal(MAX_DECIMAL_PRECISION, 0);
  return { kind: 'int64', isTime: TIME_DIGITS.test(text) && TIME_NAME.test(name) };
}

/** Debezium's formats take no unit of time for granted. */
export function withoutTimeGuesses(sketch: Sketch): Sketch {
  const { fields, element } = sketch;
  return {
    ...sketch,
    isTime: false,
    element: element && withoutTimeGuesses(element),
    fields: fields && new Map([...fields].map(([name, field]) => [name, withoutTimeGuesses(field)])),
  };
}

/** For a sketch of all the samples: nested objects with no fields, or very many, become maps. */
export function withMaps(sketch: Sketch, isNested = false): Sketch {
  const { fields, element, nullable } = sketch;
  if (element) return { ...sketch, element: withMaps(element, true) };
  if (!fields) return sketch;
  if (isNested && (fields.size === 0 || fields.size > MAX_ROW_FIELDS))
    return withMaps({ kind: 'map', nullable, element: mergeAll([...fields.values()], true) });
  return { ...sketch, fields: new Map([...fields].map(([name, field]) => [name, withMaps(field, true)])) };
}

export function sketchConnect(schema: ConnectSchema | undefined, depth = 0): Sketch {
  if (typeof schema?.type !== 'string' || depth === MAX_DEPTH) return unfit('has no type in the envelope');
  const { type, name = '', parameters, optional } = schema;
  const inner = (member: ConnectSchema | undefined): Sketch => sketchConnect(member, depth + 1);
  const own = (): Sketch => {
    if (name === 'org.apache.kafka.connect.data.Decimal') {
      const scale = Math.max(Number(parameters?.scale) || 0, 0);
      return decimal(
        (Number(parameters?.['connect.decimal.precision']) || MAX_DECIMAL_PRECISION) - scale,
        scale,
      );
    }
    if (type === 'struct')
      return {
        kind: 'row',
        fields: new Map(connectFields(schema).map((it) => [String(it.field), inner(it)])),
      };
    if (type === 'array' || type === 'map')
      return { kind: type, element: inner(schema.items ?? schema.values) };
    const kind = CONNECT_KINDS[type];
    return sketchTime(CONNECT_TIMES[name] ?? name) ?? (kind ? { kind } : unfit('has an unknown type'));
  };
  return { ...own(), nullable: optional === true };
}

/** The schema comes from a record, and may be anything. */
export function connectFields(schema: ConnectSchema | undefined): readonly ConnectSchema[] {
  const fields: unknown = schema?.fields;
  return Array.isArray(fields) ? (fields.filter((field) => field instanceof Object) as ConnectSchema[]) : [];
}
