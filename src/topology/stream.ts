import type { Duration } from '../data/duration.js';
import type { LeafShape, RowShape, Type } from '../data/schema.js';
import type { Condition, OfKind } from '../expressions/expression.js';
import { cube, rollup } from '../operators/aggregate/grouping-sets.js';
import type { Plain, PlainInput } from '../operators/host/plain-types.js';
import type { Kernel } from '../operators/kernel/kernel.js';
import type { SessionSpec, WindowSpec } from '../operators/window/window-spec.js';
import { invalidJob } from './invalid-job.js';
import type { LookupTable } from './lookup-join.js';
import type { Columns, Selection, ShapeOf } from './row-reference.js';
import {
  aggregateOver,
  aggregateRunning,
  aggregateWindows,
  checkCount,
  keyedBy,
  type Keyed,
} from './steps/aggregation.js';
import { groupedBySets } from './steps/grouping-sets.js';
import {
  lookUpRows,
  mapRows,
  processRows,
  type LookupOptions,
  type MapOptions,
  type ProcessOptions,
} from './steps/host.js';
import { enrichFrom, joinInterval, joinRegular, joinWindows } from './steps/joining.js';
import { applyToEachWindow, applyToRows, frameRows } from './steps/kernels.js';
import type { Lagged, LagOptions, MatchOptions, VariablesOf } from './steps/pattern-types.js';
import { lagColumns, matchPattern } from './steps/patterns.js';
import { filterRows, selectColumns, unionOf, type Place } from './steps/place.js';
import { keepOne, sortRows, topRows } from './steps/ranking.js';
import { combineSets, distinctRows } from './steps/set-operations.js';
import { writeTo, type HeadersName, type SinkOf, type SinkOptions } from './steps/sink.js';
import type * as T from './steps/types.js';
import { unnestColumn } from './steps/unnesting.js';
import type { WindowFunction } from './steps/whole-window.js';
import { attachWindows, checkWindow, lateRows } from './steps/windows.js';

// These classes only carry types and documentation. What each step does is in steps/.
// They share a file because each returns the others, and files may not import each other in a circle.
// Each `apply` has window functions first: they infer their input from the first overload that is tried.

type Selected<R> = Stream<Extract<ShapeOf<R>, RowShape>>;
type Windowed<S> = T.With<S, T.Bounds>;

/** Rows of shape `S`. Callbacks run once, while the job is built, and describe work for the GPU. */
export class Stream<S extends RowShape> {
  /** Carries the shape for the compiler; never set. */
  declare readonly shape: S;
  /** @internal */
  private readonly place: Place;

  /** @internal */
  constructor(place: Place) {
    this.place = place;
  }

  /** The rows where the condition is true; false and null drop the row. */
  filter(condition: (row: Columns<S>) => Condition): Stream<S> {
    return new Stream(filterRows(this.place, condition));
  }

  /** New columns for each row. A row keeps its event time whether or not that column is selected. */
  select<R extends Selection>(selection: (row: Columns<S>) => R): Selected<R> {
    return new Stream(selectColumns(this.place, selection));
  }

  /** A row for each element of an array, or `{ key, value }` of a map. `keepEmpty` gives a null for none. */
  unnest<N extends T.CollectionName<S>, R extends Selection, KeepEmpty extends boolean = false>(
    column: N,
    selection: (row: Columns<S>, element: T.Element<S[N], KeepEmpty extends true ? null : never>) => R,
    options: { readonly keepEmpty?: KeepEmpty } = {},
  ): Selected<R> {
    return new Stream(unnestColumn(this.place, column, selection, options));
  }

  /** Calls a TypeScript function for each row, on the host. If it throws, that row is a bad record. */
  map<R extends RowShape>(
    output: Type<R>,
    map: (row: Plain<S>) => PlainInput<NoInfer<R>>,
    options: MapOptions = {},
  ): Stream<R> {
    return new Stream(mapRows(this.place, 'map', output, map, options));
  }

  /** Like `map`, with any number of results for each row. */
  flatMap<R extends RowShape>(
    output: Type<R>,
    map: (row: Plain<S>) => Iterable<PlainInput<NoInfer<R>>>,
    options: MapOptions = {},
  ): Stream<R> {
    return new Stream(mapRows(this.place, 'flatMap', output, map, options));
  }

