import { call } from '../../expressions/call.js';
import { describeExpr } from '../../expressions/describe.js';
import { columnsOf, type Expr } from '../../expressions/tree.js';
import type { NamedAggregate } from '../../operators/aggregate/aggregate-call.js';
import { dependsOnOrder } from '../../operators/aggregate/functions.js';
import { RunningAggregation } from '../../operators/aggregate/running-aggregation.js';
import { int64, type NamedExpr } from '../../operators/core/input-row.js';
import type { Grouping } from '../../operators/specs.js';
import { SessionAggregation } from '../../operators/window/session-aggregation.js';
import { WindowAggregation } from '../../operators/window/window-aggregation.js';
import { WindowSpec } from '../../operators/window/window-spec.js';
import type { StreamNode } from '../../topology/logical-plan.js';
import type { Planning } from '../planning.js';
import { fail, located, refuse, type Located } from '../sql-error.js';
import { findCalls, type Call, type Expression } from '../syntax/ast.js';
import { AggregateList, isAggregate } from '../values/aggregates.js';
import { Binder } from '../values/binder.js';
import type { Zone } from '../values/conversions.js';
import { fingerprint, instantOf, isLocalBound, withUniqueNames, type Value } from '../values/value.js';
import { groupBySets, isGroupingFunction, setsOf } from './grouping-sets.js';
import { nodeColumns, readsPending, settle, type Relation } from './relation.js';
import { computeFirst } from './steps.js';
import { findBounds, WINDOW_PARAMETERS, withWindows } from './windows.js';

/** A SELECT's rows after one of its clauses, such as FROM or GROUP BY, and how to read expressions over them. */
export interface Phase {
  readonly relation: Relation;
  readonly binder: Binder;
  /** A value of the FROM clause as it is at this phase; undefined if grouping has lost it. */
  carry(value: Value): Value | undefined;
}

export function stageOf(relation: Relation, zone: Zone): Phase {
  return { relation, binder: new Binder(relation, zone), carry: (value) => value };
}

export function namedKeys(exprs: readonly Expr[], taken: readonly string[] = []): NamedExpr[] {
  const distinct = new Map(exprs.map((expr) => [fingerprint(expr), expr]));
  return withUniqueNames(
    [...distinct.values()].map((expr) => ({ name: describeExpr(expr), expr })),
    taken,
  );
}

/** Groups rows by some values. The result's columns end with the aggregates. */
export function aggregate(
  planning: Planning,
  input: Relation,
  groups: readonly Value[],
  aggregates: readonly NamedAggregate[],
  where: Located,
): { node: StreamNode; carry: Phase['carry'] } {
  const bounds = findBounds(groups);
  const isOfWindow = ({ role }: Value): boolean => bounds !== undefined && role?.window === bounds.window;
  const isKey = (value: Value): boolean => !isOfWindow(value) || isLocalBound(value);
  const taken = ['window_start', 'window_end', ...aggregates.map(({ name }) => name)];
  const keys = namedKeys(
    groups.filter(isKey).flatMap(({ columns }) => columns),
    taken,
  );
  const node = located(where, () => {
    if (bounds) return aggregateWindows(planning, input, { keys, aggregates }, bounds, where);
    const { plan, settings } = planning;
    return plan.operator(
      [settle(plan, input).node],
      new RunningAggregation({ keys, aggregates, ttlMs: input.ttlMs ?? settings.ttlMs }),
    );
  });
  const results = nodeColumns(node);
  const moved = new Map<string, Expr>(keys.map(({ expr }, at) => [fingerprint(expr), results[at]]));
  const [start, end] = results.slice(keys.length);
  for (const value of groups.filter((group) => !isKey(group))) {
    const instant = { start, end, time: call('subtract', end, int64(1)) }[value.role?.kind ?? 'time'];
    moved.set(fingerprint(instantOf(value)), instant);
  }
  const move = (expr: Expr): Expr | undefined => {
    if (columnsOf(expr).length === 0) return expr;
    const found = moved.get(fingerprint(expr));
    if (found || expr.op !== 'call') return found;
    const args = expr.args.map(move);
    return args.every((arg) => arg !== undefined) ? { ...expr, args } : undefined;
  };
  return {
    node,
    carry: (value) => {
      // A constant that is grouped by stays a key, which an upsert sink looks for.
      const columns = value.columns.map((expr) => moved.get(fingerprint(expr)) ?? move(expr));
      if (!columns.every((expr) => expr !== undefined)) return undefined;
      const role = value.role?.kind === 'time' ? { ...value.role, isRowTime: true } : value.role;
      return { type: value.type, columns, role: isOfWindow(value) ? role : undefined };
    },
  };
}

