// What is read from records on the device, against the same from the host's.
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { scoped } from '../../../../src/compute/scope.js';
import { RecordIndex } from '../../../../src/connectors/kafka/records/read-records.js';
import { frameOf } from '../../../../src/formats/confluent/frame.js';
import { framesIn } from '../../../../src/formats/confluent/schema-ids.js';
import { json, t } from '../../../../src/index.js';
import type { FetchedRecords } from '../../../../src/ports/log.js';
import { intoBatches } from '../../../../src/runtime/dataflow/source/batching.js';
import { loadFacts } from '../../../../src/runtime/dataflow/source/load-facts.js';
import type { RecordFact } from '../../../../src/topology/plan.js';
import { takeRows } from '../../../compute/random-rows.js';
import { rowTypeOf } from '../../../formats/support.js';
import { useBackends } from '../../../support/backends.js';
import { anyRecord, compressedBatch, jsonRecords, type TestRecord } from './batches.js';
import { readResponse } from './support.js';

const backends = useBackends();
const FACTS: RecordFact[] = [
  ...(['topic', 'partition', 'offset', 'timestamp', 'key', 'keyBytes', 'headerBytes'] as const),
  ...(['processingTime', 'orderSource', 'isLive', 'isKeyText'] as const),
];

const chunkOf = (records: FetchedRecords, partition: number) => ({
  values: records,
  task: { partition, topic: `topic-${partition}`, watermarkMs: 0 },
  originAt: () => ({}),
  offsetAt: (at: number) => records.offsetAt(at),
  timestampAt: (at: number) => records.timestampAt(at),
  keyAt: (at: number) => records.keyAt(at),
  keys: () => records.keys(),
  headersAt: (at: number) => records.headersAt(at),
});

/** Runs `use` on each side. Gives the GPU's result, and how many batches the host had to walk for it. */
const onBothSides = <T>(partitions: TestRecord[][][], use: (records: FetchedRecords[]) => Promise<T>) =>
  scoped(async (own) => {
    const parts = partitions.map((lists) => ({
      batches: lists.map((records, at) => compressedBatch('lz4', 1000 * at, records)),
    }));
    const read = async (context?: typeof backends.gpu.context) =>
      use((await readResponse(context, own, parts)).map(({ records }) => records));
    const expected = await read();
    const walks = vi.spyOn(RecordIndex.prototype, 'add');
    const found = await read(backends.gpu.context);
    const hostWalks = walks.mock.calls.length;
    walks.mockRestore();
    expect(found).toEqual(expected);
    return { found, hostWalks };
  });

const factsOf = (facts: RecordFact[], warn?: () => void) => async (partitions: FetchedRecords[]) => {
  const { gpu } = backends;
  const rows = [];
  for (const chunks of intoBatches(partitions.map(chunkOf), { batchBytes: 1e6, batchRows: 70 } as never))
    rows.push(...(await takeRows(gpu, await loadFacts(gpu, { facts, index: 3, warn }, chunks, 1.8e12))));
  return rows;
};

test('offsets, times, keys and headers are read with no work on the host', async () => {
  const [first, second, third] = [1, 2, 3].map((seed) => fc.sample(anyRecord, { seed, numRuns: 50 }));
  const { found, hostWalks } = await onBothSides([[first, second], [third]], factsOf(FACTS));
  expect([found.length, hostWalks]).toEqual([150, 0]);
});

test.each([
  [
    'text',
    [
      ['b', 'é'],
      ['a', ''],
      ['b', 'last'],
    ],
    0,
  ],
  ['not text', [['a', '\xff']], 1],
  ['very many', Array.from({ length: 40 }, (_, at) => [`h${at}`, 'v']), 1],
])('headers that are %s make the same map', async (kind, pairs, walks) => {
  const headers = pairs.map((pair) =>
    pair.map((text) => Buffer.from(text, kind === 'text' ? 'utf8' : 'latin1')),
  );
  const records = [{ value: null }, { value: null, headers }] as TestRecord[];
  const warn = vi.fn();
  expect((await onBothSides([[records]], factsOf(['headers'], warn))).hostWalks).toBe(walks);
  const warning = [expect.stringContaining('headerBytes'), 'a'];
  expect(warn.mock.calls).toEqual(kind === 'not text' ? [warning, warning] : []);
});

test.each([
  [3, 0],
  [3000, 1],
])('%i schema ids are found', async (count, walks) => {
  const odd = [null, Buffer.of(0, 0, 0, 9), Buffer.from('{"a":1}'), Buffer.from(frameOf(2 ** 31))];
  const framed = Array.from({ length: 2 * count }, (_, at) => Buffer.from(frameOf((at % count) * 2039 * 7)));
  const records = [...odd, ...framed].map((value) => ({ value }));
  const { found, hostWalks } = await onBothSides([[records]], ([values]) => framesIn(backends.gpu, values));
  expect([found.ids.size, found.hasUnframed, hostWalks]).toEqual([count, true, walks]);
});

test('a bad record or a tombstone costs the host its own batch and no other', async () => {
  const Row = t.row({ id: t.int32, url: t.string });
  const decoder = json(Row).codec.decoder(backends.gpu, rowTypeOf(Row), [0, 1]);
  const lists = [jsonRecords(9), [{ value: Buffer.from('{') }, { value: null }], jsonRecords(9, 9)];
  const { found, hostWalks } = await onBothSides([lists, [jsonRecords(5)]], async (partitions) => {
    const { batch, rejections } = await decoder.decode(partitions);
    return { rows: await takeRows(backends.gpu, batch), rejections };
  });
  expect([found.rows.length, found.rejections.map(({ record }) => record), hostWalks]).toEqual([
    23,
    [9, 10],
    1,
  ]);
});
