/**
 * Aggregates with OVER. A row's *window frame* is the rows of its key that its aggregates cover: so many rows, or so
 * much time, up to the row itself. In this folder, "frame" mostly means that, and not a `Frame` of named columns.
 */
import { GStreamError } from '../../data/errors.js';
import type { RowType } from '../../data/types.js';
import { call, cast } from '../../expressions/call.js';
import { Accumulators } from '../aggregate/accumulators.js';
import { describeAggregate, keepsValues } from '../aggregate/functions.js';
import { isList } from '../aggregate/lists.js';
import type { Firing, OperatorDefinition, OperatorPlan, StateTable } from '../core/definition.js';
import { aggregateDerivations } from '../aggregate/derivations.js';
import { passedOn, type Derivation } from '../core/derivation.js';
import type { Frame } from '../core/frame.js';
import { INT32, int32 } from '../core/input-row.js';
import { resultRow } from '../ordered/fields.js';
import { KeyedRows, namesOf } from '../ordered/keyed-rows.js';
import {
  atRowTime,
  dueRows,
  inSequence,
  isDue,
  placeAmongDone,
  rowsSince,
  SEQUENCE,
  splitByDone,
  TIME,
  TIME_COLUMN,
  timelineTable,
  wholeRow,
} from '../ordered/timeline.js';
import type { OverSpec } from '../specs.js';
import { withDistinctCount } from './distinct-counts.js';
import { foldFrames } from './frame-folds.js';
import { FrameRows } from './frame-rows.js';
import { RunningFrames } from './running-frames.js';

/** Each row, with aggregates over the rows of its key up to it. */
export class OverAggregation implements OperatorDefinition {
  readonly family = 'over';
  readonly resultTime = 'always';
  readonly accepts = [{ needsTime: true }];
  readonly rowType: RowType;
  readonly derivations: readonly Derivation[];
  private readonly accumulators: Accumulators;

  constructor(private readonly spec: OverSpec) {
    const { unit, preceding } = spec.frame;
    if (preceding !== Infinity && !(Number.isSafeInteger(preceding) && preceding >= 0)) {
      const units = unit === 'rows' ? 'rows' : 'milliseconds';
      throw new GStreamError(
        'INVALID_JOB',
        `An OVER frame reaches back a whole number of ${units}, 0 or more, not ${preceding}.`,
      );
    }
    const refused = spec.aggregates.find(
      (each) => keepsValues(each) && each.function !== 'count' && !isList(each.function),
    );
    if (refused) {
      const feature = refused.function === 'percentile' ? 'A percentile' : 'DISTINCT, but for a count,';
      throw new GStreamError(
        'INVALID_JOB',
        `${feature} in an OVER aggregation is not supported: ${describeAggregate(refused)}. Compute it in a window.`,
      );
    }
    this.accumulators = new Accumulators(spec.aggregates);
    if (this.accumulators.parts > 1) {
      throw new GStreamError(
        'INVALID_JOB',
        'One OVER aggregation counts the distinct values of one expression only, or lists those of one. Use another for each.',
      );
    }
    this.rowType = resultRow('An OVER aggregation', [...spec.input.fields, ...this.accumulators.fields]);
    this.derivations = [...passedOn(spec.input), ...aggregateDerivations(spec)];
  }

  plan(used: readonly number[]): OperatorPlan {
    const { accumulators } = this;
    const { keys, input, frame } = this.spec;
    const rows = KeyedRows.passing(keys, input, used);
    const totals = this.hasLists ? accumulators.foldedColumns : accumulators.reducedColumns;
    const firedColumns = [...rows.head, TIME_COLUMN, ...rows.payload, ...totals];
    const table = timelineTable(rows, accumulators);
    const frameRows = this.isRunning
      ? new RunningFrames(rows, accumulators, table.columns)
      : new FrameRows(frame, rows, accumulators, table.columns);
    return {
      signature: `over ${frame.unit} ${frame.preceding} preceding ${rows.signature} with [${accumulators.signature}]`,
      clock: 'event',
      tables: [{ ...table, sortedBy: frameRows.sortedBy, ...this.retention(rows) }],
      caches: frameRows.cache && [frameRows.cache],
      firedColumns,
      emitBy: TIME,
      fire: (firing) => this.fire(rows, frameRows, firing, namesOf(firedColumns)),
      results: () =>
        rows.results(firedColumns, (cells) => ({
          columns: accumulators.finish(totals.map(({ name }) => cells[name])),
          ...atRowTime(cells),
        })),
    };
  }

