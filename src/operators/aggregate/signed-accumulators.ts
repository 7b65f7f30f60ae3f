import { isDeepStrictEqual } from 'node:util';
import { GStreamError } from '../../data/errors.js';
import { plain } from '../../data/types.js';
import { call } from '../../expressions/call.js';
import { column, type Expr } from '../../expressions/tree.js';
import type { Cells, Frame } from '../core/frame.js';
import { INT32, int32, INT64, int64, type InputRow } from '../core/input-row.js';
import type { NamedType } from '../core/program-builder.js';
import type { Reducers } from './accumulators.js';
import type { NamedAggregate } from './aggregate-call.js';
import { nullOf, onlyIf } from './folds.js';
import {
  ANY_POSITION,
  dependsOnOrder,
  describeAggregate,
  filteredArgument,
  keepsValues,
  resultTypeOf,
} from './functions.js';
import { isList, listTypeOf } from './lists.js';
import { bucketOf, neighbours, withRanks } from './percentile.js';
import { accumulatorsOf, finish, hasValues, SUMMING } from './signed-folds.js';
import { POSITION, withSignedList } from './signed-lists.js';
import { bandsOf, exactly, reduceExactly, reducersOf, TRUE, type ExactAccumulator } from './signed-sums.js';

/*
 * Aggregates from which rows can be retracted. A group's stored rows fall into *parts*. Part 0 holds its totals:
 * sums, to which a retraction adds a negative. Each further part holds the values of one expression with how often
 * each occurs, which is what MIN, MAX, DISTINCT, percentiles and lists need. An input row gives a row in every part.
 */
export const PART = 'part';
/** In part 0 the number of input rows, and in the others that of rows with the value. */
export const COUNT = 'count';

export interface ValuePart {
  readonly number: number;
  /** Of its column, which is null in the rows of other parts. */
  readonly name: string;
  readonly value: Expr;
  readonly isBucketed: boolean;
  /** Whether each value is kept with its row's position, for a list in order of arrival or else of time. */
  readonly hasPositions: boolean;
  readonly isByArrival: boolean;
}

export interface Slot {
  readonly aggregate: NamedAggregate;
  /** Starts the names of its accumulators. */
  readonly name: string;
  /** Undefined for a total. */
  readonly part: ValuePart | undefined;
}

export class SignedAccumulators {
  readonly parts: ValuePart[] = [];
  readonly slots: readonly Slot[];
  /** Stored rows merge by `reducers` if they agree in these: the part, the values and the totals' bands. */
  readonly groupedColumns: readonly NamedType[];
  readonly reducedColumns: readonly NamedType[];
  readonly reducers: Reducers;
  /** The columns of `contributions`. */
  readonly accumulators: readonly ExactAccumulator[];
  /** What `fold` gives and `finish` takes. */
  readonly foldedColumns: readonly NamedType[];

  /** Unless it `retracts`, the input's weights are all 1, and a minimum or maximum is a total. */
  constructor(
    private readonly aggregates: readonly NamedAggregate[],
    private readonly retracts: boolean,
  ) {
    this.slots = aggregates
      .toSorted((a, b) => (a.name < b.name ? -1 : 1))
      .map((aggregate, index) => ({
        aggregate,
        name: `${aggregate.function}_${index}`,
        part: this.partFor(aggregate),
      }));
    const totals = this.totals(filteredArgument, () => ANY_POSITION, undefined);
    this.groupedColumns = [
      { name: PART, type: INT32 },
      ...this.parts.map(({ name, value }) => ({ name, type: value.type })),
      ...this.positionColumns,
      ...bandsOf(totals).map((name) => ({ name, type: plain('int32', true) })),
    ];
    this.reducedColumns = [
      { name: COUNT, type: INT64 },
      ...totals.map(({ name, initial }) => ({ name, type: initial.type })),
    ];
    this.reducers = { [COUNT]: 'sum', ...reducersOf(totals) };
    const ranks = this.parts.flatMap(({ name }) =>
      ['through', 'total'].map((reach) => ({ name: `${name}_count_${reach}`, type: INT64 })),
    );
    const lists = this.slots.flatMap(({ aggregate, name }) =>
      isList(aggregate.function)
        ? { name: `${name}_list`, type: listTypeOf(aggregate.function, filteredArgument(aggregate).type) }
        : [],
    );
    const standIns = [...this.groupedColumns, ...this.reducedColumns, ...ranks, ...lists].map(
      ({ name, type }) => [name, column(0, name, type)] as const,
    );
    this.accumulators = this.contributed(Object.fromEntries(standIns));
    this.foldedColumns = this.accumulators
      .filter(({ name }) => name !== COUNT)
      .map(({ name, initial, band }) => ({ name, type: band ? plain('float64') : initial.type }));
  }

