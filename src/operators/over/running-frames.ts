import { call } from '../../expressions/call.js';
import type { Accumulators } from '../aggregate/accumulators.js';
import { onlyIf } from '../aggregate/folds.js';
import type { CacheTable, Firing, HistoryRange } from '../core/definition.js';
import type { Frame } from '../core/frame.js';
import { int64 } from '../core/input-row.js';
import { largeKeys } from '../core/large-keys.js';
import { joined } from '../core/match.js';
import type { NamedType } from '../core/program-builder.js';
import { namesOf, type KeyedRows } from '../ordered/keyed-rows.js';
import { inSequence, SEQUENCE, TIME, wholeRow } from '../ordered/timeline.js';

/** A key is summed up from some hundreds of stored rows on. */
const SUMMED_PER_FRAME = 4096;

/**
 * Finds what frames that reach back to a key's first row need of its stored rows. A key that has many gets a cached
 * *summary*: one row that stands for all those that are done. A distinct count is then a sum, to which a row adds 1
 * if it is the first with its value, so a new row asks only whether its own value has been seen.
 */
export class RunningFrames {
  readonly cache: CacheTable;
  /** Of the stored rows. */
  readonly sortedBy: readonly string[];
  private readonly head: readonly string[];
  private readonly values: readonly string[];

  constructor(
    private readonly rows: KeyedRows,
    private readonly accumulators: Accumulators,
    columns: readonly NamedType[],
  ) {
    this.head = rows.headNames;
    this.values = namesOf(accumulators.valueColumns);
    this.sortedBy = [...namesOf(rows.keys), ...this.values, TIME];
    this.cache = { columns, sortedBy: namesOf(rows.keys), compact: (summaries) => this.newest(summaries) };
  }

  /** The due rows and earlier ones, in no order. Each aggregate of a frame is their reduced columns, reduced. */
  async around(due: Frame, firing: Firing): Promise<Frame> {
    const { head } = this;
    const [cache] = firing.caches;
    const found = await cache.history(due, { by: head.slice(1) });
    const summed =
      found.rows === 0 ? undefined : await this.afterSummaries(due, await this.newest(found), firing);
    const others = summed ? await due.antiJoin(found, head) : due;
    const whole = await this.countingFirsts(
      await others.concat(await this.earlier(others, { by: head.slice(1) }, firing)),
    );
    const large = await largeKeys(whole, others, head, firing.maxRows / SUMMED_PER_FRAME);
    for (const rows of [summed, large && (await whole.semiJoin(large, head))])
      if (rows) cache.remember(await (await this.summaryOf(rows)).read());
    return summed ? whole.concat(summed) : whole;
  }

  /** The summaries, and the due rows of their keys. */
  private async afterSummaries(due: Frame, summaries: Frame, firing: Firing): Promise<Frame> {
    const theirs = await due.semiJoin(summaries, this.head);
    if (this.values.length === 0) return summaries.concat(theirs);
    const asked = await theirs.compute((cells) => ({
      where: [call('not', call('isNull', cells[this.values[0]]))],
    }));
    // Aggregates with different filters may have met a value in different rows.
    const first = this.accumulators.keptValues.length === 1 ? 1 : undefined;
    const seen = await this.earlier(asked, { by: [...this.head.slice(1), ...this.values], first }, firing);
    const counted = await this.countingFirsts(await theirs.concat(seen));
    return summaries.concat(
      await counted.compute((cells, bind) => ({
        where: [call('greaterOrEqual', cells[TIME], bind(firing.from))],
      })),
    );
  }

  private async earlier(
    keys: Frame,
    range: HistoryRange,
    { tables: [stored], from }: Firing,
  ): Promise<Frame> {
    return (await stored.history(keys, range)).compute((cells, bind) => ({
      where: [call('less', cells[TIME], bind(from))],
    }));
  }

  /** Sets each distinct count's column to 1 in the first row in which it met a value, and to 0 in the others. */
  private async countingFirsts(rows: Frame): Promise<Frame> {
    const counts = this.accumulators.keptValues.map(({ count }) => count);
    if (counts.length === 0 || rows.rows === 0) return rows;
    const by = [...this.head, ...this.values];
    const byCount = <T>(
      nameOf: (count: string) => string,
      valueOf: (count: string) => T,
    ): Record<string, T> => Object.fromEntries(counts.map((count) => [nameOf(count), valueOf(count)]));
    const firstOf = (count: string): string => `${count}_first`;
    const numbered = inSequence(this.head, rows).number('row');
    const met = await numbered.compute((cells) => ({
      set: byCount(firstOf, (count) => onlyIf(call('greater', cells[count], int64(0)), cells.row)),
      keep: [...by, ...counts.map(firstOf)],
    }));
    const firsts = await met.aggregate(
      by,
      byCount(firstOf, () => 'min' as const),
    );
    return (await joined(numbered, firsts, by)).compute((cells) => ({
      set: byCount(String, (count) =>
        call('if', call('equal', cells.row, cells[firstOf(count)]), int64(1), int64(0)),
      ),
      keep: rows.names,
    }));
  }

  /** It takes the place in the sequence of the key's latest row. */
  private async summaryOf(rows: Frame): Promise<Frame> {
    const latest = wholeRow('max', [...SEQUENCE, ...namesOf(this.rows.payload), ...this.values]);
    return (await rows.aggregate(this.head, { ...latest, ...this.accumulators.reducers })).pick(
      namesOf(this.cache.columns),
    );
  }

  private newest(summaries: Frame): Promise<Frame> {
    return summaries.aggregate(this.head, wholeRow('max', summaries.names.slice(this.head.length)));
  }
}
