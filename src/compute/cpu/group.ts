import { isInHeap, layoutOf } from '../../data/layout.js';
import type { Table } from '../../data/table.js';
import { columnComparator, inTurn, type Comparator } from './compare.js';
import { giveWords, takeWords } from './word-pool.js';

export interface Grouping {
  /** Each row's group. Groups are numbered in order of first appearance. */
  readonly groupOfRow: Uint32Array;
  readonly firstRows: Uint32Array;
}

/** A slot holds a group plus 1, and the group's hash. */
const SLOT_WORDS = 2;
const FIRST_SLOTS = 256;
const GROWTH = 4;

function stir(hash: number, word: number): number {
  const product = Math.imul(hash ^ word, 0x9e3779b1);
  return product ^ (product >>> 15);
}

/** Groups the rows by all their columns, in an open-addressing table. */
export function groupRows(keys: Table): Grouping {
  const { types, rows, words } = keys;
  const { firstPlanes, planes } = layoutOf(types);
  const heapColumns = types.flatMap((type, column) => (isInHeap(type) ? [column] : []));
  const offsetStarts = heapColumns.map((column) => firstPlanes[column] * rows);
  const planeStarts = Int32Array.from({ length: planes }, (_, plane) => plane * rows).filter(
    (start) => !offsetStarts.includes(start),
  );
  const comparators = heapColumns.map((column) => columnComparator(keys, column));
  const hashes = hashRows(keys, planeStarts, offsetStarts);
  return groupByHash(hashes, words, planeStarts, comparators.length > 0 ? inTurn(comparators) : undefined);
}

function groupByHash(
  hashes: Int32Array,
  words: Uint32Array,
  planeStarts: Int32Array,
  compareBytes: Comparator | undefined,
): Grouping {
  const rows = hashes.length;
  const groupOfRow = takeWords(rows);
  const firstRows = takeWords(rows);
  const width = planeStarts.length;
  // Each group's words side by side, so that a comparison misses the cache once and not once for each plane.
  const groupWords = takeWords(rows * width);
  // The table grows with the groups, so that few keys stay in the cache.
  let slots: Int32Array = new Int32Array(SLOT_WORDS * FIRST_SLOTS);
  let groups = 0;
  for (let row = 0; row < rows; row++) {
    const hash = hashes[row];
    const mask = slots.length - SLOT_WORDS;
    let slot = hash & mask;
    let group: number;
    for (; (group = slots[slot] - 1) >= 0; slot = (slot + SLOT_WORDS) & mask) {
      if (slots[slot + 1] !== hash) continue;
      let plane = 0;
      while (plane < width && groupWords[group * width + plane] === words[planeStarts[plane] + row]) plane++;
      if (plane === width && (compareBytes === undefined || compareBytes(row, firstRows[group]) === 0)) break;
    }
    if (group < 0) {
      group = groups++;
      slots[slot] = groups;
      slots[slot + 1] = hash;
      firstRows[group] = row;
      for (let plane = 0; plane < width; plane++)
        groupWords[group * width + plane] = words[planeStarts[plane] + row];
      if (2 * SLOT_WORDS * groups > slots.length) slots = grown(slots);
    }
    groupOfRow[row] = group;
  }
  giveWords(groupWords);
  return { groupOfRow, firstRows: firstRows.subarray(0, groups) };
}

function grown(old: Int32Array): Int32Array {
  const slots = new Int32Array(GROWTH * old.length);
  const mask = slots.length - SLOT_WORDS;
  for (let from = 0; from < old.length; from += SLOT_WORDS) {
    if (old[from] === 0) continue;
    let slot = old[from + 1] & mask;
    while (slots[slot] !== 0) slot = (slot + SLOT_WORDS) & mask;
    slots[slot] = old[from];
    slots[slot + 1] = old[from + 1];
  }
  return slots;
}

/** Of the planes that begin at `planeStarts`, and of the bytes that those at `offsetStarts` point to. */
export function hashRows(
  { rows, words, heap }: Table,
  planeStarts: Int32Array,
  offsetStarts: number[],
): Int32Array {
  const hashes = new Int32Array(rows);
  for (const start of planeStarts) stirPlane(hashes, words.subarray(start, start + rows));
  for (const start of offsetStarts) {
    for (let row = 0; row < rows; row++) {
      const end = words[start + row] + words[start + rows + row];
      let hash = hashes[row];
      for (let offset = words[start + row]; offset < end; offset++) hash = stir(hash, heap[offset]);
      hashes[row] = hash;
    }
  }
  // Once more, so that the last word's high bits reach the low bits, which choose the slot.
  for (let row = 0; row < rows; row++) hashes[row] = stir(hashes[row], 0);
  return hashes;
}

function stirPlane(hashes: Int32Array, plane: Uint32Array): void {
  for (let row = 0; row < hashes.length; row++) hashes[row] = stir(hashes[row], plane[row]);
}
