import { allOrFirstFault } from '../../data/attempts.js';
import type { Expr } from '../../expressions/tree.js';
import type { Compaction, OperatorDefinition, OperatorPlan } from '../core/definition.js';
import type { Bind, Cells, Frame } from '../core/frame.js';
import { INT64, isOnTime, type InputRow, type RowTime } from '../core/input-row.js';
import type { NamedType } from '../core/program-builder.js';
import type { RegularJoinType } from '../specs.js';

export type SideName = 'left' | 'right';
export const SIDES = ['left', 'right'] as const;
export const OTHER = { left: 'right', right: 'left' } as const;

/** A row's event time, an `int64`. */
export const TIME = 'time';
/** A boolean of a table's rows: false for a delete. */
export const IS_LIVE = 'is_live';

/** What a timing stores with the rows of one side, and for how long. */
export interface SideTiming {
  readonly columns: readonly NamedType[];
  /** Those that order a key's rows. The first, plus `delayMs`, is the row's instant. */
  readonly orderBy: readonly string[];
  readonly delayMs: number;
  /** No result that is due longer than this after a row's instant depends on the row. May be Infinity. */
  readonly neededForMs: number;
  readonly reads?: readonly Expr[];
  /** Drops late rows, and gives the values of `columns`. */
  stamp(row: InputRow): Expr[];
  /** For rows that are needed for ever, or until something other than their instant says. */
  compact?(rows: Frame, compaction: Compaction, keys: readonly string[]): Promise<Frame>;
}

/** The least and the greatest values, both included, of some `orderBy` columns of the other side. */
export interface Reach {
  readonly least: Cells;
  readonly greatest: Cells;
}

/** One way in which the rows of a side give results: by looking among the other side's rows of their key. */
export interface Probe {
  readonly side: SideName;
  /**
   * `pairs`: a result for each match. `matched`: one if there is any, and `unmatched` if none. `newest`: just one, with the last row in
   * reach if that `IS_LIVE`. A table's row may arrive in the middle of a firing, which resumes by counting results.
   */
  readonly yields: 'pairs' | 'matched' | 'unmatched' | 'newest';
  /** The results are due this long after the row's instant. */
  readonly waitMs: number;
  reach(cells: Cells, bind: Bind, spanEnd: number): Reach;
}

/** What sets one kind of join apart. */
export interface Timing
  extends Pick<OperatorDefinition, 'accepts' | 'resultTime'>, Pick<OperatorPlan, 'clock' | 'holdBackMs'> {
  /** For the signature. */
  readonly description: string;
  readonly sides: Readonly<Record<SideName, SideTiming>>;
  /** No pair may come from two of them. */
  readonly probes: readonly Probe[];
  /** The columns that a result takes from the row that probed. */
  readonly carried: readonly NamedType[];
  /** The one of those that names a failed result. */
  readonly instant?: string;
  timeOf?(carried: Cells): Pick<RowTime, 'timeMs'> & Partial<RowTime>;
}

/** The sides whose columns the results have. */
export function resultSides(type: RegularJoinType): readonly SideName[] {
  return type === 'semi' || type === 'anti' || type === 'mark' ? ['left'] : SIDES;
}

/** Whether the join gives rows of the side on their own, without a partner. */
export function isPreserved(type: RegularJoinType, side: SideName): boolean {
  return type === side || type === 'full' || !resultSides(type).includes(OTHER[side]);
}

export function int64Columns(...names: string[]): NamedType[] {
  return names.map((name) => ({ name, type: INT64 }));
}

/** Rows in order of event time, each due once the watermark has passed it. */
export function byEventTime(neededForMs: number): SideTiming {
  return {
    columns: int64Columns(TIME),
    orderBy: [TIME],
    delayMs: 1,
    neededForMs,
    stamp(row) {
      const time = row.time as RowTime;
      row.program.filter(isOnTime(time), { counted: true });
      return [time.timeMs];
    },
  };
}

/** Works on both sides at once, so that they share their round trips. */
export async function onBothSides<T>(work: (side: SideName) => Promise<T>): Promise<Record<SideName, T>> {
  const [left, right] = await allOrFirstFault(SIDES.map(work));
  return { left, right };
}
