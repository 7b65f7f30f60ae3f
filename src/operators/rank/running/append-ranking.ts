import type { Reducer } from '../../../compute/backend.js';
import { call } from '../../../expressions/call.js';
import { SINCE } from '../../aggregate/large-totals.js';
import { Lifetimes } from '../../changes/lifetimes.js';
import { ARRIVED_AT, type Compaction, type Firing, type StateTable } from '../../core/definition.js';
import type { Frame } from '../../core/frame.js';
import { int64, ORDER_COLUMNS } from '../../core/input-row.js';
import { WEIGHT } from '../../core/weights.js';
import { namesOf } from '../../ordered/keyed-rows.js';
import { wholeRow } from '../../ordered/timeline.js';
import { RANK, type Layout, type Ranking } from './ranking.js';

/**
 * Keeps only each key's best rows, in the senders too. Of rows that tie, the earlier in its source is the better.
 * With a TTL, a key that gets no row for that long expires with all its rows.
 */
export class AppendRanking implements Ranking {
  readonly tables: readonly StateTable[];
  private readonly lifetimes: Lifetimes;
  private readonly order: readonly string[];
  /** Takes the best row, where only one is kept. That needs no sort. */
  private readonly best: Readonly<Record<string, Reducer>> | undefined;

  constructor(private readonly layout: Layout) {
    const { rows, criteria, lastRank, ttlMs } = layout;
    const lifetimes = (this.lifetimes = new Lifetimes(ttlMs, rows.headNames));
    const ranked = [...criteria, ...ORDER_COLUMNS, ...rows.payload];
    this.order = namesOf(ranked);
    this.best = lastRank === 1 ? wholeRow('min', this.order) : undefined;
    const columns = [...rows.head, ...ranked, ...lifetimes.columns];
    const stamps = namesOf(lifetimes.columns);
    this.tables = [
      {
        columns,
        reads: [...rows.reads, ...criteria.map(({ value }) => value)],
        order: true,
        ...(this.best
          ? { reducers: Object.values(wholeRow('min', [...this.order, ...stamps])) }
          : {
              prefilter: (held) =>
                this.within(held.sort(...rows.headNames, ...this.order), rows.headNames, 0, held.names),
            }),
        toShuffle: (row) => [
          [
            ...rows.sendHead(row),
            ...criteria.map(({ value }) => row.resolve(value)),
            ...row.order,
            ...rows.sendPayload(row),
            ...lifetimes.unstamped,
          ],
        ],
        ...lifetimes.table,
        sortedBy: [],
        compact: (stored, compaction) => this.compact(stored, compaction),
      },
    ];
  }

  async shown(firing: Firing): Promise<Frame | undefined> {
    const { rows, offset } = this.layout;
    const changed = await this.lifetimes.changes(firing);
    if (changed.rows === 0) return undefined;
    const history = await firing.tables[0].history(changed);
    const by = [WEIGHT, ...rows.headNames];
    if (this.best) return (await this.lifetimes.versions(history, firing)).aggregate(by, this.best);
    // The versions keep the order of the rows, and the old one comes first.
    const versions = await this.lifetimes.versions(history.sort(...rows.headNames, ...this.order), firing);
    return this.within(versions, by, offset, [...by, ...namesOf(rows.payload), RANK]);
  }

  private async compact(stored: Frame, compaction: Compaction): Promise<Frame> {
    const { mergeBy, expires, reducers } = this.lifetimes;
    const rows = await this.lifetimes.mergeable(stored, compaction);
    if (this.best && !expires) {
      const stamps = namesOf(this.lifetimes.columns);
      return rows.aggregate(mergeBy, wholeRow('min', [...this.order, ...stamps]));
    }
    const sorted = rows.sort(...mergeBy, ...this.order);
    if (!expires) return this.within(sorted, mergeBy, 0, stored.names);
    // The dropped rows have kept their key from expiring, so the rows that stay take over their times of arrival.
    const undated = rows.names.filter((name) => name !== ARRIVED_AT && name !== SINCE);
    return (await this.within(sorted, mergeBy, 0, [...undated, 'start']))
      .search(sorted, mergeBy, 'right', 'end')
      .reduceRanges('start', 'end', sorted, reducers);
  }

  /** Of rows in order within each group, those with a rank after `offset` and up to the last. */
  private within(
    sorted: Frame,
    group: readonly string[],
    offset: number,
    keep: readonly string[],
  ): Promise<Frame> {
    return sorted
      .number('row')
      .search(sorted, group, 'left', 'start')
      .compute(({ row, start }, bind) => {
        const rank = call('add', call('subtract', row, start), int64(1));
        return {
          where: [call('greater', rank, bind(offset)), call('lessOrEqual', rank, bind(this.layout.lastRank))],
          set: { [RANK]: rank },
          keep,
        };
      });
  }
}
