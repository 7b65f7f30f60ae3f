// The GPU's inflaters and record walk against the host's.
import fc from 'fast-check';
import { compressFrameSync } from 'lz4-napi';
import { describe, expect, test } from 'vitest';
import { scoped } from '../../../../src/compute/scope.js';
import { DeviceResponse } from '../../../../src/connectors/kafka/records/device-response.js';
import { Attribute, Field } from '../../../../src/connectors/kafka/records/layout.js';
import { xxhash32 } from '../../../../src/connectors/kafka/compression/xxhash32.js';
import { GpuValues } from '../../../../src/gpu/values.js';
import { useBackends } from '../../../support/backends.js';
import { expectFailure } from '../../connector-support.js';
import {
  anyRecord,
  batchOf,
  compressedBatch,
  FRAMINGS,
  jsonRecords,
  recordBytes,
  type FramingName,
} from './batches.js';
import { readResponse, rowsOnDevice, rowsOnHost, type Part } from './support.js';

const RUNS = Number(process.env.FUZZ_RUNS ?? 1);
const NAMES = Object.keys(FRAMINGS) as FramingName[];
const backends = useBackends();

/** Every part must be read by the GPU. Gives each one's count and next offset. */
const expectSameRecords = (parts: Part[], budgetBytes?: number) =>
  scoped(async (own) => {
    const { context } = backends.gpu;
    const found = await readResponse(context, own, parts, budgetBytes);
    const expected = await readResponse(undefined, own, parts);
    for (const [at, { records }] of found.entries()) {
      const rows = rowsOnHost(expected[at].records).slice(0, budgetBytes && records.count);
      expect(await rowsOnDevice(context, records)).toEqual(rows);
      expect(rowsOnHost(records)).toEqual(rows);
    }
    if (!budgetBytes) expect(found.map((it) => it.nextOffset)).toEqual(expected.map((it) => it.nextOffset));
    return found.map(({ records, nextOffset }) => [records.count, nextOffset]);
  });

test.each(NAMES)('%s gives the records that the host reads', async (name) => {
  const lists = fc.sample(fc.array(anyRecord, { minLength: 1, maxLength: 30, size: 'max' }), {
    seed: 1,
    numRuns: 12 * RUNS,
  });
  // The long one takes several blocks in every codec.
  const batches = [jsonRecords(1), jsonRecords(120), jsonRecords(2400), ...lists].map((records, at) =>
    compressedBatch(name, 2 ** 32 - 5 + 10_000 * at, records),
  );
  await expectSameRecords([{ batches: batches.slice(0, 5) }, { batches: batches.slice(5) }]);
});

test('codecs mix, reading begins inside a batch, and a cut batch is left', async () => {
  const batches = NAMES.map((name, at) =>
    compressedBatch(name, 100 * at, jsonRecords(100, 100 * at), at % 2 ? Attribute.LOG_APPEND_TIME : 0),
  );
  const cut = [...batches.slice(8, 11), batches[11].subarray(0, 200)];
  expect(
    await expectSameRecords([
      { batches, offset: 99 },
      { batches: cut, offset: 840 },
    ]),
  ).toEqual([
    [1201, 1300],
    [260, 1100],
  ]);
});

test('aborted batches and markers are passed over', async () => {
  const { TRANSACTIONAL, CONTROL } = Attribute;
  const abortMarker = [{ key: Buffer.alloc(4), value: Buffer.alloc(6) }];
  const batches = [
    compressedBatch('lz4', 0, jsonRecords(3)),
    compressedBatch('lz4', 3, jsonRecords(4), TRANSACTIONAL),
    compressedBatch('none', 7, abortMarker, TRANSACTIONAL | CONTROL),
    compressedBatch('lz4', 8, jsonRecords(2), TRANSACTIONAL),
  ];
  expect(await expectSameRecords([{ batches, aborted: [{ producerId: 0, firstOffset: 3 }] }])).toEqual([
    [5, 10],
  ]);
});

test('batches beyond the budget are left for the next fetch', async () => {
  const batches = [0, 100, 200].map((first) => compressedBatch('lz4', first, jsonRecords(100)));
  expect(await expectSameRecords([{ batches }], 8000)).toEqual([[200, 200]]);
});

