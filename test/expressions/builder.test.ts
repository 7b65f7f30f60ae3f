import { describe, expect, it } from 'vitest';
import { t } from '../../src/data/schema.js';
import { describeType, type ColumnType } from '../../src/data/types.js';
import { call, canFail, finishAverage, finishSum } from '../../src/expressions/call.js';
import { arrayOf, lit, mapOf, when } from '../../src/expressions/constructors.js';
import { describeExpr } from '../../src/expressions/describe.js';
import { Expression } from '../../src/expressions/expression.js';
import type { Kind } from '../../src/expressions/kinds.js';
import { column, type Expr } from '../../src/expressions/tree.js';
import { decimal, FLOAT32, INT32, INT64, nullable, STRING, TIMESTAMP } from './values.js';

const field = <T extends Kind>(name: string, type: ColumnType) => new Expression<T>(column(0, name, type));
const price = field<'int64'>('price', INT64);
const size = field<'int32' | null>('size', nullable(INT32));
const rate = field<'float32'>('rate', FLOAT32);
const cost = field<'decimal'>('cost', decimal(12, 2));
const wide = field<'decimal'>('wide', decimal(38, 18));
const name = field<'string' | null>('name', nullable(STRING));
const ts = field<'timestamp'>('ts', TIMESTAMP);

/** What a JavaScript user, with no compiler to object, can pass. */
const untyped = (value: unknown) => value as never;

describe('types and descriptions', () => {
  const cases: [string, string, { expr: Expr }][] = [
    [
      "concat(upper(trim(name, ' ')), '-', cast(price as string))",
      'string?',
      name.trim().upper().concat('-', price.cast(t.string)),
    ],
    ['tryCast(substring(name, 2, 3) as int32)', 'int32?', name.substring(2, 3).tryCast(t.int32)],
    ['round(cost, 1)', 'decimal(12, 1)', cost.round(1)],
    ["hour(toLocalTime(ts, '+08:00'))", 'int64', ts.toLocalTime('+08:00').extract('hour')],
    [
      "dateFormat(floorTime(addMonths(ts, size), 'day'), 'yyyy')",
      'string?',
      ts.plusMonths(size).startOf('day').format('yyyy'),
    ],
    ["element(split(name, '/'), 2)", 'string?', name.split('/').at(2)],
    ['arrayContains(arrayOf(price, 1), 2)', 'boolean', arrayOf(price, 1).includes(2)],
    ["cardinality(mapKeys(mapOf('a', price)))", 'int32', mapOf({ a: price }).keys().size()],
    ['price * 2 > 100', 'boolean', price.mul(2).gt(100)],
    ['(price + size) * (price - (size - 1))', 'int64?', price.add(size).mul(price.sub(size.sub(1)))],
    ['-(-size) / 2', 'int32?', size.neg().neg().div(2)],
    ['size + 1', 'int64?', size.add(1n)],
    ['price % size', 'int32?', price.mod(size)],
    ['price * 0.908', 'decimal(23, 3)', price.mul(0.908)],
    ['price * rate + 0.1', 'float32', price.mul(rate).add(0.1)],
    ['cost * rate', 'float64', cost.mul(rate)],
    ['cost + 1', 'decimal(13, 2)', cost.add(1)],
    ['cost * cost', 'decimal(25, 4)', cost.mul(cost)],
    ['cost / cost', 'decimal(27, 15)', cost.div(cost)],
    ['cost % -0.005', 'decimal(3, 3)', cost.mod(-0.005)],
    ['wide + wide', 'decimal(38, 17)', wide.add(wide)],
    ['wide * wide', 'decimal(38, 6)', wide.mul(wide)],
    ['wide / cost', 'decimal(38, 16)', wide.div(cost)],
    ['coalesce(size, cost)', 'decimal(12, 2)', size.orElse(cost)],
    ['cast(size as decimal(5, 1))', 'decimal(5, 1)?', size.cast(t.decimal(5, 1))],
    ["name = 'a' or name = 'o''clock'", 'boolean?', name.isIn(['a', "o'clock"])],
    ['false', 'boolean', name.isIn([])],
    ['price >= 1 and price <= 9 and not(isNull(name))', 'boolean', price.between(1, 9).and(name.isNotNull())],
    ['ts - 1500 < 1970-01-01T00:00:00.000Z', 'boolean', ts.minus('1.5s').lt(new Date(0))],
    ['ts + 60000', 'timestamp', ts.plus('1m')],
    [
      'if(price > 9, 1, if(size > 5, 2.5, null))',
      'decimal(11, 1)?',
      when(price.gt(9), 1).when(size.gt(5), 2.5).otherwise(null),
    ],
    ['if(price > 9, 0.5, rate)', 'float32', when(price.gt(9), 0.5).otherwise(rate)],
    ['-12.50', 'decimal(6, 2)', lit('-12.5', t.decimal(6, 2))],
    ['0.0000001', 'decimal(7, 7)', lit(1e-7)],
    ["x'00ff'", 'bytes', lit(Uint8Array.of(0, 255))],
    ['null', 'int64?', lit(null, t.int64)],
  ];

  it.each(cases)('%s is %s', (text, type, { expr }) => {
    expect([describeExpr(expr), describeType(expr.type)]).toEqual([text, type]);
  });

  it('gives sums and averages the types that Flink does', () => {
    const types = [INT32, FLOAT32, decimal(12, 2), decimal(20, 9)].map((of) => {
      const sum = call('widen', column(0, 'x', nullable(of)));
      return [sum, finishSum(sum, of), finishAverage(sum, price.expr, of)]
        .map(({ type }) => describeType(type))
        .join(' ');
    });
    expect(types).toEqual([
      'int128? int32? int32?',
      'float64? float32? float32?',
      'int192? decimal(38, 2)? decimal(38, 6)?',
      'int192? decimal(38, 9)? decimal(38, 9)?',
    ]);
  });

  it('knows what can fail', () => {
    const safe = [
      price.div(10),
      size.mod(3),
      rate.div(0),
      size.cast(t.int64),
      cost.gt(price),
      cost.cast(t.int64),
    ];
    const risky = [
      price.div(-1),
      price.div(size),
      price.add(1).isNull(),
      cost.cast(t.int32),
      rate.cast(t.int64),
    ];
    expect(safe.filter(({ expr }) => canFail(expr))).toEqual([]);
    expect(risky.filter(({ expr }) => !canFail(expr))).toEqual([]);
  });
});