  /** Like `map`, with an async function that is retried. Null drops the row. Rows keep their order. */
  lookup<R extends RowShape>(
    output: Type<R>,
    fetch: (row: Plain<S>, signal: AbortSignal) => Promise<PlainInput<NoInfer<R>> | null>,
    options: LookupOptions = {},
  ): Stream<R> {
    return new Stream(lookUpRows(this.place, output, fetch, options));
  }

  /** Like a window's `apply`, for all the rows of an input that ends. */
  apply<R extends RowShape>(
    work: WindowFunction<S, R>,
    options?: T.IdOptions,
  ): Stream<T.With<Pick<S, never>, R>>;
  /** Runs a kernel. Each result is its row, with the kernel's outputs set. */
  apply<I extends RowShape, O extends RowShape>(
    kernel: Kernel<I, O> & T.Feeding<S, I>,
    options?: T.KernelOptions,
  ): Stream<T.With<S, O>>;
  apply(work: unknown, options: T.KernelOptions = {}): unknown {
    return new Stream(applyToRows({ place: this.place, keys: [] }, work, options));
  }

  /** The rows of all these streams, which have the same columns. */
  union(...others: [Stream<S>, ...Stream<S>[]]): Stream<S> {
    return new Stream(
      unionOf(
        this.place,
        others.map((other) => Stream.placeOf(other, 'union')),
      ),
    );
  }

  /** Each different row once. Nulls are equal. The result updates. */
  distinct(options: T.TtlOptions = {}): Stream<S> {
    return new Stream(distinctRows(this.place, options));
  }

  /** The rows that the other stream has too. Nulls are equal. The result updates. */
  intersect(other: Stream<S>, options: T.SetOptions = {}): Stream<S> {
    return new Stream(combineSets('intersect', [this.place, Stream.placeOf(other, 'intersect')], options));
  }

  /** The rows that the other stream lacks. Nulls are equal. The result updates. */
  except(other: Stream<S>, options: T.SetOptions = {}): Stream<S> {
    return new Stream(combineSets('except', [this.place, Stream.placeOf(other, 'except')], options));
  }

  /** Aggregates by each of these lists of keys at once. */
  groupingSets<K extends T.ScalarName<S>>(
    sets: readonly (readonly K[])[],
  ): GroupingSets<S, T.GroupingKeys<S, K>> {
    return new GroupingSets(groupedBySets(this.place, sets, 'groupingSets'));
  }

  /** The grouping sets of all the keys, then of all but the last, and so on down to none. */
  rollup<K extends T.ScalarName<S>>(...keys: [K, ...K[]]): GroupingSets<S, T.GroupingKeys<S, K>> {
    return new GroupingSets(groupedBySets(this.place, rollup(keys), 'rollup'));
  }

  /** The grouping sets of every subset of the keys. */
  cube<K extends T.ScalarName<S>>(...keys: [K, ...K[]]): GroupingSets<S, T.GroupingKeys<S, K>> {
    return new GroupingSets(groupedBySets(this.place, cube(keys), 'cube'));
  }

  keyBy<K extends T.ScalarName<S>>(...keys: [K, ...K[]]): KeyedStream<S, K> {
    return new KeyedStream(keyedBy(this.place, keys));
  }

  /** Windows over all rows, with no key. */
  window(spec: WindowSpec): FixedWindows<S, never>;
  window(spec: WindowSpec | SessionSpec): Windows<S, never>;
  window(spec: WindowSpec | SessionSpec): Windows<S, never> {
    return this.whole().window(spec);
  }

  /** Running aggregates over all rows: one row, which each result replaces. */
  aggregate<A extends T.Aggregates>(
    aggregation: (row: Columns<S>) => A,
    options?: T.TtlOptions,
  ): Stream<T.With<Pick<S, never>, T.Results<A>>> {
    return this.whole().aggregate(aggregation, options);
  }

  /** The first `limit` rows so far, which update, with their `rank` from 1. Of windows' results, each window's. */
  top(limit: number, options: T.RunningTopOptions<S>): Stream<T.Ranked<S>> {
    return this.whole().top(limit, options);
  }

