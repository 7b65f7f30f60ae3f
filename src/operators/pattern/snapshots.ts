import { call } from '../../expressions/call.js';
import { blankOf } from '../../expressions/literals.js';
import type { Expr } from '../../expressions/tree.js';
import { onlyIf } from '../aggregate/folds.js';
import type { Compaction, Firing, StateTable } from '../core/definition.js';
import type { Bind, Cells, Frame } from '../core/frame.js';
import { INT32, int32, int64, ORDER_COLUMNS } from '../core/input-row.js';
import { namesOf, type KeyedRows } from '../ordered/keyed-rows.js';
import { isDue, TIME, timelineTable } from '../ordered/timeline.js';
import { all, any, is } from './logic.js';
import type { MatchInput } from './matcher.js';
import { deadlineOf, type CompiledPattern } from './transitions.js';

/** A snapshot is a `header` and the key's partial matches. It stands for the key's rows up to its time, included. */
const ENTRY = { row: 0, header: 1, partialMatch: 2 } as const;
/** The time of the snapshot of a key that has none. */
const NEVER = -Number.MAX_SAFE_INTEGER;

/** What a pattern stores: input rows, and snapshots that make those before them needless. */
export class Snapshots {
  readonly table: StateTable;
  private readonly head: readonly string[];

  constructor(
    private readonly pattern: CompiledPattern,
    rows: KeyedRows,
  ) {
    const { spec, values, layout } = pattern;
    const timeline = timelineTable(rows);
    const deadlines = spec.withinMs === Infinity ? [] : [{ column: 'since', plusMs: spec.withinMs + 1 }];
    const first = { column: TIME, plusMs: 1 };
    this.head = rows.headNames;
    this.table = {
      ...timeline,
      columns: [...timeline.columns, ...values.columns, { name: 'entry', type: INT32 }, ...layout.stored],
      reads: [...timeline.reads, ...values.columns.map(({ value }) => value)],
      toShuffle: (row) =>
        timeline.toShuffle(row).map((sent) => [
          ...sent,
          ...values.columns.map(({ value }) => row.resolve(value)),
          int32(ENTRY.row),
          // A row too is due at its deadline, in case the snapshot with its partial match is lost.
          ...Object.values({ ...layout.initial, since: sent[this.head.length] }),
        ]),
      sortedBy: [...this.head.slice(1), 'entry', TIME],
      dueAt: [first, ...deadlines],
      bounds: { first, last: { ...(deadlines.at(0) ?? first), column: TIME } },
      retainMs: Infinity,
      compact: (stored, compaction) => this.compact(stored, compaction),
    };
  }

  /** For each key with a row or a deadline in the span: its latest snapshot before that, and its rows since. */
  async load(firing: Firing): Promise<MatchInput | undefined> {
    const { head } = this;
    const { spec, layout, values } = this.pattern;
    const known = await this.dueKeys(firing);
    if (!known) return undefined;
    const entries = await (
      await this.entriesSince(known, firing)
    )
      .search(known, head, 'left', 'key')
      .lookup('key', known.pick(['covered']));
    const unsorted = await entries.compute((cells, bind) => ({
      where: [
        is(cells.entry, ENTRY.row),
        call('greater', cells[TIME], cells.covered),
        call('less', cells[TIME], bind(firing.to)),
      ],
      keep: ['key', TIME, ...namesOf([...ORDER_COLUMNS, ...values.columns])],
    }));
    const thenBy = spec.thenBy.map(({ expr, ...order }) => ({ ...order, name: values.nameOf(expr) }));
    const rows = unsorted.sort('key', TIME, ...thenBy, ...namesOf(ORDER_COLUMNS));
    const keys = known
      .pick(head)
      .number('key')
      .search(rows, ['key'], 'left', 'key_start')
      .search(rows, ['key'], 'right', 'key_end');
    const resumed = await (
      await entries.lookup('key', keys.pick(['key_start']))
    ).compute((cells) => ({
      where: [is(cells.entry, ENTRY.partialMatch), call('equal', cells[TIME], cells.covered)],
      set: { start: call('add', cells.start, cells.key_start), row: cells.key_start, stop: cells.key_start },
      keep: layout.names,
    }));
    // A firing that is done again after a crash may have left the same snapshot twice.
    const earlier = resumed.rows > 0 ? await resumed.aggregate(layout.names, {}) : resumed;
    return { keys, rows, earlier, untilMs: firing.to };
  }

