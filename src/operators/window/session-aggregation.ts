import type { RowType } from '../../data/types.js';
import { call } from '../../expressions/call.js';
import type { Expr } from '../../expressions/tree.js';
import { Groups, WINDOW_BOUNDS } from '../aggregate/groups.js';
import { STRETCH_END, withStretchEnds } from '../aggregate/stretches.js';
import type { Compaction, Firing, OperatorDefinition, OperatorPlan, StateTable } from '../core/definition.js';
import { boundDerivations, groupDerivations } from '../aggregate/derivations.js';
import type { Derivation } from '../core/derivation.js';
import type { Frame } from '../core/frame.js';
import { INT64, int64, isOnTime } from '../core/input-row.js';
import type { Grouping } from '../specs.js';
import { timeOf } from './assignment.js';
import { END, START } from './partials.js';
import { SessionSpec } from './window-spec.js';

/** A key's rows whose ends are in the same multiple of the gap are in one session, so senders fold them. */
const SLOT = 'slot';

export interface SessionGrouping extends Grouping {
  readonly gapMs: number;
}

/**
 * Aggregates by key and session. Stored rows are pieces of sessions, joined where they overlap or touch. A row
 * at a session's very end would still join it, so the session is due one millisecond later.
 * Results: the keys, `window_start`, `window_end`, the aggregates.
 */
export class SessionAggregation implements OperatorDefinition {
  readonly family = 'window';
  readonly resultTime = 'always';
  readonly accepts = [{ needsTime: true }];
  readonly rowType: RowType;
  readonly derivations: readonly Derivation[];
  private readonly session: SessionSpec;
  private readonly groups: Groups;

  constructor({ gapMs, ...grouping }: SessionGrouping) {
    this.session = new SessionSpec(gapMs);
    this.groups = new Groups(grouping);
    this.rowType = this.groups.rowType(WINDOW_BOUNDS);
    this.derivations = groupDerivations(grouping, boundDerivations());
  }

  plan(): OperatorPlan {
    const { groups } = this;
    const bounds = [START, STRETCH_END].map((name) => ({ name, type: INT64 }));
    const firedColumns = groups.firedColumns(bounds);
    const firedNames = firedColumns.map(({ name }) => name);
    return {
      signature: `${this.session.toString()} ${groups.signature}`,
      clock: 'event',
      tables: [this.table()],
      // A result's time is its last millisecond, as in Flink.
      holdBackMs: 1,
      firedColumns,
      emitBy: STRETCH_END,
      fire: (firing) => this.fire(firing, firedNames),
      results: () => groups.windowResults(bounds, ([start]) => start),
    };
  }

  private table(): StateTable {
    const reduced = [
      { name: START, type: INT64, reducer: 'min' },
      { name: END, type: INT64, reducer: 'max' },
    ] as const;
    const sending = this.groups.sending({ by: [{ name: SLOT, type: INT64 }], reduced }, (row) => {
      const time = timeOf(row);
      row.program.filter(isOnTime(time), { counted: true });
      const end = row.program.let(call('add', time.timeMs, int64(this.session.gapMs)), END);
      return [this.slotOf(end), time.timeMs, end];
    });
    return {
      ...sending,
      dueAt: [{ column: END, plusMs: 1 }],
      bounds: { first: { column: START, plusMs: 1 }, last: { column: END, plusMs: 1 } },
      sortedBy: [...this.groups.keyNames.slice(1), START],
      // However old a piece is, its session may be open still.
      retainMs: Infinity,
      compact: (rows, compaction) => this.compact(rows, compaction),
    };
  }

  private async *fire({ tables: [rows], from, to }: Firing, firedNames: string[]): AsyncIterable<Frame> {
    const { accumulators, keyNames } = this.groups;
    const due = (frame: Frame, end: string): Promise<Frame> =>
      frame.compute((cells, bind) => ({
        where: [call('greaterOrEqual', cells[end], bind(from)), call('less', cells[end], bind(to))],
      }));
    let ending = await due(rows.due, END);
    const keys = keyNames.slice(1);
    // A session that keeps values may be very large. The next piece mostly shows that it goes on, without the rest.
    if (ending.rows > 0 && accumulators.valueColumns.length > 0) {
      const next = await rows.history(ending, { by: keys, greatest: [[END, START]], last: 1 });
      ending = await due(await withStretchEnds(await ending.concat(next), keyNames, START, END), STRETCH_END);
    }
    if (ending.rows === 0) return;
    const limits = await ending.compute((_, bind) => ({
      set: { [START]: bind(to) },
      keep: [...keyNames, START],
    }));
    const history = await rows.history(limits, { by: keys, greatest: [START] });
    const pieces = await due(await withStretchEnds(history, keyNames, START, END), STRETCH_END);
    if (pieces.rows === 0) return;
    const by = [...keyNames, STRETCH_END];
    yield (await accumulators.fold(pieces, by, { [START]: 'min' })).sort(...by).pick(firedNames);
  }

  private async compact(rows: Frame, { doneThrough, isWhole }: Compaction): Promise<Frame> {
    const { accumulators, keyNames } = this.groups;
    // If these are only some of a key's rows, a session may seem to be over although another row prolongs it.
    const overBeforeMs = isWhole ? doneThrough : -Number.MAX_SAFE_INTEGER;
    const pieces = await withStretchEnds(rows, keyNames, START, END);
    const open = await pieces.compute((cells, bind) => ({
      where: [call('greaterOrEqual', cells[STRETCH_END], bind(overBeforeMs))],
      set: { [SLOT]: this.slotOf(cells[STRETCH_END]) },
      keep: rows.names,
    }));
    return accumulators.merge(open, [...keyNames, SLOT], { [START]: 'min', [END]: 'max' });
  }

  private slotOf(end: Expr): Expr {
    return call('floorDivide', end, int64(this.session.gapMs));
  }
}
