import { GStreamError } from '../../data/errors.js';
import { isCollection, type DataType, type Field } from '../../data/types.js';

export const DECIMAL_MODES = ['precise', 'variableScale', 'string', 'double'] as const;
export const TIME_MODES = ['iso', 'days', 'millis', 'micros', 'nanos'] as const;

export type DecimalMode = (typeof DECIMAL_MODES)[number];
export type TimeMode = (typeof TIME_MODES)[number];

/** What a job says of values whose records do not say it themselves. */
export interface Declared {
  readonly decimals?: DecimalMode;
  readonly timestamps?: TimeMode;
  readonly columns?: Readonly<Partial<Record<string, DecimalMode | TimeMode>>>;
}

/** How records hold a column. A number is the scale of a decimal in bytes. */
export type Encoding =
  | number
  /** In a way that the format's own decoder reads as the column's type. */
  | 'plain'
  | 'variableScale'
  | 'decimalText'
  | 'double'
  | Exclude<TimeMode, 'iso'>
  /** An integer whose unit is not known. */
  | 'unitless'
  /** Nothing is known, so only values that can mean one thing are read. */
  | 'unknown';

/** What a schema of Kafka Connect's says of a field. */
export interface ConnectType {
  readonly type: string;
  readonly name?: string;
  readonly scale?: number;
}

export const VARIABLE_SCALE = 'io.debezium.data.VariableScaleDecimal';
const DECIMAL = 'org.apache.kafka.connect.data.Decimal';
const UNITS: ReadonlyMap<string | undefined, Encoding> = new Map([
  ['date', 'days'],
  ['io.debezium.time.Date', 'days'],
  ['org.apache.kafka.connect.data.Date', 'days'],
  ['io.debezium.time.Timestamp', 'millis'],
  ['org.apache.kafka.connect.data.Timestamp', 'millis'],
  ['io.debezium.time.MicroTimestamp', 'micros'],
  ['io.debezium.time.NanoTimestamp', 'nanos'],
]);

function modeOf({ name, type }: Field, { columns = {}, decimals, timestamps }: Declared): string | undefined {
  if (Object.hasOwn(columns, name)) return columns[name];
  return type.kind === 'decimal' ? decimals : type.kind === 'timestamp' ? timestamps : undefined;
}

/** Of a column in JSON that has no schema. */
export function declaredEncoding(field: Field, declared: Declared): Encoding {
  const { type } = field;
  if (type.kind !== 'decimal' && type.kind !== 'timestamp') return 'plain';
  const mode = modeOf(field, declared);
  if (mode === 'precise' && type.kind === 'decimal') return type.scale;
  return mode === 'string' || mode === 'double' || mode === 'iso'
    ? 'plain'
    : ((mode ?? 'unknown') as Encoding);
}

/** Of a column in JSON that has one. */
export function connectEncoding(field: Field, given: ConnectType, declared: Declared): Encoding {
  const { kind } = field.type;
  if (given.name === DECIMAL && kind !== 'bytes') {
    // With decimal.format=NUMERIC the schema still says bytes.
    const isNumber = ['string', 'double'].includes(modeOf(field, declared) ?? '');
    return isNumber ? 'plain' : (given.scale ?? 'unknown');
  }
  if (given.name === VARIABLE_SCALE && kind === 'decimal') return 'variableScale';
  if (kind !== 'timestamp' || given.type === 'string') return 'plain';
  return UNITS.get(given.name) ?? unitOf(field, declared);
}

/** Of a column in Avro, whose own decoder knows decimals of one scale. */
export function avroEncoding(field: Field, given: ConnectType, declared: Declared): Encoding {
  const { kind } = field.type;
  if (kind === 'decimal') {
    if (given.name === VARIABLE_SCALE) return 'variableScale';
    return given.type === 'string' ? 'decimalText' : given.type === 'double' ? 'double' : 'plain';
  }
  if (kind !== 'timestamp' || !['int', 'long'].includes(given.type)) return 'plain';
  const logicalUnit = /^(?:local-)?timestamp-(millis|micros|nanos)$/.exec(given.name ?? '')?.[1] as
    Encoding | undefined;
  return UNITS.get(given.name) ?? logicalUnit ?? unitOf(field, declared);
}

function unitOf(field: Field, declared: Declared): Encoding {
  const mode = modeOf(field, declared);
  return mode === undefined || mode === 'iso' ? 'unitless' : (mode as Encoding);
}

/** Refuses what could only be read by guessing, and declarations that fit no column. */
export function checkDeclared(format: string, fields: readonly Field[], declared: Declared): void {
  const refuse = (problem: string): never => {
    throw new GStreamError('INVALID_JOB', `${format} ${problem}.`);
  };
  const check = (what: string, mode: unknown, modes: readonly unknown[]): void => {
    if (mode !== undefined && !modes.includes(mode))
      refuse(`cannot read ${what} as ${JSON.stringify(mode)}. Use ${modes.join(', ')}`);
  };
  check('decimals', declared.decimals, DECIMAL_MODES);
  check('timestamps', declared.timestamps, TIME_MODES);
  for (const [name, mode] of Object.entries(declared.columns ?? {})) {
    const kind = fields.find((field) => field.name === name)?.type.kind;
    if (kind !== 'decimal' && kind !== 'timestamp') refuse(`has no decimal or timestamp column "${name}"`);
    check(`"${name}"`, mode, kind === 'decimal' ? DECIMAL_MODES : TIME_MODES);
  }
  const nested = fields.find(({ type }) => membersOf(type).some(needsEncoding));
  if (nested) {
    refuse(
      `cannot read the decimals or timestamps inside "${nested.name}". Declare them as they are sent (bytes, strings or integers), and convert them in the job`,
    );
  }
}

function membersOf(type: DataType): DataType[] {
  if (isCollection(type)) return [type.element];
  return type.kind === 'row' ? type.fields.map((field) => field.type) : [];
}

function needsEncoding(type: DataType): boolean {
  return type.kind === 'decimal' || type.kind === 'timestamp' || membersOf(type).some(needsEncoding);
}
