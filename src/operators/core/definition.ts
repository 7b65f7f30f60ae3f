import type { Backend, Reducer } from '../../compute/backend.js';
import type { Table } from '../../data/table.js';
import type { RowType } from '../../data/types.js';
import type { ColumnExpr, Expr } from '../../expressions/tree.js';
import type { Instant, RowBounds, Span } from '../../state/due-bounds.js';
import type { RangeLimit } from '../../state/probe.js';
import type { PartsPlan } from '../parts/solver.js';
import type { Derivation } from './derivation.js';
import type { Frame, Match } from './frame.js';
import type { InputRow, Needs, RowTime } from './input-row.js';
import type { NamedType, ProgramBuilder } from './program-builder.js';

/*
 * Every stateful operator is a pure function of stored rows. Each result has an instant at which it is
 * due, and `fire` gives the results due in a span. Stored rows are never edited, only compacted, so the
 * runtime can cut a firing into transactions, rebuild state from the shuffle, and rescale, for all alike.
 *
 * A firing costs what is new, not what is stored. It is handed the rows that are *due*, and asks for the
 * *history* that they need: the stored rows of their keys, or one range of each key's rows.
 *
 * On the `event` clock, a result is due once the watermark is at or past its instant: a window's end, or
 * one millisecond after the time of an ordered row or the end of a session.
 *
 * On the `arrival` clock, the instant is the position at which a row reached the task. Such tables have two
 * non-null `int64` columns, `ARRIVAL` and `ARRIVED_AT`, which senders set to `UNSTAMPED` and the task stamps
 * with that position and with a wall time that never runs backwards and is the same in a replay. Rows of
 * one block share a stamp. Rows from a savepoint keep their order, at negative positions.
 */
export const HASH = 'hash';
export const ARRIVAL = 'arrival';
export const ARRIVED_AT = 'arrived_at';
export const UNSTAMPED = 2 ** 52;

/** A stateful step as a job describes it. Constructors check it, and throw INVALID_JOB. */
export interface OperatorDefinition {
  /** Default ids are `family-1`, `family-2`, …. */
  readonly family: string;
  readonly rowType: RowType;
  /** Whether results have an event time; `input` if they have one just when the first input has. */
  readonly resultTime: 'always' | 'never' | 'input';
  /** For each input, whether it must have a time, and whether it may be a table, with deletes. */
  readonly accepts: readonly { readonly needsTime: boolean; readonly isTable?: boolean }[];
  /** If set, each result replaces the last one with the same values in these columns of `flatten(rowType)`. */
  readonly updateKeys?: readonly number[];
  /** Says that its state does not grow with its input, although no table's `retainMs` or `expiresAfterMs` ends it. */
  readonly isStateBounded?: boolean;
  /** By column of `flatten(rowType)`. Without it, each depends on all the input. */
  readonly derivations?: readonly Derivation[];
  /** `used` are the columns of `flatten(rowType)` that later steps read; they include `updateKeys`. */
  plan(used: readonly number[]): OperatorPlan;
}

export interface OperatorPlan {
  /** Everything that stored state depends on, in words. State opens only under the same signature. */
  readonly signature: string;
  readonly clock: 'event' | 'arrival';
  /** One for each input. */
  readonly tables: readonly StateTable[];
  readonly caches?: readonly CacheTable[];
  /** Names what it keeps of rows that are done, if a plan with the same signature may keep less. See `retainedSince`. */
  readonly retention?: string;
  /** How far a result's time may lie before the last millisecond ahead of its instant. Default: 0. */
  readonly holdBackMs?: number;
  /** The first instant after a time at which a result can be due, if the plan alone tells. Spans before it load nothing. */
  nextInstantAfter?(timeMs: number): number;
  /** Whether `explain` is to show the firing as a host step. */
  readonly isOnHost?: boolean;
  /** Whether only one task's `fire` may be under way at a time, as where it runs a user's code. */
  readonly firesAlone?: boolean;
  /** The user's kernels that the firing runs, for `explain`. With this, even empty, the job needs an adapter. */
  readonly wgsl?: string;
  /** Throws INVALID_JOB if one of those does not compile. */
  compile?(backend: Backend): Promise<void>;
  /** The names of kernels whose input is batched. The test driver runs them with several batch sizes. */
  readonly batchedKernels?: readonly string[];
  /** Given if results keep the order of their input rows: how many results one input row can have. */
  readonly resultsPerRow?: 'one' | 'many';
  /** The columns that `fire` yields, `HASH` first. */
  readonly firedColumns: readonly NamedType[];
  /** A non-null `int64` among those, by which each emitted piece is stably sorted, if any. */
  readonly emitBy?: string;
  /**
   * The results due in the span, in ascending order of `HASH` across all frames. Within one hash, the order
   * must follow from what the rows mean, not from how they were batched or compacted: a firing resumes by
   * counting rows. A key's results come in order of time. A frame need live only until the next is asked for.
   */
  fire(firing: Firing): AsyncIterable<Frame>;
  /** If given, this takes the place of `fire`. The operator has one table, on the `event` clock. */
  readonly parts?: PartsPlan;
  /** Turns each emitted piece into the input of `results`, where that is not `firedColumns`. */
  readonly unfold?: (piece: Frame) => Promise<Frame>;
  /** Starts the program that takes what is fired. */
  results(): OperatorResults;
}

