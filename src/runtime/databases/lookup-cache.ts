import { LruMap } from '../../data/lru-map.js';
import type { Clock } from '../../ports/clock.js';
import type { FindRows, Found } from '../../ports/database.js';
import type { CacheSettings } from '../../topology/lookup-join.js';

interface Entry {
  readonly rows: readonly string[];
  readonly fetchedAtMs: number;
  usedAtMs: number;
}

/** Asks `find` only for the keys whose rows it does not remember. */
export function cached(find: FindRows, settings: CacheSettings, clock: Pick<Clock, 'nowMs'>): FindRows {
  const { maxKeys, afterWriteMs, afterAccessMs, holdsMissing } = settings;
  const entries = new LruMap<string, Entry>();
  return async (keys) => {
    const nowMs = clock.nowMs();
    const remembered = keys.map((key) => {
      const entry = entries.get(key);
      if (!entry || nowMs >= Math.min(entry.fetchedAtMs + afterWriteMs, entry.usedAtMs + afterAccessMs))
        return undefined;
      entry.usedAtMs = nowMs;
      return entry.rows;
    });
    const unknown = keys.filter((_, index) => !remembered[index]);
    const fetched = unknown.length > 0 ? await find(unknown) : [];
    fetched.forEach((rows, index) => {
      if (!('reason' in rows) && (holdsMissing || rows.length > 0))
        entries.set(unknown[index], { rows, fetchedAtMs: nowMs, usedAtMs: nowMs });
    });
    entries.trimTo(maxKeys);
    let next = 0;
    return remembered.map((rows): Found => rows ?? fetched[next++]);
  };
}
