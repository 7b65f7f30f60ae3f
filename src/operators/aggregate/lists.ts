import { scoped } from '../../compute/scope.js';
import { collection, plain, withNullable, type ColumnType } from '../../data/types.js';
import { call, cast } from '../../expressions/call.js';
import { literal, type Expr } from '../../expressions/tree.js';
import type { Cells, Frame } from '../core/frame.js';
import { HeldFrame } from '../core/held-frame.js';
import { INT32, int32, int64 } from '../core/input-row.js';
import type { AggregateCall } from './aggregate-call.js';
import { onlyIf } from './folds.js';

// The aggregates that list their values. State has each value as a row, and a firing joins a group's into one.

const LIST_FUNCTIONS = ['listAgg', 'arrayAgg', 'collect'] as const;
export type ListFunction = (typeof LIST_FUNCTIONS)[number];

const COUNTS = collection('map', plain('int32'));

/** Where the rows that `withList` is given have one aggregate's values. */
export interface ListColumns {
  readonly value: string;
  /** How often the aggregate met the value. */
  readonly count: string;
  /** What the values are listed in order of. */
  readonly order: readonly string[];
}

export function isList(name: AggregateCall['function']): name is ListFunction {
  return (LIST_FUNCTIONS as readonly string[]).includes(name);
}

export function separatorOf({ separator = ',' }: AggregateCall): Expr {
  return literal(separator, plain('string'));
}

/** Of what `withList` gives, which is null for a group without values. */
export function listTypeOf(name: ListFunction, argument: ColumnType): ColumnType {
  return withNullable(name === 'collect' ? COUNTS : argument, true);
}

/** As in Flink, no values give an empty multiset, but a null string or array. */
export function finishList(name: ListFunction, list: Expr): Expr {
  return name === 'collect' ? call('coalesce', list, literal(new Map(), COUNTS)) : list;
}

/** Appends to each of `groups` the list of its `values`, as the column `as`. Both frames have the columns `by`. */
export async function withList(
  groups: Frame,
  values: Frame,
  by: readonly string[],
  aggregate: AggregateCall,
  columns: ListColumns,
  as: string,
): Promise<Frame> {
  const met = await values.compute((cells) => ({
    where: [call('greater', cells[columns.count], int64(0))],
    keep: [...new Set([...by, ...columns.order, columns.value, columns.count])],
  }));
  const pieces = await met.sort(...by, ...columns.order, columns.value).compute((cells) => ({
    set: pieceOf(aggregate, cells[columns.value], cast(cells[columns.count], INT32)),
    keep: [...by, 'piece', 'copies'],
  }));
  // Rows that are the same in every way, even in their place, are stored once with a count.
  const lists = await joinPieces(await pieces.expandAll('copies', 'copy'), by, aggregate);
  const placed = await groups
    .search(lists, by, 'left', 'list_start')
    .search(lists, by, 'right', 'list_end')
    .compute(({ list_start, list_end }) => ({
      set: { list: onlyIf(call('less', list_start, list_end), list_start) },
      keep: [...groups.names, 'list'],
    }));
  return (await placed.lookup('list', lists.pick(['piece'], [as]))).pick([...groups.names, as]);
}

/** What one value adds to the list, and how many times. */
function pieceOf({ function: name, isDistinct }: AggregateCall, value: Expr, count: Expr): Cells {
  const times = isDistinct ? int32(1) : count;
  return name === 'collect'
    ? { piece: call('mapOf', value, times), copies: int32(1) }
    : { piece: value, copies: times };
}

/** One row for each group, in order. Each round joins neighbours, so a list of a million takes twenty. */
async function joinPieces(pieces: Frame, by: readonly string[], aggregate: AggregateCall): Promise<Frame> {
  const kept = [...by, 'piece', 'place', 'size'];
  const placed = await pieces
    .number('row')
    .search(pieces, by, 'left', 'group_start')
    .search(pieces, by, 'right', 'group_end')
    .compute(({ row, group_start, group_end }) => ({
      set: { place: call('subtract', row, group_start), size: call('subtract', group_end, group_start) },
      keep: kept,
    }));
  const held = pieces.own(new HeldFrame(placed));
  const half = (count: Expr): Expr => call('divide', count, int32(2));
  const next = (count: Expr): Expr => call('add', count, int32(1));
  for (let isDone = false; !isDone;) {
    isDone = await scoped(async (own) => {
      const all = held.within(own);
      const firsts = await all.number('row').compute(({ row, place, size }) => ({
        where: [call('equal', call('modulo', place, int32(2)), int32(0))],
        set: { partner: onlyIf(call('less', next(place), size), next(row)) },
      }));
      if (firsts.rows === all.rows) return true;
      const pairs = await firsts.lookup('partner', all.pick(['piece'], ['other']));
      held.replace(
        await pairs.compute(({ piece, other, place, size }) => ({
          set: {
            piece: call('coalesce', joined(aggregate, piece, other), piece),
            place: half(place),
            size: half(next(size)),
          },
          keep: kept,
        })),
      );
      return false;
    });
  }
  return held.within(pieces.own);
}

/** Null if either is. */
export function joined(aggregate: AggregateCall, first: Expr, second: Expr): Expr {
  if (aggregate.function === 'listAgg') return call('concat', first, separatorOf(aggregate), second);
  return call(aggregate.function === 'collect' ? 'appendEntries' : 'arrayConcat', first, second);
}
