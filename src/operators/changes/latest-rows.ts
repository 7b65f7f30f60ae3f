import { plain, type RowType } from '../../data/types.js';
import { call } from '../../expressions/call.js';
import type { Expr } from '../../expressions/tree.js';
import {
  ARRIVAL,
  type Compaction,
  type Firing,
  type OperatorDefinition,
  type OperatorPlan,
} from '../core/definition.js';
import { passedOn, type Derivation } from '../core/derivation.js';
import type { Bind, Cells, Frame } from '../core/frame.js';
import { asKey, ORDER_COLUMNS, type InputRow } from '../core/input-row.js';
import type { NamedType } from '../core/program-builder.js';
import { netChanges, WEIGHT, WEIGHT_COLUMN } from '../core/weights.js';
import { KeyedRows, leavesOf, namesOf } from '../ordered/keyed-rows.js';
import { TIME, TIME_COLUMN, wholeRow } from '../ordered/timeline.js';
import { Gaps, type Placeholders } from './gaps.js';
import { Lifetimes } from './lifetimes.js';
import {
  bucketed,
  historyInBuckets,
  isMarker,
  KEY_HASH,
  KEY_HASH_COLUMN,
  POSITION_COLUMNS,
  truncateColumnsAfter,
  untruncated,
} from './truncates.js';

/*
 * The operators in this folder stand at the two ends of an updating stream (see `core/weights.ts`). An *upsert* is a
 * row that replaces the last one with its key, or deletes it.
 *
 *   upserts ──▶ LatestRows ──▶ weighted rows ──▶ … ──▶ SinkRows ──▶ weighted rows, at most one live for each key
 *   1: a                       +(1, a)
 *   1: b                       -(1, a) +(1, b)
 *   1: deleted                 -(1, b)
 */

const IS_LIVE = 'is_live';

export interface LatestRowsSpec {
  readonly input: RowType;
  /** Columns of `flatten(input)`. */
  readonly keys: readonly number[];
  /** Which of a key's rows is the latest: the last in its source, or the one with the greatest time. */
  readonly latestBy: 'arrival' | 'time';
  /** A key that gets no row for this long is retracted. Default: never. */
  readonly ttlMs?: number;
  /** Whether the rows have been through `COPYING_TRUNCATES`. */
  readonly hasTruncates?: boolean;
  readonly placeholdersOf?: Placeholders;
}

/** Turns upserts into weighted rows. It remembers each key's row, so a change need not say what it replaces. */
export class LatestRows implements OperatorDefinition {
  readonly family = 'table';
  readonly resultTime = 'never';
  readonly yieldsWeights = true;
  readonly ownsKey = true;
  readonly accepts: OperatorDefinition['accepts'];
  readonly rowType: RowType;
  readonly derivations: readonly Derivation[];
  readonly uniqueKey: readonly number[];

  constructor(private readonly spec: LatestRowsSpec) {
    this.accepts = [{ needsTime: spec.latestBy === 'time', isTable: true }];
    this.rowType = spec.input;
    this.derivations = passedOn(spec.input);
    this.uniqueKey = spec.keys;
  }

  plan(used: readonly number[]): OperatorPlan {
    return new LatestRowsPlan(this.spec, used).plan();
  }
}

class LatestRowsPlan {
  private readonly rows: KeyedRows;
  private readonly gaps: Gaps;
  private readonly lifetimes: Lifetimes;
  /** A sender keeps one row of those that agree in the head and in these. */
  private readonly grouped: readonly NamedType[];
  private readonly reduced: readonly NamedType[];
  /** The columns that order a key's rows. */
  private readonly sequence: readonly string[];
  private readonly firedColumns: readonly NamedType[];

  constructor(
    private readonly spec: LatestRowsSpec,
    used: readonly number[],
  ) {
    const { input, keys, latestBy, hasTruncates, ttlMs = Infinity } = spec;
    const leaves = leavesOf(input);
    const rows = (this.rows = new KeyedRows(
      keys.map((index) => ({ name: leaves[index].name, expr: leaves[index] })),
      leaves.map((leaf, index) =>
        !used.includes(index) ? undefined : keys.includes(index) ? asKey(leaf) : leaf,
      ),
    ));
    this.gaps = new Gaps(rows.payload, spec.placeholdersOf);
    this.lifetimes = new Lifetimes(ttlMs, rows.headNames);
    this.grouped = [...(hasTruncates ? [KEY_HASH_COLUMN] : []), ...this.gaps.masks];
    const time = latestBy === 'time' || hasTruncates ? [TIME_COLUMN] : [];
    this.reduced = [
      ...time,
      ...ORDER_COLUMNS,
      { name: IS_LIVE, type: plain('boolean') },
      ...(hasTruncates ? POSITION_COLUMNS : []),
      ...rows.payload,
    ];
    const order = namesOf(ORDER_COLUMNS);
    // Arrival goes before the offset, so that a key may move to another partition.
    this.sequence = latestBy === 'time' ? [TIME, ...order, ARRIVAL] : [...namesOf(time), ARRIVAL, ...order];
    this.firedColumns = [...rows.head, ...rows.payload, WEIGHT_COLUMN];
  }

