import { call } from '../../expressions/call.js';
import type { Span } from '../../state/due-bounds.js';
import { ARRIVAL, ARRIVED_AT, UNSTAMPED, type Compaction, type OperatorDefinition } from './definition.js';
import type { Frame } from './frame.js';
import { INT64, int64 } from './input-row.js';
import type { NamedType } from './program-builder.js';

/*
 * An *updating* stream holds the changes to a result. Each row has a *weight*: how many copies of it are added, or,
 * if negative, *retracted*. The result is the sum of the changes, in any order, so an update is the old row with
 * weight -1 and the new one with 1. Senders keep no order between them, and a row's count may be negative for a while.
 *
 * An operator emits its result at the end of a span, less its result at the start. A retraction must equal the row
 * that it cancels bit for bit, also after a restore, a compaction or a change of backend.
 */

/** A non-null `int64`. */
export const WEIGHT = 'weight';
export const WEIGHT_COLUMN: NamedType = { name: WEIGHT, type: INT64 };

/** What the planner knows of the keyed sinks that take an operator's upserts. Columns are those of `flatten(rowType)`. */
export interface SinkFacts {
  /** Columns of the operator's input that differ between any two rows whose times differ. */
  readonly timeColumns: readonly number[];
  /** Whether each sink gets every row, with at least one of these columns as it is. */
  alwaysGet(columns: readonly number[]): boolean;
  /** Whether some filter on the way depends on one of these. */
  filtersRead(columns: readonly number[]): boolean;
}

/** What an operator says about updating streams. */
export interface Weighting {
  /** Whether its inputs may be updating. It then reads `InputRow.weight`. */
  readonly takesWeights?: boolean;
  /** Whether its results are updating. Its `firedColumns` then include `WEIGHT_COLUMN`. */
  readonly yieldsWeights?: boolean;
  /** Columns of `flatten(rowType)` in which no two rows of the result agree, once all changes have arrived. */
  readonly uniqueKey?: readonly number[];
  /**
   * Whether `uniqueKey` decides the task, and a firing gives each such key at most a retraction and then an
   * insertion, in one frame. A sink with that key then needs no stage of its own.
   */
  readonly ownsKey?: boolean;
  /** Of an operator with `updateKeys`: the same with weights, for readers that need the rows that are replaced. */
  withWeights?(): OperatorDefinition;
  /** Of such an operator: one with the very same stored rows that spares these sinks unchanged rows, if it needs one. */
  forSinks?(sinks: SinkFacts): OperatorDefinition | undefined;
  /** Whether it is such a one, whose upserts come with old rows. See `changes/old-rows.ts`. */
  readonly yieldsOldRows?: boolean;
  /** What takes this operator's place if an input is updating. */
  overChanges?(): OperatorDefinition;
}

/** The stamps of a table on the arrival clock, and what a sender puts there. */
export const STAMP_COLUMNS: readonly NamedType[] = [ARRIVAL, ARRIVED_AT].map((name) => ({
  name,
  type: INT64,
}));
export const NO_STAMPS = STAMP_COLUMNS.map(() => int64(UNSTAMPED));

export function arrivedIn(rows: Frame, { from, to }: Span): Promise<Frame> {
  return rows.compute((cells, bind) => ({
    where: [call('greater', cells[ARRIVAL], bind(from)), call('lessOrEqual', cells[ARRIVAL], bind(to))],
  }));
}

/**
 * The rows that had arrived at the span's start with `WEIGHT` -1, and those at its end with 1. Whatever is
 * computed for each key and `WEIGHT` is so the old result's retraction, and the new result.
 */
export async function beforeAndAfter(rows: Frame, { from, to }: Span): Promise<Frame> {
  const until = (position: number, weight: number): Promise<Frame> =>
    rows.compute((cells, bind) => ({
      where: [call('lessOrEqual', cells[ARRIVAL], bind(position))],
      set: { [WEIGHT]: bind(weight) },
    }));
  const [before, after] = await Promise.all([until(from, -1), until(to, 1)]);
  return before.concat(after);
}

/** Adds up the weights of rows that agree in `names`, and drops those that cancel. `WEIGHT` comes last. */
export async function netChanges(rows: Frame, names: readonly string[]): Promise<Frame> {
  const summed = await rows.aggregate(names, { [WEIGHT]: 'sum' });
  return summed.compute((cells) => ({ where: [call('notEqual', cells[WEIGHT], int64(0))] }));
}

/** Rows may be merged only if they agree in this column: a span may still end between any two that are not done. */
export const DUE_AT = 'due_at';

export function withDueAt(rows: Frame, { doneThrough }: Compaction): Promise<Frame> {
  return rows.compute((cells, bind) => ({
    set: { [DUE_AT]: call('greatest', cells[ARRIVAL], bind(doneThrough)) },
  }));
}