function readsOf(aggregates: readonly NamedAggregate[]): Expr[] {
  return aggregates.flatMap(({ argument, filter }) => [argument ?? [], filter ?? []].flat());
}

function aggregateWindows(
  { plan }: Planning,
  input: Relation,
  grouping: Grouping,
  bounds: { start: Value; end: Value },
  where: Located,
): StreamNode {
  const { keys, aggregates } = grouping;
  const read = [...keys.map(({ expr }) => expr), ...readsOf(aggregates)];
  const { pending } = input;
  if (pending?.kind !== 'windows' || read.some((expr) => readsPending(input, expr))) {
    const window = { start: instantOf(bounds.start), end: instantOf(bounds.end) };
    return plan.operator([settle(plan, input).node], new WindowAggregation({ window, ...grouping }));
  }
  const { windows } = pending;
  if (windows instanceof WindowSpec)
    return plan.operator([input.node], new WindowAggregation({ window: windows, ...grouping }));
  const sorted = (exprs: readonly Expr[]): string => [...new Set(exprs.map(fingerprint))].sort().join();
  if (sorted(windows.partitionBy) !== sorted(keys.map(({ expr }) => expr))) {
    refuse(
      where,
      'Grouping sessions by other keys than those of their PARTITION BY',
      'Use the same keys in both.',
    );
  }
  return plan.operator([input.node], new SessionAggregation({ gapMs: windows.gapMs, ...grouping }));
}

/** The aggregates that GROUP BY computes, which may stand inside an OVER's arguments and window. */
export function findAggregates(expression: Expression): Call[] {
  return findCalls(expression, (found) => isAggregate(found) || found.over !== undefined).flatMap((found) => {
    if (!found.over) return [found];
    const { partitionBy = [], orderBy = [] } = found.over;
    return [...found.args, ...partitionBy, ...orderBy.map(({ value }) => value)].flatMap(findAggregates);
  });
}

