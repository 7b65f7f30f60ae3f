import { parseDuration, type Duration } from '../data/duration.js';
import { GStreamError } from '../data/errors.js';
import { Type, type ArrayShape, type MapShape, type RowShape } from '../data/schema.js';
import { describeType, plain, type ColumnType, isCollection, type LeafType } from '../data/types.js';
import type { CALENDAR_FIELDS } from '../scalars/calendar.js';
import { call, cast, tryCast } from './call.js';
import { describeExpr } from './describe.js';
import type { TimeUnit } from './functions/time.js';
import type {
  CastTarget,
  Common,
  Compatible,
  JsValueOf,
  Kind,
  LiteralKind,
  Mixed,
  NullOf,
  NumericKind,
  Remainder,
  IntegerKind,
} from './kinds.js';
import { literalBeside } from './literals.js';
import { literal, type Expr } from './tree.js';
import { commonType } from './type-rules.js';

/** An expression as an argument. Matching on the kind alone keeps compile errors short. */
export interface OfKind<T> {
  readonly kind: T;
}

/** What can stand beside an expression of kind `T`. */
export type Operand<T> = OfKind<Compatible<T> | null> | JsValueOf<T>;
export type KindOf<O, Other> = O extends OfKind<infer K> ? K : LiteralKind<O, Exclude<Other, null>>;
export type Condition = OfKind<'boolean' | null>;

type Time = 'timestamp' | null;
type Numeric = NumericKind | null;
type Text = 'string' | null;
type Collection<E> = ArrayShape<E> | MapShape<E> | null;
type TextOperand = OfKind<Text> | string;
type Count = OfKind<IntegerKind | null> | number;

/** An expression of kind `K`, which is nullable if the kind `T` or one of the operands `O` is. */
type Giving<K, T, O = never> = Expression<
  Extract<K | NullOf<T | (O extends OfKind<infer N> ? N : never)>, Kind>
>;
type ElementOf<T> = T extends readonly [string, infer E] ? E : never;
type Arithmetic<T, O> = Expression<Mixed<T, KindOf<O, T>>>;
type Test<T, O> = Expression<'boolean' | NullOf<T | (O extends OfKind<infer K> ? K : never)>>;

/** A value computed from each row. Its methods compute nothing: they describe what the engine will do. */
export class Expression<T extends Kind> {
  /** Carries the kind for the compiler; never set. */
  declare readonly kind: T;
  /** @internal */
  readonly expr: Expr;

  /** @internal */
  constructor(expr: Expr) {
    this.expr = expr;
  }

  add<const O extends Operand<NumericKind>>(this: OfKind<Numeric>, other: O): Arithmetic<T, O> {
    return apply('add', this, other);
  }

  sub<const O extends Operand<NumericKind>>(this: OfKind<Numeric>, other: O): Arithmetic<T, O> {
    return apply('subtract', this, other);
  }

  mul<const O extends Operand<NumericKind>>(this: OfKind<Numeric>, other: O): Arithmetic<T, O> {
    return apply('multiply', this, other);
  }

  /** Of two integers, an integer, rounded toward zero. */
  div<const O extends Operand<NumericKind>>(this: OfKind<Numeric>, other: O): Arithmetic<T, O> {
    return apply('divide', this, other);
  }

  /** The remainder, with the sign of this value. */
  mod<const O extends Operand<NumericKind>>(
    this: OfKind<Numeric>,
    other: O,
  ): Expression<Remainder<T, KindOf<O, T>>> {
    return apply('modulo', this, other);
  }

  neg(this: OfKind<Numeric>): Expression<T> {
    return apply('negate', this);
  }

  abs(this: OfKind<Numeric>): Expression<T> {
    return apply('abs', this);
  }

  eq<O extends Operand<T>>(other: O): Test<T, O> {
    return apply('equal', this, other);
  }

  ne<O extends Operand<T>>(other: O): Test<T, O> {
    return apply('notEqual', this, other);
  }

  lt<O extends Operand<T>>(other: O): Test<T, O> {
    return apply('less', this, other);
  }

  le<O extends Operand<T>>(other: O): Test<T, O> {
    return apply('lessOrEqual', this, other);
  }

