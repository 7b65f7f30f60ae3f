import { BLOB_HEAD_BYTES, cellLayoutOf } from '../../data/blob.js';
import { isInHeap, valueWords } from '../../data/layout.js';
import {
  collection,
  eitherOf,
  haveSameShape,
  plain,
  type CollectionType,
  type LeafType,
} from '../../data/types.js';
import { MAX_BUILT_BYTES, TOO_LONG } from '../../scalars/faults.js';
import { find, NOT_FOUND } from '../../scalars/strings.js';
import type { View } from '../../scalars/view.js';
import { strictSignature, type Definition } from '../definition.js';
import type { Implementation, Operand, Share } from '../implementation.js';
import { typed } from '../signatures.js';
import type { CallExpr, Expr } from '../tree.js';
import { built, viewOfWritten } from '../variadic.js';
import { unify } from './casts.js';
import { BlobBuilder, cellReader, cellsOf, countOf, wordsOfValue } from './collections-cells.js';
import { READING } from './collections-reading.js';

const STRING = plain('string');
const STRINGS = collection('array', STRING);

/** The values converted to one type, and that type; undefined if there is none. */
function unifyAll(values: readonly Expr[]): { values: Expr[]; type: LeafType } | undefined {
  const widest = values.reduce<Expr | undefined>(
    (sofar, value) => sofar && unify(sofar, value)?.[0],
    values.at(0),
  );
  const converted = values.flatMap((value) => (widest && unify(value, widest)?.[0]) ?? []);
  if (!widest || converted.length < values.length) return undefined;
  const type = converted.map((value) => value.type).reduce(eitherOf);
  return { values: converted, type: type as LeafType };
}

/** The arguments are the columns of each cell in turn. `order` lists the cells that the blob has, if that is known. */
function constructing(call: CallExpr, order: readonly number[] | undefined): Implementation {
  const type = call.type as CollectionType;
  const columns = cellLayoutOf(type).types.length;
  return {
    mayFail: false,
    builds: true,
    js: (args) => {
      const builder = new BlobBuilder(type);
      return viewOfWritten((out, row: number) => {
        builder.begin(args.length / columns);
        for (let arg = 0; arg < args.length; arg++)
          builder.set(Math.floor(arg / columns), arg % columns, args[arg](row));
        builder.finishInto(out);
      });
    },
    wgsl:
      order &&
      ((args, share) => {
        const cells = order.map((cell) => args.slice(cell * columns, (cell + 1) * columns));
        return { value: 'built_view()', present: 'true', writes: blobWrites(type, cells, share) };
      }),
  };
}

function blobWrites(type: CollectionType, cells: readonly Operand[][], share: Share): string[] {
  const { types, words } = cellLayoutOf(type);
  const views: string[] = [];
  let offset = `${BLOB_HEAD_BYTES + 4 * words * cells.length}u`;
  const values = cells.flat().map(({ value, present }, index) => {
    const columnType = types[index % types.length];
    // In a cell, only the column that says whether a row is there cannot be null.
    if (!columnType.nullable) return `put_bytes(u32(${value}), 4u);`;
    if (!isInHeap(columnType))
      return `put_cell_value(${wordsOfValue(columnType, value)}, ${valueWords(columnType)}u, ${present});`;
    const view = present === 'true' ? value : share('part', `select(View(), ${value}, ${present})`);
    const write = `put_cell_value(cell_place(${offset}, ${view}.y), 2u, ${present});`;
    offset = share('offset', `${offset} + ${view}.y`);
    views.push(`put_view(${view});`);
    return write;
  });
  return [`put_bytes(${cells.length}u, 4u);`, ...values, ...views];
}

const arrayOf: Definition = {
  takes: 'one or more numbers, or values of one type',
  arity: 'any',
  resolve: (args) => {
    const elements = unifyAll(args);
    return elements && { args: elements.values, type: collection('array', elements.type) };
  },
  implement: (call) => constructing(call, [...Array(call.args.length / cellsOf(call).types.length).keys()]),
};

/** The cells that a map with these keys has, in order; undefined if that depends on the row. */
function orderOfKeys(keys: readonly Expr[]): number[] | undefined {
  if (keys.length === 1) return [0];
  const texts = keys.flatMap((key) => (key.op === 'literal' ? [key.value as string] : []));
  if (texts.length < keys.length) return undefined;
  const lastOfEach = [...new Set(texts)].map((text) => texts.lastIndexOf(text));
  return lastOfEach.sort((a, b) => Buffer.compare(Buffer.from(texts[a]), Buffer.from(texts[b])));
}

