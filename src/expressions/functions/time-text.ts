import { plain } from '../../data/types.js';
import { rangeCheck } from '../../scalars/exact.js';
import { INVALID_TEXT, OUT_OF_RANGE } from '../../scalars/faults.js';
import { isDigit, POINT, ZERO } from '../../scalars/text/ascii.js';
import { parseTime } from '../../scalars/text/parse-time.js';
import type { View } from '../../scalars/view.js';
import type { Definition } from '../definition.js';
import { strict } from '../implementation.js';
import { typed } from '../signatures.js';
import { built, computed, nullOnFault } from '../variadic.js';
import { i64Within } from '../wgsl/syntax.js';

/* The two halves of a time that is finer than a `timestamp`, from text in the forms that the JSON format reads. */

const TIMESTAMP = plain('timestamp');
const POINT_AT = '2026-03-01 23:58:30'.length;
const FINEST_DIGITS = 9;
const withinTime = rangeCheck(TIMESTAMP, OUT_OF_RANGE);

const READ_TIME = computed<[View]>({
  mayFail: true,
  js: ([{ bytes, start, length }]) => {
    const timeMs = parseTime(bytes, start, start + length);
    return Number.isNaN(timeMs) ? INVALID_TEXT : withinTime(timeMs);
  },
  wgsl: ([text]) => i64Within(`read_time(${text})`, TIMESTAMP, OUT_OF_RANGE),
});

export const TIME_TEXT: Record<string, Definition> = {
  readTime: typed({ takes: ['string'], gives: TIMESTAMP }, READ_TIME),
  tryReadTime: typed({ takes: ['string'], gives: plain('timestamp', true) }, nullOnFault(READ_TIME)),
  // Evaluates to its second argument, but is described as its first. Stored signatures know the value by that text.
  corrected: typed(
    { takes: ['string', 'string'], gives: plain('string') },
    strict({ js: (_, actual) => actual, wgsl: (_, actual) => actual }),
  ),
  // The six digits after the milliseconds.
  finerDigits: typed(
    { takes: ['string'], gives: plain('string') },
    built<[View]>({
      js: (out, [{ bytes, start, length }]) => {
        let isInFraction = bytes[start + POINT_AT] === POINT;
        for (let place = 1; place <= FINEST_DIGITS; place++) {
          const byte = bytes[start + POINT_AT + place];
          isInFraction &&= POINT_AT + place < length && isDigit(byte);
          if (place > 3) out.byte(isInFraction ? byte : ZERO);
        }
      },
      wgsl: ([text]) => `put_finer_digits(${text});`,
    }),
  ),
};
