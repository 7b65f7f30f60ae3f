import { call } from '../../expressions/call.js';
import { ARRIVAL, ARRIVED_AT, type CacheTable, type Firing } from '../core/definition.js';
import type { Frame } from '../core/frame.js';
import { int64 } from '../core/input-row.js';
import { largeKeys } from '../core/large-keys.js';
import type { Accumulators, Reducers } from './accumulators.js';
import type { Groups } from './groups.js';
import { isList } from './lists.js';
import { newestTotals, totalsCache } from './totals-cache.js';

/** With a TTL: when the first of the rows that were merged into this one arrived. */
export const SINCE = 'since';

/** A key's totals are cached from about a hundred stored values on. */
const CACHED_PER_FRAME = 4096;

/**
 * Caches the running totals of keys that have many distinct values. A new row then asks only whether its own
 * value has been seen, and not for all the others.
 */
export class LargeTotals {
  readonly table: CacheTable;
  private readonly names: readonly string[];

  /** A percentile or a list needs all its values each time. */
  static suits({ keepingFunctions }: Accumulators): boolean {
    return (
      keepingFunctions.length > 0 && keepingFunctions.every((name) => name !== 'percentile' && !isList(name))
    );
  }

  constructor(
    private readonly groups: Groups,
    private readonly ttlMs: number,
    /** How the stamps of a total follow from those of its rows. */
    private readonly stamps: Reducers,
  ) {
    this.table = totalsCache(groups, ttlMs, stamps);
    this.names = this.table.columns.map(({ name }) => name);
  }

  /** The new totals of the keys that are cached, with their stamps; their old ones; and the due rows of all other keys. */
  async update(due: Frame, firing: Firing): Promise<{ totals?: Frame; old?: Frame; others: Frame }> {
    const { accumulators, keyNames } = this.groups;
    const cached = await this.stillAlive(await firing.caches[0].history(due, { by: keyNames.slice(1) }), due);
    if (cached.rows === 0) return { others: due };
    const theirs = await due.semiJoin(cached, keyNames);
    const unseen = await this.withoutSeen(
      await accumulators.merge(theirs, keyNames, this.stamps),
      cached,
      firing,
    );
    const added = await accumulators.fold(unseen, keyNames, this.stamps);
    const totals = await (
      await cached.concat(added)
    ).aggregate(keyNames, { ...this.stamps, ...accumulators.foldedReducers });
    firing.caches[0].remember(await totals.read());
    return { totals, old: cached, others: await due.antiJoin(cached, keyNames) };
  }

  /** `totals` were folded from all of `history`, for the sake of the `due` rows. */
  async cacheIfLarge(totals: Frame, history: Frame, due: Frame, firing: Firing): Promise<void> {
    const { keyNames } = this.groups;
    const large = await largeKeys(history, due, keyNames, firing.maxRows / CACHED_PER_FRAME);
    if (large)
      firing.caches[0].remember(await (await totals.pick(this.names).semiJoin(large, keyNames)).read());
  }

  private get expires(): boolean {
    return this.ttlMs !== Infinity;
  }

  /** Each key's newest total, sorted, unless it may have expired before one of the key's due rows came. */
  private async stillAlive(found: Frame, due: Frame): Promise<Frame> {
    if (found.rows === 0) return found;
    const { keyNames } = this.groups;
    const totals = (await newestTotals(found, this.groups)).sort(...keyNames);
    if (!this.expires) return totals;
    const latest = (await due.aggregate(keyNames, { [ARRIVED_AT]: 'max' })).sort(...keyNames);
    const dated = await totals
      .search(latest, keyNames, 'left', 'key')
      .lookup('key', latest.pick([ARRIVED_AT], ['now']));
    return dated.compute((cells) => ({
      where: [call('less', cells.now, call('add', cells[ARRIVED_AT], int64(this.ttlMs)))],
      keep: this.names,
    }));
  }

  /** Sets the count of a value to 0 for each aggregate that has met it before, in the TTL period of the cached total. */
  private async withoutSeen(fresh: Frame, cached: Frame, { tables: [stored], from }: Firing): Promise<Frame> {
    const { accumulators, keyNames } = this.groups;
    const by = [...keyNames, ...accumulators.valueColumns.map(({ name }) => name)];
    const counts = accumulators.keptValues.map(({ count }) => count);
    let history = await stored.history(fresh, { by: by.slice(1) });
    if (this.expires)
      history = await history
        .search(cached, keyNames, 'left', 'key')
        .lookup('key', cached.pick([SINCE], ['began']));
    const earlier = await history.compute((cells, bind) => ({
      where: [
        call('lessOrEqual', cells[ARRIVAL], bind(from)),
        ...(this.expires ? [call('greaterOrEqual', cells[ARRIVED_AT], cells.began)] : []),
      ],
      keep: [...by, ...counts],
    }));
    // With a zero for each fresh value, each of them is found.
    const zeros = await fresh.compute(() => ({
      set: Object.fromEntries(counts.map((count) => [count, int64(0)])),
      keep: earlier.names,
    }));
    const sums = Object.fromEntries(counts.map((count) => [count, 'sum' as const]));
    const seen = (await (await earlier.concat(zeros)).aggregate(by, sums)).sort(...by);
    const before = seen.pick(
      counts,
      counts.map((count) => `${count}_before`),
    );
    return (await fresh.search(seen, by, 'left', 'seen').lookup('seen', before)).compute((cells) => ({
      set: Object.fromEntries(
        counts.map((count) => [
          count,
          call('if', call('greater', cells[`${count}_before`], int64(0)), int64(0), cells[count]),
        ]),
      ),
      keep: fresh.names,
    }));
  }
}
