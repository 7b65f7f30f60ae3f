import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CpuBackend } from '../../src/compute/cpu/backend.js';
import { tableFromRows } from '../../src/data/table-builder.js';
import { tableToRows } from '../../src/data/table.js';
import { plain } from '../../src/data/types.js';
import { cutIntoBlocks } from '../../src/runtime/dataflow/cut-blocks.js';
import { decodeBlock, encodeBlock } from '../../src/state/block.js';

const TYPES = [plain('int32'), plain('string', true), plain('int32'), plain('string')];
const HEADERS_BYTES = 16;
const HALF = 2 ** 30;
const backend = new CpuBackend();

async function cut(rows, layout) {
  const batch = backend.upload(tableFromRows(TYPES, rows));
  const blocks = await cutIntoBlocks(backend, batch, { partitions: 2, ...layout }).finally(() =>
    batch.release(),
  );
  return blocks.map((block) => ({ ...block, table: decodeBlock(block.bytes, TYPES, 'It') }));
}

const text = fc.string({ maxLength: 30, size: 'max' });
const row = fc.tuple(fc.nat(2 * HALF - 1), fc.option(text), fc.integer(), text);

test('blocks have every row in order, and fit the limit both narrow and wide', () =>
  fc.assert(
    fc.asyncProperty(fc.array(row, { size: 'large' }), fc.nat(600), async (rows, blockBytes) => {
      const blocks = await cut(rows, { blockBytes });
      for (const partition of [0, 1]) {
        expect(
          blocks.filter((it) => it.partition === partition).flatMap((it) => tableToRows(it.table)),
        ).toEqual(rows.filter(([hash]) => Math.floor(hash / HALF) === partition));
      }
      for (const { bytes, table } of blocks.filter((block) => block.rows > 1))
        expect(Math.max(bytes.length, encodeBlock(table).length)).toBeLessThanOrEqual(
          blockBytes + HEADERS_BYTES,
        );
    }),
    { seed: 1, numRuns: 60 },
  ));

test("a key's rows share a block if they fit one", () =>
  fc.assert(
    fc.asyncProperty(fc.uniqueArray(row, { selector: ([hash]) => hash, size: 'medium' }), async (rows) => {
      const blocks = await cut([...rows, ...rows], { blockBytes: 400, keepsKeysWhole: true });
      const keys = blocks.flatMap(({ table }) => [...new Set(tableToRows(table).map(([hash]) => hash))]);
      expect(keys).toHaveLength(rows.length);
    }),
    { seed: 1, numRuns: 60 },
  ));
