import { columnWords } from '../compute/cpu/rows.js';
import { searchRanges } from '../compute/cpu/search.js';
import { scoped } from '../compute/scope.js';
import { allOrFirstFault } from '../data/attempts.js';
import { tableFromRows } from '../data/table-builder.js';
import { sliceTable, type Table } from '../data/table.js';
import { END_OF_TIME } from '../data/time.js';
import { plain } from '../data/types.js';
import { instantReader, meetsSpan, type Instant, type Span } from './due-bounds.js';
import { distinctRows, type Probe } from './probe.js';
import type { Run } from './run.js';
import type { StateMemory } from './state-memory.js';

const INT64 = plain('int64');
const BY_INSTANT: Probe = { least: [[0, 0]], greatest: [[1, 0]] };
const ENTRIES_AHEAD = 64;

/**
 * Finds the due rows of a run whose rows come due a few at a time, as timers and the ends of sessions do. For
 * each column of instants it has a run of its own, off the device: the instant and the row's number, sorted.
 */
export class DueIndex {
  private constructor(private readonly readers: readonly EntryReader[]) {}

  /** Leaves out the rows that were due by `doneThrough`. The index lives as long as the run. */
  static async build(
    memory: StateMemory,
    run: Run,
    dueAt: readonly Required<Instant>[],
    doneThrough: number,
  ): Promise<DueIndex> {
    const { backend } = memory;
    const from = doneThrough - Math.max(...dueAt.map(({ plusMs }) => plusMs));
    const byColumn = new Map<number, Run>();
    await run.sort();
    for (const column of new Set(dueAt.map((instant) => instant.column))) {
      const entries = await scoped(async (own) => {
        const instants = own(backend.project(own(await run.load()), [column]));
        return backend.read(own(backend.sort(own(backend.number(instants)), [{ column: 0 }])));
      });
      const { starts, ends } = searchRanges(keysOf({ from, to: END_OF_TIME - 1 }), entries, BY_INSTANT);
      if (starts[0] >= ends[0]) continue;
      const pending = sliceTable(entries, starts[0], ends[0]);
      const [firstDueMs, lastDueMs] = [0, pending.rows - 1].map(instantReader(pending, 0));
      const due = { firstDueMs, lastDueMs };
      const index = memory.adopt(pending, { due, order: [0], isSorted: true });
      run.companions.push(index);
      byColumn.set(column, index);
    }
    return new DueIndex(
      dueAt.flatMap(({ column, plusMs }) => {
        const entries = byColumn.get(column);
        return entries ? [new EntryReader(entries, plusMs)] : [];
      }),
    );
  }

  /** The numbers of the rows that are due in the span, ascending. */
  async rowsDue(span: Span): Promise<Uint32Array> {
    const found = await allOrFirstFault(this.readers.map((reader) => reader.rowsDue(span)));
    return distinctRows(Uint32Array.from(found.flat()));
  }
}

/** All the entries of a span of instants, and perhaps some later ones. */
interface Entries extends Span {
  readonly instants: readonly number[];
  readonly rows: readonly number[];
}

/** Reads one column's entries a little ahead, so that a firing need not search every run's index. */
class EntryReader {
  private ahead: Entries = { from: Infinity, to: -Infinity, instants: [], rows: [] };

  constructor(
    private readonly entries: Run,
    private readonly plusMs: number,
  ) {}

  async rowsDue(span: Span): Promise<readonly number[]> {
    const [from, to] = [span.from - this.plusMs, span.to - this.plusMs];
    if (!meetsSpan(this.entries.due, { from, to })) return [];
    const { ahead } = this;
    if (ahead.from <= from && to <= ahead.to)
      return ahead.rows.filter((_, at) => from < ahead.instants[at] && ahead.instants[at] <= to);
    const [due] = await allOrFirstFault([
      this.entries.findSpilled(keysOf({ from, to }), BY_INSTANT),
      this.readAhead(to),
    ]);
    return due ? [...columnWords(due, 1)] : [];
  }

  private async readAhead(from: number): Promise<undefined> {
    if (this.ahead.from === from) return;
    const probe = { ...BY_INSTANT, first: ENTRIES_AHEAD };
    const next = await this.entries.findSpilled(keysOf({ from, to: END_OF_TIME }), probe);
    const instants = next
      ? Array.from({ length: next.rows }, (_, row) => row).map(instantReader(next, 0))
      : [];
    // The last instant may have more entries than were read.
    const to = instants.length < ENTRIES_AHEAD ? Infinity : instants[ENTRIES_AHEAD - 1] - 1;
    this.ahead = { from, to, instants, rows: next ? [...columnWords(next, 1)] : [] };
  }
}

function keysOf({ from, to }: Span): Table {
  return tableFromRows([INT64, INT64], [[BigInt(from + 1), BigInt(to)]]);
}
