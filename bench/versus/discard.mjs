// Fetches its share of some topics as a lane would, and drops the records. It loads the build, as a lane does.
import { once } from 'node:events';
import { pino } from 'pino';
import { connectKafka } from '../../dist/connectors/kafka/kafka-log.js';

const LIMITS = { maxWaitMs: 0, minBytes: 1, maxBytesPerPartition: 8 * 2 ** 20 };

const [brokers, share, shares, ...topics] = process.argv.slice(2);
const log = await connectKafka({
  brokers: brokers.split(','),
  clientId: 'discard',
  logger: pino({ level: 'warn' }),
});
const positions = [];
for (const topic of topics) {
  const count = await log.partitionCount(topic);
  for (let partition = Number(share); partition < count; partition += Number(shares)) {
    positions.push({ topic, partition, offset: 0 });
  }
}

async function discard({ topic, partition, offset }) {
  for (let records = 0; ;) {
    const fetch = await log.fetch([{ topic, partition, offset }], LIMITS);
    const [fetched] = fetch.partitions;
    records += fetched.records.count;
    offset = fetched.nextOffset;
    fetch.release();
    if (offset >= fetched.stable) return records;
  }
}

console.log('ready');
await once(process.stdin, 'data');
// Side by side, so that the process never waits for the broker.
const counts = await Promise.all(positions.map(discard));
console.log(`records ${counts.reduce((sum, count) => sum + count, 0)}`);