  get hasLists(): boolean {
    return this.aggregates.some((aggregate) => isList(aggregate.function));
  }

  /** For each part, the `groupedColumns` and the `reducedColumns` that an input row gives. */
  initial(row: InputRow): { grouped: Expr[]; reduced: Expr[] }[] {
    const resolve = (expr: Expr): Expr => row.program.let(row.resolve(expr));
    const positionOf = ({ isByArrival }: Pick<NamedAggregate, 'isByArrival'>): Expr[] => [
      row.time?.[isByArrival ? 'watermarkMs' : 'timeMs'] ?? int64(0),
      ...row.order,
    ];
    const totals = this.totals(
      (aggregate) => resolve(filteredArgument(aggregate)),
      positionOf,
      this.retracts ? row.weight : undefined,
    );
    const values = this.parts.map(({ value }) => resolve(value));
    const bands = totals.flatMap(({ band }) => band?.value ?? []);
    return Array.from({ length: this.parts.length + 1 }, (_, part) => {
      const inPart = (owner: number, value: Expr): Expr => (owner === part ? value : nullOf(value.type));
      const own = part > 0 ? this.parts[part - 1] : undefined;
      const position = own?.hasPositions
        ? positionOf(own).map((place) => onlyIf(call('not', call('isNull', values[part - 1])), place))
        : this.positionColumns.map(({ type }) => nullOf(type));
      return {
        grouped: [
          int32(part),
          ...values.map((value, index) => inPart(index + 1, value)),
          ...position,
          ...bands.map((band) => inPart(0, band)),
        ],
        reduced: [row.weight, ...totals.map(({ initial }) => inPart(0, initial))],
      };
    });
  }

  /** Merges rows into fewer: `by`, `groupedColumns`, the columns of `also`, and `reducedColumns`. */
  merge(rows: Frame, by: readonly string[], also: Reducers = {}): Promise<Frame> {
    return rows.aggregate([...by, ...this.groupedColumns.map(({ name }) => name)], {
      ...also,
      ...this.reducers,
    });
  }

  /** Whether a stored row changes any result. A total that is no sum is in a row with a positive count. */
  matters(cells: Cells): Expr {
    const sums = Object.keys(this.reducers).filter((name) => this.reducers[name] === 'sum');
    const isNonZero = (name: string): Expr => call('not', call('isZeroSum', cells[name]));
    return call('or', ...sums.map(isNonZero));
  }

  /** What each total and each distinct value adds to its group: `by`, and `accumulators` with their bands. */
  async contributions(rows: Frame, by: readonly string[]): Promise<Frame> {
    const kept = [...by, ...bandsOf(this.accumulators), ...this.accumulators.map(({ name }) => name)];
    if (this.parts.length === 0) return rows.pick(kept);
    const isCounted = (cells: Cells): Expr =>
      call('or', call('equal', cells[PART], int32(0)), call('greater', cells[COUNT], int64(0)));
    const bucketed = this.parts.filter(({ isBucketed }) => isBucketed);
    let merged = await this.merge(rows, by);
    if (bucketed.length > 0) {
      merged = await merged.compute((cells) => ({
        where: [isCounted(cells)],
        set: Object.fromEntries(
          bucketed.map(({ name }) => [
            `${name}_count`,
            call('if', call('isNull', cells[name]), int64(0), cells[COUNT]),
          ]),
        ),
      }));
    }
    for (const { name } of bucketed) merged = await withRanks(merged, by, name, [`${name}_count`]);
    for (const { aggregate, name, part } of this.slots)
      if (part && isList(aggregate.function))
        merged = await withSignedList(merged, by, aggregate, part, COUNT, `${name}_list`);
    return merged.compute((cells) => ({
      where: [isCounted(cells)],
      set: Object.fromEntries(
        this.contributed(cells).flatMap(({ name, initial, band }) => [
          [name, initial] as const,
          ...(band ? [[band.name, band.value] as const] : []),
        ]),
      ),
      keep: kept,
    }));
  }

  /** From `contributions`, a row for each group that has a result: `by` and `foldedColumns`. */
  async fold(contributions: Frame, by: readonly string[]): Promise<Frame> {
    const groups = await reduceExactly(contributions, by, this.accumulators);
    return groups.compute((cells) => ({
      // The parts of one input row can arrive in different blocks. Until they all have, a result may be missing.
      where: [
        call('greater', cells[COUNT], int64(0)),
        ...this.slots.filter(({ part }) => part).flatMap((slot) => this.hasResult(slot, cells) ?? []),
      ],
      keep: [...by, ...this.foldedColumns.map(({ name }) => name)],
    }));
  }

