import { NO_WATERMARK } from '../../data/time.js';
import { call } from '../../expressions/call.js';
import { blankOf } from '../../expressions/literals.js';
import type { Expr } from '../../expressions/tree.js';
import { HASH, type Compaction, type Firing, type StateTable } from '../core/definition.js';
import type { Cells, Frame } from '../core/frame.js';
import { INT32, int32, int64, type InputRow } from '../core/input-row.js';
import type { NamedType } from '../core/program-builder.js';
import type { KeyedRows } from '../ordered/keyed-rows.js';
import { isDue, SEQUENCE, TIME, timelineTable } from '../ordered/timeline.js';
import { KEY } from './stateful-link.js';

/**
 * 0 in an input row. A key's snapshot stands for its input before the snapshot's time, and has, for the `n`th
 * stateful kernel from 0, its state (`2n + 1`) and the rows that it holds (`2n + 2`).
 */
export const ENTRY: NamedType = { name: 'entry', type: INT32 };

/** What a firing works on. */
export interface Due {
  /** The hash and the keys, in order. A row's number is its `KEY`. */
  readonly heads: Frame;
  /** Each key's rows from its snapshot to the span's end, by `KEY` and then in sequence. */
  readonly input: Frame;
  /** Likewise sorted. */
  readonly snapshots: Frame;
}

/** What a chain of kernels stores: input rows, and snapshots that make those before them needless. */
export class ChainTable {
  readonly table: StateTable;
  private readonly head: readonly string[];

  /** `remembered` are the columns that only snapshots use. With `isPerPartition`, the one key is a stand-in. */
  constructor(rows: KeyedRows, remembered: readonly NamedType[], isPerPartition: boolean) {
    const timeline = timelineTable(rows);
    const blanks = remembered.map(({ type }) => blankOf(type));
    const keyed = (sent: readonly Expr[], { order: [partition] }: InputRow): readonly Expr[] =>
      isPerPartition ? [call('keyHash', partition), partition, ...sent.slice(2)] : sent;
    this.head = rows.headNames;
    this.table = {
      ...timeline,
      columns: [...timeline.columns, ENTRY, ...remembered],
      toShuffle: (row) => timeline.toShuffle(row).map((sent) => [...keyed(sent, row), int32(0), ...blanks]),
      retainMs: Infinity,
      compact: (stored, compaction) => this.compact(stored, compaction),
    };
  }

  /** For the keys that have a row in the span, if any. */
  async due(firing: Firing): Promise<Due | undefined> {
    const { head } = this;
    const { from, to } = firing;
    const [table] = firing.tables;
    const arrived = await table.due.compute((cells, bind) => ({
      where: [isInput(cells), isDue(cells, bind, firing)],
      keep: [HASH],
    }));
    if (arrived.rows === 0) return undefined;
    const stored = await table.history(arrived);
    const marked = await stored.compute((cells, bind) => ({
      where: [call('less', cells[TIME], bind(to))],
      set: {
        covered: coveredBy(cells, bind(from)),
        last_row: call('if', isInput(cells), cells[TIME], int64(NO_WATERMARK - 1)),
      },
      keep: [...head, 'covered', 'last_row'],
    }));
    const known = await marked.aggregate(head, { covered: 'max', last_row: 'max' });
    const due = await known.compute((cells, bind) => ({
      where: [call('greaterOrEqual', cells.last_row, bind(from))],
    }));
    const keys = due.sort(...head);
    const theirs = await stored
      .search(keys, head, 'left', KEY.name)
      .search(keys, head, 'right', 'key_end')
      .compute((cells) => ({
        where: [call('less', cells[KEY.name], cells.key_end)],
        keep: [...stored.names, KEY.name],
      }));
    const needed = await (
      await theirs.lookup(KEY.name, keys.pick(['covered']))
    ).compute((cells, bind) => ({
      where: [
        call('greaterOrEqual', cells[TIME], cells.covered),
        call(
          'if',
          isInput(cells),
          call('less', cells[TIME], bind(to)),
          call('equal', cells[TIME], cells.covered),
        ),
      ],
      keep: theirs.names,
    }));
    const [input, snapshots] = await byEntry(needed, 2);
    const [sortedInput, sortedSnapshots] = [input, snapshots].map((rows) => rows.sort(KEY.name, ...SEQUENCE));
    return { heads: keys.pick(head), input: sortedInput, snapshots: sortedSnapshots };
  }

  private async compact(stored: Frame, { doneThrough }: Compaction): Promise<Frame> {
    const { head } = this;
    const marked = await stored.compute((cells, bind) => ({
      set: { covered: coveredBy(cells, bind(doneThrough)) },
      keep: [...head, 'covered'],
    }));
    const keys = (await marked.aggregate(head, { covered: 'max' })).sort(...head);
    const covered = await stored
      .search(keys, head, 'left', KEY.name)
      .lookup(KEY.name, keys.pick(['covered']));
    return covered.compute((cells) => ({ where: [call('greaterOrEqual', cells[TIME], cells.covered)] }));
  }
}

/** The rows of each entry from 0, in their order. The last frame has those of all later entries too. */
export async function byEntry(rows: Frame, count: number): Promise<Frame[]> {
  const boundaries = Array.from({ length: count - 1 }, (_, entry) => entry + 1);
  const { batch, counts } = await rows.backend.partition(
    rows.batch,
    rows.names.indexOf(ENTRY.name),
    boundaries,
  );
  const parted = rows.derive(batch);
  let start = 0;
  return counts.map((size) => parted.slice(start, (start += size)));
}

function isInput(cells: Cells): Expr {
  return call('equal', cells[ENTRY.name], int32(0));
}

/** The time of a snapshot that is not after `doneThrough`. */
function coveredBy(cells: Cells, doneThrough: Expr): Expr {
  const isDone = call('and', call('not', isInput(cells)), call('lessOrEqual', cells[TIME], doneThrough));
  return call('if', isDone, cells[TIME], int64(NO_WATERMARK));
}
