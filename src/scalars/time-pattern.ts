import { GStreamError } from '../data/errors.js';
import type { Calendar } from './calendar.js';
import { LEGACY_OFFSETS, MODERN_OFFSETS } from './time-offsets.js';

/** Flink reads some patterns with Java's `DateTimeFormatter`, and some with its older `SimpleDateFormat`. */
export type Dialect = 'modern' | 'legacy';

export const DEFAULT_PATTERN = 'yyyy-MM-dd HH:mm:ss';

/** A run of one letter. It shows `((field + offset) % modulus) / divisor + base`, or the name with that index. */
export interface PatternField {
  readonly letters: string;
  readonly field: keyof Calendar;
  readonly offset: number;
  readonly modulus: number;
  readonly divisor: number;
  readonly base: number;
  readonly width: number;
  readonly names?: readonly string[];
}

/** A run of letters for the offset from UTC. `source` is that of a regular expression for it. */
export interface PatternOffset {
  readonly letters: string;
  readonly source: string;
}

export type PatternPart = string | PatternField;

export function isOffset(part: PatternPart | PatternOffset): part is PatternOffset {
  return typeof part !== 'string' && 'source' in part;
}

const MONTHS = 'January February March April May June July August September October November December'.split(
  ' ',
);
const WEEKDAYS = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ');
const QUARTERS = [
  ['Q1', 'Q2', 'Q3', 'Q4'],
  ['1st quarter', '2nd quarter', '3rd quarter', '4th quarter'],
];
const PART = /([A-Za-z])\1*|'(?:[^']|'')*'|[^]/gu;
const RESERVED = /^[[\]{}#]$/;
const MODERN_ONLY = /^[QqecA]/;
const NO_MODULUS = 1_000_000_000;
const MAX_SECTIONS = 8;

type Meaning = Pick<PatternField, 'field'> & Partial<PatternField>;

/** Three letters give the short name, and four the full one. Five give the initial, in the modern dialect. */
function named(field: keyof Calendar, names: readonly string[], count: number, dialect: Dialect): Meaning {
  const length = count < 4 ? 3 : count === 5 && dialect === 'modern' ? 1 : Infinity;
  return { field, offset: -1, names: names.map((name) => name.slice(0, length)) };
}

type Letter = (count: number, dialect: Dialect) => Meaning;

const year = (count: number): Meaning => ({ field: 'year', modulus: count === 2 ? 100 : NO_MODULUS });
const month: Letter = (count, dialect) =>
  count < 3 ? { field: 'month' } : named('month', MONTHS, count, dialect);
const weekday: Letter = (count, dialect) =>
  count < 3 ? { field: 'dayOfWeek' } : named('dayOfWeek', WEEKDAYS, count, dialect);
const quarter: Letter = (count) =>
  count < 3 ? { field: 'quarter' } : { field: 'quarter', offset: -1, names: QUARTERS[count - 3] };

/** Each letter's longest run, and what a run means. */
const LETTERS: Partial<Record<string, readonly [number, Letter]>> = {
  y: [4, year],
  u: [4, (count, dialect) => (dialect === 'modern' ? year(count) : { field: 'isoDayOfWeek' })],
  Y: [4, (count) => ({ ...year(count), field: 'usWeekYear' })],
  G: [3, () => ({ field: 'year', modulus: 1, names: ['AD'] })],
  Q: [4, quarter],
  q: [4, quarter],
  M: [5, month],
  L: [5, month],
  w: [2, () => ({ field: 'usWeek' })],
  W: [1, () => ({ field: 'weekOfMonth' })],
  F: [1, () => ({ field: 'dayOfMonth', offset: -1, divisor: 7, base: 1 })],
  d: [2, () => ({ field: 'dayOfMonth' })],
  D: [3, () => ({ field: 'dayOfYear' })],
  E: [5, (count, dialect) => named('dayOfWeek', WEEKDAYS, count, dialect)],
  e: [5, weekday],
  c: [5, weekday],
  a: [1, () => ({ field: 'hour', divisor: 12, names: ['AM', 'PM'] })],
  H: [2, () => ({ field: 'hour' })],
  h: [2, () => ({ field: 'hour', offset: 11, modulus: 12, base: 1 })],
  k: [2, () => ({ field: 'hour', offset: 23, modulus: 24, base: 1 })],
  K: [2, () => ({ field: 'hour', modulus: 12 })],
  A: [8, () => ({ field: 'msOfDay' })],
  m: [2, () => ({ field: 'minute' })],
  s: [2, () => ({ field: 'second' })],
  S: [
    9,
    (count, dialect) =>
      dialect === 'legacy'
        ? { field: 'millisecond' }
        : { field: 'millisecond', divisor: 10 ** Math.max(3 - count, 0), width: Math.min(count, 3) },
  ],
};

function refusePattern(pattern: string, part: string): never {
  throw new GStreamError(
    'UNSUPPORTED',
    `"${part}" in the time pattern '${pattern}' is not supported. Use the letters ${Object.keys(LETTERS).join(' ')}, or X or Z for an offset, and put other text in single quotes.`,
  );
}

/** The pattern with and without each of its optional sections, such as `[.SSS]`. The first has them all. */
export function variantsOf(pattern: string, dialect: Dialect): string[] {
  if (dialect === 'legacy') return [pattern];
  const tokens: readonly string[] = pattern.match(PART) ?? [];
  if (tokens.filter((token) => token === '[').length > MAX_SECTIONS) refusePattern(pattern, '[');
  const open = [['']];
  const close = (): void => {
    const section = [...(open.pop() as string[]), ''];
    open.push((open.pop() as string[]).flatMap((before) => section.map((within) => before + within)));
  };
  for (const token of tokens) {
    if (token === '[') open.push(['']);
    else if (token === ']' && open.length > 1) close();
    else open.push((open.pop() as string[]).map((before) => before + token));
  }
  while (open.length > 1) close();
  return open[0];
}

/** The pattern, cut before and after each run of more than three `S`, so that every second piece is such a run. */
export function splitAtFineFractions(pattern: string): string[] {
  const pieces = [''];
  for (const token of variantsOf(pattern, 'modern')[0].match(PART) ?? []) {
    if (/^S{4,9}$/.test(token)) pieces.push(token, '');
    else pieces[pieces.length - 1] += token;
  }
  return pieces;
}

/** For a pattern with no optional sections. */
export function parsePattern(pattern: string, dialect: Dialect): (PatternPart | PatternOffset)[] {
  return (pattern.match(PART) ?? []).map((part) => {
    if (part === "'" || (dialect === 'modern' && RESERVED.test(part))) refusePattern(pattern, part);
    if (part.startsWith("'")) return part === "''" ? "'" : part.slice(1, -1).replaceAll("''", "'");
    if (!/^[A-Za-z]/.test(part)) return part;
    const source = (dialect === 'modern' ? MODERN_OFFSETS : LEGACY_OFFSETS)[part];
    if (source !== undefined) return { letters: part, source };
    const letter = LETTERS[part[0]];
    if (!letter || part.length > letter[0] || (dialect === 'legacy' && MODERN_ONLY.test(part)))
      refusePattern(pattern, part);
    const plainly = { offset: 0, modulus: NO_MODULUS, divisor: 1, base: 0, width: part.length };
    return { letters: part, ...plainly, ...letter[1](part.length, dialect) };
  });
}

/** The parts to print: neighbouring texts are joined, and zeros stand for digits finer than a millisecond. */
export function printedParts(pattern: string, dialect: Dialect): (PatternPart | PatternOffset)[] {
  const parts: (PatternPart | PatternOffset)[] = [];
  for (const part of parsePattern(variantsOf(pattern, dialect)[0], dialect)) {
    if (typeof part !== 'string') parts.push(part);
    if (isOffset(part)) continue;
    const text = typeof part === 'string' ? part : '0'.repeat(part.letters.length - part.width);
    const last = parts.at(-1);
    if (typeof last === 'string') parts[parts.length - 1] = last + text;
    else if (text !== '') parts.push(text);
  }
  return parts;
}

export function valueOfField(
  { field, offset, modulus, divisor, base }: PatternField,
  at: Readonly<Calendar>,
): number {
  return Math.floor(((at[field] + offset) % modulus) / divisor) + base;
}
