import { END_OF_TIME, NO_WATERMARK } from '../../data/time.js';
import { collection, plain, type RowType, type Value } from '../../data/types.js';
import { call } from '../../expressions/call.js';
import { literal, type Expr } from '../../expressions/tree.js';
import { HASH, type Compaction, type Firing, type StateTable } from '../core/definition.js';
import type { Cells, Frame } from '../core/frame.js';
import { INT32, int32, INT64, int64 } from '../core/input-row.js';
import type { NamedType } from '../core/program-builder.js';
import type { KeyedRows } from '../ordered/keyed-rows.js';
import { inSequence, TIME, timelineTable } from '../ordered/timeline.js';
import type { Memory } from './key-machine.js';

/** A snapshot stands for its key's rows and timers before its time. A cleared one has no state and no timers. */
export const ENTRY = { row: 0, snapshot: 1, cleared: 2 } as const;

/** Those that follow an input row's. The state is an array of one, so that it takes one column, which is empty in input rows. */
export function journalColumns(state: RowType): NamedType[] {
  return [
    { name: 'entry', type: INT32 },
    { name: 'next_timer', type: INT64 },
    { name: 'state', type: collection('array', state, true) },
    { name: 'timers', type: collection('array', plain('timestamp'), true) },
  ];
}

/** What `process` stores: input rows, and snapshots that make those before them needless. */
export class Journal {
  readonly table: StateTable;
  private readonly head: readonly string[];

  constructor(rows: KeyedRows, state: RowType) {
    const timeline = timelineTable(rows);
    const own = journalColumns(state);
    const noMemory = own.slice(-2).map(({ type }) => literal(null, type));
    this.head = rows.headNames;
    this.table = {
      ...timeline,
      columns: [...timeline.columns, ...own],
      toShuffle: (row) =>
        timeline.toShuffle(row).map((sent) => [...sent, int32(ENTRY.row), int64(END_OF_TIME), ...noMemory]),
      dueAt: [TIME, 'next_timer'].map((column) => ({ column, plusMs: 1 })),
      // Any row may set a timer for any time, and the snapshot that says so may be lost.
      bounds: { ...timeline.bounds, last: { plusMs: END_OF_TIME } },
      isDueAfterRestore: true,
      sortedBy: [...this.head.slice(1), 'entry'],
      retainMs: Infinity,
      compact: (stored, compaction) => this.compact(stored, compaction),
    };
  }

  snapshot(head: readonly Value[], timeMs: number, { state, timersMs }: Memory): Value[] {
    const cells: Record<string, Value> = {
      [TIME]: BigInt(timeMs),
      entry: state === null && timersMs.length === 0 ? ENTRY.cleared : ENTRY.snapshot,
      next_timer: BigInt(timersMs.at(0) ?? END_OF_TIME),
      state: state === null ? null : [state],
      timers: timersMs.length === 0 ? null : timersMs,
    };
    return this.table.columns.map(({ name }, column) => head[column] ?? cells[name] ?? null);
  }

  /**
   * For each key with a row or a timer to apply: its newest snapshot that is not after the span's start, then
   * its rows up to the span's end. `key_end` is where a key's entries end.
   */
  async pending(firing: Firing): Promise<Frame | undefined> {
    const { from, to } = firing;
    const stored = await this.withSnapshots(firing);
    const marked = await stored.compute((cells, bind) => ({
      where: [call('less', cells[TIME], bind(to))],
      set: {
        covered: coveredBy(cells, bind(from)),
        last_row: call('if', isEntry(cells, 'row'), cells[TIME], int64(NO_WATERMARK - 1)),
      },
      keep: [...this.head, 'covered', 'next_timer', 'last_row'],
    }));
    const keys = await marked.aggregate(this.head, { covered: 'max', next_timer: 'tie', last_row: 'max' });
    const due = await keys.compute((cells, bind) => ({
      where: [
        call(
          'or',
          call('greaterOrEqual', cells.last_row, cells.covered),
          call('less', cells.next_timer, bind(to)),
        ),
      ],
    }));
    if (due.rows === 0) return undefined;
    const history = await this.withCovered(await stored.semiJoin(due, [HASH]), from);
    const needed = await history.compute((cells, bind) => ({
      where: [
        call('greaterOrEqual', cells[TIME], cells.covered),
        call('if', isEntry(cells, 'row'), call('less', cells[TIME], bind(to)), isNewest(cells)),
      ],
      set: { order_source: call('if', isEntry(cells, 'row'), cells.order_source, int32(-(2 ** 31))) },
      keep: stored.names,
    }));
    const sorted = inSequence(this.head, needed);
    return sorted.search(sorted, this.head, 'right', 'key_end');
  }

  /**
   * The due input rows, and the snapshots of every key that may have something to do. No earlier row is needed:
   * each firing leaves a snapshot, and after a restore, which may have lost some, all rows are due.
   */
  private async withSnapshots({ tables: [stored], from, to, lacksMemos }: Firing): Promise<Frame> {
    const isRow = (cells: Cells): Expr => isEntry(cells, 'row');
    const due = await stored.due.compute((cells, bind) => {
      const timeMs = call('if', isRow(cells), cells[TIME], cells.next_timer);
      return {
        where: [
          call('greaterOrEqual', timeMs, bind(lacksMemos ? NO_WATERMARK : from)),
          call('less', timeMs, bind(to)),
        ],
      };
    });
    const rows = await due.compute((cells) => ({ where: [isRow(cells)] }));
    const keys = await due.compute(() => ({
      set: { entry: int32(ENTRY.snapshot) },
      keep: [...this.head, 'entry'],
    }));
    const history = await stored.history(keys, { by: this.head.slice(1), least: ['entry'] });
    return rows.concat(await history.compute((cells) => ({ where: [call('not', isRow(cells))] })));
  }

  private async compact(stored: Frame, { doneThrough, isWhole }: Compaction): Promise<Frame> {
    return (await this.withCovered(stored, doneThrough)).compute((cells) => ({
      where: [
        call('greaterOrEqual', cells[TIME], cells.covered),
        // Unless these are all of a key's rows, other runs may hold rows that a cleared snapshot covers.
        ...(isWhole ? [call('not', call('and', isEntry(cells, 'cleared'), isNewest(cells)))] : []),
      ],
    }));
  }

  /** Adds `covered`: the time of the key's newest snapshot that is not after `doneThrough`. */
  private async withCovered(stored: Frame, doneThrough: number): Promise<Frame> {
    const marked = await stored.compute((cells, bind) => ({
      set: { covered: coveredBy(cells, bind(doneThrough)) },
      keep: [...this.head, 'covered'],
    }));
    const keys = (await marked.aggregate(this.head, { covered: 'max' })).sort(...this.head);
    return stored.search(keys, this.head, 'left', 'key').lookup('key', keys.pick(['covered']));
  }
}

function isEntry(cells: Cells, kind: keyof typeof ENTRY): Expr {
  return call('equal', cells.entry, int32(ENTRY[kind]));
}

function isNewest(cells: Cells): Expr {
  return call('equal', cells[TIME], cells.covered);
}

function coveredBy(cells: Cells, doneThrough: Expr): Expr {
  const isDone = call(
    'and',
    call('not', isEntry(cells, 'row')),
    call('lessOrEqual', cells[TIME], doneThrough),
  );
  return call('if', isDone, cells[TIME], int64(NO_WATERMARK));
}
