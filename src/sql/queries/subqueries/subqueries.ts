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
import type { Stage } from '../grouping.js';
import { appendByJoin, type JoinedSide } from '../regular-join.js';
import { nodeColumns, settle, withoutRoles } from '../relation.js';
import { nameOfItem, type SubqueryPlanner } from '../select.js';
import { filterWithSteps } from '../steps.js';
import { anyTest, type Test } from './any.js';
import { decorrelate, type Decorrelated, type PlanQuery } from './decorrelate.js';
import { outputsOf, type Use } from './rewrite.js';
import { atMostOneRow, oneRowPerLink } from './single-row.js';
import { orEmpty, totalsOf, type Totals } from './totals.js';

/** A stage that a join has given more columns. */
interface Extended {
  readonly stage: Stage;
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

  filter(input: Stage, conditions: readonly Expression[]): Stage {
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
      .reduce((stage, condition) => this.filterBy(stage, condition, true), narrowed);
  }

  /** Of the tests in `onlyIfTrue`, it matters only whether they are true. */
  compute(input: Stage, expressions: readonly Expression[], onlyIfTrue: readonly Expression[] = []): Stage {
    return findSubqueries(expressions).reduce((before, written) => {
      if (before.relation.subqueries?.has(written)) return before;
      const { stage, value } = this.valueOf(this.settled(before), written, !onlyIfTrue.includes(written));
      return knowing(stage, new Map([[written, value]]));
    }, input);
  }

  decorrelate(stage: Stage, query: Query, use: Use): Decorrelated {
    return decorrelate(this.planning, this.planQuery, stage, query, use);
  }

  /** Appends the one row of an aggregate without GROUP BY. `having` says whether the row is there. */
  joinTotals(input: Stage, totals: Totals, subquery: Decorrelated): Extended & { having: Expr | undefined } {
    const { select, aggregates } = totals;
    const joined = this.join(input, subquery, 'left', select);
    const values = new Map(
      aggregates.map((written, at) => [written, orEmpty(written, joined.columns[at].value)]),
    );
    const binder = joined.stage.binder.intercepting((found) => values.get(found as Call));
    const inside = this.compute({ ...joined.stage, binder }, outputsOf(select));
    const columns = select.items.flatMap((item, at) =>
      item.kind === 'value' ? [{ name: nameOfItem(item, at), value: inside.binder.value(item.value) }] : [],
    );
    return {
      stage: { ...joined.stage, relation: { ...joined.stage.relation, node: inside.relation.node } },
      columns: withUniqueNames(columns),
      having: select.having && call('isTrue', inside.binder.condition(select.having)),
    };
  }

  /** A test that is a whole condition needs no column: a semi or an anti join keeps just the right rows. */
  private filterBy(input: Stage, condition: Expression, wanted: boolean): Stage {
    if (condition.kind === 'call' && condition.name === 'NOT')
      return this.filterBy(input, condition.args[0], !wanted);
    if (
      condition.kind !== 'call' ||
      !condition.query ||
      condition.name === '(SELECT)' ||
      totalsOf(condition.query)
    ) {
      const stage = this.compute(input, [condition], wanted ? alternativesOf(condition) : []);
      const holds = stage.binder.condition(condition);
      return this.keep(stage, [wanted ? holds : call('not', holds)]);
    }
    const stage = this.settled(this.compute(input, condition.args));
    const test = this.testOf(stage, condition);
    const kept = this.join(stage, test.matches, wanted ? 'semi' : 'anti', condition).stage;
    const unknowns = wanted ? undefined : test.unknowns();
    return unknowns ? this.join(kept, unknowns, 'anti', condition).stage : kept;
  }

