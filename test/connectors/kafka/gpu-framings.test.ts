// What real clients write is read by the GPU, and not handed to the host.
import { Kafka, logLevel } from 'kafkajs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { COMPRESSIONS } from '../../../src/connectors/kafka/compression/names.js';
import type { AdminLog } from '../../../src/ports/log.js';
import { useBackends } from '../../support/backends.js';
import { produceLines, sharedServices, uniqueName } from '../../support/services.js';
import { jsonRecords } from './records/batches.js';
import { deviceOf, rowsOnDevice, rowsOnHost } from './records/support.js';
import { LIMITS, useLog } from './support.js';

const backends = useBackends();
let log: AdminLog;
useLog((opened) => (log = opened));

const LINES = jsonRecords(3000).map(({ value }, id) => `key-${id % 7}\t${value}`);

describe.each(COMPRESSIONS.slice(1))('%s', (codec) => {
  // A broker that is told to compress a topic does so with the Java client's code.
  test.each([
    ['librdkafka', 'producer', codec],
    ['Java', codec, 'none'],
  ])('from %s', async (_, topicCodec, producerCodec) => {
    const topic = uniqueName('framing');
    const admin = new Kafka({ brokers: [sharedServices().brokers], logLevel: logLevel.NOTHING }).admin();
    onTestFinished(() => admin.disconnect());
    const configEntries = [{ name: 'compression.type', value: topicCodec }];
    await admin.createTopics({ topics: [{ topic, numPartitions: 1, configEntries }] });
    const args = ['-K', '\t', '-z', producerCodec, '-X', 'batch.num.messages=1400', '-X', 'linger.ms=300'];
    await produceLines(topic, 0, LINES, { args });

    const { gpu } = backends;
    const positions = [{ topic, partition: 0, offset: 5 }];
    const fetch = await log.fetch(positions, { ...LIMITS, device: deviceOf(gpu, topic) });
    const rows = await rowsOnDevice(gpu.context, fetch.partitions[0].records).finally(fetch.release);
    expect(rows.map(([, , key, value]) => `${key}\t${value}`)).toEqual(LINES.slice(5));
    expect(rows).toEqual(rowsOnHost((await log.fetch(positions, LIMITS)).partitions[0].records));
  });
});