  /** Remembers each key at the end of the span. A stored `start` counts back from the key's next row. */
  async remember({ tables: [stored], to }: Firing, keys: Frame, remaining: Frame): Promise<void> {
    const { layout, values } = this.pattern;
    const keep = namesOf(this.table.columns);
    const entryOf = (kind: keyof typeof ENTRY, bind: Bind): Cells => ({
      ...Object.fromEntries(
        [...ORDER_COLUMNS, ...values.columns].map(({ name, type }) => [name, blankOf(type)]),
      ),
      [TIME]: bind(to - 1),
      entry: int32(ENTRY[kind]),
    });
    const headers = await keys.compute((_, bind) => ({
      set: { ...layout.initial, ...entryOf('header', bind) },
      keep,
    }));
    const partialMatches = await (
      await remaining.lookup('key', keys.pick([...this.head, 'key_end']))
    ).compute((cells, bind) => ({
      set: { ...entryOf('partialMatch', bind), start: call('subtract', cells.start, cells.key_end) },
      keep,
    }));
    stored.remember(await (await headers.concat(partialMatches)).read());
  }

  /** In order, each with `covered`: the time of its latest snapshot before the span. */
  private async dueKeys(firing: Firing): Promise<Frame | undefined> {
    const { head, pattern } = this;
    const [stored] = firing.tables;
    const due = await stored.due.compute((cells, bind) => ({
      where: [
        any(
          all(is(cells.entry, ENTRY.row), isDue(cells, bind, firing)),
          all(
            call('not', is(cells.entry, ENTRY.header)),
            isDue({ [TIME]: deadlineOf(pattern, cells) }, bind, firing),
          ),
        ),
      ],
      keep: head,
    }));
    if (due.rows === 0) return undefined;
    const keys = await (
      await due.aggregate(head, {})
    ).compute((_, bind) => ({
      set: { entry: int32(ENTRY.header), done: bind(firing.from - 1), covered: int64(NEVER) },
    }));
    const range = { by: [...head.slice(1), 'entry'], greatest: [['done', TIME] as const], last: 1 };
    const headers = await (
      await stored.history(keys, range)
    ).compute((cells, bind) => ({
      where: [is(cells.entry, ENTRY.header), call('less', cells[TIME], bind(firing.from))],
      set: { covered: cells[TIME] },
      keep: [...head, 'covered'],
    }));
    return (await (await headers.concat(keys)).aggregate(head, { covered: 'max' })).sort(...head);
  }

  private async entriesSince(keys: Frame, { tables: [stored], to }: Firing): Promise<Frame> {
    const rows = await keys.compute(({ covered }, bind) => ({
      set: { entry: int32(ENTRY.row), least: call('add', covered, int64(1)), greatest: bind(to - 1) },
    }));
    const partialMatches = await keys.compute(({ covered }) => ({
      set: { entry: int32(ENTRY.partialMatch), least: covered, greatest: covered },
    }));
    return stored.history(await rows.concat(partialMatches), {
      by: [...this.head.slice(1), 'entry'],
      least: [['least', TIME]],
      greatest: [['greatest', TIME]],
    });
  }

  /** Keeps each key's latest snapshot that is done, and what comes after it. */
  private async compact(stored: Frame, { doneThrough, isWhole }: Compaction): Promise<Frame> {
    const { head } = this;
    const marked = await stored.compute((cells, bind) => {
      const timeIf = (kind: keyof typeof ENTRY): Expr =>
        onlyIf(all(is(cells.entry, ENTRY[kind]), call('less', cells[TIME], bind(doneThrough))), cells[TIME]);
      return {
        set: { covered: call('coalesce', timeIf('header'), int64(NEVER)), open: timeIf('partialMatch') },
        keep: [...head, 'covered', 'open'],
      };
    });
    const keys = (await marked.aggregate(head, { covered: 'max', open: 'max' })).sort(...head);
    const placed = await stored
      .search(keys, head, 'left', 'key')
      .lookup('key', keys.pick(['covered', 'open']));
    return placed.compute((cells) => {
      const isLatest = all(
        call('not', is(cells.entry, ENTRY.row)),
        call('equal', cells[TIME], cells.covered),
      );
      // Until all are here, other runs may hold rows that an empty snapshot covers.
      const isNeeded = isWhole ? all(isLatest, call('equal', cells.open, cells.covered)) : isLatest;
      return { where: [any(call('greater', cells[TIME], cells.covered), isNeeded)], keep: stored.names };
    });
  }
}
