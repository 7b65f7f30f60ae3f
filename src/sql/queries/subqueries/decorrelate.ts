import type { Expr } from '../../../expressions/tree.js';
import type { Planning } from '../../planning.js';
import { refuse } from '../../sql-error.js';
import type { Query, Reference } from '../../syntax/ast.js';
import { contains, replaced } from '../../syntax/walk.js';
import { Binder, UnknownColumn } from '../../values/binder.js';
import type { Column } from '../../values/scope.js';
import type { SqlType } from '../../values/types.js';
import { fingerprint, type Value } from '../../values/value.js';
import type { Phase } from '../grouping.js';
import { settle, type Relation } from '../relation.js';
import { distinct } from '../select.js';
import { numbered, overDomain, pullUp, type Names, type Use } from './rewrite.js';

/*
 * A subquery is *correlated* if it reads *outer values*: columns of the query around it. It is not run for each
 * outer row. It is rewritten to give the rows for all of them at once, with further columns, its *links*, and a
 * join then finds each outer row's. The *domain* is the distinct outer values that occur.
 */

/** Plans a query that reads nothing outside itself, and throws `UnknownColumn` for one that does. */
export type PlanQuery = (query: Query) => Relation;

export interface Decorrelated {
  /** The subquery's own columns, then the links. */
  readonly relation: Relation;
  readonly ownCount: number;
  readonly isCorrelated: boolean;
  /** The join's conditions, given the columns of `relation` as the join reads them. */
  conditionsOf(columns: readonly Column[]): Expr[];
}

/** Only planning tells which names are a query's own, so each one that turns out unknown starts a new attempt. */
export function decorrelate(
  planning: Planning,
  planQuery: PlanQuery,
  outer: Phase,
  written: Query,
  use: Use,
): Decorrelated {
  const id = planning.nextSubquery(written);
  const names: Names = { outer: `outer query\`${id}`, links: `subquery\`${id}` };
  const values: Value[] = [];
  let query = written;
  for (;;) {
    try {
      const context = { planning, planQuery, outer, names, values };
      return (
        planning.tryOut(() => attempt(context, query, use)) ??
        (planning.tryOut(() => attempt(context, query, undefined)) as Decorrelated)
      );
    } catch (error) {
      if (!(error instanceof UnknownColumn)) throw error;
      const { reference } = error;
      if (reference.path[0].text === names.outer)
        refuse(reference, 'Reading a column of an outer query here');
      if (!contains(query, (node) => node === reference)) throw error;
      const value = { ...outerValueOf(reference, outer.binder, error), role: undefined };
      const known = values.findIndex((other) => identityOf(other) === identityOf(value));
      const index = known < 0 ? values.push(value) - 1 : known;
      query = replaced(query, (node) =>
        node === reference ? numbered(names.outer, index, reference.at) : undefined,
      );
      planning.nextSubquery(written);
    }
  }
}

function identityOf({ type, columns }: Value): string {
  return `${type.flavor} ${columns.map(fingerprint).join(';')}`;
}

/** If the outer query lacks the name too, the error that resolved more of the name is reported. */
function outerValueOf(reference: Reference, binder: Binder, inside: UnknownColumn): Value {
  try {
    return binder.value(reference);
  } catch (error) {
    throw error instanceof UnknownColumn && error.at <= inside.at ? inside : error;
  }
}

interface Context {
  readonly planning: Planning;
  readonly planQuery: PlanQuery;
  readonly outer: Phase;
  readonly names: Names;
  readonly values: readonly Value[];
}

/** Pulls the conditions up, where that is right for `use`. Without a `use`, it goes by the domain. */
function attempt(context: Context, query: Query, use: Use | undefined): Decorrelated | undefined {
  const { planning, planQuery, outer, names, values } = context;
  const rewritten = use ? pullUp(query, names, use) : overDomain(query, names, values.length);
  if (!rewritten) return undefined;
  const outerColumns = numberedColumns(names.outer, values);
  if (!use) {
    const domain = distinct(planning, { node: outer.relation.node, columns: outerColumns }, query);
    const columns = numberedColumns(
      names.outer,
      domain.columns.map(({ value }) => value),
    );
    planning.domains.set(names.outer, { node: domain.node, columns });
  }
  const relation = settle(planning.plan, planQuery(rewritten.query));
  const ownCount = relation.columns.length - rewritten.linkCount;
  const binderOver = (columns: readonly Column[]): Binder => {
    const links = columns.slice(ownCount, ownCount + rewritten.linkCount).map(({ value }) => value);
    return new Binder(
      { columns: [...outerColumns, ...numberedColumns(names.links, links)] },
      planning.settings.zone,
    );
  };
  const binder = binderOver(relation.columns);
  if (
    !rewritten.groupedBy.every(([link, value]) =>
      compareAlike(binder.value(link).type, binder.value(value).type),
    )
  )
    return undefined;
  return {
    relation,
    ownCount,
    isCorrelated: values.length > 0,
    conditionsOf: (columns) =>
      rewritten.conditions.map((condition) => binderOver(columns).condition(condition)),
  };
}

function numberedColumns(table: string, values: readonly Value[]): Column[] {
  return values.map((value, index) => ({ table, name: `${index}`, value, isShadowed: true }));
}

/** Otherwise two groups could equal one outer value, as '1' and '01' both equal 1. */
function compareAlike(a: SqlType, b: SqlType): boolean {
  return a.kind === b.kind || [a, b].every(({ kind }) => ['int32', 'int64', 'decimal'].includes(kind));
}
