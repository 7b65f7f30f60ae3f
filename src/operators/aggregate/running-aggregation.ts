import { describeDuration } from '../../data/duration.js';
import { GStreamError } from '../../data/errors.js';
import { plain, type RowType } from '../../data/types.js';
import { call } from '../../expressions/call.js';
import { literal } from '../../expressions/tree.js';
import { isFloat } from '../../expressions/type-rules.js';
import { IS_AS_EMITTED, OldRows, PAIRING_COLUMNS } from '../changes/old-rows.js';
import {
  ARRIVAL,
  ARRIVED_AT,
  dueAt,
  UNSTAMPED,
  type CacheTable,
  type Compaction,
  type Firing,
  type OperatorDefinition,
  type OperatorPlan,
} from '../core/definition.js';
import { groupDerivations } from './derivations.js';
import type { Derivation } from '../core/derivation.js';
import type { Frame } from '../core/frame.js';
import { INT64, int64 } from '../core/input-row.js';
import { arrivedIn, type SinkFacts } from '../core/weights.js';
import { namesOf } from '../ordered/keyed-rows.js';
import type { RunningSpec } from '../specs.js';
import type { Reducers } from './accumulators.js';
import type { AggregateCall } from './aggregate-call.js';
import { Groups } from './groups.js';
import { LargeTotals, SINCE } from './large-totals.js';
import { STRETCH_END, withStretchEnds } from './stretches.js';
import { newestTotals, totalsCache } from './totals-cache.js';
import { UpdatingAggregation } from './updating-aggregation.js';

const ADDING: readonly string[] = ['sum', 'avg', 'varPop', 'varSamp', 'stddevPop', 'stddevSamp'];

/** A key's totals, with their stamps. */
interface Totals {
  /** At the end of the span. */
  readonly totals: Frame;
  /** At its start, if old rows are wanted. */
  readonly old?: Frame;
}

/**
 * Totals by key, without a window. A firing gives the new totals of the keys that got rows in its span. With a
 * TTL, a key's rows form periods, which are sessions in wall time, and each period has totals of its own.
 */
export class RunningAggregation implements OperatorDefinition {
  readonly family = 'aggregate';
  readonly resultTime = 'never';
  readonly accepts = [{ needsTime: false }];
  readonly rowType: RowType;
  readonly derivations: readonly Derivation[];
  readonly updateKeys: readonly number[];
  readonly isStateBounded: boolean;
  readonly yieldsOldRows: boolean;
  private readonly groups: Groups;
  private readonly ttlMs: number;
  private readonly expires: boolean;
  /** The columns that tell one period of one key from another. */
  private readonly periodKey: readonly string[];
  private readonly stamps: Reducers;
  private readonly large: LargeTotals | undefined;
  private readonly oldRows: OldRows | undefined;
  private readonly emitted: CacheTable | undefined;

  constructor(
    private readonly spec: RunningSpec,
    /** Where old rows come from, if they are wanted: the stored rows, or a cache of what was emitted. */
    oldRows?: 'stored' | 'cached',
  ) {
    if (!(spec.ttlMs >= 1)) throw new GStreamError('INVALID_JOB', "An aggregate's TTL must be at least 1ms.");
    this.groups = new Groups(spec);
    this.rowType = this.groups.rowType([]);
    this.derivations = groupDerivations(spec, []);
    this.updateKeys = spec.keys.map((_, index) => index);
    this.ttlMs = spec.ttlMs;
    this.expires = spec.ttlMs !== Infinity;
    this.isStateBounded = this.expires || this.groups.isOneRow;
    this.periodKey = [...this.groups.keyNames, ...(this.expires ? [STRETCH_END] : [])];
    this.stamps = { [ARRIVAL]: 'max', [ARRIVED_AT]: 'max', ...(this.expires && { [SINCE]: 'min' }) };
    if (LargeTotals.suits(this.groups.accumulators))
      this.large = new LargeTotals(this.groups, this.ttlMs, this.stamps);
    this.yieldsOldRows = oldRows !== undefined;
    if (oldRows) this.oldRows = new OldRows(this.groups.accumulators.foldedColumns);
    if (oldRows === 'cached') this.emitted = totalsCache(this.groups, this.ttlMs, this.stamps);
  }

  withWeights(): OperatorDefinition {
    return new UpdatingAggregation(this.spec, false);
  }

  forSinks(sinks: SinkFacts): OperatorDefinition | undefined {
    const { keys, aggregates } = this.spec;
    const columnsWhere = (holds: (aggregate: AggregateCall) => boolean): number[] =>
      aggregates.flatMap((aggregate, at) => (holds(aggregate) ? [keys.length + at] : []));
    if (sinks.alwaysGet(columnsWhere(countsEveryRow))) return undefined;
    // Compaction rounds a sum of floats, so a filter might judge the stored rows otherwise than what was emitted.
    return new RunningAggregation(
      this.spec,
      sinks.filtersRead(columnsWhere(addsFloats)) ? 'cached' : 'stored',
    );
  }

  overChanges(): OperatorDefinition {
    return new UpdatingAggregation(this.spec, true);
  }

