import { NO_WATERMARK } from '../../data/time.js';
import type { OldRows } from '../changes/old-rows.js';
import type { Firing } from '../core/definition.js';
import type { Frame } from '../core/frame.js';
import { namesOf, type KeyedRows } from '../ordered/keyed-rows.js';
import {
  dueRows,
  inSequence,
  rowsSince,
  SEQUENCE,
  splitByDone,
  TIME,
  wholeRow,
} from '../ordered/timeline.js';
import type { Rule } from './deduplication-rule.js';

/** In sequence, every row is its key's last so far. So nothing need be kept of a row that is done, whatever the TTL. */
export function keepLast(rows: KeyedRows): Rule {
  return {
    description: 'keep last',
    retainMs: 0,
    sortedBy: undefined,
    keptRows: ({ tables }) => Promise.resolve(inSequence(rows.headNames, tables[0].due)),
    compact: (stored, { doneThrough }) => rowsSince(stored, doneThrough),
  };
}

/** For sinks that get the time. Only a row of the same time can equal the one before, and those are due together. */
export function keepLastComparingTies(rows: KeyedRows, oldRows: OldRows): Rule {
  const { headNames } = rows;
  return {
    ...keepLast(rows),
    keptRows: ({ tables }) =>
      oldRows.beside(inSequence(headNames, tables[0].due), [...headNames, TIME], false),
  };
}

/** Also keeps each key's last row that is done, for `ttlMs` of event time, as the old row of its next. */
export function keepLastComparingAll(rows: KeyedRows, oldRows: OldRows, ttlMs: number): Rule {
  const { headNames } = rows;
  const latest = wholeRow('max', [...SEQUENCE, ...namesOf(rows.payload)]);
  const expiredBefore = (timeMs: number): number => Math.max(timeMs - ttlMs, NO_WATERMARK);

  async function keptRows(firing: Firing): Promise<Frame | undefined> {
    const { tables, from, retainedSince } = firing;
    const due = await dueRows(tables[0].due, firing);
    if (due.rows === 0) return undefined;
    // An earlier row may be left in a run, although one after it has been dropped.
    const known = { from: Math.max(retainedSince, expiredBefore(from)), to: from };
    const last = await (await dueRows(await tables[0].history(due), known)).aggregate(headNames, latest);
    const isComplete = retainedSince === NO_WATERMARK && ttlMs === Infinity;
    return oldRows.beside(inSequence(headNames, await due.concat(last)), headNames, isComplete);
  }

  return {
    description: keepLast(rows).description,
    retention: `last rows for ${ttlMs} ms`,
    retainMs: ttlMs,
    keptRows,
    async compact(stored, { doneThrough }) {
      const { done, waiting } = await splitByDone(
        await rowsSince(stored, expiredBefore(doneThrough)),
        doneThrough,
      );
      return (await done.aggregate(headNames, latest)).concat(waiting);
    },
  };
}
