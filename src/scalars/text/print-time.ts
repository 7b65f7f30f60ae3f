import { COLON, POINT } from './ascii.js';
import type { ByteWriter } from './byte-writer.js';
import { DAY_MS } from './calendar.js';
import { printDigits } from './print-number.js';

// Neighbouring rows nearly always share their day.
let cachedDay = NaN;
let cachedDate = '';

export interface TimeLayout {
  /** Between the date and the time. */
  readonly separator: ' ' | 'T';
  /** Whether the fraction has three digits, and not just those that are needed. */
  readonly keepsZeros: boolean;
}

export interface TimeForm {
  /** Undefined for a date alone. */
  readonly clock: TimeLayout | undefined;
  /** Whether a `Z` follows. */
  readonly hasZone: boolean;
}

/** `2026-03-01T23:58:30.050Z` */
export const ISO_TIME: TimeForm = { clock: { separator: 'T', keepsZeros: true }, hasZone: true };
/** `2026-03-01 23:58:30.05`: in UTC, with no trailing zero in the fraction, as Flink's JSON does. */
export const SQL_TIME: TimeForm = { clock: { separator: ' ', keepsZeros: false }, hasZone: false };

/** For the years 0001 to 9999. */
export function printTime(out: ByteWriter, timeMs: number, { clock, hasZone }: TimeForm): void {
  if (clock) printLocalTime(out, timeMs, clock);
  else printDate(out, timeMs);
  if (hasZone) out.ascii('Z');
}

export function printIsoTime(out: ByteWriter, timeMs: number): void {
  printTime(out, timeMs, ISO_TIME);
}

/** Prints `2026-03-01`. */
function printDate(out: ByteWriter, timeMs: number): void {
  const day = Math.floor(timeMs / DAY_MS);
  if (day !== cachedDay) {
    cachedDate = new Date(timeMs).toISOString().slice(0, 10);
    cachedDay = day;
  }
  out.ascii(cachedDate);
}

/** Prints a date and a time, with no zone. */
function printLocalTime(out: ByteWriter, timeMs: number, { separator, keepsZeros }: TimeLayout): void {
  const ofDayMs = (timeMs - Math.floor(timeMs / DAY_MS) * DAY_MS) | 0;
  printDate(out, timeMs);
  out.ascii(separator);
  printDigits(out, (ofDayMs / 3_600_000) | 0, 2);
  out.byte(COLON);
  printDigits(out, ((ofDayMs / 60_000) | 0) % 60, 2);
  out.byte(COLON);
  printDigits(out, ((ofDayMs / 1000) | 0) % 60, 2);
  let fraction = ofDayMs % 1000;
  let width = 3;
  for (; !keepsZeros && width > 0 && fraction % 10 === 0; fraction /= 10) width--;
  if (width === 0) return;
  out.byte(POINT);
  printDigits(out, fraction, width);
}
