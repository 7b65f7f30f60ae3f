import { flatten } from '../../data/flatten.js';
import {
  MAX_DECIMAL_PRECISION,
  plain,
  withNullable,
  type DataType,
  type Field,
  type LeafType,
  type RowType,
} from '../../data/types.js';
import { call, cast } from '../../expressions/call.js';
import { blankOf } from '../../expressions/literals.js';
import type { Program, Step } from '../../expressions/program.js';
import { column, literal, type Expr } from '../../expressions/tree.js';
import { isInteger } from '../../expressions/type-rules.js';
import type { ReadType } from '../read-rules.js';
import type { Encoding } from './encodings.js';
import { millisOrInfinity } from './infinity.js';

const DAY_MS = 86_400_000n;
const PER_MS = { millis: 1n, micros: 1000n, nanos: 1_000_000n };
const WHERE = "in the format's options";

export const text = (value: string): Expr => literal(value, plain('string'));
export const isThere = (value: Expr): Expr => call('not', call('isNull', value));
const int32 = (value: number): Expr => literal(value, plain('int32'));
const int64 = (value: bigint): Expr => literal(value, plain('int64'));

export function rowOf(fields: readonly Field[], nullable = true): RowType {
  return { kind: 'row', nullable, fields };
}

/** The field as a decoder is to read it. */
export function wireField({ name, type }: Field, encoding: Encoding): Field {
  return { name, type: withNullable(wireType(type, encoding), true) };
}

function wireType(type: DataType, encoding: Encoding): ReadType {
  if (typeof encoding === 'number') return plain('bytes');
  switch (encoding) {
    case 'plain':
      return type.kind === 'timestamp' ? { ...type, takesInfinity: true } : type;
    case 'variableScale':
      return rowOf([
        { name: 'scale', type: plain('int32') },
        { name: 'value', type: plain('bytes') },
      ]);
    case 'double':
      return plain('float64');
    case 'decimalText':
    case 'unknown':
      return plain('string');
    default:
      return plain('int64');
  }
}

/** Builds the program that takes decoded records, all of `wireRow` and then their numbers, to a row's columns. */
export class Finishing {
  readonly record: Expr;
  private readonly inputs: ReadonlyMap<string, Expr>;
  private readonly steps: Step[] = [];
  private width: number;

  constructor(readonly wireRow: RowType) {
    const leaves = flatten(wireRow);
    this.inputs = new Map(
      leaves.map(({ path, type }, index) => [JSON.stringify(path), column(index, path.join('.'), type)]),
    );
    this.record = column(leaves.length, 'record', plain('int32'));
    this.width = leaves.length + 1;
  }

  /** The decoded value at a path. For a nested row, it is whether the row is present. */
  input(...path: readonly string[]): Expr {
    return this.inputs.get(JSON.stringify(path)) as Expr;
  }

  let(value: Expr, name: string): Expr {
    if (value.op !== 'call') return value;
    this.steps.push({ kind: 'let', value, name });
    return column(this.width++, name, value.type);
  }

  require(holds: Expr, reason: string): void {
    this.steps.push({ kind: 'require', holds, reason });
  }

  /** The value of a field within the row at `parent`, nullable. A nested row has none: see `input`. */
  valueOf(parent: readonly string[], field: Field, encoding: Encoding): Expr {
    return this.let(this.convert([...parent, field.name], field, encoding), field.name);
  }

  build(outputs: readonly Expr[]): Program {
    const inputs = [...this.inputs.values(), this.record].map(({ type }) => type);
    return { inputs, steps: [...this.steps], outputs };
  }

  private convert(path: readonly string[], field: Field, encoding: Encoding): Expr {
    const wire = this.input(...path);
    const type = field.type as LeafType;
    if (typeof encoding === 'number') return this.fromBytes(wire, int32(encoding), field, encoding);
    switch (encoding) {
      case 'plain':
        return wire;
      case 'variableScale':
        return this.fromBytes(this.input(...path, 'value'), this.input(...path, 'scale'), field, 0);
      case 'decimalText':
      case 'double':
        return cast(wire, type);
      case 'days':
        return cast(millisOrInfinity(wire, encoding, call('multiply', wire, int64(DAY_MS))), type);
      case 'unitless':
        this.require(call('isNull', wire), unitlessReason(field));
        return cast(wire, type);
      case 'unknown':
        return this.unambiguous(wire, field);
      default:
        return cast(
          millisOrInfinity(wire, encoding, call('floorDivide', wire, int64(PER_MS[encoding]))),
          type,
        );
    }
  }

  /** A column that is no decimal takes the number at `ownScale`. */
  private fromBytes(bytes: Expr, scale: Expr, field: Field, ownScale: number): Expr {
    const type = field.type as LeafType;
    const decimalOf = (precision: number, toScale: number): Expr =>
      call('decimalFromBytes', bytes, scale, int32(precision), int32(toScale));
    if (type.kind === 'decimal') return decimalOf(type.precision, type.scale);
    const exact = this.let(
      decimalOf(MAX_DECIMAL_PRECISION, Math.min(Math.max(ownScale, 0), MAX_DECIMAL_PRECISION)),
      field.name,
    );
    const isNumber = isInteger(type) || ['float32', 'float64', 'string'].includes(type.kind);
    const reason = `field "${field.name}" is a decimal that its column cannot hold: declare it a decimal`;
    if (!isNumber) {
      this.require(call('isNull', exact), reason);
      return blankOf(withNullable(type, true));
    }
    if (isInteger(type)) this.require(call('not', call('isDistinctFrom', cast(exact, type), exact)), reason);
    return cast(exact, type);
  }

  private unambiguous(wire: Expr, field: Field): Expr {
    const type = field.type as LeafType;
    if (type.kind === 'timestamp') {
      const time = this.let(call('fromIsoTime', wire), field.name);
      this.require(call('or', call('isNull', wire), isThere(time)), unitlessReason(field));
      return time;
    }
    const cannotBeBase64 = call(
      'or',
      call('greater', call('instr', wire, text('.')), int32(0)),
      call('notEqual', call('modulo', call('charLength', wire), int32(4)), int32(0)),
    );
    this.require(
      call('or', call('isNull', wire), cannotBeBase64),
      `field "${field.name}" may be digits or base64, and its record has no schema: say which ${WHERE} (decimals: precise, string or double)`,
    );
    return cast(wire, type);
  }
}

function unitlessReason({ name }: Field): string {
  return `field "${name}" is no time in text, and its record does not give its unit: give that ${WHERE} (timestamps: days, millis, micros or nanos)`;
}
