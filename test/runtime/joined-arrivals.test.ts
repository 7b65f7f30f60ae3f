import { expect, test } from 'vitest';
import { tableFromRows } from '../../src/data/table-builder.js';
import { tableToRows } from '../../src/data/table.js';
import { plain } from '../../src/data/types.js';
import { stamp } from '../../src/operators/core/arrivals.js';
import { ARRIVAL, ARRIVED_AT, UNSTAMPED } from '../../src/operators/core/definition.js';
import { joinedArrivals } from '../../src/runtime/lane/joined-arrivals.js';
import { checkBlock, decodeBlock, encodeBlock } from '../../src/state/block.js';

const columns = [
  { name: 'text', type: plain('string', true) },
  { name: ARRIVAL, type: plain('int64') },
  { name: ARRIVED_AT, type: plain('int64') },
];
const types = columns.map(({ type }) => type);

function fetched(input: number, position: number, texts: (string | null)[]) {
  const rows = texts.map((text) => [text, BigInt(UNSTAMPED), BigInt(UNSTAMPED)]);
  // At an odd byte, as in a broker's answer.
  const bytes = Buffer.concat([Buffer.alloc(1), encodeBlock(tableFromRows(types, rows))]).subarray(1);
  return { ...checkBlock(bytes, types, 'It'), input, position, clockMs: 2 ** 40 + position };
}

test("an input's blocks share a run up to a size, and each row keeps its own block's arrival", () => {
  const blocks = [
    fetched(0, 1, ['a', null]),
    fetched(1, 2, ['other']),
    fetched(0, 3, [null, '', 'ccc']),
    fetched(0, 4, ['dd']),
  ];
  const arrivals = joinedArrivals(blocks, [types, types], blocks[0].bytes.length + blocks[2].bytes.length);
  for (const arrival of arrivals) stamp(arrival, columns);
  const row = (text: string | null, position: bigint) => [text, position, 2n ** 40n + position];
  const expected = [
    [row('a', 1n), row(null, 1n), row(null, 3n), row('', 3n), row('ccc', 3n)],
    [row('dd', 4n)],
    [row('other', 2n)],
  ];
  const runs = [...new Set(arrivals.map(({ table }) => table))];
  expect(runs.map((run) => tableToRows(decodeBlock(encodeBlock(run), types, 'It')))).toEqual(expected);
  // Nulls and empty strings still point at nothing.
  expect([...runs[0].words.subarray(0, 5)]).toEqual([0, 0, 0, 0, 1]);
});
