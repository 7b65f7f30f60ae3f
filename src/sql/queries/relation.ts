import { flatten } from '../../data/flatten.js';
import type { RowType } from '../../data/types.js';
import { call } from '../../expressions/call.js';
import { columnsOf, splitAnd, type ColumnExpr, type Expr } from '../../expressions/tree.js';
import type { WindowSpec } from '../../operators/window/window-spec.js';
import type { StreamNode } from '../../topology/logical-plan.js';
import type { PlanBuilder } from '../../topology/plan-builder.js';
import { fail, located, type Located } from '../sql-error.js';
import { joinBalanced } from '../syntax/limits.js';
import { integerOf } from '../values/literals.js';
import type { Column, Scope } from '../values/scope.js';
import {
  exprOf,
  fieldsAt,
  fingerprint,
  rowOf,
  scalar,
  storedOf,
  windowBound,
  withUniqueNames,
  type NamedValue,
  type TimeRole,
  type Value,
} from '../values/value.js';

/**
 * A query's result. Its columns are expressions over the node's, so a projection adds no node, and stays
 * valid through every step that only appends to the node's columns.
 */
export interface Relation extends Scope {
  readonly node: StreamNode;
  readonly pending?: Pending;
  readonly versions?: Versions;
  /** From a STATE_TTL hint: how long the join or the aggregate that reads these rows keeps them. */
  readonly ttlMs?: number;
}

/** A step whose form depends on what reads it. Its columns are numbered as if they followed the node's already. */
export type Pending = PendingWindows | PendingRank;

export interface Sessions {
  readonly gapMs: number;
  readonly partitionBy: readonly Expr[];
}

/** A window function. An aggregate takes the windows as its own, and anything else needs rows copied. */
export interface PendingWindows {
  readonly kind: 'windows';
  readonly windows: WindowSpec | Sessions;
  apply(node: StreamNode): Pick<Relation, 'node'>;
}

/** ROW_NUMBER, which waits for a filter to limit it. */
export interface PendingRank {
  readonly kind: 'rank';
  /** The filters that came before the limiting one. They are held back, as they must not change the numbers. */
  readonly held: readonly Expr[];
  apply(node: StreamNode, limit: number): Pick<Relation, 'node' | 'versions'>;
}

/** How a temporal join reads the relation: as all the versions of each key, over the same columns. */
export interface Versions {
  readonly node: StreamNode;
  readonly keys: readonly Expr[];
  /** A version that fails these matches nothing, but still replaces the one before. */
  readonly conditions: readonly Expr[];
}

export function nodeColumns({ rowType }: StreamNode): ColumnExpr[] {
  return fieldsAt(rowType).flatMap(({ value }) => value.columns as ColumnExpr[]);
}

export function widthOf({ rowType }: StreamNode): number {
  return flatten(rowType).length;
}

export function readsPending({ node }: Relation, expr: Expr): boolean {
  const width = widthOf(node);
  return columnsOf(expr).some(({ index }) => index >= width);
}

export function allOf(conditions: readonly Expr[]): Expr | undefined {
  return conditions.length > 0
    ? joinBalanced(conditions, (left, right) => call('and', left, right))
    : undefined;
}

/** Adds the pending step, if there is one. */
export function settle(plan: PlanBuilder, relation: Relation, limit = Infinity): Relation {
  const { pending, ...rest } = relation;
  if (!pending) return relation;
  return filter(
    plan,
    { ...rest, ...pending.apply(relation.node, limit) },
    pending.kind === 'rank' ? pending.held : [],
  );
}

export function filter(plan: PlanBuilder, relation: Relation, given: readonly Expr[]): Relation {
  const { node, pending, versions } = relation;
  const conditions = given.flatMap(splitAnd);
  const keep = allOf(conditions);
  if (!keep) return relation;
  if (pending?.kind === 'rank') {
    const limits = conditions.map((condition) => limitIn(condition, widthOf(node)));
    const limit = Math.min(...limits.map((found) => found?.limit ?? Infinity));
    const held = [...pending.held, ...conditions.filter((_, at) => !limits[at]?.isWhole)];
    const holding = { ...relation, pending: { ...pending, held } };
    return limit === Infinity ? holding : settle(plan, holding, limit);
  }
  if (pending && readsPending(relation, keep)) return filter(plan, settle(plan, relation), conditions);
  return {
    ...relation,
    node: plan.filter(node, keep),
    versions: versions && { ...versions, conditions: [...versions.conditions, keep] },
  };
}

