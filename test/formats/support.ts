import fc from 'fast-check';
import { expect } from 'vitest';
import type { Backend } from '../../src/compute/backend.js';
import { flatten } from '../../src/data/flatten.js';
import { TOMBSTONE, valueAt, type PackedValues } from '../../src/data/records.js';
import type { RowShape, Type } from '../../src/data/schema.js';
import { tableFromRows } from '../../src/data/table-builder.js';
import { sliceTable, tableToRows } from '../../src/data/table.js';
import { isCollection, type DataType, type RowType, type Value } from '../../src/data/types.js';
import type { Rejection } from '../../src/formats/decoder.js';
import type { Codec } from '../../src/formats/format.js';
import type { Random } from '../support/random.js';
import { anyRow, flattenRow, type NestedRow } from '../support/arbitraries.js';
import type { TestBackends } from '../support/backends.js';

export type RecordValue = string | Uint8Array | null;

export interface Outcome {
  /** Each ends with the record's number. */
  readonly rows: Value[][];
  readonly rejections: readonly Rejection[];
  readonly hostDecoded: number;
}

/** Bytes that would complete a truncated record, for a decoder that read past its end. */
const FRAMING = Buffer.from('"}}\0\0');

export function rowTypeOf(row: Type<RowShape>): RowType {
  return row.definition as RowType;
}

export function allColumns(rowType: RowType): number[] {
  return flatten(rowType).map((_, column) => column);
}

/** Three chunks, one of them empty, with 0 to 4 bytes of framing before each value. */
export function chunksOf(records: readonly RecordValue[]): PackedValues[] {
  const split = Math.floor(records.length / 3);
  return [records.slice(0, split), [], records.slice(split)].map((values) => {
    const parts: Uint8Array[] = [];
    const starts = new Uint32Array(values.length);
    const lengths = new Int32Array(values.length);
    let offset = 0;
    values.forEach((value, index) => {
      const framing = FRAMING.subarray((index + 1) % 5, 5 - Number(index % 2 === 1));
      const bytes = Buffer.from(value ?? '');
      parts.push(framing, bytes);
      starts[index] = offset + framing.length;
      lengths[index] = value === null ? TOMBSTONE : bytes.length;
      offset += framing.length + bytes.length;
    });
    return { count: values.length, bytes: Buffer.concat(parts), starts, lengths };
  });
}

export async function decode(
  backend: Backend,
  codec: Codec,
  rowType: RowType,
  records: readonly RecordValue[],
  wanted = allColumns(rowType),
): Promise<Outcome> {
  const { batch, rejections, hostDecoded } = await codec
    .decoder(backend, rowType, wanted)
    .decode(chunksOf(records));
  const table = await backend.read(batch).finally(() => batch.release());
  const rows = tableToRows(table);
  // Equal values must have equal words and bytes: zeros under a null, one NaN, and one blob.
  const [found, canonical] = [table, tableFromRows(table.types, rows)].map((each) =>
    sliceTable(each, 0, each.rows),
  );
  expect(Buffer.compare(bytesOf(found.words), bytesOf(canonical.words))).toBe(0);
  expect(Buffer.compare(found.heap, canonical.heap)).toBe(0);
  return { rows, rejections, hostDecoded };
}

function bytesOf(words: Uint32Array): Uint8Array {
  return new Uint8Array(words.buffer, words.byteOffset, words.byteLength);
}

/** The GPU's outcome, once it is seen to equal the host's. */
export async function decodeOnBoth(
  backends: TestBackends,
  ...job: [codec: Codec, rowType: RowType, records: readonly RecordValue[], wanted?: number[]]
): Promise<Outcome> {
  const host = await decode(backends.cpu, ...job);
  const gpu = await decode(backends.gpu, ...job);
  expect(gpu.rejections).toEqual(host.rejections);
  expect(gpu.rows).toEqual(host.rows);
  return gpu;
}

