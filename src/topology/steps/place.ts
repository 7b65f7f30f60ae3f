/**
 * This folder does the work of `Stream`'s methods: each checks its arguments, and adds nodes to the logical plan. A
 * *place* is the point in that plan which a stream stands for. A *builder* is a user's callback that runs once, while
 * the job is built, and returns expressions.
 */
import { parseDuration, type Duration } from '../../data/duration.js';
import { flatten } from '../../data/flatten.js';
import { describeType, type Field, type RowType } from '../../data/types.js';
import type { Expr } from '../../expressions/tree.js';
import { leavesOf } from '../../operators/ordered/keyed-rows.js';
import { invalidJob } from '../invalid-job.js';
import { refuseJavaScriptLogic, type Parameter } from '../javascript-logic/refuse.js';
import type { StreamNode } from '../logical-plan.js';
import type { PlanBuilder } from '../plan-builder.js';
import { RowReference, type Selected } from '../row-reference.js';

/** Columns of `flatten(rowType)` that later steps rely on. They are followed while they pass unchanged. */
export interface Marks {
  /** The start and the end of the fixed window that each row belongs to. */
  readonly window?: readonly number[];
}

/** A node, and the plan that further steps are added to. */
export interface Place extends Marks {
  readonly plan: PlanBuilder;
  readonly node: StreamNode;
}

export function checkCallback(callback: unknown, method: string): asserts callback is Callback {
  if (typeof callback !== 'function') {
    throw invalidJob(`${method}() takes a function of the row: (row) => ….`);
  }
}

/** A callback that builds expressions. */
export function checkBuilder(
  callback: unknown,
  method: string,
  parameters: readonly Parameter[],
): asserts callback is Callback {
  checkCallback(callback, method);
  refuseJavaScriptLogic(callback, method, parameters);
}

type Callback = (...rows: unknown[]) => unknown;

export function parseTtl(ttl: Duration | undefined): number {
  return ttl === undefined ? Infinity : parseDuration(ttl, 'ttl');
}

export function rowOf(fields: readonly Field[]): RowType {
  return { kind: 'row', fields, nullable: false };
}

/** Refuses a step that would add a column with the name of one that is there. */
export function checkNewColumns({ fields }: RowType, added: readonly string[], method: string): void {
  const taken = added.find((name) => fields.some((field) => field.name === name));
  if (taken)
    throw invalidJob(`${method}() adds a column "${taken}", which the rows have. Rename theirs first.`);
}

export function filterRows(place: Place, condition: unknown): Place {
  checkBuilder(condition, 'filter', [place.node.rowType]);
  const row = new RowReference(place.node.rowType);
  return {
    ...place,
    node: place.plan.filter(place.node, row.expr(condition(row.columns), "filter's condition")),
  };
}

export function selectColumns(place: Place, selection: unknown): Place {
  checkBuilder(selection, 'select', [place.node.rowType]);
  const row = new RowReference(place.node.rowType);
  return project(place, row.selection(selection(row.columns), "select's result"));
}

export function project({ plan, node, window }: Place, { type, columns }: Selected<RowType>): Place {
  return {
    plan,
    node: plan.select(node, type, columns),
    window: follow(window, columns),
  };
}

function follow(marked: readonly number[] | undefined, columns: readonly Expr[]): number[] | undefined {
  const found = marked?.map((index) => columns.findIndex((it) => it.op === 'column' && it.index === index));
  return found?.includes(-1) ? undefined : found;
}

/** The inputs have the same columns, in any order. */
export function unionOf(first: Place, others: readonly Place[]): Place {
  const places = [first, ...others.map((other) => reorderLike(other, first.node.rowType))];
  const sharesWindow = places.every(({ window }) => String(window) === String(first.window));
  return {
    plan: first.plan,
    node: first.plan.union(places.map(({ node }) => node)),
    window: sharesWindow ? first.window : undefined,
  };
}

function reorderLike(place: Place, model: RowType): Place {
  const { rowType } = place.node;
  const rank = (name: string): number => model.fields.findIndex((field) => field.name === name);
  const type = rowOf(rowType.fields.toSorted((a, b) => rank(a.name) - rank(b.name)));
  const isOtherOrder =
    describeType(type) === describeType(model) && describeType(type) !== describeType(rowType);
  if (!isOtherOrder) return place;
  const ranks = flatten(rowType).map(({ path }) => rank(path[0]));
  return project(place, {
    type,
    columns: leavesOf(rowType).toSorted((a, b) => ranks[a.index] - ranks[b.index]),
  });
}
