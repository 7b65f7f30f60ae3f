import type { Planning } from '../planning.js';
import { fail, type Located } from '../sql-error.js';
import { findCalls, type Expression, type Name, type Select, type SelectItem } from '../syntax/ast.js';
import { checkColumnCount } from '../syntax/limits.js';
import type { Binder } from '../values/binder.js';
import { describeSqlType } from '../values/types.js';
import { fieldsOf, withUniqueNames, type NamedValue, type Value } from '../values/value.js';
import { aggregate, findAggregates, groupBy, type Phase } from './grouping.js';
import { applyOver } from './over.js';
import type { Relation } from './relation.js';
import { filterWithSteps, withFixedColumns } from './steps.js';

/** What plans the subqueries in a phase's expressions. */
export interface SubqueryPlanner {
  /** The rows where the conditions are true. */
  filter(phase: Phase, conditions: readonly Expression[]): Phase;
  /** The phase, with a binder that knows the value of each subquery in the expressions. */
  compute(phase: Phase, expressions: readonly Expression[]): Phase;
}

/** Everything in a SELECT that follows FROM and WHERE. */
export function select(
  planning: Planning,
  input: Phase,
  written: Select,
  subqueries: SubqueryPlanner,
): Relation {
  const { plan } = planning;
  const { relation: from, binder } = input;
  const { items, having, qualify, windows } = written;
  const outputs = [
    ...items.flatMap((item) => (item.kind === 'value' ? [item.value] : [])),
    ...(qualify ? [qualify] : []),
  ];
  const inWindows = windows.flatMap(({ over }) => (over.orderBy ?? []).map(({ value }) => value));
  const overGroups = [...outputs, ...inWindows, ...(having ? [having] : [])];

  const aggregates = overGroups.flatMap(findAggregates);
  let phase = input;
  if (written.groupBy || having || aggregates.length > 0) {
    const keys = written.groupBy ?? [];
    const { relation: rows } = subqueries.compute(input, [...keys, ...aggregates]);
    phase = groupBy(planning, rows, keys, overGroups, written);
    const known = rows.subqueries;
    // Those inside the aggregates have been joined, and are not read again.
    phase = { ...phase, relation: { ...phase.relation, subqueries: known } };
    if (having) phase = subqueries.filter(phase, [having]);
  }
  // A join takes away the time that an aggregate's OVER needs, and a rank must come last to wait for its limit.
  const overCalls = outputs.flatMap((output) => findCalls(output, ({ over }) => over !== undefined));
  const isTimed = overCalls.some(({ name }) => name !== 'ROW_NUMBER');
  phase = subqueries.compute(phase, isTimed ? overCalls : outputs);
  const over = applyOver(planning, phase, outputs, windows);
  const last = subqueries.compute(
    { ...over, relation: { ...over.relation, subqueries: phase.relation.subqueries } },
    outputs,
  );
  const named: NamedValue[] = [];
  for (const item of items)
    checkColumnCount(named.push(...columnsOf(item, named.length, binder, last)), written);
  let relation: Relation = { ...last.relation, columns: withUniqueNames(named), subqueries: undefined };
  if (qualify) {
    const aliases = last.binder.intercepting((found) => {
      const name = found.kind === 'reference' && found.path.length === 1 ? found.path[0].text : undefined;
      return from.columns.some((column) => column.name === name)
        ? undefined
        : named.find((column) => column.name === name)?.value;
    });
    relation = filterWithSteps(plan, relation, [aliases.condition(qualify)]);
  }
  relation = withFixedColumns(plan, relation);
  return written.isDistinct ? distinct(planning, relation, written) : relation;
}

export function distinct(planning: Planning, relation: Relation, where: Located): Relation {
  const { node, carry } = aggregate(
    planning,
    relation,
    relation.columns.map(({ value }) => value),
    [],
    where,
  );
  return {
    node,
    columns: relation.columns.map(({ name, value }) => ({ name, value: carry(value) as Value })),
  };
}

function columnsOf(item: SelectItem, position: number, from: Binder, phase: Phase): NamedValue[] {
  if (item.kind === 'value') {
    return [{ name: nameOfItem(item, position), value: phase.binder.value(item.value) }];
  }
  return starColumns(item, from).map(({ name, value }) => ({
    name,
    value:
      phase.carry(value) ?? fail(item, `"*" includes "${name}", which is not in GROUP BY. List the columns.`),
  }));
}

export function nameOfItem({ alias, value }: SelectItem & { kind: 'value' }, position: number): string {
  return (alias ?? (value.kind === 'reference' ? value.path.at(-1) : undefined))?.text ?? `EXPR$${position}`;
}

function starColumns(
  star: Located & { readonly path: readonly Name[] },
  from: Binder,
): readonly NamedValue[] {
  const { at, path } = star;
  const { columns } = from.scope;
  if (columns.length === 0) fail(star, '"*" needs a FROM.');
  if (path.length === 0) return columns.filter(({ isShadowed }) => !isShadowed);
  const ofTable = path.length === 1 ? columns.filter(({ table }) => table === path[0].text) : [];
  if (ofTable.length > 0) return ofTable;
  const row = from.value({ kind: 'reference', at, path });
  return row.type.kind === 'row'
    ? fieldsOf(row)
    : fail(star, `".*" needs a table or a ROW, but this is ${describeSqlType(row.type)}.`);
}
