import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import type { Side } from '../../src/compute/backend.js';
import { scoped } from '../../src/compute/scope.js';
import { plain } from '../../src/data/types.js';
import { BACKEND_KINDS, useBackends } from '../support/backends.js';
import * as model from './model.js';
import {
  anyColumn,
  anyFolds,
  anyShape,
  check,
  expectSameRows,
  randomBatch,
  randomIndexes,
  someColumns,
  takeRows,
  uploadRows,
  type Column,
} from './random-rows.js';

const backends = useBackends();

/** Few enough rows for a model that compares each with every row of another batch. */
const smallShape = anyShape.map((shape) => ({ ...shape, rows: shape.rows % 60 }));

function integersOf(pool: (number | null)[]): Column {
  return { type: plain('int32', pool.includes(null)), pool };
}

describe.each(BACKEND_KINDS)('the %s backend', (kind) => {
  it('projects and numbers', () =>
    check(
      fc.asyncProperty(
        anyColumn,
        someColumns,
        fc.array(fc.nat(), { maxLength: 3 }),
        anyShape,
        (first, others, picks, shape) =>
          scoped(async (own) => {
            const backend = backends[kind];
            const { rows, batch } = randomBatch(backend, [first, ...others], shape);
            const columns = picks.map((pick) => pick % batch.types.length);
            const projected = backend.project(own(batch), columns);
            const numbered = backend.number(projected);
            const expected = rows.map((row) => columns.map((column) => row[column]));
            expectSameRows(await takeRows(backend, projected), expected);
            expectSameRows(
              await takeRows(backend, numbered),
              expected.map((row, index) => [...row, index]),
            );
          }),
      ),
    ));

  it('searches sorted rows, which may be nullable where the others are not', () =>
    check(
      fc.asyncProperty(
        someColumns,
        smallShape,
        anyShape,
        fc.constantFrom<Side>('left', 'right'),
        (columns, shape, sortedShape, side) =>
          scoped(async (own) => {
            const backend = backends[kind];
            const nullable = columns.map(({ type, pool }) => ({
              type: { ...type, nullable: true },
              pool: [...pool.slice(1), null],
            }));
            const keys = columns.map((_, column) => ({ column }));
            const pairs = keys.map(({ column }) => [column + 1, column] as const);
            const probes = randomBatch(backend, [integersOf([7]), ...columns], shape);
            const others = randomBatch(backend, nullable, sortedShape);
            const found = backend.search(
              own(probes.batch),
              own(backend.sort(own(others.batch), keys)),
              pairs,
              side,
            );
            expectSameRows(
              await takeRows(backend, found),
              model.search(probes.rows, others.rows, pairs, side),
            );
          }),
      ),
    ));

  it('finds ranges in several sorted batches at once, with other columns for each end', () =>
    check(
      fc.asyncProperty(
        someColumns,
        fc.array(fc.tuple(smallShape, anyShape), { maxLength: 3 }),
        fc.nat(),
        (columns, shapes, pick) =>
          scoped(async (own) => {
            const backend = backends[kind];
            const order = columns.map((_, column) => ({ column }));
            const least = order.map(({ column }) => [column, column] as const);
            const greatest = least
              .slice(0, pick % (columns.length + 1))
              .map(([column]) => [columns.length + column, column] as const);
            const cases = shapes.map(([keyShape, shape]) => ({
              keys: randomBatch(backend, [...columns, ...columns], keyShape),
              stored: randomBatch(backend, columns, shape),
            }));
            const searches = cases.map(({ keys, stored }) => ({
              keys: own(keys.batch),
              sorted: own(backend.sort(own(stored.batch), order)),
            }));
            const found = await backend.searchRanges(searches, { least, greatest });
            const counts = (rows) => rows.map((row) => row.at(-1));
            expect(found.map(({ starts, ends }) => [[...starts], [...ends]])).toEqual(
              cases.map(({ keys, stored }) => [
                counts(model.search(keys.rows, stored.rows, least, 'left')),
                counts(model.search(keys.rows, stored.rows, greatest, 'right')),
              ]),
            );
          }),
      ),
    ));

  it.each([255, 256, 510])('finds ranges by keys of %i columns', (width) =>
    scoped(async (own) => {
      const backend = backends[kind];
      const types = Array.from({ length: width }, () => plain('int32'));
      const endingIn = (lasts: number[]) =>
        own(
          uploadRows(
            backend,
            types,
            lasts.map((last) => [...Array(width - 1).fill(7), last]),
          ),
        );
      const pairs = types.map((_, column) => [column, column] as const);
      const search = { keys: endingIn([2, 3, 0]), sorted: endingIn([1, 2, 2, 4]) };
      const [{ starts, ends }] = await backend.searchRanges([search], { least: pairs, greatest: pairs });
      expect([[...starts], [...ends]]).toEqual([
        [1, 3, 0],
        [3, 3, 0],
      ]);
    }),
  );

  it('joins whole batches and selected rows of others, in their order', () =>
    check(
      fc.asyncProperty(
        someColumns,
        fc.array(fc.tuple(anyShape, fc.option(fc.nat(40))), { minLength: 1, maxLength: 4 }),
        (columns, shapes) =>
          scoped(async (own) => {
            const backend = backends[kind];
            const cases = shapes.map(([shape, count]) => {
              const { rows, batch } = randomBatch(backend, columns, shape);
              own(batch);
              if (count === null) return { part: batch, rows };
              const next = randomIndexes(shape.seed);
              const numbers = Uint32Array.from({ length: rows.length && count }, () => next(rows.length));
              return { part: { batch, numbers }, rows: [...numbers].map((row) => rows[row]) };
            });
            expectSameRows(
              await takeRows(backend, await backend.concat(cases.map(({ part }) => part))),
              cases.flatMap(({ rows }) => rows),
            );
          }),
      ),
    ));

  it('keeps the rows that have a key or that have none, whichever side may be null', () =>
    check(
      fc.asyncProperty(someColumns, anyShape, anyShape, fc.boolean(), (columns, shape, keyShape, isSwapped) =>
        scoped(async (own) => {
          const backend = backends[kind];
          const nullable = columns.map(({ type, pool }) => ({
            type: { ...type, nullable: true },
            pool: [...pool.slice(1), null],
          }));
          const [rowColumns, keyColumns] = isSwapped ? [nullable, columns] : [columns, nullable];
          const all = randomBatch(backend, [integersOf([7, 8]), ...rowColumns], shape);
          const keys = randomBatch(backend, keyColumns, keyShape);
          [all.batch, keys.batch].forEach(own);
          const pairs = columns.map((_, column) => [column + 1, column] as const);
          const textOf = (row: model.Row) => JSON.stringify(row.map(model.spell));
          const known = new Set(keys.rows.map(textOf));
          for (const type of ['semi', 'anti'] as const) {
            expectSameRows(
              await takeRows(backend, await backend.semiJoin(all.batch, keys.batch, pairs, type)),
              all.rows.filter((row) => known.has(textOf(row.slice(1))) === (type === 'semi')),
            );
          }
        }),
      ),
    ));

  it('looks up rows, and gives nulls for a null index', () =>
    check(
      fc.asyncProperty(
        someColumns,
        someColumns,
        anyShape,
        anyShape,
        fc.boolean(),
        async (columns, fromColumns, shape, fromShape, hasNulls) => {
          const backend = backends[kind];
          const strings: Column = { type: plain('string'), pool: ['', 'a', 'bcdef'] };
          const from = randomBatch(backend, [...fromColumns, strings], fromShape);
          const indexes = from.rows.map((_, row) => (hasNulls && row % 3 === 0 ? null : row));
          const { rows, batch } = randomBatch(
            backend,
            [integersOf(indexes.length > 0 ? indexes : [null]), ...columns],
            shape,
          );
          const looking = backend.lookup(batch, 0, from.batch);
          const nulls = from.batch.types.map(() => null);
          batch.release();
          from.batch.release();
          const expected = rows.map((row) => [
            ...row,
            ...(row[0] === null ? nulls : from.rows[Number(row[0])]),
          ]);
          expectSameRows(await takeRows(backend, await looking), expected);
        },
      ),
    ));

  it('does not copy a large heap to look up a few rows', () =>
    scoped(async (own) => {
      const backend = backends[kind];
      const from = own(uploadRows(backend, [plain('string')], [['x'.repeat(100_000)], ['found']]));
      const batch = own(uploadRows(backend, [plain('int32'), plain('string')], [[1, 'mine']]));
      const found = await backend.lookup(batch, 0, from);
      expect(found.bytes).toBeLessThan(100);
      expect(await takeRows(backend, found)).toEqual([[1, 'mine', 'found']]);
    }));

  it('reduces ranges', () =>
    check(
      fc.asyncProperty(anyFolds, anyShape, async (folds, shape) => {
        const backend = backends[kind];
        const reducers = folds.map(({ reducer }) => reducer);
        const values = randomBatch(
          backend,
          folds.map(({ column }) => column),
          shape,
        );
        const next = randomIndexes(shape.seed);
        const ranges = Array.from({ length: Math.min(shape.rows, 12) }, (_, index) => {
          const start = index < 2 ? 0 : next(shape.rows);
          const longest = shape.rows - start;
          return [
            start,
            start + (index === 0 ? longest : 1 + next(index % 2 ? longest : Math.min(longest, 4))),
          ];
        });
        const batch = uploadRows(
          backend,
          [plain('int32'), plain('int32'), plain('string')],
          ranges.map((range) => [...range, 'mine']),
        );
        const reducing = backend.reduceRanges(batch, 0, 1, values.batch, reducers);
        batch.release();
        values.batch.release();
        const expected = ranges.map((range) => [
          ...range,
          'mine',
          ...model.reduce(values.rows.slice(...range), reducers),
        ]);
        expectSameRows(await takeRows(backend, await reducing), expected);
      }),
    ));

  it('sums a range of floats unharmed by those outside it', () =>
    scoped(async (own) => {
      const backend = backends[kind];
      const floats = [1e300, NaN, Infinity, ...Array<number>(100).fill(0.25), -0];
      const values = own(
        uploadRows(
          backend,
          [plain('float64')],
          floats.map((value) => [value]),
        ),
      );
      const ranges = own(
        uploadRows(
          backend,
          [plain('int32'), plain('int32')],
          [
            [3, 104],
            [2, 104],
            [0, 104],
            [103, 104],
          ],
        ),
      );
      const sums = await takeRows(backend, await backend.reduceRanges(ranges, 0, 1, values, ['sum']));
      expect(sums.map(([, , sum]) => sum)).toEqual([25, Infinity, NaN, -0]);
    }));
});
