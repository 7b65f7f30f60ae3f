import { GStreamError } from '../data/errors.js';
import type { WantedField } from './projection.js';
import { EPOCH_UNITS, type EpochUnit, type ReadSettings } from './read-rules.js';
import { refuseField } from './refusal.js';

/* Times that are bare numbers. `isUnitInDoubt` of decode.wgsl leaves to the host all that `checkUnit` doubts. */

export interface EpochOptions {
  /** The unit of a timestamp that is read from a bare number. Default: `millis`. */
  readonly epoch?: EpochUnit;
}

/** The power of ten that takes a count to milliseconds. */
export const EPOCH_SCALES: Readonly<Record<EpochUnit, number>> = {
  seconds: 3,
  millis: 0,
  micros: -3,
  nanos: -6,
};

/** From 1990 to 2286 in seconds. Smaller counts are milliseconds, as made-up data often starts at zero. */
export const LIKE_SECONDS = [631_152_000, 10_000_000_000] as const;
/** `yyyyMMddHHmmss`, which as milliseconds is in the 26th or 27th century. */
export const LIKE_DATE_AND_TIME = [19_000_000_000_000, 21_000_000_000_000] as const;
/** `yyyyMMdd[HHmm]`. Only quotes tell these from ordinary counts. */
const LIKE_DATE = /^(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(\d{4})?$/;

export function epochSettingsOf(format: string, { epoch }: EpochOptions): ReadSettings {
  if (epoch === undefined || EPOCH_UNITS.includes(epoch)) return { epoch };
  throw new GStreamError(
    'INVALID_JOB',
    `${format}() has no epoch unit "${epoch}". Use ${EPOCH_UNITS.join(', ')}.`,
  );
}

/** Refuses another unit for an encoder that writes milliseconds: the format would misread its own output. */
export function requireMillis({ epoch = 'millis' }: ReadSettings): void {
  if (epoch === 'millis') return;
  throw new GStreamError(
    'INVALID_JOB',
    `The epoch unit "${epoch}" is for reading: a time that is a number is written in milliseconds. Write the count as an integer field.`,
  );
}

export function unitRemedy({ epochKey }: ReadSettings): string {
  const option = epochKey === undefined ? `{ epoch: 'seconds' }` : `'${epochKey}' = 'seconds'`;
  return `give the unit with ${option}, or millis, micros or nanos`;
}

/** For a field that `doubtsUnit`: refuses an event time that seems not to be milliseconds, and warns of another. */
export function checkUnit(field: WantedField, count: number, isQuoted: boolean): void {
  const isDate =
    (count >= LIKE_DATE_AND_TIME[0] && count < LIKE_DATE_AND_TIME[1]) ||
    (isQuoted && LIKE_DATE.test(String(count)));
  if (!isDate && (count < LIKE_SECONDS[0] || count >= LIKE_SECONDS[1])) return;
  const { path, rules } = field;
  const guess = isDate ? 'a date without separators' : 'seconds since 1970';
  const remedy = `${isDate ? 'read it as a string and parse that, or ' : ''}${unitRemedy(rules)}`;
  if (field.isEventTime) {
    refuseField(path, `is an event time that looks like ${guess}, not milliseconds: ${count}; ${remedy}`);
  }
  field.doubtsUnit = false;
  rules.warn?.(
    `The field "${path}" is read as milliseconds since 1970, but has a value that looks like ${guess}: ${remedy}.`,
  );
}
