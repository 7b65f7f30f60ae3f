import { call } from '../../../expressions/call.js';
import { ARRIVAL, ARRIVED_AT, type CacheTable, type Firing } from '../../core/definition.js';
import type { Frame } from '../../core/frame.js';
import type { NamedType } from '../../core/program-builder.js';
import { STAMP_COLUMNS } from '../../core/weights.js';
import { namesOf } from '../../ordered/keyed-rows.js';
import { before } from './bounds.js';

/** What the cache says of the keys that it has. */
export interface Known {
  /** For each key, sorted, the row from which its stored changes are still to be read. */
  readonly starts: Frame;
  /** The stored changes to every row before that which may exist in the span. */
  readonly changes: Frame;
}

/**
 * A deleted row stays stored beside its retraction until their runs merge. Where the best rows keep being deleted, as
 * in a queue, a firing would read ever more of those first. So such a key's best rows are cached. Any other row that
 * is better than the last of them is known not to exist, until a change to it is due.
 */
export class Leaders {
  readonly table: CacheTable;
  private readonly whole: readonly string[];

  /** `columns` tell one row from another, in the order of the ranking, and begin with `head`. */
  constructor(
    private readonly head: readonly string[],
    columns: readonly NamedType[],
    ttlMs: number,
  ) {
    this.whole = namesOf(columns);
    this.table = {
      columns: [...columns, ...STAMP_COLUMNS],
      sortedBy: head.slice(1),
      compact: async (rows, { clockMs }) => {
        const newest = await this.newest(rows);
        if (ttlMs === Infinity) return newest;
        return newest.compute((cells, bind) => ({
          where: [call('greater', cells[ARRIVED_AT], bind(Math.floor(clockMs) - ttlMs))],
        }));
      },
    };
  }

  /** Undefined if none of the keys is cached. The caller must `remember` the new best rows of those that are. */
  async find(keys: Frame, arrived: Frame, { tables, caches }: Firing): Promise<Known | undefined> {
    const { head, whole } = this;
    const found = await caches[0].history(keys, { by: head.slice(1) });
    if (found.rows === 0) return undefined;
    const cached = (await this.newest(found)).pick(whole).sort(...whole);
    const lasts = (await cached.pick(head).number('row').aggregate(head, { row: 'max' })).pick(['row']);
    const starts = (await lasts.lookup('row', cached)).pick(whole);
    const rows = await before(await cached.concat(arrived), starts, head);
    return { starts, changes: await tables[0].history(rows, { by: whole.slice(1) }) };
  }

  /** `rows` are the first few that some keys have at the span's end. A key that has none keeps its earlier ones. */
  async remember(rows: Frame, { tables: [{ expiring }], caches, to }: Firing): Promise<void> {
    if (rows.rows === 0) return;
    const stamped = await rows.compute((_, bind) => ({
      set: { [ARRIVAL]: bind(to), [ARRIVED_AT]: bind(expiring?.to ?? 0) },
    }));
    caches[0].remember(await stamped.read());
  }

  private async newest(rows: Frame): Promise<Frame> {
    return rows.semiJoin(await rows.aggregate(this.head, { [ARRIVAL]: 'max' }), [...this.head, ARRIVAL]);
  }
}
