import { call } from '../../../expressions/call.js';
import type { Expr } from '../../../expressions/tree.js';
import type { Planning } from '../../planning.js';
import { refuse } from '../../sql-error.js';
import type { Join, Query } from '../../syntax/ast.js';
import { Binder } from '../../values/binder.js';
import { choose } from '../../values/conversions.js';
import type { Column } from '../../values/scope.js';
import { nullOf } from '../../values/value.js';
import { stageOf } from '../grouping.js';
import type { ConditionsOf } from '../join.js';
import { allOf, filter, settle, type Relation } from '../relation.js';
import type { Subqueries } from './subqueries.js';
import { totalsOf } from './totals.js';

export interface Lateral {
  readonly written: Join;
  readonly query: Query;
  /** Gives the subquery's columns their alias. */
  readonly named: (columns: readonly Column[]) => readonly Column[];
  readonly conditionsOf: ConditionsOf;
}

/** A join with a subquery that reads the left side's columns. Undefined if it reads none. */
export function joinLateralQuery(
  planning: Planning,
  subqueries: Subqueries,
  input: Relation,
  { written, query, named, conditionsOf }: Lateral,
): Relation | undefined {
  const { plan, settings } = planning;
  const left = stageOf(settle(plan, input), settings.zone);
  const totals = totalsOf(query);
  const subquery = subqueries.decorrelate(left, totals?.query ?? query, totals ? 'groups' : 'rows');
  if (!subquery.isCorrelated && !totals) return undefined;
  const { type } = written;
  if ((type !== 'inner' && type !== 'left') || written.using) {
    if (!subquery.isCorrelated) return undefined;
    refuse(written, 'This join with LATERAL', 'Use a comma, JOIN … ON or LEFT JOIN … ON.');
  }
  const on = (columns: readonly Column[]): Expr[] =>
    conditionsOf(new Binder({ columns: [...left.relation.columns, ...named(columns)] }, settings.zone));
  const both = ({ columns, ...relation }: Relation, right: readonly Column[]): Relation => ({
    ...relation,
    columns: [...columns, ...named(right)],
  });
  if (!totals) {
    const own = (columns: readonly Column[]): readonly Column[] => columns.slice(0, subquery.ownCount);
    const side = {
      relation: subquery.relation,
      conditionsOf: (columns: readonly Column[]) => [...subquery.conditionsOf(columns), ...on(own(columns))],
    };
    const { phase, columns } = subqueries.join(left, side, type, written);
    return both(phase.relation, own(columns));
  }
  const { phase, columns, having } = subqueries.joinTotals(left, totals, subquery);
  const conditions = [...(having ? [having] : []), ...on(columns)];
  const matches = allOf(conditions);
  if (type === 'inner' || !matches) return filter(plan, both(phase.relation, columns), conditions);
  const ifMatches = ({ name, value }: Column): Column => ({
    name,
    value: choose(call('isTrue', matches), value, nullOf(value.type)),
  });
  return both(phase.relation, columns.map(ifMatches));
}