describe('mistakes', () => {
  it.each<[string, () => unknown]>([
    [
      "Cannot compute price > '9': greater takes numbers, or values of one type, but was given int64 and string.",
      () => price.gt(untyped('9')),
    ],
    ['Cannot compute price * ts: multiply takes two numbers', () => price.mul(untyped(ts))],
    ['if takes a boolean, and two results', () => when(untyped(price), 1).otherwise(2)],
    ['Use its methods: .gt(100) for > 100', () => untyped(price) > 100],
    ['To test for it, use .isNull()', () => name.eq(untyped(null))],
    ['The value undefined is not an expression', () => price.add(untyped(undefined))],
    ['too large for a JS number to hold exactly. Write a bigint', () => price.eq(2 ** 53)],
    ['does not fit int32. For an int64, write 3000000000n', () => size.add(3e9)],
    ['does not fit int64', () => price.eq(2n ** 63n)],
    ['has more decimal places than decimal(6, 2)', () => lit(1.234, t.decimal(6, 2))],
    ['needs more than 38 digits', () => price.mul(1e-50)],
    ['is not well-formed Unicode', () => name.eq('\ud800')],
    ['is not a time in the years 0001 to 9999', () => ts.lt(new Date(NaN))],
    ['null has no type here', () => when(price.gt(1), null).otherwise(null)],
    ['cast(name as bytes): string? does not convert to that', () => name.cast(untyped(t.bytes))],
    ['cast(ts as float64): timestamp does not convert to that', () => ts.cast(untyped(t.float64))],
    ['cast takes a type from t', () => price.cast(untyped('int32'))],
    ['isIn takes an array', () => name.isIn(untyped('a'))],
    ['plus moves a timestamp, but price is int64', () => ts.plus.call(untyped(price), '1s')],
    ['The duration of plus must be a duration', () => ts.plus(untyped(1000))],
    ['There is no function "constructor"', () => call('constructor')],
  ])('%s', (message, mistake) => {
    expect(mistake).toThrow(message);
    expect(mistake).toThrow(expect.objectContaining({ code: 'INVALID_JOB' }));
  });
});
