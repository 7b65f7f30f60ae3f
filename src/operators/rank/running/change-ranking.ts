import { call, cast } from '../../../expressions/call.js';
import { ARRIVAL, dueAt, type CacheTable, type Firing, type StateTable } from '../../core/definition.js';
import type { Cells, Frame } from '../../core/frame.js';
import { INT32, int32, int64 } from '../../core/input-row.js';
import { arrivedIn, NO_STAMPS, STAMP_COLUMNS, WEIGHT, WEIGHT_COLUMN } from '../../core/weights.js';
import { AFTER, BEFORE, compactChanges, countRows, type Counting } from '../../join/updating/counts.js';
import { namesOf } from '../../ordered/keyed-rows.js';
import { Leaders } from './leaders.js';
import { notBefore, notReaching } from './bounds.js';
import { RANK, type Layout, type Ranking } from './ranking.js';

/** How many copies of a row there are, and how many of it and of its key's better rows. */
const COPIES = 'copies';
const THROUGH = 'through';

/** A first probe allows for about a hundred stored rows that cancel, and each further one goes this much deeper. */
const SPARE_ROWS_PER_FRAME = 4096;
const DEEPER = 8;

/**
 * Keeps all the changes to each key's rows, in the order of the ranking. A firing reads the first few of them, and
 * goes deeper only where too many of those cancel. Rows that tie are ordered by what they hold.
 */
export class ChangeRanking implements Ranking {
  readonly tables: readonly StateTable[];
  readonly caches: readonly CacheTable[];
  private readonly head: readonly string[];
  /** The head, and all else that tells one row from another, in the order of the ranking. */
  private readonly whole: readonly string[];
  private readonly counting: Counting;
  private readonly leaders: Leaders;

  constructor(private readonly layout: Layout) {
    const { rows, criteria, ttlMs } = layout;
    const columns = [...rows.head, ...criteria, ...rows.payload];
    const expires = ttlMs !== Infinity;
    this.head = rows.headNames;
    this.whole = namesOf(columns);
    this.counting = { row: this.whole, ttlMs, ordersChanges: expires };
    this.leaders = new Leaders(this.head, columns, ttlMs);
    this.caches = [this.leaders.table];
    this.tables = [
      {
        columns: [...columns, ...STAMP_COLUMNS, WEIGHT_COLUMN],
        reducers: ['sum'],
        reads: [...rows.reads, ...criteria.map(({ value }) => value)],
        toShuffle: (row) => [
          [
            ...rows.sendHead(row),
            ...criteria.map(({ value }) => row.resolve(value)),
            ...rows.sendPayload(row),
            ...NO_STAMPS,
            row.weight,
          ],
        ],
        ...dueAt(ARRIVAL, 0),
        expiresAfterMs: expires ? ttlMs : undefined,
        sortedBy: this.whole.slice(1),
        retainMs: Infinity,
        compact: (stored, compaction) => compactChanges(this.counting, stored, compaction),
      },
    ];
  }

  async shown(firing: Firing): Promise<Frame | undefined> {
    const { head } = this;
    const [{ due, expiring }] = firing.tables;
    const arrived = await arrivedIn(due, firing);
    const changed = expiring && expiring.rows.rows > 0 ? await arrived.concat(expiring.rows) : arrived;
    if (changed.rows === 0) return undefined;
    let keys = await changed.aggregate(head, {});
    const known = await this.leaders.find(keys, arrived, firing);
    const firstDepth = 2 * this.layout.lastRank + Math.ceil(firing.maxRows / SPARE_ROWS_PER_FRAME);
    const parts: Frame[] = [];
    for (let depth = firstDepth; ; depth *= DEEPER) {
      const { changes, frontiers } = await this.firstChanges(keys, depth, known?.starts, firing);
      const ahead = known && (await known.changes.semiJoin(keys, head));
      const placed = await this.placed(ahead ? await changes.concat(ahead) : changes, firing);
      const short =
        frontiers.rows === 0 ? frontiers : await frontiers.antiJoin(await this.filled(placed), head);
      const settled = short.rows === 0 ? placed : await placed.antiJoin(short, head);
      parts.push(settled);
      const slow = depth > firstDepth ? keys : known?.starts;
      if (slow) await this.leaders.remember(await this.leading(await settled.semiJoin(slow, head)), firing);
      if (short.rows === 0) break;
      keys = short.pick(head);
    }
    const [first, ...others] = parts;
    return this.inRange(others.length > 0 ? await first.concat(...others) : first);
  }

