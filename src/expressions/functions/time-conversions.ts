import { GStreamError } from '../../data/errors.js';
import { plain } from '../../data/types.js';
import { quotient } from '../../scalars/exact.js';
import { Fault, INVALID_TEXT } from '../../scalars/faults.js';
import { textOf } from '../../scalars/strings.js';
import {
  dateParser,
  legacyParser,
  modernParser,
  parseSqlDate,
  parseSqlTime,
} from '../../scalars/time-parsing.js';
import { DEFAULT_PATTERN, isOffset, printedParts } from '../../scalars/time-pattern.js';
import { timeZone } from '../../scalars/time-zone.js';
import type { View } from '../../scalars/view.js';
import type { Definition } from '../definition.js';
import type { Implementation } from '../implementation.js';
import { compiled } from '../js/compiled.js';
import { applied, constantInteger, constantText, taking, typed } from '../signatures.js';
import { literal, type Expr } from '../tree.js';
import { isFloat, isInteger } from '../type-rules.js';
import { built, computed } from '../variadic.js';
import { ARITHMETIC } from './arithmetic.js';
import { putTime, timePrinting } from './time-printing.js';
import { TIME_ZONES } from './time-zones.js';
import { sinceEpoch } from './time.js';

const STRING = plain('string');
const MAYBE_STRING = plain('string', true);
const MAYBE_TIMESTAMP = plain('timestamp', true);
const SECONDS = literal(0, plain('int32'));
const MILLISECONDS = literal(3, plain('int32'));
/** What Flink's UNIX_TIMESTAMP gives for text that it cannot read. */
const UNREADABLE = -(2n ** 63n);

const UNKNOWN_ZONE = new Fault('UNKNOWN_ZONE', 'unknown time zone');

function truncated(number: Expr): Expr {
  return isInteger(number.type)
    ? number
    : { op: 'call', name: 'tryCast', args: [number], type: plain('int64', true) };
}

const toTimestampLtz: Definition = {
  ...taking({ takes: ['number'], optional: ['constant integer'] }, (args) => {
    const precision = constantInteger(args, 1, 3);
    if (precision !== 0 && precision !== 3) {
      throw new GStreamError(
        'INVALID_JOB',
        `The precision of an epoch is 0 for seconds or 3 for milliseconds, not ${precision}.`,
      );
    }
    // A float keeps its fraction of a second, and a decimal does not.
    const scales = precision === 0 && isFloat(args[0].type);
    const count = scales
      ? applied(ARITHMETIC, 'multiply', args[0], literal(1000, plain('float64')))
      : args[0];
    return {
      args: [truncated(count), precision === 3 || scales ? MILLISECONDS : SECONDS],
      type: MAYBE_TIMESTAMP,
    };
  }),
  implement: ({ args }) => sinceEpoch(constantInteger(args, 1, 3) === 0 ? 1000 : 1),
};

/** A pattern with an offset is printed on the host, which needs the instant and the zone. */
function printsOffset(args: readonly Expr[]): boolean {
  return printedParts(constantText(args, 1, DEFAULT_PATTERN), 'legacy').some(isOffset);
}

function printingWithOffset(args: readonly Expr[]): Implementation {
  const parts = printedParts(constantText(args, 1), 'legacy');
  const { toLocalShift } = timeZone(constantText(args, 2, 'UTC'));
  return built<[number]>({ js: (out, [timeMs]) => putTime(out, parts, timeMs, toLocalShift.at(timeMs)) });
}

export const TIME_CONVERSIONS: Record<string, Definition> = {
  toTimestampLtz,
  dateFormat: typed({ takes: ['timestamp', 'constant string'], gives: STRING }, ({ args }) =>
    timePrinting(constantText(args, 1), 'modern'),
  ),
  fromUnixTime: {
    ...taking({ takes: ['integer'], optional: ['constant string', 'constant string'] }, (args) => {
      const time = applied({ toTimestampLtz }, 'toTimestampLtz', args[0], SECONDS);
      if (printsOffset(args)) return { args: [time, ...args.slice(1)], type: MAYBE_STRING };
      const local = args.length > 2 ? applied(TIME_ZONES, 'toLocalTime', time, args[2]) : time;
      return { args: [local, ...args.slice(1, 2)], type: MAYBE_STRING };
    }),
    implement: ({ args }) =>
      printsOffset(args)
        ? printingWithOffset(args)
        : timePrinting(constantText(args, 1, DEFAULT_PATTERN), 'legacy'),
  },
  toTimestamp: typed(
    { takes: ['string'], optional: ['constant string'], gives: MAYBE_TIMESTAMP },
    ({ args }) => {
      const parse = args.length > 1 ? modernParser(constantText(args, 1)) : parseSqlTime;
      return computed<[View]>({ js: ([text]) => parse(textOf(text)) });
    },
  ),
  // These three give a time on the date, which must exist.
  parseDateBy: typed({ takes: ['string', 'constant string'], gives: MAYBE_TIMESTAMP }, ({ args }) => {
    const parse = dateParser(constantText(args, 1));
    return computed<[View]>({ js: ([text]) => parse(textOf(text)) });
  }),
  tryParseDate: typed(
    { takes: ['string'], gives: MAYBE_TIMESTAMP },
    computed<[View]>({ js: ([text]) => parseSqlDate(textOf(text)) }),
  ),
  parseDate: typed(
    { takes: ['string'], gives: plain('timestamp') },
    computed<[View]>({ mayFail: true, js: ([text]) => parseSqlDate(textOf(text)) ?? INVALID_TEXT }),
  ),
  unixTimestamp: typed(
    { takes: ['string'], optional: ['constant string', 'constant string'], gives: plain('int64') },
    ({ args }) => {
      const parse = legacyParser(constantText(args, 1, DEFAULT_PATTERN));
      const zone = timeZone(constantText(args, 2, 'UTC'));
      return computed<[View]>({
        js: ([text]) => {
          const timeMs = parse(textOf(text), zone);
          return timeMs === null ? UNREADABLE : quotient(timeMs, 1000);
        },
      });
    },
  ),
  convertTz: typed({ takes: ['string', 'string', 'string'], gives: MAYBE_STRING }, ({ args }) => {
    const parse = legacyParser(DEFAULT_PATTERN);
    const [sources, targets] = args.slice(1).map((arg) => compiled(arg, timeZone, UNKNOWN_ZONE));
    const parts = printedParts(DEFAULT_PATTERN, 'legacy');
    return built<[View, View, View]>({
      mayFail: sources.mayFail || targets.mayFail,
      js: (out, [text, from, to]) => {
        const [source, target] = [sources.of(textOf(from)), targets.of(textOf(to))];
        if (source instanceof Fault || target instanceof Fault) return UNKNOWN_ZONE;
        const timeMs = parse(textOf(text), source);
        return timeMs === null ? null : putTime(out, parts, target.toLocal(timeMs));
      },
    });
  }),
};