  /** The rows whose time is before the watermark: those that a step which depends on order drops. */
  late(): Stream<S> {
    return new Stream(lateRows(this.place));
  }

  /** Pairs of rows in the same window. Each side gains `window_start` and `window_end`. */
  windowJoin<R extends RowShape, J extends T.RegularJoinType = 'inner'>(
    right: Stream<R>,
    options: T.JoinOptions<Windowed<S>, Windowed<R>, J> & { readonly window: WindowSpec },
  ): Stream<T.JoinResult<Windowed<S>, Windowed<R>, J>>;
  /** Pairs of windows' results that are for the same window. */
  windowJoin<R extends RowShape, J extends T.RegularJoinType = 'inner'>(
    right: Stream<R>,
    options: T.JoinOptions<S, R, J>,
  ): Stream<T.JoinResult<S, R, J>>;
  windowJoin(right: unknown, options: Parameters<typeof joinWindows>[2]): unknown {
    return new Stream(joinWindows(this.place, Stream.placeOf(right, 'windowJoin'), options));
  }

  /** Pairs in which the right row's time less the left's is `between` two bounds, both included. */
  intervalJoin<R extends RowShape, J extends T.JoinType = 'inner'>(
    right: Stream<R>,
    options: T.JoinOptions<S, R, J> & { readonly between: readonly [Duration, Duration] },
  ): Stream<T.Joined<S, R, J>> {
    return new Stream(joinInterval(this.place, Stream.placeOf(right, 'intervalJoin'), options));
  }

  /** All pairs, whatever their times, or with `semi` and `anti` the rows that have a match or none. Results have no time. */
  join<R extends RowShape, J extends T.RegularJoinType = 'inner'>(
    right: Stream<R>,
    options: T.JoinOptions<S, R, J> & T.JoinTtlOptions,
  ): Stream<T.JoinResult<S, R, J>> {
    return new Stream(joinRegular(this.place, Stream.placeOf(right, 'join'), options));
  }

  /** Each row with the table's row for its key: the version at the row's event time, or the latest. */
  enrich<R extends RowShape, K extends string, J extends 'inner' | 'left' = 'inner'>(
    table: Table<R, K>,
    options: T.JoinOptions<S, R, J, NoInfer<K>> & { readonly asOf: 'eventTime' | 'latest' },
  ): Stream<T.Joined<S, R, J>> {
    if (!(table instanceof Table))
      throw invalidJob("enrich() takes a table: env.table(source, { key: ['id'] }).");
    return new Stream(enrichFrom(this.place, table, options));
  }

  /** On Kafka, rows that replace each other have the columns that tell them apart as the key, unless it is given. */
  to<H extends HeadersName<S> = never, O extends T.ScalarName<S> = never>(
    sink: SinkOf<S, NoInfer<H | O>>,
    options: SinkOptions<S, H, O> = {},
  ): void {
    writeTo(this.place, sink, options);
  }

  /** @internal */
  private whole(): KeyedStream<S, never> {
    return new KeyedStream({ place: this.place, keys: [] });
  }

  /** @internal */
  private static placeOf(stream: unknown, method: string): Place {
    if (stream instanceof Stream) return stream.place;
    const hint = stream instanceof Table ? ' Use enrich() with a table.' : '';
    throw invalidJob(`${method}() takes a stream, without keyBy() or window().${hint}`);
  }
}

/** The newest row for each value of the columns `K`. */
export class Table<S extends RowShape, K extends string> {
  /** Carries the shape for the compiler; never set. */
  declare readonly shape: { readonly row: S; readonly key: K };
  /** @internal */
  readonly place: Place | LookupTable;
  /** @internal */
  readonly key: readonly K[];
  /** @internal */
  private stream: Stream<S> | undefined;

  /** @internal */
  constructor(place: Place | LookupTable, key: readonly K[]) {
    this.place = place;
    this.key = key;
  }

  /** The table's rows as an updating stream, to filter, aggregate, join or write. */
  changes(): Stream<S> {
    if (!('plan' in this.place))
      throw invalidJob(
        'A table in a database can only be looked up. For its changes, read a topic of Debezium.',
      );
    const { plan, node } = this.place;
    return (this.stream ??= new Stream({ plan, node: plan.changesOf(node) }));
  }
}