  plan(): OperatorPlan {
    const { rows, lifetimes, reduced, firedColumns } = this;
    const { input, latestBy, hasTruncates, placeholdersOf } = this.spec;
    const traits = [
      latestBy === 'time' && ' in time',
      placeholdersOf && ' with gaps',
      hasTruncates && ' and truncates',
    ];
    return {
      signature: `latest rows${lifetimes.signature}${traits.filter(Boolean).join('')} ${rows.signature}`,
      clock: 'arrival',
      tables: [
        {
          ...lifetimes.table,
          columns: [...rows.head, ...this.grouped, ...lifetimes.columns, ...reduced],
          reducers: Object.values(wholeRow('max', namesOf(reduced))),
          reads: [...rows.reads, ...(hasTruncates ? truncateColumnsAfter(input) : [])],
          order: true,
          toShuffle: (row) => [this.toShuffle(row)],
          sortedBy: hasTruncates ? [KEY_HASH] : [],
          compact: (stored, compaction) => this.compact(stored, compaction),
        },
      ],
      firedColumns,
      fire: (firing) => this.fire(firing),
      results: () =>
        rows.results(firedColumns, (cells, program) => {
          this.gaps.requireFilled(program, cells);
          return { columns: [] };
        }),
    };
  }

  private toShuffle(row: InputRow): Expr[] {
    const { input, latestBy, hasTruncates } = this.spec;
    const [hash, ...keys] = this.rows.sendHead(row);
    const inBucket = hasTruncates ? bucketed(row, input, hash) : undefined;
    const timeMs = latestBy === 'time' ? row.time?.timeMs : inBucket?.timeMs;
    const { masks, payload } = this.gaps.send(row.program, this.rows.sendPayload(row), row.isLive);
    return [
      inBucket?.hash ?? hash,
      ...keys,
      ...(inBucket ? [inBucket.keyHash] : []),
      ...masks,
      ...this.lifetimes.unstamped,
      ...(timeMs ? [timeMs] : []),
      ...row.order,
      row.isLive,
      ...(inBucket?.position ?? []),
      ...payload,
    ];
  }

  private async *fire(firing: Firing): AsyncIterable<Frame> {
    const { lifetimes, sequence } = this;
    const { hasTruncates } = this.spec;
    const [table] = firing.tables;
    const changes = await lifetimes.changes(firing);
    if (changes.rows === 0) return;
    const history = await (hasTruncates ? historyInBuckets(table, changes) : table.history(changes));
    let versions = await lifetimes.versions(history, firing);
    if (hasTruncates) versions = await untruncated(versions, sequence);
    const by = [...this.rows.headNames, WEIGHT];
    const latest = await this.gaps.latest(versions, by, sequence, [IS_LIVE]);
    const live = await latest.compute((cells) => ({ where: [cells[IS_LIVE]] }));
    yield (await netChanges(live, namesOf(this.firedColumns.slice(0, -1)))).sort(...by);
  }

  private async compact(stored: Frame, compaction: Compaction): Promise<Frame> {
    const { lifetimes, sequence } = this;
    const { doneThrough, isWhole } = compaction;
    const rows = isWhole ? await this.withoutDeleted(stored, doneThrough) : stored;
    return (await lifetimes.mergeable(rows, compaction)).aggregate(
      [...lifetimes.mergeBy, ...namesOf(this.grouped)],
      {
        ...wholeRow('max', [...new Set([...sequence, ...namesOf(this.reduced)])]),
        ...lifetimes.reducers,
      },
    );
  }

  /** Drops the done rows of the keys whose last done change was a delete, and those that a done truncate deleted. */
  private async withoutDeleted(stored: Frame, doneThrough: number): Promise<Frame> {
    const { sequence } = this;
    const { latestBy, hasTruncates } = this.spec;
    if (latestBy === 'time') return stored;
    const { headNames } = this.rows;
    const isDone = (cells: Cells, bind: Bind): Expr => call('lessOrEqual', cells[ARRIVAL], bind(doneThrough));
    let done = await stored.compute((cells, bind) => ({
      where: [isDone(cells, bind)],
      set: { [WEIGHT]: bind(1) },
    }));
    if (hasTruncates) done = await untruncated(done, sequence);
    const latest = await done.aggregate(headNames, wholeRow('max', [...sequence, IS_LIVE]));
    const deleted = await latest.compute((cells) => ({
      where: [call('not', cells[IS_LIVE])],
      keep: headNames,
    }));
    const others = await stored.compute((cells, bind) => ({
      where: [call('or', call('not', isDone(cells, bind)), ...(hasTruncates ? [isMarker(cells)] : []))],
    }));
    return others.concat(deleted.rows > 0 ? await done.antiJoin(deleted, headNames) : done);
  }
}
