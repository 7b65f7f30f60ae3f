import { describeExpr } from '../../expressions/describe.js';
import { mapColumns, type Expr } from '../../expressions/tree.js';
import { joinOf } from '../../operators/join/join.js';
import type { JoinSpec } from '../../operators/specs.js';
import type { StreamNode } from '../../topology/logical-plan.js';
import type { Planning } from '../planning.js';
import { fail, located, refuse } from '../sql-error.js';
import type { Expression, Join, Name } from '../syntax/ast.js';
import { applyOperator, Binder, UnknownColumn } from '../values/binder.js';
import type { Zone } from '../values/conversions.js';
import type { Column } from '../values/scope.js';
import {
  exprOf,
  fieldsAt,
  fieldsOf,
  fingerprint,
  scalar,
  type TimeRole,
  type Value,
} from '../values/value.js';
import { JoinConditions } from './join-conditions.js';
import { findPeak } from './join-peak.js';
import { regularJoin } from './regular-join.js';
import {
  allOf,
  keepRoles,
  materialize,
  rebase,
  settle,
  timeRoleOf,
  widthOf,
  withoutRoles,
  withTime,
  type Relation,
} from './relation.js';

/** Gives the conditions of a join, read with a binder over both its sides. */
export type ConditionsOf = (binder: Binder) => Expr[];

/** FOR SYSTEM_TIME AS OF. */
export interface AsOf {
  readonly time: Expression;
  /** The right side has no key and no versions: it is a file, say, that is loaded whole. */
  readonly isSideInput: boolean;
}

interface Shape extends Pick<JoinSpec, 'keys' | 'timing'> {
  /** With only the roles that survive the join. */
  readonly left: Relation;
  readonly right: Relation;
}

export function join(
  planning: Planning,
  written: Join,
  inputs: readonly [Relation, Relation],
  conditionsOf: ConditionsOf,
  asOf: AsOf | undefined,
): Relation {
  const { plan, settings } = planning;
  const left = materialize(plan, inputs[0]);
  const versioned = asOf?.isSideInput === false ? versionsOf(planning, inputs[1], asOf.time) : undefined;
  const right = versioned?.relation ?? materialize(plan, inputs[1]);
  const shifted = rebase(right.columns, fieldsAt(right.node.rowType, widthOf(left.node)));
  const binder = new Binder({ columns: withUsing(left.columns, shifted, written, planning) }, settings.zone);
  const conditions = new JoinConditions(
    [
      ...conditionsOf(binder),
      ...(written.using ?? []).map((name) => usingCondition(name, left.columns, shifted, planning)),
    ],
    [...left.columns, ...shifted].map(({ value }) => value),
    widthOf(left.node),
  );
  return located(written, () => {
    const shape = asOf
      ? temporalShape(planning, { left, right }, conditions, asOf.time, versioned)
      : streamShape(planning, written, { left, right }, conditions);
    const resultOf = (node: StreamNode, sides: readonly Relation[], keepsTimes: boolean): Relation => {
      const [leftColumns, rightColumns] = fieldsAt(node.rowType).map(({ value }, side) => {
        const columns = rebase(sides[side].columns.slice(0, inputs[side].columns.length), fieldsOf(value));
        return keepRoles(columns, (role) => !value.type.nullable || (role.kind === 'time' && keepsTimes));
      });
      return { node, columns: withUsing(leftColumns, rightColumns, written, planning) };
    };
    if (!shape) {
      const [first, second] = [left, right].map((side, at) => ({
        ...withoutRoles(side),
        ttlMs: inputs[at].ttlMs,
      }));
      return resultOf(
        regularJoin(planning, [first, second], conditions, written.type),
        [first, second],
        false,
      );
    }
    const isVisible = versioned
      ? [exprOf(shifted[shifted.length - 1].value)].slice(0, versioned.hiddenCount)
      : [];
    const spec: JoinSpec = {
      left: left.node.rowType,
      right: right.node.rowType,
      keys: shape.keys,
      condition: allOf([...isVisible, ...conditions.rest]),
      type: written.type,
      timing: shape.timing,
    };
    const peak = findPeak(spec, { left: shape.left.node, right: shape.right.node });
    const node = plan.operator([shape.left.node, shape.right.node], joinOf({ ...spec, peak }));
    return resultOf(node, [shape.left, shape.right], shape.timing.kind === 'interval');
  });
}

function keeping(relation: Relation, keeps: Parameters<typeof keepRoles>[1]): Relation {
  return { ...relation, columns: keepRoles(relation.columns, keeps) };
}

/** Undefined for a regular join, which has no time bound. */
function streamShape(
  { plan }: Planning,
  written: Join,
  sides: Pick<Shape, 'left' | 'right'>,
  conditions: JoinConditions,
): Shape | undefined {
  if ([sides.left, sides.right].some(({ node }) => node.changes === 'updating')) return undefined;
  const windows = conditions.takeWindows();
  if (windows) {
    const [left, right] = [sides.left, sides.right].map((side) =>
      keeping(side, ({ window }) => window !== undefined),
    );
    return { left, right, timing: windows, keys: conditions.takeKeys() };
  }
  const interval = conditions.takeInterval();
  if (interval) {
    const [left, right] = (['left', 'right'] as const).map((name) => {
      const timed = keeping(
        withTime(plan, sides[name], interval[name], written),
        ({ kind }) => kind === 'time',
      );
      // A result has the later time of its two rows.
      const columns = timed.columns.map((column): Column => {
        const role = column.value.role && {
          ...(column.value.role as TimeRole),
          isRowTime: false,
          window: undefined,
        };
        return { ...column, value: { ...column.value, role } };
      });
      return { ...timed, columns };
    });
    return { left, right, timing: interval.timing, keys: conditions.takeKeys() };
  }
  return undefined;
}

