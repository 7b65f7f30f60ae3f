import { randomBytes } from 'node:crypto';
import type { DataType, RowType } from '../../data/types.js';
import type { DeclaredTable } from '../connector.js';

/** Makes the JSON of one field's values. */
export interface FieldGenerator {
  /** How many it can make. Only a sequence ends. */
  readonly count: number;
  readonly valueAt: (index: number, nowMs: number) => string;
}

type ValueAt = FieldGenerator['valueAt'];

/** SQL marks the types that it stores as another, such as TINYINT and DATE. */
type FieldType = DataType & { readonly flavor?: string };

const DEFAULT_TEXT_LENGTH = 100;
const DEFAULT_ENTRIES = 3;
const MAX_LENGTH = 100_000;
const INTEGER_BITS: Readonly<Record<string, number>> = { TINYINT: 8, SMALLINT: 16, int32: 32, int64: 64 };
const MAX_FLOAT32 = 3.4028234e38;

export function rowGeneratorOf(table: DeclaredTable): FieldGenerator {
  return objectOf(table, table.rowType, 'fields');
}

function objectOf(table: DeclaredTable, { fields }: RowType, path: string): FieldGenerator {
  const members = fields.map(({ name, type }) => ({
    key: `${JSON.stringify(name)}:`,
    ...generatorOf(table, type, `${path}.${name}`, path === 'fields' ? table.lengthOf(name) : undefined),
  }));
  return {
    count: Math.min(...members.map(({ count }) => count)),
    valueAt: (index, nowMs) => `{${members.map(({ key, valueAt }) => key + valueAt(index, nowMs)).join()}}`,
  };
}

/** `path` begins the field's options, as in `fields.buyer.name`. */
function generatorOf(
  table: DeclaredTable,
  type: FieldType,
  path: string,
  maxLength?: number,
): FieldGenerator {
  if (table.choice(`${path}.kind`, ['random', 'sequence']) === 'sequence')
    return sequenceOf(table, type, path);
  const { count, valueAt } =
    type.kind === 'row'
      ? objectOf(table, type, path)
      : { count: Infinity, valueAt: randomOf(table, type, path, maxLength) };
  const option = `${path}.null-rate`;
  const nullRate = floatAt(table, option) ?? 0;
  if (nullRate < 0 || nullRate > 1) table.fail(option, `'${option}' is a share, from 0 to 1.`);
  if (nullRate === 0) return { count, valueAt };
  if (!type.nullable) table.fail(option, 'This field is NOT NULL.');
  return { count, valueAt: (index, nowMs) => (Math.random() < nullRate ? 'null' : valueAt(index, nowMs)) };
}

function sequenceOf(table: DeclaredTable, type: FieldType, path: string): FieldGenerator {
  if (!/^(int|float|decimal|string|bytes)/.test(type.kind))
    table.fail(`${path}.kind`, 'A sequence is of numbers, strings or bytes.');
  const isExact = /^(int|decimal)/.test(type.kind);
  const { scale, least, greatest } = rangeOf(isExact ? type : { kind: 'int64', nullable: false });
  const unit = 10n ** BigInt(scale);
  const [start, end] = ['start', 'end'].map((name) => {
    table.required(`${path}.${name}`);
    return unscaledAt(table, `${path}.${name}`, { scale: 0, least: least / unit, greatest: greatest / unit });
  }) as bigint[];
  if (start > end) table.fail(`${path}.end`, 'A sequence cannot end before its start.');
  const numeralAt = (index: number): string => String(start + BigInt(index));
  const count = Number(end - start) + 1;
  if (type.kind === 'bytes') return { count, valueAt: (index) => `"${btoa(numeralAt(index))}"` };
  return { count, valueAt: type.kind === 'string' ? (index) => `"${numeralAt(index)}"` : numeralAt };
}

function randomOf(
  table: DeclaredTable,
  type: Exclude<FieldType, RowType>,
  path: string,
  maxLength: number | undefined,
): ValueAt {
  switch (type.kind) {
    case 'boolean':
      return () => String(Math.random() < 0.5);
    case 'int32':
    case 'int64':
    case 'decimal':
      return randomExact(table, rangeOf(type), path);
    case 'float32':
    case 'float64':
      return randomFloat(table, type.kind === 'float32' ? MAX_FLOAT32 : Number.MAX_VALUE, path);
    case 'string':
    case 'bytes':
      return randomText(table, type.kind, path, maxLength);
    case 'array':
    case 'map': {
      const length = lengthAt(table, path, MAX_LENGTH) ?? DEFAULT_ENTRIES;
      const isMap = type.kind === 'map';
      const key = isMap ? randomText(table, 'string', `${path}.key`, undefined) : undefined;
      const { valueAt } = generatorOf(table, type.element, `${path}.${isMap ? 'value' : 'element'}`);
      return (index, nowMs) => {
        const values = Array.from({ length }, () => valueAt(index, nowMs));
        if (!key) return `[${values.join()}]`;
        const entries = new Map(values.map((value) => [key(index, nowMs), value]));
        return `{${[...entries].map((entry) => entry.join(':')).join()}}`;
      };
    }
    default: {
      if (type.flavor === 'DATE') return (_, nowMs) => `"${new Date(nowMs).toISOString().split('T')[0]}"`;
      const maxPastMs = table.durationMs(`${path}.max-past`) ?? 0;
      return (_, nowMs) => JSON.stringify(new Date(nowMs - Math.floor(Math.random() * (maxPastMs + 1))));
    }
  }
}

