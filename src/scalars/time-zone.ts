import { GStreamError } from '../data/errors.js';
import { LruMap } from '../data/lru-map.js';
import { DAY_MS } from './text/calendar.js';
import { wordOfExact } from './words.js';

/** No zone changed its offset before this. */
const FIRST_SCANNED_MS = Date.UTC(1840, 0);
/** From here on every zone follows a yearly rule, so changes are months apart, and repeat with the calendar. */
const REGULAR_FROM_MS = Date.UTC(2100, 0);
/** The calendar repeats after 400 years. */
export const CYCLE_MS = 146_097 * DAY_MS;
export const CYCLE_START_MS = Date.UTC(2101, 0);

const FIXED_OFFSET = /^(?:UTC|GMT|UT)?(?:([+-])(\d\d?)(?::?([0-5]\d)(?::?([0-5]\d))?)?)?$/;
const MAX_OFFSET_MS = 18 * 3_600_000;

interface Step {
  readonly fromMs: number;
  readonly shiftMs: number;
  /** Whether all of the step's times go where its first does. */
  readonly isFlat?: boolean;
}

/** A step function from a time to what must be added to it. */
export class TimeShift {
  /** Four words a step: where it starts, its shift, and whether it is flat. The first step has no start. */
  readonly table: Uint32Array;

  constructor(private readonly steps: readonly Step[]) {
    this.table = Uint32Array.from(
      steps.flatMap(({ fromMs, shiftMs, isFlat }) => [
        wordOfExact(fromMs, 0),
        wordOfExact(fromMs, 1),
        shiftMs,
        isFlat ? 1 : 0,
      ]),
    );
  }

  get count(): number {
    return this.steps.length;
  }

  at(timeMs: number): number {
    const folded = timeMs < CYCLE_START_MS ? timeMs : CYCLE_START_MS + ((timeMs - CYCLE_START_MS) % CYCLE_MS);
    let low = 0;
    for (let high = this.steps.length; high - low > 1;) {
      const middle = (low + high) >> 1;
      if (this.steps[middle].fromMs <= folded) low = middle;
      else high = middle;
    }
    const { fromMs, shiftMs, isFlat } = this.steps[low];
    return isFlat ? shiftMs - (folded - fromMs) : shiftMs;
  }
}

interface Transition {
  readonly atMs: number;
  readonly offsetMs: number;
}

/** Local times are counted in milliseconds as if they were UTC. */
export class TimeZone {
  readonly toLocalShift: TimeShift;
  readonly fromLocalShift: TimeShift;
  /** To the instant from which the clock never again reads less than a local time. Windows end there. */
  readonly reachedShift: TimeShift;

  constructor(transitions: readonly Transition[]) {
    this.toLocalShift = new TimeShift(
      transitions.map(({ atMs, offsetMs }) => ({ fromMs: atMs, shiftMs: offsetMs })),
    );
    this.fromLocalShift = new TimeShift(
      transitions.map(({ atMs, offsetMs }, index) => ({
        fromMs: atMs + Math.max(offsetMs, transitions[Math.max(index - 1, 0)].offsetMs),
        shiftMs: 0 - offsetMs,
      })),
    );
    this.reachedShift = new TimeShift(
      transitions.flatMap(({ atMs, offsetMs }, index) => {
        const beforeMs = transitions[Math.max(index - 1, 0)].offsetMs;
        const skipped =
          offsetMs > beforeMs ? [{ fromMs: atMs + beforeMs, shiftMs: 0 - beforeMs, isFlat: true }] : [];
        return [
          ...skipped,
          { fromMs: atMs + offsetMs + (offsetMs < beforeMs ? 1 : 0), shiftMs: 0 - offsetMs },
        ];
      }),
    );
  }

  toLocal(timeMs: number): number {
    return timeMs + this.toLocalShift.at(timeMs);
  }

  /** As in Java: a skipped local time moves forward by the gap, and a repeated one is the earlier instant. */
  fromLocal(localMs: number): number {
    return localMs + this.fromLocalShift.at(localMs);
  }
}

/** Bounds the cache, as names can come from rows. There are fewer real zones than this. */
const MOST_ZONES = 1024;
const zones = new LruMap<string, TimeZone>();

/** By a name such as `Europe/Paris`, `UTC`, `GMT+08:00` or `-03:30`. */
export function timeZone(name: string): TimeZone {
  const zone = zones.get(name) ?? new TimeZone(transitionsOf(name));
  zones.set(name, zone);
  zones.trimTo(MOST_ZONES);
  return zone;
}

function fixedOffsetMs(name: string): number {
  const match = name === '' ? null : FIXED_OFFSET.exec(name === 'Z' ? 'UTC' : name);
  if (!match) return NaN;
  const [, sign = '+', hours = '0', minutes = '0', seconds = '0'] = match;
  return Number(`${sign}1000`) * (3600 * Number(hours) + 60 * Number(minutes) + Number(seconds)) + 0;
}

function offsetReader(name: string): (timeMs: number) => number {
  try {
    const format = new Intl.DateTimeFormat('en-US', {
      timeZone: name,
      timeZoneName: 'longOffset',
      second: 'numeric',
    });
    return (timeMs) => {
      const text = format.format(timeMs);
      return fixedOffsetMs(text.slice(text.indexOf('GMT')));
    };
  } catch (cause) {
    const message = `There is no time zone "${name}". Use a name such as 'Europe/Paris', 'UTC' or 'GMT+08:00'.`;
    throw new GStreamError('INVALID_JOB', message, { cause });
  }
}

/** Intl does not list a zone's transitions, so this looks for them. None was undone within six days. */
function transitionsOf(name: string): Transition[] {
  const fixedMs = fixedOffsetMs(name);
  if (Math.abs(fixedMs) <= MAX_OFFSET_MS) return [{ atMs: 0, offsetMs: fixedMs }];
  const offsetAt = offsetReader(name);
  let offsetMs = offsetAt(FIRST_SCANNED_MS);
  const transitions = [{ atMs: FIRST_SCANNED_MS, offsetMs }];
  for (let timeMs = FIRST_SCANNED_MS; timeMs < CYCLE_START_MS + CYCLE_MS;) {
    let laterMs = timeMs + (timeMs < REGULAR_FROM_MS ? 6 : 90) * DAY_MS;
    if (offsetAt(laterMs) !== offsetMs) {
      while (laterMs - timeMs > 1000) {
        const middleMs = timeMs + 1000 * Math.floor((laterMs - timeMs) / 2000);
        if (offsetAt(middleMs) === offsetMs) timeMs = middleMs;
        else laterMs = middleMs;
      }
      offsetMs = offsetAt(laterMs);
      transitions.push({ atMs: laterMs, offsetMs });
    }
    timeMs = laterMs;
  }
  return transitions;
}
