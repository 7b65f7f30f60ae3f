import { scoped } from '../../../compute/scope.js';
import { call } from '../../../expressions/call.js';
import type { Expr } from '../../../expressions/tree.js';
import { ARRIVAL, dueAt, HASH, type Firing, type StateTable, type TableRows } from '../../core/definition.js';
import type { Cells, Frame } from '../../core/frame.js';
import { int64 } from '../../core/input-row.js';
import { NO_STAMPS, STAMP_COLUMNS, WEIGHT_COLUMN } from '../../core/weights.js';
import { leavesOf, namesOf } from '../../ordered/keyed-rows.js';
import { keyValues } from '../keys.js';
import { SIDES, type SideName } from '../timing.js';
import { AFTER, BEFORE, compactChanges, countRows, countsAt, type Counting, type Moment } from './counts.js';
import { ROW_HASH, type UpdatingLayout } from './layout.js';

/** Whether a row's count differs between the start of the span and its end. */
export const IS_CHANGED = 'is_changed';

function countingOf(layout: UpdatingLayout, side: SideName): Counting {
  const row = namesOf(layout.rowColumns(side));
  return { row, ttlMs: layout.spec.ttlMs[side], ordersChanges: layout.ordersChanges(side) };
}

/** The changes that one side sends and keeps. */
export function changeTable(layout: UpdatingLayout, side: SideName): StateTable {
  const { spec, keys } = layout;
  const counting = countingOf(layout, side);
  const payload = layout.payloads[side].map(({ value }) => value);
  const hashed = counting.ordersChanges ? leavesOf(spec[side]) : undefined;
  return {
    columns: [...layout.rowColumns(side), ...STAMP_COLUMNS, WEIGHT_COLUMN],
    reducers: ['sum'],
    reads: [...keys.map((key) => key[side]), ...(hashed ?? payload)],
    toShuffle(row) {
      const values = keyValues(row, keys, side, spec.type);
      const resolved = (exprs: readonly Expr[]): Expr[] => exprs.map((expr) => row.resolve(expr));
      const rowHash = hashed ? [call('keyHash', ...resolved(hashed))] : [];
      return [
        [call('keyHash', ...values), ...values, ...rowHash, ...resolved(payload), ...NO_STAMPS, row.weight],
      ];
    },
    ...dueAt(ARRIVAL, 0),
    expiresAfterMs: counting.ttlMs === Infinity ? undefined : counting.ttlMs,
    sortedBy: hashed ? [ROW_HASH] : [],
    retainMs: Infinity,
    compact: (rows, compaction) => compactChanges(counting, rows, compaction),
  };
}

/**
 * What a firing knows of one side: distinct rows, each with `BEFORE`, `AFTER` and `IS_CHANGED`. At first these are
 * just the rows that changed, and only the difference of their counts is right. That is enough for a key whose
 * other side has not changed. For any other key, `loadAll` must follow.
 */
export class SideRows {
  rows: Frame;
  /** The distinct `HASH` and keys of the changed rows that can match. */
  changedKeys: Frame;
  private loadedHashes: Frame;
  private inOrder: Frame | undefined;
  private readonly table: TableRows;
  private readonly counting: Counting;
  private readonly moments: readonly [start: Moment, end: Moment];

  private constructor(
    private readonly layout: UpdatingLayout,
    side: SideName,
    { tables, from, to }: Firing,
  ) {
    this.table = tables[SIDES.indexOf(side)];
    this.counting = countingOf(layout, side);
    const { due, expiring } = this.table;
    this.moments = [
      { position: from, clockMs: expiring?.from ?? 0 },
      { position: to, clockMs: expiring?.to ?? 0 },
    ];
    this.rows = this.changedKeys = due;
    this.loadedHashes = due.slice(0, 0).pick([HASH]);
  }

  static async ofChanges(layout: UpdatingLayout, side: SideName, firing: Firing): Promise<SideRows> {
    const rows = new SideRows(layout, side, firing);
    await rows.loadChanges();
    return rows;
  }

  /** By key, with a key's changed rows last. The order follows from the rows' values alone. */
  get sorted(): Frame {
    const keys = namesOf(this.layout.keyColumns);
    return (this.inOrder ??= this.rows.sort(...keys, IS_CHANGED, ...this.counting.row.slice(keys.length)));
  }

  /** Loads all the rows that have a `HASH` of `keys`, with their true counts. */
  async loadAll(keys: Frame): Promise<void> {
    const hashes = await keys.pick([HASH]).antiJoin(this.loadedHashes, [HASH]);
    if (hashes.rows === 0) return;
    this.loadedHashes = await this.loadedHashes.concat(hashes);
    // A large key's rows are copied several times here. The scope releases those copies at once.
    this.rows = await scoped(async (own) => {
      const isThere = (cells: Cells): Expr =>
        call('or', call('notEqual', cells[BEFORE], int64(0)), call('notEqual', cells[AFTER], int64(0)));
      const found = await this.counted(await this.table.history(hashes.within(own)), isThere);
      const all = await found.concat(await this.rows.within(own).antiJoin(hashes, [HASH]));
      return keys.derive(keys.backend.slice(all.batch, 0, all.rows), all.names);
    });
    this.inOrder = undefined;
  }

  private async loadChanges(): Promise<void> {
    const { layout, table, counting } = this;
    const [start, end] = this.moments;
    const starting = await table.due.compute((cells, bind) => ({
      where: [call('greater', cells[ARRIVAL], bind(start.position)), countsAt(counting, cells, bind, end)],
    }));
    const ending = await table.expiring?.rows.compute((cells, bind) => ({
      where: [countsAt(counting, cells, bind, start), call('not', countsAt(counting, cells, bind, end))],
    }));
    let changes = ending?.rows ? await starting.concat(ending) : starting;
    if (counting.ordersChanges) changes = await table.history(changes, { by: [ROW_HASH] });
    this.rows = await this.counted(changes, isChanged);
    this.changedKeys = await (
      await this.rows.aggregate(namesOf(layout.keyColumns), {})
    ).compute((cells) => ({ where: [layout.canMatch(cells)] }));
  }

  private async counted(changes: Frame, keeps: (cells: Cells) => Expr): Promise<Frame> {
    const rows = await countRows(this.counting, changes, ...this.moments);
    return rows.compute((cells) => ({ where: [keeps(cells)], set: { [IS_CHANGED]: isChanged(cells) } }));
  }
}

function isChanged(cells: Cells): Expr {
  return call('notEqual', cells[BEFORE], cells[AFTER]);
}
