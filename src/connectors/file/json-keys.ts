import { valueAt, type PackedValues } from '../../data/records.js';
import { isCollection, type DataType, type RowType } from '../../data/types.js';
import { looseName, matchNames } from '../../formats/csv/columns.js';
import type { ReadType, Warn } from '../../formats/read-rules.js';
import { unreadable } from './file-error.js';
import { UNWRAP_REMEDY } from './json-cutter.js';

const SAMPLED_RECORDS = 100;

type JsonObject = Readonly<Record<string, unknown>>;

function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function sampleOf(values: PackedValues): unknown[] {
  return Array.from({ length: Math.min(values.count, SAMPLED_RECORDS) }, (_, index): unknown => {
    try {
      return JSON.parse(Buffer.from(valueAt(values, index) ?? []).toString());
    } catch {
      // The decoder says what is wrong with it.
      return undefined;
    }
  });
}

function keysOf(objects: readonly JsonObject[]): string[] {
  return [...new Set(objects.flatMap((object) => Object.keys(object)))];
}

/**
 * Gives one key for `Order ID`, `order_id` and `orderId`. Punctuation is kept unless it separates words: `_id`,
 * `@type`, `rate%`, `v1.1`.
 */
function looseKey(key: string): string {
  return key
    .normalize('NFC')
    .trim()
    .toLowerCase()
    .replace(/(?<=[\p{L}\p{M}])[-_.\s]+(?=[\p{L}\p{N}])|(?<=\p{N})[-_.\s]+(?=\p{L})/gu, '');
}

/** `values` are those that the sampled records have for the type. */
function withAliases(type: DataType, path: string, values: readonly unknown[], warn?: Warn): DataType {
  if (isCollection(type)) {
    const elements = values.flatMap((value): unknown[] =>
      value instanceof Object ? Object.values(value) : [],
    );
    return { ...type, element: withAliases(type.element, `${path}[]`, elements, warn) };
  }
  if (type.kind !== 'row') return type;
  const objects = values.filter(isObject);
  const names = type.fields.map(({ name }) => name);
  const looseNames = names.map(looseKey);
  const others = keysOf(objects).filter((key) => !names.includes(key));
  const looseOthers = others.map(looseKey);
  const fields = type.fields.map(({ name, type: declared }, at) => {
    const loose = looseNames[at];
    const isSole = looseNames.indexOf(loose) === looseNames.lastIndexOf(loose);
    const lacking = objects.filter((object) => !Object.hasOwn(object, name));
    const aliases = others.filter(
      (key, other) => isSole && looseOthers[other] === loose && lacking.some((it) => Object.hasOwn(it, key)),
    );
    const inner = path === '' ? name : `${path}.${name}`;
    for (const alias of aliases)
      warn?.(`The field "${inner}" is read from the key "${alias}" in records that have no key "${name}".`);
    const isAbsent = aliases.length === 0 && lacking.length === objects.length;
    const near = isAbsent ? others.find((key) => looseName(key) === looseName(name)) : undefined;
    if (near !== undefined)
      warn?.(
        `The field "${inner}" is not read from the key "${near}". To read that key, give a field its exact name.`,
      );
    const held = objects.flatMap((object) => [name, ...aliases].map((key) => object[key]));
    const read: ReadType = {
      ...withAliases(declared, inner, held, warn),
      ...(aliases.length > 0 && { aliases }),
    };
    return { name, type: read };
  });
  return { ...type, fields };
}

/**
 * The row type with an alias for each other way in which a file's first records spell a field's name.
 * It refuses records that are wrapped in one object, which would pass for a single row of nulls.
 */
export function rowTypeOfJsonFile(name: string, rowType: RowType, first: PackedValues, warn?: Warn): RowType {
  const objects = sampleOf(first).flat().filter(isObject);
  const matchesOf = (sample: readonly JsonObject[]): number =>
    matchNames(
      rowType.fields.map((field) => field.name),
      keysOf(sample),
    ).filter((places) => places.length > 0).length;
  const isWrapper = ([key, value]: [string, unknown]): boolean =>
    Array.isArray(value) &&
    !rowType.fields.some((field) => field.name === key) &&
    matchesOf(value.slice(0, SAMPLED_RECORDS).filter(isObject)) > matchesOf(objects);
  const wrapper = first.count === 1 ? Object.entries(objects.at(0) ?? {}).find(isWrapper) : undefined;
  if (wrapper) throw unreadable(name, `it is one object, not a list of records. ${UNWRAP_REMEDY}`);
  return withAliases(rowType, '', objects, warn) as RowType;
}