/** GROUP BY. `outputs` are the expressions that will be read from its result. */
export function groupBy(
  planning: Planning,
  from: Relation,
  written: readonly Expression[],
  outputs: readonly Expression[],
  where: Located,
): Phase {
  const { zone } = planning.settings;

  const legacy = written.filter(
    (key): key is Call => key.kind === 'call' && ['TUMBLE', 'HOP', 'SESSION'].includes(key.name),
  );
  if (legacy.length > 1) fail(legacy[1], 'A GROUP BY can have only one window.');
  const sets = setsOf(written.filter((key) => key !== legacy[0]));
  const input = legacy.length > 0 ? withGroupWindow(planning, from, legacy[0], sets[0]) : from;
  if (sets.length > 1 && input.pending?.kind === 'windows' && !(input.pending.windows instanceof WindowSpec))
    refuse(written[0], 'A session with several grouping sets', 'Join a query for each set with UNION ALL.');
  const binder = new Binder({ ...input, columns: input.columns.slice(0, from.columns.length) }, zone);
  const windowValues = input.columns.slice(from.columns.length).map(({ value }) => value);
  const list = new AggregateList(outputs.flatMap(findAggregates), (argument) => binder.value(argument));
  const place = written.at(0) ?? where;
  const keys = sets.map((set) => [...set.map((key) => binder.value(key)), ...windowValues]);
  const exprs = [...keys.flat().flatMap(({ columns }) => columns), ...readsOf(list.aggregates)];
  const { relation, read, readValue } = located(place, () => computeFirst(planning.plan, input, exprs));
  const aggregates = list.aggregates.map((one) => ({
    ...one,
    argument: one.argument && read(one.argument),
    filter: one.filter && read(one.filter),
  }));
  const readKeys = keys.map((set) => set.map(readValue));
  const grouped = located(place, () => groupBySets(planning.plan, relation, readKeys, readsOf(aggregates)));
  const { node, carry: carryKey } = aggregate(
    planning,
    grouped.relation,
    grouped.keys,
    inFlinksOrder(aggregates, input.node),
    place,
  );
  const carry = (value: Value): Value | undefined => carryKey(grouped.asKey(readValue(value)));
  const results = nodeColumns(node);
  const describeArguments = ({ args }: Call): string =>
    args.map((arg) => fingerprint(binder.expr(arg))).join();

  const intercept = (expression: Expression): Value | undefined => {
    if (expression.kind === 'call') {
      const [, kind, property] = /^(\w+)_(START|END|ROWTIME|PROCTIME)$/.exec(expression.name) ?? [];
      if (
        legacy.length > 0 &&
        kind === legacy[0].name &&
        describeArguments(expression) === describeArguments(legacy[0])
      ) {
        return carry(windowValues[property === 'START' ? 0 : property === 'END' ? 1 : 2]);
      }
      if (isGroupingFunction(expression)) {
        const args = expression.args.map((arg) => readValue(binder.value(arg)));
        return carryKey(grouped.groupingOf(expression, args));
      }
      if (findCalls(expression, isOfGroup).length > 0) return list.resultOf(expression, results);
    }
    const value = binder.value(expression);
    // Functions look for their literals, so those are not replaced by keys that equal them.
    const isLiteral = expression.kind !== 'reference' && value.columns.every(({ op }) => op === 'literal');
    const carried = isLiteral ? value : carry(value);
    if (carried || expression.kind !== 'reference') return carried;
    const name = expression.path.map(({ text }) => text).join('.');
    return fail(expression, `"${name}" must be in GROUP BY, or inside an aggregate such as MAX(${name}).`);
  };
  return { relation: { node, columns: [] }, binder: new Binder({ columns: [] }, zone, intercept), carry };
}

/** FIRST_VALUE, LAST_VALUE and lists go by arrival, and an operator's results arrive in order of time. */
function inFlinksOrder(aggregates: readonly NamedAggregate[], input: StreamNode): readonly NamedAggregate[] {
  const followsOperator = ({ kind, inputs }: StreamNode): boolean =>
    kind === 'operator' || inputs.some(followsOperator);
  if (followsOperator(input)) return aggregates;
  return aggregates.map((each) => ({ ...each, isByArrival: dependsOnOrder(each) }));
}

function isOfGroup(found: Call): boolean {
  return (
    isAggregate(found) ||
    isGroupingFunction(found) ||
    found.over !== undefined ||
    found.query !== undefined ||
    /^(TUMBLE|HOP|SESSION)_/.test(found.name)
  );
}

/** The older way to write windows: GROUP BY TUMBLE(ts, …). */
function withGroupWindow(
  { plan, settings }: Planning,
  from: Relation,
  written: Call,
  keys: readonly Expression[],
): Relation {
  const { at, name, args } = written;
  const parameters = (WINDOW_PARAMETERS[name] as readonly string[]).filter(
    (parameter) => parameter !== 'OFFSET',
  );
  if (args.length !== parameters.length + 1) {
    fail(
      written,
      `${name} in GROUP BY takes a time attribute and: ${parameters.join(', ')}. For an offset, use the table function.`,
    );
  }
  return withWindows(
    plan,
    from,
    { at, name, time: args[0], intervals: args.slice(1), partitionBy: keys },
    settings.zone,
  );
}