interface Versioned {
  /** If `hiddenCount` is 1, it has one more column, which says whether a version passes the table's filters. */
  readonly relation: Relation;
  readonly hiddenCount: number;
  readonly keys: readonly Expr[];
  /** An expression over `relation`, in the terms of `keys`. */
  trace(expr: Expr): Expr;
}

function versionsOf({ plan }: Planning, input: Relation, asOf: Expression): Versioned {
  const { versions, columns } = settle(plan, input);
  if (!versions) {
    fail(
      asOf,
      'FOR SYSTEM_TIME AS OF needs a table with a PRIMARY KEY, a view that keeps the last row of each key, or a file.',
    );
  }
  const passes = allOf(versions.conditions);
  const hidden = passes ? [{ name: 'passes_filter', value: scalar(passes), isShadowed: true }] : [];
  const { computed, ...relation } = materialize(plan, {
    node: versions.node,
    columns: [...columns, ...hidden],
  });
  const trace = (expr: Expr): Expr =>
    expr.op === 'call' && expr.name === 'promote'
      ? trace(expr.args[0])
      : mapColumns(expr, ({ index }) => computed[index]);
  return { relation, hiddenCount: hidden.length, keys: versions.keys, trace };
}

function temporalShape(
  { plan, settings }: Planning,
  sides: Pick<Shape, 'left' | 'right'>,
  conditions: JoinConditions,
  asOf: Expression,
  table: Versioned | undefined,
): Shape {
  if (!table) {
    if (eventTimeIn(asOf, sides, settings.zone)) {
      fail(
        asOf,
        'A join as of event time needs a table with a PRIMARY KEY. Declare one, or join as of PROCTIME().',
      );
    }
    const right = keeping(sides.right, () => false);
    return { left: sides.left, right, keys: conditions.takeKeys(), timing: { kind: 'sideInput' } };
  }
  const missing = new Map(table.keys.map((key) => [fingerprint(key), key]));
  const keys = conditions.takeKeys((right) => missing.delete(fingerprint(table.trace(right))));
  if (missing.size > 0) {
    fail(
      asOf,
      `A temporal join needs an equality on each column of the table's key, but has none on ${[...missing.values()].map(describeExpr).join(', ')}.`,
    );
  }
  const time = eventTimeIn(asOf, sides, settings.zone);
  if (!time) {
    // Only a table is loaded before the stream joins it.
    if (sides.right.node.changes !== 'table')
      refuse(
        asOf,
        'A join with a view of last rows as of processing time',
        'Join as of event time, or declare a table with a PRIMARY KEY.',
      );

    return {
      left: sides.left,
      right: keeping(sides.right, () => false),
      keys,
      timing: { kind: 'enrichment', asOf: 'latest' },
    };
  }
  const versionTime = sides.right.columns.find(
    ({ value: { role } }) => role?.kind === 'time' && role.clock === 'event',
  );
  if (!versionTime) fail(asOf, 'A join as of event time needs a table with a WATERMARK, and that column.');
  return {
    left: keeping(withTime(plan, sides.left, time, asOf), ({ kind }) => kind === 'time'),
    right: keeping(withTime(plan, sides.right, versionTime.value, asOf), () => false),
    keys,
    timing: { kind: 'enrichment', asOf: 'eventTime' },
  };
}

/** Undefined for processing time, which is the same on both sides, and so may be either's column. */
function eventTimeIn(
  asOf: Expression,
  { left, right }: Pick<Shape, 'left' | 'right'>,
  zone: Zone,
): Value | undefined {
  if (asOf.kind === 'call' && asOf.name === 'PROCTIME') return undefined;
  const isNow = (time: Value): boolean =>
    timeRoleOf(time, asOf, 'The time after AS OF').clock === 'processing';
  try {
    const time = new Binder(left, zone).value(asOf);
    return isNow(time) ? undefined : time;
  } catch (error) {
    if (!(error instanceof UnknownColumn)) throw error;
    const both = new Binder({ columns: [...left.columns, ...right.columns] }, zone);
    return isNow(both.value(asOf)) ? undefined : fail(asOf, "The time after AS OF must be the left side's.");
  }
}

/** Applies an operator to the column of this name on each side. */
function onBothSides(
  operator: string,
  name: Name,
  sides: readonly (readonly Column[])[],
  { settings }: Planning,
): Value {
  const reference: Expression = { kind: 'reference', at: name.at, path: [name] };
  const values = sides.map((columns) => new Binder({ columns }, settings.zone).value(reference));
  return applyOperator(name, operator, values, settings.zone);
}

export function usingCondition(
  name: Name,
  left: readonly Column[],
  right: readonly Column[],
  planning: Planning,
): Expr {
  return exprOf(onBothSides('=', name, [left, right], planning));
}

/** The columns of both sides. Those of USING come first, once. */
export function withUsing(
  left: readonly Column[],
  right: readonly Column[],
  { using = [] }: Join,
  planning: Planning,
): Column[] {
  const merged = using.map((name) => ({
    name: name.text,
    value: onBothSides('COALESCE', name, [left, right], planning),
  }));
  const shadow = (column: Column): Column =>
    using.some(({ text }) => text === column.name) ? { ...column, isShadowed: true } : column;
  return [...merged, ...left.map(shadow), ...right.map(shadow)];
}
