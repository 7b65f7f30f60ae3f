import { eitherOf, haveSameShape, type CollectionType } from '../../data/types.js';
import type { Exact } from '../../scalars/exact.js';
import type { View } from '../../scalars/view.js';
import { strictSignature, type Definition } from '../definition.js';
import type { Implementation } from '../implementation.js';
import { typedLike } from '../signatures.js';
import type { CallExpr } from '../tree.js';
import { built } from '../variadic.js';
import { countOf as wgslCount } from '../wgsl/syntax.js';
import { BlobBuilder, cellReader, cellsOf, countOf } from './collections-cells.js';

/* Functions that only move an array's cells, whatever those hold. */

/** `count` cells of the first argument, from the index `first` on in steps of 1 or -1; then all the cells of `rest`. */
interface CellRange {
  readonly first: number;
  readonly count: number;
  readonly step: number;
  readonly rest?: View;
}

/** `wgsl` gives the same as `js`: a `CellRun`, and then the rest. */
function movingCells<A extends [View, ...(View | Exact | undefined)[]]>(
  call: CallExpr,
  js: (args: A) => CellRange,
  wgsl: (args: string[], words: string) => [run: string, rest?: string],
): Implementation {
  const layout = cellsOf(call);
  const readers = layout.types.map((_, column) => cellReader(layout, column));
  const builder = new BlobBuilder(call.type as CollectionType);
  return built<A>({
    table: Uint32Array.from({ length: layout.words }, (_, word) => Number(layout.views.includes(word))),
    js: (out, args) => {
      const { first, count, step, rest } = js(args);
      const total = count + (rest ? countOf(rest) : 0);
      builder.begin(total);
      for (let index = 0; index < total; index++) {
        const blob = index < count ? args[0] : (rest as View);
        const from = index < count ? first + step * index : index - count;
        for (let column = 0; column < readers.length; column++)
          builder.set(index, column, readers[column](blob, from));
      }
      builder.finishInto(out);
    },
    wgsl: (args, _, table) => {
      const [run, rest = 'View()'] = wgsl(args, `${layout.words}u`);
      return `put_cells(${args[0]}, ${run}, ${rest}, ${layout.words}u, ${table});`;
    },
  });
}

function concatenation(call: CallExpr): Implementation {
  return movingCells<[View, View]>(
    call,
    ([array, rest]) => ({ first: 0, count: countOf(array), step: 1, rest }),
    ([array, rest], words) => [`CellRun(0, i32(blob_count(${array}, ${words})), 1)`, rest],
  );
}

/** Positions count from 1, or from the end if negative, and both ends are included. As in `cells_between`. */
function between(size: number, start: number, end: number): CellRange {
  const [from, to] = [start, end].map((place) => (place < 0 ? size + place + 1 : Math.max(place, 1)));
  const first = Math.max(from, 1) - 1;
  return { first, count: Math.max(Math.min(to, size) - first, 0), step: 1 };
}

export const ARRAY_EDITING: Record<string, Definition> = {
  arrayConcat: {
    takes: 'arrays of one type',
    arity: 'chain',
    resolve: (args) => {
      const [a, b] = args.map(({ type }) => type);
      return a.kind === 'array' && haveSameShape(a, b) ? strictSignature(args, eitherOf(a, b)) : undefined;
    },
    implement: concatenation,
  },
  appendEntries: {
    takes: "maps of one type, where the second's keys all sort after the first's",
    arity: 2,
    resolve: (args) => {
      const [a, b] = args.map(({ type }) => type);
      return a.kind === 'map' && haveSameShape(a, b) ? strictSignature(args, eitherOf(a, b)) : undefined;
    },
    implement: concatenation,
  },
  arrayReverse: typedLike({ takes: ['array'] }, (call) =>
    movingCells<[View]>(
      call,
      ([array]) => ({ first: countOf(array) - 1, count: countOf(array), step: -1 }),
      ([array], words) => [`cells_backwards(i32(blob_count(${array}, ${words})))`],
    ),
  ),
  arraySlice: typedLike({ takes: ['array', 'integer'], optional: ['integer'] }, (call) =>
    movingCells<[View, Exact, Exact?]>(
      call,
      ([array, start, end = -1]) => between(countOf(array), Number(start), Number(end)),
      (args, words) => [
        `cells_between(i32(blob_count(${args[0]}, ${words})), ${wgslCount(args[1])}, ${wgslCount(args.at(2), '-1')})`,
      ],
    ),
  ),
};