  plan(): OperatorPlan {
    const { groups, expires, oldRows } = this;
    const stamps = Object.keys(this.stamps).map((name) => ({ name, type: INT64 }));
    const sending = groups.sending({ by: stamps }, () => stamps.map(() => int64(UNSTAMPED)));
    const names = sending.columns.map(({ name }) => name);
    const firedColumns = groups.firedColumns(oldRows?.columns ?? []);
    return {
      signature: `running${expires ? `(ttl ${describeDuration(this.ttlMs)})` : ''} ${groups.signature}`,
      clock: 'arrival',
      tables: [
        {
          ...sending,
          ...dueAt(ARRIVAL, 0),
          sortedBy: this.large
            ? namesOf([...groups.keyColumns.slice(1), ...groups.accumulators.valueColumns])
            : [],
          retainMs: Infinity,
          compact: async (rows, compaction) => (await this.compact(rows, compaction)).pick(names),
        },
      ],
      caches: [this.large?.table, this.emitted].filter((cache) => cache !== undefined),
      firedColumns,
      fire: (firing) => this.fire(firing, namesOf(firedColumns)),
      unfold: oldRows?.unfolding(groups.firedColumns(PAIRING_COLUMNS)),
      results: () => groups.results(oldRows && PAIRING_COLUMNS),
    };
  }

  private async *fire(firing: Firing, fired: readonly string[]): AsyncIterable<Frame> {
    const { keyNames } = this.groups;
    const due = await arrivedIn(firing.tables[0].due, firing);
    if (due.rows === 0) return;
    const { others = due, ...cached } = (await this.large?.update(due, firing)) ?? {};
    const parts: Partial<Totals>[] = [cached, others.rows > 0 ? await this.totalsOf(others, firing) : {}];
    const totals = await together(parts.map((part) => part.totals));
    // A key's periods follow one another in wall time.
    const order = [...keyNames, ...(this.expires ? [ARRIVED_AT] : [])];
    if (!this.oldRows) {
      yield totals.sort(...order).pick(fired);
      return;
    }
    const versions = await this.withOld(totals, await together(parts.map((part) => part.old)), firing);
    const paired = await this.oldRows.beside(versions.sort(...order, ARRIVAL), keyNames, true);
    yield (await arrivedIn(paired, firing)).pick(fired);
  }

  /** From all the stored rows of the keys that are due. */
  private async totalsOf(due: Frame, firing: Firing): Promise<Totals> {
    const { accumulators, keyNames } = this.groups;
    const until = (rows: Frame, to: number): Promise<Frame> =>
      arrivedIn(rows, { from: -Number.MAX_SAFE_INTEGER, to });
    const fold = (rows: Frame): Promise<Frame> => accumulators.fold(rows, this.periodKey, this.stamps);
    const found = await firing.tables[0].history(due, { by: this.large ? keyNames.slice(1) : [] });
    const history = await until(found, firing.to);
    const periods = await this.withTtlPeriods(history);
    const totals = await arrivedIn(await fold(periods), firing);
    await this.large?.cacheIfLarge(totals, history, due, firing);
    const names = totals.names.filter((name) => name !== STRETCH_END);
    if (!this.oldRows) return { totals: totals.pick(names) };
    const earlier = await fold(await until(periods, firing.from));
    // A period that had expired is forgotten, whether or not its rows are still stored.
    const old = this.expires ? await earlier.semiJoin(totals, this.periodKey) : earlier;
    return { totals: totals.pick(names), old: old.pick(names) };
  }

  /** The new totals and the old ones. Where those must be as they were emitted, only cached ones count as known. */
  private async withOld(totals: Frame, old: Frame, firing: Firing): Promise<Frame> {
    if (!this.emitted) return totals.concat(old);
    const { groups } = this;
    const cache = firing.caches[firing.caches.length - 1];
    const version = [...groups.keyNames, ARRIVAL];
    const found = await newestTotals(await cache.history(old, { by: groups.keyNames.slice(1) }), groups);
    const known = await totals.concat(await found.semiJoin(old, version));
    cache.remember(await totals.pick(found.names).read());
    const marked = (rows: Frame, isAsEmitted: boolean): Promise<Frame> =>
      rows.compute(() => ({ set: { [IS_AS_EMITTED]: literal(isAsEmitted, plain('boolean')) } }));
    return (await marked(known, true)).concat(await marked(await old.antiJoin(found, version), false));
  }

  /** Rows that are done merge. The others keep their positions, since a span may end between any two. */
  private async compact(rows: Frame, { doneThrough, isWhole, clockMs }: Compaction): Promise<Frame> {
    // If these are only some of a key's rows, a period may seem to end although another row prolongs it.
    const endedBeforeMs = isWhole ? clockMs : -Number.MAX_SAFE_INTEGER;
    const periods = await this.withTtlPeriods(rows);
    const kept = await periods.compute((cells, bind) => ({
      where: this.expires ? [call('greaterOrEqual', cells[STRETCH_END], bind(endedBeforeMs))] : [],
      set: { due_at: call('greatest', cells[ARRIVAL], bind(doneThrough)) },
    }));
    return this.groups.accumulators.merge(kept, [...this.periodKey, 'due_at'], this.stamps);
  }

  private async withTtlPeriods(rows: Frame): Promise<Frame> {
    if (!this.expires) return rows;
    const intervals = await rows.compute((cells) => ({
      set: {
        [SINCE]: call('least', cells[SINCE], cells[ARRIVED_AT]),
        alive_through: call('add', cells[ARRIVED_AT], int64(this.ttlMs - 1)),
      },
    }));
    return withStretchEnds(intervals, this.groups.keyNames, SINCE, 'alive_through');
  }
}

function countsEveryRow({ function: name, argument, filter, isDistinct }: AggregateCall): boolean {
  return name === 'count' && !filter && !isDistinct && !argument?.type.nullable;
}

function addsFloats({ function: name, argument }: AggregateCall): boolean {
  return ADDING.includes(name) && argument !== undefined && isFloat(argument.type);
}

/** At least one is given. */
async function together(frames: readonly (Frame | undefined)[]): Promise<Frame> {
  const [first, ...rest] = frames.filter((frame) => frame !== undefined);
  return rest.length > 0 ? first.concat(...rest) : first;
}
