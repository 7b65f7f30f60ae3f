import fc from 'fast-check';
import { compressFrameSync, decompressFrameSync } from 'lz4-napi';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { scoped } from '../../../src/compute/scope.js';
import { partitionOfKey } from '../../../src/connectors/kafka/partitioner.js';
import { FramedBatch } from '../../../src/connectors/kafka/records/framed-batch.js';
import { gpuFramer } from '../../../src/connectors/kafka/records/gpu-framer.js';
import { Attribute, Field, HEADER_BYTES } from '../../../src/connectors/kafka/records/layout.js';
import { NO_PRODUCER, writeBatches } from '../../../src/connectors/kafka/records/write-batches.js';
import { flatten } from '../../../src/data/flatten.js';
import { tableFromRows } from '../../../src/data/table-builder.js';
import { MAX_TIMESTAMP_MS, plain, type Value } from '../../../src/data/types.js';
import { avro, confluentAvro, csv, file, json, kafka, t, text } from '../../../src/index.js';
import type { Message } from '../../../src/ports/log.js';
import { isFramed, recordCount, toMessages } from '../../../src/ports/records.js';
import { RecordOrigins } from '../../../src/runtime/dataflow/origins.js';
import { topicWrites } from '../../../src/runtime/dataflow/sink/destinations.js';
import { GpuSinkEncoder } from '../../../src/runtime/dataflow/sink/encode-on-gpu.js';
import { BATCHES_BEFORE_GPU, SinkWriter } from '../../../src/runtime/dataflow/sink/sink-writer.js';
import { MIN_GPU_ROWS } from '../../../src/runtime/dataflow/sizes.js';
import { explainPlan } from '../../../src/topology/explain.js';
import { rowTypeOf } from '../../formats/support.js';
import { planSql, table } from '../../sql/support.js';
import { anyString, anyValue } from '../../support/arbitraries.js';
import { useBackends } from '../../support/backends.js';
import { noise } from '../../support/noise.js';
import { planOf, runJob, runLogical } from '../../support/run-job.js';

const ROWS_BEFORE_GPU = BATCHES_BEFORE_GPU * MIN_GPU_ROWS;

const backends = useBackends();
const NOW_MS = Date.UTC(2026, 2, 1);
beforeEach(() => void vi.spyOn(Date, 'now').mockReturnValue(NOW_MS));
afterEach(() => void vi.restoreAllMocks());

const NULLABLE_TEXT = rowTypeOf(t.row({ v: t.string.nullable() }));
const HEADERS = rowTypeOf(t.row({ h: t.map(t.bytes.nullable()).nullable() })).fields[0].type;
const FORMATS = {
  json: json(),
  text: text(),
  framed: confluentAvro(),
  /** It refuses a null. */
  strict: avro({ schema: { type: 'record', name: 'Row', fields: [{ name: 'v', type: 'string' }] } }),
};
const TASKS = [7, 0, 3];

interface Row {
  value: string | null;
  key?: string | null;
  isLive?: boolean;
  headers?: Value;
  timeMs?: number | null;
}

interface Setup {
  value: keyof typeof FORMATS;
  key?: keyof typeof FORMATS;
  isUpdating?: boolean;
  hasHeaders?: boolean;
  hasTimestamp?: boolean;
  partitions: number;
  maxBatchBytes?: number;
  compression?: 'none' | 'lz4';
}

/** The rows come from three tasks, a third from each. */
function sinkOf(setup: Setup) {
  const { key, hasHeaders, hasTimestamp, partitions, maxBatchBytes, compression = 'none' } = setup;
  const encoding = (name: Setup['value']) => ({ codec: FORMATS[name].codec, rowType: NULLABLE_TEXT });
  const [{ type: textType }] = flatten(NULLABLE_TEXT);
  const ifAny = <T>(condition: unknown, ...items: T[]) => (condition ? items : []);
  const types = [
    textType,
    ...ifAny(key, textType, plain('boolean')),
    ...ifAny(hasHeaders, HEADERS),
    ...ifAny(hasTimestamp, plain('timestamp', true)),
    plain('int32'),
  ];
  const partitionCounts = new Map([['out', partitions]]);
  const writer = new SinkWriter({
    kind: 'sink',
    location: { kind: 'kafka', topic: 'out' },
    value: encoding(setup.value),
    key: key && encoding(key),
    isUpdating: key && setup.isUpdating,
    hasHeaders,
    hasTimestamp,
  });
  writer.useTopics({ framer: gpuFramer(() => ({ maxBatchBytes, compression })), partitionCounts });
  Object.assign(writer, { rowsFitForGpu: ROWS_BEFORE_GPU });

  return async (kind: 'cpu' | 'gpu', rows: Row[]) => {
    const third = Math.ceil(rows.length / TASKS.length);
    const origins = new RecordOrigins(
      TASKS.map((partition) => ({ values: { count: third }, task: { partition } })) as never,
    );
    origins.ofRecord = (record) => record as never;
    const cells = rows.map((row, index) => [
      row.value,
      ...ifAny<Value>(key, row.key ?? null, row.isLive ?? true),
      ...ifAny(hasHeaders, row.headers ?? null),
      ...ifAny(hasTimestamp, row.timeMs ?? null),
      index,
    ]);
    const reports: unknown[] = [];
    const badRecords = { report: (reason, culprit, options) => reports.push([culprit(), reason, options]) };
    const backend = backends[kind];
    const outputs = await scoped((own) =>
      writer.encode(
        backend,
        own(backend.upload(tableFromRows(types as never, cells))),
        origins,
        badRecords as never,
      ),
    );
    return { writes: topicWrites(outputs, partitionCounts), reports };
  };
}

