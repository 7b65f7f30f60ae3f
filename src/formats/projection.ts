import { cellLayoutOf, declaredEntryType, entryType } from '../data/blob.js';
import { flatten, type Leaf } from '../data/flatten.js';
import { layoutOf, valueWords } from '../data/layout.js';
import {
  isCollection,
  MAX_TIMESTAMP_MS,
  MIN_TIMESTAMP_MS,
  plain,
  type CollectionType,
  type ColumnType,
  type DataType,
  type RowType,
} from '../data/types.js';
import { newWords, type Words } from '../scalars/text/words.js';
import type { ReadRules, ReadType } from './read-rules.js';

export const NO_PLANE = -1;

/** A wanted column, or a row that has one inside it, and where its values go. */
export interface WantedField {
  readonly name: string;
  /** With dots, for messages. */
  readonly path: string;
  /** As declared: a field inside a nullable row can be required although its column is nullable. */
  readonly type: ReadType;
  /** Its place in `Projection.fields`. Its descendants follow it, up to `end`. */
  readonly index: number;
  readonly end: number;
  readonly children: readonly WantedField[];
  /** The first plane of its value, and how many there are; none for a row. */
  readonly plane: number;
  readonly words: number;
  /** The plane that holds 1 when the field is there and not null, or `NO_PLANE`. */
  readonly presencePlane: number;
  /** The range of an integer, a timestamp or an unscaled decimal. */
  readonly min: Words;
  readonly max: Words;
  /** Of an array or a map: one cell, as a record of its element, or of its key and value. */
  readonly entry: Projection | undefined;
  readonly rules: ReadRules;
  /** Whether the event time is made from it, or from a field inside it. */
  readonly isEventTime: boolean;
  /** Whether a time that is a bare number must pass `checkUnit`. It turns false once a warning has been given. */
  doubtsUnit: boolean;
}

export interface Projection {
  /** Depth first, beginning with the record itself. */
  readonly fields: readonly WantedField[];
  /** The wanted columns, then the record's number unless this is a cell. */
  readonly types: readonly ColumnType[];
  readonly planes: number;
}

/** `wanted` are ascending indexes into `flatten(rowType)`. */
export function project(rowType: RowType, wanted: readonly number[], rules: ReadRules = {}): Projection {
  const allLeaves = flatten(rowType);
  const leaves = wanted.map((index) => allLeaves[index]);
  const types = [...leaves.map((leaf) => leaf.type), plain('int32')];
  const timeLeaves = rules.timeColumns?.map((index) => allLeaves[index]);
  return projectLeaves(rowType, leaves, types, (path) => path.join('.'), rules, timeLeaves);
}

function projectEntry(type: CollectionType, owner: string, rules: ReadRules): Projection {
  return projectLeaves(
    declaredEntryType(type),
    flatten(entryType(type)),
    cellLayoutOf(type).types,
    (path) => [`${owner}[${path[0] === 'key' ? 'key' : ''}]`, ...path.slice(1)].join('.'),
    rules,
  );
}

function projectLeaves(
  rowType: RowType,
  leaves: readonly Leaf[],
  types: readonly ColumnType[],
  describe: (path: readonly string[]) => string,
  rules: ReadRules,
  timeLeaves: readonly Leaf[] = [],
): Projection {
  const { firstPlanes, planes } = layoutOf(types);
  const fields: WantedField[] = [];
  let count = 0;

  function add(path: readonly string[], type: DataType): WantedField[] {
    const isWithin = (leaf: Leaf): boolean => path.every((name, depth) => leaf.path[depth] === name);
    const column = leaves.findIndex(isWithin);
    if (column < 0 && path.length > 0) return [];
    const index = count++;
    const isRow = type.kind === 'row';
    const children = isRow ? type.fields.flatMap((field) => add([...path, field.name], field.type)) : [];
    const words = isRow ? 0 : valueWords(type);
    const hasColumn = column >= 0 && leaves[column].path.length === path.length;
    const hasPresence = hasColumn && (isRow || types[column].nullable);
    const [min, max] = rangeOf(type);
    const isEventTime = timeLeaves.some(isWithin);
    fields[index] = {
      name: path.at(-1) ?? '',
      path: describe(path),
      type,
      index,
      end: count,
      children,
      plane: isRow ? NO_PLANE : firstPlanes[column],
      words,
      presencePlane: hasPresence ? firstPlanes[column] + words : NO_PLANE,
      min: newWords(min),
      max: newWords(max),
      entry: isCollection(type) ? projectEntry(type, describe(path), rules) : undefined,
      rules,
      isEventTime,
      doubtsUnit: type.kind === 'timestamp' && !rules.epoch && (isEventTime || rules.warn !== undefined),
    };
    return [fields[index]];
  }

  add([], rowType);
  return { fields, types, planes };
}

function rangeOf(type: DataType): [bigint, bigint] {
  switch (type.kind) {
    case 'int32':
      return [-(2n ** 31n), 2n ** 31n - 1n];
    case 'timestamp':
      return [BigInt(MIN_TIMESTAMP_MS), BigInt(MAX_TIMESTAMP_MS)];
    case 'decimal':
      return [1n - 10n ** BigInt(type.precision), 10n ** BigInt(type.precision) - 1n];
    default:
      return [-(2n ** 63n), 2n ** 63n - 1n];
  }
}