  /** Unless `needsNull`, a test may be false where it should be null. */
  private valueOf(input: Stage, written: Call, needsNull: boolean): { stage: Stage; value: Value } {
    const totals = totalsOf(written.query as Query);
    if (totals) return this.valueOfTotals(input, written, totals);
    if (written.name === '(SELECT)') return this.singleValue(input, written);
    const test = this.testOf(input, written);
    const mark = (stage: Stage, side: JoinedSide): [Stage, Expr] => {
      const marked = this.join(stage, side, 'mark', written).stage;
      return [marked, nodeColumns(marked.relation.node).at(-1) as Expr];
    };
    const [stage, matches] = mark(input, test.matches);
    const unknowns = needsNull ? test.unknowns() : undefined;
    if (!unknowns) return { stage, value: scalar(matches) };
    const [last, isUnknown] = mark(stage, unknowns);
    const otherwise = call('if', isUnknown, nullExpr(FALSE.type), FALSE);
    return { stage: last, value: scalar(call('if', matches, TRUE, otherwise)) };
  }

  private testOf(stage: Stage, written: Call): Test {
    const query = written.query as Query;
    if (written.name === 'EXISTS') {
      // A LIMIT changes nothing about whether there is a row.
      const isIdle = query.kind === 'ordered' && query.offset === 0 && query.limit > 0;
      return {
        matches: this.decorrelate(stage, isIdle ? query.body : query, 'set'),
        unknowns: () => undefined,
      };
    }
    const subquery = this.decorrelate(stage, query, 'set');
    return anyTest(this.planning, written, stage.binder.value(written.args[0]), subquery);
  }

  private singleValue(input: Stage, written: Call): { stage: Stage; value: Value } {
    const subquery = this.decorrelate(input, written.query as Query, 'groups');
    checkOneColumn(written, subquery.ownCount);
    const relation = oneRowPerLink(this.planning, withoutRoles(subquery.relation), written);
    const { stage, columns } = this.join(input, { ...subquery, relation }, 'left', written);
    const count = exprOf(columns[columns.length - 1].value);
    const node = located(written, () => this.planning.plan.expand(stage.relation.node, atMostOneRow(count)));
    return { stage: movedTo(stage, node), value: columns[0].value };
  }

  private valueOfTotals(input: Stage, written: Call, totals: Totals): { stage: Stage; value: Value } {
    const subquery = this.decorrelate(input, totals.query, 'groups');
    const { stage, columns, having } = this.joinTotals(input, totals, subquery);
    if (written.name === 'EXISTS') return { stage, value: scalar(having ?? TRUE) };
    if (written.name === '(SELECT)') {
      checkOneColumn(written, columns.length);
      const [{ value }] = columns;
      return { stage, value: having ? choose(having, value, nullOf(value.type)) : value };
    }
    const operands = [
      stage.binder.value(written.args[0]),
      columns.length > 1 ? rowOf(columns) : columns[0].value,
    ];
    const holds = applyOperator(written, written.name.split(' ')[0], operands, this.planning.settings.zone);
    return { stage, value: having ? scalar(call('and', having, exprOf(holds))) : holds };
  }

  join(stage: Stage, side: JoinedSide, type: RegularJoinType, where: Located): Extended {
    const { node, columns } = located(where, () => appendByJoin(this.planning, stage.relation, side, type));
    return { stage: movedTo(stage, node), columns };
  }

  private keep(stage: Stage, conditions: readonly Expr[]): Stage {
    return { ...stage, relation: filterWithSteps(this.planning.plan, stage.relation, conditions) };
  }

  private settled(stage: Stage): Stage {
    return { ...stage, relation: settle(this.planning.plan, stage.relation) };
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

/** The stage after a join, where rows have no time any more, but for that of a window join's windows. */
function movedTo(stage: Stage, node: StreamNode): Stage {
  const { relation, binder } = stage;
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
      const carried = stage.carry(value);
      return carried && plain(carried);
    },
  };
}

function knowing(stage: Stage, values: ReadonlyMap<Expression, Value>): Stage {
  const subqueries = new Map([...(stage.relation.subqueries ?? []), ...values]);
  return {
    ...stage,
    relation: { ...stage.relation, subqueries },
    binder: stage.binder.intercepting((found) => values.get(found)),
  };
}