  /**
   * Each key's changes from its start, if it has one, up to its *frontier*: the row of its stored change at this
   * depth. A probe takes that many from each run, so it may miss changes to that row or later ones, but to no other.
   */
  private async firstChanges(
    keys: Frame,
    depth: number,
    starts: Frame | undefined,
    { tables: [stored] }: Firing,
  ): Promise<{ changes: Frame; frontiers: Frame }> {
    const { head, whole } = this;
    const range = { by: head.slice(1), first: depth };
    let found = await stored.history(starts ? await keys.antiJoin(starts, head) : keys, range);
    if (starts) {
      const least = whole.slice(head.length);
      const later = await stored.history(await starts.semiJoin(keys, head), { ...range, least });
      found = await found.concat(await notBefore(later, starts, head));
    }
    if (found.rows < depth) return { changes: found, frontiers: found.slice(0, 0) };
    const sorted = found.pick(whole).sort(...whole);
    const frontiers = await sorted
      .number('row')
      .search(sorted, head, 'left', 'start')
      .compute(({ row, start }, bind) => ({
        where: [call('equal', call('subtract', row, start), bind(depth - 1))],
        keep: whole,
      }));
    return { changes: frontiers.rows === 0 ? found : await notReaching(found, frontiers, head), frontiers };
  }

  /** The rows that there are at the span's start, with `WEIGHT` -1, and at its end, with 1, in order. */
  private async placed(changes: Frame, { tables: [{ expiring }], from, to }: Firing): Promise<Frame> {
    const start = { position: from, clockMs: expiring?.from ?? 0 };
    const end = { position: to, clockMs: expiring?.to ?? 0 };
    const counted = (await countRows(this.counting, changes, start, end)).sort(...this.whole);
    const version = (count: string, weight: number): Promise<Frame> =>
      counted.compute((cells, bind) => ({
        where: [call('greater', cells[count], int64(0))],
        set: { [COPIES]: cells[count], [WEIGHT]: bind(weight) },
        keep: [...this.whole, COPIES, WEIGHT],
      }));
    const [before, after] = await Promise.all([version(BEFORE, -1), version(AFTER, 1)]);
    const versions = await before.concat(after);
    const ranges = await versions
      .number('row')
      .search(versions, [WEIGHT, ...this.head], 'left', 'key_start')
      .compute(({ row }) => ({ set: { own_end: cast(call('add', row, int32(1)), INT32) } }));
    return ranges.reduceRanges('key_start', 'own_end', versions.pick([COPIES], [THROUGH]), {
      [THROUGH]: 'sum',
    });
  }

  /** The keys that have a row at the last rank, both at the span's start and at its end. */
  private async filled(placed: Frame): Promise<Frame> {
    const enough = await placed.compute((cells, bind) => ({
      where: [call('greaterOrEqual', cells[THROUGH], bind(this.layout.lastRank))],
      set: { least: cells[WEIGHT] },
    }));
    const versions = await enough.aggregate(this.head, { least: 'min', [WEIGHT]: 'max' });
    return versions.compute((cells) => ({ where: [call('less', cells.least, cells[WEIGHT])] }));
  }

  /** The best rows at the span's end, with as many again in reserve where those were read. */
  private leading(placed: Frame): Promise<Frame> {
    return placed.compute((cells, bind) => ({
      where: [
        call('greater', cells[WEIGHT], int64(0)),
        call('less', call('subtract', cells[THROUGH], cells[COPIES]), bind(2 * this.layout.lastRank)),
      ],
      keep: this.whole,
    }));
  }

  /** The copies of each row that have a rank which is shown. */
  private async inRange(placed: Frame): Promise<Frame> {
    const { offset, lastRank, showsRank } = this.layout;
    const rows = await placed.compute((cells, bind) => {
      const passed = call('greatest', call('subtract', cells[THROUGH], cells[COPIES]), bind(offset));
      const copies = call('subtract', call('least', cells[THROUGH], bind(lastRank)), passed);
      const set: Cells = showsRank
        ? { passed, [COPIES]: cast(copies, INT32) }
        : { [WEIGHT]: call('multiply', cells[WEIGHT], copies) };
      return { where: [call('greater', copies, int64(0))], set };
    });
    if (!showsRank) return rows;
    return (await rows.expandAll(COPIES, 'copy')).compute(({ passed, copy }) => ({
      set: { [RANK]: call('add', call('add', passed, copy), int64(1)) },
    }));
  }
}
