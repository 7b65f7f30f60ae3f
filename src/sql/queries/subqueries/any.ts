import { call } from '../../../expressions/call.js';
import type { Expr } from '../../../expressions/tree.js';
import type { Planning } from '../../planning.js';
import { fail } from '../../sql-error.js';
import type { Call } from '../../syntax/ast.js';
import { applyOperator } from '../../values/binder.js';
import type { Column } from '../../values/scope.js';
import { exprOf, FALSE, fieldsOf, rowOf, scalar, TRUE, type Value } from '../../values/value.js';
import type { JoinedSide } from '../regular-join.js';
import { allOf, filter } from '../relation.js';
import { union } from '../union.js';
import type { Decorrelated } from './decorrelate.js';

/** A test of a subquery's rows. It is true if `matches` has a row, else null if `unknowns` has one, else false. */
export interface Test {
  readonly matches: JoinedSide;
  /** Gives nothing if the test is never null. */
  unknowns(): JoinedSide | undefined;
}

/** `value = ANY (…)`, which is IN, or the like with another comparison. */
export function anyTest(planning: Planning, written: Call, value: Value, subquery: Decorrelated): Test {
  const { relation, ownCount } = subquery;
  const [operator] = written.name.split(' ');
  const width = ownCount > 1 && value.type.kind === 'row' ? value.type.fields.length : 1;
  if (width !== ownCount)
    fail(
      written,
      `This compares ${width} value${width > 1 ? 's' : ''} with a subquery of ${ownCount} columns.`,
    );
  const compare = (a: Value, b: Value): Expr =>
    exprOf(applyOperator(written, operator, [a, b], planning.settings.zone));
  // Field by field, equalities can be the keys of the join.
  const testsOf = (columns: readonly Column[]): Expr[] => {
    if (width === 1) return [compare(value, columns[0].value)];
    if (operator !== '=') return [compare(value, rowOf(columns.slice(0, width)))];
    return fieldsOf(value).map((field, at) => compare(field.value, columns[at].value));
  };
  const withTests =
    (tests: (columns: readonly Column[]) => Expr[]): JoinedSide['conditionsOf'] =>
    (columns) => [...subquery.conditionsOf(columns), ...tests(columns)];
  return {
    matches: { relation, conditionsOf: withTests(testsOf) },
    unknowns() {
      if (!testsOf(relation.columns).some(({ type }) => type.nullable)) return undefined;
      if (value.type.kind === 'row') {
        const isUnknown = (columns: readonly Column[]): Expr[] => [
          call('isNull', allOf(testsOf(columns)) as Expr),
        ];
        return { relation, conditionsOf: withTests(isUnknown) };
      }
      // Any row makes the test of a null unknown, and only a null row that of another value. Whether the value is
      // null is a key, so that the join need only count those rows.
      const own = exprOf(relation.columns[0].value);
      const forNull = (isNull: Expr, where: Expr[]): JoinedSide['relation'] => ({
        ...filter(planning.plan, relation, where),
        columns: [...relation.columns, { name: 'for_null', value: scalar(isNull) }].map((column, at) => ({
          ...column,
          name: `${at}`,
        })),
      });
      const parts = [
        ...(value.type.nullable ? [forNull(TRUE, [])] : []),
        ...(own.type.nullable ? [forNull(FALSE, [call('isNull', own)])] : []),
      ];
      if (parts.length === 0) return undefined;
      return {
        relation: { ...union(planning, parts, written), ttlMs: relation.ttlMs },
        conditionsOf: withTests((columns) => [
          call('equal', call('isNull', exprOf(value)), exprOf(columns[columns.length - 1].value)),
        ]),
      };
    },
  };
}
