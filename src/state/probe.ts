import type { RangeEnds, RowRanges } from '../compute/backend.js';

/** Takes only so many rows from the start, or from the end, of each range. */
export interface RangeLimit {
  readonly first?: number;
  readonly last?: number;
}

/** Which rows of a sorted run each row of a table of keys asks for. */
export interface Probe extends RangeEnds, RangeLimit {}

/** The numbers of the rows that are in any of the ranges, ascending. */
export function rowsIn({ starts, ends }: RowRanges, { first, last }: RangeLimit = {}): Uint32Array {
  const [opens, closes] = [new Uint32Array(starts.length), new Uint32Array(starts.length)];
  let count = 0;
  for (let range = 0; range < starts.length; range++) {
    if (starts[range] >= ends[range]) continue;
    opens[count] = last === undefined ? starts[range] : Math.max(starts[range], ends[range] - last);
    closes[count++] = first === undefined ? ends[range] : Math.min(ends[range], starts[range] + first);
  }
  // Sorted apart, the starts and ends pair up into other ranges, which cover the same rows.
  opens.subarray(0, count).sort();
  closes.subarray(0, count).sort();
  let total = 0;
  for (let range = 0; range < count; range++) {
    if (range > 0) opens[range] = Math.max(opens[range], closes[range - 1]);
    total += closes[range] - opens[range];
  }
  const rows = new Uint32Array(total);
  for (let range = 0, filled = 0; range < count; range++)
    for (let row = opens[range]; row < closes[range]; row++) rows[filled++] = row;
  return rows;
}

/** Each number once, ascending. Sorts `numbers` in place. */
export function distinctRows(numbers: Uint32Array): Uint32Array {
  return numbers.sort().filter((number, index) => index === 0 || number !== numbers[index - 1]);
}
