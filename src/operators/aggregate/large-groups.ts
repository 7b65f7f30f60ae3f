import { scoped } from '../../compute/scope.js';
import { plain } from '../../data/types.js';
import { call } from '../../expressions/call.js';
import type { Expr } from '../../expressions/tree.js';
import type { Lifetimes } from '../changes/lifetimes.js';
import { ARRIVED_AT, type CacheTable, type Firing } from '../core/definition.js';
import type { Cells, Frame } from '../core/frame.js';
import { INT64, int64 } from '../core/input-row.js';
import { largeKeys } from '../core/large-keys.js';
import { joined } from '../core/match.js';
import type { NamedType } from '../core/program-builder.js';
import { beforeAndAfter, WEIGHT } from '../core/weights.js';
import { nullOf } from './folds.js';
import { SINCE } from './large-totals.js';
import { COUNT, type SignedAccumulators } from './signed-accumulators.js';
import { bandsOf, reducersOf } from './signed-sums.js';
import { ValueProbes } from './value-probes.js';

/*
 * A group that keeps values can have millions of stored rows. Once a firing has had to load many, it caches a
 * *summary*: the group's contributions, merged. Later firings load only the values that change, and the extremes.
 * The summary says where those extremes are, and what all the other values add to a DISTINCT aggregate.
 */

const MANY_ROWS = 256;
/** Two versions of a group's rows, and their contributions, take up to about this many times its stored rows. */
const GROWTH = 8;
/** The end of the span that the summary is for. */
const AS_OF = 'as_of';
/** With `SINCE`, the group's lifetime so far. */
const ALIVE_THROUGH = 'alive_through';
const FOREVER = Number.MAX_SAFE_INTEGER;

export class LargeGroups {
  readonly cache: CacheTable;
  private readonly keys: readonly string[];
  private readonly probes: ValueProbes;
  private readonly bands: readonly string[];
  /** The accumulators of DISTINCT counts and sums, and their bands. */
  private readonly additive: ReadonlySet<string>;

  constructor(
    keyColumns: readonly NamedType[],
    private readonly accumulators: SignedAccumulators,
    private readonly lifetimes: Lifetimes,
  ) {
    this.keys = keyColumns.map(({ name }) => name);
    this.probes = new ValueProbes(this.keys, accumulators);
    this.bands = bandsOf(accumulators.accumulators);
    const ofValues = accumulators.slots
      .filter(({ part }) => part && !part.isBucketed)
      .flatMap((slot) => accumulators.namesOf(slot));
    const sums = accumulators.accumulators.filter(
      ({ name, reducer }) => reducer === 'sum' && ofValues.includes(name),
    );
    this.additive = new Set([...sums.map(({ name }) => name), ...bandsOf(sums)]);
    this.cache = {
      columns: [
        ...keyColumns,
        ...this.bands.map((name) => ({ name, type: plain('int32', true) })),
        ...accumulators.accumulators.map(({ name, initial }) => ({ name, type: initial.type })),
        ...[AS_OF, SINCE, ALIVE_THROUGH].map((name) => ({ name, type: INT64 })),
      ],
      sortedBy: [],
      compact: (summaries) => this.newest(summaries),
    };
  }

  /** How the operator's table must be sorted. */
  get sortedBy(): string[] {
    return this.probes.sortedBy;
  }

  /** Of the groups that have `changes`, by their keys and `WEIGHT`: before the span, and after it. */
  async contributions(firing: Firing, changes: Frame): Promise<Frame> {
    const groups = await changes.aggregate(this.keys, {});
    const summaries = await this.summariesOf(firing, groups);
    if (summaries.rows === 0) return this.fromAllRows(firing, groups);
    const ofLarge = await this.fromSummaries(firing, summaries, changes);
    const small = await groups.antiJoin(summaries, this.keys);
    return small.rows === 0 ? ofLarge : ofLarge.concat(await this.fromAllRows(firing, small));
  }

  /** A group that may expire in the span is loaded whole, since its rows may then belong to two lifetimes. */
  private async summariesOf(
    { caches: [cache], tables: [{ expiring }] }: Firing,
    groups: Frame,
  ): Promise<Frame> {
    const cached = await cache.history(groups);
    if (cached.rows === 0) return cached;
    return (await joined(await this.newest(cached), groups, this.keys)).compute((cells, bind) => ({
      where: [call('greaterOrEqual', cells[ALIVE_THROUGH], bind(expiring?.to ?? 0))],
    }));
  }

  private async newest(summaries: Frame): Promise<Frame> {
    const newest = await summaries.aggregate(this.keys, { [AS_OF]: 'max' });
    return joined(summaries, newest, [...this.keys, AS_OF]);
  }

