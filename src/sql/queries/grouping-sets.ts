import { call } from '../../expressions/call.js';
import { describeExpr } from '../../expressions/describe.js';
import { column, mapColumns, type Expr } from '../../expressions/tree.js';
import {
  checkSetCount,
  copyForEachSet,
  cube,
  groupingId,
  isAmong,
  rollup,
} from '../../operators/aggregate/grouping-sets.js';
import { INT32, int32, int64 } from '../../operators/core/input-row.js';
import type { PlanBuilder } from '../../topology/plan-builder.js';
import { fail, located } from '../sql-error.js';
import type { Call, Expression } from '../syntax/ast.js';
import { choose } from '../values/conversions.js';
import {
  fieldsAt,
  fieldsOf,
  fingerprint,
  nullOf,
  scalar,
  withUniqueNames,
  type Value,
} from '../values/value.js';
import { extend, readsPending, settle, widthOf, type Relation } from './relation.js';

export function isGroupingFunction({ name }: Call): boolean {
  return ['GROUPING', 'GROUPING_ID', 'GROUP_ID'].includes(name);
}

/** The grouping sets of a GROUP BY: every way to take one set from each of its elements. */
export function setsOf(elements: readonly Expression[]): Expression[][] {
  return elements.reduce<Expression[][]>(
    (sets, element) =>
      located(element, () => {
        const own = setsOfElement(element, false);
        checkSetCount(sets.length * own.length);
        return sets.flatMap((set) => own.map((more) => [...set, ...more]));
      }),
    [[]],
  );
}

function setsOfElement(element: Expression, isNested: boolean): Expression[][] {
  if (element.kind !== 'call') return [[element]];
  const { name, args } = element;
  if (name === 'GROUPING SETS') return args.flatMap((arg) => setsOfElement(arg, true));
  if (name !== 'ROLLUP' && name !== 'CUBE')
    return [isNested || args.length === 0 ? keysIn(element) : [element]];
  if (args.length === 0) fail(element, `${name} needs at least one key.`);
  return (name === 'CUBE' ? cube : rollup)(args.map(keysIn)).map((set) => set.flat());
}

/** Keys in brackets are in a set together, or not at all. */
function keysIn(written: Expression): Expression[] {
  return written.kind === 'call' && written.name === 'ROW' ? [...written.args] : [written];
}

function identityOf({ columns }: Value): string {
  return columns.map(fingerprint).join(';');
}

/** A GROUP BY of any number of sets, as one list of keys. */
export interface Grouped {
  /** The rows to aggregate. */
  readonly relation: Relation;
  readonly keys: readonly Value[];
  /** A value of the FROM clause in the terms of `keys`. */
  asKey(value: Value): Value;
  /** GROUPING, GROUPING_ID or GROUP_ID, in the terms of `keys`. */
  groupingOf(written: Call, args: readonly Value[]): Value;
}

/** `aggregated` is what the aggregates read. */
export function groupBySets(
  plan: PlanBuilder,
  input: Relation,
  sets: readonly (readonly Value[])[],
  aggregated: readonly Expr[],
): Grouped {
  const identities = sets.map((set) => set.map(identityOf));
  if (sets.length === 1) {
    return {
      relation: input,
      keys: sets[0],
      asKey: (value) => value,
      groupingOf: (written, args) => scalar(groupingOf(written, args, int32(0), identities)),
    };
  }
  const keys = [...new Map(sets.flat().map((key) => [identityOf(key), key])).values()];
  const setsWith = (key: Value): boolean[] => identities.map((set) => set.includes(identityOf(key)));
  const optional = keys.filter((key) => setsWith(key).includes(false));
  // Windows that stay pending are aggregated without a copy of the row for each.
  const staysPending =
    input.pending?.kind === 'windows' &&
    ![...aggregated, ...optional.flatMap(({ columns }) => columns)].some((expr) => readsPending(input, expr));
  const base = staysPending ? input : settle(plan, input);
  const width = widthOf(base.node);
  const [{ name }] = withUniqueNames(
    [{ name: 'grouping_set' }],
    base.node.rowType.fields.map((field) => field.name),
  );
  const setNumber = column(width, name, INT32);
  const node = extend(
    plan,
    plan.expand(base.node, copyForEachSet(sets.length, name)),
    optional.map((key) => ({
      name: describeExpr(key.columns[0]),
      value: choose(isAmong(setNumber, setsWith(key)), key, nullOf(key.type)),
    })),
  );
  const masked = new Map<string, Value>();
  const noteMasked = (key: Value, value: Value): void => {
    masked.set(identityOf(key), value);
    if (key.type.kind !== 'row') return;
    const fields = fieldsOf(value);
    fieldsOf(key).forEach((field, at) => noteMasked(field.value, fields[at].value));
  };
  const added = fieldsAt(node.rowType).slice(base.node.rowType.fields.length + 1);
  optional.forEach((key, at) => noteMasked(key, added[at].value));
  // Pending columns are numbered after the node's, and the node has grown.
  const renumbered = (expr: Expr): Expr =>
    mapColumns(expr, (read) =>
      read.index < width ? read : { ...read, index: read.index + widthOf(node) - width },
    );
  const asKey = (value: Value): Value =>
    masked.get(identityOf(value)) ?? { ...value, columns: value.columns.map(renumbered) };
  return {
    relation: { node, columns: [], pending: base.pending, ttlMs: base.ttlMs },
    keys: [...keys.map(asKey), scalar(setNumber)],
    asKey,
    groupingOf: (written, args) => scalar(groupingOf(written, args, setNumber, identities)),
  };
}

function groupingOf(
  written: Call,
  args: readonly Value[],
  setNumber: Expr,
  sets: readonly (readonly string[])[],
): Expr {
  const { name } = written;
  if (name === 'GROUP_ID') {
    if (args.length > 0) fail(written, 'GROUP_ID takes no arguments.');
    // Tells equal sets apart: each gets the number of equal sets before it.
    const sorted = sets.map((set) => JSON.stringify([...new Set(set)].sort()));
    return sorted.reduce((otherwise, set, at) => {
      const earlier = sorted.slice(0, at).filter((other) => other === set).length;
      return earlier === 0
        ? otherwise
        : call('if', call('equal', setNumber, int32(at)), int64(earlier), otherwise);
    }, int64(0));
  }
  if (args.length === 0) fail(written, `${name} takes one or more keys of the GROUP BY.`);
  const keys = args.map(identityOf);
  const stranger = keys.findIndex((key) => !sets.some((set) => set.includes(key)));
  if (stranger >= 0) fail(written.args[stranger], `${name} takes only keys of the GROUP BY.`);
  return groupingId(setNumber, sets, keys);
}