const batchesOf = (records) =>
  writeBatches([records], { ...NO_PRODUCER, topic: 'out', timeMs: NOW_MS, maxBatchBytes: 1 << 30 }).batches;

/** Each batch of the GPU's must be, byte for byte, what the host makes of the partition's next records. */
async function expectAsOnHost(setup: Setup, rows: Row[]) {
  const encode = sinkOf(setup);
  const expected = await encode('cpu', rows);
  const { writes, reports } = await encode('gpu', rows);
  expect(reports).toEqual(expected.reports);
  // The host puts a batch's keyed records before the others. Each value begins with its row's number.
  const rowOf = ({ value }: Message) =>
    Number(/#(\d+)/.exec(Buffer.from(value ?? []).toString('latin1'))?.[1]);
  const isMixed = setup.key === 'text' && !setup.isUpdating && rows.some(({ key }) => key === null);
  const queues = Array.from({ length: setup.partitions }, (): Message[] => []);
  for (const { partition, records } of expected.writes) queues[partition].push(...toMessages(records));
  if (isMixed) for (const queue of queues) queue.sort((a, b) => rowOf(a) - rowOf(b));
  const sizes = writes.map(({ partition, records }) => {
    const count = recordCount(records);
    const [[found], [wanted]] = [batchesOf(records), batchesOf(queues[partition].splice(0, count))];
    expect(found.equals(wanted)).toBe(true);
    return count === 1 ? 0 : found.length;
  });
  expect(queues.flat()).toEqual([]);
  return {
    framed: writes.filter(({ records }) => isFramed(records)).length,
    writes,
    reports,
    largest: Math.max(0, ...sizes),
  };
}

const manyRows = (rowAt: (index: number) => Row, length = MIN_GPU_ROWS) =>
  Array.from({ length }, (_, index) => rowAt(index));

describe('the GPU partitions and frames as the host does', () => {
  it('any keys, values, headers, times, deletions and bad rows', async () => {
    const format = fc.constantFrom(...(Object.keys(FORMATS) as Setup['value'][]));
    const setups = fc.record({
      value: format,
      key: fc.option(format, { nil: undefined }),
      isUpdating: fc.boolean(),
      hasHeaders: fc.boolean(),
      hasTimestamp: fc.boolean(),
      partitions: fc.constantFrom(1, 2, 7, 255, 256, 1000),
      maxBatchBytes: fc.constantFrom(500, 20_000, 1 << 20),
    });
    const row = fc.record({
      value: fc.option(
        fc.oneof(
          anyString,
          fc.constantFrom(50, 60, 70, 8190).map((size) => 'v'.repeat(size)),
        ),
      ),
      key: fc.option(anyString),
      isLive: fc.constantFrom(true, true, false),
      headers: anyValue(HEADERS),
      timeMs: fc.option(
        fc.oneof(fc.integer({ min: -10, max: 200 }), fc.integer({ min: 0, max: MAX_TIMESTAMP_MS })),
      ),
    });
    const seen = { framed: 0, reports: 0 };
    const property = fc.asyncProperty(
      setups,
      fc.array(row, { minLength: 5, maxLength: 40 }),
      async (setup, kinds) => {
        // Records with no value cannot be put back in order where some have no key.
        const needsValues = setup.key === 'text' && !setup.isUpdating;
        const rows = manyRows((index) => {
          const kind = kinds[(index * index + (index >> 3)) % kinds.length];
          const value = kind.value === null && !needsValues ? null : `#${index}.${kind.value}`;
          return { ...kind, value, isLive: kind.isLive || needsValues };
        });
        const { framed, writes, reports, largest } = await expectAsOnHost(setup, rows);
        expect([framed, largest <= setup.maxBatchBytes]).toEqual([writes.length, true]);
        seen.framed += framed;
        seen.reports += reports.length;
      },
    );
    await fc.assert(property, { seed: 1, numRuns: Number(process.env.FUZZ_RUNS ?? 30), endOnFailure: true });
    expect(Math.min(seen.framed, seen.reports)).toBeGreaterThan(500);
  });

  it('the shortest records, and offsets of three bytes', async () => {
    const rows = manyRows((index) => ({ value: index % 5 === 0 ? null : 'x'.repeat(index % 4) }), 30_000);
    expect((await expectAsOnHost({ value: 'text', partitions: 1 }, rows)).framed).toBe(1);
  });

  it('more batches than it expects', async () => {
    const rows = manyRows((index) => ({ value: `${index}`.repeat(30) }), 2000);
    expect((await expectAsOnHost({ value: 'json', partitions: 2, maxBatchBytes: 200 }, rows)).framed).toBe(
      2000,
    );
  });

  it('more than fits a buffer', async () => {
    vi.spyOn(backends.gpu.context, 'maxBufferBytes', 'get').mockReturnValue(1 << 20);
    const rows = manyRows((index) => ({ value: `${index}`.padEnd(250, '\0'), key: `${index % 3}` }));
    const { framed, writes } = await expectAsOnHost({ value: 'json', key: 'json', partitions: 1 }, rows);
    expect([framed, framed > 2]).toEqual([writes.length, true]);
  });

  it.each<[string, Row]>([
    ['value', { value: 'x'.repeat(300_000), key: '1' }],
    ['key', { value: 'x', key: 'x'.repeat(300_000) }],
    ['header', { value: 'x', key: '1', headers: new Map([['h', Buffer.alloc(300_000)]]) }],
  ])('a batch with a very long %s goes to the host, and its bad rows are reported once', async (_, long) => {
    const rows = manyRows((index) =>
      index === 500 ? long : { value: index === 9 ? null : `${index}`, key: '1' },
    );
    const { framed, reports } = await expectAsOnHost(
      { value: 'strict', key: 'text', hasHeaders: true, partitions: 3 },
      rows,
    );
    expect([framed, reports.length]).toEqual([0, 1]);
  });
});

describe('a batch that the GPU compressed', () => {
  const SETUP = {
    value: 'text',
    key: 'json',
    hasTimestamp: true,
    partitions: 2,
    compression: 'lz4',
  } as const;
  const LZ4 = 3;
  const codecOf = (batch: Buffer) => batch.readInt16BE(Field.ATTRIBUTES) & Attribute.CODEC;
  const rowsOf = (valueAt: (index: number) => string) =>
    manyRows((index) => ({ value: valueAt(index), key: `${index % 50}`, timeMs: 5000 - index }));
  const recordsOf = async (compression: Setup['compression'], rows: Row[]) =>
    (await sinkOf({ ...SETUP, compression })('gpu', rows)).writes.map(({ records }) => records);
  const long = rowsOf((index) => `${index}`.repeat(400));

  it('has the same header and records', async () => {
    const plainBatches = (await recordsOf('none', long)).flatMap((records) => batchesOf(records));
    const batches = (await recordsOf('lz4', long)).flatMap((records) => batchesOf(records));
    const header = (batch: Buffer) => batch.toString('hex', Field.LAST_OFFSET_DELTA, HEADER_BYTES);
    expect(batches.map((batch) => [codecOf(batch), header(batch)])).toEqual(
      plainBatches.map((batch) => [LZ4, header(batch)]),
    );
    const inflated = Buffer.concat(batches.map((batch) => decompressFrameSync(batch.subarray(HEADER_BYTES))));
    expect(inflated.equals(Buffer.concat(plainBatches.map((batch) => batch.subarray(HEADER_BYTES))))).toBe(
      true,
    );
  });

  it('is cut again for a topic whose limit is lower than was known', async () => {
    const options = { ...NO_PRODUCER, topic: 'out', timeMs: NOW_MS, maxBatchBytes: 50_000 };
    const onHost = (await sinkOf(SETUP)('cpu', long)).writes.filter(({ partition }) => partition === 0);
    const onGpu = (await sinkOf(SETUP)('gpu', long)).writes.filter(({ partition }) => partition === 0);
    const [expected, found] = [onHost, onGpu].map(
      (writes) =>
        writeBatches(
          writes.map(({ records }) => records),
          options,
        ).batches,
    );
    expect([found.length > 5, Buffer.concat(found).equals(Buffer.concat(expected))]).toEqual([true, true]);
  });
});

it('a framed batch that did not shrink is sent plain', () => {
  const [batch] = batchesOf([{ value: noise(1000) }]);
  const records = batch.subarray(HEADER_BYTES);
  const facts = { count: 1, recordBytes: records.length, times: undefined };
  expect(batchesOf(new FramedBatch(facts, 'lz4', compressFrameSync(records)))).toEqual([batch]);
});

it("a key goes where Kafka's Java client puts it", async () => {
  // From the tests of Kafka's own murmur2.
  const hashes = {
    '21': -973932308,
    foobar: -790332482,
    'a-little-bit-long-string': -985981536,
    abc: 479470107,
  };
  const encode = sinkOf({ value: 'text', key: 'text', partitions: 1000 });
  for (const [key, hash] of Object.entries(hashes)) {
    const { writes } = await encode(
      'gpu',
      manyRows(() => ({ value: '', key })),
    );
    const partition = (hash & 0x7fffffff) % 1000;
    expect([...writes.map((write) => write.partition), partitionOfKey(Buffer.from(key), 1000)]).toEqual([
      partition,
      partition,
    ]);
  }
});

it('a batch like the last takes two round trips', async () => {
  const encode = sinkOf({
    value: 'json',
    key: 'framed',
    hasHeaders: true,
    hasTimestamp: true,
    partitions: 8,
  });
  const rows = manyRows((index) => ({ value: `${index}`, key: `${index}`, timeMs: index }));
  await encode('gpu', rows);
  const before = backends.gpu.context.roundTrips;
  await encode('gpu', [...rows, ...rows]);
  expect(backends.gpu.context.roundTrips - before).toBe(2);
});

it.each([
  ['GPU   encode json (small batches on the host)', kafka('out'), {}],
  ['GPU   partition and frame the records', kafka('out', avro()), { key: ['v'] }],
  ['GPU   encode json (small batches on the host)', file('out.jsonl'), {}],
  ['host  encode csv', kafka('out', csv()), {}],
  ['host  encode json', kafka('out'), { key: ['v'], keyFormat: csv() }],
])('explain says "%s" (%#)', (line, sink, options) => {
  const plan = planOf((env) => env.from(kafka('in', json(t.row({ v: t.float64 })))).to(sink, options));
  expect(explainPlan(plan)).toContain(line);
});

describe('a job with no framer', () => {
  const chunkRecords = ROWS_BEFORE_GPU / 2;
  /** Two partitions: a round for the host, one for the GPU, and a small one. */
  const partitionsOf = (recordAt: (index: number) => object) =>
    [0, 1].map((partition) =>
      Array.from({ length: 2 * chunkRecords + MIN_GPU_ROWS / 4 }, (_, index) =>
        JSON.stringify(recordAt(2 * index + partition)),
      ),
    );

  it('in SQL writes the same on either backend, and only its later large batches on the GPU', async () => {
    const encodes = vi.spyOn(GpuSinkEncoder.prototype, 'encode');
    const plan = planSql(`
      ${table('bids', 'id BIGINT, ts TIMESTAMP(3), note STRING')}
      ${table('results', 'euros DECIMAL(23, 3), ts TIMESTAMP(3), `day` DATE, note STRING')}
      INSERT INTO results SELECT id * 0.908, ts, CAST(ts AS DATE), note FROM bids`);
    const input = partitionsOf((id) => ({ id, ts: 1_234_567 * id, note: id % 7 === 0 ? null : `"${id}"` }));
    const [onCpu, found] = [
      await runLogical(backends.cpu, plan, input, { chunkRecords }),
      await runLogical(backends.gpu, plan, input, { chunkRecords }),
    ];
    expect(found.bytes('topic results').join('\n') === onCpu.bytes('topic results').join('\n')).toBe(true);
    expect(found.counters.recordsOut).toBe(input.flat().length);
    expect(encodes).toHaveBeenCalledTimes(1);
  });

  it('writes a batch with a very long row too', async () => {
    const input = partitionsOf((id) => ({ v: id === ROWS_BEFORE_GPU + 5 ? 'x'.repeat(300_000) : `${id}` }));
    const job = (env) => env.from(kafka('in', json(t.row({ v: t.string })))).to(kafka('out'));
    const { bytes } = await runJob(backends.gpu, job, input, { chunkRecords });
    expect(bytes('topic out').map(String).sort().join() === input.flat().sort().join()).toBe(true);
  });
});
