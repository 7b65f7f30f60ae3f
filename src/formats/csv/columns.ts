import { GStreamError } from '../../data/errors.js';
import type { RowType } from '../../data/types.js';
import type { CsvOptions } from './options.js';

export const NO_CELL = -1;

/** Where a row's fields are among a record's cells. */
export interface Columns {
  /** For each top-level field; `NO_CELL` if the file lacks it. */
  readonly cellOfField: readonly number[];
  /** The least and the greatest number of cells in a record. They differ if the header ends in empty cells. */
  readonly leastCells: number;
  readonly mostCells: number;
  /** 0 if there is no header. */
  readonly headerLine: number;
  /** Whether the file quotes even what needs no quotes, so that they cannot tell an empty string from null. */
  readonly quotesAll: boolean;
}

export function columnsInOrder({ fields }: RowType): Columns {
  const { length } = fields;
  return {
    cellOfField: [...fields.keys()],
    leastCells: length,
    mostCells: length,
    headerLine: 0,
    quotesAll: false,
  };
}

export function checkHeadings({ fields }: RowType, { headings = {} }: CsvOptions): void {
  const stray = Object.keys(headings).find((name) => !fields.some((field) => field.name === name));
  if (stray === undefined) return;
  throw new GStreamError(
    'INVALID_JOB',
    `A CSV heading is given for "${stray}", but the row has no such field.`,
  );
}

export function headingsOf({ fields }: RowType, { headings = {} }: CsvOptions): string[] {
  return fields.map(({ name }) => (Object.hasOwn(headings, name) ? headings[name] : name));
}

/** The same for `Order ID`, `order_id` and `orderId`. */
export function looseName(name: string): string {
  return (
    name
      .normalize('NFKC')
      .toLowerCase()
      .replace(/[^\p{L}\p{M}\p{N}]/gu, '') || name
  );
}

/** For each name, the places of the headings that are exactly it, or failing that, loosely it. */
export function matchNames(names: readonly string[], headings: readonly string[]): number[][] {
  const loose = headings.map((heading) => (names.includes(heading) ? undefined : looseName(heading)));
  return names.map((name) => {
    const [wanted, among] = headings.includes(name) ? [name, headings] : [looseName(name), loose];
    return [...among.keys()].filter((place) => among[place] === wanted);
  });
}