/** By record: its first column's value, or the reason that it was refused. */
export function resultsOf({ rows, rejections }: Outcome): Value[] {
  const results: Value[] = [];
  for (const row of rows) results[row.at(-1) as number] = row[0];
  for (const { record, reason } of rejections) results[record] = `refused: ${reason}`;
  return results;
}

export function encode(codec: Codec, rowType: RowType, rows: readonly NestedRow[]) {
  const types = flatten(rowType).map((leaf) => leaf.type);
  const table = tableFromRows(
    types,
    rows.map((row) => flattenRow(rowType, row)),
  );
  const { values, failures } = codec.encoder(rowType)(table);
  const records = Array.from({ length: values.count }, (_, index) => Buffer.from(valueAt(values, index)!));
  return { records, failures };
}

export interface Case {
  readonly rowType: RowType;
  readonly wanted: number[];
  readonly rows: NestedRow[];
  readonly seed: number;
}

export function anyCase(rowTypes: fc.Arbitrary<RowType>, maxRows: number): fc.Arbitrary<Case> {
  return rowTypes.chain((rowType) =>
    fc.record({
      rowType: fc.constant(rowType),
      wanted: fc.oneof(fc.constant(allColumns(rowType)), fc.subarray(allColumns(rowType))),
      rows: fc.array(anyRow(rowType), { minLength: 1, maxLength: maxRows, size: 'max' }),
      seed: fc.nat(),
    }),
  );
}

/** What decoding the case's rows must give. */
export function expectedRows({ rowType, wanted, rows }: Case): Value[][] {
  return rows.map((row, record) => {
    const values = flattenRow(rowType, row);
    return [...wanted.map((column) => values[column]), record];
  });
}

/** How many of the rows have a value that `isRare`, or an entry in a collection of rows or of collections. */
export function countRare(
  { rowType, wanted }: Case,
  rows: readonly Value[][],
  isRare: (value: Value) => boolean = () => false,
): number {
  const leaves = flatten(rowType);
  const holdsRare = (type: DataType, value: Value): boolean => {
    if (!isCollection(type) || value === null) return isRare(value);
    const elements = [...(value as Value[] | Map<string, Value>).values()];
    const isDeep = type.element.kind === 'row' || isCollection(type.element);
    return elements.some((element) => isDeep || isRare(element));
  };
  return rows.filter((row) => wanted.some((leaf, column) => holdsRare(leaves[leaf].type, row[column])))
    .length;
}

/** The record cut at every length, and with bytes flipped, replaced, dropped and spliced. */
export function damaged(record: Buffer, telling: Uint8Array, random: Random): Buffer[] {
  const cuts = Array.from(record, (_, length) => record.subarray(0, length));
  const edits = Array.from({ length: 40 }, () => {
    const at = random(record.length + 1);
    const from = random(record.length + 1);
    const inserts = [
      [(record[at] ?? 0) ^ (1 << random(8))],
      [telling[random(telling.length)]],
      [telling[random(telling.length)], record[at] ?? 0],
      [],
      record.subarray(from, from + random(12)),
    ];
    return Buffer.concat([
      record.subarray(0, at),
      Buffer.from(inserts[random(inserts.length)]),
      record.subarray(at + 1),
    ]);
  });
  return [...cuts, ...edits];
}

/** Decodes each damaged record between two whole ones, and sees that those come through untouched. */
export async function decodeAmongNeighbours(
  backends: TestBackends,
  codec: Codec,
  testCase: Case,
  whole: Buffer,
  broken: readonly Buffer[],
): Promise<Outcome> {
  const records = [whole, ...broken.flatMap((record) => [record, whole])];
  const outcome = await decodeOnBoth(backends, codec, testCase.rowType, records, testCase.wanted);
  const neighbours = outcome.rows
    .filter((row) => (row.at(-1) as number) % 2 === 0)
    .map((row) => row.slice(0, -1));
  expect(neighbours).toEqual(Array(broken.length + 1).fill(expectedRows(testCase)[0].slice(0, -1)));
  return outcome;
}
