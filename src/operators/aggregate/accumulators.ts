/**
 * An *accumulator* is one column of an aggregate in progress, such as the sum within an average. To *merge* stored rows
 * is to combine those of a group into fewer. To *fold* them is to reduce them to one row, and to *finish* is to compute
 * the aggregates from that row. Files named `signed-` do the same for rows that can be retracted.
 */
import { isDeepStrictEqual } from 'node:util';
import type { Reducer } from '../../compute/backend.js';
import { describeType, plain, type Field } from '../../data/types.js';
import { call } from '../../expressions/call.js';
import { column, literal, type Expr } from '../../expressions/tree.js';
import type { Cells, Frame } from '../core/frame.js';
import { INT64, int64, type InputRow, type Needs } from '../core/input-row.js';
import type { NamedType } from '../core/program-builder.js';
import type { AggregateName, NamedAggregate } from './aggregate-call.js';
import { counting, nullOf, onlyIf, type Accumulator } from './folds.js';
import {
  ANY_POSITION,
  dependsOnOrder,
  describeAggregate,
  filteredArgument,
  FOLDS,
  keepsValues,
  resultTypeOf,
} from './functions.js';
import { finishList, isList, listTypeOf, withList, type ListColumns } from './lists.js';
import { bucketOf, finishPercentile, neighbours, withRanks } from './percentile.js';

export type Reducers = Readonly<Record<string, Reducer>>;

/** The values that some aggregates keep: those of one expression, or their buckets. */
interface ValueSet {
  readonly name: string;
  readonly argument: Expr;
  readonly isBucketed: boolean;
  /** For lists that keep every row: by what they are ordered. Each value is then kept with its row's position. */
  readonly listedBy: 'time' | 'arrival' | undefined;
}

interface Slot {
  readonly aggregate: NamedAggregate;
  /** Starts the names of its columns. */
  readonly name: string;
  readonly set: ValueSet | undefined;
}

const TRUE = literal(true, plain('boolean'));

/**
 * The columns in which some aggregates are in progress. Rows that agree in `valueColumns` merge by `reducers`.
 *
 * Most aggregates are a few reduced columns. DISTINCT, percentiles and lists keep values: each set of values is a
 * column of `valueColumns`, and each such aggregate a count of how often it met the value. An input row gives
 * one row per set, null in the other sets, so that state grows with the sum of their sizes and not the product.
 */
export class Accumulators implements Needs {
  /** The results, in the order given. */
  readonly fields: readonly Field[];
  /** The names and types that state depends on, for a signature. */
  readonly signature: string;
  readonly reads: readonly Expr[];
  readonly order: boolean;
  /** None unless some aggregate keeps values. */
  readonly valueColumns: readonly NamedType[];
  readonly reducedColumns: readonly NamedType[];
  readonly reducers: Reducers;
  /** What `fold` gives and `finish` takes: the same as `reducedColumns` if there are no `valueColumns`. */
  readonly foldedColumns: readonly NamedType[];
  /** The reducers of `foldedColumns`, but for lists. They add up the results of `fold` for rows that share no value. */
  readonly foldedReducers: Reducers;
  /** By name, so that reordering a job's aggregates leaves its state's meaning alone. */
  private readonly slots: readonly Slot[];
  private readonly sets: ValueSet[] = [];

  constructor(private readonly aggregates: readonly NamedAggregate[]) {
    this.fields = aggregates.map((each) => ({ name: each.name, type: resultTypeOf(each) }) as Field);
    this.slots = aggregates
      .toSorted((a, b) => (a.name < b.name ? -1 : 1))
      .map((aggregate, index) => ({
        aggregate,
        name: `${aggregate.function}_${index}`,
        set: this.setFor(aggregate),
      }));
    this.signature = this.slots.map(describeSlot).join(', ');
    this.reads = aggregates.flatMap(({ argument, filter }) => [argument ?? [], filter ?? []].flat());
    this.order = aggregates.some(dependsOnOrder);
    this.valueColumns = this.sets.flatMap((set) =>
      keptOf(set, TRUE, ANY_POSITION).map(({ type }, at) => ({ name: namesIn(set)[at], type })),
    );
    const reduced = this.named((slot) => stored(slot, filteredArgument(slot.aggregate), ANY_POSITION));
    this.reducedColumns = columnsOf(reduced);
    this.reducers = reducersOf(reduced);
    const counts = this.slots.flatMap(({ name }) =>
      ['through', 'total'].map((reach) => ({ name: `${name}_0_${reach}`, type: INT64 })),
    );
    const standIns = [...this.columns, ...counts].map(
      ({ name, type }) => [name, column(0, name, type)] as const,
    );
    const lists = this.slots.flatMap(({ aggregate, name }) =>
      isList(aggregate.function)
        ? { name: `${name}_list`, type: listTypeOf(aggregate.function, filteredArgument(aggregate).type) }
        : [],
    );
    const folded = this.refolded(Object.fromEntries(standIns));
    this.foldedColumns = [...columnsOf(folded), ...lists];
    this.foldedReducers = reducersOf(folded);
  }