  /** The aggregates in the order given, from expressions for `foldedColumns`. */
  finish(cells: Cells): Expr[] {
    return this.aggregates.map((aggregate) => {
      const slot = this.slots.find((each) => each.aggregate === aggregate) as Slot;
      // An error calls an overflowing sum by the name of its column.
      const own = this.namesOf(slot).map(
        (name) => ({ ...cells[name], name: describeAggregate(aggregate) }) as Expr,
      );
      const value = finish(aggregate, own);
      return value.type.nullable && !resultTypeOf(aggregate).nullable ? call('assertNotNull', value) : value;
    });
  }

  /** The names of a slot's accumulators. */
  namesOf(slot: Slot): string[] {
    return this.accumulators.map(({ name }) => name).filter((name) => name.startsWith(`${slot.name}_`));
  }

  private get positionColumns(): NamedType[] {
    if (!this.parts.some(({ hasPositions }) => hasPositions)) return [];
    return POSITION.map((name, index) => ({ name, type: nullOf(ANY_POSITION[index].type).type }));
  }

  private hasResult(slot: Slot, cells: Cells): Expr | undefined {
    const { aggregate } = slot;
    if (['count', 'collect'].includes(aggregate.function) || resultTypeOf(aggregate).nullable)
      return undefined;
    const own = this.namesOf(slot).map((name) => cells[name]);
    return SUMMING.includes(aggregate.function) ? hasValues(own) : call('not', call('isNull', own[0]));
  }

  private partFor(aggregate: NamedAggregate): ValuePart | undefined {
    const { function: name } = aggregate;
    if (this.retracts && (name === 'first' || name === 'last')) {
      throw new GStreamError(
        'INVALID_JOB',
        `${describeAggregate(aggregate)} over an updating result is not supported, as its rows have no order. Use min or max, or take each key's top row.`,
      );
    }
    if (!keepsValues(aggregate) && !(this.retracts && (name === 'min' || name === 'max'))) return undefined;
    const isBucketed = name === 'percentile';
    const argument = filteredArgument(aggregate);
    const value = onlyIf(TRUE, isBucketed ? bucketOf(argument) : argument);
    const hasPositions = !this.retracts && dependsOnOrder(aggregate);
    const isByArrival = hasPositions && aggregate.isByArrival === true;
    const known = this.parts.find(
      (part) =>
        isDeepStrictEqual(part.value, value) &&
        part.hasPositions === hasPositions &&
        part.isByArrival === isByArrival,
    );
    const number = this.parts.length + 1;
    if (!known)
      this.parts.push({ number, name: `values_${number}`, value, isBucketed, hasPositions, isByArrival });
    return known ?? this.parts.at(-1);
  }

  private totals(
    argumentOf: (aggregate: NamedAggregate) => Expr,
    positionOf: (aggregate: NamedAggregate) => readonly Expr[],
    weight: Expr | undefined,
  ): ExactAccumulator[] {
    return this.slots
      .filter(({ part }) => !part)
      .flatMap(({ aggregate, name }) =>
        accumulatorsOf(aggregate, argumentOf(aggregate), positionOf(aggregate)).map((accumulator, index) =>
          exactly(`${name}_${index}`, accumulator, weight),
        ),
      );
  }

  /** Of a merged row, in which each value stands once. */
  private contributed(cells: Cells): ExactAccumulator[] {
    const totals = this.totals(filteredArgument, () => ANY_POSITION, undefined).map(
      ({ name, reducer, band }) => ({
        name,
        reducer,
        initial: cells[name],
        band: band && { name: band.name, value: cells[band.name] },
      }),
    );
    const ofValues = this.slots.flatMap(({ aggregate, name, part }) => {
      if (!part) return [];
      // Every row of a group has the whole list, so any one of them will do.
      if (isList(aggregate.function))
        return exactly(`${name}_0`, {
          initial: onlyIf(call('equal', cells[PART], int32(0)), cells[`${name}_list`]),
          reducer: 'max',
        });
      const ranks = {
        through: cells[`${part.name}_count_through`],
        total: cells[`${part.name}_count_total`],
      };
      const accumulators = part.isBucketed
        ? neighbours(aggregate.fraction as number, cells[part.name], ranks)
        : accumulatorsOf(aggregate, cells[part.name], []);
      return accumulators.map((accumulator, index) => exactly(`${name}_${index}`, accumulator));
    });
    const rows = call('if', call('equal', cells[PART], int32(0)), cells[COUNT], int64(0));
    return [{ name: COUNT, reducer: 'sum', initial: rows }, ...totals, ...ofValues];
  }
}
