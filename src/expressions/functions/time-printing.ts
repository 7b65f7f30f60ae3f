import { GStreamError } from '../../data/errors.js';
import { calendarOf } from '../../scalars/calendar.js';
import { putText } from '../../scalars/strings.js';
import type { ByteWriter } from '../../scalars/text/byte-writer.js';
import { offsetText } from '../../scalars/time-offsets.js';
import {
  isOffset,
  printedParts,
  valueOfField,
  type Dialect,
  type PatternOffset,
  type PatternPart,
} from '../../scalars/time-pattern.js';
import type { Implementation } from '../implementation.js';
import { built } from '../variadic.js';
import { putConstant } from '../wgsl/syntax.js';
import { sharedCalendar } from './time.js';

/** As `put_name` of numerals.wgsl reads them. */
const NAME_WORDS = 3;

export function putTime(
  out: ByteWriter,
  parts: readonly (PatternPart | PatternOffset)[],
  timeMs: number,
  offsetMs = 0,
): void {
  const at = calendarOf(timeMs + offsetMs);
  for (const part of parts) {
    if (typeof part === 'string') putText(out, part);
    else if (isOffset(part)) out.ascii(offsetText(part.letters, offsetMs));
    else if (part.names) out.ascii(part.names[valueOfField(part, at)]);
    else out.ascii(String(valueOfField(part, at)).padStart(part.width, '0'));
  }
}

/** Prints its first argument, a timestamp. */
export function timePrinting(pattern: string, dialect: Dialect): Implementation {
  const parts = printedParts(pattern, dialect).map((part) => {
    if (!isOffset(part)) return part;
    throw new GStreamError(
      'UNSUPPORTED',
      `"${part.letters}" in the time pattern '${pattern}' cannot be printed, as a timestamp has no offset. Put the text in single quotes, or use FROM_UNIXTIME.`,
    );
  });
  const namesOf = (some: PatternPart[]): string[] =>
    some.flatMap((part) => (typeof part === 'string' ? [] : (part.names ?? [])));
  const names = namesOf(parts);
  const table = new Uint32Array(NAME_WORDS * names.length);
  names.forEach((name, index) => Buffer.from(table.buffer).write(name, 4 * NAME_WORDS * index));
  return built<[number]>({
    table,
    js: (out, [time]) => putTime(out, parts, time),
    wgsl: ([time], share, firstWord) =>
      parts.flatMap((part, index) => {
        if (typeof part === 'string') return putConstant(part);
        const { field, offset, modulus, divisor, base, width } = part;
        const value = `(${sharedCalendar(time, share)}.${field} + ${offset}) % ${modulus} / ${divisor} + ${base}`;
        if (!part.names) return `put_digits(${value}, ${width});`;
        return `put_name(${firstWord} + ${NAME_WORDS}u * u32(${namesOf(parts.slice(0, index)).length} + ${value}));`;
      }),
  });
}