  gt<O extends Operand<T>>(other: O): Test<T, O> {
    return apply('greater', this, other);
  }

  ge<O extends Operand<T>>(other: O): Test<T, O> {
    return apply('greaterOrEqual', this, other);
  }

  /** Both ends are included. */
  between<L extends Operand<T>, H extends Operand<T>>(low: L, high: H): Test<T, L | H> {
    return apply('and', this.ge(low), this.le(high));
  }

  isIn<O extends Operand<T>>(values: readonly O[]): Test<T, O> {
    if (!Array.isArray(values))
      throw new GStreamError('INVALID_JOB', "isIn takes an array, as in isIn(['a', 'b']).");
    return new Expression(anyIsTrue(values.map((value) => apply('equal', this, value).expr)));
  }

  /** `other` is not evaluated where this is false. */
  and<O extends Operand<'boolean'>>(this: Condition, other: O): Test<T, O> {
    return apply('and', this, other);
  }

  /** `other` is not evaluated where this is true. */
  or<O extends Operand<'boolean'>>(this: Condition, other: O): Test<T, O> {
    return apply('or', this, other);
  }

  not(this: Condition): Expression<T> {
    return apply('not', this);
  }

  isNull(): Expression<'boolean'> {
    return apply('isNull', this);
  }

  isNotNull(): Expression<'boolean'> {
    return this.isNull().not();
  }

  /** This value, or `other` where it is null. */
  orElse<const O extends Operand<T>>(
    other: O,
  ): Expression<Extract<Common<T, KindOf<O, T>> | (NullOf<T> & NullOf<KindOf<O, T>>), Kind>> {
    return apply('coalesce', this, other);
  }

  /** A value that the type cannot hold fails the row. A null stays null. */
  cast<K extends CastTarget<T>>(type: Type<K>): Expression<Extract<K | NullOf<T>, Kind>> {
    return new Expression(cast(this.expr, scalarTypeOf(type, 'cast')));
  }

  /** Like `cast`, but null where that would fail the row. */
  tryCast<K extends CastTarget<T>>(type: Type<K>): Expression<Extract<K | null, Kind>> {
    return new Expression(tryCast(this.expr, scalarTypeOf(type, 'tryCast')));
  }

  /** The timestamp, later by a duration. */
  plus(this: OfKind<Time>, duration: Duration): Expression<T> {
    return moved('plus', this, duration);
  }

  /** The timestamp, earlier by a duration. */
  minus(this: OfKind<Time>, duration: Duration): Expression<T> {
    return moved('minus', this, duration);
  }

  // The methods below each suit one kind of value, `S`. Positions count characters, or elements, from 1.

  /** To a number of decimal places, which may be negative. Halves round away from zero. */
  round<S extends Numeric>(this: OfKind<S>, places = 0): Expression<S> {
    return chain(this, 'round', places);
  }

  floor<S extends Numeric>(this: OfKind<S>): Expression<S> {
    return chain(this, 'floor');
  }

  ceil<S extends Numeric>(this: OfKind<S>): Expression<S> {
    return chain(this, 'ceil');
  }

  sqrt<S extends Numeric>(this: OfKind<S>): Giving<'float64', S> {
    return chain(this, 'sqrt');
  }

  /** The number of code points. */
  charLength<S extends Text>(this: OfKind<S>): Giving<'int32', S> {
    return chain(this, 'charLength');
  }

  upper<S extends Text>(this: OfKind<S>): Expression<S> {
    return chain(this, 'upper');
  }

  lower<S extends Text>(this: OfKind<S>): Expression<S> {
    return chain(this, 'lower');
  }

  /** Without any of `characters` at either end. */
  trim<S extends Text>(this: OfKind<S>, characters = ' '): Expression<S> {
    return chain(this, 'trim', characters);
  }

  concat<S extends Text, O extends TextOperand[]>(
    this: OfKind<S>,
    ...others: O
  ): Giving<'string', S, O[number]> {
    return chain(this, 'concat', ...others);
  }

  /** As in SQL: the first character is number 1, the last is -1, and a negative length gives null. */
  substring<S extends Text, F extends Count, L extends Count = number>(
    this: OfKind<S>,
    from: F,
    length?: L,
  ): Giving<'string' | (L extends number ? never : null), S, F> {
    return chain(this, 'substring', from, ...(length === undefined ? [] : [length]));
  }

