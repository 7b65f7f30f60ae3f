import { expectTypeOf } from 'vitest';
import { t } from '../../src/data/schema.js';
import { lit, mapOf, when } from '../../src/expressions/constructors.js';
import type { Expression } from '../../src/expressions/expression.js';

declare const price: Expression<'int64'>;
declare const size: Expression<'int32' | null>;
declare const rate: Expression<'float32'>;
declare const cost: Expression<'decimal'>;
declare const name: Expression<'string' | null>;
declare const ts: Expression<'timestamp'>;
declare const factor: number;

expectTypeOf(name.upper().charLength().kind).toEqualTypeOf<'int32' | null>();
expectTypeOf(price.cast(t.string).concat('-', 'x').kind).toEqualTypeOf<'string'>();
expectTypeOf(lit('a').concat(name).kind).toEqualTypeOf<'string' | null>();
expectTypeOf(lit('a').tryCast(t.int32).kind).toEqualTypeOf<'int32' | null>();
expectTypeOf(ts.startOf('day').extract('hour').kind).toEqualTypeOf<'int64'>();
expectTypeOf(cost.round(1).kind).toEqualTypeOf<'decimal'>();
expectTypeOf(name.split(',').at(1).kind).toEqualTypeOf<'string' | null>();
expectTypeOf(mapOf({ a: price, b: 2 }).values().at(1).kind).toEqualTypeOf<'int64' | null>();
expectTypeOf(price.add(1).kind).toEqualTypeOf<'int64'>();
expectTypeOf(price.add(size).kind).toEqualTypeOf<'int64' | null>();
expectTypeOf(size.mul(-2).kind).toEqualTypeOf<'int32' | null>();
expectTypeOf(size.mul(2n).kind).toEqualTypeOf<'int64' | null>();
expectTypeOf(price.mul(0.9).kind).toEqualTypeOf<'decimal'>();
expectTypeOf(price.mul(factor).kind).toEqualTypeOf<'int64' | 'decimal'>();
expectTypeOf(price.mul(factor).add(1).gt(0).kind).toEqualTypeOf<'boolean'>();
expectTypeOf(rate.mul(0.9).kind).toEqualTypeOf<'float32'>();
expectTypeOf(rate.div(cost).kind).toEqualTypeOf<'float64'>();
expectTypeOf(cost.sub(1).abs().kind).toEqualTypeOf<'decimal'>();
expectTypeOf(price.mod(10).kind).toEqualTypeOf<'int64'>();
expectTypeOf(price.mod(size).kind).toEqualTypeOf<'int32' | null>();
expectTypeOf(price.gt(100).kind).toEqualTypeOf<'boolean'>();
expectTypeOf(price.between(0, size).kind).toEqualTypeOf<'boolean' | null>();
expectTypeOf(price.gt(1).and(name.eq('a')).not().kind).toEqualTypeOf<'boolean' | null>();
expectTypeOf(price.isIn([1, 2n, cost]).kind).toEqualTypeOf<'boolean'>();
expectTypeOf(name.isNull().kind).toEqualTypeOf<'boolean'>();
expectTypeOf(name.orElse('none').kind).toEqualTypeOf<'string'>();
expectTypeOf(size.orElse(price).kind).toEqualTypeOf<'int64'>();
expectTypeOf(size.orElse(size).kind).toEqualTypeOf<'int32' | null>();
expectTypeOf(size.cast(t.decimal(5, 1)).kind).toEqualTypeOf<'decimal' | null>();
expectTypeOf(ts.plus('1s').cast(t.int64).kind).toEqualTypeOf<'int64'>();
expectTypeOf(lit(1).kind).toEqualTypeOf<'int32'>();
expectTypeOf(lit('1.5', t.decimal(3, 1)).kind).toEqualTypeOf<'decimal'>();
expectTypeOf(lit(null, t.string).kind).toEqualTypeOf<'string' | null>();
expectTypeOf(when(size.gt(1), 'big').otherwise('small').kind).toEqualTypeOf<'string'>();
expectTypeOf(when(size.gt(1), 1).when(price.gt(1), price).otherwise(null).kind).toEqualTypeOf<
  'int64' | null
>();
expectTypeOf(when(size.gt(1), 0.5).otherwise(rate).kind).toEqualTypeOf<'float32'>();
expectTypeOf(when(size.gt(1), null).otherwise(ts).kind).toEqualTypeOf<'timestamp' | null>();
expectTypeOf(price).toExtend<Expression<'int64' | null>>();
expectTypeOf(size).not.toExtend<Expression<'int32'>>();
expectTypeOf(name).not.toExtend<Expression<'boolean' | null>>();

// @ts-expect-error A string is not a number.
price.gt('100');
// @ts-expect-error Nor is a string expression.
price.add(name);
// @ts-expect-error Strings have no arithmetic.
name.add(1);
// @ts-expect-error A timestamp compares with a Date.
ts.gt(0);
// @ts-expect-error Only timestamps move by durations.
price.plus('1s');
// @ts-expect-error Only booleans combine.
price.and(true);
// @ts-expect-error Nothing equals null.
name.eq(null);
// @ts-expect-error Strings do not convert to bytes.
name.cast(t.bytes);
// @ts-expect-error Numbers have no case.
price.upper();
// @ts-expect-error An array has no keys.
name.split(',').at('a');
// @ts-expect-error A condition is a boolean.
when(price, 1);
// @ts-expect-error The branches disagree.
when(price.gt(1), 1).otherwise('none');
// @ts-expect-error The value is not of the type.
lit('1', t.int64);