  private get hasLists(): boolean {
    return this.spec.aggregates.some((aggregate) => isList(aggregate.function));
  }

  /** Whether one row can stand for all of a key's earlier ones. */
  private get isRunning(): boolean {
    return this.spec.frame.preceding === Infinity && !this.hasLists;
  }

  private async *fire(
    rows: KeyedRows,
    frameRows: FrameRows | RunningFrames,
    firing: Firing,
    fired: readonly string[],
  ): AsyncIterable<Frame> {
    const due = await dueRows(firing.tables[0].due, firing);
    if (due.rows === 0) return;
    const sorted = inSequence(rows.headNames, await frameRows.around(due, firing));
    const framed = await this.dueFrames(rows, sorted, firing);
    if (this.hasLists) {
      for await (const folded of foldFrames(framed, sorted, this.accumulators, firing.maxRows))
        yield folded.pick(fired);
      return;
    }
    let reduced = await framed.reduceRanges('frame_start', 'frame_end', sorted, this.accumulators.reducers);
    for (const kept of this.isRunning ? [] : this.accumulators.keptValues)
      reduced = await withDistinctCount(reduced, sorted, kept);
    yield reduced.pick(fired);
  }

  /** The due rows, each with the places in `sorted` where its frame starts and ends. */
  private async dueFrames(rows: KeyedRows, sorted: Frame, firing: Firing): Promise<Frame> {
    const { unit, preceding } = this.spec.frame;
    const keys = rows.headNames;
    const carried = [...keys, TIME, ...namesOf(rows.payload)];
    // No key has more rows, or a longer history, and this can be subtracted from any row's number or time.
    const reach = Math.min(preceding, Number.MAX_SAFE_INTEGER);
    if (unit === 'range') {
      const due = await sorted.compute((cells, bind) => ({
        where: [isDue(cells, bind, firing)],
        set: { earliest: call('subtract', cells[TIME], bind(reach)) },
        keep: [...carried, 'earliest'],
      }));
      return due
        .search(sorted, [...keys, ['earliest', TIME]], 'left', 'frame_start')
        .search(sorted, [...keys, TIME], 'right', 'frame_end');
    }
    return sorted
      .pick(carried)
      .number('row')
      .search(sorted, keys, 'left', 'key_start')
      .compute((cells, bind) => ({
        where: [isDue(cells, bind, firing)],
        set: {
          frame_start: cast(
            call('greatest', cells.key_start, call('subtract', cells.row, bind(reach))),
            INT32,
          ),
          frame_end: call('add', cells.row, int32(1)),
        },
        keep: [...carried, 'frame_start', 'frame_end'],
      }));
  }

  /** Each of these is right for any part of a key's rows, since those that are done precede all the others. */
  private retention(rows: KeyedRows): Pick<StateTable, 'retainMs' | 'compact'> {
    const { unit, preceding } = this.spec.frame;
    if (preceding === Infinity) {
      const latest = wholeRow('max', [...SEQUENCE, ...namesOf(rows.payload)]);
      return {
        retainMs: Infinity,
        compact: async (stored, { doneThrough }) => {
          const { done, waiting } = await splitByDone(stored, doneThrough);
          return (await this.accumulators.merge(done, rows.headNames, latest)).concat(waiting);
        },
      };
    }
    if (unit === 'range' || preceding === 0) {
      return {
        retainMs: preceding,
        compact: (stored, { doneThrough }) => rowsSince(stored, doneThrough - preceding),
      };
    }
    return {
      retainMs: Infinity,
      compact: async (stored, { doneThrough }) =>
        (await placeAmongDone(rows.headNames, stored, doneThrough)).compute(({ row, done_end }, bind) => ({
          where: [call('lessOrEqual', call('subtract', done_end, row), bind(preceding))],
          keep: stored.names,
        })),
    };
  }
}