/** A stream whose steps see each key's rows apart from the others'. */
export class KeyedStream<S extends RowShape, K extends keyof S & string> {
  /** @internal */
  private readonly keyed: Keyed;

  /** @internal */
  constructor(keyed: Keyed) {
    this.keyed = keyed;
  }

  window(spec: WindowSpec): FixedWindows<S, K>;
  window(spec: WindowSpec | SessionSpec): Windows<S, K>;
  window(spec: WindowSpec | SessionSpec): Windows<S, K> {
    checkWindow(this.keyed.place, spec);
    return new FixedWindows(this.keyed, spec);
  }

  /** Windows of `size` rows each, in order of time. */
  countWindow(size: number): Windows<S, K> {
    return new Windows(this.keyed, checkCount(size, 1, "A count window's size"));
  }

  /** Running aggregates: the keys, then the aggregates. Each result replaces its key's last. */
  aggregate<A extends T.Aggregates>(
    aggregation: (row: Columns<S>) => A,
    options: T.TtlOptions = {},
  ): Stream<T.With<Pick<S, K>, T.Results<A>>> {
    return new Stream(aggregateRunning(this.keyed, aggregation, options));
  }

  /** Each row, with aggregates over itself and the rows of its key that come before it. */
  over<A extends T.Aggregates>(
    frame: T.OverFrame,
    aggregation: (row: Columns<S>) => A,
    options: T.IdOptions = {},
  ): Stream<T.With<S, T.Results<A>>> {
    return new Stream(aggregateOver(this.keyed, frame, aggregation, options));
  }

  /** Each row, with values from its key's row before it. They are null for a row that has none before it. */
  lag<R extends Record<string, OfKind<LeafShape | null>>>(
    selection: (row: Columns<S>) => R,
    options: LagOptions = {},
  ): Stream<T.With<S, Lagged<R>>> {
    return new Stream(lagColumns(this.keyed, selection, options));
  }

  /** A row for each run of a key's rows that matches a pattern such as `'start down+ up'`: the keys, then the measures. */
  match<const P extends string, R extends Selection>(
    pattern: P,
    options: MatchOptions<S, VariablesOf<P>, R>,
  ): Stream<T.With<Pick<S, K>, ShapeOf<R>>>;
  match(pattern: unknown, options: unknown): unknown {
    return new Stream(matchPattern(this.keyed, pattern, options as Parameters<typeof matchPattern>[2]));
  }

  /** Each key's first `limit` rows so far, which update, with their `rank` from 1. Of windows' results, each window's. */
  top(limit: number, options: T.RunningTopOptions<S>): Stream<T.Ranked<S>> {
    return new Stream(topRows(this.keyed, limit, options));
  }

  /** Calls TypeScript functions, on the host, for each key's rows and timers in order of time, with its state. */
  process<State extends RowShape, R extends RowShape>(
    options: ProcessOptions<S, Pick<S, K>, State, R>,
  ): Stream<R> {
    return new Stream(processRows(this.keyed, options));
  }

  /** Like a window's `apply`, for all of each key's rows in an input that ends. */
  apply<R extends RowShape>(work: WindowFunction<S, R>, options?: T.IdOptions): Stream<T.With<Pick<S, K>, R>>;
  /** Runs a kernel over each key's rows in order of time, with a state and a history for each key. */
  apply<I extends RowShape, O extends RowShape>(
    kernel: Kernel<I, O> & T.Feeding<S, I>,
    options?: T.IdOptions,
  ): Stream<T.With<S, O>>;
  apply(work: unknown, options: T.IdOptions = {}): unknown {
    return new Stream(applyToRows(this.keyed, work, options));
  }

  /** Each key's `size`th row and every `hop`th after it, with its numbers as arrays of the last `size` values. */
  frames<
    N extends Exclude<T.NumberName<S> | T.NameOf<S, 'boolean' | 'timestamp'>, K> = Exclude<
      T.NumberName<S>,
      K
    >,
  >(options: T.FrameOptions<N>): Stream<T.Framed<S, N>> {
    return new Stream(frameRows(this.keyed, options));
  }

