import { call } from '../../../expressions/call.js';
import type { Expr } from '../../../expressions/tree.js';
import { nullOf as nullExpr } from '../../../operators/aggregate/folds.js';
import type { RegularJoinType } from '../../../operators/specs.js';
import type { StreamNode } from '../../../topology/logical-plan.js';
import type { Planning } from '../../planning.js';
import { fail, located, type Located } from '../../sql-error.js';
import { conjunctsOf, type Call, type Expression, type Query } from '../../syntax/ast.js';
import { findSubqueries, hasSubquery } from '../../syntax/walk.js';
import { applyOperator } from '../../values/binder.js';
import { choose } from '../../values/conversions.js';
import type { Column } from '../../values/scope.js';
import {
  exprOf,
  FALSE,
  nullOf,
  rowOf,
  scalar,
  TRUE,
  withUniqueNames,
  type Value,
} from '../../values/value.js';
import type { Phase } from '../grouping.js';
import { appendByJoin, type JoinedSide } from '../regular-join.js';
import { nodeColumns, settle, withoutRoles } from '../relation.js';
import { nameOfItem, type SubqueryPlanner } from '../select.js';
import { filterWithSteps } from '../steps.js';
import { anyTest, type Test } from './any.js';
import { decorrelate, type Decorrelated, type PlanQuery } from './decorrelate.js';
import { outputsOf, type Use } from './rewrite.js';
import { atMostOneRow, oneRowPerLink } from './single-row.js';
import { orEmpty, totalsOf, type Totals } from './totals.js';

/** A phase that a join has given more columns. */
interface Extended {
  readonly phase: Phase;
  readonly columns: readonly Column[];
}

/**
 * Plans the subqueries in expressions, each as a join with the rows so far. Those joins only append columns, so
 * whatever was computed from the rows before is still right.
 */
export class Subqueries implements SubqueryPlanner {
  constructor(
    private readonly planning: Planning,
    private readonly planQuery: PlanQuery,
  ) {}

  filter(input: Phase, conditions: readonly Expression[]): Phase {
    const all = conditions.flatMap((condition) =>
      hasSubquery(condition) ? conjunctsOf(condition) : [condition],
    );
    const plain = all.filter((condition) => !hasSubquery(condition));
    const narrowed = this.keep(
      input,
      plain.map((condition) => input.binder.condition(condition)),
    );
    return all
      .filter(hasSubquery)
      .reduce((phase, condition) => this.filterBy(phase, condition, true), narrowed);
  }

  /** Of the tests in `onlyIfTrue`, it matters only whether they are true. */
  compute(input: Phase, expressions: readonly Expression[], onlyIfTrue: readonly Expression[] = []): Phase {
    return findSubqueries(expressions).reduce((before, written) => {
      if (before.relation.subqueries?.has(written)) return before;
      const { phase, value } = this.valueOf(this.settled(before), written, !onlyIfTrue.includes(written));
      return knowing(phase, new Map([[written, value]]));
    }, input);
  }

  decorrelate(phase: Phase, query: Query, use: Use): Decorrelated {
    return decorrelate(this.planning, this.planQuery, phase, query, use);
  }

  /** Appends the one row of an aggregate without GROUP BY. `having` says whether the row is there. */
  joinTotals(input: Phase, totals: Totals, subquery: Decorrelated): Extended & { having: Expr | undefined } {
    const { select, aggregates } = totals;
    const joined = this.join(input, subquery, 'left', select);
    const values = new Map(
      aggregates.map((written, at) => [written, orEmpty(written, joined.columns[at].value)]),
    );
    const binder = joined.phase.binder.intercepting((found) => values.get(found as Call));
    const inside = this.compute({ ...joined.phase, binder }, outputsOf(select));
    const columns = select.items.flatMap((item, at) =>
      item.kind === 'value' ? [{ name: nameOfItem(item, at), value: inside.binder.value(item.value) }] : [],
    );
    return {
      phase: { ...joined.phase, relation: { ...joined.phase.relation, node: inside.relation.node } },
      columns: withUniqueNames(columns),
      having: select.having && call('isTrue', inside.binder.condition(select.having)),
    };
  }

  /** A test that is a whole condition needs no column: a semi or an anti join keeps just the right rows. */
  private filterBy(input: Phase, condition: Expression, wanted: boolean): Phase {
    if (condition.kind === 'call' && condition.name === 'NOT')
      return this.filterBy(input, condition.args[0], !wanted);
    if (
      condition.kind !== 'call' ||
      !condition.query ||
      condition.name === '(SELECT)' ||
      totalsOf(condition.query)
    ) {
      const phase = this.compute(input, [condition], wanted ? alternativesOf(condition) : []);
      const holds = phase.binder.condition(condition);
      return this.keep(phase, [wanted ? holds : call('not', holds)]);
    }
    const phase = this.settled(this.compute(input, condition.args));
    const test = this.testOf(phase, condition);
    const kept = this.join(phase, test.matches, wanted ? 'semi' : 'anti', condition).phase;
    const unknowns = wanted ? undefined : test.unknowns();
    return unknowns ? this.join(kept, unknowns, 'anti', condition).phase : kept;
  }

