import { call } from '../../expressions/call.js';
import { ARRIVAL, ARRIVED_AT, type CacheTable } from '../core/definition.js';
import type { Frame } from '../core/frame.js';
import { INT64 } from '../core/input-row.js';
import type { Reducers } from './accumulators.js';
import type { Groups } from './groups.js';

/** A cache of each key's newest running totals, with their stamps, until they expire. */
export function totalsCache(groups: Groups, ttlMs: number, stamps: Reducers): CacheTable {
  return {
    columns: groups.firedColumns(Object.keys(stamps).map((name) => ({ name, type: INT64 }))),
    sortedBy: groups.keyNames.slice(1),
    compact: async (rows, { clockMs }) => {
      const newest = await newestTotals(rows, groups);
      if (ttlMs === Infinity) return newest;
      return newest.compute((cells, bind) => ({
        where: [call('greater', cells[ARRIVED_AT], bind(clockMs - ttlMs))],
      }));
    },
  };
}

/** Of some rows of that cache. */
export function newestTotals(rows: Frame, { keyNames }: Groups): Promise<Frame> {
  const rest = rows.names.slice(keyNames.length);
  return rows.aggregate(
    keyNames,
    Object.fromEntries(rest.map((name) => [name, name === ARRIVAL ? 'max' : 'tie'])),
  );
}