/** The bounds of an integer or a decimal, counted in units of its last digit. */
interface Range {
  readonly scale: number;
  readonly least: bigint;
  readonly greatest: bigint;
}

function rangeOf(type: FieldType): Range {
  if (type.kind === 'decimal') {
    const greatest = 10n ** BigInt(type.precision) - 1n;
    return { scale: type.scale, least: -greatest, greatest };
  }
  const half = 2n ** BigInt(INTEGER_BITS[type.flavor ?? type.kind] - 1);
  return { scale: 0, least: -half, greatest: half - 1n };
}

function numeralOf(unscaled: bigint, scale: number): string {
  if (scale === 0) return String(unscaled);
  const digits = String(unscaled < 0n ? -unscaled : unscaled).padStart(scale + 1, '0');
  return `${unscaled < 0n ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

function unscaledAt(table: DeclaredTable, option: string, range: Range): bigint | undefined {
  const text = table.text(option);
  if (text === undefined) return undefined;
  const { scale, least, greatest } = range;
  const match = new RegExp(String.raw`^([+-]?\d{1,40})(?:\.(\d{0,${scale}})0*)?$`).exec(text.trim());
  const value = match && BigInt(match[1] + (match.at(2) ?? '').padEnd(scale, '0'));
  if (value !== null && value >= least && value <= greatest) return value;
  const what = scale === 0 ? 'a whole number' : `a number with at most ${scale} decimals,`;
  return table.fail(
    option,
    `'${option}' must be ${what} from ${numeralOf(least, scale)} to ${numeralOf(greatest, scale)}.`,
  );
}

function randomExact(table: DeclaredTable, range: Range, path: string): ValueAt {
  const min = unscaledAt(table, `${path}.min`, range) ?? range.least;
  const max = unscaledAt(table, `${path}.max`, range) ?? range.greatest;
  if (min > max) table.fail(`${path}.max`, `'${path}.max' is less than the min.`);
  const span = max - min + 1n;
  // One word more than the span has, so that no value is noticeably likelier than another.
  const words = Math.ceil(span.toString(16).length / 8) + 1;
  return () => {
    let random = 0n;
    for (let word = 0; word < words; word++)
      random = (random << 32n) | BigInt((Math.random() * 2 ** 32) >>> 0);
    return numeralOf(min + (random % span), range.scale);
  };
}

function floatAt(table: DeclaredTable, option: string): number | undefined {
  const text = table.text(option)?.trim();
  if (text === undefined) return undefined;
  return text !== '' && Number.isFinite(Number(text))
    ? Number(text)
    : table.fail(option, `'${option}' must be a number.`);
}

function randomFloat(table: DeclaredTable, greatest: number, path: string): ValueAt {
  const [min, max] = [floatAt(table, `${path}.min`) ?? 0, floatAt(table, `${path}.max`) ?? greatest];
  if (min > max) table.fail(`${path}.max`, `'${path}.max' is less than the min.`);
  if (min < -greatest || max > greatest) table.fail(`${path}.max`, 'This range is too wide for a FLOAT.');
  return () => {
    const share = Math.random();
    return String(Math.min(max, Math.max(min, min * (1 - share) + max * share)));
  };
}

function lengthAt(table: DeclaredTable, path: string, maxLength: number): number | undefined {
  const option = `${path}.length`;
  const length = table.count(option);
  if (length !== undefined && length > maxLength)
    table.fail(option, `'${option}' can be at most ${maxLength}.`);
  return length;
}

/** A string is of hexadecimal digits. */
function randomText(
  table: DeclaredTable,
  kind: 'string' | 'bytes',
  path: string,
  declaredLength: number | undefined,
): ValueAt {
  const isDeclared = declaredLength !== undefined && declaredLength <= MAX_LENGTH;
  const longest =
    lengthAt(table, path, isDeclared ? declaredLength : MAX_LENGTH) ??
    (isDeclared ? declaredLength : DEFAULT_TEXT_LENGTH);
  const varies = table.choice(`${path}.var-len`, ['true', 'false']) === 'true';
  return () => {
    const length = varies ? Math.ceil((1 - Math.random()) * longest) : longest;
    if (kind === 'bytes') return `"${randomBytes(length).toString('base64')}"`;
    let digits = '';
    while (digits.length < length) digits += ((1 + Math.random()) * 2 ** 24).toString(16).slice(1, 7);
    return `"${digits.slice(0, length)}"`;
  };
}
