import { types } from 'node:util';
import type { RowType, Value } from '../../data/types.js';
import { fromPlain, isTimestamp, Misuse, refusePromise, show } from './from-plain.js';
import { outcomeOf, type Outcome } from './mapping.js';
import type { ProcessContext } from './plain-types.js';
import { toPlain } from './to-plain.js';

/** How many timers a key's timers may set while no watermark limits them. */
const MAX_CHAINED_TIMERS = 1000;

type Context = ProcessContext<unknown, unknown, unknown>;

export interface Behaviour {
  readonly state: RowType;
  readonly output: RowType;
  readonly onRow: (row: unknown, context: Context) => unknown;
  readonly onTimer: ((time: Date, context: Context) => unknown) | undefined;
}

/** All that a key remembers. */
export interface Memory {
  state: Value;
  /** Ascending. */
  readonly timersMs: number[];
}

/** What one call emitted, or why it failed. */
export interface Call {
  readonly timeMs: number;
  readonly outcome: Outcome;
}

/** Runs one key's callbacks in order of time. A call takes effect whole, or not at all. */
export class KeyMachine {
  private nowMs = -Infinity;
  private chainedTimers = 0;

  constructor(
    private readonly behaviour: Behaviour,
    private readonly readKey: () => unknown,
    readonly memory: Memory,
  ) {}

  applyRow(timeMs: number, row: unknown): Call {
    this.nowMs = timeMs;
    this.chainedTimers = 0;
    return this.call('onRow', false, (context) => this.behaviour.onRow(row, context));
  }

  /** Fires the timers before `limitMs`. Those from `endedAtMs` on fire only because the input has ended. */
  *fireTimers(limitMs: number, endedAtMs = Infinity): Generator<Call> {
    const { timersMs } = this.memory;
    while (timersMs.length > 0 && timersMs[0] < limitMs) {
      const timeMs = timersMs.shift() as number;
      if (timeMs > this.nowMs && this.nowMs < endedAtMs) this.chainedTimers = 0;
      this.nowMs = Math.max(this.nowMs, timeMs);
      yield this.call('onTimer', this.nowMs >= endedAtMs, (context) =>
        this.behaviour.onTimer?.(new Date(timeMs), context),
      );
    }
  }

  private call(name: 'onRow' | 'onTimer', hasInputEnded: boolean, run: (context: Context) => unknown): Call {
    const { behaviour, memory, nowMs } = this;
    const emitted: Value[] = [];
    const timerChanges = new Map<number, boolean>();
    // The callback gets a copy, which is checked and stored after each call. So a state is the same whether or not it
    // was restored.
    const context: Context = {
      key: this.readKey(),
      time: new Date(nowMs),
      state: toPlain(behaviour.state, memory.state) ?? undefined,
      hasInputEnded,
      emit: (row) => void emitted.push(fromPlain(behaviour.output, row, 'output')),
      setTimer: (time) => {
        if (!behaviour.onTimer) throw new Misuse('setTimer() needs process() to have an onTimer');
        const timeMs = timerTimeOf(time);
        if (name === 'onTimer' && (hasInputEnded || timeMs <= nowMs)) this.countChained(hasInputEnded);
        timerChanges.set(timeMs, true);
      },
      cancelTimer: (time) => void timerChanges.set(timerTimeOf(time), false),
    };
    const outcome = outcomeOf(name, () => {
      refusePromise(run(context));
      const state = context.state ?? null;
      memory.state = state === null ? null : fromPlain(behaviour.state, state, 'state');
      for (const [timeMs, isSet] of timerChanges) this.changeTimer(timeMs, isSet);
      return emitted;
    });
    return { timeMs: nowMs, outcome };
  }

  private countChained(hasInputEnded: boolean): void {
    if (++this.chainedTimers <= MAX_CHAINED_TIMERS) return;
    throw new Misuse(
      hasInputEnded
        ? `timers have set ${MAX_CHAINED_TIMERS} more timers since the input ended; set none if context.hasInputEnded`
        : `timers have set ${MAX_CHAINED_TIMERS} more timers without time moving; set them after context.time`,
    );
  }

  private changeTimer(timeMs: number, isSet: boolean): void {
    const { timersMs } = this.memory;
    const place = timersMs.findLastIndex((other) => other < timeMs) + 1;
    timersMs.splice(place, timersMs[place] === timeMs ? 1 : 0, ...(isSet ? [timeMs] : []));
  }
}

function timerTimeOf(time: Date | number): number {
  const timeMs = types.isDate(time) ? time.getTime() : time;
  if (isTimestamp(timeMs)) return timeMs;
  throw new Misuse(`a timer needs a Date or whole milliseconds in the years 1 to 9999, not ${show(time)}`);
}
