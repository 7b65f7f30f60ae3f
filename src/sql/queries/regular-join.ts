import { canFail } from '../../expressions/call.js';
import { columnsOf, type Expr } from '../../expressions/tree.js';
import { joinOf } from '../../operators/join/join.js';
import { isPreserved } from '../../operators/join/timing.js';
import type { RegularJoinType } from '../../operators/specs.js';
import type { StreamNode } from '../../topology/logical-plan.js';
import { addRegularJoin, joinsAppends } from '../../topology/regular-join.js';
import type { Planning } from '../planning.js';
import type { Column } from '../values/scope.js';
import { fieldsAt, fieldsOf } from '../values/value.js';
import { JoinConditions } from './join-conditions.js';
import { allOf, materialize, rebase, widthOf, withoutRoles, type Relation } from './relation.js';

type Input = Pick<Relation, 'node' | 'ttlMs'>;

/** A join without a time bound, by what is left of `conditions`. */
export function regularJoin(
  { plan, settings }: Planning,
  [left, right]: readonly [Input, Input],
  conditions: JoinConditions,
  type: RegularJoinType,
): StreamNode {
  const ttlMs = { left: left.ttlMs ?? settings.ttlMs, right: right.ttlMs ?? settings.ttlMs };
  const keys = conditions.takeKeys();
  if (joinsAppends([left.node, right.node], type))
    return addRegularJoin(plan, [left.node, right.node], {
      type,
      keys,
      condition: allOf(conditions.rest),
      ttlMs,
    });
  const allKeys = [...keys, ...conditions.takeKeysMatchingNull()];
  // A row that can match nothing, and gives no result without a match, need not be stored.
  const width = widthOf(left.node);
  const readsOnly = (isLeft: boolean) => (condition: Expr) =>
    columnsOf(condition).every(({ index }) => index < width === isLeft);
  const keepsLeft = isPreserved(type, 'left') && type !== 'semi';
  const ofRight = isPreserved(type, 'right') ? [] : conditions.takeIf(readsOnly(false));
  const ofLeft = keepsLeft ? [] : conditions.takeIf(readsOnly(true));
  const filtered = (node: StreamNode, own: readonly Expr[]): StreamNode =>
    own.length > 0 ? plan.filter(node, allOf(own) as Expr) : node;
  return addRegularJoin(
    plan,
    [
      filtered(left.node, ofLeft),
      filtered(
        right.node,
        ofRight.map((own) => conditions.onRight(own)),
      ),
    ],
    { type, keys: allKeys, condition: allOf(conditions.rest), ttlMs },
  );
}

/** The right side of a join, with its conditions. */
export interface JoinedSide {
  readonly relation: Relation;
  /** Given the relation's columns, numbered after those of the left side's node. */
  conditionsOf(columns: readonly Column[]): Expr[];
}

/**
 * A join whose result starts with the columns of the left node, so that expressions over those stay right. Gives
 * the right side's columns too, where the result has them.
 */
export function appendByJoin(
  planning: Planning,
  left: Relation,
  side: JoinedSide,
  type: RegularJoinType,
): Pick<Relation, 'node' | 'columns'> {
  const right = materialize(planning.plan, side.relation);
  const width = widthOf(left.node);
  const shifted = rebase(right.columns, fieldsAt(right.node.rowType, width));
  const given = side.conditionsOf(shifted);
  const values = [...left.columns, ...shifted].map(({ value }) => value);
  const inWindows = joinInWindows(
    planning,
    [left.node, right.node],
    new JoinConditions(given, values, width),
    type,
  );
  if (inWindows) return { node: inWindows, columns: [] };
  const node = regularJoin(
    planning,
    [left, { node: right.node, ttlMs: side.relation.ttlMs }],
    new JoinConditions(given, [], width),
    type,
  );
  if (type !== 'inner' && type !== 'left') return { node, columns: [] };
  return withoutRoles({ node, columns: rebase(right.columns, fieldsOf(fieldsAt(node.rowType)[1].value)) });
}

/** A semi or an anti join on equal windows need keep only those that are open, and takes no result back. */
function joinInWindows(
  { plan }: Planning,
  [left, right]: readonly StreamNode[],
  conditions: JoinConditions,
  type: RegularJoinType,
): StreamNode | undefined {
  if ((type !== 'semi' && type !== 'anti') || !left.hasTime || !right.hasTime) return undefined;
  const timing = conditions.takeWindows();
  const keys = conditions.takeKeys();
  const condition = allOf(conditions.rest);
  // If the condition can fail, this join will not do: it makes no pairs, and so could not report a bad one.
  if (!timing || (condition && canFail(condition))) return undefined;
  return plan.operator(
    [left, right],
    joinOf({ left: left.rowType, right: right.rowType, keys, condition, type, timing }),
  );
}