test("a match in linked lz4 blocks reaches into the block before, and in others' does not", async () => {
  const content = recordBytes([{ value: Buffer.from('abcdefgh-abcdefgh') }]);
  const repeatAt = content.lastIndexOf('abcdefgh');
  const block = (bytes: Buffer, flag = 0) => [Buffer.from(Uint32Array.of(flag + bytes.length).buffer), bytes];
  const batchWith = (flags: number) => {
    const descriptor = Buffer.of(flags, 0x40);
    const frame = Buffer.concat([
      Buffer.from('04224d18', 'hex'),
      descriptor,
      Buffer.of(xxhash32(descriptor) >>> 8),
      ...block(content.subarray(0, repeatAt), 2 ** 31),
      ...block(Buffer.of(0x04, 9, 0, 0x10, content.at(-1)!)),
      Buffer.alloc(4),
    ]);
    return [{ batches: [batchOf(0, 1, frame, 3)] }];
  };
  await expectSameRecords(batchWith(0x40));
  const reading = scoped((own) => readResponse(backends.gpu.context, own, batchWith(0x60)));
  await expectFailure(reading, 'CORRUPT_DATA', 'lz4');
});

test('a rare framing or a very large block goes to the host, without its neighbours', () =>
  scoped(async (own) => {
    const withBlockChecksums = compressFrameSync(recordBytes(jsonRecords(5)), { blockChecksums: true });
    const parts = [
      batchOf(0, 5, withBlockChecksums, 3),
      compressedBatch('snappy', 0, jsonRecords(5000)),
      compressedBatch('zstd with no size', 0, jsonRecords(5000)),
      compressedBatch('lz4', 0, jsonRecords(5)),
    ].map((batch) => ({ batches: [batch] }));
    const read = await readResponse(backends.gpu.context, own, parts);
    expect(read.map(({ records }) => [records.count, records instanceof GpuValues])).toEqual([
      [5, false],
      [5000, false],
      [5000, false],
      [5, true],
    ]);
  }));

test.each(['none', 'lz4'] as const)('a wrong CRC in %s is named as the host names it', async (name) => {
  const batches = [0, 9].map((first) => compressedBatch(name, first, jsonRecords(9)));
  batches[1][Field.MAX_TIME] ^= 1;
  const reading = scoped((own) => readResponse(backends.gpu.context, own, [{ batches }]));
  await expectFailure(reading, 'CORRUPT_DATA', 'offset 9', 'checksum does not match');
});

describe('with damage under a right CRC', () => {
  /** Unlike a fetch, it does not stop at the first part that the host refuses. */
  const readEach = (batches: Buffer[]) =>
    scoped(async (own) => {
      const { context } = backends.gpu;
      const response = Buffer.alloc(batches.reduce((sum, { length }) => sum + length, 0));
      let end = 0;
      const parts = batches.map((batch, partition) => ({
        from: { topic: 't', partition, offset: 0 },
        aborted: [],
        batches: response.subarray(end, (end += batch.copy(response, end))),
      }));
      const reading = new DeviceResponse(parts);
      await reading.read(context, own, own(context.upload(response)), {
        budgetBytes: Infinity,
        maxBatchBytes: 1e5,
      });
      const taken = parts.map((part) =>
        reading.recordsOf(
          part.from,
          () => part.batches,
          (size) => Buffer.alloc(size),
        ),
      );
      return Promise.all(taken.map((read) => read && rowsOnDevice(context, read.records)));
    });

  test.each(NAMES)('%s accepts only what the host reads alike', async (name) => {
    const [codecId, compress] = FRAMINGS[name];
    const samples = [jsonRecords(3), jsonRecords(40), fc.sample(anyRecord, { seed: 2, numRuns: 4 })].map(
      (records) => ({ count: records.length, whole: compress(recordBytes(records)) }),
    );
    const edit = fc.tuple(
      fc.oneof(fc.nat(80), fc.nat()),
      fc.oneof(fc.constantFrom(1, 2, 4, 8, 16, 32, 64, 128), fc.nat(255)),
    );
    const damage = fc.record({
      sample: fc.constantFrom(...samples),
      edits: fc.array(edit, { minLength: 1, maxLength: 2 }),
      cutBytes: fc.oneof({ arbitrary: fc.constant(0), weight: 9 }, fc.nat(20)),
    });
    let refusals = 0;
    for (let seed = 0; seed < RUNS; seed++) {
      const batches = fc.sample(damage, { seed, numRuns: 150 }).map(({ sample, edits, cutBytes }) => {
        const content = Buffer.from(sample.whole);
        for (const [at, bits] of edits) content[at % content.length] ^= bits;
        return batchOf(0, sample.count, content.subarray(0, content.length - cutBytes), codecId);
      });
      const intact = batchOf(0, 40, samples[1].whole, codecId);
      const found = await readEach([...batches, intact]);
      expect(found.at(-1)).toHaveLength(40);
      for (const [at, batch] of [...batches, intact].entries()) {
        if (!found[at]) refusals++;
        else
          expect(found[at]).toEqual(
            rowsOnHost((await readResponse(undefined, (it) => it, [{ batches: [batch] }]))[0].records),
          );
      }
    }
    expect(refusals).toBeGreaterThan(10);
  });
});
