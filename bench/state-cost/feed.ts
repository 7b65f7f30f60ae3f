import { setTimeout as sleep } from 'node:timers/promises';
import type { PackedValues } from '../../src/data/records.js';
import type { Log, Producer } from '../../src/ports/log.js';
import { RECORDS_PER_SEND, withTopic } from '../topics.js';
import { draw, PARTITIONS } from '../workload.js';

export const RECORDS_PER_ROUND = 1000;
const ROUND_MS = 1000;
const TRANSACTION_TIMEOUT_MS = 60_000;

/** The input topic of `jobs.ts`: a backlog, and then a round of records each second. Any number of jobs may read it. */
export class EventFeed {
  /** Of committed records. */
  count = 0;
  /** Ends when the round in hand does, or at first the backlog. It fails if Kafka refused the records. */
  round: Promise<void>;
  private isOpen = true;

  private constructor(
    private readonly producer: Producer,
    readonly topic: string,
    readonly backlog: number,
  ) {
    this.round = this.append(backlog);
  }

  /** `use` starts at once, while the backlog is being written. */
  static with<T>(log: Log, backlog: number, use: (feed: EventFeed) => Promise<T>): Promise<T> {
    return withTopic(log, 'bench-events', async (topic) => {
      const producer = await log.producer(`${topic}-filler`, TRANSACTION_TIMEOUT_MS);
      const feed = new EventFeed(producer, topic, backlog);
      // Those who wait for a round report its failure.
      const feeding = Promise.allSettled([feed.keepFeeding()]);
      try {
        return await use(feed);
      } finally {
        feed.isOpen = false;
        await feeding;
      }
    });
  }

  private async keepFeeding(): Promise<void> {
    for (await this.round; this.isOpen; await this.round)
      this.round = Promise.all([this.append(RECORDS_PER_ROUND), sleep(ROUND_MS)]).then(() => undefined);
  }

  private async append(records: number): Promise<void> {
    for (const end = this.count + records; this.count < end;) {
      const stop = Math.min(end, this.count + RECORDS_PER_SEND);
      const writes = Array.from({ length: PARTITIONS }, (_, share) => ({
        topic: this.topic,
        partition: (this.count + share) % PARTITIONS,
        records: events(this.count + share, stop),
      }));
      await this.producer.send(writes.filter(({ records }) => records.count > 0));
      await this.producer.commit();
      this.count = stop;
    }
  }
}

/** One partition's records, from the one numbered `first` up to `end`. */
function events(first: number, end: number): PackedValues {
  // Read once, as an import is slow under jiti.
  const [step, random] = [PARTITIONS, draw];
  const count = Math.max(0, Math.ceil((end - first) / step));
  const [starts, lengths] = [new Uint32Array(count), new Int32Array(count)];
  let text = '';
  for (let index = 0, i = first; index < count; index++, i += step) {
    starts[index] = text.length;
    text += `{"i":${i},"earlier":${random(i, 1, i)},"ts":${i}}`;
    lengths[index] = text.length - starts[index];
  }
  return { count, bytes: Buffer.from(text, 'latin1'), starts, lengths };
}