  private async fromAllRows(firing: Firing, groups: Frame): Promise<Frame> {
    const { keys } = this;
    const history = await firing.tables[0].history(groups, { by: keys.slice(1) });
    const large = await largeKeys(history, groups, keys, MANY_ROWS);
    const pieces = Math.ceil((GROWTH * history.batch.bytes) / history.backend.maxBufferBytes);
    // With a TTL, whether a row counts depends on all the others.
    if (large && pieces > 1 && !this.lifetimes.expires) {
      const contributions = await this.inPieces(firing, history, pieces);
      await this.remember(
        firing,
        contributions,
        await large.compute(() => ({ set: { [WEIGHT]: int64(1) } })),
      );
      return contributions;
    }
    const versions = await this.lifetimes.versions(history, firing);
    const contributions = await this.accumulators.contributions(versions, [...keys, WEIGHT]);
    if (large) await this.remember(firing, contributions, await versions.semiJoin(large, keys));
    return contributions;
  }

  /** Merged contributions, of a history that would outgrow a buffer. Totals and percentiles fall into one piece. */
  private async inPieces(firing: Firing, history: Frame, pieces: number): Promise<Frame> {
    const by = [...this.keys, WEIGHT];
    const values = this.accumulators.parts.filter(({ isBucketed }) => !isBucketed);
    const merged: Frame[] = [];
    for (let piece = 0; piece < pieces; piece++) {
      await scoped(async (own) => {
        const rows = await history.within(own).compute((cells, bind) => {
          const hash = call('keyHash', ...values.map(({ name }) => cells[name]));
          return { where: [call('equal', call('modulo', hash, bind(pieces)), bind(piece))] };
        });
        const contributions = await this.accumulators.contributions(await beforeAndAfter(rows, firing), by);
        // A tight copy, which outlives the piece.
        merged.push(await (await this.merged(contributions, by)).within(history.own).concat());
      });
    }
    return merged[0].concat(...merged.slice(1));
  }

  private merged(contributions: Frame, by: readonly string[]): Promise<Frame> {
    return contributions.aggregate([...by, ...this.bands], reducersOf(this.accumulators.accumulators));
  }

  private async fromSummaries(firing: Firing, summaries: Frame, changes: Frame): Promise<Frame> {
    const { keys } = this;
    const versions = await beforeAndAfter(await this.probes.load(firing, summaries, changes), firing);
    const loaded = await this.accumulators.contributions(versions, [...keys, WEIGHT]);
    // The values that were not loaded add the same before and after: the summary, less what the loaded ones added.
    const parts = [];
    for (const weight of [-1, 1]) {
      parts.push(
        await summaries.compute((cells, bind) => ({
          set: this.onlyAdditive(cells, 1, bind(weight)),
          keep: loaded.names,
        })),
        await loaded.compute((cells, bind) => ({
          where: [call('less', cells[WEIGHT], int64(0))],
          set: this.onlyAdditive(cells, -1, bind(weight)),
        })),
      );
    }
    const contributions = await loaded.concat(...parts);
    await this.remember(firing, contributions, versions, summaries);
    return contributions;
  }

  private onlyAdditive(cells: Cells, sign: number, weight: Expr): Cells {
    const { additive } = this;
    const cleared = (name: string): Expr => (name === COUNT ? int64(0) : nullOf(cells[name].type));
    const names = this.accumulators.accumulators.map(({ name }) => name);
    return Object.fromEntries([
      ...this.bands.map((name) => [name, additive.has(name) ? cells[name] : cleared(name)] as const),
      ...names.map(
        (name) =>
          [name, additive.has(name) ? call('weigh', cells[name], int64(sign)) : cleared(name)] as const,
      ),
      [WEIGHT, weight],
    ]);
  }

  /** Summarizes the groups that `versions` or `earlier` summaries have. */
  private async remember(
    firing: Firing,
    contributions: Frame,
    versions: Frame,
    earlier?: Frame,
  ): Promise<void> {
    const { keys, lifetimes } = this;
    const isAfter = (cells: Cells): Expr => call('greater', cells[WEIGHT], int64(0));
    let spans = await versions.compute((cells, bind) => ({
      where: [isAfter(cells)],
      set: lifetimes.expires
        ? {
            [SINCE]: call('least', cells[SINCE], cells[ARRIVED_AT]),
            [ALIVE_THROUGH]: call('add', cells[ARRIVED_AT], bind(lifetimes.ttlMs - 1)),
          }
        : { [SINCE]: int64(0), [ALIVE_THROUGH]: int64(FOREVER) },
      keep: [...keys, SINCE, ALIVE_THROUGH],
    }));
    if (earlier) spans = await spans.concat(earlier);
    const periods = await spans.aggregate(keys, { [SINCE]: 'min', [ALIVE_THROUGH]: 'max' });
    const after = await contributions.compute((cells) => ({ where: [isAfter(cells)] }));
    const merged = await this.merged(after, keys);
    const summaries = await (
      await joined(merged, periods, keys)
    ).compute((_, bind) => ({
      set: { [AS_OF]: bind(firing.to) },
      keep: this.cache.columns.map(({ name }) => name),
    }));
    firing.caches[0].remember(await summaries.read());
  }
}
