import { describeDuration, parseDuration, type Duration } from '../../data/duration.js';
import { GStreamError } from '../../data/errors.js';
import { checkOptionNames } from '../../data/option-names.js';
import { timeZone } from '../../scalars/time-zone.js';

/** One record may be in at most this many windows. */
const MAX_OVERLAP = 100_000;

/** Where windows start. Without these, at the multiples of their period since 1970 UTC. */
export interface Alignment {
  /** May be negative. */
  readonly offsetMs?: number;
  /** Windows follow this zone's clock. Their bounds are still instants. Only for tumbling windows. */
  readonly timeZone?: string;
}

function invalid(message: string): GStreamError {
  return new GStreamError('INVALID_JOB', message);
}

function floorModulo(value: number, period: number): number {
  return ((value % period) + period) % period;
}

/** Event-time windows whose ends lie one slide apart. */
export class WindowSpec {
  /** @internal Of the longest window. */
  readonly sizeMs: number;
  /** @internal */
  readonly slideMs: number;
  /** @internal Whether windows share a start, and grow by the slide up to the size. */
  readonly cumulates: boolean;
  /** @internal From 0 up to `periodMs`. */
  readonly offsetMs: number;
  /** @internal */
  readonly timeZone: string | undefined;

  private constructor(sizeMs: number, slideMs: number, cumulates: boolean, alignment: Alignment) {
    if (!(sizeMs >= 1 && slideMs >= 1))
      throw invalid(`A window's size and ${cumulates ? 'step' : 'slide'} must be at least 1ms.`);
    this.sizeMs = sizeMs;
    this.slideMs = slideMs;
    this.cumulates = cumulates && sizeMs !== slideMs;
    this.offsetMs = floorModulo(alignment.offsetMs ?? 0, this.periodMs);
    this.timeZone = checkZone(alignment.timeZone);
    if (cumulates && sizeMs % slideMs !== 0)
      throw invalid(`${this.toString()} needs a size that is a whole number of steps.`);
    if (this.timeZone && sizeMs !== slideMs)
      throw invalid(
        `${this.toString()} is not supported: only tumbling windows can follow a time zone. Use an offset.`,
      );
    if (this.overlap > MAX_OVERLAP) {
      throw invalid(
        `${this.toString()} puts each record in ${this.overlap} windows; the limit is ${MAX_OVERLAP}. Use a longer ${cumulates ? 'step' : 'slide'}.`,
      );
    }
    Object.freeze(this);
  }

  /** @internal */
  static tumble(options: { readonly sizeMs: number } & Alignment): WindowSpec {
    return new WindowSpec(options.sizeMs, options.sizeMs, false, options);
  }

  /** @internal */
  static hop(options: { readonly sizeMs: number; readonly slideMs: number } & Alignment): WindowSpec {
    return new WindowSpec(options.sizeMs, options.slideMs, false, options);
  }

  /** @internal */
  static cumulate(options: { readonly sizeMs: number; readonly stepMs: number } & Alignment): WindowSpec {
    return new WindowSpec(options.sizeMs, options.stepMs, true, options);
  }

  /** @internal The most windows that hold one instant. */
  get overlap(): number {
    return Math.ceil(this.sizeMs / this.slideMs);
  }

  /** @internal The time from one start to the next. */
  get periodMs(): number {
    return this.cumulates ? this.sizeMs : this.slideMs;
  }

  /** @internal The first window end after a time, where there is no time zone. */
  endAfter(timeMs: number): number {
    return timeMs - floorModulo(timeMs - this.sizeMs - this.offsetMs, this.slideMs) + this.slideMs;
  }

  toString(): string {
    const [size, slide, offset] = [this.sizeMs, this.slideMs, this.offsetMs].map(describeDuration);
    const alignment =
      (this.offsetMs ? `, offset ${offset}` : '') + (this.timeZone ? `, in ${this.timeZone}` : '');
    if (size === slide) return `tumble(${size}${alignment})`;
    return this.cumulates
      ? `cumulate(size ${size}, step ${slide}${alignment})`
      : `hop(size ${size}, slide ${slide}${alignment})`;
  }
}

/** Windows that last while a key's rows keep coming. */
export class SessionSpec {
  /** @internal */
  readonly gapMs: number;

  /** @internal */
  constructor(gapMs: number) {
    if (!(gapMs >= 1)) throw invalid("A session's gap must be at least 1ms.");
    this.gapMs = gapMs;
    Object.freeze(this);
  }

  toString(): string {
    return `session(${describeDuration(this.gapMs)})`;
  }
}

/** Throws for an unknown zone. UTC is the same as none. */
function checkZone(name: string | undefined): string | undefined {
  if (name === undefined) return undefined;
  const { toLocalShift } = timeZone(name);
  return toLocalShift.count === 1 && toLocalShift.at(0) === 0 ? undefined : name;
}

function parseOffset(offset: Duration | undefined, kind: string): number {
  if (offset === undefined) return 0;
  const isNegative = typeof offset === 'string' && offset.startsWith('-');
  return (isNegative ? -1 : 1) * parseDuration(isNegative ? offset.slice(1) : offset, `${kind}'s offset`);
}

function checkOptions(options: unknown, kind: string, known: readonly string[], example: string): void {
  checkOptionNames(options, known, `${kind}()`, `For example: ${kind}(${example}).`);
}

/** Back-to-back windows. With a `timeZone`, `'1d'` is a local day, of 23 or 25 hours when the clocks change. */
export function tumble(
  size: Duration,
  options: { readonly offset?: Duration; readonly timeZone?: string } = {},
): WindowSpec {
  checkOptions(options, 'tumble', ['offset', 'timeZone'], "'1d', { offset: '6h' }");
  return WindowSpec.tumble({
    sizeMs: parseDuration(size, "tumble's size"),
    offsetMs: parseOffset(options.offset, 'tumble'),
    timeZone: options.timeZone,
  });
}

/** Windows of `size`, one starting every `slide`. Named, as Flink's SQL and API order them differently. */
export function hop(options: {
  readonly size: Duration;
  readonly slide: Duration;
  readonly offset?: Duration;
}): WindowSpec {
  checkOptions(options, 'hop', ['size', 'slide', 'offset'], "{ size: '1m', slide: '10s' }");
  return WindowSpec.hop({
    sizeMs: parseDuration(options.size, "hop's size"),
    slideMs: parseDuration(options.slide, "hop's slide"),
    offsetMs: parseOffset(options.offset, 'hop'),
  });
}

/** Windows that start together every `size`, and end after one `step`, two steps, and so on up to `size`. */
export function cumulate(options: {
  readonly step: Duration;
  readonly size: Duration;
  readonly offset?: Duration;
}): WindowSpec {
  checkOptions(options, 'cumulate', ['step', 'size', 'offset'], "{ step: '1h', size: '1d' }");
  return WindowSpec.cumulate({
    sizeMs: parseDuration(options.size, "cumulate's size"),
    stepMs: parseDuration(options.step, "cumulate's step"),
    offsetMs: parseOffset(options.offset, 'cumulate'),
  });
}

/** A key's rows that are at most `gap` apart share a window, which ends `gap` after the last of them. */
export function session(gap: Duration): SessionSpec {
  return new SessionSpec(parseDuration(gap, "session's gap"));
}
