import type { Reducer } from '../../compute/backend.js';
import { describeDuration } from '../../data/duration.js';
import { call } from '../../expressions/call.js';
import type { Expr } from '../../expressions/tree.js';
import { SINCE } from '../aggregate/large-totals.js';
import { STRETCH_END, withStretchEnds } from '../aggregate/stretches.js';
import {
  ARRIVAL,
  ARRIVED_AT,
  dueAt,
  UNSTAMPED,
  type Compaction,
  type Firing,
  type StateTable,
} from '../core/definition.js';
import type { Frame } from '../core/frame.js';
import { INT64, int64 } from '../core/input-row.js';
import type { NamedType } from '../core/program-builder.js';
import { arrivedIn, beforeAndAfter, DUE_AT, STAMP_COLUMNS, WEIGHT, withDueAt } from '../core/weights.js';

/**
 * Which of a key's rows count. With a TTL, a key that gets no row for that long, in wall time, expires: its result
 * is retracted, and later rows start afresh. The rows from one start to the next expiry are a *lifetime*.
 */
export class Lifetimes {
  readonly expires: boolean;
  /** The columns that the task stamps, and what a sender puts there. */
  readonly columns: readonly NamedType[];
  readonly unstamped: readonly Expr[];
  readonly table: Pick<StateTable, 'dueAt' | 'bounds' | 'retainMs' | 'expiresAfterMs'>;
  readonly signature: string;
  /** Rows from `mergeable` may be merged if they agree in these, by these reducers. */
  readonly mergeBy: readonly string[];
  readonly reducers: Readonly<Record<string, Reducer>>;

  /** `ttlMs` may be Infinity. */
  constructor(
    readonly ttlMs: number,
    private readonly keys: readonly string[],
  ) {
    const expires = (this.expires = ttlMs !== Infinity);
    this.columns = [...STAMP_COLUMNS, ...(expires ? [{ name: SINCE, type: INT64 }] : [])];
    this.unstamped = this.columns.map(() => int64(UNSTAMPED));
    this.table = { ...dueAt(ARRIVAL, 0), retainMs: Infinity, expiresAfterMs: expires ? ttlMs : undefined };
    this.signature = expires ? `(ttl ${describeDuration(ttlMs)})` : '';
    this.mergeBy = [...keys, ...(expires ? [STRETCH_END] : []), DUE_AT];
    this.reducers = { [ARRIVED_AT]: 'max', ...(expires && { [SINCE]: 'min' }) };
  }

  /** The rows that arrive or expire in the span. */
  async changes(firing: Firing): Promise<Frame> {
    const [{ due, expiring }] = firing.tables;
    const arrived = await arrivedIn(due, firing);
    if (!expiring || expiring.rows.rows === 0) return arrived;
    const expired = await expiring.rows.compute((cells, bind) => ({
      where: [
        call('greater', cells[ARRIVED_AT], bind(expiring.from - this.ttlMs)),
        call('lessOrEqual', cells[ARRIVED_AT], bind(expiring.to - this.ttlMs)),
      ],
    }));
    return arrived.concat(expired);
  }

  /** As `beforeAndAfter`, of all of some keys' rows, but without those that had expired by then. */
  async versions(rows: Frame, firing: Firing): Promise<Frame> {
    const [{ expiring }] = firing.tables;
    const versions = await beforeAndAfter(rows, firing);
    if (!expiring) return versions;
    return (await this.withEnds(versions, [...this.keys, WEIGHT])).compute((cells, bind) => {
      const nowMs = call('if', call('less', cells[WEIGHT], int64(0)), bind(expiring.from), bind(expiring.to));
      return { where: [call('greaterOrEqual', cells[STRETCH_END], nowMs)], keep: versions.names };
    });
  }

  /** The rows that are still needed, with the columns of `mergeBy`. */
  async mergeable(rows: Frame, compaction: Compaction): Promise<Frame> {
    const dated = await withDueAt(rows, compaction);
    if (!this.expires) return dated;
    const placed = await this.withEnds(dated, this.keys);
    // If these are only some of a key's rows, a lifetime may seem to end although another row prolongs it.
    if (!compaction.isWhole) return placed;
    return placed.compute((cells, bind) => ({
      where: [call('greaterOrEqual', cells[STRETCH_END], bind(Math.floor(compaction.clockMs)))],
    }));
  }

  private async withEnds(rows: Frame, by: readonly string[]): Promise<Frame> {
    const intervals = await rows.compute((cells, bind) => ({
      set: {
        [SINCE]: call('least', cells[SINCE], cells[ARRIVED_AT]),
        alive_through: call('add', cells[ARRIVED_AT], bind(this.ttlMs - 1)),
      },
    }));
    return withStretchEnds(intervals, by, SINCE, 'alive_through');
  }
}
