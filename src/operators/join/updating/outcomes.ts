import type { Reducer } from '../../../compute/backend.js';
import { call } from '../../../expressions/call.js';
import type { Expr } from '../../../expressions/tree.js';
import { onlyIf } from '../../aggregate/folds.js';
import { HASH, type CacheTable, type History } from '../../core/definition.js';
import type { Cells, Computation, Frame } from '../../core/frame.js';
import { int32, int64 } from '../../core/input-row.js';
import { namesOf } from '../../ordered/keyed-rows.js';
import { TRUE } from '../keys.js';
import { int64Columns, OTHER, type SideName } from '../timing.js';
import { AFTER, BEFORE } from './counts.js';
import { Outcome, type UpdatingLayout } from './layout.js';
import { IS_CHANGED, type SideRows } from './side.js';

/*
 * The rows of a preserved side that agree in their keys, and in all that the condition reads, have the same matches.
 * They form a *class*. Its *tallies* are how many rows of the other side match it, and for how many the condition
 * fails. Counting those reads all the other side's rows of the key. So where there are many, a cache keeps the
 * tallies, and later firings only add the changes.
 */

/** A class's `Outcome` at the start of the span, and at its end. */
export const WAS = 'was';
export const IS = 'is';

/** Tallies are cached if the other side has more rows of the key than this. */
const CACHED_FROM_ROWS = 32;
/** The cache is a sum of weighted rows too. This is 1 for a class that it has. */
const ENTRIES = 'entries';
const SCANNED = 'scanned';
const CLASS = 'class';
const IS_CACHED = 'is_cached';
const ZERO = int64(0);

function sums(names: readonly string[]): Record<string, Reducer> {
  return Object.fromEntries(names.map((name) => [name, 'sum']));
}

/** Finds out whether the rows of one preserved side have a match. */
export class Outcomes {
  readonly classNames: readonly string[];
  readonly cache: CacheTable;
  /** A failed pair that is a result reports itself, so only the other joins count failures. */
  private readonly tallies: readonly ('matches' | 'failures')[];

  constructor(
    private readonly layout: UpdatingLayout,
    readonly side: SideName,
  ) {
    const columns = [...layout.keyColumns, ...layout.conditionColumns(side)];
    this.classNames = namesOf(columns);
    this.tallies = layout.conditionCanFail && !layout.makesPairs ? ['matches', 'failures'] : ['matches'];
    this.cache = {
      columns: [...columns, ...int64Columns(ENTRIES, ...this.tallies)],
      sortedBy: [],
      compact: (rows) => this.addUp(rows),
    };
  }

  /** The classes whose results may change. With pairs or a condition, the other side's changed keys are loaded. */
  async classesOf(sides: Readonly<Record<SideName, SideRows>>): Promise<Frame> {
    const { layout, side, classNames } = this;
    const rows = sides[side].rows.pick(classNames);
    const isByKey = !layout.makesPairs && !layout.spec.condition;
    return (isByKey ? await rows.concat(sides[OTHER[side]].changedKeys) : rows).aggregate(classNames, {});
  }

  /** The classes in order, each with `WAS` and `IS`. */
  async find(classes: Frame, other: SideRows, cache: History, maxRows: number): Promise<Frame> {
    const { layout, classNames } = this;
    // Every entry of a key that changed is brought up to date or dropped. With a condition, a key may have many.
    const cachedKeys = layout.spec.condition ? other.changedKeys : await other.changedKeys.concat(classes);
    const stored = await cache.history(cachedKeys);
    const entries = stored.rows > 0 ? (await this.addUp(stored)).sort(...classNames) : stored;
    const known = await this.withEntries(classes.sort(...classNames), entries);
    await other.loadAll(
      await known.compute((cells) => ({ where: [call('not', cells[IS_CACHED]), layout.canMatch(cells)] })),
    );
    const tallied = await this.tally(known.number(CLASS), other.sorted, maxRows);
    await this.remember(tallied, entries, cachedKeys, cache);
    return tallied.compute((cells) => ({
      set: { [WAS]: this.outcomeOf(cells, BEFORE), [IS]: this.outcomeOf(cells, AFTER) },
      keep: [...classNames, WAS, IS],
    }));
  }

  private outcomeOf(cells: Cells, when: string): Expr {
    const outcomes = { matches: Outcome.matched, failures: Outcome.failed };
    return this.tallies.reduceRight(
      (otherwise, tally) =>
        call('if', call('greater', cells[`${tally}_${when}`], ZERO), int32(outcomes[tally]), otherwise),
      int32(Outcome.unmatched),
    );
  }