const mapOf: Definition = {
  takes: 'one or more pairs of a string and a value, with values that are numbers or of one type',
  arity: 'any',
  resolve: (args) => {
    const keys = args.filter((_, index) => index % 2 === 0);
    const elements = unifyAll(args.filter((_, index) => index % 2 === 1));
    if (!elements || args.length % 2 === 1 || keys.some((key) => key.type.kind !== 'string'))
      return undefined;
    const pairs = keys.flatMap((key, index): Expr[] => [
      key.type.nullable ? { op: 'call', name: 'assertNotNull', args: [key], type: STRING } : key,
      elements.values[index],
    ]);
    return { args: pairs, type: collection('map', elements.type) };
  },
  implement: (call) => constructing(call, orderOfKeys(call.args.filter((_, index) => index % 2 === 0))),
};

/** An array of the keys, whose column in a cell is 0, or of the values, whose columns begin at 1. */
function partOfMap(firstColumn: 0 | 1): Definition {
  return {
    takes: 'a map',
    arity: 1,
    resolve: (args) => {
      const { type } = args[0];
      if (type.kind !== 'map') return undefined;
      return strictSignature(args, collection('array', firstColumn === 0 ? STRING : type.element));
    },
    implement: (call) => {
      const [from, to] = [cellsOf(call.args[0]), cellsOf(call)];
      const readers = to.types.map((_, column) => cellReader(from, firstColumn + column));
      const builder = new BlobBuilder(call.type as CollectionType);
      return built<[View]>({
        table: Uint32Array.from({ length: to.words }, (_, word) => Number(to.views.includes(word))),
        js: (out, [map]) => {
          const count = countOf(map);
          builder.begin(count);
          for (let index = 0; index < count; index++) {
            for (let column = 0; column < readers.length; column++)
              builder.set(index, column, readers[column](map, index));
          }
          builder.finishInto(out);
        },
        wgsl: ([map], _, table) =>
          `put_part_of_cells(${map}, ${from.words}u, ${from.firstWords[firstColumn]}u, ${to.words}u, ${table});`,
      });
    },
  };
}

/** As in collections.wgsl. */
function pieceEnd(text: View, separator: View, start: number): number {
  if (separator.length === 0) return start + Math.max(Math.clz32(~(text.bytes[text.start + start] << 24)), 1);
  const found = find(text, separator, start);
  return found === NOT_FOUND ? text.length : found;
}

/** As in Flink, empty pieces are kept, but an empty string has none. */
const split = typed({ takes: ['string', 'string'], gives: STRINGS }, () => {
  const builder = new BlobBuilder(STRINGS);
  const piece: View = { bytes: new Uint8Array(0), start: 0, length: 0 };
  const ends: number[] = [];
  return built<[View, View]>({
    js: (out, [text, separator]) => {
      ends.length = 0;
      for (let end = 0; end < text.length;) {
        end = pieceEnd(text, separator, ends.length === 0 ? 0 : end + separator.length);
        ends.push(end);
      }
      builder.begin(ends.length);
      piece.bytes = text.bytes;
      for (let index = 0, start = 0; index < ends.length; start = ends[index++] + separator.length) {
        piece.start = text.start + start;
        piece.length = ends[index] - start;
        builder.set(index, 0, piece);
      }
      builder.finishInto(out);
    },
    wgsl: ([text, separator]) => `put_split(${text}, ${separator});`,
  });
});

const arrayJoin: Definition = {
  takes: 'an array of strings, a separator, and optionally the text for nulls',
  arity: 'any',
  resolve: (args) => {
    if (args.length < 2 || args.length > 3 || !haveSameShape(args[0].type, STRINGS)) return undefined;
    return args.slice(1).every(({ type }) => type.kind === 'string')
      ? strictSignature(args, STRING)
      : undefined;
  },
  implement: ({ args }) => {
    const read = cellReader(cellsOf(args[0]), 0);
    return built<[View, View, View | undefined]>({
      mayFail: true,
      js: (out, [array, separator, nullText]) => {
        for (let index = 0, written = 0; index < countOf(array); index++) {
          const text = (read(array, index) as View | null) ?? nullText;
          if (!text) continue;
          if (written++ > 0) out.append(separator.bytes, separator.start, separator.start + separator.length);
          out.append(text.bytes, text.start, text.start + text.length);
          if (out.length > MAX_BUILT_BYTES) return TOO_LONG;
        }
        return undefined;
      },
      wgsl: ([array, separator, nullText = 'View()']) =>
        `put_joined(${array}, ${separator}, ${nullText}, ${args.length === 3});`,
    });
  },
};

export const COLLECTIONS: Record<string, Definition> = {
  ...READING,
  arrayOf,
  mapOf,
  mapKeys: partOfMap(0),
  mapValues: partOfMap(1),
  split,
  arrayJoin,
};
