import { GStreamError } from '../../data/errors.js';
import { describeType, plain, withNullable, type ColumnType } from '../../data/types.js';
import { call, cast } from '../../expressions/call.js';
import { describeExpr } from '../../expressions/describe.js';
import { literal, type Expr } from '../../expressions/tree.js';
import { commonType, scaleOf } from '../../expressions/type-rules.js';
import { nullOf } from '../aggregate/folds.js';
import { asKey, type InputRow } from '../core/input-row.js';
import type { NamedType } from '../core/program-builder.js';
import type { AnyJoinSpec, RegularJoinType } from '../specs.js';
import { isPreserved, SIDES, type SideName } from './timing.js';

export const TRUE = literal(true, plain('boolean'));

/** A stored key column, and each side's value for it. The values are equal exactly when their bits are. */
export interface JoinKey extends NamedType {
  /** The job's name for it. */
  readonly label: string;
  readonly left: Expr;
  readonly right: Expr;
  readonly matchesNull: boolean;
}

export function checkCondition({ condition }: AnyJoinSpec): void {
  if (!condition || condition.type.kind === 'boolean') return;
  throw new GStreamError(
    'INVALID_JOB',
    `A join's condition must be a boolean, but ${describeExpr(condition)} is ${describeType(condition.type)}.`,
  );
}

export function joinKeys({ keys, type: joinType }: AnyJoinSpec): JoinKey[] {
  return keys.map(({ name, left, right, matchesNull = false }, index) => {
    const common = commonType(left.type, right.type);
    if (!common) {
      const [first, second] = [left, right].map((key) => `${describeExpr(key)} (${describeType(key.type)})`);
      throw new GStreamError('INVALID_JOB', `Cannot join ${first} with ${second}. Cast one of them first.`);
    }
    // Throws for a type that has no equality.
    call('equal', left, right);
    const values = { left: inType(left, common), right: inType(right, common) };
    // A row with a null key is stored only to come out unmatched.
    const nullable = SIDES.some(
      (side) => (matchesNull || isPreserved(joinType, side)) && values[side].type.nullable,
    );
    return {
      name: `key_${index}`,
      type: withNullable(common, nullable),
      label: name,
      matchesNull,
      ...values,
    };
  });
}

/** The keys of a row that one side sends. A row that can give no result, as it has a null key, is dropped. */
export function keyValues(
  row: InputRow,
  keys: readonly JoinKey[],
  side: SideName,
  type: RegularJoinType,
): Expr[] {
  return keys.map((key) => {
    const value = row.program.let(row.resolve(key[side]), key.label);
    if (value.type.nullable && !key.matchesNull && !isPreserved(type, side))
      row.program.filter(isPresent(value));
    return withNullability(value, key.type.nullable);
  });
}

/** A decimal that the common type would round equals nothing on the other side, and so is null. */
function inType(value: Expr, type: ColumnType): Expr {
  const converted = asKey(cast(value, type));
  if (type.kind !== 'decimal' || scaleOf(value.type) <= type.scale) return converted;
  return call('if', call('equal', converted, value), converted, nullOf(type));
}

export function isPresent(value: Expr): Expr {
  return call('not', call('isNull', value));
}

/** The same value, in a type that does or does not allow null. */
export function withNullability(value: Expr, nullable: boolean): Expr {
  if (value.type.nullable === nullable) return value;
  return nullable ? call('if', TRUE, value, nullOf(value.type)) : call('assertNotNull', value);
}
