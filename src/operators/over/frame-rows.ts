import { call } from '../../expressions/call.js';
import type { Accumulators } from '../aggregate/accumulators.js';
import type { CacheTable, Firing } from '../core/definition.js';
import type { Frame } from '../core/frame.js';
import type { NamedType } from '../core/program-builder.js';
import { largeKeys } from '../core/large-keys.js';
import { namesOf, type KeyedRows } from '../ordered/keyed-rows.js';
import { rowsSince, SEQUENCE, TIME, wholeRow } from '../ordered/timeline.js';
import type { OverSpec } from '../specs.js';

/** A long frame is summed up in this many buckets of time. Only the oldest is read row by row. */
const BUCKETS_PER_FRAME = 2048;
/** A key's rows are summed up from some thousands on. */
const SUMMED_PER_FRAME = 64;

/** Finds the stored rows that the frames of an OVER aggregation's due rows reach back to. */
export class FrameRows {
  /**
   * For a frame of time: the rows of keys that have many, merged into one for each bucket. Such a key gets a
   * bucket with each of its rows from then on, until all its buckets have left the frame.
   */
  readonly cache: CacheTable | undefined;
  /** Of the stored rows. */
  readonly sortedBy: readonly string[];
  private readonly bucketMs: number;

  constructor(
    private readonly frame: OverSpec['frame'],
    private readonly rows: KeyedRows,
    private readonly accumulators: Accumulators,
    columns: readonly NamedType[],
  ) {
    const { unit, preceding } = frame;
    this.sortedBy = [...namesOf(rows.keys), ...SEQUENCE];
    this.bucketMs = Math.ceil(preceding / BUCKETS_PER_FRAME);
    if (unit !== 'range' || preceding === 0 || preceding === Infinity || accumulators.valueColumns.length > 0)
      return;
    this.cache = {
      columns,
      sortedBy: namesOf(rows.keys),
      compact: async (stored, { doneThrough }) =>
        this.inBuckets(await rowsSince(stored, doneThrough - preceding)),
    };
  }

  /** The due rows, and earlier rows that give their frames the same aggregates as the stored ones do. In no order. */
  async around(due: Frame, firing: Firing): Promise<Frame> {
    const { unit, preceding } = this.frame;
    const { from } = firing;
    if (preceding === 0) return due;
    if (preceding === Infinity) return due.concat(await this.between(due, -Infinity, from, firing));
    if (unit === 'rows') return due.concat(await this.between(due, -Infinity, from, firing, preceding));
    if (!this.cache) return due.concat(await this.between(due, from - preceding, from, firing));

    const [cache] = firing.caches;
    const { headNames } = this.rows;
    const found = await cache.history(due, { by: headNames.slice(1) });
    const buckets =
      found.rows === 0 ? found : await rowsSince(found, Math.max(from - preceding, -Number.MAX_SAFE_INTEGER));
    const summed = buckets.rows === 0 ? undefined : await due.semiJoin(buckets, headNames);
    const others = summed ? await due.antiJoin(buckets, headNames) : due;
    const whole = await others.concat(await this.between(others, from - preceding, from, firing));
    const large = await largeKeys(whole, others, headNames, firing.maxRows / SUMMED_PER_FRAME);
    const inner = summed ? await this.bucketsAndEdge(summed, buckets, firing) : [];
    for (const rows of [summed, large && (await whole.semiJoin(large, headNames))])
      if (rows) cache.remember(await (await this.inBuckets(rows)).read());
    return summed ? whole.concat(summed, ...inner) : whole;
  }

  /** The buckets that lie within the frame of every due row, and the rows before the first of those. */
  private async bucketsAndEdge(due: Frame, buckets: Frame, firing: Firing): Promise<Frame[]> {
    const { bucketMs } = this;
    const { from, to } = firing;
    const { preceding } = this.frame;
    const innerMs = Math.max(
      Math.min(Math.ceil((to - preceding) / bucketMs) * bucketMs, from),
      -Number.MAX_SAFE_INTEGER,
    );
    return [await rowsSince(buckets, innerMs), await this.between(due, from - preceding, innerMs, firing)];
  }

  /** The rows of the keys from `startMs` up to `endMs`: all, or at least the `last` of each key's. */
  private async between(
    keys: Frame,
    startMs: number,
    endMs: number,
    firing: Firing,
    last?: number,
  ): Promise<Frame> {
    const { headNames } = this.rows;
    const leastMs = Math.max(startMs, -Number.MAX_SAFE_INTEGER);
    const ranges = await keys.compute((_, bind) => ({
      set: { least: bind(leastMs), greatest: bind(endMs - 1) },
      keep: [...headNames, 'least', 'greatest'],
    }));
    const found = await firing.tables[0].history(ranges, {
      by: headNames.slice(1),
      least: [['least', TIME]],
      greatest: [['greatest', TIME]],
      last,
    });
    return found.compute((cells, bind) => ({
      where: [call('greaterOrEqual', cells[TIME], bind(leastMs)), call('less', cells[TIME], bind(endMs))],
    }));
  }

  /** A bucket takes the place in the sequence of its latest row. */
  private async inBuckets(rows: Frame): Promise<Frame> {
    const { headNames, payload } = this.rows;
    const placed = await rows.compute((cells, bind) => ({
      set: { bucket: call('floorDivide', cells[TIME], bind(this.bucketMs)) },
    }));
    const latest = wholeRow('max', [...SEQUENCE, ...namesOf(payload)]);
    return (await this.accumulators.merge(placed, [...headNames, 'bucket'], latest)).pick(rows.names);
  }
}
