import type { Table } from '../../data/table.js';
import type { ColumnPair, RangeEnds, RowRanges, Side } from '../backend.js';
import { startsWithHash } from '../sort-keys.js';
import { appendIntegers } from './columns.js';
import { inTurn, keyComparator } from './compare.js';
import { columnWords } from './rows.js';

export function search(table: Table, sorted: Table, pairs: readonly ColumnPair[], side: Side): Table {
  return appendIntegers(table, counter(table, sorted, pairs, side));
}

export function searchRanges(keys: Table, sorted: Table, { least, greatest }: RangeEnds): RowRanges {
  const counts = (pairs: readonly ColumnPair[], side: Side): Uint32Array => {
    const countBefore = counter(keys, sorted, pairs, side);
    const found = new Uint32Array(keys.rows);
    for (let row = 0; row < keys.rows; row++) found[row] = countBefore(row);
    return found;
  };
  return { starts: counts(least, 'left'), ends: counts(greatest, 'right') };
}

/** Counts the sorted rows that come before a row. Ask for each row in turn. */
function counter(
  table: Table,
  sorted: Table,
  pairs: readonly ColumnPair[],
  side: Side,
): (row: number) => number {
  const [hashes, sortedHashes] = [table, sorted].map((each, at) => {
    const keys = pairs.map((pair) => ({ column: pair[at] }));
    return startsWithHash(each.types, keys) ? columnWords(each, keys[0].column) : undefined;
  });
  const rest = hashes && sortedHashes ? pairs.slice(1) : pairs;
  const compare = inTurn(rest.map(([column, other]) => keyComparator(table, { column }, sorted, other)));
  // A row is past a position if their comparison, a whole number, is at least this.
  const least = side === 'left' ? 1 : 0;
  // The rows that have this row's hash, or else all of them.
  let [start, end] = [0, sorted.rows];
  let low = 0;
  return (row) => {
    if (hashes && sortedHashes && (row === 0 || hashes[row] !== hashes[row - 1])) {
      low = start = countBelow(sortedHashes, hashes[row] | 0, 0, sorted.rows);
      end = endOfHash(sortedHashes, hashes[row] | 0, start);
    }
    // Rows often come in order, so each search gallops from where the last one ended.
    let high = low;
    if (low > start && compare(row, low - 1) < least) low = start;
    else if (low === start) high = end;
    else {
      for (let step = 1; high < end && compare(row, high) >= least; step *= 4) {
        low = high + 1;
        high = Math.min(high + step, end);
      }
    }
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (compare(row, middle) >= least) low = middle + 1;
      else high = middle;
    }
    return low;
  };
}

/** Hashes are compared in place, which is several times as fast as through a comparator. */
function countBelow(hashes: Uint32Array, hash: number, low: number, high: number): number {
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((hashes[middle] | 0) < hash) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Most hashes have a row or none, so this looks nearby first. */
function endOfHash(hashes: Uint32Array, hash: number, start: number): number {
  let reach = 1;
  while (start + reach <= hashes.length && (hashes[start + reach - 1] | 0) === hash) reach *= 8;
  return countBelow(hashes, hash + 1, start, Math.min(start + reach - 1, hashes.length));
}
