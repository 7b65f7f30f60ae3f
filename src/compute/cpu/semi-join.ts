import { isInHeap, valueWords } from '../../data/layout.js';
import type { Table } from '../../data/table.js';
import type { ColumnPair, SemiJoinType } from '../backend.js';
import { inTurn, keyComparator } from './compare.js';
import { hashRows } from './group.js';
import { columnStart, takeRows } from './rows.js';

/** Looks each row up in an open-addressing table, whose slots hold the number of a key's row plus 1. */
export function semiJoin(table: Table, keys: Table, pairs: readonly ColumnPair[], type: SemiJoinType): Table {
  const [hashes, keyHashes] = [table, keys].map((side, at) =>
    hashValues(
      side,
      pairs.map((pair) => pair[at]),
    ),
  );
  const slots = new Int32Array(2 ** (33 - Math.clz32(keys.rows)));
  const mask = slots.length - 1;
  const slotOf = (hash: number, row: number, compare: (row: number, key: number) => number): number => {
    let slot = hash & mask;
    for (let key; (key = slots[slot] - 1) >= 0; slot = (slot + 1) & mask)
      if (keyHashes[key] === hash && compare(row, key) === 0) break;
    return slot;
  };
  const compareKeys = inTurn(pairs.map(([, column]) => keyComparator(keys, { column })));
  for (let key = 0; key < keys.rows; key++) slots[slotOf(keyHashes[key], key, compareKeys)] = key + 1;

  const compare = inTurn(pairs.map(([column, other]) => keyComparator(table, { column }, keys, other)));
  const kept = new Uint32Array(table.rows);
  let count = 0;
  for (let row = 0; row < table.rows; row++) {
    const isMatched = slots[slotOf(hashes[row], row, compare)] !== 0;
    if (isMatched === (type === 'semi')) kept[count++] = row;
  }
  return takeRows(table, kept.subarray(0, count));
}

/** Leaves out the null flags, which only one side may have. */
function hashValues(table: Table, columns: readonly number[]): Int32Array {
  const [planeStarts, offsetStarts]: number[][] = [[], []];
  for (const column of columns) {
    const type = table.types[column];
    for (let word = 0; word < valueWords(type); word++) {
      const starts = isInHeap(type) && word === 0 ? offsetStarts : planeStarts;
      starts.push(columnStart(table, column) + word * table.rows);
    }
  }
  return hashRows(table, Int32Array.from(planeStarts), offsetStarts);
}
