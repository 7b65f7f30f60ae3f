import { expect, test } from 'vitest';
import { scoped } from '../../src/compute/scope.js';
import { tableFromRows } from '../../src/data/table-builder.js';
import { tableToRows } from '../../src/data/table.js';
import { plain } from '../../src/data/types.js';
import { BACKEND_KINDS, useBackends } from '../support/backends.js';

const backends = useBackends();
const ROWS = ['a', '', 'ccc'].map((text, row) => [text, row, BigInt(-row)]);

test.each(BACKEND_KINDS)('%s lends the rows of any view', (kind) =>
  scoped(async (own) => {
    const backend = backends[kind];
    const whole = own(backend.upload(tableFromRows([plain('string'), plain('int32'), plain('int64')], ROWS)));
    const numbers = own(backend.project(whole, [1, 2]));
    const numberRows = ROWS.map((row) => row.slice(1));
    expect(await backend.lend(whole, tableToRows)).toEqual(ROWS);
    expect(await backend.lend(numbers, tableToRows)).toEqual(numberRows);
    expect(await backend.lend(own(backend.slice(numbers, 1, 3)), tableToRows)).toEqual(numberRows.slice(1));
    expect(await backend.lend(own(backend.slice(numbers, 0, 0)), tableToRows)).toEqual([]);
  }),
);
