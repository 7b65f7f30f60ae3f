import { describe, expect, test } from 'vitest';
import { narrowTable } from '../../src/compute/cpu/narrow.js';
import { packValues } from '../../src/data/records.js';
import { tableFromRows } from '../../src/data/table-builder.js';
import type { Table } from '../../src/data/table.js';
import { plain } from '../../src/data/types.js';
import type { CheckpointStore } from '../../src/ports/checkpoint-store.js';
import type { Log, Message } from '../../src/ports/log.js';
import { JobTopic } from '../../src/runtime/cluster/job-topic.js';
import { decodeMetadata, encodeMetadata } from '../../src/runtime/cluster/task-metadata.js';
import { encodeWatermarks } from '../../src/runtime/lane/watermark-message.js';
import { HeardWatermarks } from '../../src/runtime/lane/watermarks.js';
import { systemClock } from '../../src/runtime/system-clock.js';
import { decodeBlock, encodeBlock, encodeNarrowBlock } from '../../src/state/block.js';
import { seal, sealJson, unseal } from '../../src/state/envelope.js';
import { CheckpointReader } from '../../src/state/manifest.js';

const VERSION_BYTE = 3;
const table: Table = {
  types: [plain('int32')],
  rows: 2,
  words: Uint32Array.of(7, 9),
  heap: new Uint8Array(),
};
const manifest = {
  offset: 5,
  position: 4,
  clockMs: 9,
  senderWatermarksMs: { 'topic a': [null, 1000] },
  tables: [],
};

function readManifest(bytes: Uint8Array | undefined) {
  return new CheckpointReader(
    { read: () => Promise.resolve(bytes) } as unknown as CheckpointStore,
    'scope',
  ).manifest('1-a');
}

function readWatermarks(bytes: Uint8Array) {
  const heard = new HeardWatermarks([], {});
  heard.hear(bytes, 'It');
  return heard.snapshot();
}

async function codeOf(read: () => unknown): Promise<unknown> {
  try {
    return await read();
  } catch (error) {
    return (error as { code?: string }).code ?? error;
  }
}

describe.each<[string, Uint8Array, (bytes: Uint8Array) => unknown, unknown]>([
  [
    'an envelope',
    seal('savepoint', [Buffer.from('abc')]),
    (bytes) => String(unseal('savepoint', bytes, 'It')),
    'abc',
  ],
  ['a wide block', encodeBlock(table), (bytes) => decodeBlock(bytes, table.types, 'It'), table],
  [
    'a narrow block',
    encodeNarrowBlock([narrowTable(table)]),
    (bytes) => decodeBlock(bytes, table.types, 'It'),
    table,
  ],
  ['a manifest', sealJson('manifest', manifest), readManifest, manifest],
  [
    'a watermark message',
    encodeWatermarks({ stage: 'topic a', tasks: [{ partition: 1, watermarkMs: 5, senders: 2 }] }),
    readWatermarks,
    { 'topic a': [null, 5] },
  ],
])('%s', (_, bytes, read, content) => {
  test('reads back', async () => {
    expect(await read(bytes)).toEqual(content);
  });

  test('of an unknown version is refused', async () => {
    expect(await codeOf(() => read(Uint8Array.from(bytes).with(VERSION_BYTE, 99)))).toBe('UNKNOWN_VERSION');
  });

  test('with any other byte changed, or cut anywhere, is corrupt', async () => {
    for (const [at, byte] of bytes.entries()) {
      expect(await codeOf(() => read(bytes.subarray(0, at)))).toBe('CORRUPT_DATA');
      if (at === VERSION_BYTE) continue;
      expect(await codeOf(() => read(Uint8Array.from(bytes).with(at, byte ^ 1)))).toBe('CORRUPT_DATA');
    }
  });
});

test('a narrow block has its counts, then the frame and the bytes of each plane, then its heap', () => {
  const rows = tableFromRows(
    [plain('int32'), plain('string')],
    [
      [-1, 'ab'],
      [256, 'c'],
    ],
  );
  expect(unseal('block', encodeNarrowBlock([narrowTable(rows)]), 'It').toString('hex')).toBe(
    [
      '02000000 03000000',
      '02000000 03000000',
      'ffffffff 02 0000 0101',
      '00000000 00',
      '01000000 01 01 00',
      '616263',
    ]
      .join('')
      .replaceAll(' ', ''),
  );
});

test("a block with another operator's columns, and a missing manifest, are corrupt", async () => {
  expect(() => decodeBlock(encodeBlock(table), [plain('int64')], 'It')).toThrow(/not this operator's/);
  await expect(readManifest(undefined)).rejects.toThrow(/1-a is missing from Redis/);
});

const position = { topic: 'events', partition: 0, offset: 5 };
const keyed = { checkpoint: '2-b', anchor: null, cursor: [1, 2, 3] };
const commit = { ...position, metadata: encodeMetadata(keyed) };
const newJobTopic = () => new JobTopic({ log: {} as Log, clock: systemClock }, 'job');
const [entry] = newJobTopic().commitWrite([commit], 0).records as Message[];

function readEntry(text: string) {
  const jobTopic = newJobTopic();
  const records = { ...packValues([Buffer.from(text)]), offsetAt: () => 0, keyAt: () => entry.key ?? null };
  jobTopic.apply({ ...jobTopic.position, start: 0, stable: 1, highWatermark: 1, nextOffset: 1, records });
  return jobTopic.commitOf(position);
}

describe.each<[string, string, (text: string) => unknown, unknown]>([
  ["an offset's metadata", commit.metadata, (metadata) => decodeMetadata({ ...position, metadata }), keyed],
  ['an entry of the job topic', String(entry.value), readEntry, commit],
])('%s', (_, text, read, content) => {
  test('reads back', () => {
    expect(read(text)).toEqual(content);
  });

  test('of an unknown version is refused', () => {
    expect(() => read(text.replace('"version":1', '"version":99'))).toThrow(
      /version 99, and this release reads version 1/,
    );
  });

  test('that is cut short, or written by another program, is corrupt', async () => {
    for (const damaged of [text.slice(0, -1), text.slice(0, 12), '', 'null', '{}', 'other'])
      expect(await codeOf(() => read(damaged))).toBe('CORRUPT_DATA');
  });
});