  get columns(): NamedType[] {
    return [...this.valueColumns, ...this.reducedColumns];
  }

  /** How many rows `initial` gives. */
  get parts(): number {
    return Math.max(this.sets.length, 1);
  }

  /**
   * For each aggregate that keeps values: the column with the values, and the column that counts how often it met each.
   */
  get keptValues(): { value: string; count: string }[] {
    return this.slots.flatMap(({ name, set }) => (set ? [{ value: set.name, count: `${name}_0` }] : []));
  }

  /** The functions of the aggregates that keep values. */
  get keepingFunctions(): AggregateName[] {
    return this.slots.flatMap(({ aggregate, set }) => (set ? [aggregate.function] : []));
  }

  /** The rows of `columns` that an input row gives: one, unless there are several sets of values. */
  initial(row: InputRow): Expr[][] {
    const resolve = (expr: Expr): Expr => row.program.let(row.resolve(expr));
    // A partition's watermark never falls, so it keeps the partition's order, and roughly aligns it with the others.
    const positionOf = (isByArrival = false): Expr[] => [
      row.time?.[isByArrival ? 'watermarkMs' : 'timeMs'] ?? int64(0),
      ...row.order,
    ];
    const owned = this.slots.flatMap((slot) =>
      stored(slot, resolve(filteredArgument(slot.aggregate)), positionOf(slot.aggregate.isByArrival)).map(
        (accumulator) => ({
          ...accumulator,
          owner: slot.set ?? this.sets.at(0),
        }),
      ),
    );
    const values = this.sets.map((set) =>
      keptOf(
        { ...set, argument: row.resolve(set.argument) },
        row.resolve(this.isWanted(set)),
        positionOf(set.listedBy === 'arrival'),
      ).map((value) => row.program.let(value)),
    );
    return (this.sets.length > 0 ? this.sets : [undefined]).map((set) => [
      ...values.flatMap((kept, index) =>
        this.sets[index] === set ? kept : kept.map(({ type }) => nullOf(type)),
      ),
      ...owned.map(({ initial, nothing = initial, owner }) => (owner === set ? initial : nothing)),
    ]);
  }

  /** Merges rows into fewer: `by`, `valueColumns`, the columns of `also`, and `reducedColumns`. */
  merge(rows: Frame, by: readonly string[], also: Reducers = {}): Promise<Frame> {
    return rows.aggregate([...by, ...this.sets.flatMap(namesIn)], { ...also, ...this.reducers });
  }

  /** One row for each group, in no order: `by` (at least one), the columns of `also`, and `foldedColumns`. */
  async fold(rows: Frame, by: readonly string[], also: Reducers = {}): Promise<Frame> {
    let merged = await this.merge(rows, by, also);
    if (this.sets.length === 0) return merged;
    for (const set of this.sets.filter(({ isBucketed }) => isBucketed)) {
      const counts = this.slots.filter((slot) => slot.set === set).map(({ name }) => `${name}_0`);
      merged = await withRanks(merged, by, set.name, counts);
    }
    let reducers = also;
    const contributions = await merged.compute((cells) => {
      const accumulators = this.refolded(cells);
      reducers = { ...also, ...reducersOf(accumulators) };
      return {
        set: Object.fromEntries(accumulators.map(({ name, initial }) => [name, initial])),
        keep: [...by, ...Object.keys(reducers)],
      };
    });
    let groups = await contributions.aggregate(by, reducers);
    for (const slot of this.slots.filter(({ aggregate }) => isList(aggregate.function)))
      groups = await withList(groups, merged, by, slot.aggregate, listColumnsOf(slot), `${slot.name}_list`);
    return groups;
  }

  /** The values of `fields`, from expressions for `foldedColumns`. */
  finish(folded: readonly Expr[]): Expr[] {
    return this.aggregates.map((aggregate, index) => {
      const { name } = this.slots.find((slot) => slot.aggregate === aggregate) as Slot;
      // An error calls an overflowing sum by the name of its column.
      const own = folded
        .filter((_, at) => this.foldedColumns[at].name.startsWith(`${name}_`))
        .map((expr) => (expr.op === 'column' ? { ...expr, name: describeAggregate(aggregate) } : expr));
      const value =
        aggregate.function === 'percentile'
          ? finishPercentile(aggregate.fraction as number, own)
          : isList(aggregate.function)
            ? finishList(aggregate.function, own[0])
            : FOLDS[aggregate.function].finish(own, filteredArgument(aggregate).type);
      return value.type.nullable && !this.fields[index].type.nullable ? call('assertNotNull', value) : value;
    });
  }

