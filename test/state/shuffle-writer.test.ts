import { expect, test } from 'vitest';
import { tableFromRows } from '../../src/data/table-builder.js';
import { tableToRows } from '../../src/data/table.js';
import { plain } from '../../src/data/types.js';
import { ShuffleWriter } from '../../src/runtime/dataflow/shuffle-writer.js';
import { decodeBlock } from '../../src/state/block.js';
import { useBackends } from '../support/backends.js';

const backends = useBackends();
const TYPES = [plain('int32'), plain('int64')];

test.each([1, 5])('%i batches are folded and sent in two round trips', async (batches) => {
  const { gpu } = backends;
  const sent: unknown[] = [];
  const writer = new ShuffleWriter(
    gpu,
    { columns: TYPES.map((type, index) => ({ name: `${index}`, type })), reducers: ['sum'] },
    { partitions: 1, blockBytes: 1000 },
    1000,
    ({ bytes }) => sent.push(...tableToRows(decodeBlock(bytes, TYPES, 'It'))),
  );
  const batch = gpu.upload(
    tableFromRows(
      TYPES,
      [7, 7].map((key) => [key, 1n]),
    ),
  );
  const before = gpu.context.roundTrips;
  for (let count = 0; count < batches; count++) await writer.add(batch);
  batch.release();
  await writer.flush();
  expect(sent).toEqual([[7, BigInt(2 * batches)]]);
  expect(gpu.context.roundTrips - before).toBe(2);
});