  /** Unless `needsNull`, a test may be false where it should be null. */
  private valueOf(input: Phase, written: Call, needsNull: boolean): { phase: Phase; value: Value } {
    const totals = totalsOf(written.query as Query);
    if (totals) return this.valueOfTotals(input, written, totals);
    if (written.name === '(SELECT)') return this.singleValue(input, written);
    const test = this.testOf(input, written);
    const mark = (phase: Phase, side: JoinedSide): [Phase, Expr] => {
      const marked = this.join(phase, side, 'mark', written).phase;
      return [marked, nodeColumns(marked.relation.node).at(-1) as Expr];
    };
    const [phase, matches] = mark(input, test.matches);
    const unknowns = needsNull ? test.unknowns() : undefined;
    if (!unknowns) return { phase, value: scalar(matches) };
    const [last, isUnknown] = mark(phase, unknowns);
    const otherwise = call('if', isUnknown, nullExpr(FALSE.type), FALSE);
    return { phase: last, value: scalar(call('if', matches, TRUE, otherwise)) };
  }

  private testOf(phase: Phase, written: Call): Test {
    const query = written.query as Query;
    if (written.name === 'EXISTS') {
      // A LIMIT changes nothing about whether there is a row.
      const isIdle = query.kind === 'ordered' && query.offset === 0 && query.limit > 0;
      return {
        matches: this.decorrelate(phase, isIdle ? query.body : query, 'set'),
        unknowns: () => undefined,
      };
    }
    const subquery = this.decorrelate(phase, query, 'set');
    return anyTest(this.planning, written, phase.binder.value(written.args[0]), subquery);
  }

  private singleValue(input: Phase, written: Call): { phase: Phase; value: Value } {
    const subquery = this.decorrelate(input, written.query as Query, 'groups');
    checkOneColumn(written, subquery.ownCount);
    const relation = oneRowPerLink(this.planning, withoutRoles(subquery.relation), written);
    const { phase, columns } = this.join(input, { ...subquery, relation }, 'left', written);
    const count = exprOf(columns[columns.length - 1].value);
    const node = located(written, () => this.planning.plan.expand(phase.relation.node, atMostOneRow(count)));
    return { phase: movedTo(phase, node), value: columns[0].value };
  }

  private valueOfTotals(input: Phase, written: Call, totals: Totals): { phase: Phase; value: Value } {
    const subquery = this.decorrelate(input, totals.query, 'groups');
    const { phase, columns, having } = this.joinTotals(input, totals, subquery);
    if (written.name === 'EXISTS') return { phase, value: scalar(having ?? TRUE) };
    if (written.name === '(SELECT)') {
      checkOneColumn(written, columns.length);
      const [{ value }] = columns;
      return { phase, value: having ? choose(having, value, nullOf(value.type)) : value };
    }
    const operands = [
      phase.binder.value(written.args[0]),
      columns.length > 1 ? rowOf(columns) : columns[0].value,
    ];
    const holds = applyOperator(written, written.name.split(' ')[0], operands, this.planning.settings.zone);
    return { phase, value: having ? scalar(call('and', having, exprOf(holds))) : holds };
  }

  join(phase: Phase, side: JoinedSide, type: RegularJoinType, where: Located): Extended {
    const { node, columns } = located(where, () => appendByJoin(this.planning, phase.relation, side, type));
    return { phase: movedTo(phase, node), columns };
  }

  private keep(phase: Phase, conditions: readonly Expr[]): Phase {
    return { ...phase, relation: filterWithSteps(this.planning.plan, phase.relation, conditions) };
  }

  private settled(phase: Phase): Phase {
    return { ...phase, relation: settle(this.planning.plan, phase.relation) };
  }
}

/** The parts of a condition that only AND and OR join. A null in their place acts as false does. */
function alternativesOf(condition: Expression): Expression[] {
  const isConnective = condition.kind === 'call' && ['AND', 'OR'].includes(condition.name);
  return isConnective ? condition.args.flatMap(alternativesOf) : [condition];
}

function checkOneColumn(where: Located, count: number): void {
  if (count !== 1) fail(where, `A subquery that is used as a value needs one column, but this has ${count}.`);
}

/** The phase after a join, where rows have no time any more, but for that of a window join's windows. */
function movedTo(phase: Phase, node: StreamNode): Phase {
  const { relation, binder } = phase;
  const plain = (value: Value): Value =>
    node.hasTime && value.role?.window !== undefined ? value : { ...value, role: undefined };
  const { now, subqueries } = relation;
  const columns = relation.columns.map((column) => ({ ...column, value: plain(column.value) }));
  return {
    relation: { node, columns, now, subqueries },
    binder: binder.intercepting((found) =>
      found.kind === 'reference' ? plain(binder.value(found)) : undefined,
    ),
    carry: (value) => {
      const carried = phase.carry(value);
      return carried && plain(carried);
    },
  };
}

function knowing(phase: Phase, values: ReadonlyMap<Expression, Value>): Phase {
  const subqueries = new Map([...(phase.relation.subqueries ?? []), ...values]);
  return {
    ...phase,
    relation: { ...phase.relation, subqueries },
    binder: phase.binder.intercepting((found) => values.get(found)),
  };
}
