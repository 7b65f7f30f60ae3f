import type { Batch, ColumnPair } from '../../compute/backend.js';
import type { Own } from '../../compute/scope.js';
import { tableFromRows } from '../../data/table-builder.js';
import type { Table } from '../../data/table.js';
import { call } from '../../expressions/call.js';
import type { Instant, RowBounds } from '../../state/due-bounds.js';
import { ExpiryReader } from '../../state/expiry-reader.js';
import type { HashRange } from '../../state/hash-range.js';
import { KeyedState, type Shard, type StateRules } from '../../state/keyed-state.js';
import type { StateMemory } from '../../state/state-memory.js';
import { StateReader, type Charge, type DueSpan } from '../../state/state-reader.js';
import {
  ARRIVED_AT,
  HASH,
  type CacheTable,
  type Expiring,
  type History,
  type HistoryRange,
  type StateTable,
} from './definition.js';
import { Frame } from './frame.js';

/** The part of a firing that is being worked on. */
export interface Reading extends DueSpan {
  readonly own: Own;
  readonly range: HashRange;
  readonly charge: Charge;
  /** The same span in wall time. */
  readonly clock: DueSpan;
}

const ALWAYS: RowBounds<string> = {
  first: { plusMs: -Number.MAX_SAFE_INTEGER },
  last: { plusMs: Number.MAX_SAFE_INTEGER },
};

/** The columns by which a table's runs are sorted, if it is probed. */
export function sortOrderOf({
  columns,
  sortedBy,
}: Pick<StateTable, 'columns' | 'sortedBy'>): number[] | undefined {
  return sortedBy && [HASH, ...sortedBy].map((name) => columns.findIndex((column) => column.name === name));
}

/** One table of a task, as its operator sees it: frames with named columns. */
export class StoredRows {
  readonly state: KeyedState;
  private readonly names: readonly string[];
  private readonly reader: StateReader;
  private readonly expiries: ExpiryReader | undefined;
  private readonly dueAt: readonly Required<Instant>[] | undefined;
  private memos: Table[] = [];

  constructor(
    private readonly memory: StateMemory,
    private readonly table: CacheTable | StateTable,
    shards: readonly Shard[],
    rules: Pick<StateRules, 'compact' | 'isCache'>,
  ) {
    this.names = table.columns.map(({ name }) => name);
    const { bounds = ALWAYS, dueAt, expiresAfterMs, keepsLargeRuns } = table as Partial<StateTable>;
    const [first, last] = [bounds.first, bounds.last].map(({ column, plusMs }) => ({
      column: column === undefined ? undefined : this.names.indexOf(column),
      plusMs,
    }));
    this.dueAt = dueAt?.map(({ column, plusMs }) => ({ column: this.names.indexOf(column), plusMs }));
    this.state = new KeyedState(
      memory,
      { ...rules, bounds: { first, last }, order: sortOrderOf(table), keepsLargeRuns },
      shards,
    );
    this.reader = new StateReader(memory, this.state);
    this.expiries =
      expiresAfterMs === undefined
        ? undefined
        : new ExpiryReader(memory, this.state, {
            column: this.names.indexOf(ARRIVED_AT),
            plusMs: expiresAfterMs,
          });
  }

  /** With `takesDone`, also every row that was due before the span. */
  async due({ own, range, from, to, doneThrough, charge }: Reading, takesDone: boolean): Promise<Frame> {
    if (!this.table.bounds || this.dueAt?.length === 0) return this.frameOf(own, undefined);
    const span = { from: takesDone ? -Infinity : from, to, doneThrough };
    const batch = await this.reader.due(own, range, span, takesDone ? undefined : this.dueAt, charge);
    return this.inRange(own, batch, range);
  }

  async expiring({ own, range, clock, charge }: Reading): Promise<Expiring | undefined> {
    if (!this.expiries) return undefined;
    const batch = await this.expiries.expiring(own, range, clock, charge);
    return { from: clock.from, to: clock.to, rows: await this.inRange(own, batch, range) };
  }

  history({ to, charge }: Reading): History {
    return {
      history: (keys, range) => this.probe(keys, range, to, charge),
      remember: (rows) => void this.memos.push(rows),
    };
  }

  /** Drops the runs that nothing after `doneThrough` needs. */
  expire(doneThrough: number): Promise<void> {
    return this.state.expire(doneThrough - (this.table.retainMs ?? Infinity));
  }

  /** What the firing has remembered since the last call. */
  takeMemos(): Table[] {
    return this.memos.splice(0);
  }

  frameOf(own: Own, batch: Batch | undefined): Frame {
    const { backend } = this.memory;
    const types = this.table.columns.map(({ type }) => type);
    return new Frame(backend, own, batch ?? own(backend.upload(tableFromRows(types, []))), this.names);
  }

  private async inRange(own: Own, batch: Batch | undefined, range: HashRange): Promise<Frame> {
    const rows = this.frameOf(own, batch);
    return batch && !this.state.isCutAt(range) ? within(rows, range) : rows;
  }

  private async probe(keys: Frame, range: HistoryRange = {}, to: number, charge: Charge): Promise<Frame> {
    const { sortedBy } = this.table;
    const { by = [], least = [], greatest = [], first, last } = range;
    const ends = [least, greatest].map((end) =>
      [HASH, ...by, ...end].map((pair) => (typeof pair === 'string' ? [pair, pair] : pair)),
    );
    const unsorted = ends
      .flat()
      .find(([, stored]) => !sortedBy || (stored !== HASH && !sortedBy.includes(stored)));
    if (unsorted) throw new Error(`The table is not sorted by "${unsorted[1]}".`);
    if (keys.rows === 0) return this.frameOf(keys.own, undefined);
    const slim = keys.pick([...new Set(ends.flat().map(([name]) => name))]);
    const pairs = ends.map((end) =>
      end.map(([key, stored]): ColumnPair => [slim.names.indexOf(key), this.names.indexOf(stored)]),
    );
    const probe = { least: pairs[0], greatest: pairs[1], first, last };
    const { batch, hasOthers } = await this.reader.history(keys.own, slim.batch, probe, to, charge);
    const rows = this.frameOf(keys.own, batch);
    if (!hasOthers) return rows;
    const equal = ends[0].slice(0, 1 + by.length);
    return rows.semiJoin(
      keys,
      equal.map(([key, stored]) => [stored, key]),
    );
  }
}

function within(rows: Frame, { from, to }: HashRange): Promise<Frame> {
  return rows.compute((cells, bind) => ({
    where: [call('greaterOrEqual', cells[HASH], bind(from)), call('less', cells[HASH], bind(to))],
  }));
}
