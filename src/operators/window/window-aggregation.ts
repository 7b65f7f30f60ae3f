/**
 * Windows. A *fixed* window (tumbling, hopping or cumulating) has bounds that follow from a row's time alone, while a
 * *session* grows with its rows. A *partial* is what some rows of one key add to a window's aggregates. A window is
 * *attached* to rows that carry its bounds as columns, as the results of an earlier window do.
 */
import { scopedEach } from '../../compute/scope.js';
import type { RowType } from '../../data/types.js';
import { Groups, WINDOW_BOUNDS } from '../aggregate/groups.js';
import {
  HASH,
  type Firing,
  type OperatorDefinition,
  type OperatorPlan,
  type StateTable,
} from '../core/definition.js';
import { boundDerivations, groupDerivations } from '../aggregate/derivations.js';
import type { Derivation } from '../core/derivation.js';
import type { Frame } from '../core/frame.js';
import { INT64 } from '../core/input-row.js';
import type { AttachedWindow, Grouping } from '../specs.js';
import { assignWindows, startOf } from './assignment.js';
import { DistinctCounts } from './distinct-counts.js';
import { END, LAST_END, OverlappingPartials, SinglePartials, START, type Partials } from './partials.js';
import { WindowSpec } from './window-spec.js';

export interface WindowGrouping extends Grouping {
  readonly window: WindowSpec | AttachedWindow;
}

/** Aggregates by key and fixed window. Results: the keys, `window_start`, `window_end`, the aggregates. */
export class WindowAggregation implements OperatorDefinition {
  readonly family = 'window';
  readonly resultTime = 'always';
  readonly accepts = [{ needsTime: true }];
  readonly rowType: RowType;
  readonly derivations: readonly Derivation[];
  private readonly window: WindowSpec | AttachedWindow;
  /** The window, if its start follows from its end. */
  private readonly regular: WindowSpec | undefined;
  private readonly groups: Groups;
  private readonly partials: Partials;
  private readonly distinct: DistinctCounts | undefined;
  /** The columns that tell one of a key's results from another. */
  private readonly firedBounds: readonly string[];

  constructor(readonly spec: WindowGrouping) {
    const { window, ...grouping } = spec;
    this.window = window;
    this.regular = window instanceof WindowSpec && !window.timeZone ? window : undefined;
    this.groups = new Groups(grouping);
    this.rowType = this.groups.rowType(WINDOW_BOUNDS);
    this.derivations = groupDerivations(
      grouping,
      boundDerivations(window instanceof WindowSpec ? undefined : window),
    );
    this.partials =
      this.regular && this.regular.overlap > 1
        ? new OverlappingPartials(this.regular, (rows) => this.merge(rows))
        : new SinglePartials({ storesStart: !this.regular });
    if (this.regular && DistinctCounts.suits(this.regular, this.groups.accumulators))
      this.distinct = new DistinctCounts(this.regular, this.groups);
    this.firedBounds = this.partials.bounds.filter((name) => name !== LAST_END);
  }

  plan(): OperatorPlan {
    const { window, regular, groups } = this;
    const bounds = this.firedBounds.map((name) => ({ name, type: INT64 }));
    return {
      signature: `${window instanceof WindowSpec ? window.toString() : 'attached windows'} ${groups.signature}`,
      clock: 'event',
      tables: [this.table()],
      caches: this.distinct?.caches,
      firedColumns: groups.firedColumns(bounds),
      emitBy: END,
      nextInstantAfter: regular && ((timeMs) => regular.endAfter(timeMs)),
      fire: (firing) => this.fire(firing),
      results: () => groups.windowResults(bounds, ([first]) => (regular ? startOf(regular, first) : first)),
    };
  }

  private table(): StateTable {
    const { window, groups, partials } = this;
    const { bounds } = partials;
    const by = bounds.map((name) => ({ name, type: INT64 }));
    const reads = window instanceof WindowSpec ? [] : [window.start, window.end];
    const sending = groups.sending({ by, reads }, (row) => {
      const { start, firstEnd, lastEnd } = assignWindows(row, window);
      return bounds.includes(LAST_END) ? [firstEnd, lastEnd] : [start ?? [], lastEnd].flat();
    });
    return {
      ...sending,
      ...partials.storage,
      retainMs: 0,
      compact: async (rows, { doneThrough }) => this.merge(await partials.open(rows, doneThrough)),
      ...this.distinct?.storage,
    };
  }

  private merge(rows: Frame): Promise<Frame> {
    const { accumulators, keyNames } = this.groups;
    return accumulators.merge(rows, [...keyNames, ...this.partials.bounds]);
  }

  private async *fire(firing: Firing): AsyncIterable<Frame> {
    const { accumulators, keyNames } = this.groups;
    const by = [...keyNames, ...this.firedBounds];
    const order = [HASH, END, ...keyNames.slice(1), ...(this.regular ? [] : [START])];
    if (this.distinct) {
      for await (const windows of this.distinct.fire(firing)) yield windows.sort(...order);
      return;
    }
    for await (const due of this.partials.due(firing.tables[0].due, firing)) {
      if (due.rows === 0) continue;
      yield* scopedEach(async function* (own) {
        yield (await accumulators.fold(due.within(own), by)).sort(...order);
      });
    }
  }
}