/** Rows that a firing remembers to save later ones work. They are in no checkpoint, so a restore empties it. */
export interface CacheTable {
  /** `HASH` first: `keyHash` of the keys. */
  readonly columns: readonly NamedType[];
  /**
   * The order, after `HASH`, in which `history` can narrow: usually the keys and then a second key, such as a
   * time or a value. Empty to probe by `HASH` alone. A table that is never probed has none, and is never sorted.
   */
  readonly sortedBy?: readonly string[];
  /** A row is due all the way between its bounds. Without them, it is never due. */
  readonly bounds?: RowBounds<string>;
  /** A run is dropped once the operator is done this far past its rows' `bounds`. May be Infinity, as it is by default. */
  readonly retainMs?: number;
  /** Fewer rows, with the same columns, that give the same results for every span after `doneThrough`. */
  compact(rows: Frame, compaction: Compaction): Promise<Frame>;
}

/** The rows that one input sends, and that the operator keeps. */
export interface StateTable extends CacheTable, Needs {
  /** If given, senders fold rows that agree in all but these last columns. */
  readonly reducers?: readonly Reducer[];
  /** For a table without reducers: senders keep only the rows that this returns, as the others can be in no result. */
  readonly prefilter?: (rows: Frame) => Promise<Frame>;
  /** If given, senders add these rows to any that they send. */
  readonly markers?: (rows: Frame) => Promise<Frame>;
  /** Drops and counts late rows, and gives the rows to send for each other: usually one. */
  toShuffle(row: InputRow): readonly (readonly Expr[])[];
  /** If given, a row is due only at these instants between its `bounds`. See the function `dueAt`. */
  readonly dueAt?: readonly Required<Instant<string>>[];
  readonly bounds: RowBounds<string>;
  readonly retainMs: number;
  /** For a few keys with very many rows, which no compaction folds: a large run then stays until it is dropped. */
  readonly keepsLargeRuns?: boolean;
  /** Whether only remembered rows say when a key is next due. As those may be lost, a restore makes all rows due. */
  readonly isDueAfterRestore?: boolean;
  /** On the `arrival` clock: a row is also due once the wall time is this far past its `ARRIVED_AT`. */
  readonly expiresAfterMs?: number;
}

/** For a table whose rows are due at the instant in an `int64` column plus each of these delays, which ascend. */
export function dueAt(column: string, ...delaysMs: number[]): Pick<StateTable, 'dueAt' | 'bounds'> {
  const instants = delaysMs.map((plusMs) => ({ column, plusMs }));
  return { dueAt: instants, bounds: { first: instants[0], last: instants[instants.length - 1] } };
}

export interface Compaction {
  readonly doneThrough: number;
  /** Whether these are all the table's rows for their keys, and not just some runs of them. */
  readonly isWhole: boolean;
  /** No row that is not done yet has, or will have, an earlier `ARRIVED_AT`. */
  readonly clockMs: number;
}

/** For each row of a frame of keys, a range of the table's `sortedBy`. A match names the key's column first. */
export interface HistoryRange extends RangeLimit {
  /** The leading columns, in which the rows equal the key. */
  readonly by?: readonly Match[];
  /** The range's ends in the columns that follow, both included. Either may be left open. */
  readonly least?: readonly Match[];
  readonly greatest?: readonly Match[];
}

export interface History {
  /**
   * The stored rows that agree with a row of `keys` in `HASH` and `by`, each once and in no order, in the scope of
   * `keys`. Those outside the range may or may not be among them, and so may those that matter only after the span.
   */
  history(keys: Frame, range?: HistoryRange): Promise<Frame>;
  /** Adds rows for later spans, as a memo: their results must be the same, if slower, were these lost. */
  remember(rows: Table): void;
}

export interface TableRows extends History {
  /** The rows that are due in the span, in no order. Others may be among them. */
  readonly due: Frame;
  /** Given if the table has `expiresAfterMs`. */
  readonly expiring?: Expiring;
}

/** The firing's span in wall time, which moves only as blocks arrive, and at least the rows that expire in it. */
export interface Expiring extends Span {
  readonly rows: Frame;
}

/** The span is after `from`, up to and including `to`. Both are safe integers, perhaps ±2^52. */
export interface Firing extends Span {
  /** Each table's rows for a range of keys. */
  readonly tables: readonly TableRows[];
  readonly caches: readonly TableRows[];
  /** Whether these keys are fired for the first time since a start or a restore. Their caches are then empty. */
  readonly lacksMemos: boolean;
  /** Rows that were due after this instant have been kept as the plan's `retention` says. */
  readonly retainedSince: number;
  /** About how many rows a frame should grow to. */
  readonly maxRows: number;
}

export interface OperatorResults {
  /** Its inputs are `firedColumns`, or those that `unfold` gives. */
  readonly program: ProgramBuilder;
  /** By column of `flatten(rowType)`, and of exactly its type. Unused ones may be left undefined. */
  readonly columns: readonly (Expr | undefined)[];
  /** Leave the watermark out if the result cannot be late. */
  readonly time?: Pick<RowTime, 'timeMs'> & Partial<RowTime>;
  /**
   * With `resultsPerRow`: the `ORDER_COLUMNS` of a result's input row, and its number among that row's results.
   * Without it, results of equal time are ordered by what they hold.
   */
  readonly order?: { readonly ofRow: readonly Expr[]; readonly copy: Expr };
  /** Inputs of `program` that name a failed row: its keys, and its window's end or its time as an `int64`. */
  readonly keys: readonly { readonly name: string; readonly column: ColumnExpr }[];
  readonly instant?: { readonly name: string; readonly column: ColumnExpr };
  /** A string input of `program` that, where it is not null, is the reason why that row fails. */
  readonly failure?: ColumnExpr;
}
