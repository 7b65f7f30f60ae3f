import { MAX_TIMESTAMP_MS, MIN_TIMESTAMP_MS, plain } from '../../data/types.js';
import { call } from '../../expressions/call.js';
import { literal, type Expr } from '../../expressions/tree.js';
import { DAY_MS } from '../../scalars/text/calendar.js';

// PostgreSQL's `infinity` and `-infinity` are read as the latest and the earliest time that a column can hold.

/** The JDBC driver's numbers for them, which Debezium sends as they are, or as microseconds made milliseconds. */
const [LATEST, EARLIEST] = [9_223_372_036_825_200_000n, -9_223_372_036_832_400_000n];

const TIMES = [
  { timeMs: MAX_TIMESTAMP_MS, sent: [LATEST, LATEST / 1000n] },
  { timeMs: MIN_TIMESTAMP_MS, sent: [EARLIEST, EARLIEST / 1000n] },
];
/** Days that have overflowed 32 bits: first from the log, then from a snapshot, where the time zone has a say. */
const DATES = [
  { timeMs: MAX_TIMESTAMP_MS + 1 - DAY_MS, sent: [-2_147_472_692n, -622_191_234n, -622_191_233n] },
  { timeMs: MIN_TIMESTAMP_MS, sent: [-2_147_472_691n, -625_821_273n, -625_821_272n] },
];

/** `finiteMs` is what the `int64` in `wire` means otherwise. */
export function millisOrInfinity(
  wire: Expr,
  unit: 'days' | 'millis' | 'micros' | 'nanos',
  finiteMs: Expr,
): Expr {
  const int64 = (value: bigint | number): Expr => literal(BigInt(value), plain('int64'));
  return (unit === 'days' ? DATES : TIMES).reduce((otherwise, { timeMs, sent }) => {
    const numbers = unit === 'days' || unit === 'millis' ? sent : sent.slice(0, 1);
    return call(
      'if',
      call('or', ...numbers.map((one) => call('equal', wire, int64(one)))),
      int64(timeMs),
      otherwise,
    );
  }, finiteMs);
}