  /** Aggregates of the same expression share its values, whatever their filters. */
  private setFor(aggregate: NamedAggregate): ValueSet | undefined {
    if (!keepsValues(aggregate)) return undefined;
    const [argument, isBucketed] = [aggregate.argument as Expr, aggregate.function === 'percentile'];
    const isListed = dependsOnOrder(aggregate) && !aggregate.isDistinct;
    const listedBy = isListed ? (aggregate.isByArrival ? 'arrival' : 'time') : undefined;
    const known = this.sets.find(
      (set) =>
        set.isBucketed === isBucketed &&
        set.listedBy === listedBy &&
        isDeepStrictEqual(set.argument, argument),
    );
    if (known) return known;
    this.sets.push({ name: `values_${this.sets.length}`, argument, isBucketed, listedBy });
    return this.sets.at(-1);
  }

  private isWanted(set: ValueSet): Expr {
    const filters = this.slots.filter((slot) => slot.set === set).map(({ aggregate }) => aggregate.filter);
    return filters.every((filter) => filter !== undefined) ? call('or', ...filters) : TRUE;
  }

  /** What a merged row, in which each value stands once, contributes to its group. */
  private refolded(cells: Cells): NamedAccumulator[] {
    return this.named((slot) => {
      const { aggregate, name, set } = slot;
      if (!set) {
        return stored(slot, filteredArgument(aggregate), ANY_POSITION).map(({ reducer }, part) => ({
          initial: cells[`${name}_${part}`],
          reducer,
        }));
      }
      if (isList(aggregate.function)) return [];
      const value = onlyIf(call('greater', cells[`${name}_0`], int64(0)), cells[set.name]);
      if (aggregate.function !== 'percentile') return FOLDS[aggregate.function].accumulators(value, []);
      const ranks = { through: cells[`${name}_0_through`], total: cells[`${name}_0_total`] };
      return neighbours(aggregate.fraction as number, value, ranks);
    });
  }

  private named(accumulatorsOf: (slot: Slot) => Accumulator[]): NamedAccumulator[] {
    return this.slots.flatMap((slot) =>
      accumulatorsOf(slot).map((accumulator, part) => ({ ...accumulator, name: `${slot.name}_${part}` })),
    );
  }
}

type NamedAccumulator = Accumulator & { readonly name: string };

function stored({ aggregate, set }: Slot, argument: Expr, position: readonly Expr[]): Accumulator[] {
  if (!set) return FOLDS[aggregate.function as keyof typeof FOLDS].accumulators(argument, position);
  // A list of distinct values has each where it was first met.
  const isAtFirst = dependsOnOrder(aggregate) && !set.listedBy;
  return [
    counting(argument),
    ...(isAtFirst ? FOLDS.first.accumulators(onlyIf(TRUE, argument), position).slice(0, -1) : []),
  ];
}

/** A row's columns in a set. */
function keptOf(
  { argument, isBucketed, listedBy }: ValueSet,
  isWanted: Expr,
  position: readonly Expr[],
): Expr[] {
  const value = onlyIf(isWanted, isBucketed ? bucketOf(argument) : argument);
  const isThere = call('not', call('isNull', value));
  return [value, ...(listedBy ? position.map((part) => onlyIf(isThere, part)) : [])];
}

function namesIn({ name, listedBy }: ValueSet): string[] {
  return [name, ...(listedBy ? ANY_POSITION.map((_, part) => `${name}_at_${part}`) : [])];
}

function listColumnsOf({ aggregate, name, set }: Slot): ListColumns {
  const [value, ...position] = namesIn(set as ValueSet);
  const firstMet = dependsOnOrder(aggregate) ? ANY_POSITION.map((_, part) => `${name}_${part + 1}`) : [];
  return { value, count: `${name}_0`, order: position.length > 0 ? position : firstMet };
}

function columnsOf(accumulators: readonly NamedAccumulator[]): NamedType[] {
  return accumulators.map(({ name, initial }) => ({ name, type: initial.type }));
}

function reducersOf(accumulators: readonly NamedAccumulator[]): Reducers {
  return Object.fromEntries(accumulators.map(({ name, reducer }) => [name, reducer]));
}

function describeSlot({ aggregate, set }: Slot): string {
  const type = aggregate.argument ? describeType(filteredArgument(aggregate).type) : '';
  return `${aggregate.name}: ${aggregate.function}(${type}${set ? ` in ${set.listedBy ? 'listed ' : ''}${set.name}` : ''})${aggregate.isByArrival ? ' by arrival' : ''}`;
}
