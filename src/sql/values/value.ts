import { flatten } from '../../data/flatten.js';
import { plain, withNullable, type LeafType, type RowType } from '../../data/types.js';
import { call } from '../../expressions/call.js';
import { column, literal, type Expr } from '../../expressions/tree.js';
import { invalidJob } from '../../topology/invalid-job.js';
import { describeSqlType, rowType, type SqlType, type Traits } from './types.js';

export type TimeKind = 'event' | 'processing';

/** Marks one of Flink's time attributes. */
export interface TimeRole {
  readonly kind: 'time';
  readonly clock: TimeKind;
  /** Whether this is already the time that the engine has for the rows. */
  readonly isRowTime: boolean;
  /** Tells the sources behind the column that a query depends on this time. */
  readonly demand: () => void;
  /** Set for `window_time`. */
  readonly window?: string;
}

/** Marks `window_start` or `window_end`. */
export interface BoundRole {
  readonly kind: 'start' | 'end';
  /** The same words for the same windows. */
  readonly window: string;
  /** If set, the value is a local time in this zone. */
  readonly zone: string | undefined;
  /** Whether the engine stores the local time, and not an instant. Operators must then also take it as a key. */
  readonly isStoredLocal: boolean;
}

/** What a SQL expression means. Only a column that is passed on untouched keeps its role. */
export interface Value {
  readonly type: SqlType;
  /** One, but for a row: whether it is there (if it may not be), then its fields', as `flatten` has them. */
  readonly columns: readonly Expr[];
  readonly role?: TimeRole | BoundRole;
}

export interface NamedValue {
  readonly name: string;
  readonly value: Value;
}

export const TRUE = literal(true, plain('boolean'));
export const FALSE = literal(false, plain('boolean'));

export function text(value: string): Expr {
  return literal(value, plain('string'));
}

export function scalar(expr: Expr, { flavor, digits }: Traits = {}): Value {
  return { type: { ...(expr.type as LeafType), flavor, digits }, columns: [expr] };
}

export function exprOf({ type, columns }: Value): Expr {
  if (type.kind !== 'row') return columns[0];
  throw invalidJob(`A whole ${describeSqlType(type)} cannot be used here. Use one of its fields.`);
}

export function conditionOf(value: Value): Expr {
  if (value.type.flavor === 'NULL') return literal(null, plain('boolean', true));
  if (value.type.kind === 'boolean') return value.columns[0];
  throw invalidJob(`A condition must be a BOOLEAN, but this is ${describeSqlType(value.type)}.`);
}

/** Never null. */
export function isPresent({ type, columns }: Value): Expr {
  if (type.kind !== 'row') return call('not', call('isNull', columns[0]));
  return type.nullable ? columns[0] : TRUE;
}

function leavesOf(type: SqlType): ReturnType<typeof flatten> {
  return flatten(rowType([{ name: '', type }]));
}

export function nullOf(type: SqlType): Value {
  const nullable = withNullable(type, true);
  const columns = leavesOf(nullable).map((leaf) => (leaf.isPresence ? FALSE : literal(null, leaf.type)));
  return { type: nullable, columns };
}

/** If `present` is given, the fields must be nullable, and null where it is false. */
export function rowOf(fields: readonly NamedValue[], present?: Expr): Value {
  return {
    type: rowType(
      fields.map(({ name, value }) => ({ name, type: value.type })),
      present !== undefined,
    ),
    columns: [...(present ? [present] : []), ...fields.flatMap(({ value }) => value.columns)],
  };
}

/** The fields of a row that may be null may be null too. */
export function fieldsOf(row: Value): NamedValue[] {
  const { fields, nullable } = row.type as RowType;
  const remaining = [...row.columns];
  const present = remaining.splice(0, nullable ? 1 : 0);
  return fields.map(({ name, type }) => {
    const own = remaining.splice(0, leavesOf(type).length);
    const columns = type.kind === 'row' && !type.nullable ? [...present, ...own] : own;
    return { name, value: { type: withNullable(type, type.nullable || nullable), columns } };
  });
}

/** The fields of a stream's rows, read from the columns that start at `first`. */
export function fieldsAt(type: RowType, first = 0): NamedValue[] {
  const columns = flatten(type).map((leaf, index) => column(first + index, leaf.path.join('.'), leaf.type));
  return fieldsOf({ type, columns });
}

/** `window_start` or `window_end`, from what the engine has. */
export function windowBound(stored: Expr, role: BoundRole): Value {
  const { zone, isStoredLocal } = role;
  return { ...scalar(zone && !isStoredLocal ? call('toLocalTime', stored, text(zone)) : stored), role };
}

/** The inverse of `windowBound`. */
export function storedOf({ columns: [expr], role }: Value): Expr {
  const isConverted = role && role.kind !== 'time' && role.zone && !role.isStoredLocal;
  return isConverted && expr.op === 'call' ? expr.args[0] : expr;
}

export function isLocalBound({ role }: Value): boolean {
  return role !== undefined && role.kind !== 'time' && role.isStoredLocal;
}

/** When a window starts or ends. */
export function instantOf(bound: Value): Expr {
  if (!isLocalBound(bound)) return storedOf(bound);
  return call('localTimeReached', storedOf(bound), text((bound.role as BoundRole).zone as string));
}

/** The same for expressions that compute the same, whatever their columns are called. */
export function fingerprint(expr: Expr): string {
  if (expr.op === 'column' || expr.op === 'parameter') return `#${expr.index}`;
  const type = expr.type.kind === 'decimal' ? `${expr.type.precision}.${expr.type.scale}` : expr.type.kind;
  if (expr.op === 'call') return `${expr.name}:${type}(${expr.args.map(fingerprint).join()})`;
  return `${type}:${typeof expr.value === 'bigint' ? expr.value : JSON.stringify(expr.value)}`;
}

/** As Flink does, adds 0, 1, … to a name that is taken. */
export function withUniqueNames<T extends { readonly name: string }>(
  items: readonly T[],
  taken: readonly string[] = [],
): T[] {
  const used = new Set(taken);
  return items.map((item) => {
    let { name } = item;
    for (let suffix = 0; used.has(name); suffix++) name = `${item.name}${suffix}`;
    used.add(name);
    return { ...item, name };
  });
}