  /** Each key's earliest row. */
  keepFirst(options: T.TtlOptions = {}): Stream<S> {
    return new Stream(keepOne(this.keyed, 'first', options));
  }

  /** Each key's latest row so far. Each result replaces its key's last. */
  keepLast(options: T.TtlOptions = {}): Stream<S> {
    return new Stream(keepOne(this.keyed, 'last', options));
  }
}

/**
 * Rows that are aggregated by several sets of keys. A result has the columns `Keys`: every set's keys, null where
 * its own set lacks them, and `grouping`, in which those have their bits set, the first key's highest.
 */
export class GroupingSets<S extends RowShape, Keys> {
  /** @internal */
  private readonly keyed: Keyed;
  /** @internal */
  private readonly spec: WindowSpec | SessionSpec | undefined;

  /** @internal */
  constructor(keyed: Keyed, spec?: WindowSpec | SessionSpec) {
    this.keyed = keyed;
    this.spec = spec;
  }

  window(spec: WindowSpec | SessionSpec): Pick<GroupingSets<S, Keys & T.Bounds>, 'aggregate'> {
    checkWindow(this.keyed.place, spec);
    return new GroupingSets(this.keyed, spec);
  }

  /** Running aggregates, or after `window` one row for each group and window. */
  aggregate<A extends T.Aggregates>(
    aggregation: (row: Columns<S>) => A,
    options: T.TtlOptions = {},
  ): Stream<T.With<Keys, T.Results<A>>> {
    const { keyed, spec } = this;
    return new Stream(
      spec
        ? aggregateWindows(keyed, spec, aggregation, options)
        : aggregateRunning(keyed, aggregation, options),
    );
  }
}

export class Windows<S extends RowShape, K extends keyof S & string> {
  /** @internal */
  protected readonly keyed: Keyed;
  /** @internal A number of rows, for count windows. */
  protected readonly spec: WindowSpec | SessionSpec | number;

  /** @internal */
  constructor(keyed: Keyed, spec: WindowSpec | SessionSpec | number) {
    this.keyed = keyed;
    this.spec = spec;
  }

  /** One row per key and window, when it closes: the keys, `window_start`, `window_end`, then the aggregates. */
  aggregate<A extends T.Aggregates>(
    aggregation: (row: Columns<S>) => A,
    options: T.IdOptions = {},
  ): Stream<T.With<Pick<S, K> & T.Bounds, T.Results<A>>> {
    return new Stream(aggregateWindows(this.keyed, this.spec, aggregation, options));
  }

  /** The rows that came too late to count in any of these windows. */
  late(): Stream<S> {
    return new Stream(lateRows(this.keyed.place, typeof this.spec === 'number' ? undefined : this.spec));
  }
}

export class FixedWindows<S extends RowShape, K extends keyof S & string> extends Windows<S, K> {
  /** Hands all the rows of each key and window to a function: the keys, `window_start`, `window_end`, then its columns. */
  apply<R extends RowShape>(
    work: WindowFunction<S, R>,
    options?: T.IdOptions,
  ): Stream<T.With<Pick<S, K> & T.Bounds, R>>;
  /** Runs a kernel with each key's window as one batch. Its rows gain `window_start` and `window_end`. */
  apply<I extends RowShape, O extends RowShape>(
    kernel: Kernel<I, O> & T.Feeding<S, I>,
    options?: T.IdOptions,
  ): Stream<T.With<Windowed<S>, O>>;
  apply(work: unknown, options: T.IdOptions = {}): unknown {
    return new Stream(applyToEachWindow(this.keyed, this.spec, work, options));
  }

  /** All the rows of each key and window in order, with `window_start`, `window_end` and their `rank` from 1. */
  sort(options: T.TopOptions<S>): Stream<T.Ranked<Windowed<S>>> {
    return new Stream(sortRows(this.keyed, this.spec, options));
  }

  /** The first `limit` rows of each key and window, with `window_start`, `window_end` and their `rank` from 1. */
  top(limit: number, options: T.TopOptions<S>): Stream<T.Ranked<Windowed<S>>> {
    const place = attachWindows(this.keyed.place, this.spec, 'top');
    return new Stream(topRows({ ...this.keyed, place }, limit, options));
  }
}
