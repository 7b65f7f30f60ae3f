import { GStreamError } from '../../data/errors.js';
import { plain } from '../../data/types.js';
import * as calendar from '../../scalars/calendar.js';
import { multiply, quotient, rangeCheck, type Exact } from '../../scalars/exact.js';
import { INTEGER_OVERFLOW, OUT_OF_RANGE } from '../../scalars/faults.js';
import { DAY_MS } from '../../scalars/text/calendar.js';
import type { Definition } from '../definition.js';
import { strict, type Implementation, type Share } from '../implementation.js';
import { constantText, typed } from '../signatures.js';
import { computed, nullOnFault } from '../variadic.js';
import { divisorOf, i64Within, integer } from '../wgsl/syntax.js';

const TIMESTAMP = plain('timestamp');
const INT32 = plain('int32');
const INT64 = plain('int64');
const withinTime = rangeCheck(TIMESTAMP, OUT_OF_RANGE);

interface Unit {
  readonly size: number;
  readonly of: 'months' | 'ms';
}

const UNITS = {
  year: { size: 12, of: 'months' },
  quarter: { size: 3, of: 'months' },
  month: { size: 1, of: 'months' },
  week: { size: 7 * DAY_MS, of: 'ms' },
  day: { size: DAY_MS, of: 'ms' },
  hour: { size: 3_600_000, of: 'ms' },
  minute: { size: 60_000, of: 'ms' },
  second: { size: 1000, of: 'ms' },
  millisecond: { size: 1, of: 'ms' },
} satisfies Record<string, Unit>;

export type TimeUnit = keyof typeof UNITS;

/** A move by more than this leaves the range of timestamps, and one by less cannot overflow. */
const FARTHEST = { months: 120_000, ms: 2 ** 49 };

function unitNamed(name: string): Unit {
  if (Object.hasOwn(UNITS, name)) return UNITS[name as TimeUnit];
  throw new GStreamError(
    'UNSUPPORTED',
    `'${name}' is not a unit of time here. Use one of ${Object.keys(UNITS).join(', ')}.`,
  );
}

export function sharedCalendar(time: string, share: Share): string {
  return share('calendar', `calendar_of(${time})`);
}

function extraction(field: keyof calendar.Calendar): Definition {
  return typed(
    { takes: ['timestamp'], gives: INT64 },
    strict<number>({
      js: (time) => calendar.calendarOf(time)[field],
      wgsl: (time, _, share) => `I64(u32(${sharedCalendar(time, share)}.${field}), 0u)`,
    }),
  );
}

function rounder(
  unit: Unit,
  up: boolean,
): { js: (time: number) => number; wgsl: (time: string, share: Share) => string } {
  const { size } = unit;
  if (unit.of === 'months') {
    return {
      js: (time) => calendar.roundToMonths(time, size, up),
      wgsl: (time, share) => `time_round_to_months(${sharedCalendar(time, share)}, ${size}, ${up})`,
    };
  }
  if (unit === UNITS.week) {
    return {
      js: (time) => calendar.roundToWeek(time, up),
      wgsl: (time, share) => `time_round_to_week(${sharedCalendar(time, share)}, ${up})`,
    };
  }
  const bias = up ? size - 1 : 0;
  return {
    js: (time) => Math.floor((time + bias) / size) * size,
    wgsl: (time) => `time_floor(u64_add(${time}, ${integer(BigInt(bias), 64)}), ${divisorOf(size)})`,
  };
}

function rounding(up: boolean): Definition {
  return typed({ takes: ['timestamp', 'constant string'], gives: TIMESTAMP }, ({ args }) => {
    const unit = unitNamed(constantText(args, 1));
    const { js, wgsl } = rounder(unit, up);
    return computed<[number]>({
      // The year 1 began on a Monday.
      mayFail: up || unit === UNITS.week,
      js: ([time]) => withinTime(js(time)),
      wgsl: ([time], share) => i64Within(wgsl(time, share), TIMESTAMP, OUT_OF_RANGE),
    });
  });
}

/** The time and the count are the arguments at these positions. */
function moving({ size, of }: Unit, timeAt: number, countAt: number): Implementation {
  const limit = Math.floor(FARTHEST[of] / size);
  return computed<Exact[]>({
    mayFail: true,
    js: (args) => {
      const [time, count] = [Number(args[timeAt]), Number(args[countAt])];
      if (Math.abs(count) > limit) return OUT_OF_RANGE;
      return withinTime(of === 'ms' ? time + count * size : calendar.addMonths(time, count * size));
    },
    wgsl: (args) => {
      const limits = [-limit, limit].map((bound) => integer(BigInt(bound), 64)).join(', ');
      const count = `i64_within(${args[countAt]}, ${limits}, ${OUT_OF_RANGE.name})`;
      const distance = `i64_multiply(${count}, ${integer(BigInt(size), 64)})`;
      const move = of === 'ms' ? 'u64_add' : 'time_add_months';
      return i64Within(`${move}(${args[timeAt]}, ${distance})`, TIMESTAMP, OUT_OF_RANGE);
    },
  });
}

function difference({ size, of }: Unit): Implementation {
  if (of === 'months') {
    return computed<[never, number, number]>({
      js: ([, from, to]) => quotient(calendar.monthsBetween(from, to), size),
      wgsl: ([, from, to], share) =>
        `i64_from_i32(u32(months_between(${sharedCalendar(from, share)}, ${sharedCalendar(to, share)}) / ${size}))`,
    });
  }
  const check = rangeCheck(INT32, INTEGER_OVERFLOW);
  return computed<[never, number, number]>({
    mayFail: true,
    js: ([, from, to]) => check(quotient(to - from, size)),
    wgsl: ([, from, to]) =>
      i64Within(`i64_divide(u64_subtract(${to}, ${from}), ${divisorOf(size)})`, INT32, INTEGER_OVERFLOW),
  });
}

/** A count of `unitMs` since 1970 as a timestamp, or null if no timestamp is that far away. */
export function sinceEpoch(unitMs: number): Implementation {
  return nullOnFault(
    computed<[Exact]>({
      js: ([count]) => withinTime(multiply(count, unitMs)),
      wgsl: ([count]) =>
        i64Within(`i64_multiply(${count}, ${integer(BigInt(unitMs), 64)})`, TIMESTAMP, OUT_OF_RANGE),
    }),
  );
}

export const TIME: Record<string, Definition> = {
  ...Object.fromEntries(calendar.CALENDAR_FIELDS.map((field) => [field, extraction(field)])),
  epoch: typed(
    { takes: ['timestamp'], gives: INT64 },
    strict<number>({
      js: (time) => quotient(time, 1000),
      wgsl: (time) => `i64_divide(${time}, ${divisorOf(1000)})`,
    }),
  ),
  floorTime: rounding(false),
  ceilTime: rounding(true),
  addMonths: typed({ takes: ['timestamp', 'integer'], gives: TIMESTAMP }, moving(UNITS.month, 0, 1)),
  timestampAdd: typed({ takes: ['constant string', 'integer', 'timestamp'], gives: TIMESTAMP }, ({ args }) =>
    moving(unitNamed(constantText(args, 0)), 2, 1),
  ),
  timestampDiff: typed({ takes: ['constant string', 'timestamp', 'timestamp'], gives: INT32 }, ({ args }) =>
    difference(unitNamed(constantText(args, 0))),
  ),
};
