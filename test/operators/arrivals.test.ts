import { expect, test } from 'vitest';
import { narrowTable, widenTables } from '../../src/compute/cpu/narrow.js';
import { tableFromRows } from '../../src/data/table-builder.js';
import { tableToRows } from '../../src/data/table.js';
import { plain } from '../../src/data/types.js';
import { stamped } from '../../src/operators/core/arrivals.js';
import { ARRIVAL, ARRIVED_AT, UNSTAMPED } from '../../src/operators/core/definition.js';

const columns = [
  { name: 'text', type: plain('string', true) },
  { name: ARRIVAL, type: plain('int64') },
  { name: ARRIVED_AT, type: plain('int64') },
];
const types = columns.map(({ type }) => type);
const [NONE, POSITION, CLOCK] = [BigInt(UNSTAMPED), 2n ** 32n - 1n, 2n ** 40n + 2n ** 31n];

test.each([
  ['a sender', [NONE, NONE], [POSITION, POSITION], [CLOCK, CLOCK]],
  ['a savepoint', [-7n, -300n], [-7n, -300n], [-7n, -300n]],
  ['a savepoint with some rows unstamped', [-7n, NONE], [-7n, POSITION], [-7n, CLOCK]],
])('the rows of %s get the stamps that they lack', (_, given, positions, clocks) => {
  const table = narrowTable(
    tableFromRows(
      types,
      given.map((stamp) => ['a', stamp, stamp]),
    ),
  );
  const arrival = { input: 0, table, position: Number(POSITION), clockMs: Number(CLOCK) + 0.5 };
  expect(tableToRows(widenTables([stamped(arrival, columns)]))).toEqual(
    given.map((_, row) => ['a', positions[row], clocks[row]]),
  );
  expect(tableToRows(widenTables([table]))).toEqual(given.map((stamp) => ['a', stamp, stamp]));
});
