import { Kafka, logLevel } from 'kafkajs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { parseAddress } from '../../../src/connectors/address.js';
import { COMPRESSIONS } from '../../../src/connectors/kafka/compression/names.js';
import { fetchRequest } from '../../../src/connectors/kafka/protocol/fetch.js';
import { Attribute, Field } from '../../../src/connectors/kafka/records/layout.js';
import { ConnectionPool } from '../../../src/connectors/kafka/transport/connection-pool.js';
import type { AdminLog, TopicPartition } from '../../../src/ports/log.js';
import { noise } from '../../support/noise.js';
import { consumeLines, produceLines, sharedServices, uniqueName } from '../../support/services.js';
import { commitValues, connect, fetchOnce, LIMITS, newTopic, text, useLog } from './support.js';

let log: AdminLog;
useLog((opened) => (log = opened));

/** Several blocks in every codec, and enough to go to another thread. */
const LINES = Array.from({ length: 6000 }, (_, id) =>
  JSON.stringify({ id, price: (id * 7919) % 100_003, url: `https://example.com/${id ** 3}` }),
);

/** Of the first batch, as the broker holds it: a client may quietly send a batch uncompressed. */
async function storedCodec(at: TopicPartition) {
  const done = new AbortController();
  onTestFinished(() => done.abort());
  const request = fetchRequest([{ ...at, offset: 0 }], LIMITS);
  const [{ batches }] = await new ConnectionPool({ id: 'test' }, done.signal).send(
    parseAddress(sharedServices().brokers)!,
    request,
  );
  return COMPRESSIONS[batches.readInt16BE(Field.ATTRIBUTES) & Attribute.CODEC];
}

async function compressing(codec: (typeof COMPRESSIONS)[number]) {
  const writer = await connect(undefined, { compressionOf: () => codec });
  onTestFinished(() => writer.close());
  return writer;
}

describe.each(COMPRESSIONS.slice(1))('%s', (codec) => {
  test('from kcat is read, also from the middle of a batch', async () => {
    const at = await newTopic(log);
    await produceLines(at.topic, 0, LINES, {
      args: ['-z', codec, '-X', 'linger.ms=5000', '-X', 'batch.num.messages=3000'],
    });
    expect(await storedCodec(at)).toBe(codec);
    expect(await fetchOnce(log, at, 5)).toMatchObject({ values: LINES.slice(5), nextOffset: LINES.length });
  });

  test("from Java's library is read", async () => {
    const at = { topic: uniqueName('recompressed'), partition: 0 };
    const admin = new Kafka({ brokers: [sharedServices().brokers], logLevel: logLevel.NOTHING }).admin();
    onTestFinished(() => admin.disconnect());
    await admin.createTopics({
      topics: [
        { topic: at.topic, numPartitions: 1, configEntries: [{ name: 'compression.type', value: codec }] },
      ],
    });
    await commitValues(log, at, ...LINES);
    expect(await storedCodec(at)).toBe(codec);
    expect((await fetchOnce(log, at)).values).toEqual(LINES);
  });

  test('that we write is read by kcat', async () => {
    const at = await newTopic(log);
    await commitValues(await compressing(codec), at, ...LINES);
    expect(await storedCodec(at)).toBe(codec);
    expect(await consumeLines(at.topic)).toEqual(LINES);
  });
});

test('a batch that would not shrink is written as it is', async () => {
  const [at, value] = [await newTopic(log), noise(300).toString('base64')];
  await commitValues(await compressing('lz4'), at, value);
  expect([await storedCodec(at), await consumeLines(at.topic)]).toEqual(['none', [value]]);
});

test('headers and times pass between us and kcat', async () => {
  const at = await newTopic(log);
  const headers = [
    { name: 'a', value: Buffer.from('1') },
    { name: 'a', value: null },
  ];
  const records = [2e12, 5].map((timestampMs) => ({
    value: Buffer.from('v'),
    headers,
    timestampMs: timestampMs / 5,
  }));
  await log.append({ ...at, records });
  expect(await consumeLines(at.topic, { args: ['-f', '%T %h\n'] })).toEqual([
    '400000000000 a=1,a=NULL',
    '1 a=1,a=NULL',
  ]);
  await produceLines(at.topic, 0, ['w'], { args: ['-H', 'b=2', '-H', 'c'] });
  const read = (await fetchOnce(log, at, 2)).records.headersAt(0);
  expect(read.map(({ name, value }) => [name, text(value)])).toEqual([
    ['b', '2'],
    ['c', null],
  ]);
  const names = await log.topicNames();
  expect([names.includes(at.topic), names.includes('__transaction_state')]).toEqual([true, false]);
});
