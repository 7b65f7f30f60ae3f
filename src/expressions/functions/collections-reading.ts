import { entryType, type CellLayout } from '../../data/blob.js';
import { flatten } from '../../data/flatten.js';
import { isInHeap, valueWords } from '../../data/layout.js';
import { isCollection, plain, withNullable, type CollectionType } from '../../data/types.js';
import { compareViews, type View } from '../../scalars/view.js';
import { strictSignature, type Definition } from '../definition.js';
import { strict, type Implementation, type Scalar } from '../implementation.js';
import type { CallExpr, Expr } from '../tree.js';
import { haveSameValues, isFloat, isInteger } from '../type-rules.js';
import { allOf } from '../wgsl/syntax.js';
import { cellReader, cellsOf, countOf, valueInCell, wordsOfValue } from './collections-cells.js';

const BOOLEAN = plain('boolean');
/** A number converts implicitly to the kinds from its own on. */
const WIDENING: readonly string[] = ['int32', 'int64', 'decimal', 'float32', 'float64'];

/** Whether this picks from the collection: a position in an array, or a map's key. */
export function isSubscript(subscript: Expr, { type }: Expr): boolean {
  return type.kind === 'array'
    ? isInteger(subscript.type)
    : type.kind === 'map' && subscript.type.kind === 'string';
}

/** Which column of a cell the names of fields lead to, inside the element; -1 if none. A row's is its presence. */
function elementColumn(type: CollectionType, names: readonly Expr[]): number {
  const path = [
    type.kind === 'map' ? 'value' : 'element',
    ...names.map((name) => name.op === 'literal' && name.value),
  ];
  return flatten(entryType(type)).findIndex(
    (leaf) => leaf.path.length === path.length && leaf.path.every((name, depth) => name === path[depth]),
  );
}

/** Takes a collection, a position from 1 or a key, and whatever else `columnOf` needs. */
function picking(
  takes: string,
  columnOf: (type: CollectionType, rest: readonly Expr[]) => number,
  fits: (args: readonly Expr[], isPresence: boolean) => boolean,
): Definition {
  return {
    takes,
    arity: 'any',
    resolve: (args) => {
      const type = args.at(0)?.type;
      if (!type || args.length < 2 || !isCollection(type)) return undefined;
      const result = cellsOf(args[0]).types[columnOf(type, args.slice(2))] as
        CellLayout['types'][0] | undefined;
      return result && fits(args, !result.nullable) ? { args, type: result } : undefined;
    },
    implement: (call) => pick(call, columnOf(call.args[0].type as CollectionType, call.args.slice(2))),
  };
}

/** Gives a row's presence as false, and any other column as null, if there is no such cell. */
function pick({ args: [collection, subscript], type }: CallExpr, column: number): Implementation {
  const layout = cellsOf(collection);
  const isPresence = !layout.types[column].nullable;
  const isByKey = !isInteger(subscript.type);
  return {
    mayFail: false,
    js: ([getBlob, getSubscript]) => {
      const read = cellReader(layout, column);
      const indexOf = isByKey ? keyFinder(layout) : indexOfPosition;
      return (row) => {
        const blob = getBlob(row) as View | null;
        const wanted = getSubscript(row);
        const index = blob === null || wanted === null ? -1 : indexOf(blob, wanted);
        if (blob !== null && index >= 0) return read(blob, index);
        return isPresence ? false : null;
      };
    },
    wgsl: ([blob, wanted], share) => {
      const find = isByKey ? 'blob_cell_of_key' : 'blob_cell_at';
      const cell = share('cell', `${find}(${blob.value}, ${layout.words}u, ${wanted.value})`);
      const first = layout.firstWords[column];
      const presence = isPresence ? first : first + valueWords(type);
      const isThere = allOf(blob.present, wanted.present, `cell_word(${cell}, ${presence}u) != 0u`);
      if (isPresence) return { value: isThere, present: 'true' };
      return { value: valueInCell(type, blob.value, cell, first), present: type.nullable ? isThere : 'true' };
    },
  };
}

function indexOfPosition(blob: View, position: Scalar): number {
  return typeof position === 'number' && position <= countOf(blob) ? position - 1 : -1;
}

function keyFinder(layout: CellLayout): (blob: View, key: Scalar) => number {
  const keyAt = cellReader(layout, 0);
  return (blob, key) => {
    for (let low = 0, high = countOf(blob); low < high;) {
      const middle = (low + high) >>> 1;
      const order = compareViews(keyAt(blob, middle) as View, key as View);
      if (order === 0) return middle;
      if (order < 0) low = middle + 1;
      else high = middle;
    }
    return -1;
  };
}

const cardinality: Definition = {
  takes: 'an array or a map',
  arity: 1,
  resolve: (args) => (isCollection(args[0].type) ? strictSignature(args, plain('int32')) : undefined),
  implement: () => strict<View>({ js: countOf, wgsl: (blob) => `I64(view_word(${blob}, 0u), 0u)` }),
};

/** As in Flink, a null is found if the array has one. */
const arrayContains: Definition = {
  takes: 'an array of anything but rows, and a value that converts to its elements',
  arity: 2,
  resolve: ([array, value]) => {
    if (array.type.kind !== 'array' || array.type.element.kind === 'row') return undefined;
    const { element, nullable } = array.type;
    const type = withNullable(BOOLEAN, nullable);
    if (haveSameValues(value.type, element)) return { args: [array, value], type };
    const [from, to] = [value.type, element].map(({ kind }) => WIDENING.indexOf(kind));
    if (from < 0 || from > to) return undefined;
    const widened: Expr = {
      op: 'call',
      name: 'cast',
      args: [value],
      type: withNullable(element, value.type.nullable),
    };
    return { args: [array, widened], type };
  },
  implement: ({ args: [array, { type }] }) => ({
    mayFail: false,
    js: ([getBlob, getValue]) => {
      const read = cellReader(cellsOf(array), 0);
      const isView = isInHeap(type);
      return (row) => {
        const blob = getBlob(row) as View | null;
        const value = getValue(row);
        if (blob === null) return null;
        for (let index = countOf(blob) - 1; index >= 0; index--) {
          const element = read(blob, index);
          if (element === value) return true;
          if (isView && element && value && compareViews(element as View, value as View) === 0) return true;
        }
        return false;
      };
    },
    wgsl: ([blob, { value, present }]) => {
      const cells = `${blob.value}, ${cellsOf(array).words}u`;
      const byValue = isInHeap(type) ? 'array_has_view' : isFloat(type) && 'array_has_float';
      const has = byValue
        ? `${byValue}(${cells}, ${value})`
        : `array_has_words(${cells}, ${wordsOfValue(type, value)})`;
      return {
        value: type.nullable ? `select(array_has_null(${cells}), ${has}, ${present})` : has,
        present: blob.present,
      };
    },
  }),
};

export const READING: Record<string, Definition> = {
  element: picking(
    'an array and a position, or a map and a key; then, if the element is a row, the name of a field',
    elementColumn,
    ([collection, subscript], isPresence) => isSubscript(subscript, collection) && !isPresence,
  ),
  // For elements.ts, which checks the arguments: these also find a map's cell by its position.
  entryValue: picking('a collection, a subscript and the names of fields', elementColumn, () => true),
  entryKey: picking(
    'a map and a position',
    () => 0,
    () => true,
  ),
  cardinality,
  arrayContains,
};