  replaceAll<S extends Text, O extends TextOperand, R extends TextOperand>(
    this: OfKind<S>,
    search: O,
    replacement: R,
  ): Giving<'string', S, O | R> {
    return chain(this, 'replace', search, replacement);
  }

  split<S extends Text>(this: OfKind<S>, separator: string): Giving<ArrayShape<'string'>, S> {
    return chain(this, 'split', separator);
  }

  startsWith<S extends Text, O extends TextOperand>(this: OfKind<S>, prefix: O): Giving<'boolean', S, O> {
    return chain(this, 'startsWith', prefix);
  }

  endsWith<S extends Text, O extends TextOperand>(this: OfKind<S>, suffix: O): Giving<'boolean', S, O> {
    return chain(this, 'endsWith', suffix);
  }

  /** `%` stands for any characters, and `_` for one. */
  like<S extends Text>(this: OfKind<S>, pattern: string, escape?: string): Giving<'boolean', S> {
    return chain(this, 'like', pattern, ...(escape === undefined ? [] : [escape]));
  }

  /** Whether a regular expression, in Java's syntax, matches anywhere. Runs on the host. */
  regexp<S extends Text>(this: OfKind<S>, pattern: string): Giving<'boolean', S> {
    return chain(this, 'regexp', pattern);
  }

  /** A group of the first match, or null. Runs on the host. */
  regexpExtract(this: OfKind<Text>, pattern: string, group = 0): Expression<Text> {
    return chain(this, 'regexpExtract', pattern, group);
  }

  /** The scalar at a path such as `$.items[0].name`, or null. Runs on the host. */
  jsonValue(this: OfKind<Text>, path: string): Expression<Text> {
    return chain(this, 'jsonValue', path);
  }

  /** HMAC-SHA-256 in hexadecimal, under the key in a variable. Equal values stay equal, and are not sensitive. */
  pseudonymize<S extends Text | IntegerKind | 'bytes'>(
    this: OfKind<S>,
    keyVariable: string,
  ): Giving<'string', S> {
    return chain(this, 'pseudonymize', keyVariable);
  }

  /** Four stars, then up to four of the value's last characters. The result is not sensitive. */
  mask<S extends Text | IntegerKind>(this: OfKind<S>, shown: 0 | 1 | 2 | 3 | 4 = 0): Giving<'string', S> {
    return chain(this, 'mask', shown);
  }

  /** A field of the timestamp, in UTC. */
  extract<S extends Time>(this: OfKind<S>, field: (typeof CALENDAR_FIELDS)[number]): Giving<'int64', S> {
    return chain(this, field);
  }

  /** The start of its year, day, hour and so on, in UTC. Weeks start on Sunday. */
  startOf<S extends Time>(this: OfKind<S>, unit: TimeUnit): Expression<S> {
    return chain(this, 'floorTime', unit);
  }

  /** A day that the month lacks becomes its last. */
  plusMonths<S extends Time, O extends Count>(this: OfKind<S>, months: O): Giving<'timestamp', S, O> {
    return chain(this, 'addMonths', months);
  }

  /** What a clock in the zone shows, as if that were UTC: for `extract`, `startOf` and `format`. */
  toLocalTime<S extends Time>(this: OfKind<S>, timeZone: string): Expression<S> {
    return chain(this, 'toLocalTime', timeZone);
  }

  /** By a pattern of Java's, such as `yyyy-MM-dd HH:mm`. */
  format<S extends Time>(this: OfKind<S>, pattern: string): Giving<'string', S> {
    return chain(this, 'dateFormat', pattern);
  }

  /** An element of an array or a value of a map, or one field of that if it is a row. Null if there is none. */
  at<E extends Kind>(this: OfKind<ArrayShape<E> | null>, index: Count): Expression<E | null>;
  at<E extends Kind>(this: OfKind<MapShape<E> | null>, key: TextOperand): Expression<E | null>;
  at<E extends RowShape, F extends keyof E>(
    this: OfKind<Collection<E | null>>,
    where: Count | TextOperand,
    field: F,
  ): Giving<E[F], null>;
  at(...path: unknown[]): unknown {
    return chain(this, 'element', ...path);
  }