  /** Appends `IS_CACHED`, and the cached tallies or nulls. */
  private async withEntries(classes: Frame, entries: Frame): Promise<Frame> {
    const { classNames } = this;
    const placed = await classes
      .search(entries, classNames, 'left', 'start')
      .search(entries, classNames, 'right', 'end')
      .compute(({ start, end }) => ({
        set: { entry: onlyIf(call('less', start, end), start), [IS_CACHED]: call('less', start, end) },
        keep: [...classNames, 'entry', IS_CACHED],
      }));
    return placed.lookup('entry', entries.pick(this.tallies));
  }

  /** Appends each tally at both ends of the span, and `SCANNED`. A cached class meets only the changed rows. */
  private async tally(classes: Frame, others: Frame, maxRows: number): Promise<Frame> {
    const { layout, side, tallies } = this;
    const { condition } = layout.spec;
    const keys = namesOf(layout.keyColumns);
    const totals = [...tallies.flatMap((tally) => [`${tally}_${BEFORE}`, `${tally}_${AFTER}`]), SCANNED];
    const contributing = (ofTally: (tally: string) => readonly [Expr, Expr], scanned: Expr): Computation => {
      const values = [...tallies.flatMap((tally) => ofTally(tally)), scanned];
      return {
        set: Object.fromEntries(totals.map((name, at) => [name, values[at]])),
        keep: [CLASS, ...totals],
      };
    };
    const seeds = await classes.compute((cells) => {
      const cached = (tally: string): Expr => call('coalesce', cells[tally], ZERO);
      return contributing((tally) => [cached(tally), cached(tally)], ZERO);
    });
    const ranges = await classes
      .search(others, [...keys, [IS_CACHED, IS_CHANGED]], 'left', 'start')
      .search(others, keys, 'right', 'end')
      .compute((cells) => ({
        where: [layout.canMatch(cells), call('less', cells.start, cells.end)],
        set: { count: call('subtract', cells.end, cells.start) },
        keep: [CLASS, IS_CACHED, 'start', 'count', ...namesOf(layout.conditionColumns(side))],
      }));
    const theirs = others.pick([BEFORE, AFTER, ...namesOf(layout.conditionColumns(OTHER[side]))]);
    const counted = (cells: Cells, tally: string, holds: Expr): Computation => {
      const before = call('if', cells[IS_CACHED], ZERO, cells[BEFORE]);
      const after = call('add', before, call('subtract', cells[AFTER], cells[BEFORE]));
      const ifHolds = (count: Expr): Expr => call('if', holds, count, ZERO);
      return contributing(
        (own) => (own === tally ? [ifHolds(before), ifHolds(after)] : [ZERO, ZERO]),
        cells[AFTER],
      );
    };
    const parts: Frame[] = [];
    for await (const copies of ranges.expand('count', 'copy', maxRows)) {
      const placed = await copies.compute(({ start, copy }) => ({
        set: { start: call('add', start, copy) },
      }));
      const failed: Frame[] = [];
      const shares = [
        await (
          await placed.lookup('start', theirs)
        ).compute(
          (cells) => counted(cells, 'matches', condition ? layout.holds(condition, cells) : TRUE),
          (rows) => failed.push(rows),
        ),
      ];
      for (const rows of failed) shares.push(await rows.compute((cells) => counted(cells, 'failures', TRUE)));
      // These outlive the scope of the pairs.
      for (const share of shares)
        parts.push(await share.within(classes.own).aggregate([CLASS], sums(totals)));
    }
    // The seeds come first, so that the totals come out in the order of the classes.
    const all =
      parts.length === 0 ? seeds : await (await seeds.concat(...parts)).aggregate([CLASS], sums(totals));
    return classes.lookup(CLASS, all.pick(totals));
  }

  /** Replaces `entries`, which are all that the cache has for `cachedKeys`. */
  private async remember(tallied: Frame, entries: Frame, cachedKeys: Frame, cache: History): Promise<void> {
    const { tallies } = this;
    const keep = namesOf(this.cache.columns);
    const large = await tallied.compute((cells) => ({
      where: [call('or', cells[IS_CACHED], call('greater', cells[SCANNED], int64(CACHED_FROM_ROWS)))],
      set: {
        [ENTRIES]: int64(1),
        ...Object.fromEntries(tallies.map((tally) => [tally, cells[`${tally}_${AFTER}`]])),
      },
      keep,
    }));
    if (large.rows + entries.rows === 0) return;
    const dropped = await entries.compute((cells) => ({
      set: Object.fromEntries([ENTRIES, ...tallies].map((name) => [name, call('negate', cells[name])])),
    }));
    const changes = await this.addUp(await dropped.concat(await large.semiJoin(cachedKeys, [HASH])));
    if (changes.rows > 0) cache.remember(await changes.read());
  }

  private async addUp(entries: Frame): Promise<Frame> {
    const counts = [ENTRIES, ...this.tallies];
    return (await entries.aggregate(this.classNames, sums(counts))).compute((cells) => ({
      where: [call('or', ...counts.map((name) => call('notEqual', cells[name], ZERO)))],
    }));
  }
}
