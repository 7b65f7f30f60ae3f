import { column } from '../../expressions/tree.js';
import { INT64 } from '../../operators/core/input-row.js';
import type { OverSpec } from '../../operators/specs.js';
import type { Planning } from '../planning.js';
import { fail, failUnknown, located, refuse } from '../sql-error.js';
import { findCalls, type Call, type Expression, type Over, type Select } from '../syntax/ast.js';
import { AggregateList, isAggregate } from '../values/aggregates.js';
import type { Binder } from '../values/binder.js';
import { durationMsOf, integerOf } from '../values/literals.js';
import { exprOf, fingerprint, scalar, type Value } from '../values/value.js';
import { namedKeys, type Phase } from './grouping.js';
import { LagList } from './lag.js';
import { aggregateOver, keysOf, type Window } from './over-window.js';
import { nodeColumns, settle, timeRoleOf, widthOf, withTime, type Relation } from './relation.js';
import { rankKindOf, RANKS } from './row-number.js';

/** Computes the calls with OVER in `outputs`, each as one more column. */
export function applyOver(
  planning: Planning,
  phase: Phase,
  outputs: readonly Expression[],
  named: Select['windows'],
): Phase {
  const calls = outputs.flatMap((output) => findCalls(output, ({ over }) => over !== undefined));
  if (calls.length === 0) return phase;
  const { binder } = phase;
  const groups = new Map<string, { window: Window; calls: Call[] }>();
  for (const written of calls) {
    const isRank = written.name === 'ROW_NUMBER';
    // The binder gives the error for any other function.
    if (!isRank && written.name !== 'LAG' && !isAggregate(written)) binder.value(written);
    if (isRank && written.args.length > 0) fail(written, 'ROW_NUMBER takes no arguments.');
    const window = windowOf(resolve(written.over as Over, named), binder);
    const kind = isRank ? 'rank' : written.name === 'LAG' ? 'lag' : 'aggregate';
    const key = `${kind} ${window.key} ${keptValuesOf(written, binder)}`;
    groups.set(key, { window, calls: [...(groups.get(key)?.calls ?? []), written] });
  }
  const values = new Map<Expression, Value>();
  let relation = phase.relation;
  let time: Value | undefined;
  let hasTimes = true;
  // Ranks sort last, so that the last of them can wait for its limit.
  for (const [key, { window, calls: own }] of [...groups].sort(([a], [b]) => a[0].localeCompare(b[0]))) {
    const input: Relation = { ...settle(planning.plan, relation), versions: undefined };
    if (key.startsWith('rank')) {
      const kind = rankKindOf(input, window);
      if (kind === 'by time') time = timeOf(window, time);
      hasTimes &&= kind !== 'running';
      relation = RANKS[kind](planning, input, window);
      for (const written of own)
        values.set(written, scalar(column(widthOf(relation.node), 'row_number', INT64)));
      continue;
    }
    time = timeOf(window, time);
    if (window.orderBy[0].descending) refuse(window.orderBy[0], 'An aggregate OVER time in descending order');
    if (key.startsWith('lag')) {
      const ordered = withTime(planning.plan, input, time, window.orderBy[0]);
      const lags = new LagList(ordered.node);
      for (const written of own) values.set(written, lags.lag(written, binder));
      const keys = namedKeys(keysOf(window.partitionBy));
      relation = { ...ordered, node: located(window, () => lags.addTo(planning.plan, keys)) };
      continue;
    }
    const list = new AggregateList(own, (argument) => binder.value(argument));
    const timed = withTime(planning.plan, input, time, window.orderBy[0]);
    relation = { ...timed, node: aggregateOver(planning, timed.node, window, list.aggregates) };
    for (const written of own)
      values.set(written, list.resultOf(written, nodeColumns(relation.node)) as Value);
  }
  // Rows now come out when their time is due, so the watermark may have passed their other times, and their windows.
  const restrict = (value: Value): Value =>
    !value.role || (hasTimes && (!time || fingerprint(exprOf(value)) === fingerprint(exprOf(time))))
      ? value
      : { ...value, role: undefined };
  return {
    relation,
    binder: binder.intercepting(
      (found) =>
        values.get(found) ?? (found.kind === 'reference' ? restrict(binder.value(found)) : undefined),
    ),
    carry: (value) => {
      const carried = phase.carry(value);
      return carried && restrict(carried);
    },
  };
}

/** One operator keeps one set of values: the distinct ones of an expression, or those of a list. */
function keptValuesOf(written: Call, binder: Binder): string {
  const isList = ['LISTAGG', 'ARRAY_AGG', 'COLLECT'].includes(written.name);
  if (!isList && !written.isDistinct) return '';
  const values = written.args.flatMap((arg) => binder.value(arg).columns.map(fingerprint)).join();
  return isList ? JSON.stringify([written.name, written.isDistinct, written.ignoresNulls, values]) : values;
}

function resolve(over: Over, named: Select['windows']): Over {
  const { base } = over;
  if (!base) return over;
  const index = named.findIndex(({ name }) => name.text === base.text);
  if (index < 0)
    failUnknown(
      base,
      `There is no WINDOW "${base.text}".`,
      base.text,
      named.map(({ name }) => name.text),
    );
  const inherited = resolve(named[index].over, named.toSpliced(index, 1));
  const { partitionBy = inherited.partitionBy, orderBy = inherited.orderBy, frame = inherited.frame } = over;
  return { at: over.at, partitionBy, orderBy, frame };
}

function windowOf(over: Over, binder: Binder): Window {
  if (!over.orderBy) fail(over, 'OVER needs an ORDER BY.');
  const partitionBy = (over.partitionBy ?? []).map((key) => binder.value(key));
  const orderBy = over.orderBy.map((order) => ({
    ...order,
    at: order.value.at,
    value: binder.value(order.value),
  }));
  const frame = frameOf(over, binder);
  const describe = ({ columns }: Value): string[] => columns.map(fingerprint);
  const orders = orderBy.map(({ value, descending, nulls }) => [describe(value), descending, nulls]);
  return {
    at: over.at,
    partitionBy,
    orderBy,
    frame,
    key: JSON.stringify([partitionBy.map(describe), orders, frame]),
  };
}

function frameOf({ frame }: Over, binder: Binder): OverSpec['frame'] {
  if (!frame) return { unit: 'range', preceding: Infinity };
  const { unit, from, to } = frame;
  if (to && to.side !== 'CURRENT') refuse(to, 'A frame that does not end at CURRENT ROW');
  if (from.side === 'FOLLOWING') refuse(from, 'A frame that starts after CURRENT ROW');
  if (!from.distance) return { unit, preceding: from.side === 'CURRENT' ? 0 : Infinity };
  const distance = binder.value(from.distance);
  const rows = distance.type.flavor ? undefined : integerOf(distance.columns[0]);
  const preceding =
    unit === 'range'
      ? durationMsOf(distance, from, 'A RANGE')
      : (rows ?? fail(from, 'ROWS needs a whole number.'));
  return preceding < 0 ? fail(from, 'A frame cannot have a negative length.') : { unit, preceding };
}

/** The time attribute that a window is ordered by, which must be that of any earlier one. */
function timeOf({ orderBy: [first, second] }: Window, earlier: Value | undefined): Value {
  if (second) refuse(second, 'OVER with more than a time attribute in its ORDER BY');
  timeRoleOf(first.value, first, 'The ORDER BY of an OVER');
  if (earlier && fingerprint(exprOf(earlier)) !== fingerprint(exprOf(first.value))) {
    fail(first, 'All the OVERs of one SELECT must be ordered by the same time attribute.');
  }
  return first.value;
}
