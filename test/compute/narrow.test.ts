import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { narrowTable } from '../../src/compute/cpu/narrow.js';
import { tableFromRows } from '../../src/data/table-builder.js';
import { collection, plain } from '../../src/data/types.js';
import { MIN_GPU_NARROW_ROWS } from '../../src/gpu/primitives/narrow.js';
import { decodeNarrow, encodeNarrowBlock } from '../../src/state/block.js';
import { BACKEND_KINDS, useBackends } from '../support/backends.js';
import {
  anyShape,
  check,
  columnOf,
  expectSameRows,
  randomBatch,
  someColumns,
  takeRows,
  uploadRows,
} from './random-rows.js';

const backends = useBackends();
const encode = (table) => encodeNarrowBlock([table]);
const INT32 = plain('int32');

const closeIntegers = fc
  .tuple(fc.integer(), fc.constantFrom(1, 2 ** 8, 2 ** 16, 2 ** 24))
  .chain(([least, range]) =>
    columnOf(
      'int32',
      false,
      fc.nat(range).map((step) => (least + step) | 0),
    ),
  );
const columns = fc.tuple(closeIntegers, columnOf('string', true), someColumns).map((some) => some.flat());
const shapes = fc.array(
  fc.oneof(
    anyShape,
    anyShape.map((shape) => ({ ...shape, rows: shape.rows + MIN_GPU_NARROW_ROWS })),
  ),
  { minLength: 1, maxLength: 3 },
);

describe.each(BACKEND_KINDS)('the %s backend', (kind) => {
  it('narrows batches to the same bytes as the host, and joins them again', () =>
    check(
      fc.asyncProperty(columns, shapes, async (columns, shapes) => {
        const backend = backends[kind];
        const types = columns.map(({ type }) => type);
        const [all, tables] = [[], []];
        for (const shape of shapes) {
          const { rows, batch } = randomBatch(backend, columns, shape);
          const lending = backend.lendNarrow(batch, encode);
          batch.release();
          const block = await lending;
          expect(block.equals(encode(narrowTable(tableFromRows(types, rows))))).toBe(true);
          all.push(...rows);
          // At an odd byte, as in a broker's answer.
          tables.push(...decodeNarrow(Buffer.concat([Buffer.alloc(1), block]).subarray(1), types, 'It'));
        }
        expectSameRows(await takeRows(backend, backend.uploadNarrow(tables)), all);
      }),
    ));

  it.each([
    [5, 5, 0],
    [-1, 1, 1],
    [7, 262, 1],
    [7, 263, 2],
    [-65_536, -1, 2],
    [0, 65_536, 3],
    [2 ** 31 - 2 ** 24, 2 ** 31 - 1, 3],
    [0, 2 ** 24, 4],
    [-(2 ** 31), 2 ** 31 - 1, 4],
  ])('gives words from %i to %i a width of %i', async (least, greatest, width) => {
    const backend = backends[kind];
    const rows = Array.from({ length: MIN_GPU_NARROW_ROWS + 1 }, () => [least]).with(-1, [greatest]);
    const batch = uploadRows(backend, [INT32], rows);
    const tables = decodeNarrow(await backend.lendNarrow(batch, encode), [INT32], 'It');
    batch.release();
    expect(tables[0].planes[0].width).toBe(width);
    expectSameRows(await takeRows(backend, backend.uploadNarrow(tables)), rows);
  });

  it('keeps arrays and maps, in pieces of any size', async () => {
    const backend = backends[kind];
    const types = [collection('array', plain('string')), plain('string'), collection('map', INT32)];
    const rows = Array.from({ length: 3 * MIN_GPU_NARROW_ROWS }, (_, row) => [
      Array.from({ length: row % 3 }, () => `${row}`),
      'x'.repeat(row % 40),
      new Map([[`${row}`, row]]),
    ]);
    const batch = uploadRows(backend, types, rows);
    const tables = decodeNarrow(await backend.lendNarrow(batch, encode), types, 'It');
    batch.release();
    const first = narrowTable(tableFromRows(types, rows.slice(5, 6)));
    expect(await takeRows(backend, backend.uploadNarrow([first, ...tables]))).toEqual([rows[5], ...rows]);
  });
});
