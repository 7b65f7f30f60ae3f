import type { ScalarType } from '../../data/types.js';
import { ISO_TIME, SQL_TIME, type TimeForm } from '../../scalars/text/print-time.js';

export type TimestampStyle = 'iso' | 'sql' | 'epoch';

/**
 * A style, or a function that says how to print each timestamp. The function goes by the identity of the type object.
 */
export type Timestamps = TimestampStyle | ((type: ScalarType) => TimeForm);

/** Undefined for a number of milliseconds. */
export function timeFormOf(timestamps: Timestamps, type: ScalarType): TimeForm | undefined {
  if (typeof timestamps === 'function') return timestamps(type);
  return { iso: ISO_TIME, sql: SQL_TIME, epoch: undefined }[timestamps];
}
