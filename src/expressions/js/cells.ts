import { isInHeap, layoutOf, valueWords } from '../../data/layout.js';
import type { Table } from '../../data/table.js';
import type { ColumnType } from '../../data/types.js';
import type { Exact } from '../../scalars/exact.js';
import { floatFromWords, highWordOfFloat, lowWordOfFloat } from '../../scalars/float.js';
import type { View } from '../../scalars/view.js';
import { exactFromWords, wordOfExact } from '../../scalars/words.js';
import type { Getter, Scalar } from '../implementation.js';
import type { OutputHeap } from './output-heap.js';

const CANONICAL_NAN_32 = 0x7fc00000;

export type Setter = (row: number, value: Scalar | null) => void;

function floatsOf(words: Uint32Array): Float32Array {
  return new Float32Array(words.buffer, words.byteOffset, words.length);
}

/** Reads a column as scalars: unlike `columnReader`, it decodes no string and makes no needless bigint. */
export function cellGetter(table: Table, column: number): Getter {
  const { words, rows } = table;
  const type = table.types[column];
  const first = layoutOf(table.types).firstPlanes[column] * rows;
  const get = valueGetter(table, type, first);
  const validity = first + valueWords(type) * rows;
  return type.nullable ? (row) => (words[validity + row] === 0 ? null : get(row)) : get;
}

function valueGetter({ words, rows, heap }: Table, type: ColumnType, first: number): Getter {
  if (type.kind === 'boolean') return (row) => words[first + row] !== 0;
  if (type.kind === 'float64') return (row) => floatFromWords(words[first + row], words[first + rows + row]);
  if (type.kind === 'float32') {
    const floats = floatsOf(words);
    return (row) => floats[first + row];
  }
  const count = valueWords(type);
  if (!isInHeap(type)) return (row) => exactFromWords(words, first + row, rows, count);
  const view: View = { bytes: heap, start: 0, length: 0 };
  return (row) => {
    view.start = words[first + row];
    view.length = words[first + rows + row];
    return view;
  };
}

/** Writes every word of a cell. */
export function cellSetter(table: Table, column: number, heap: Pick<OutputHeap, 'addressOf'>): Setter {
  const { words, rows } = table;
  const type = table.types[column];
  const first = layoutOf(table.types).firstPlanes[column] * rows;
  const set = valueSetter(table, type, first, heap);
  if (!type.nullable) return set as Setter;
  const count = valueWords(type);
  return (row, value) => {
    words[first + count * rows + row] = value === null ? 0 : 1;
    if (value !== null) return set(row, value);
    for (let word = 0; word < count; word++) words[first + word * rows + row] = 0;
  };
}

function valueSetter(
  { words, rows }: Table,
  type: ColumnType,
  first: number,
  heap: Pick<OutputHeap, 'addressOf'>,
): (row: number, value: Scalar) => void {
  if (isInHeap(type)) {
    return (row, value) => {
      words[first + row] = heap.addressOf(value as View);
      words[first + rows + row] = (value as View).length;
    };
  }
  switch (type.kind) {
    case 'boolean':
      return (row, value) => {
        words[first + row] = value ? 1 : 0;
      };
    case 'float32': {
      const floats = floatsOf(words);
      return (row, value) => {
        if (Number.isNaN(value)) words[first + row] = CANONICAL_NAN_32;
        else floats[first + row] = value as number;
      };
    }
    case 'float64':
      return (row, value) => {
        words[first + row] = lowWordOfFloat(value as number);
        words[first + rows + row] = highWordOfFloat(value as number);
      };
    default: {
      const count = valueWords(type);
      return (row, value) => {
        for (let word = 0; word < count; word++)
          words[first + word * rows + row] = wordOfExact(value as Exact, word);
      };
    }
  }
}
