import type { Duration } from '../../data/duration.js';
import type { LeafShape, RowShape, Shape } from '../../data/schema.js';
import type { ScalarKind } from '../../data/types.js';
import type { Condition } from '../../expressions/expression.js';
import type { Compatible } from '../../expressions/kinds.js';
import type { Columns } from '../row-reference.js';

// How the compiler follows a row's shape through the steps.

/** The columns of `S` whose shape, null aside, is among `Of`. */
export type NameOf<S, Of> = { [N in keyof S & string]: S[N] extends Of | null ? N : never }[keyof S & string];
export type ScalarName<S> = NameOf<S, ScalarKind>;
export type CollectionName<S> = NameOf<S, Exclude<LeafShape, ScalarKind>>;

/** The columns of `A`, then those of `B`. */
export type With<A, B> = {
  [N in keyof A | keyof B]: Extract<N extends keyof B ? B[N] : A[N & keyof A], Shape>;
};

/** A sink's row type has the stream's kinds, and may allow more nulls. */
export type Accepting<S> = { readonly [N in keyof S]: Accepted<S[N]> };
type Accepted<T> =
  | (T extends readonly [infer Kind, infer Element]
      ? readonly [Kind, Accepted<Element>]
      : T extends RowShape
        ? Accepting<T>
        : T)
  | null;

export type Aggregates = Record<string, { readonly result: LeafShape | null }>;
export type Results<A extends Aggregates> = { [N in keyof A]: A[N]['result'] };

export type Bounds = Record<'window_start' | 'window_end', 'timestamp'>;
export type Ranked<S> = With<S, { rank: 'int64' }>;

/** What `unnest` gives its callback for an array's element, or a map's entry. */
export type Element<C, Absent> = Columns<
  {
    it: C extends readonly ['map', infer V extends Shape]
      ? { key: 'string'; value: V }
      : C extends readonly ['array', infer E extends Shape]
        ? E
        : never;
  },
  Absent
>['it'];

export interface IdOptions {
  /** Names the step's state, so that it is found again when the job has changed. */
  readonly id?: string;
}

export interface TtlOptions extends IdOptions {
  /** How long state is kept. Default: for ever. */
  readonly ttl?: Duration;
}

/** How far before each row its aggregates reach. The row itself always counts. */
export type OverFrame =
  | { readonly rows: number | 'unbounded'; readonly range?: never }
  | { readonly range: Duration | 'unbounded'; readonly rows?: never };

export interface TopOptions<S> extends IdOptions {
  /** The columns to rank by, the first foremost. Null is the least value unless placed; ties go to the earlier row. */
  readonly orderBy: Readonly<
    Partial<Record<ScalarName<S>, `${'asc' | 'desc'}${'' | ' nulls first' | ' nulls last'}`>>
  >;
}

/** `offset` and `ttl` are for rows that have no window. */
export interface RunningTopOptions<S> extends TopOptions<S>, TtlOptions {
  /** How many of the best rows to pass over. */
  readonly offset?: number;
}

export type JoinType = 'inner' | 'left' | 'right' | 'full';

export type RegularJoinType = JoinType | 'semi' | 'anti';

export interface JoinTtlOptions {
  /** How long after its arrival a row is kept, on both sides or on each. Default: for ever. */
  readonly ttl?: Duration | { readonly left?: Duration; readonly right?: Duration };
}

export interface SetOptions extends IdOptions {
  /** Whether duplicates count, as with SQL's ALL. Otherwise each row comes once. */
  readonly all?: boolean;
}

/** The keys `K`, which are null where a grouping set lacks them, and `grouping`. */
export type GroupingKeys<S, K extends keyof S> = With<{ [N in K]: S[N] | null }, { grouping: 'int64' }>;

export interface JoinOptions<
  L extends RowShape,
  R extends RowShape,
  T,
  RightName = keyof R,
> extends IdOptions {
  /** Left columns, each with the right column that it must equal. Null equals nothing. */
  readonly on: { readonly [N in ScalarName<L>]?: NameOf<R, Compatible<L[N]>> & RightName };
  /** Default: `'inner'`. */
  readonly type?: T;
  /** What else a pair must satisfy to be a match. */
  readonly where?: (left: Columns<L>, right: Columns<R>) => Condition;
}

/** A semi or an anti join gives left rows as they are. */
export type JoinResult<L extends RowShape, R extends RowShape, T> = T extends 'semi' | 'anti'
  ? L
  : Joined<L, R, T>;

export type Joined<L extends RowShape, R extends RowShape, T> = With<
  { left: L | (T extends 'right' | 'full' ? null : never) },
  { right: R | (T extends 'left' | 'full' ? null : never) }
>;

export interface KernelOptions extends IdOptions {
  /** Gives each input partition a state of its own. Otherwise rows without a key share one. */
  readonly per?: 'partition';
}

/**
 * `unknown` if rows of shape `S` have the columns `I`. Otherwise a type that no kernel has, so that the call does not
 * compile.
 */
export type Feeding<S, I> = S extends I ? unknown : { readonly needsColumns: I };

export type NumberName<S> = NameOf<S, 'int32' | 'int64' | 'float32' | 'float64'>;

export interface FrameOptions<N> extends IdOptions {
  /** How many rows a frame has. */
  readonly size: number;
  /** How many rows after the last frame the next begins. Default: `size`. */
  readonly hop?: number;
  /** The columns to gather. Default: all integers and floats that are no keys. */
  readonly of?: readonly N[];
}

/** The columns `N` have become arrays. */
export type Framed<S, N> = { [C in keyof S]: Extract<C extends N ? readonly ['array', S[C]] : S[C], Shape> };
