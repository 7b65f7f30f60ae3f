import { GStreamError } from '../../data/errors.js';
import { plain } from '../../data/types.js';
import { call } from '../../expressions/call.js';
import { ARRIVAL, HASH } from '../core/definition.js';
import { int32, int64, ORDER_COLUMNS, type RowTime } from '../core/input-row.js';
import type { JoinSpec } from '../specs.js';
import { byArrival } from './regular-join.js';
import {
  byEventTime,
  int64Columns,
  IS_LIVE,
  TIME,
  type Probe,
  type SideTiming,
  type Timing,
} from './timing.js';

const WATERMARK = 'watermark';

/** Each left row takes one version of its key from a table. */
export function enrichmentTiming(type: JoinSpec['type'], asOf: 'eventTime' | 'latest'): Timing {
  checkType(type);
  return asOf === 'eventTime' ? asOfEventTime() : latest();
}

/** Each left row takes every matching row of a table without a key. */
export function sideInputTiming(type: JoinSpec['type']): Timing {
  checkType(type);
  const base = latest();
  const [probe] = base.probes;
  const kinds = type === 'left' ? (['pairs', 'unmatched'] as const) : (['pairs'] as const);
  return {
    ...base,
    description: 'with a side input',
    accepts: [{ needsTime: false }, { needsTime: false }],
    sides: { left: base.sides.left, right: byArrival(Infinity) },
    probes: kinds.map((yields) => ({ ...probe, yields })),
  };
}

function checkType(type: JoinSpec['type']): void {
  if (type !== 'inner' && type !== 'left') {
    throw new GStreamError('INVALID_JOB', `An enrichment is an inner or a left join, not a ${type} join.`);
  }
}

function probesOf(reach: Probe['reach']): Probe[] {
  return [{ side: 'left', yields: 'newest', waitMs: 0, reach }];
}

function asOfEventTime(): Timing {
  const neverLate: SideTiming = { ...byEventTime(Infinity), stamp: (row) => [(row.time as RowTime).timeMs] };
  return {
    description: 'as of event time',
    clock: 'event',
    accepts: [{ needsTime: true }, { needsTime: true, isTable: true }],
    resultTime: 'always',
    // An older version may yet arrive, and a delete must still hide it then.
    sides: { left: byEventTime(0), right: versions(neverLate, { keepsDeletes: true }) },
    probes: probesOf((cells) => ({ least: {}, greatest: { [TIME]: cells[TIME] } })),
    carried: int64Columns(TIME),
    instant: TIME,
    timeOf: (carried) => ({ timeMs: carried[TIME] }),
  };
}

function latest(): Timing {
  const arriving = byArrival(0);
  const carried = int64Columns(TIME, WATERMARK);
  const left: SideTiming = {
    ...arriving,
    columns: [...arriving.columns, ...carried],
    // If the stream has no time, neither have the results, so nothing reads these zeros.
    stamp: (row) => [...arriving.stamp(row), row.time?.timeMs ?? int64(0), row.time?.watermarkMs ?? int64(0)],
  };
  return {
    description: 'with the latest',
    clock: 'arrival',
    accepts: [{ needsTime: false }, { needsTime: false, isTable: true }],
    resultTime: 'input',
    sides: { left, right: versions(byArrival(Infinity), { keepsDeletes: false }) },
    // The bound is the span's end, and not the row's own arrival: rows that came while the table was loading must see
    // all of it.
    probes: probesOf((_, bind, spanEnd) => ({ least: {}, greatest: { [ARRIVAL]: bind(spanEnd) } })),
    carried,
    timeOf: (cells) => ({ timeMs: cells[TIME], watermarkMs: cells[WATERMARK] }),
  };
}

/** A table's rows. Of a key's versions that every row still to be joined can see, only the newest is kept. */
function versions(base: SideTiming, { keepsDeletes }: { keepsDeletes: boolean }): SideTiming {
  return {
    ...base,
    columns: [...base.columns, { name: IS_LIVE, type: plain('boolean') }],
    stamp: (row) => [...base.stamp(row), row.isLive],
    async compact(rows, { doneThrough, isWhole }, keys) {
      const sorted = rows.sort(HASH, ...keys, ...base.orderBy, ...ORDER_COLUMNS.map(({ name }) => name));
      const bounded = await sorted.compute((_, bind) => ({ set: { done: bind(doneThrough) } }));
      return bounded
        .number('version')
        .search(sorted, [HASH, ...keys, ['done', base.orderBy[0]]], 'right', 'settled')
        .compute(({ version, settled, [IS_LIVE]: isLive }) => {
          const isUnsettled = call('greaterOrEqual', version, settled);
          const isNewest = call('equal', call('add', version, int32(1)), settled);
          const stays = isWhole && !keepsDeletes ? call('and', isNewest, isLive) : isNewest;
          return { where: [call('or', isUnsettled, stays)], keep: rows.names };
        });
    },
  };
}
