import { expect } from 'vitest';
import { scoped } from '../../src/compute/scope.js';
import { flatten } from '../../src/data/flatten.js';
import { valueAt } from '../../src/data/records.js';
import { tableFromRows } from '../../src/data/table-builder.js';
import { plain, type RowType, type Value } from '../../src/data/types.js';
import type { Encoder } from '../../src/formats/format.js';
import { FOR_HOST } from '../../src/gpu/records.js';
import type { TestBackends } from '../support/backends.js';
import { latin1 } from '../support/values.js';

export const LEFT = 'left to the host';

const typesOf = (rowType: RowType) => flatten(rowType).map(({ type }) => type);

/** The batch is a slice of a larger one, and has another column first. */
export function onGpu(backends: TestBackends, encoder: Encoder, rowType: RowType, rows: Value[][]) {
  const { context } = backends.gpu;
  const padded = [rows[0], ...rows, rows[0]].map((row) => [null, ...row]);
  const table = tableFromRows([plain('int64', true), ...typesOf(rowType)], padded);
  const count = rows.length;
  return scoped(async (own) => {
    const batch = own(own(backends.gpu.upload(table)).slice(1, 1 + count));
    const measured = encoder.onGpu!.encode(context, batch, 1, 0);
    own(measured.rows);
    const encoded = encoder.onGpu!.encode(context, batch, 1, await measured.neededBytes);
    const words = await context.read([
      { buffer: own(encoded.rows), firstWord: 0, words: encoded.rows.bytes / 4 },
    ]);
    const bytes = new Uint8Array(words.buffer, words.byteOffset, words.byteLength);
    const values = { count, bytes, starts: words, lengths: new Int32Array(words.subarray(count, 2 * count)) };
    return rows.map((_, row) => (values.lengths[row] === FOR_HOST ? LEFT : latin1(valueAt(values, row))));
  });
}

/** The GPU must leave just the rows that the host refuses. Returns how many those are. */
export async function expectAsOnHost(
  backends: TestBackends,
  encoder: Encoder,
  rowType: RowType,
  rows: Value[][],
) {
  const found = await onGpu(backends, encoder, rowType, rows);
  const { values, failures } = encoder(tableFromRows(typesOf(rowType), rows));
  const refused = new Set(failures.map(({ row }) => row));
  let index = 0;
  const expected = rows.map((_, row) => (refused.has(row) ? LEFT : latin1(valueAt(values, index++))));
  const first = expected.findIndex((line, row) => line !== found[row]);
  expect(found[first], `row ${first}`).toEqual(expected[first]);
  return refused.size;
}
