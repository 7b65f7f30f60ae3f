// Fetches its share of some topics as a lane would, and drops the records. It loads the build, as a lane does.
import { once } from 'node:events';
import { pino } from 'pino';
import { parseAddress } from '../../dist/connectors/address.js';
import { connectKafka } from '../../dist/connectors/kafka/kafka-log.js';
import { fetchRequest } from '../../dist/connectors/kafka/protocol/fetch.js';
import { readInt64 } from '../../dist/connectors/kafka/protocol/wire.js';
import {
  Attribute,
  Field,
  HEADER_BYTES,
  UNCOUNTED_BYTES,
} from '../../dist/connectors/kafka/records/layout.js';
import { BufferPool } from '../../dist/connectors/kafka/transport/buffer-pool.js';
import { ConnectionPool } from '../../dist/connectors/kafka/transport/connection-pool.js';

const LIMITS = { maxWaitMs: 0, minBytes: 1, maxBytesPerPartition: 16 * 2 ** 20 };

const [mode, broker, share, shares, ...topics] = process.argv.slice(2);
const log = await connectKafka({ brokers: [broker], clientId: 'discard', logger: pino({ level: 'warn' }) });
const buffers = new BufferPool();
const connections = new ConnectionPool({ id: 'discard' }, new AbortController().signal, buffers);

/** Reads nothing but the batches' headers. */
async function raw(position) {
  const [{ batches, stable }] = await connections.send(
    parseAddress(broker),
    fetchRequest([position], LIMITS),
  );
  let [count, nextOffset] = [0, position.offset];
  for (let at = 0; at + HEADER_BYTES <= batches.length;) {
    const batch = batches.subarray(at);
    at += UNCOUNTED_BYTES + batch.readInt32BE(Field.LENGTH);
    if (at > batches.length) break;
    if (!(batch.readInt16BE(Field.ATTRIBUTES) & Attribute.CONTROL)) count += batch.readInt32BE(Field.COUNT);
    nextOffset = readInt64(batch, Field.BASE_OFFSET) + batch.readInt32BE(Field.LAST_OFFSET_DELTA) + 1;
  }
  buffers.give(batches);
  return { count, nextOffset, stable };
}

async function checked(position) {
  const fetch = await log.fetch([position], LIMITS);
  const [{ records, nextOffset, stable }] = fetch.partitions;
  fetch.release();
  return { count: records.count, nextOffset, stable };
}

async function discard(topic, partition) {
  for (let [records, offset] = [0, 0]; ;) {
    const { count, nextOffset, stable } = await { raw, checked }[mode]({ topic, partition, offset });
    [records, offset] = [records + count, nextOffset];
    if (offset >= stable) return records;
  }
}

const own = [];
for (const topic of topics) {
  const count = await log.partitionCount(topic);
  for (let partition = Number(share); partition < count; partition += Number(shares))
    own.push([topic, partition]);
}

console.log('ready');
await once(process.stdin, 'data');
// Side by side, so that the process never waits for the broker.
const counts = await Promise.all(own.map(([topic, partition]) => discard(topic, partition)));
console.log(`records ${counts.reduce((sum, count) => sum + count, 0)}`);