const MIRRORED: Readonly<Partial<Record<string, string>>> = {
  equal: 'equal',
  less: 'greater',
  lessOrEqual: 'greaterOrEqual',
  greater: 'less',
  greaterOrEqual: 'lessOrEqual',
};

/** A comparison as it is written, and then the other way round. None for any other condition. */
export function readingsOf(condition: Expr): { name: string; left: Expr; right: Expr }[] {
  const mirrored = condition.op === 'call' ? MIRRORED[condition.name] : undefined;
  if (condition.op !== 'call' || !mirrored) return [];
  const [left, right] = condition.args;
  return [
    { name: condition.name, left, right },
    { name: mirrored, left: right, right: left },
  ];
}

/** The greatest rank that a condition lets through, and whether that is all that it says. */
function limitIn(condition: Expr, rankColumn: number): { limit: number; isWhole: boolean } | undefined {
  for (const { name, left, right } of readingsOf(condition)) {
    const bound = integerOf(right);
    if (
      left.op !== 'column' ||
      left.index !== rankColumn ||
      bound === undefined ||
      name.startsWith('greater')
    )
      continue;
    const limit = name === 'less' ? bound - 1 : bound;
    return { limit: Math.max(limit, 1), isWhole: name === 'equal' ? limit === 1 : limit >= 1 };
  }
  return undefined;
}

/** The node with more fields after its own, and perhaps another time. */
export function extend(
  plan: PlanBuilder,
  node: StreamNode,
  added: readonly NamedValue[],
  time?: Expr,
): StreamNode {
  if (added.length === 0 && !time) return node;
  const { type, columns } = rowOf(withUniqueNames([...fieldsAt(node.rowType), ...added]));
  return plan.select(node, type as RowType, columns, time);
}

/** Computes the relation's columns, and nothing else, as the fields of a new node. */
export function materialize(
  plan: PlanBuilder,
  relation: Relation,
): Relation & { readonly computed: readonly Expr[] } {
  const { node: input, columns } = settle(plan, relation);
  const stored = columns.map(({ name, value }) => ({
    name,
    value: value.role ? scalar(storedOf(value), value.type) : value,
  }));
  const row = rowOf(withUniqueNames(stored));
  const node = plan.select(input, row.type as RowType, row.columns);
  return { node, columns: rebase(columns, fieldsAt(node.rowType)), computed: row.columns };
}

/** The columns, with their roles, read from fields that `materialize` made of them. */
export function rebase(columns: readonly Column[], fields: readonly NamedValue[]): Column[] {
  return columns.map((column, at) => {
    const { role } = column.value;
    const { value } = fields[at];
    return {
      ...column,
      value: role && role.kind !== 'time' ? windowBound(exprOf(value), role) : { ...value, role },
    };
  });
}

/** The columns, with only the roles that `keeps` picks. */
export function keepRoles(
  columns: readonly Column[],
  keeps: (role: NonNullable<Value['role']>, value: Value) => boolean,
): Column[] {
  return columns.map((column) => {
    const { role, ...plain } = column.value;
    return !role || keeps(role, column.value) ? column : { ...column, value: plain };
  });
}

export function withoutRoles<R extends Relation>(relation: R): R {
  return { ...relation, columns: keepRoles(relation.columns, () => false) };
}

export function timeRoleOf({ role }: Value, where: Located, what: string): TimeRole {
  if (role?.kind === 'time') return role;
  return fail(
    where,
    `${what} must be a time attribute: a column with a WATERMARK, PROCTIME(), or window_time. A column is no longer one after a computation, a regular join or an aggregate.`,
  );
}

/** Makes one of its time attributes the time of the relation's rows. The watermark then says nothing of the others. */
export function withTime(plan: PlanBuilder, input: Relation, time: Value, where: Located): Relation {
  const relation = settle(plan, input);
  const role = time.role as TimeRole;
  located(where, () => role.demand());
  const node = role.isRowTime ? relation.node : extend(plan, relation.node, [], exprOf(time));
  const isChosen = (value: Value): boolean => fingerprint(value.columns[0]) === fingerprint(exprOf(time));
  const columns = keepRoles(
    relation.columns,
    (other, value) => other.kind !== 'time' || other.clock !== role.clock || isChosen(value),
  );
  return { node, columns, now: relation.now };
}