  size<S extends Collection<unknown>>(this: OfKind<S>): Giving<'int32', S> {
    return chain(this, 'cardinality');
  }

  includes<S extends ArrayShape<unknown> | null>(
    this: OfKind<S>,
    value: Operand<ElementOf<S>>,
  ): Giving<'boolean', S> {
    return chain(this, 'arrayContains', value);
  }

  keys<S extends MapShape<unknown> | null>(this: OfKind<S>): Giving<ArrayShape<'string'>, S> {
    return chain(this, 'mapKeys');
  }

  values<S extends MapShape<unknown> | null>(this: OfKind<S>): Giving<ArrayShape<ElementOf<S>>, S> {
    return chain(this, 'mapValues');
  }

  /** Nulls are left out, unless `nullText` stands for them. */
  join<S extends ArrayShape<Text> | null>(
    this: OfKind<S>,
    separator: string,
    nullText?: string,
  ): Giving<'string', S> {
    return chain(this, 'arrayJoin', separator, ...(nullText === undefined ? [] : [nullText]));
  }

  /** @internal */
  [Symbol.toPrimitive](): never {
    throw new GStreamError(
      'INVALID_JOB',
      `${describeExpr(this.expr)} is an expression that the engine evaluates for each row, so JavaScript's operators cannot use it. Use its methods: .gt(100) for > 100, .add(1) for + 1.`,
    );
  }
}

function apply<T extends Kind>(name: string, ...operands: unknown[]): Expression<T> {
  if (operands.includes(null)) {
    throw new GStreamError(
      'INVALID_JOB',
      `null cannot be an operand of ${name}. To test for it, use .isNull().`,
    );
  }
  return new Expression(call(name, ...toExprs(operands)));
}

/** Unlike `apply`, it does not give JS values the type of the expression that the method was called on. */
function chain<R>(first: unknown, name: string, ...operands: unknown[]): R {
  const { expr } = first as Expression<Kind>;
  const { type } = expr;
  const beside =
    name === 'arrayContains' && isCollection(type) && type.element.kind !== 'row' ? type.element : undefined;
  const rest = operands.map((operand) =>
    operand instanceof Expression ? operand.expr : literalBeside(operand, beside),
  );
  return new Expression(call(name, expr, ...rest)) as R;
}

/** A balanced tree, so that a long list does not make a deep one. */
function anyIsTrue(tests: readonly Expr[]): Expr {
  if (tests.length <= 1) return tests[0] ?? literal(false, plain('boolean'));
  const half = Math.ceil(tests.length / 2);
  return call('or', anyIsTrue(tests.slice(0, half)), anyIsTrue(tests.slice(half)));
}

function moved<T extends Kind>(method: 'plus' | 'minus', time: unknown, duration: Duration): Expression<T> {
  const [expr] = toExprs([time]);
  if (expr.type.kind !== 'timestamp') {
    throw new GStreamError(
      'INVALID_JOB',
      `${method} moves a timestamp, but ${describeExpr(expr)} is ${describeType(expr.type)}. For numbers, use .add and .sub.`,
    );
  }
  return apply(
    method === 'plus' ? 'add' : 'subtract',
    time,
    BigInt(parseDuration(duration, `The duration of ${method}`)),
  );
}

/** Expressions as they are, and JS values as literals that suit them. */
export function toExprs(operands: readonly unknown[]): Expr[] {
  const types = operands.flatMap((operand) => (operand instanceof Expression ? [operand.expr.type] : []));
  const beside = types.reduce<ColumnType | undefined>((a, b) => (a && commonType(a, b)) ?? b, undefined);
  const exprs = operands.map((operand) => {
    if (operand instanceof Expression) return operand.expr;
    return operand === null ? undefined : literalBeside(operand, beside);
  });
  return exprs.map((expr) => expr ?? literalBeside(null, exprs.find((other) => other !== undefined)?.type));
}

export function scalarTypeOf(type: unknown, method: string): LeafType {
  if (type instanceof Type && type.definition.kind !== 'row') return type.definition;
  throw new GStreamError(
    'INVALID_JOB',
    `${method} takes a type from t, such as t.int64 or t.decimal(12, 2), and not a row.`,
  );
}
